package gateway

import (
	"context"
	"time"

	"pinza/internal/control"
	"pinza/internal/skill/router"
)

// Route shows what the router makes of some messages.
const Route control.Op[RouteRequest, []router.Route] = "skills.route"

// A RouteRequest is messages to route, and how many candidates to show for each.
type RouteRequest struct {
	Agent string
	Texts []string
	Top   int
}

func (g *Gateway) routeTexts(ctx context.Context, req RouteRequest) ([]router.Route, error) {
	a, err := g.live.Load().Agent(req.Agent)
	if err != nil {
		return nil, err
	}
	catalog := a.Skills.Catalog()
	routes := make([]router.Route, len(req.Texts))
	for i, text := range req.Texts {
		// Unlike a chat, whoever asks this wants the answer with every skill embedded.
		routes[i] = a.Router.Route(ctx, router.Request{Text: text, Catalog: catalog, Top: req.Top, Patience: 5 * time.Minute})
		routes[i].Skills = routes[i].Skills[:min(len(routes[i].Skills), req.Top)]
	}
	return routes, nil
}
