package memory

import (
	"cmp"
	"context"
	"errors"
	"sync"
	"time"

	"pinza/internal/store"
)

// The kinds of work that wait in the database, and so outlive a crash.
const (
	choreEmbed   = "embed"
	choreExtract = "extract"
	choreMirror  = "mirror"
)

func (e *edit) queue(kind string, seq uint32) error {
	if kind == choreMirror && !e.mirrored {
		return nil
	}
	return e.Exec(`INSERT INTO chores (kind, seq) VALUES (?, ?) ON CONFLICT DO UPDATE SET tries = tries + 1`, kind, seq)
}

func (e *edit) done(kind string, seq uint32) error {
	return e.Exec(`DELETE FROM chores WHERE kind = ? AND seq = ?`, kind, seq)
}

func waiting(ctx context.Context, q store.Querier, kind string, limit int) ([]Item, error) {
	return items(ctx, q, `WHERE seq IN (SELECT seq FROM chores WHERE kind = ? ORDER BY seq LIMIT ?) ORDER BY seq`, kind, limit)
}

// A gate is a lock that a caller can give up waiting for. The zero value is open.
type gate struct {
	once sync.Once
	held chan struct{}
}

func (g *gate) pass(ctx context.Context, work func() error) error {
	g.once.Do(func() { g.held = make(chan struct{}, 1) })
	select {
	case g.held <- struct{}{}:
		defer func() { <-g.held }()
		return work()
	case <-ctx.Done():
		return context.Cause(ctx)
	}
}

// chores runs the background work. It has a timer only while there is some.
type chores struct {
	mu      sync.Mutex
	timer   *time.Timer
	latest  time.Time // a chat that never pauses cannot put the work off past this
	ctx     context.Context
	cancel  context.CancelFunc
	running sync.WaitGroup
	stopped bool
	failure string // the last one that was logged
}

const (
	longestDelay = 15 * time.Minute
	retryDelay   = 5 * time.Minute
)

// soon does the waiting work once the chats have been quiet for a while, since
// it may share a model server with them.
func (s *Store) soon() { s.after(cmp.Or(s.Settings().Extraction.Quiet, 60).Duration()) }

// Flush starts the waiting work now, and does not wait for it.
func (s *Store) Flush() {
	if s.Exists() {
		s.after(0)
	}
}

func (s *Store) after(delay time.Duration) {
	c := &s.chores
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.stopped {
		return
	}
	if c.timer == nil {
		c.ctx, c.cancel = context.WithCancel(context.Background())
	}
	if c.timer == nil || !c.timer.Stop() {
		c.latest = time.Now().Add(max(delay, longestDelay))
	}
	if delay == 0 {
		c.latest = time.Now()
	}
	c.timer = time.AfterFunc(min(delay, time.Until(c.latest)), s.doChores)
}

func (s *Store) doChores() {
	c := &s.chores
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.stopped {
		return
	}
	c.running.Go(func() {
		err := s.CatchUp(c.ctx)
		if err == nil || c.ctx.Err() != nil {
			return
		}
		s.after(retryDelay)
		c.mu.Lock()
		defer c.mu.Unlock()
		if c.failure != err.Error() {
			c.failure = err.Error()
			s.Log.Warn("memory's background work failed, and will be tried again", "error", err)
		}
	})
}

func (c *chores) stop() {
	c.mu.Lock()
	c.stopped = true
	if c.timer != nil {
		c.timer.Stop()
		c.cancel()
	}
	c.mu.Unlock()
	c.running.Wait()
}

// CatchUp does all the waiting work. One part's failure does not hold up the others.
func (s *Store) CatchUp(ctx context.Context) error {
	if _, err := s.read(ctx); err != nil {
		return err
	}
	_, err := s.Extract(ctx)
	return errors.Join(err, s.scrub(ctx), s.Embed(ctx), s.syncMirror(ctx))
}
