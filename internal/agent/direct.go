package agent

import (
	"cmp"
	"context"
	"crypto/rand"

	"pinza/internal/chat"
	"pinza/internal/lang"
	"pinza/internal/tool"
)

var commandInterrupted = lang.Phrase{
	EN: "Pinza was restarted while this command ran. It may not have finished, and I did not run it again.",
	ES: "Pinza se reinició mientras corría este comando. Puede que no terminara, y no lo he repetido.",
	ZH: "此命令运行期间 Pinza 重启了。命令可能未完成，我没有重新运行它。",
}

// RunTool answers a turn with one call and no model. The call is checked and
// recorded as a model's would be, and its result is the reply.
func (a *Agent) RunTool(ctx context.Context, t Turn, name, args string) (chat.Reply, error) {
	r := a.newRun(t)
	defer r.remember()
	if _, err := a.Files.Files(); err != nil { // commands run in the workspace
		return r.reply, err
	}
	r.Skill = nil // its instructions are for a model
	resumed := t.Session.Turn(t.ID) != nil
	r.begin()
	if resumed {
		return r.reply, commandInterrupted.Err()
	}
	call := chat.Call{ID: rand.Text()[:9], Name: name, Args: args}
	t.Session.Append(t.ID, chat.Entry{Role: chat.Assistant, Calls: []chat.Call{call}})
	if err := t.Journal.Commit(); err != nil {
		return r.reply, err
	}
	s := &step{scope: r.scope(1), direct: true}
	if t.Message.Approved != nil {
		s.scope.Approved = t.Message.Approved.Keys
	}
	s.scope.MaxTokens = 64_000 // a person reads this, not a model
	result := r.runCall(ctx, s, call)
	if ctx.Err() != nil {
		return r.reply, context.Cause(ctx)
	}
	result.Reply = true
	r.record(s, call, result, true)
	r.memorise(ctx, false)
	s.scope.MaxTokens = 2000
	r.answer(result.Text, cmp.Or(a.Tools.Fit(tool.Result{Text: result.Text}, s.scope), chat.Silence))
	return r.reply, nil
}
