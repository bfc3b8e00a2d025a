package agent

import (
	"cmp"
	"context"
	"errors"
	"slices"

	"pinza/internal/chat"
	"pinza/internal/lang"
	"pinza/internal/model"
	"pinza/internal/skill"
)

// maxOverflows is how often one step may shrink its request and try again.
const maxOverflows = 3

// A run is the state of one turn, and its only owner.
type run struct {
	*Agent
	Turn
	skills  *skill.Catalog
	context Context
	reply   chat.Reply
	trace   []fingerprint // of the calls so far
	nudged  bool          // to make good a promise
}

func (a *Agent) newRun(t Turn) *run {
	r := &run{Agent: a, Turn: t, skills: a.Catalog(t)}
	if t.Skill != nil {
		r.reply.Skill = t.Skill.Name
	} else if t.Message.Approved != nil {
		r.reply.Skill = t.Message.Approved.Skill
	}
	return r
}

var (
	tooManySteps = lang.Phrase{
		EN: "I stopped after %d steps without finishing (maxToolSteps). Tell me to go on if you want more.",
		ES: "Me detuve tras %d pasos sin terminar (maxToolSteps). Dime si quieres que siga.",
		ZH: "已执行 %d 步仍未完成（maxToolSteps），已停止。如需继续请告诉我。",
	}
	stoodIn = lang.Phrase{
		EN: "%s is unavailable, so %s answered.",
		ES: "%s no está disponible, así que respondió %s.",
		ZH: "%s 不可用，已改由 %s 回答。",
	}
	blind  = lang.Phrase{EN: "%s cannot see images.", ES: "%s no puede ver imágenes.", ZH: "%s 无法查看图片。"}
	cutOff = lang.Phrase{
		EN: "The answer reached the model's output limit, and is cut short.",
		ES: "La respuesta llegó al límite de salida del modelo y está incompleta.",
		ZH: "回答达到模型的输出上限，已被截断。",
	}
)

// prepare fixes the start of the turn's requests.
func (r *run) prepare(ctx context.Context) error {
	info, err := r.Models.First(ctx, r.Choice(r.Turn))
	if err == nil {
		r.context, err = r.Agent.context(r.Turn, info, r.skills)
	}
	return err
}

func (r *run) converse(ctx context.Context) error {
	if err := r.prepare(ctx); err != nil {
		return err
	}
	if err := r.route(ctx); err != nil {
		return err
	}
	r.noteShortfalls()
	r.recall(ctx)
	resumed := r.Session.Turn(r.Turn.ID) != nil
	r.begin()
	if r.Message.Approved != nil && !resumed {
		if answered, err := r.actApproved(ctx); answered || err != nil {
			return err
		}
	}

	maxSteps := cmp.Or(r.Config.MaxSteps, 100)
	for range maxSteps {
		resp, err := r.ask(ctx)
		if err != nil {
			return err
		}
		if len(resp.Calls) == 0 {
			if r.holdToPromise(&resp.Text) {
				continue
			}
			if resp.Truncated {
				r.notice(cutOff.In(r.Language))
			}
			r.answer(resp.Text, resp.Text)
			r.count(resp.Usage)
			return nil
		}
		if answered, err := r.act(ctx, resp, nil); answered || err != nil {
			return err
		}
		for _, m := range r.Journal.Steering() {
			r.Session.Append(r.Turn.ID, r.userEntry(m))
		}
	}
	return tooManySteps.Err(maxSteps)
}

// begin puts the message in the transcript. If a crash came after that, it
// closes the calls that were left open instead: they are never run again.
func (r *run) begin() {
	s := r.Session
	if s.Turn(r.Turn.ID) != nil {
		for _, call := range unanswered(s.Entries) {
			s.Append(r.Turn.ID, chat.Entry{Role: chat.Tool, CallID: call.ID, ToolName: call.Name, Text: model.Interrupted, IsError: true})
		}
		return
	}
	if len(s.Entries) == 0 {
		s.Append(0, r.Message.History...)
	}
	e := r.userEntry(r.Message)
	e.Text = r.Background + e.Text + r.Enclosures + r.scheduleHint() + r.greetingHint()
	if r.Skill != nil {
		e.Text, e.Skill = e.Text+"\n\n"+r.instructions(), r.Skill.Name
	}
	s.Append(r.Turn.ID, e)
	for _, m := range r.Turn.Along {
		s.Append(r.Turn.ID, r.userEntry(m))
	}
}

// userEntry stamps a message with the time of its arrival. That is how a model
// knows the time without a prompt that changes every minute.
func (r *run) userEntry(m chat.Message) chat.Entry {
	stamp := m.Time.In(r.Config.Timezone.Location()).Format("Mon 2006-01-02 15:04 MST")
	e := chat.Entry{Role: chat.User, Text: spoken(m) + "\n[" + stamp + "]", Images: m.Images}
	if inOwnersWords(m) {
		e.Rules = standingRules(m.Text)
	}
	return e
}

// inOwnersWords reports whether a message may lay down rules. The note of an
// approval may not, nor a task that outside text could have dictated.
func inOwnersWords(m chat.Message) bool {
	return m.Sender.Owner && m.Post.Forward == "" && m.Approved == nil && (m.Spawn == nil || !m.Spawn.Wary)
}

// unanswered returns the calls of the last step that have no result.
func unanswered(entries []chat.Entry) []chat.Call {
	answered := map[string]bool{}
	for _, e := range slices.Backward(entries) {
		if e.Role != chat.Tool {
			return slices.DeleteFunc(slices.Clone(e.Calls), func(c chat.Call) bool { return answered[c.ID] })
		}
		answered[e.CallID] = true
	}
	return nil
}

// ask gets the model's next step, making room first and again if the server
// says that it was not enough.
func (r *run) ask(ctx context.Context) (model.Response, error) {
	err := r.makeRoom(ctx, false)
	for overflows := 0; err == nil; overflows++ {
		var result model.Result
		if result, err = r.chat(ctx, "chat", r.Choice(r.Turn), r.request(), r.Journal.Emit); err == nil {
			r.noteModel(result, r.Choice(r.Turn))
			return result.Response, nil
		}
		if e, ok := errors.AsType[*model.Error](err); ok && e.Kind == model.Overflow && overflows < maxOverflows {
			// The window may be a fallback's, or smaller than configured.
			r.context.Model.Window = min(r.context.Model.Window, e.Window)
			err = r.makeRoom(ctx, true)
		}
	}
	// A message that no model can take would ruin every later turn.
	if e, ok := errors.AsType[*model.Error](err); ok && (e.Kind == model.Overflow || e.Kind == model.BadRequest) {
		r.Session.Discard()
	}
	return model.Response{}, err
}

func (r *run) request() model.Request {
	return model.Request{System: r.context.Prompt.Text, Tools: r.context.Tools, Entries: history(r.Session), Think: r.Agent.Think(r.Turn)}
}

func (r *run) chat(ctx context.Context, purpose string, choice model.Choice, req model.Request, emit func(chat.Event)) (model.Result, error) {
	result, err := r.Models.Chat(ctx, model.Call{Choice: choice, Request: req, Emit: emit,
		Attended: purpose == "chat" && r.Message.Private() && r.Message.Job == nil,
		Tag:      model.Tag{Agent: r.Agent.ID, Session: r.Session.Key, Purpose: purpose, Skill: r.reply.Skill, Job: r.Message.Sender.Job}})
	r.reply.ModelCalls += result.Attempts
	r.reply.Usage.Add(result.Spent)
	return result, err
}

func (r *run) noteModel(result model.Result, choice model.Choice) {
	r.reply.Model = result.Model.Ref()
	if result.StoodIn {
		r.notice(stoodIn.In(r.Language, choice.Primary, r.reply.Model))
	}
	if result.Model.NoImages && len(r.Message.Images) > 0 {
		r.notice(blind.In(r.Language, r.reply.Model))
	}
}

func (r *run) notice(s string) {
	if !slices.Contains(r.reply.Notices, s) {
		r.reply.Notices = append(r.reply.Notices, s)
	}
}

// answer ends the turn with text, of which the transcript keeps remembered.
func (r *run) answer(text, remembered string) {
	r.reply.Text = text
	r.Session.Append(r.Turn.ID, chat.Entry{Role: chat.Assistant, Text: remembered})
}

// count notes the server's measure of the conversation up to its newest entry.
func (r *run) count(u chat.Usage) {
	r.Session.Tokens, r.Session.Counted = u.Input+u.Output, len(r.Session.Entries)
}
