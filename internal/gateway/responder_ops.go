package gateway

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"time"

	"pinza/internal/agent"
	"pinza/internal/channel"
	"pinza/internal/chat"
	"pinza/internal/control"
	"pinza/internal/disk"
	"pinza/internal/mailbox"
	"pinza/internal/responder"
	"pinza/internal/text"
)

// What `pinza auto-responder` can ask.
const (
	ExplainRules control.Op[RulesRequest, RulesReport] = "responder.explain"
	HookRules    control.Op[RulesRequest, RulesReport] = "responder.hook"
	CatchUpRules control.Op[RulesRequest, CatchUp]     = "responder.once"
	// CatchUpForRun takes the token of the turn that started a script.
	CatchUpForRun control.Op[string, CatchUp] = control.TokenOps + "responder.once"
)

func (g *Gateway) responderOperations(mux *http.ServeMux) {
	ExplainRules.Handle(mux, g.explainRules)
	HookRules.Handle(mux, g.hookRules)
	CatchUpRules.Handle(mux, g.catchUpRules)
	CatchUpForRun.Handle(mux, func(ctx context.Context, token string) (CatchUp, error) {
		id, err := g.dispatcher.OwnersRun(token)
		if err != nil {
			return CatchUp{}, err
		}
		return g.catchUpRules(ctx, RulesRequest{Agent: id})
	})
}

// A RulesRequest is a run of the command.
type RulesRequest struct {
	Agent string
	Dir   string // where it runs, which names the agent if that is its workspace
	Stdin []byte // a responder.Event
}

// A RulesReport is a decision, and what is amiss in the rules behind it.
type RulesReport struct {
	responder.Decision
	Agent     string   `json:"agent"`
	MessageID string   `json:"message_id,omitempty"`
	Delivery  string   `json:"delivery,omitempty"`
	Warnings  []string `json:"warnings,omitempty"`
}

// A CatchUp lists the decisions on messages that no rule had seen.
type CatchUp struct {
	Decisions []RulesReport `json:"decisions"`
	Warnings  []string      `json:"warnings,omitempty"`
}

// admit returns a group with an account that admits a sender there, and its
// agent. The place's own account and agentID, unless empty, narrow the choice.
func (a *assembly) admit(place chat.Address, sender channel.Sender, agentID string) (_ chat.Address, bound string, err error) {
	var fallback chat.Address
	for _, account := range a.Access.Accounts {
		at := chat.Address{Channel: place.Channel, Account: account.Address.Account, Chat: place.Chat, Thread: place.Thread}
		if account.Address.Channel != place.Channel || place.Account != "" && place.Account != at.Account {
			continue
		}
		switch v := a.Access.Judge(at, channel.Incoming{Chat: at.Chat, Thread: at.Thread, Group: true, Sender: sender}, false); {
		case v.Refusal != "":
			err = cmp.Or(err, errors.New(v.Refusal))
		case agentID != "" && v.Agent != agentID:
		case account.Default:
			return at, v.Agent, nil
		case bound == "":
			fallback, bound = at, v.Agent
		}
	}
	if bound != "" {
		return fallback, bound, nil
	}
	return place, "", cmp.Or(err, fmt.Errorf("no %s account brings this group to the agent", place.Channel))
}

// agentIn returns the agent whose workspace is the nearest around dir, or "".
func (a *assembly) agentIn(dir string) (id string) {
	var nearest string
	for _, each := range a.IDs() {
		if workspace := disk.Real(a.Agents[each].Files.Dir); dir != "" && len(workspace) > len(nearest) && disk.Within(workspace, disk.Real(dir)) {
			id, nearest = each, workspace
		}
	}
	return id
}

// A given is a message from stdin, with the agent that judges it.
type given struct {
	responder.Message
	event   responder.Event
	agent   *agent.Agent
	refusal error // of the access settings
}

func (g *Gateway) readGiven(req RulesRequest) (in given, report RulesReport, err error) {
	if in.event, err = responder.ParseEvent(req.Stdin); err != nil {
		return in, report, err
	}
	live, e := g.live.Load(), in.event
	id, bound := strings.ToLower(cmp.Or(req.Agent, e.Agent, live.agentIn(req.Dir))), ""
	in.Message = e.Message()
	in.From, bound, in.refusal = live.admit(in.From, channel.Sender{ID: cmp.Or(e.SenderID, e.Sender), Bot: e.Bot}, id)
	if in.agent, err = live.Agent(cmp.Or(id, bound)); err != nil {
		return in, report, err
	}
	// A message on stdin need not say that the agent's own bot wrote it.
	if sender := text.NewPhrase(e.Sender); sender == text.NewPhrase(g.responder(in.agent, nil).Name) || sender == text.NewPhrase(in.agent.ID) {
		in.Bot = in.Bot || e.SenderID == ""
	}
	report = RulesReport{Agent: in.agent.ID, MessageID: in.ID}
	report.Warnings, err = g.ruleFaults(in.agent)
	return in, report, err
}

// ruleFaults fails only if the file is broken and no earlier rules stand in.
func (g *Gateway) ruleFaults(a *agent.Agent) (warnings []string, err error) {
	switch rules, err := g.responder(a, nil).File.Rules(); {
	case rules == nil:
		return nil, err
	case err != nil:
		return []string{fmt.Sprint(err, "; the last good rules stay in force")}, nil
	default:
		return rules.Warnings, nil
	}
}

func (g *Gateway) explainRules(ctx context.Context, req RulesRequest) (RulesReport, error) {
	in, report, err := g.readGiven(req)
	if err == nil {
		report.Decision, err = g.responder(in.agent, nil).Explain(ctx, in.Message)
	}
	return report, err
}

func (g *Gateway) hookRules(ctx context.Context, req RulesRequest) (RulesReport, error) {
	in, report, err := g.readGiven(req)
	if err != nil {
		return report, err
	}
	recent, err := mailbox.Inbox{DB: g.db}.Since(ctx, time.Now().Add(-2*responder.MaxAge))
	switch {
	case err != nil:
		return report, err
	case in.From.Chat == "":
		return report, errors.New("the message has no chat_id, so there is nowhere to answer")
	case !in.event.Group:
		report.Reason = "it is not in a group"
	case in.refusal != nil:
		report.Reason = "not admitted: " + in.refusal.Error()
	case slices.ContainsFunc(recent, in.is):
		report.Reason = "the gateway has taken this message itself; see `pinza why`"
	default:
		return g.answerGiven(ctx, in, report)
	}
	return report, nil
}

func (in given) is(item mailbox.Item) bool {
	m := item.Message
	same := m.Post.ID == in.ID || in.ID == "" && m.Text == in.Text
	return same && m.From.Channel == in.From.Channel && m.From.Account == in.From.Account && m.From.Chat == in.From.Chat
}

func (g *Gateway) answerGiven(ctx context.Context, in given, report RulesReport) (RulesReport, error) {
	d, reply, save, err := g.judge(ctx, in.agent, in.Message)
	report.Decision = d
	if err != nil {
		return report, err
	}
	if !d.Respond {
		return report, g.db.Write(save)
	}
	delivery, err := g.courier.Deliver(ctx, mailbox.Letter{To: in.From, Text: reply.Text, Plain: true}, save)
	report.Delivery = delivery.State
	switch delivery.State {
	case mailbox.Failed:
		return report, fmt.Errorf("the reply could not be delivered: %s", delivery.Reason)
	case mailbox.Pending:
		report.Warnings = append(slices.Clip(report.Warnings), "the reply waits in the outbox: "+delivery.Reason)
	}
	return report, err
}

func (g *Gateway) catchUpRules(ctx context.Context, req RulesRequest) (report CatchUp, err error) {
	g.responding.catchingUp.Lock()
	defer g.responding.catchingUp.Unlock()
	live := g.live.Load()
	ids := live.IDs()
	if id := cmp.Or(req.Agent, live.agentIn(req.Dir)); id != "" {
		a, err := live.Agent(id)
		if err != nil {
			return report, err
		}
		ids = []string{a.ID}
	}
	report.Decisions = []RulesReport{}
	for _, id := range ids {
		warnings, fault := g.ruleFaults(live.Agents[id])
		report.Warnings, err = append(report.Warnings, warnings...), errors.Join(err, fault, g.catchUp(ctx, live.Agents[id], &report))
	}
	return report, err
}

// catchUp judges what an agent has overheard lately and its rules have not seen.
func (g *Gateway) catchUp(ctx context.Context, a *agent.Agent, report *CatchUp) error {
	r, inbox := g.responder(a, nil), mailbox.Inbox{DB: g.db, Posted: g.courier.Send}
	if !r.Active() {
		return nil
	}
	recent, err := inbox.Since(ctx, time.Now().Add(-responder.MaxAge))
	if err != nil {
		return err
	}
	for _, item := range recent {
		m := forRules(item.Message)
		if item.Message.Agent != a.ID || m.Addressed || item.Reply == nil && g.daemon { // a gateway is about to
			continue
		}
		if judged, err := r.Record.Judged(ctx, m); err != nil {
			return err
		} else if judged {
			continue
		}
		d, reply, save, err := g.judge(ctx, a, m)
		reply.Outcome = cmp.Or(reply.Outcome, chat.Ignored)
		if err == nil {
			err = inbox.Complete(&item, nil, reply, save)
		}
		if err != nil {
			return err
		}
		report.Decisions = append(report.Decisions, RulesReport{Decision: d, Agent: a.ID, MessageID: m.ID})
	}
	return nil
}
