package dispatch

import (
	"cmp"
	"context"
	"errors"
	"fmt"

	"pinza/internal/channel"
	"pinza/internal/chat"
	"pinza/internal/model"
	"pinza/internal/text"
)

// maxPushedTokens is how much of a job's output its chat's history keeps.
const maxPushedTokens = 2000

var errJobTimedOut = errors.New(chat.JobTimedOut)

// job answers a message that a job or a webhook sent.
func (t *turn) job(ctx context.Context) (chat.Reply, error) {
	job := t.Message.Job
	if job.Pushed {
		t.Session.Append(t.ID, chat.Entry{Role: chat.User, Text: fmt.Sprintf("[The scheduled job %q ran.]", job.Name)},
			chat.Entry{Role: chat.Assistant, Text: t.Message.Text})
		return chat.Reply{Outcome: chat.Ignored, Reason: "a job's output, added to the chat's history"}, nil
	}
	if t.claim.Attempts > 1 {
		t.voice.recall(ctx)
	}
	if job.Fresh && t.Session.Turn(t.ID) == nil && len(t.Session.Entries) > 0 {
		t.Session.Reset()
	}
	ctx, cancel := context.WithTimeoutCause(ctx, job.Timeout, errJobTimedOut)
	defer cancel()
	reply, err := t.work(ctx, job)
	switch {
	case err != nil && errors.Is(context.Cause(ctx), errJobTimedOut):
		t.agent.Tools.Stop(t.Session.Key, t.Message.ID) // what it left running
		return reply, errJobTimedOut
	case errors.As(err, new(*model.CapError)):
		reply.Reason = chat.JobOverBudget
		return reply, err
	case err != nil:
		return reply, err
	}
	reply.Notices = nil // they are for someone who is in a conversation
	reason := reply.Reason
	reply = t.dress(ctx, reply)
	if reason == chat.ToolFailed {
		reply.Reason = reason
	}
	return reply, nil
}

func (t *turn) work(ctx context.Context, job *chat.Job) (chat.Reply, error) {
	outside := t.Message.Post.Forward != ""
	if job.Call != nil {
		return t.agent.RunTool(ctx, t.Turn, job.Call.Name, job.Call.Args)
	}
	switch name, args, ok := parseCommand(t.Message.Text); {
	case t.Message.Spawn != nil:
		t.Background = "[Another agent gave you this task. Do it, and answer with the result: nobody can reply to a question.]\n"
	case outside:
		t.Background = fmt.Sprintf("[The webhook %q sent this. Your answer is delivered for you.]\n", job.Name)
	case ok:
		return t.command(ctx, name, args)
	default:
		t.Background = fmt.Sprintf("[The scheduled job %q is firing now. Do what it says now, and schedule nothing. Your answer is delivered for you.]\n", job.Name)
	}
	t.Think = job.Think
	return t.agent.Run(ctx, t.Turn)
}

// Pushed adds a job's output to the history of the chat that it is sent to,
// unless that is the session which made it.
func (d *Dispatcher) Pushed(id, job, output, madeIn string, to chat.Address) error {
	ch, err := d.courier.Channel(to.Channel, to.Account)
	if err != nil {
		return err
	}
	setup, group := d.setup(), ch.IsGroup(to.Chat)
	self := group || d.courier.OwnChat(to) == to.Chat // an owner is admitted wherever the group is
	asIfWritten := channel.Incoming{Chat: to.Chat, Thread: to.Thread, Group: group, Sender: channel.Sender{ID: to.Chat, Self: self}}
	v := setup.Access.Judge(to, asIfWritten, true)
	m := chat.Message{ID: id, From: chat.Address{Channel: chat.Cron}, Agent: v.Agent, Session: v.Session,
		Text: cmp.Or(text.HeadTokens(output, maxPushedTokens), "[a file]"), Job: &chat.Job{Name: job, Pushed: true}}
	if v.Refusal != "" || admit(setup, &m) != nil || m.Session == madeIn {
		return nil //nolint:nilerr // nobody there can answer
	}
	_, err = d.Submit(m)
	return err
}

// SplitMedia takes the MEDIA: lines, and any request for silence, out of what a
// command printed.
func SplitMedia(output string) (rest string, media []string) {
	d := readDirectives(output)
	return d.text, d.media[:min(len(d.media), maxFiles)]
}
