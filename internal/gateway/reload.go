package gateway

import (
	"bytes"
	"context"
	"fmt"
	"os"
	"slices"
	"time"

	"pinza/internal/config"
	"pinza/internal/disk"
	"pinza/internal/json5"
	"pinza/internal/setup"
)

// reloadInterval is how often an idle gateway looks at its configuration. A
// request looks too, so it never runs on an old one. A watcher would wake on
// every commit, as the database is in the same folder.
const reloadInterval = time.Second

func (g *Gateway) lastGoodPath() string { return g.state.Path("pinza.last-good.json") }

// loadFirst loads the configuration at start-up. If it is broken, a gateway
// starts on the last one that it ran with: nobody is there to see it fail.
func (g *Gateway) loadFirst() error {
	s, err := g.read(g.state.Config(), &g.sources)
	if err != nil && g.daemon && exists(g.lastGoodPath()) {
		g.configErr = err
		s, _ = g.read(g.lastGoodPath(), new(disk.Stamps))
		if s != nil {
			g.log.Error("the configuration is broken; starting with the last good one", "error", err)
			err = nil
		}
	}
	if err == nil && g.daemon {
		s, err = g.ensureToken(s)
	}
	if err == nil {
		g.adopt(s)
	}
	return err
}

func (g *Gateway) read(path string, sources *disk.Stamps) (*settings, error) {
	doc, err := config.Load(path)
	defer func() { *sources = doc.Files }()
	if err != nil {
		return nil, err
	}
	return decodeSettings(doc)
}

// ensureToken gives a loopback gateway a token if it has none. One that is
// open to the network must be given its token on purpose.
func (g *Gateway) ensureToken(s *settings) (*settings, error) {
	c := &s.Gateway
	if c.Secret().IsSet() || c.Public() || c.Auth.Mode == "password" {
		return s, c.Check()
	}
	change := config.Change{Keys: []string{"gateway", "auth", "token"}, Literal: json5.Quote(setup.NewToken())}
	if _, err := EditConfig(g.state, change); err != nil {
		return nil, fmt.Errorf("the gateway needs gateway.auth.token, and could not save one: %w", err)
	}
	g.log.Info("saved a new token as gateway.auth.token")
	s, err := g.read(g.state.Config(), &g.sources)
	if err != nil {
		return nil, err
	}
	return s, s.Gateway.Check()
}

func (g *Gateway) adopt(s *settings) {
	old := g.live.Swap(g.assemble(s))
	g.level.Set(s.logLevel())
	if old != nil {
		g.configureChannels()
		g.responding.wakeScout()
		g.scheduler.Wake()
	}
	if !g.daemon {
		return
	}
	for _, warning := range s.doc.Warnings {
		if old == nil || !slices.Contains(old.settings.doc.Warnings, warning) {
			g.log.Warn(warning)
		}
	}
	g.encoderReloaded(old, s)
	if old != nil && !old.settings.Gateway.ListensAs(&s.Gateway) {
		g.log.Warn("a new gateway.port or gateway.bind takes effect at the next start")
	}
	// As written, so that it holds no secret that the file itself does not.
	good, _ := s.doc.Raw.MarshalJSON()
	if kept, _ := os.ReadFile(g.lastGoodPath()); !bytes.Equal(kept, good) {
		if err := disk.Write(g.lastGoodPath(), good, 0o600); err != nil {
			g.log.Warn("the last good configuration was not saved", "error", err)
		}
	}
}

// current returns the assembly, reloaded if its files have changed. A bad edit
// leaves the old one serving.
func (g *Gateway) current() *assembly {
	g.reloading.Lock()
	defer g.reloading.Unlock()
	if !g.sources.Changed() {
		return g.live.Load()
	}
	s, err := g.read(g.state.Config(), &g.sources)
	if err == nil && g.daemon {
		err = s.Gateway.Check()
	}
	switch {
	case err == nil:
		g.adopt(s)
		if g.daemon {
			g.log.Info("configuration reloaded")
		}
	case g.configErr == nil || g.configErr.Error() != err.Error():
		g.log.Error("the configuration is broken; keeping the last good one", "error", err)
	}
	g.configErr = err
	return g.live.Load()
}

// configError returns why the file on disk is not the one in use, or "".
func (g *Gateway) configError() string {
	g.reloading.Lock()
	defer g.reloading.Unlock()
	if g.configErr == nil {
		return ""
	}
	return g.configErr.Error()
}

func (g *Gateway) watchConfig(ctx context.Context) {
	for tick := time.Tick(reloadInterval); ; {
		select {
		case <-ctx.Done():
			return
		case <-tick:
			g.current()
			g.noticeRules()
		}
	}
}
