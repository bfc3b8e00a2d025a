package gateway

import (
	"context"
	"errors"
	"fmt"
	"net/http"

	"pinza/internal/access"
	"pinza/internal/chat"
	"pinza/internal/config"
	"pinza/internal/control"
	"pinza/internal/dispatch"
	"pinza/internal/json5"
	"pinza/internal/lang"
	"pinza/internal/mailbox"
)

// What a command, or a script, can ask about channels.
const (
	Send           control.Op[SendRequest, SendReport]       = "message.send"
	SendForRun     control.Op[SendRequest, SendReport]       = control.TokenOps + "send"
	Why            control.Op[WhyRequest, WhyReport]         = "why"
	Pairings       control.Op[access.Filter, PairingsReport] = "pairing.list"
	ApprovePairing control.Op[PairingRequest, Approval]      = "pairing.approve"
	RevokePairing  control.Op[PairingRequest, int]           = "pairing.revoke"
)

func (g *Gateway) messageOperations(mux *http.ServeMux) {
	Send.Handle(mux, g.send)
	SendForRun.Handle(mux, g.sendForRun)
	Why.Handle(mux, g.why)
	Pairings.Handle(mux, g.pairings)
	ApprovePairing.Handle(mux, g.approvePairing)
	RevokePairing.Handle(mux, func(_ context.Context, req PairingRequest) (int, error) {
		return g.dispatcher.Pairings.Revoke(req.Filter, req.Sender)
	})
}

// A SendRequest is a message for a chat.
type SendRequest struct {
	dispatch.Destination
	Key     string // makes the request safe to repeat
	Token   string // of the turn that started the script
	Text    string
	ReplyTo string
	// Files come as content, so that the caller's rights decide what it can send.
	Files []File
}

// A File is a name and its content.
type File struct {
	Name string
	Data []byte
}

// A SendReport is how far a message came.
type SendReport struct {
	ID      string `json:"id"` // for `pinza why`
	State   string `json:"state"`
	Reason  string `json:"reason,omitempty"`
	Gateway bool   `json:"gateway"` // one runs, and goes on trying
}

func (g *Gateway) letter(req SendRequest, to chat.Address) (mailbox.Letter, error) {
	letter := mailbox.Letter{To: to, Key: req.Key, Text: req.Text, ReplyTo: chat.Original{ID: req.ReplyTo}}
	for _, f := range req.Files {
		file, err := g.media().SaveFile(f.Name, f.Data)
		if err != nil {
			return letter, err
		}
		letter.Files = append(letter.Files, file)
	}
	return letter, nil
}

func (g *Gateway) sendReport(d mailbox.Delivery, err error) (SendReport, error) {
	return SendReport{fmt.Sprint(mailbox.SentPrefix, d.ID), d.State, d.Reason, g.daemon}, err
}

func (g *Gateway) send(ctx context.Context, req SendRequest) (SendReport, error) {
	if _, err := g.agentFilter(req.Agent); err != nil {
		return SendReport{}, err
	}
	to, err := g.dispatcher.Route(req.Destination)
	if err != nil {
		return SendReport{}, err
	}
	letter, err := g.letter(req, to)
	if err != nil {
		return SendReport{}, err
	}
	return g.sendReport(g.dispatcher.Deliver(ctx, letter))
}

func (g *Gateway) sendForRun(ctx context.Context, req SendRequest) (SendReport, error) {
	return g.sendReport(g.dispatcher.DeliverForRun(ctx, req.Token, req.Destination,
		func(to chat.Address) (mailbox.Letter, error) { return g.letter(req, to) }))
}

// A WhyRequest asks what became of one message, or of the latest.
type WhyRequest struct {
	ID, Agent string
	Limit     int
	Before    *mailbox.Event // the last of the page before
	NoRuns    bool           // leaves job slots out
}

// A WhyReport lists events, the newest first.
type WhyReport struct {
	Events []mailbox.Event `json:"events"`
}

func (g *Gateway) why(ctx context.Context, req WhyRequest) (_ WhyReport, err error) {
	if req.Agent, err = g.agentFilter(req.Agent); err != nil {
		return WhyReport{}, err
	}
	events, err := mailbox.Inbox{DB: g.db}.Events(ctx, mailbox.EventFilter{ID: req.ID, Agent: req.Agent, Before: req.Before, Limit: req.Limit})
	if err == nil && !req.NoRuns {
		events, err = g.withRuns(ctx, req, events)
	}
	if err == nil && req.ID != "" && len(events) == 0 {
		err = fmt.Errorf("there is no message %s; `pinza why` lists the latest", req.ID)
	}
	return WhyReport{events}, err
}

// A PairingsReport lists who has asked to write in private.
type PairingsReport struct {
	Requests []access.Request `json:"requests"`
	Approved []access.Request `json:"approved"`
}

func (g *Gateway) pairings(_ context.Context, f access.Filter) (r PairingsReport, err error) {
	if f.Channel != "" && channelKinds()[f.Channel] == nil {
		return r, fmt.Errorf("there is no channel %q", f.Channel)
	}
	r.Requests, r.Approved, err = g.dispatcher.Pairings.List(f)
	return r, err
}

// A PairingRequest approves a code, or revokes a sender.
type PairingRequest struct {
	access.Filter
	Code, Sender string
	Notify       bool
	Guest        bool // do not make them the owner
}

// An Approval is who was let in.
type Approval struct {
	access.Request
	Owner bool `json:"owner"` // there was none, and now it is they
}

var paired = lang.Phrase{EN: "You are in. Write to me any time.", ES: "Ya tienes acceso. Escríbeme cuando quieras.", ZH: "已批准，随时可以给我发消息。"}

func (g *Gateway) approvePairing(ctx context.Context, req PairingRequest) (a Approval, err error) {
	if a.Request, err = g.dispatcher.Pairings.Approve(req.Filter, req.Code); err != nil {
		return a, err
	}
	live := g.live.Load()
	a.Owner = len(live.Access.Owners) == 0 && !req.Guest
	if a.Owner {
		owners := config.Change{Keys: []string{"commands", "ownerAllowFrom"}, Literal: "[" + json5.Quote(a.From.Channel+":"+a.Sender) + "]"}
		if _, err := EditConfig(g.state, owners); err != nil {
			return a, errors.Join(errors.New("they are approved, but could not be saved as the owner"), err)
		}
		g.current()
	}
	if req.Notify {
		_, err = g.dispatcher.Deliver(ctx, mailbox.Letter{To: a.From, Key: "paired-" + a.Code, Text: paired.In(live.Language)})
	}
	return a, err
}
