// Package delegate lets an agent give a task to another, and hear back once.
//
// A task is a message in a session of its own, and its report is a message in
// its parent's. Both have fixed ids, which the inbox takes only once, so after a
// crash the whole of a run is simply done again.
package delegate

import (
	"cmp"
	"context"
	"errors"
	"log/slog"
	"sync"
	"time"

	"pinza/internal/chat"
	"pinza/internal/config"
	"pinza/internal/mailbox"
	"pinza/internal/store"
)

// Config is an agent's `subagents` block.
type Config struct {
	Allow         []string       `key:"allowAgents"` // beside itself; * is all
	Model         string         `key:"model"`       // of the copies of itself
	Think         string         `key:"thinking"`
	MaxConcurrent int            `key:"maxConcurrent" min:"1"`       // 0: 8
	MaxDepth      int            `key:"maxSpawnDepth" min:"1"`       // 0: 5
	MaxChildren   int            `key:"maxChildrenPerAgent" min:"1"` // 0: 20
	Timeout       config.Seconds `key:"runTimeoutSeconds" min:"0"`   // 0: half an hour
}

// The states of a run.
const (
	Running = "running"
	Done    = "done"
	Failed  = "failed"
	Stopped = "stopped"
)

// finishedLife is how long a run is listed.
const finishedLife = 30 * 24 * time.Hour

// A Run is one task.
type Run struct {
	ID      string    `json:"id"`
	Label   string    `json:"label"`
	Agent   string    `json:"agent"`
	Session string    `json:"sessionKey"`
	Parent  string    `json:"parent"`
	Cause   string    `json:"cause,omitempty"` // the id of the parent's message that led to it
	Status  string    `json:"status"`
	Started time.Time `json:"startedAt"`
	Result  string    `json:"result,omitempty"`

	task, report chat.Message
}

// A Crew runs the tasks of one state folder.
type Crew struct {
	DB     *store.DB
	Log    *slog.Logger
	Submit func(chat.Message) (*mailbox.Ticket, error)
	Halt   func(chat.Message) // stops its turn, and what that started
	Limit  func() int         // of the tasks that run at once, at each depth

	mu      sync.Mutex
	changed sync.Cond
	active  map[string]*active
	working map[int]int // by depth, so that parents which wait cannot starve their children
	closed  bool
}

type active struct {
	Run
	stopped bool
	started bool
	// taker, while it is not nil, gets the result in place of a report.
	taker chan Run
}

// lock takes c.mu, and makes a zero Crew ready.
func (c *Crew) lock() {
	c.mu.Lock()
	if c.active == nil {
		c.active, c.working = map[string]*active{}, map[int]int{}
		c.changed.L = &c.mu
	}
}

var errTooMany = errors.New("this session has as many sub-agents running as subagents.maxChildrenPerAgent allows")

// start stores a run and begins it. taker may be nil.
func (c *Crew) start(r Run, maxChildren int, taker chan Run) error {
	c.lock()
	defer c.mu.Unlock()
	if c.closed {
		return chat.ErrShutdown
	}
	if len(c.childrenOf(r.Parent)) >= maxChildren {
		return errTooMany
	}
	err := c.DB.Write(func(tx *store.Tx) error {
		return errors.Join(tx.Exec(`DELETE FROM spawns WHERE started_at < ? AND reported`, time.Now().Add(-finishedLife).UnixMilli()),
			tx.Exec(`INSERT INTO spawns (id, parent, run, task, report, started_at) VALUES (?, ?, ?, ?, ?, ?)`,
				r.ID, r.Parent, store.JSON{V: r}, store.JSON{V: &r.task}, store.JSON{V: &r.report}, r.Started.UnixMilli()))
	})
	if err == nil {
		c.launch(r, taker)
	}
	return err
}

func (c *Crew) launch(r Run, taker chan Run) {
	a := &active{Run: r, taker: taker}
	c.active[r.ID] = a
	go func() {
		if err := c.see(a); err != nil && !errors.Is(err, chat.ErrShutdown) {
			c.Log.Error("a sub-agent could not report; it does at the next start", "run", r.ID, "error", err)
		}
		c.lock()
		defer c.mu.Unlock()
		delete(c.active, r.ID)
		c.changed.Broadcast()
	}()
}

func (c *Crew) childrenOf(session string) (children []*active) {
	for _, a := range c.active {
		if a.Parent == session {
			children = append(children, a)
		}
	}
	return children
}

// see takes a run to its end, and tells its parent.
func (c *Crew) see(a *active) error {
	r := a.Run
	reply, err := c.work(a)
	if errors.Is(err, chat.ErrShutdown) {
		return err
	}
	r.Status, r.Result = Done, cmp.Or(reply.Text, "(It said nothing.)")
	switch {
	case err != nil:
		r.Status, r.Result = Failed, err.Error()
	case reply.Outcome == chat.Stopped:
		r.Status = Stopped
	case reply.Reason == chat.JobTimedOut:
		r.Status, r.Result = Failed, "It ran out of time."
	case reply.Outcome == chat.Failed, reply.Outcome == chat.Refused:
		r.Status = Failed
	}
	c.lock()
	taker := a.taker
	a.taker = nil
	c.mu.Unlock()
	if taker != nil {
		defer func() { taker <- r }()
	} else if r.Status != Stopped {
		r.report.Text, r.report.Report = r.Result, r.Label+" ("+r.Status+")"
		if _, err := c.Submit(r.report); err != nil {
			return err
		}
	}
	return c.DB.Write(func(tx *store.Tx) error {
		return tx.Exec(`UPDATE spawns SET run = ?, reported = 1 WHERE id = ?`, store.JSON{V: r}, r.ID)
	})
}

// work waits for room, and then for the task's reply.
func (c *Crew) work(a *active) (chat.Reply, error) {
	depth := len(a.task.Spawn.Callers)
	c.lock()
	for c.working[depth] >= c.Limit() && !a.stopped && !c.closed {
		c.changed.Wait()
	}
	if a.stopped || c.closed {
		defer c.mu.Unlock()
		if a.stopped {
			return chat.Reply{Outcome: chat.Stopped}, nil
		}
		return chat.Reply{}, chat.ErrShutdown
	}
	c.working[depth]++
	ticket, err := c.Submit(a.task) // under the lock, so that a stop finds it
	a.started = true
	c.mu.Unlock()
	defer func() {
		c.lock()
		defer c.mu.Unlock()
		c.working[depth]--
		c.changed.Broadcast()
	}()
	if err != nil {
		return chat.Reply{}, err
	}
	return ticket.Wait(context.Background(), nil)
}

// await returns a run's result, unless ctx ends first. It is then reported as usual.
func (c *Crew) await(ctx context.Context, id string, taker chan Run) (Run, bool) {
	select {
	case r := <-taker:
		return r, true
	case <-ctx.Done():
	}
	c.lock()
	a := c.active[id]
	given := a != nil && a.taker == nil || a == nil && len(taker) > 0
	if a != nil {
		a.taker = nil
	}
	c.mu.Unlock()
	if given {
		return <-taker, true
	}
	return Run{}, false
}

// All stands for every run of a session.
const All = "all"

// Stop ends one of a session's runs, or All, and returns how many.
func (c *Crew) Stop(session, id string) int {
	return c.stop(session, func(r Run) bool { return id == All || r.ID == id || r.Label == id || r.Session == id })
}

// stopCaused ends the runs that a session's message led to, or all if message is empty.
func (c *Crew) stopCaused(session, message string) int {
	return c.stop(session, func(r Run) bool { return message == "" || r.Cause == message })
}

func (c *Crew) stop(session string, match func(Run) bool) (stopped int) {
	var halting sync.WaitGroup
	c.lock()
	for _, a := range c.childrenOf(session) {
		if match(a.Run) {
			a.stopped = true
			stopped++
			if a.started {
				halting.Go(func() { c.Halt(a.task) })
			}
		}
	}
	c.changed.Broadcast()
	c.mu.Unlock()
	halting.Wait()
	return stopped
}

func (c *Crew) read(ctx context.Context, where string, args ...any) ([]Run, error) {
	return store.All(ctx, c.DB, func(row store.Row, r *Run) error {
		return row.Scan(store.JSON{V: r}, store.JSON{V: &r.task}, store.JSON{V: &r.report})
	}, `SELECT run, task, report FROM spawns WHERE `+where, args...)
}

// List returns a session's latest runs, the newest first.
func (c *Crew) List(ctx context.Context, session string) ([]Run, error) {
	// A stopped task that waits in a busy session ends only when its turn comes.
	stopping := map[string]bool{}
	c.lock()
	for _, a := range c.childrenOf(session) {
		stopping[a.ID] = a.stopped
	}
	c.mu.Unlock()
	runs, err := c.read(ctx, `parent = ? ORDER BY rowid DESC LIMIT 30`, session)
	for i, r := range runs {
		if stopping[r.ID] && r.Status == Running {
			runs[i].Status = Stopped
		}
	}
	return runs, err
}

// Resume goes on with the runs that have not reported.
func (c *Crew) Resume(ctx context.Context) error {
	runs, err := c.read(ctx, `NOT reported ORDER BY rowid`)
	c.lock()
	defer c.mu.Unlock()
	for _, r := range runs {
		if c.active[r.ID] == nil {
			c.launch(r, nil)
		}
	}
	return err
}

// Close waits until ctx ends for the runs to report, and starts no more.
func (c *Crew) Close(ctx context.Context) {
	defer context.AfterFunc(ctx, func() {
		c.lock()
		defer c.mu.Unlock()
		c.changed.Broadcast()
	})()
	c.lock()
	defer c.mu.Unlock()
	for len(c.active) > 0 && ctx.Err() == nil {
		c.changed.Wait()
	}
	c.closed = true
	c.changed.Broadcast()
}
