package gateway

import (
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"time"

	"pinza/internal/channel"
	"pinza/internal/watchdog"
)

const routePatience = 20 * time.Second

// A route is one way to reach the owner.
type route struct {
	check string // that fails if the route may
	send  func(ctx context.Context, key, text string) error
}

func (g *guard) Tell(ctx context.Context, key, text string, failing []string) error {
	routes, err := g.routes(g.settings())
	if routes == nil {
		routes = []route{{send: g.leaveWithGateway}}
	}
	var sound, doubtful []route
	for _, r := range routes {
		if slices.Contains(failing, r.check) {
			doubtful = append(doubtful, r)
		} else {
			sound = append(sound, r)
		}
	}
	for _, r := range slices.Concat(sound, doubtful) {
		failure := within(ctx, routePatience, func(ctx context.Context) error { return r.send(ctx, key, text) })
		if failure == nil {
			return nil
		}
		err = errors.Join(err, failure)
	}
	return err
}

// leaveWithGateway is the route when the configuration names none. The gateway
// sends to a personal number's chat with itself, or else keeps it for the terminal.
func (g *guard) leaveWithGateway(ctx context.Context, key, text string) error {
	_, err := ask(ctx, g, leaveNotice, notice{Key: key, Text: text}, routePatience)
	return err
}

// routes returns those of watchdog.notify, and then the owners' own chats.
func (g *guard) routes(s *settings) (routes []route, err error) {
	n := s.Watchdog.Notify
	if n.To != "" {
		var r route
		if r, err = g.chatRoute(s, n.Channel, n.Account, n.To); err == nil {
			routes = append(routes, r)
		}
	}
	if n.URL.IsSet() {
		routes = append(routes, route{send: func(ctx context.Context, _, text string) error {
			address, err := n.URL.Reveal()
			if err != nil {
				return err
			}
			return watchdog.Request(ctx, address, text)
		}})
	}
	if n.Command != "" {
		routes = append(routes, route{send: func(ctx context.Context, _, text string) error {
			return watchdog.Shell(ctx, n.Command, g.Env(), text+"\n")
		}})
	}
	return append(routes, g.ownerRoutes(s)...), err
}

// ownerRoutes tries an id with no channel before it on every channel.
func (g *guard) ownerRoutes(s *settings) (routes []route) {
	for _, owner := range s.Commands.Owners {
		name, _, named := strings.Cut(owner, ":")
		for _, a := range s.accounts {
			if !a.Default || owner == "*" || named && name != a.Address.Channel {
				continue
			}
			if r, err := g.chatRoute(s, a.Address.Channel, a.Address.Account, owner); err == nil {
				routes = append(routes, r)
			}
		}
	}
	return routes
}

// chatRoute sends on a connection of its own, and so works whatever state the
// gateway is in. A service that allows only one connection goes through the gateway.
func (g *guard) chatRoute(s *settings, name, id, target string) (route, error) {
	rules := s.accessRules()
	to, err := rules.Pick(name, id, "")
	if err != nil {
		return route{}, fmt.Errorf("watchdog.notify: %w", err)
	}
	a := s.accounts[slices.IndexFunc(s.accounts, func(a account) bool { return a.Address == to })]
	_, open := a.settings.connection(&Gateway{state: g.state, log: g.log}, to.Account, s.doc)
	ch, err := open()
	if err != nil {
		return route{}, err
	}
	if to.Chat, to.Thread, err = ch.Target(target); err != nil {
		return route{}, err
	}
	return route{channelCheck(to), func(ctx context.Context, key, text string) error {
		if closer, ok := ch.(io.Closer); ok {
			defer closer.Close()
		}
		if !ch.Traits().Connected {
			_, err := ch.Send(ctx, channel.Outgoing{To: to, Key: key, Text: ch.Traits().Markup.Escape(text), Plain: text})
			return err
		}
		checks, err := ask(ctx, g, Vitals, VitalsRequest{Only: channelCheck(to)}, routePatience)
		if err != nil {
			return err
		}
		if len(checks) == 0 || !checks[0].OK {
			return fmt.Errorf("%s is down", channelCheck(to))
		}
		_, err = ask(ctx, g, leaveNotice, notice{key, text, to}, routePatience)
		return err
	}}, nil
}
