package agent

import (
	"cmp"
	"context"
	"crypto/rand"
	"slices"
	"strings"

	"pinza/internal/chat"
	"pinza/internal/model"
	"pinza/internal/text"
	"pinza/internal/tool"
)

// Approvals is a turn's way to the owner.
type Approvals interface {
	// Ask stores a request, and returns the reply that the turn ends with.
	Ask(*tool.Need, chat.Approved) (chat.Reply, error)
	// Allows reports whether the owner has said "always" to a rule.
	Allows(rule string) bool
}

// Allows implements tool.Turn.
func (r *run) Allows(rule string) bool { return r.Approvals != nil && r.Approvals.Allows(rule) }

// Asked implements tool.Turn.
func (r *run) Asked() chat.Message { return r.Message }

// Emit implements tool.Turn.
func (r *run) Emit(e chat.Event) { r.Journal.Emit(e) }

// Stance implements tool.Turn.
func (r *run) Stance() tool.Stance {
	above := cmp.Or(r.Message.Spawn, &chat.Spawn{})
	return tool.Stance{Skill: r.reply.Skill, Earlier: r.Session.Skill, Wary: above.Wary || r.wary(), Keep: above.Keep || r.toldToKeep()}
}

// wary reports whether anything in the turn was written by someone other than the owner.
func (r *run) wary() bool {
	if m := r.Message; !m.Sender.Owner || m.Post.Forward != "" || m.Post.Files != nil || m.Approved != nil {
		return true
	}
	return r.readOutside()
}

// readOutside reports whether the turn has read a page, a quote or a stranger's skill.
func (r *run) readOutside() bool {
	if r.Session.Exposed != 0 && r.Session.Exposed == r.Turn.ID {
		return true
	}
	fetches := func(c chat.Call) bool {
		return c.Name != "write" && c.Name != "edit" && strings.Contains(c.Args, "://")
	}
	return slices.ContainsFunc(r.Session.Turn(r.Turn.ID), func(e chat.Entry) bool {
		grant := r.skills.Grant(e.Skill)
		return tool.HasOutside(e.Text) || slices.ContainsFunc(e.Calls, fetches) || grant != nil && grant.Foreign
	})
}

// toldToKeep reports whether the owner has forbidden deleting in this conversation.
func (r *run) toldToKeep() bool {
	return slices.ContainsFunc(r.Session.Rules, forbidsDeleting) ||
		slices.ContainsFunc(r.Session.Entries, func(e chat.Entry) bool { return slices.ContainsFunc(e.Rules, forbidsDeleting) })
}

var (
	deletingMarks = []string{" delet", " remov", " eras", " rm ", " borr", " elimin", "删"}
	askingMarks   = []string{" nothing ", " never ", " not ", " don t ", " dont ", " ask ", " approv", " permission ", " without ",
		" check with me ", " confirm ", " confirma", " my ok ", " no ", " nada ", " nunca ", " pregunt", " consultame ", " aprueb", " permiso ",
		"不", "别", "禁止", "批准", "同意", "问我", "先问", "询问", "确认"}
	// waivers hold the words of a rule, and mean its opposite.
	waivers = []string{"don't need to ask", "do not need to ask", "don't have to ask", "do not have to ask", "no need to ask",
		"no hace falta que preguntes", "no hace falta que me preguntes", "no necesitas preguntar", "no tienes que preguntar", "不用问", "不必问", "不需要问", "无需确认"}
)

func forbidsDeleting(rule string) bool {
	rule = strings.ReplaceAll(text.Fold(rule), "’", "'")
	for _, waiver := range waivers {
		rule = strings.ReplaceAll(rule, waiver, " ")
	}
	words := " " + strings.Join(text.Words(rule), " ") + " " + rule
	has := func(mark string) bool { return strings.Contains(words, mark) }
	return slices.ContainsFunc(deletingMarks, has) && slices.ContainsFunc(askingMarks, has)
}

func (s *step) waits() bool {
	s.asking.Lock()
	defer s.asking.Unlock()
	return s.asked
}

// askOwner turns a call's need into the reply that ends the turn.
func (r *run) askOwner(s *step, result tool.Result) tool.Result {
	if r.Approvals == nil {
		return tool.Errorf("not run: %v, and nobody can be asked from here.", result.Need)
	}
	s.asking.Lock()
	defer s.asking.Unlock()
	if s.asked {
		return tool.Errorf("not run, because an earlier call waits for the owner's approval.")
	}
	reply, err := r.Approvals.Ask(result.Need, chat.Approved{Call: result.Need.Call, Skill: r.reply.Skill, Direct: s.direct,
		Keys: append(slices.Clone(s.scope.Approved), result.Need.Key())})
	if err != nil {
		return tool.Errorf("not run: the owner could not be asked: %v.", err)
	}
	s.asked, r.reply.Buttons, r.reply.Approval = true, reply.Buttons, reply.Approval
	return tool.Result{Text: reply.Text, Reply: true, Need: result.Need}
}

// actApproved makes the call that the owner has approved, as if a model just had.
func (r *run) actApproved(ctx context.Context) (answered bool, err error) {
	call := r.Message.Approved.Call
	call.ID = rand.Text()[:9]
	return r.act(ctx, model.Response{Calls: []chat.Call{call}}, r.Message.Approved.Keys)
}

// workflowLength is how many commands that work make a turn worth keeping as a skill.
const workflowLength = 5

// nudge returns what to add to the result of the command that makes a workflow.
// It costs no room in the prompt, and comes when there is something to keep.
func (r *run) nudge(call chat.Call, result tool.Result) string {
	if !r.Learns || call.Name != "exec" || result.IsError || result.Reply || r.reply.Skill != "" || !r.Message.Private() {
		return ""
	}
	worked := 1
	for _, e := range r.Session.Turn(r.Turn.ID) {
		if e.ToolName == "exec" && !e.IsError {
			worked++
		}
	}
	if worked != workflowLength {
		return ""
	}
	return "\n[If the user will want these steps again, then once you are done, write them as a SKILL.md in a new folder under skills/. It becomes a proposal.]"
}
