package gateway

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"time"

	"pinza/internal/agent"
	"pinza/internal/chat"
	"pinza/internal/control"
	"pinza/internal/mailbox"
	"pinza/internal/model"
	"pinza/internal/session"
	"pinza/internal/text"
)

// What can be asked about how a message was answered.
const (
	Trace       control.Op[string, TraceReport]  = "why.trace"
	PromptSizes control.Op[Target, PromptReport] = "prompt.sizes"
)

// A TraceReport is a message's steps, in order.
type TraceReport struct {
	Session string      `json:"session,omitempty"`
	Reply   string      `json:"reply,omitempty"`
	Steps   []TraceStep `json:"steps"`
}

// A TraceStep is one thing that happened to a message.
type TraceStep struct {
	Kind   string `json:"kind"` // received, skill, model, tool, ended or delivery
	Name   string `json:"name,omitempty"`
	Detail string `json:"detail,omitempty"`
	AtMs   int64  `json:"atMs"` // since it arrived
	Ms     int64  `json:"ms"`
	Tokens int    `json:"tokens,omitempty"`
	Failed bool   `json:"failed,omitempty"`
}

// trace gives no steps for what is not a message that came in.
func (g *Gateway) trace(ctx context.Context, id string) (r TraceReport, err error) {
	r.Steps = []TraceStep{}
	if err := g.db.Flush(); err != nil {
		return r, err
	}
	p, err := mailbox.Inbox{DB: g.db}.Passage(ctx, id)
	if p == nil {
		return r, err
	}
	add := func(at time.Time, step TraceStep) {
		step.AtMs = max(at.Sub(p.Received).Milliseconds(), 0)
		r.Steps = append(r.Steps, step)
	}
	r.Session, r.Reply = p.Message.Session, text.Head(p.Reply.Text, 4000)
	add(p.Received, TraceStep{Kind: "received", Name: p.Message.From.String()})
	if p.Reply.Skill != "" {
		add(p.Received, TraceStep{Kind: "skill", Name: p.Reply.Skill})
	}
	end := cmp.Or(p.Finished, time.Now())
	calls, callsErr := model.Ledger{DB: g.db}.Made(ctx, r.Session, p.Received, end)
	for _, c := range calls {
		add(c.Time, TraceStep{Kind: "model", Name: c.Model, Detail: cmp.Or(c.Error, c.Purpose), Ms: c.Ms, Tokens: c.Tokens, Failed: c.Error != ""})
	}
	entries, entriesErr := session.OfTurn(ctx, g.db, r.Session, p.Turn, end)
	for i, e := range entries {
		for _, call := range e.Calls {
			step := TraceStep{Kind: "tool", Name: call.Name, Detail: agent.Gist(call)}
			if at := slices.IndexFunc(entries[i:], func(later session.Saved) bool { return later.CallID == call.ID }); at >= 0 {
				step.Ms = entries[i+at].Time.Sub(e.Time).Milliseconds()
				step.Failed = entries[i+at].IsError
			}
			add(e.Time, step)
		}
	}
	slices.SortStableFunc(r.Steps, func(a, b TraceStep) int { return cmp.Compare(a.AtMs, b.AtMs) })
	if !p.Finished.IsZero() {
		add(end, TraceStep{Kind: "ended", Detail: p.Reply.Reason, Ms: end.Sub(p.Received).Milliseconds(), Failed: p.Reply.Outcome == chat.Failed})
	}
	for _, l := range p.Letters {
		took := cmp.Or(l.Settled, l.Posted).Sub(l.Posted)
		add(l.Posted, TraceStep{Kind: "delivery", Detail: cmp.Or(l.Reason, l.State), Ms: took.Milliseconds(), Failed: l.State == mailbox.Failed})
	}
	return r, errors.Join(err, callsErr, entriesErr)
}

// A PromptReport is what the owner's next request in a session would hold.
type PromptReport struct {
	Window int          `json:"window"`
	Parts  []PromptPart `json:"parts"`
}

// A PromptPart is a workspace file, or else instructions, skills, tools or messages.
type PromptPart struct {
	Name   string `json:"name"`
	Tokens int    `json:"tokens"` // estimated
}

func (g *Gateway) promptSizes(ctx context.Context, t Target) (r PromptReport, err error) {
	a, err := g.live.Load().Agent(t.Agent)
	if err != nil {
		return r, err
	}
	s, err := session.Load(ctx, g.db, session.Key(a.ID, t.Session))
	if err != nil {
		return r, err
	}
	c, err := a.Context(ctx, agent.Turn{Session: s, Message: chat.Message{Sender: chat.Caller{Owner: true}, Shared: session.IsRoom(s.Key)}})
	system, skills := text.Tokens(c.Prompt.Text), 0
	share := func(chars int) int { return system * chars / max(text.Len(c.Prompt.Text), 1) }
	for _, size := range c.Prompt.Skills {
		skills += size.Injected
	}
	r = PromptReport{c.Model.Window, []PromptPart{{"instructions", system - share(skills)}}}
	for _, size := range c.Prompt.Files {
		r.Parts[0].Tokens -= share(size.Injected)
		r.Parts = append(r.Parts, PromptPart{size.Name, share(size.Injected)})
	}
	r.Parts = append(r.Parts, PromptPart{"skills", share(skills)}, PromptPart{"tools", c.Tokens() - system}, PromptPart{"messages", agent.HistoryTokens(s)})
	return r, err
}
