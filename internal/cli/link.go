package cli

import (
	"context"
	"errors"
	"os"
	"os/signal"
	"sync"
	"time"

	"pinza/internal/chat"
	"pinza/internal/control"
	"pinza/internal/gateway"
)

// maxWarnings is how many of the configuration's warnings a command repeats.
const maxWarnings = 3

// A link is a command's way to the state folder's owner, which may be itself.
type link struct {
	mu     sync.Mutex
	hosted *gateway.Gateway // nil unless this process became the owner
	warned bool
}

// call runs an operation on whoever owns the state folder, taking it if nobody
// does. If the owner leaves in mid-call, the next one is asked.
func call[In, Out any](ctx context.Context, a *app, op control.Op[In, Out], in In, watch func(chat.Event)) (out Out, err error) {
	told, start := false, time.Now()
	for {
		var owner control.Owner
		if owner, err = a.owner(ctx); err == nil {
			out, err = op.Call(ctx, owner, in, watch)
		}
		if !errors.Is(err, control.ErrGone) {
			return out, err
		}
		if !told && time.Since(start) > 3*time.Second {
			told = true
			warnf("Waiting for another Pinza process to release %s.", a.state)
		}
		select {
		case <-ctx.Done():
			return out, context.Cause(ctx)
		case <-time.After(50 * time.Millisecond):
		}
	}
}

// display runs an operation, and shows its result as JSON or with plain.
func display[In, Out any](ctx context.Context, a *app, op control.Op[In, Out], in In, plain func(Out)) error {
	out, err := call(ctx, a, op, in, nil)
	if err != nil {
		return err
	}
	return a.show(out, func() { plain(out) })
}

func (a *app) owner(ctx context.Context) (control.Owner, error) {
	a.mu.Lock()
	defer a.mu.Unlock()
	if a.hosted == nil || !a.hosted.Ready() {
		g, err := gateway.Open(ctx, a.state)
		if err == nil {
			a.hosted = g
			a.warnOnce(g.Warnings())
		} else if !errors.Is(err, control.ErrHeld) {
			return control.Owner{}, err
		}
	}
	return control.Find(string(a.state))
}

func (a *app) warnOnce(warnings []string) {
	switch {
	case a.warned:
	case len(warnings) > maxWarnings:
		warnf("warning: the configuration has %d warnings; `pinza config validate` lists them", len(warnings))
	default:
		printWarnings(warnings)
	}
	a.warned = true
}

// release gives the state folder back, once other processes' turns have ended.
// Ctrl-C cuts that short, and they go on in one of those processes.
func (a *app) release(ctx context.Context) error {
	a.mu.Lock()
	defer a.mu.Unlock()
	if a.hosted == nil {
		return nil
	}
	ctx, stop := signal.NotifyContext(ctx, os.Interrupt)
	defer stop()
	return a.hosted.Close(ctx)
}
