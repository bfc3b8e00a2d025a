package gateway

import (
	"context"
	"slices"
	"strings"

	"pinza/internal/config"
	"pinza/internal/setup"
)

// A FindModelRequest asks for an agent's model, and for one to be found if it has none.
type FindModelRequest struct {
	Agent   string
	Address string // a server to look on; empty: the usual places
}

// findModel returns the agent's model, or "" if none could be found. What it
// finds it saves in the configuration.
func (g *Gateway) findModel(ctx context.Context, req FindModelRequest) (string, error) {
	if ref, err := g.modelOf(req.Agent); ref != "" || err != nil {
		return ref, err
	}
	g.finding.Lock()
	defer g.finding.Unlock()
	pool := g.current().models
	if ref, err := g.modelOf(req.Agent); ref != "" || err != nil {
		return ref, err // found while we waited
	}
	var changes []config.Change
	var err error
	if req.Address == "" {
		changes = setup.FindModel(ctx, pool)
	} else if changes, err = setup.FindModelAt(ctx, pool.Options, req.Address); err != nil {
		return "", err
	}
	for _, change := range slices.Backward(changes) { // the model last, once its provider is there
		if _, err := EditConfig(g.state, change); err != nil {
			return "", err
		}
		g.log.Info("set-up saved a setting", "key", strings.Join(change.Keys, "."), "value", change.Literal)
	}
	g.current()
	return g.modelOf(req.Agent)
}

func (g *Gateway) modelOf(agentID string) (string, error) {
	a, err := g.live.Load().Agent(agentID)
	if err != nil {
		return "", err
	}
	if choice := a.Config.Model; choice.Primary == "" && len(choice.Fallbacks) > 0 {
		return choice.Fallbacks[0], nil
	}
	return a.Config.Model.Primary, nil
}
