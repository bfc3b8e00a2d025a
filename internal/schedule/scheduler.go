package schedule

import (
	"cmp"
	"context"
	"errors"
	"log/slog"
	"sync"
	"time"

	"pinza/internal/chat"
	"pinza/internal/lang"
	"pinza/internal/mailbox"
	"pinza/internal/store"
)

// glance is the longest that the scheduler sleeps without looking at the clock,
// which may be set, or stand still while the machine is suspended.
const glance = time.Minute

// ErrTimeout is the failure of an attempt that outlasted its task's Limit.
var ErrTimeout = errors.New("timed out")

// A Host does a scheduler's work in the rest of Pinza.
type Host interface {
	// Setup returns the current configuration's. It is another pointer after a change.
	Setup() *Setup
	// Check reports why a task could not be done or delivered.
	Check(*Job, Task) error
	// Do makes one attempt at a step, and ends it at the step's Limit.
	Do(context.Context, Work) (Result, error)
	// Abandon ends what may be left of an attempt that a crash cut off.
	Abandon(Work)
	// Letters returns what delivers a result, and an error for the targets that it cannot.
	Letters(Work, Result) ([]mailbox.Letter, error)
	// Posted is given each of those once it is in the outbox.
	Posted(Work, Result, mailbox.Letter)
	// Alert returns a letter for the owner, and Send takes it once it is in the outbox.
	Alert(text string) mailbox.Letter
	Send(mailbox.Letter)
}

// A Setup is what one version of the configuration means for jobs.
type Setup struct {
	Config
	Zone     *time.Location // the owner's
	Language lang.Code
	Declared []Job
}

// Work is one attempt at a step.
type Work struct {
	Job *Job
	Step
	Run int64
	// Key names the attempt. It is the same when a restart resumes it.
	Key string
}

// A Result is what an attempt made.
type Result struct {
	Text  string
	Files []chat.Attachment
	// Skipped, unless empty, says why there was nothing to do.
	Skipped string
	// Routine runs that follow each other and send nothing share a record.
	Routine bool
	// Sent means that the work delivered its output by itself.
	Sent bool
	// Session is the conversation that has the output already, if one does.
	Session string
}

// A Scheduler claims slots and runs them. It has a goroutine for each run, and
// one more from Start on.
type Scheduler struct {
	db   *store.DB
	host Host
	log  *slog.Logger

	ctx     context.Context // of runs
	cancel  context.CancelCauseFunc
	closing chan struct{}
	workers sync.WaitGroup
	wake    chan struct{}
	seats   func() chan struct{} // one is held by each attempt

	declaring lock
	declared  *Setup // the one whose jobs are in the database

	mu       lock
	active   map[int64]chan struct{} // by run; closed when it ends
	stopLoop context.CancelFunc      // nil before Start
	progress time.Time
}

// New returns a scheduler that serves requests, and fires nothing until Start.
func New(db *store.DB, host Host, log *slog.Logger) *Scheduler {
	s := &Scheduler{db: db, host: host, log: log, declaring: newLock(), mu: newLock(),
		closing: make(chan struct{}), wake: make(chan struct{}, 1), active: map[int64]chan struct{}{}}
	s.ctx, s.cancel = context.WithCancelCause(context.Background())
	s.seats = sync.OnceValue(func() chan struct{} { return make(chan struct{}, cmp.Or(host.Setup().MaxRuns, 32)) })
	return s
}

// Start resumes the runs that were cut off, and fires slots as they come.
func (s *Scheduler) Start() { s.Restart() }

// Restart replaces the loop that fires slots. Runs go on undisturbed.
func (s *Scheduler) Restart() {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.stopLoop == nil {
		s.progress = time.Now() // only the first loop is trusted before it has worked
	} else {
		s.stopLoop()
	}
	if !s.isClosing() {
		ctx, stop := context.WithCancel(s.ctx)
		s.stopLoop = stop
		s.workers.Go(func() { s.loop(ctx) })
	}
}

// Wake makes the scheduler look again, as after a change of configuration.
func (s *Scheduler) Wake() {
	select {
	case s.wake <- struct{}{}:
	default:
	}
}

// Close starts nothing more, and lets attempts finish until ctx ends. What is
// left of their runs is resumed after the next start.
func (s *Scheduler) Close(ctx context.Context) {
	s.mu.Lock()
	close(s.closing)
	if s.stopLoop != nil {
		s.stopLoop()
	}
	s.mu.Unlock()
	defer s.cancel(chat.ErrShutdown)
	defer context.AfterFunc(ctx, func() { s.cancel(chat.ErrShutdown) })()
	s.workers.Wait()
}

func (s *Scheduler) isStarted() bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.stopLoop != nil
}

func (s *Scheduler) isClosing() bool {
	select {
	case <-s.closing:
		return true
	default:
		return false
	}
}

func (s *Scheduler) loop(ctx context.Context) {
	for recovered := false; ctx.Err() == nil; {
		var next time.Time
		err := s.declare()
		if err == nil && !recovered {
			err = s.recover(ctx)
			recovered = err == nil
		}
		if err == nil {
			next, err = s.fire(ctx)
		}
		if err != nil && ctx.Err() == nil {
			s.log.Error("jobs cannot be started; check the disk", "error", err)
			next = time.Now().Add(10 * time.Second)
		}
		s.sleep(ctx, next, err == nil)
	}
}

// sleep waits until a time on the wall clock, or for ever if that is zero.
func (s *Scheduler) sleep(ctx context.Context, until time.Time, well bool) {
	for {
		if well {
			s.mu.Lock()
			s.progress = time.Now()
			s.mu.Unlock()
		}
		wait := glance
		if !until.IsZero() {
			wait = min(wait, time.Until(until))
		}
		if wait <= 0 {
			return
		}
		select {
		case <-ctx.Done():
			return
		case <-s.wake:
			return
		case <-time.After(wait):
		}
	}
}

// Health is how the scheduler is doing.
type Health struct {
	Running bool `json:"running"`
	// Progress is when it last found that nothing was overdue.
	Progress time.Time `json:"lastProgress,omitzero"`
	Stalled  bool      `json:"stalled"`
	Next     time.Time `json:"nextRun,omitzero"`
	Jobs     int       `json:"jobs"`    // the owner's
	Active   int       `json:"active"`  // runs under way
	Failing  []string  `json:"failing"` // the names of jobs whose last run failed
}

// Health reports on the scheduler and its jobs.
func (s *Scheduler) Health(ctx context.Context) (h Health, err error) {
	s.mu.Lock()
	h.Running = s.stopLoop != nil && s.host.Setup().on()
	h.Progress = s.progress
	h.Active = len(s.active)
	s.mu.Unlock()
	h.Stalled = h.Running && time.Since(h.Progress) > 3*glance
	_, err = store.Get(ctx, s.db, []any{&h.Jobs, store.Millis{T: &h.Next}, store.JSON{V: &h.Failing}}, `SELECT
		count(*) FILTER (WHERE origin != 'builtin'), min(next_at), json_group_array(name) FILTER (WHERE failures > 0 AND next_at IS NOT NULL) FROM jobs`)
	return h, err
}

// Overdue returns how long a slot has been due with no sign of life from the
// scheduler. The time that the machine was suspended does not count.
func (h Health) Overdue() time.Duration {
	if !h.Running || h.Next.IsZero() {
		return 0
	}
	return max(min(time.Since(h.Next), time.Since(h.Progress)), 0)
}

func (c Config) on() bool { return c.Enabled == nil || *c.Enabled }
