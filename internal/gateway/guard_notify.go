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
	"pinza/internal/chat"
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
	doubtful := func(r route) int { return min(slices.Index(failing, r.check)+1, 1) }
	slices.SortStableFunc(routes, func(a, b route) int { return doubtful(a) - doubtful(b) })
	for _, r := range routes {
		failure := within(ctx, routePatience, func(ctx context.Context) error { return r.send(ctx, key, text) })
		if failure == nil {
			return nil
		}
		err = errors.Join(err, failure)
	}
	if routes == nil { // the next `pinza` in a terminal shows it
		_, failure := ask(ctx, g, leaveNotice, notice{key, text, chat.Address{Channel: chat.Terminal}}, g.settings().Watchdog.Patience())
		if failure == nil {
			return nil
		}
		err = errors.Join(err, failure)
	}
	return err
}

// routes returns those of watchdog.notify, and then the owners' own chats.
func (g *guard) routes(s *settings) (routes []route, err error) {
	n := s.Watchdog.Notify
	if n.To != "" {
		r, failure := g.chatRoute(s, n.Channel, n.Account, n.To)
		if err = failure; err == nil {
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
	for _, owner := range s.Commands.Owners {
		for _, a := range s.accounts {
			if name, _, named := strings.Cut(owner, ":"); a.Default && owner != "*" && (!named || name == a.Address.Channel) {
				if r, err := g.chatRoute(s, a.Address.Channel, a.Address.Account, owner); err == nil {
					routes = append(routes, r)
				}
			}
		}
	}
	return routes, err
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
		if err == nil && (len(checks) == 0 || !checks[0].OK) {
			return fmt.Errorf("%s is down", channelCheck(to))
		} else if err == nil {
			_, err = ask(ctx, g, leaveNotice, notice{key, text, to}, routePatience)
		}
		return err
	}}, nil
}
