package agent

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"slices"
	"strings"

	"pinza/internal/chat"
	"pinza/internal/memory"
	"pinza/internal/model"
	"pinza/internal/prompt"
	"pinza/internal/text"
)

// recall puts the memories that bear on the message after it, where they spoil
// nothing that a server has cached.
func (r *run) recall(ctx context.Context) {
	if r.Memory == nil || r.Session.Turn(r.Turn.ID) != nil || cmp.Or(r.Config.PromptMode, prompt.Full) != prompt.Full {
		return
	}
	r.Enclosures += r.Memory.Recall(ctx, r.Message, func(s string) bool {
		return strings.Contains(r.context.Prompt.Text, s) || slices.ContainsFunc(r.Session.Entries, func(e chat.Entry) bool { return strings.Contains(e.Text, s) })
	})
}

// Asker implements memory.Turn.
func (r *run) Asker() (chat.Message, bool) {
	return r.Message, r.Message.Post.Files != nil || r.readOutside()
}

// memorise hands a turn that has ended to memory. Where no person was
// conversing, as in a command or a job, only the tools' outcomes are kept.
func (r *run) memorise(ctx context.Context, conversed bool) {
	if r.Memory == nil || errors.Is(context.Cause(ctx), chat.ErrShutdown) || strings.Contains(r.reply.Text, "HEARTBEAT_OK") {
		return
	}
	x := memory.Exchange{Said: append([]chat.Message{r.Message}, r.Along...), Command: !conversed || r.Message.Job != nil || r.Message.Approved != nil}
	_, x.Outside = r.Asker()
	if !r.reply.Verbatim && r.reply.Text != chat.Silence {
		x.Reply = r.reply.Text
	}
	calls := map[string]chat.Call{}
	for _, e := range r.Session.Turn(r.Turn.ID) {
		x.Recalled = x.Recalled || memory.HasRecalled(e.Text)
		for _, call := range e.Calls {
			calls[call.ID] = unwrapped(call)
		}
		switch call := calls[e.CallID]; {
		case e.Role != chat.Tool:
		case call.Name == memory.ForgetTool:
			return // whoever asks to forget something names it
		case call.Name == memory.SearchTool, call.Name == memory.GetTool:
			x.Recalled = true
		case strings.HasPrefix(call.Name, memory.Group+"_"):
			x.Stored = x.Stored || !e.IsError
		case ctx.Err() == nil && r.reply.Approval == "" && e.Text != model.Interrupted: // else it was not really tried
			x.Attempts = append(x.Attempts, r.attempt(call, e)...)
		}
	}
	r.Memory.Observe(x)
}

// unwrapped returns the call that a tool_call makes.
func unwrapped(call chat.Call) chat.Call {
	var inner struct {
		Name      string
		Arguments json.RawMessage
	}
	if call.Name == "tool_call" && json.Unmarshal([]byte(call.Args), &inner) == nil {
		return chat.Call{Name: inner.Name, Args: model.Arguments(inner.Arguments)}
	}
	return call
}

// attempt returns a call as a method, if it is one: a slip in reading a file teaches nothing.
func (r *run) attempt(call chat.Call, result chat.Entry) []memory.Attempt {
	var args struct{ Skill, Command, URL string }
	_ = json.Unmarshal([]byte(call.Args), &args) // whatever has the right type is enough
	a := memory.Attempt{Task: r.Message.Text, Method: args.Command, Worked: !result.IsError}
	if call.Name == commandTool {
		a.Method = "skill " + cmp.Or(args.Skill, r.reply.Skill) + " " + args.Command
	} else if args.Command == "" && args.URL != "" {
		a.Method = call.Name + " " + args.URL
	}
	if a.Method = text.Line(a.Method, 300); a.Method == "" {
		return nil
	}
	return []memory.Attempt{a}
}
