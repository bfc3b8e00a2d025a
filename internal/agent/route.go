package agent

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"pinza/internal/chat"
	"pinza/internal/prompt"
	"pinza/internal/skill"
	"pinza/internal/skill/router"
	"pinza/internal/text"
	"pinza/internal/tool"
)

// IsTrigger reports whether a message runs a command by itself.
func (a *Agent) IsTrigger(m chat.Message) bool {
	_, ok := a.triggered(a.Catalog(Turn{Message: m}), m)
	return ok
}

// triggered returns the command that a message is the trigger of. Someone
// else's words, or a caption, are no order.
func (a *Agent) triggered(skills *skill.Catalog, m chat.Message) (in skill.Invocation, ok bool) {
	if m.Post.Forward != "" || len(m.Images)+len(m.Post.Files)+len(m.Uploads) > 0 {
		return in, false
	}
	if in, ok = skills.Triggered(a.withoutMention(m)); !ok {
		in, ok = skills.Triggered(m.Text)
	}
	return in, ok
}

// withoutMention takes the agent's name, or its @name, off either end of a message.
func (a *Agent) withoutMention(m chat.Message) string {
	name := text.Fold(cmp.Or(a.Config.Identity.Name, a.Config.Name, "Pinza"))
	addresses := func(word string) bool {
		return m.Mentioned && strings.HasPrefix(word, "@") || text.Fold(strings.Trim(word, "@,:!?.¡¿，：")) == name
	}
	s := m.Text
	if first, rest, ok := strings.Cut(s, " "); ok && addresses(first) {
		s = rest
	}
	if i := strings.LastIndex(s, " "); i >= 0 && addresses(s[i+1:]) {
		s = s[:i]
	}
	return s
}

// route puts the skill that a message needs into the turn, or names a few.
func (r *run) route(ctx context.Context) error {
	if entries := r.Session.Turn(r.Turn.ID); entries != nil { // it was routed before a crash
		r.reply.Skill = cmp.Or(r.reply.Skill, entries[0].Skill)
		return r.adoptSkill(ctx)
	}
	if r.Message.Approved != nil {
		return r.adoptSkill(ctx)
	}
	if r.Skill != nil || len(r.context.Prompt.Skills) == 0 || cmp.Or(r.Config.PromptMode, prompt.Full) != prompt.Full {
		return nil // chosen by name, or this agent is shown none
	}
	route := r.Router.Route(ctx, router.Request{Text: r.Message.Text, Catalog: r.skills, Last: r.skills.Find(r.Session.Skill)})
	if route.Decision == router.Load && route.Skill.ModelVisible && text.Tokens(r.skills.Load(route.Skill)) <= r.room()/2 {
		r.Skill, r.reply.Skill = route.Skill, route.Skill.Name
		return r.prepare(ctx) // the skill may have a model of its own
	}
	if route.Decision == router.Load {
		route.Suggested = []*skill.Skill{route.Skill} // too long to put in unasked
	}
	if route.Suggested != nil {
		r.Enclosures += router.Hint(route.Suggested)
	}
	return nil
}

// instructions returns the turn's skill, as it goes after the message. A text
// that the last turns already hold is not paid for twice.
func (r *run) instructions() string {
	loaded := r.skills.Load(r.Skill)
	recent := r.Session.Entries[max(len(r.Session.Entries)-12, 0):]
	if text.Tokens(loaded) > 300 && r.request().Tokens() < r.limit()*3/4 &&
		slices.ContainsFunc(recent, func(e chat.Entry) bool { return e.Skill == r.Skill.Name && strings.Contains(e.Text, loaded) }) {
		return "[Use the skill " + r.Skill.Name + " above again.]"
	}
	return loaded
}

// adoptSkill moves the turn to the model of a skill that it has loaded.
func (r *run) adoptSkill(ctx context.Context) error {
	if s := r.skills.Find(r.reply.Skill); s != nil && s != r.Skill && s.Model != "" {
		r.Skill = s
		return r.prepare(ctx)
	}
	return nil
}

func (r *run) remember() { r.Session.Skill = r.reply.Skill }

const searchTool = "skill_search"

// SearchTool returns the tool that finds the skills which the prompt has no room for.
func SearchTool() *tool.Tool {
	type args struct{ Query string }
	return &tool.Tool{
		Name: searchTool, Group: "fs", Public: true, Follows: "read", ReadOnly: tool.Always,
		Description: "Find a skill that is not listed.",
		Schema:      `{"type":"object","properties":{"query":{"type":"string"}},"required":["query"]}`,
		Run: tool.Typed(func(ctx context.Context, scope *tool.Scope, a args) tool.Result {
			r := scope.Turn.(*run)
			var found strings.Builder
			for _, c := range r.Router.Route(ctx, router.Request{Text: a.Query, Catalog: r.skills, Top: 8}).Skills {
				if c.Score > 0 && c.Skill.ModelVisible {
					fmt.Fprintf(&found, "- %s (%s): %s\n", c.Name, c.Skill.Location, text.Line(c.Skill.Description, 200))
				}
			}
			if found.Len() == 0 {
				return tool.Textf("No skill matches. Try other words.")
			}
			return tool.Textf("%sOpen one with read.", found.String())
		}),
	}
}
