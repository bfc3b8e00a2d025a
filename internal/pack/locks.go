package pack

import (
	"context"
	"sync"
)

// Locks lets callers who want the same thing fetched take turns, so that all
// but the first find it done. The zero value is ready.
type Locks struct {
	mu   sync.Mutex
	held map[string]chan struct{} // closed on release
}

// Hold waits for a key, and returns what releases it.
func (l *Locks) Hold(ctx context.Context, key string) (release func(), err error) {
	for {
		release, taken := l.try(key)
		if release != nil {
			return release, nil
		}
		select {
		case <-taken:
		case <-ctx.Done():
			return nil, context.Cause(ctx)
		}
	}
}

func (l *Locks) try(key string) (release func(), taken <-chan struct{}) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if other := l.held[key]; other != nil {
		return nil, other
	}
	if l.held == nil {
		l.held = map[string]chan struct{}{}
	}
	own := make(chan struct{})
	l.held[key] = own
	return func() {
		l.mu.Lock()
		defer l.mu.Unlock()
		delete(l.held, key)
		close(own)
	}, nil
}
