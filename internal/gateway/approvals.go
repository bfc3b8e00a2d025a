package gateway

import (
	"context"
	"fmt"
	"net/http"

	"pinza/internal/approval"
	"pinza/internal/chat"
	"pinza/internal/control"
)

// What a command can ask about approvals.
const (
	Approvals  control.Op[ApprovalsRequest, ApprovalsReport] = "approvals.list"
	Decide     control.Op[DecideRequest, chat.Reply]         = "approvals.decide"
	RevokeRule control.Op[int64, struct{}]                   = "approvals.revoke"
)

// An ApprovalsRequest asks for what waits, or with All for what was decided too.
type ApprovalsRequest struct{ All bool }

// An ApprovalsReport lists requests, and what has been allowed for good.
type ApprovalsReport struct {
	Approvals []approval.Request `json:"approvals"`
	Rules     []approval.Rule    `json:"rules"`
}

// A DecideRequest answers one request.
type DecideRequest struct {
	ID       string
	Decision approval.Decision
}

func (g *Gateway) approvalOperations(mux *http.ServeMux) {
	desk := &g.dispatcher.Desk
	Approvals.Handle(mux, func(ctx context.Context, req ApprovalsRequest) (r ApprovalsReport, err error) {
		if r.Approvals, err = desk.List(ctx, req.All); err == nil {
			r.Rules, err = desk.Rules(ctx)
		}
		return r, err
	})
	Decide.Stream(mux, func(ctx context.Context, req DecideRequest, watch func(chat.Event)) (chat.Reply, error) {
		decision, ok := approval.ParseDecision(string(req.Decision))
		if !ok {
			return chat.Reply{}, fmt.Errorf("%q is not once, always or deny", req.Decision)
		}
		return g.dispatcher.Decide(ctx, req.ID, decision, g.live.Load().Language, watch)
	})
	RevokeRule.Handle(mux, func(ctx context.Context, id int64) (struct{}, error) {
		found, err := desk.Revoke(ctx, id)
		if err == nil && !found {
			err = fmt.Errorf("there is no rule %d; `pinza approvals` lists them", id)
		}
		return struct{}{}, err
	})
}
