package gateway

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"strconv"
	"sync"
	"time"

	"pinza/internal/control"
	"pinza/internal/server"
	"pinza/internal/setup"
)

// shutdownGrace is how long turns get to finish when the gateway is stopped.
// It is below the ten seconds after which Docker kills.
const shutdownGrace = 8 * time.Second

// ServeOptions are the gateway's command line.
type ServeOptions struct {
	Port    *int      // nil: the configured one; 0: any free one
	Console io.Writer // gets the log as text
}

// Serve runs the gateway until ctx ends.
func Serve(ctx context.Context, state setup.State, o ServeOptions) error {
	g, err := takeOver(ctx, state, o.Console)
	if err != nil {
		return err
	}
	operations := g.operations()
	listener, err := g.listen(o.Port)
	if err == nil {
		g.address = listener.Addr().String()
		err = g.host.Serve(operations, true)
	}
	if err != nil {
		return errors.Join(err, g.Close(ctx))
	}
	var noted sync.WaitGroup // it waits for the disk
	noted.Go(func() { g.noteRun(o, false) })
	g.dispatcher.Resume()
	if err := g.crew.Resume(ctx); err != nil {
		g.log.Error("sub-agents could not be resumed", "error", err)
	}
	g.startChannels()
	g.startJobs()

	ctx, cancel := context.WithCancelCause(ctx)
	public := server.New(g, g.media(), g.console(operations).Handler())
	var background sync.WaitGroup
	background.Go(func() { cancel(public.Serve(listener)) })
	background.Go(func() { g.watchConfig(ctx) })
	background.Go(func() { g.scout(ctx) })
	noted.Wait()
	g.log.Info("gateway ready", "address", "http://"+g.address, "version", Version())

	<-ctx.Done()
	if err = context.Cause(ctx); !errors.As(err, new(*net.OpError)) {
		err = nil // asked to stop
	}
	g.noteRun(o, err == nil)
	g.log.Info("gateway stopping", "pending", g.dispatcher.Pending())
	grace, cancelGrace := context.WithTimeout(context.WithoutCancel(ctx), shutdownGrace)
	defer cancelGrace()
	err = errors.Join(err, g.stop(grace, public))
	background.Wait()
	return err
}

// takeOver opens the state folder, asking a command that holds it to give way.
func takeOver(ctx context.Context, state setup.State, console io.Writer) (*Gateway, error) {
	for asked := 0; ; {
		g, err := open(ctx, state, true, console)
		if !errors.Is(err, control.ErrHeld) {
			return g, err
		}
		switch owner, err := control.Find(string(state)); {
		case err != nil: // it is starting or leaving
		case owner.Gateway:
			return nil, fmt.Errorf("a gateway is already running for %s (process %d)", state, owner.PID)
		case owner.PID != asked:
			if _, err := yield.Call(ctx, owner, struct{}{}, nil); err == nil {
				asked = owner.PID
				fmt.Fprintf(console, "Waiting for process %d to finish its turn and hand over.\n", owner.PID)
			}
		}
		select {
		case <-ctx.Done():
			return nil, context.Cause(ctx)
		case <-time.After(10 * time.Millisecond):
		}
	}
}

func (g *Gateway) listen(port *int) (net.Listener, error) {
	address, err := g.HTTPConfig().Address()
	if err != nil {
		return nil, err
	}
	if host, _, _ := net.SplitHostPort(address); port != nil {
		address = net.JoinHostPort(host, strconv.Itoa(*port))
	}
	listener, err := net.Listen("tcp", address)
	if err != nil {
		return nil, fmt.Errorf("%w; pick another port with --port or gateway.port", err)
	}
	return listener, nil
}

// HTTPConfig implements server.Backend.
func (g *Gateway) HTTPConfig() *server.Config { return &g.current().settings.Gateway }

// AgentIDs implements server.Backend.
func (g *Gateway) AgentIDs() []string { return g.live.Load().IDs() }
