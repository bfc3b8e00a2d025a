package gateway

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net"
	"os"
	"os/exec"
	"syscall"
	"time"

	"pinza/internal/control"
	"pinza/internal/disk"
	manager "pinza/internal/service"
	"pinza/internal/setup"
	"pinza/internal/text"
	"pinza/internal/watchdog"
)

// A lastRun is what the watchdog needs to know of a gateway that is gone.
type lastRun struct {
	Port    string `json:"port,omitempty"` // if its command line gave one
	Stopped bool   `json:"stopped"`        // it was asked to
}

func readLastRun(state setup.State) (r lastRun) {
	data, _ := os.ReadFile(state.Path("gateway.json"))
	_ = json.Unmarshal(data, &r) // without it, the configured port will do
	return r
}

func (g *Gateway) noteRun(o ServeOptions, stopped bool) {
	r := lastRun{Stopped: stopped}
	if o.Port != nil {
		_, r.Port, _ = net.SplitHostPort(g.address)
	}
	if data, _ := json.Marshal(r); r != readLastRun(g.state) {
		_ = disk.Write(g.state.Path("gateway.json"), data, 0o600) // the watchdog can do without it
	}
}

func (g *guard) gatewayCheck(ctx context.Context, err error) watchdog.Check {
	if !errors.Is(err, errNotRunning) {
		return watchdog.Result(watchdog.GatewayCheck, watchdog.Basic, err, watchdog.WakeGateway, watchdog.RestartGateway)
	}
	// A reboot stops it politely too, and it may then fail to start.
	if installed, managed := manager.Managing(string(g.state)); managed && readLastRun(g.state).Stopped && !installed.WantsGateway(ctx) {
		return watchdog.Check{Name: watchdog.GatewayCheck, Tier: watchdog.Basic, Intended: true,
			Detail: "its service was stopped, so it is left that way; `pinza service install` starts it"}
	}
	return watchdog.Result(watchdog.GatewayCheck, watchdog.Basic, err, watchdog.RestartGateway)
}

// restartGateway asks the gateway to stop, kills it if it does not, and has its
// service start it again; with no service, it starts one itself.
func (g *guard) restartGateway(ctx context.Context) error {
	dir := string(g.state)
	old, _ := control.Find(dir)
	gone := func() bool {
		now, err := control.Find(dir)
		return !control.Held(dir) || err == nil && now.PID != old.PID
	}
	grace := min(g.settings().Watchdog.Patience(), shutdownGrace) + time.Second
	for _, signal := range []syscall.Signal{syscall.SIGTERM, syscall.SIGKILL} {
		err := control.Signal(dir, signal)
		if err != nil && !errors.Is(err, control.ErrGone) {
			return err
		}
		if err != nil || eventually(ctx, grace, gone) {
			break
		}
	}
	if _, err := control.Find(dir); err != nil && control.Held(dir) { // such as one that is migrating its database
		return g.awaitGateway(ctx, nil)
	}
	if installed, managed := manager.Managing(dir); managed {
		refused := installed.StartGateway(ctx) // a system service's user may not; it restarts by itself
		if err := g.awaitGateway(ctx, nil); err != nil {
			return errors.Join(err, refused)
		}
		return nil
	}
	return g.spawnGateway(ctx)
}

func (g *guard) spawnGateway(ctx context.Context) error {
	self, err := os.Executable()
	if err != nil {
		return err
	}
	cmd := exec.Command(self, "gateway")
	if port := readLastRun(g.state).Port; port != "" {
		cmd.Args = append(cmd.Args, "--port", port)
	}
	complaint, complain, err := os.Pipe() // closed once it is up: it has a log of its own
	if err != nil {
		return err
	}
	defer complaint.Close()
	cmd.Env = append(os.Environ(), "PINZA_STATE_DIR="+string(g.state))
	cmd.Dir = "/"
	cmd.Stderr = complain
	cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
	if err := errors.Join(cmd.Start(), complain.Close()); err != nil {
		return err
	}
	exited := make(chan error, 1)
	go func() {
		said, _ := io.ReadAll(complaint)
		last := text.Tail(text.Line(string(said), len(said)), 250)
		exited <- fmt.Errorf("it ended at once (%w): %s", cmp.Or(cmd.Wait(), errNotRunning), last)
	}()
	return g.awaitGateway(ctx, exited)
}

// startPatience is how long a gateway gets to start answering.
const startPatience = 45 * time.Second

func (g *guard) awaitGateway(ctx context.Context, exited <-chan error) error {
	err := errNotRunning
	eventually(ctx, startPatience, func() bool {
		select {
		case err = <-exited:
			return true
		default:
			_, err = ask(ctx, g, ping, struct{}{}, time.Second)
			return err == nil
		}
	})
	return err
}

func eventually(ctx context.Context, patience time.Duration, met func() bool) bool {
	for deadline := time.Now().Add(patience); ctx.Err() == nil && time.Now().Before(deadline); time.Sleep(50 * time.Millisecond) {
		if met() {
			return true
		}
	}
	return false
}
