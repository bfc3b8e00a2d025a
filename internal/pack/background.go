package pack

import (
	"context"
	"maps"
	"slices"
	"sync"
)

// Background runs the fetches that are too long for a chat to wait for. The
// zero value is ready, and holds no goroutine until it is given work.
type Background struct {
	mu      sync.Mutex
	running map[string]task
	closed  bool
}

type task struct {
	cancel context.CancelFunc
	done   chan struct{}
}

// Start begins the work of that name, unless it is under way, and returns what
// is closed when it ends.
func (b *Background) Start(name string, work func(context.Context)) <-chan struct{} {
	b.mu.Lock()
	defer b.mu.Unlock()
	if t, ok := b.running[name]; ok {
		return t.done
	}
	if b.running == nil {
		b.running = map[string]task{}
	}
	ctx, cancel := context.WithCancel(context.Background())
	t := task{cancel, make(chan struct{})}
	b.running[name] = t
	if b.closed {
		cancel()
	}
	go func() {
		defer close(t.done)
		defer cancel()
		work(ctx)
		b.mu.Lock()
		defer b.mu.Unlock()
		delete(b.running, name)
	}()
	return t.done
}

// Close stops all work, and waits for it.
func (b *Background) Close() {
	b.mu.Lock()
	b.closed = true
	tasks := slices.Collect(maps.Values(b.running))
	b.mu.Unlock()
	for _, t := range tasks {
		t.cancel()
		<-t.done
	}
}
