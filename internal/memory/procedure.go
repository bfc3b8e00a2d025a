package memory

import (
	"context"
	"errors"
	"fmt"
	"time"

	"pinza/internal/text"
)

// An Attempt is a method that was tried for a task, and how it went.
type Attempt struct {
	Task, Method string
	Worked       bool
	Note         string // such as the error; optional
}

func (a Attempt) item(scope, source string) Item {
	it := Item{Layer: Procedure, Scope: scope, Source: source, Importance: Usual, Detail: Detail{Triple: Triple{Entity: a.Task, Value: a.Method}}}
	it.Failures = 1
	if a.Worked {
		it.Successes, it.Failures = 1, 0
	}
	if a.Note != "" {
		it.Text = it.sentence() + " (" + a.Note + ")"
	}
	return it
}

// AddProcedure records an attempt. Another of the same task and method counts towards the same memory.
func (s *Store) AddProcedure(ctx context.Context, scope, source string, a Attempt, untrusted bool) (Item, error) {
	it := a.item(scope, source)
	it.Untrusted = untrusted
	return s.Add(ctx, it)
}

// Effectiveness estimates the chance that a procedure works. It starts at a half.
func (it *Item) Effectiveness() float64 {
	return float64(it.Successes+1) / float64(it.Successes+it.Failures+2)
}

// verdict is a procedure's record, as a model is told it.
func (it *Item) verdict() string {
	tries := it.Successes + it.Failures
	if it.Effectiveness() < 0.5 {
		return fmt.Sprintf("FAILED %d of %d times; do not suggest it again", it.Failures, tries)
	}
	return fmt.Sprintf("worked %d of %d times", it.Successes, tries)
}

const maxTaskChars = 200

// practise counts a turn's real outcomes towards the procedures that use their
// methods. A new one is kept if it failed, or worked after another had failed:
// what works at once needs no remembering.
func (e *edit) practise(scope, source string, attempts []Attempt, untrusted bool) error {
	struggled := false
	for _, a := range attempts {
		a.Task = text.Line(a.Task, maxTaskChars)
		it := a.item(scope, source)
		it.Untrusted = untrusted
		if it.complete(time.Now()) != nil {
			continue
		}
		known, err := items(e.ctx, e.Tx, `WHERE object = ? AND object != 0 AND layer = 'procedure' AND superseded_by = ''`, it.object)
		for _, old := range known {
			counted := it
			counted.Untrusted = false // the outcome is real, whatever the turn has read
			err = errors.Join(err, e.reinforce(&old, &counted))
		}
		if struggled = struggled || !a.Worked; struggled && len(known) == 0 && err == nil {
			err = e.insert(&it)
		}
		if err != nil {
			return err
		}
	}
	return nil
}
