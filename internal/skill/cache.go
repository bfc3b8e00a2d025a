package skill

import (
	"context"
	"crypto/sha256"
	"fmt"
	"sync"
	"time"

	"pinza/internal/store"
)

// A Cache holds commands' replies until their window ends.
type Cache struct {
	DB *store.DB

	mu      sync.Mutex
	running map[string]chan struct{} // closed when the run of that key ends
}

// Reply returns the reply stored under the parts of a key, or else makes and
// stores it. Callers with the same key wait for one run. An error is not stored.
func (c *Cache) Reply(ctx context.Context, parts []string, run func() (string, error)) (reply string, err error) {
	key := fmt.Sprintf("%x", sha256.Sum256(fmt.Appendf(nil, "%q", parts)))
	release, err := c.hold(ctx, key)
	if err != nil {
		return "", err
	}
	defer release()
	if found, _ := store.Get(ctx, c.DB, []any{&reply}, `SELECT reply FROM cached_replies WHERE key = ?`, key); found {
		return reply, nil
	}
	if reply, err = run(); err != nil {
		return "", err
	}
	_ = c.DB.Write(func(tx *store.Tx) error { // the reply is good without it
		now := time.Now()
		if err := tx.Exec(`DELETE FROM cached_replies WHERE stored_at < ?`, now.Add(-25*time.Hour).UnixMilli()); err != nil {
			return err
		}
		return tx.Exec(`INSERT OR REPLACE INTO cached_replies VALUES (?, ?, ?)`, key, reply, now.UnixMilli())
	})
	return reply, nil
}

func (c *Cache) hold(ctx context.Context, key string) (release func(), err error) {
	for {
		c.mu.Lock()
		other := c.running[key]
		if other == nil {
			break
		}
		c.mu.Unlock()
		select {
		case <-other:
		case <-ctx.Done():
			return nil, context.Cause(ctx)
		}
	}
	defer c.mu.Unlock()
	if c.running == nil {
		c.running = map[string]chan struct{}{}
	}
	own := make(chan struct{})
	c.running[key] = own
	return func() {
		c.mu.Lock()
		defer c.mu.Unlock()
		delete(c.running, key)
		close(own)
	}, nil
}
