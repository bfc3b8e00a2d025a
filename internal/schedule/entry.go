package schedule

import (
	"context"
	"fmt"
	"time"

	"pinza/internal/store"
)

// An Entry is a job with its state.
type Entry struct {
	Job
	Next     time.Time `json:"nextRun,omitzero"` // zero: it has no more slots
	Failures int       `json:"consecutiveErrors"`
	// Last is the status of its latest run, where a list gives it.
	Last string `json:"lastStatus,omitempty"`

	source    string    // of a declared job: the definition as it was declared
	zone      string    // the owner's, if Next depends on it
	restUntil time.Time // slots before this are skipped, after a failure
	alerted   time.Time // when the owner was last told of one
	told      bool      // of the present failures
}

const entryColumns = `definition, source, next_at, zone, failures, rest_until, alerted_at, told`

func scanEntry(row store.Row, e *Entry, more ...any) error {
	return row.Scan(append([]any{store.JSON{V: &e.Job}, &e.source, store.Millis{T: &e.Next}, &e.zone, &e.Failures,
		store.Millis{T: &e.restUntil}, store.Millis{T: &e.alerted}, &e.told}, more...)...)
}

// entries returns the jobs that the rest of a query, which is a constant, picks.
func entries(q store.Querier, rest string, args ...any) ([]Entry, error) {
	return store.All(context.Background(), q, func(row store.Row, e *Entry) error { return scanEntry(row, e) },
		`SELECT `+entryColumns+` FROM jobs `+rest, args...)
}

// find returns the job with an id or, failing that, the only one with that name.
func find(q store.Querier, id string) (*Entry, error) {
	found, err := entries(q, `WHERE id = ?`, id)
	if err == nil && len(found) == 0 {
		found, err = entries(q, `WHERE name = ? LIMIT 2`, id)
	}
	switch {
	case err != nil:
		return nil, err
	case len(found) == 0:
		return nil, fmt.Errorf("there is no job %q; `pinza cron list` shows them", id)
	case len(found) > 1:
		return nil, fmt.Errorf("several jobs are named %q; give the id, such as %s", id, found[0].ID)
	}
	return &found[0], nil
}

func (e *Entry) save(tx *store.Tx) error {
	return tx.Exec(`INSERT OR REPLACE INTO jobs (id, name, origin, `+entryColumns+`) VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)`,
		e.ID, e.Name, string(e.Origin), store.JSON{V: &e.Job}, e.source, millis(e.Next), e.zone, e.Failures, millis(e.restUntil), millis(e.alerted), e.told)
}

func millis(t time.Time) any {
	if t.IsZero() {
		return nil
	}
	return t.UnixMilli()
}

// advance makes Next the first slot after a time.
func (e *Entry) advance(after time.Time, owners *time.Location) error {
	next, err := e.Schedule.slots(owners)
	e.Next, e.zone = time.Time{}, ""
	if err == nil && e.Enabled {
		e.Next = next(after)
	}
	if e.Schedule.Kind == Cron && e.Schedule.TZ == "" {
		e.zone = zoneID(owners)
	}
	return err
}

// zoneID tells zones apart, which a name does not, as every host's is "Local".
func zoneID(zone *time.Location) string {
	in := func(month time.Month) string { return time.Date(2026, month, 1, 0, 0, 0, 0, zone).Format("-0700") }
	return zone.String() + in(time.January) + in(time.July)
}

func (e *Entry) due(now time.Time) bool { return !e.Next.IsZero() && !e.Next.After(now) }

// replace gives the entry a new definition. A slot that is due stays due, or
// is recorded as skipped.
func (e *Entry) replace(tx *store.Tx, job Job, now time.Time, owners *time.Location) error {
	if err := job.Schedule.settle(now, owners); err != nil {
		return err
	}
	old := *e
	e.Job, e.restUntil = job, time.Time{}
	switch {
	case old.due(now) && (!job.Enabled || job.Schedule.Kind == At && job.Schedule != old.Schedule):
		if err := skip(tx, &old.Job, old.Next, 1, "the job was changed before it ran"); err != nil {
			return err
		}
	case old.due(now), job.Enabled && old.Enabled && job.Schedule == old.Schedule:
		return e.save(tx)
	}
	if err := e.advance(now, owners); err != nil {
		return err
	}
	if e.Next.IsZero() && job.Enabled && job.Origin == Added {
		return fmt.Errorf("%s is in the past: it is now %s", job.Schedule.At, now.In(owners).Format(time.RFC3339))
	}
	return e.save(tx)
}
