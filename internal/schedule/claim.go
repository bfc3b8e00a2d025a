package schedule

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"pinza/internal/chat"
	"pinza/internal/store"
)

const (
	// claimBatch bounds one transaction, which a chat's commit may have to wait for.
	claimBatch = 200
	// maxCounted bounds the counting of missed slots.
	maxCounted = 100_000
	// A run that starts later than this after its slot is a catch-up. Those take
	// turns, so that a report follows its fetch, but wait only so long for each other.
	lateAfter, catchUpTurn = time.Minute, 5 * time.Minute
	// MaxHookRuns is how many webhooks may wait or run at once.
	MaxHookRuns = 100
)

// ErrBusy refuses a webhook beyond MaxHookRuns.
var ErrBusy = fmt.Errorf("%d webhooks are waiting already; send this one again later", MaxHookRuns)

const stillRunning = "the run before it had not finished"

// fire starts the runs that are due, and returns when the next slot is.
func (s *Scheduler) fire(ctx context.Context) (next time.Time, err error) {
	setup := s.host.Setup()
	if !setup.on() {
		return next, nil
	}
	var late []*run
	defer func() { s.catchUp(late) }()
	for {
		next = time.Time{}
		_, err = store.Get(ctx, s.db, []any{store.Millis{T: &next}}, `SELECT min(next_at) FROM jobs WHERE next_at IS NOT NULL`)
		if err != nil || next.IsZero() || next.After(time.Now()) {
			return next, err
		}
		runs, err := s.claimDue(setup.Zone)
		if err != nil {
			return next, err
		}
		for _, r := range runs {
			if r.Started.Sub(r.Slot) > lateAfter {
				late = append(late, r)
			} else {
				s.start(r, nil)
			}
		}
	}
}

func (s *Scheduler) catchUp(runs []*run) {
	slices.SortStableFunc(runs, func(a, b *run) int { return a.Slot.Compare(b.Slot) })
	var turn chan struct{}
	for _, r := range runs {
		r.passOn = make(chan struct{})
		if s.start(r, turn) { // or the next would wait for it for ever
			turn = r.passOn
		}
	}
}

func (s *Scheduler) claimDue(zone *time.Location) (runs []*run, err error) {
	err = s.db.Write(func(tx *store.Tx) error {
		now := time.Now()
		due, err := entries(tx, `WHERE next_at <= ? ORDER BY next_at LIMIT ?`, now.UnixMilli(), claimBatch)
		for i := 0; i < len(due) && err == nil; i++ {
			var r *run
			r, err = due[i].claim(tx, now, zone)
			if r != nil {
				runs = append(runs, r)
			}
		}
		return cmp.Or(err, prune(tx, now))
	})
	return runs, err
}

// claim records every slot of the job up to now, and returns the run of the
// latest unless that is skipped too.
func (e *Entry) claim(tx *store.Tx, now time.Time, zone *time.Location) (*run, error) {
	first := e.Next
	if err := e.advance(now, zone); err != nil {
		return nil, cmp.Or(e.save(tx), skip(tx, &e.Job, first, 1, "its schedule is no longer valid: "+err.Error()))
	}
	next, _ := e.Schedule.slots(zone)
	slot, missed := first, 0
	for later := next(slot); !later.IsZero() && !later.After(now) && missed < maxCounted; later = next(later) {
		slot, missed = later, missed+1
	}
	running, err := unfinished(tx, e.ID)
	err = cmp.Or(err, e.save(tx))
	if missed > 0 {
		err = cmp.Or(err, skip(tx, &e.Job, first, missed, "missed while Pinza was not running"))
	}
	switch {
	case err != nil:
		return nil, err
	case running != 0:
		return nil, skip(tx, &e.Job, slot, 1, stillRunning)
	case now.Before(e.restUntil):
		return nil, skip(tx, &e.Job, slot, 1, "backing off after a failure")
	}
	return begin(tx, e.Job, slot, "", false)
}

// recover takes up what an earlier process left.
func (s *Scheduler) recover(ctx context.Context) error {
	left, err := ids(ctx, s.db, `SELECT id FROM job_runs WHERE status = 'running'`)
	for _, id := range left {
		_, fault := s.resume(ctx, id)
		err = errors.Join(err, fault)
	}
	waiting, fault := ids(ctx, s.db, `SELECT id FROM job_runs WHERE delivery = 'pending'`)
	for _, id := range waiting {
		err = errors.Join(err, s.settle(id))
	}
	return errors.Join(err, fault)
}

// resume starts a run again unless it is under way or over, and returns what
// is closed when it ends.
func (s *Scheduler) resume(ctx context.Context, id int64) (<-chan struct{}, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if done := s.active[id]; done != nil {
		return done, nil
	}
	r := &run{steps: newLock()}
	_, err := store.Get(ctx, s.db, append(r.columns(), store.JSON{V: &r.job}, &r.byHand), `SELECT `+runColumns+`, definition, by_hand FROM job_runs WHERE id = ?`, id)
	if err != nil {
		return nil, err
	}
	return s.launch(r, nil), nil
}

// start launches a run that has just been claimed, unless another loop has resumed it meanwhile.
func (s *Scheduler) start(r *run, turn <-chan struct{}) (started bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.active[r.ID] != nil {
		return false
	}
	s.launch(r, turn)
	return true
}

// launch needs the lock.
func (s *Scheduler) launch(r *run, turn <-chan struct{}) <-chan struct{} {
	done := make(chan struct{})
	if r.Status != Running || s.isClosing() {
		close(done)
		return done
	}
	r.Scheduler = s
	s.active[r.ID] = done
	s.workers.Go(func() {
		r.perform(turn)
		s.mu.Lock()
		defer s.mu.Unlock()
		delete(s.active, r.ID)
		close(done)
	})
	return done
}

// RunNow runs a job as its schedule would, and waits for the result. A key that
// was used before gives that run's.
func (s *Scheduler) RunNow(ctx context.Context, id, key string) (Run, error) {
	for {
		runID, own, err := s.claimByHand(id, key)
		if err == nil {
			err = s.await(ctx, runID)
		}
		if err != nil {
			return Run{}, err
		}
		if own {
			return s.Run(ctx, runID)
		}
	}
}

// claimByHand returns the run to wait for. That is not the caller's own if an
// earlier process left one that must end first.
func (s *Scheduler) claimByHand(job, key string) (id int64, own bool, err error) {
	err = s.change(func(tx *store.Tx, now time.Time, _ *time.Location) error {
		if own, err = store.Get(context.Background(), tx, []any{&id}, `SELECT id FROM job_runs WHERE key = ?`, key); own || err != nil {
			return err
		}
		e, err := find(tx, job)
		if err == nil {
			id, err = unfinished(tx, e.ID)
		}
		if err != nil || id != 0 && s.abandoned(id) {
			return err
		}
		own = true
		if id != 0 {
			id, err = insertSkip(tx, &e.Job, now, 1, stillRunning)
			return err
		}
		r, err := begin(tx, e.Job, now, key, true)
		id = r.ID
		return err
	})
	return id, own, err
}

// abandoned reports whether an unfinished run is an earlier process's, which no loop here will resume.
func (s *Scheduler) abandoned(id int64) bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.active[id] == nil && s.stopLoop == nil
}

func (s *Scheduler) await(ctx context.Context, id int64) error {
	done, err := s.resume(ctx, id)
	if err != nil {
		return err
	}
	select {
	case <-ctx.Done():
		return context.Cause(ctx)
	case <-done:
	}
	if r, err := s.Run(ctx, id); err != nil || r.Status != Running {
		return err
	}
	return chat.ErrShutdown
}

// Launch starts a run of a job that is stored nowhere else, and returns its id
// once it is on disk. A key that was used before gives that run's.
func (s *Scheduler) Launch(job Job, key string) (id int64, err error) {
	if err := s.check(&job); err != nil {
		return 0, err
	}
	err = s.db.Write(func(tx *store.Tx) error {
		var waiting int
		_, err := store.Get(context.Background(), tx, []any{&id, &waiting}, `SELECT coalesce((SELECT id FROM job_runs WHERE key = ?), 0),
			(SELECT count(*) FROM job_runs WHERE status = 'running' AND origin = 'webhook')`, key)
		if err != nil || id != 0 {
			return err
		}
		if waiting >= MaxHookRuns {
			return ErrBusy
		}
		r, err := begin(tx, job, time.Now(), key, false)
		id = r.ID
		return cmp.Or(err, prune(tx, r.Started))
	})
	if err == nil {
		_, err = s.resume(s.ctx, id)
	}
	return id, err
}
