package schedule

import (
	"cmp"
	"errors"
	"fmt"
	"runtime/debug"
	"slices"
	"strings"
	"sync"
	"time"

	"pinza/internal/chat"
	"pinza/internal/mailbox"
	"pinza/internal/store"
	"pinza/internal/text"
)

const (
	// maxRestarts keeps a step that crashes Pinza from doing so for ever.
	maxRestarts = 10
	// maxOutputChars is how much of a step's output its record keeps.
	maxOutputChars = 16_000
)

var errCutOff = errors.New("cut off by a restart, and not run again")

type record = Run

// A run is one slot on its way through its steps.
type run struct {
	*Scheduler
	record
	job    Job
	byHand bool
	passOn chan struct{} // of a catch-up: closed when the next may start

	steps   lock // guards Steps and routine, and orders their commits
	routine bool
}

// perform takes the run to its end, unless Pinza stops first.
func (r *run) perform(turn <-chan struct{}) {
	if turn != nil {
		<-turn
	}
	if r.passOn != nil {
		pass := sync.OnceFunc(func() { close(r.passOn) })
		defer pass()
		defer time.AfterFunc(catchUpTurn, pass).Stop()
	}
	plan := r.job.Plan()
	for _, step := range plan[len(r.Steps):] {
		r.Steps = append(r.Steps, StepRun{Name: step.Name, Outcome: Outcome{Delivery: Unasked}})
	}
	stopped := false
	for first, end := 0, 1; first < len(plan) && !stopped; first, end = end, end+1 {
		for end < len(plan) && plan[end].Parallel {
			end++
		}
		var stage sync.WaitGroup
		for i := first; i < end; i++ {
			stage.Go(func() { r.step(i, plan[i]) })
		}
		stage.Wait()
		for i := first; i < end; i++ {
			if status := r.Steps[i].Status; status == "" || status == Running {
				return
			}
			stopped = stopped || r.Steps[i].Failed() && !plan[i].Continue
		}
	}
	r.finish(stopped)
}

// step attempts a step until it has an outcome, or Pinza stops.
func (r *run) step(i int, step Step) {
	state, started := r.Steps[i], time.Now()
	w := Work{Job: &r.job, Step: step, Run: r.ID}
	key := func() string { return fmt.Sprintf("%d.%d.%d.%d", r.Started.UnixMilli(), r.ID, i, state.Attempts) }
	switch state.Status {
	case "":
		state.Attempts++
	case Running:
		w.Key = key()
		r.host.Abandon(w)
		state.Restarts++
		if step.Once || state.Restarts > maxRestarts {
			r.conclude(i, state, w, Result{}, errCutOff)
			return
		}
	default:
		return
	}
	for {
		w.Key = key()
		result, err := r.attempt(i, state, w)
		if errors.Is(err, chat.ErrShutdown) || err != nil && r.ctx.Err() != nil {
			return
		}
		if err == nil || state.Attempts > step.Retries {
			state.DurationMs = time.Since(started).Milliseconds()
			r.conclude(i, state, w, result, err)
			return
		}
		if !r.pause(min(time.Second<<(2*(state.Attempts-1)), 5*time.Minute)) {
			return
		}
		state.Attempts++
	}
}

func (r *run) attempt(i int, state StepRun, w Work) (result Result, err error) {
	select {
	case r.seats() <- struct{}{}:
		defer func() { <-r.seats() }()
	case <-r.closing:
	}
	state.Status = Running
	if r.isClosing() || !r.commit(i, func(*store.Tx) (StepRun, error) { return state, nil }) {
		return result, chat.ErrShutdown
	}
	defer func() {
		if cause := recover(); cause != nil {
			r.log.Error("a job panicked", "job", r.Job, "cause", fmt.Sprint(cause), "stack", string(debug.Stack()))
			err = errors.New("an internal error, which `pinza logs` shows")
		}
	}()
	return r.host.Do(r.ctx, w)
}

// conclude commits a step's outcome together with its letters, so that no
// crash can lose them or send them twice.
func (r *run) conclude(i int, state StepRun, w Work, result Result, failure error) {
	var letters []mailbox.Letter
	state.Outcome, letters = r.outcome(w, result, failure)
	stored := r.commit(i, func(tx *store.Tx) (_ StepRun, err error) {
		for n := range letters {
			letters[n].Key = fmt.Sprint(stepPrefix(r.ID, i), n)
			err = cmp.Or(err, mailbox.Enqueue(tx, &letters[n]))
		}
		r.routine = result.Routine && letters == nil
		return state, err
	})
	for _, letter := range letters {
		if stored && letter.ID != 0 {
			r.host.Posted(w, result, letter)
		}
	}
}

func (r *run) outcome(w Work, result Result, failure error) (o Outcome, letters []mailbox.Letter) {
	o = Outcome{Status: OK, Output: text.Elide(result.Text, maxOutputChars, "\n[…]\n"), Delivery: Unasked}
	switch {
	case errors.Is(failure, ErrTimeout):
		o.Status, o.Reason = TimedOut, "timed out after "+Duration(w.Limit()).String()
	case failure != nil:
		o.Status, o.Reason = Error, text.Line(failure.Error(), 500)
	case result.Skipped != "":
		o.Status, o.Reason = Skipped, result.Skipped
	case result.Text == "" && result.Files == nil && result.Sent:
		o.Delivery = mailbox.Sent
	case w.Delivery.Targets() == nil:
	case strings.TrimSpace(result.Text) == "" && result.Files == nil:
		o.Delivery = Silent
	default:
		var err error
		if letters, err = r.host.Letters(w, result); err != nil {
			o.DeliveryError = err.Error()
		}
		if letters != nil || err != nil {
			o.Delivery = mailbox.Pending
		}
	}
	return o, letters
}

// commit stores a step's state, in one transaction with what else change writes.
func (r *run) commit(i int, change func(*store.Tx) (StepRun, error)) bool {
	r.steps.Lock()
	defer r.steps.Unlock()
	steps := slices.Clone(r.Steps)
	stored := r.persist(func(tx *store.Tx) (err error) {
		steps[i], err = change(tx)
		return cmp.Or(err, tx.Exec(`UPDATE job_runs SET steps = ? WHERE id = ?`, store.JSON{V: steps}, r.ID))
	})
	if stored {
		r.Steps[i] = steps[i]
	}
	return stored
}

// persist repeats a write until it succeeds or Pinza stops.
func (r *run) persist(write func(*store.Tx) error) bool {
	for wait := time.Second; ; wait = min(2*wait, time.Minute) {
		err := r.db.Write(write)
		if err == nil {
			return true
		}
		r.log.Error("cannot store a job's run; check the disk", "job", r.Job, "error", err)
		if !r.pause(wait) {
			return false
		}
	}
}

func (r *run) pause(wait time.Duration) bool {
	select {
	case <-r.closing:
		return false
	case <-time.After(wait):
		return true
	}
}
