package gateway

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"time"

	"pinza/internal/channel"
	"pinza/internal/chat"
	"pinza/internal/courier"
	"pinza/internal/mailbox"
	"pinza/internal/model"
	"pinza/internal/store"
	"pinza/internal/watchdog"
)

// A part is something in the gateway that can fail alone.
type part struct {
	name    string
	tier    int
	check   func(context.Context) error
	restart func(context.Context) error // nil if it cannot be
	vital   bool                        // if nothing else helps, the gateway is restarted for it
}

func (g *Gateway) vitals(ctx context.Context, req VitalsRequest) ([]watchdog.Check, error) {
	patience := g.live.Load().settings.Watchdog.Patience()
	parts := slices.DeleteFunc(g.parts(req.Deep), func(p part) bool { return req.Only != "" && p.name != req.Only })
	checks := make([]watchdog.Check, len(parts))
	var all sync.WaitGroup
	for i, p := range parts {
		var steps []watchdog.Step
		if p.restart != nil {
			steps = append(steps, watchdog.RestartPart)
		}
		if p.vital {
			steps = append(steps, watchdog.RestartGateway)
		}
		if p.name == filesCheck {
			all.Go(func() { checks[i] = watchdog.Result(p.name, p.tier, p.check(ctx)) }) // it takes what the files' size needs
		} else {
			all.Go(func() { checks[i] = watchdog.Result(p.name, p.tier, within(ctx, patience, p.check), steps...) })
		}
	}
	all.Wait()
	return checks, nil
}

// within does not wait for a check that is stuck on a lock, and so deaf to its context.
func within(ctx context.Context, patience time.Duration, check func(context.Context) error) error {
	ctx, cancel := context.WithTimeoutCause(ctx, patience, fmt.Errorf("no answer in %v", patience))
	defer cancel()
	result := make(chan error, 1)
	go func() { result <- check(ctx) }()
	select {
	case err := <-result:
		return err
	case <-ctx.Done():
		return context.Cause(ctx)
	}
}

const (
	filesCheck    = "integrity"
	channelPrefix = "channel:"
)

func (g *Gateway) parts(deep bool) []part {
	live := g.live.Load()
	c := live.settings.Watchdog
	parts := []part{
		{name: "database", tier: watchdog.Basic, vital: true, check: func(context.Context) error {
			return g.db.Write(func(*store.Tx) error { return nil })
		}},
		{name: filesCheck, tier: watchdog.Basic, check: func(ctx context.Context) error { return g.checkDatabases(ctx, deep) }},
		{name: "gateway-memory", tier: watchdog.Basic, vital: true, check: func(context.Context) error {
			held := heldMemory() >> 20
			return failIf(held > cmp.Or(c.MaxMemory, 2048), "the gateway holds %d MiB, which is over watchdog.maxMemoryMb", held)
		}},
		{name: "config", tier: watchdog.Basic, check: func(context.Context) error {
			return failIf(g.configError() != "", "%s; the last good configuration is in use", g.configError())
		}},
	}
	services := slices.Concat(g.channelParts(c.StallAfter()), g.modelParts(live), g.storeParts(live), []part{
		{name: "scheduler", vital: true, check: g.checkScheduler, restart: func(context.Context) error { g.scheduler.Restart(); return nil }},
		{name: "browser", check: g.checkBrowsers, restart: g.stopDeafBrowsers},
	})
	for _, p := range services {
		p.tier = watchdog.Services
		parts = append(parts, p)
	}
	return parts
}

func failIf(failed bool, format string, args ...any) error {
	if failed {
		return fmt.Errorf(format, args...)
	}
	return nil
}

// checkDatabases reads them through if deep, or if they were damaged the last time.
func (g *Gateway) checkDatabases(ctx context.Context, deep bool) (err error) {
	if !deep && !g.damaged.Load() {
		return nil
	}
	memories, _ := filepath.Glob(g.state.Path("memory", "*.db"))
	for _, path := range append(memories, g.state.Path("pinza.db")) {
		err = errors.Join(err, store.CheckFile(ctx, path))
	}
	if ctx.Err() == nil {
		g.damaged.Store(err != nil)
	}
	return failIf(err != nil, "%v; restore a backup with `pinza backup restore`", err)
}

func channelCheck(account chat.Address) string {
	return channelPrefix + chat.Address{Channel: account.Channel, Account: account.Account}.String()
}

func (g *Gateway) channelParts(stall time.Duration) (parts []part) {
	for _, h := range g.courier.Health() {
		p := part{
			name:  channelCheck(chat.Address{Channel: h.Channel, Account: h.Account}),
			check: func(context.Context) error { return g.judgeChannel(h, stall) },
		}
		if h.State != channel.Down { // that needs the owner, such as to link it again
			p.restart = func(context.Context) error { g.courier.Restart(h.Channel, h.Account); return nil }
		}
		parts = append(parts, p)
	}
	return append(parts, part{name: "outbox",
		check: func(ctx context.Context) error {
			stuck, err := g.stuckBacklogs(ctx, stall)
			for _, b := range stuck {
				err = errors.Join(err, fmt.Errorf("messages that wait for %s: %d, the oldest for %v: %s",
					b.Account, b.Letters, time.Since(b.Oldest).Round(time.Second), cmp.Or(b.Reason, "no send has ended")))
			}
			return err
		},
		restart: func(ctx context.Context) error {
			stuck, err := g.stuckBacklogs(ctx, stall)
			for _, b := range stuck {
				g.courier.Restart(b.Account.Channel, b.Account.Account)
			}
			return err
		}})
}

// judgeChannel goes by progress, since a poller that is stuck still says that it is up.
func (g *Gateway) judgeChannel(h courier.Health, stall time.Duration) error {
	switch idle := time.Since(cmp.Or(h.Progress, g.started)); {
	case h.State == channel.Down, h.State == channel.Degraded && (h.Progress.IsZero() || idle > stall):
		return errors.New(h.Detail)
	case idle > stall:
		return fmt.Errorf("it has given no sign of life for %v", idle.Round(time.Second))
	}
	return nil
}

// stuckBacklogs leaves out the accounts whose own check fails, so that one fault is one incident.
func (g *Gateway) stuckBacklogs(ctx context.Context, stall time.Duration) ([]mailbox.Backlog, error) {
	backlogs, err := mailbox.Outbox{DB: g.db}.Backlogs(ctx)
	health := g.courier.Health()
	return slices.DeleteFunc(backlogs, func(b mailbox.Backlog) bool {
		waited := min(time.Since(b.Oldest), time.Since(b.Progress), time.Since(g.started))
		return waited < 3*stall || slices.ContainsFunc(health, func(h courier.Health) bool {
			return h.Channel == b.Account.Channel && h.Account == b.Account.Account && g.judgeChannel(h, stall) != nil
		})
	}), err
}

// modelsInUse returns the full names of the models that the configuration chooses, by provider.
func (a *assembly) modelsInUse() map[string][]string {
	names := []string{a.settings.Memory.Extraction.Model}
	for _, as := range a.settings.agents {
		names = slices.Concat(names, []string{as.Model.Primary, as.Compaction.Model}, as.Model.Fallbacks)
	}
	if provider, name := a.settings.Memory.Search.Choice(); name != "" {
		names = append(names, provider+"/"+name)
	}
	byProvider := map[string][]string{}
	for _, name := range names {
		if ref, err := a.models.Resolve(name); name != "" && err == nil {
			if provider, _, _ := strings.Cut(ref, "/"); !slices.Contains(byProvider[provider], ref) {
				byProvider[provider] = append(byProvider[provider], ref)
			}
		}
	}
	return byProvider
}

// modelParts asks servers at home for their list of models. A paid service is judged by its latest calls.
func (g *Gateway) modelParts(live *assembly) (parts []part) {
	for _, provider := range slices.Sorted(maps.Keys(live.modelsInUse())) {
		parts = append(parts, part{name: "model:" + provider, check: func(ctx context.Context) error {
			endpoint, err := live.models.Endpoint(provider)
			if err != nil {
				return err
			}
			if !endpoint.Local() {
				reason, err := model.Ledger{DB: g.db}.Failing(ctx, provider, time.Now().Add(-24*time.Hour))
				return cmp.Or(err, failIf(reason != "", "its last three calls failed: %s", reason))
			}
			for _, host := range live.models.Probe(ctx, provider) {
				err = errors.Join(err, failIf(!host.OK, "%s: %s", host.URL, host.Error))
			}
			return err
		}})
	}
	return parts
}

func (g *Gateway) storeParts(live *assembly) (parts []part) {
	if live.settings.Postgres.URL.IsSet() {
		parts = append(parts, part{name: "postgres", check: g.pingPostgres})
	}
	if live.settings.Memory.Chroma.URL == "" {
		return parts
	}
	return append(parts, part{name: "chroma",
		check: func(ctx context.Context) error {
			for _, a := range live.Agents {
				if h := a.Memory.Chroma(ctx); h.Error != "" {
					return errors.New(h.Error)
				}
			}
			return nil
		},
		restart: func(ctx context.Context) (err error) {
			for _, a := range live.Agents {
				if a.Memory.Exists() {
					err = errors.Join(err, a.Memory.Reindex(ctx, false))
				}
			}
			return err
		}})
}

func (g *Gateway) checkScheduler(ctx context.Context) error {
	h, err := g.scheduler.Health(ctx)
	stall := g.live.Load().settings.Watchdog.StallAfter()
	switch {
	case err != nil:
		return err
	case h.Overdue() > stall:
		return fmt.Errorf("a job that was due at %s has not been started", h.Next.Format(time.DateTime))
	case h.Stalled:
		return fmt.Errorf("it has not looked at its jobs since %s", h.Progress.Format(time.TimeOnly))
	}
	return nil
}

func (g *Gateway) checkBrowsers(ctx context.Context) (err error) {
	for _, b := range g.browsers.Health(ctx) {
		err = errors.Join(err, failIf(!b.OK, "profile %s: %s", b.Profile, b.Detail))
	}
	return err
}

// stopDeafBrowsers is their restart, since the next page starts one again.
func (g *Gateway) stopDeafBrowsers(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(ctx, g.live.Load().settings.Watchdog.Patience())
	defer cancel()
	for _, b := range g.browsers.Health(ctx) {
		if !b.OK {
			g.browsers.Stop(b.Profile)
		}
	}
	return nil
}
