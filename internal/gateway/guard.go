package gateway

import (
	"context"
	"errors"
	"io"
	"log/slog"
	"strings"
	"sync"
	"sync/atomic"
	"syscall"
	"time"

	"pinza/internal/control"
	"pinza/internal/disk"
	"pinza/internal/lang"
	"pinza/internal/logs"
	"pinza/internal/setup"
	"pinza/internal/text"
	"pinza/internal/watchdog"
)

// A guard is the watchdog's view of a state folder, from another process. It
// reads the configuration, and never takes the folder or opens the database.
type guard struct {
	state setup.State
	log   *slog.Logger

	mu      sync.Mutex
	sources disk.Stamps
	current atomic.Pointer[settings]
}

// NewWatchdog returns the watchdog of a state folder. console, unless nil, gets its log as text.
func NewWatchdog(state setup.State, console io.Writer) (*watchdog.Watchdog, error) {
	if err := state.Create(); err != nil {
		return nil, err
	}
	g, reader := &guard{state: state}, &Gateway{state: state}
	s, err := reader.read(state.Config(), &g.sources)
	if err != nil && exists(reader.lastGoodPath()) { // as the gateway does, which reports the fault
		s, err = reader.read(reader.lastGoodPath(), new(disk.Stamps))
	}
	if err != nil {
		return nil, err
	}
	g.current.Store(s)
	file := io.Discard // on a full disk it must still run
	if f, err := logs.Open(state.Path("logs", "watchdog.log")); err == nil {
		file = f
	}
	g.log = logs.New(file, console, slog.LevelInfo, g.secrets)
	return &watchdog.Watchdog{Host: g, State: string(state), Log: g.log}, nil
}

// settings keeps the last good ones while the file is broken.
func (g *guard) settings() *settings {
	g.mu.Lock()
	defer g.mu.Unlock()
	if g.sources.Changed() {
		if s, err := new(Gateway).read(g.state.Config(), &g.sources); err == nil {
			g.current.Store(s)
		}
	}
	return g.current.Load()
}

func (g *guard) secrets() []string { return g.current.Load().doc.SecretValues() }

func (g *guard) Settings() (watchdog.Config, lang.Code) {
	s := g.settings()
	return s.Watchdog, s.Language
}

func (g *guard) Redact(s string) string { return logs.Scrub(s, g.secrets) }

func (g *guard) Env() (env []string) {
	for name, value := range g.settings().doc.Env.All() {
		env = append(env, name+"="+value)
	}
	return env
}

var errNotRunning = errors.New("the gateway is not running")

// ask calls a running gateway. Unlike a command, it does not stand in for one.
func ask[In, Out any](ctx context.Context, g *guard, op control.Op[In, Out], in In, patience time.Duration) (out Out, err error) {
	ctx, cancel := context.WithTimeoutCause(ctx, patience, errors.New("the gateway gave no answer in "+patience.String()))
	defer cancel()
	owner, err := control.Find(string(g.state))
	if err == nil && owner.Gateway {
		out, err = op.Call(ctx, owner, in, nil)
	}
	if errors.Is(err, control.ErrGone) || !owner.Gateway {
		err = errNotRunning
	}
	return out, err
}

func (g *guard) Checks(ctx context.Context, only string, deep bool) []watchdog.Check {
	patience := g.settings().Watchdog.Patience()
	eventually(ctx, patience, func() bool { // it is starting or leaving
		_, err := control.Find(string(g.state))
		return err == nil || !control.Held(string(g.state))
	})
	address, err := ask(ctx, g, ping, struct{}{}, patience)
	if err == nil {
		err = within(ctx, patience, func(ctx context.Context) error {
			return watchdog.Request(ctx, "http://"+reachable(address)+"/readyz", "")
		})
	}
	var parts []watchdog.Check
	if err == nil && only != watchdog.GatewayCheck {
		wait := 2 * patience
		if deep {
			wait += 30 * time.Minute
		}
		parts, err = ask(ctx, g, Vitals, VitalsRequest{only, deep}, wait)
	}
	return append([]watchdog.Check{g.gatewayCheck(ctx, err)}, parts...)
}

// reachable turns an address that is listened on into one to connect to.
func reachable(address string) string {
	return strings.NewReplacer("0.0.0.0:", "127.0.0.1:", "[::]:", "127.0.0.1:").Replace(address)
}

func (g *guard) Repair(ctx context.Context, check string, step watchdog.Step) (err error) {
	switch step {
	case watchdog.ClearCaches:
		clearCaches(g.state)
	case watchdog.WakeGateway:
		err = control.Signal(string(g.state), syscall.SIGCONT)
	case watchdog.RestartGateway:
		err = g.restartGateway(ctx)
	default:
		_, err = ask(ctx, g, RestartPart, check, time.Minute)
	}
	return err
}

func (g *guard) Logs() string {
	var b strings.Builder
	add := func(line []byte) { b.WriteString(text.Line(string(line), 400) + "\n") }
	if err := logs.Read(context.Background(), g.state.Log(), 80, false, add); err != nil {
		return err.Error()
	}
	return b.String()
}

// Diagnose goes through the gateway, which can ask the owner about a change.
// Without one the agent runs here, and every change is refused.
func (g *guard) Diagnose(ctx context.Context, agent, prompt string) (string, error) {
	s, brief := g.settings(), acpBrief{agent, prompt}
	if _, err := ask(ctx, g, ping, struct{}{}, s.Watchdog.Patience()); err == nil {
		return ask(ctx, g, diagnose, brief, 24*time.Hour)
	}
	task := diagnosisTask(g.state, brief)
	task.Env = s.doc.Env.ForCommands()
	return s.ACP.Run(ctx, task)
}

func (g *guard) Remember(ctx context.Context, in watchdog.Incident) error {
	_, err := ask(ctx, g, recordIncident, in, g.settings().Watchdog.Patience())
	return err
}
