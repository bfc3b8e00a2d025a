package schedule

import (
	"cmp"
	"context"
	"fmt"
	"time"

	"pinza/internal/export"
	"pinza/internal/mailbox"
	"pinza/internal/store"
)

// The statuses of a run or a step.
const (
	Running  = "running"
	OK       = "ok"
	Error    = "error"
	TimedOut = "timeout"
	Skipped  = "skipped"
)

// How far a run's output came, beside the states of a letter.
const (
	Unasked = "none"   // it was to go nowhere, or the run failed
	Silent  = "silent" // there was nothing to send
)

// A Run is the record of a slot, or of several in a row that ended alike.
type Run struct {
	ID       int64     `json:"id"`
	Job      string    `json:"jobId"`
	Name     string    `json:"name"`
	Slot     time.Time `json:"slot"`
	Slots    int       `json:"slots"`
	Started  time.Time `json:"startedAt"`
	Finished time.Time `json:"finishedAt,omitzero"`
	Outcome
	Steps []StepRun `json:"steps,omitempty"`
}

// An Outcome is how a run or a step went.
type Outcome struct {
	Status        string `json:"status"`
	Reason        string `json:"reason,omitempty"`
	Output        string `json:"output"`
	Delivery      string `json:"delivery"`
	DeliveryError string `json:"deliveryError,omitempty"`
}

// Failed reports whether the work ran, and did not succeed.
func (o Outcome) Failed() bool { return o.Status == Error || o.Status == TimedOut }

// A StepRun is the record of a step. It has no status until it starts.
type StepRun struct {
	Name string `json:"name"`
	Outcome
	Attempts   int   `json:"attempts"`
	Restarts   int   `json:"restarts,omitempty"`
	DurationMs int64 `json:"durationMs"`
}

const runColumns = `id, job, name, slot, slots, started_at, finished_at, status, reason, output, delivery, delivery_error, steps`

func (r *Run) columns() []any {
	return []any{&r.ID, &r.Job, &r.Name, store.Millis{T: &r.Slot}, &r.Slots, store.Millis{T: &r.Started}, store.Millis{T: &r.Finished},
		&r.Status, &r.Reason, &r.Output, &r.Delivery, &r.DeliveryError, store.JSON{V: &r.Steps}}
}

func scanRun(row store.Row, r *Run) error { return row.Scan(r.columns()...) }

// Run returns one record.
func (s *Scheduler) Run(ctx context.Context, id int64) (r Run, err error) {
	found, err := store.Get(ctx, s.db, r.columns(), `SELECT `+runColumns+` FROM job_runs WHERE id = ?`, id)
	if err == nil && !found {
		err = fmt.Errorf("there is no run %d", id)
	}
	return r, err
}

// A RunFilter picks a page of records.
type RunFilter struct {
	Job    string   // its id or name; empty: all
	Jobs   []string // unless nil, the ids of which "all" consists
	Before int64    // only runs with a lower id, unless 0
	Limit  int
}

// Runs returns records, the newest first. They outlive their job.
func (s *Scheduler) Runs(ctx context.Context, f RunFilter) ([]Run, error) {
	before, limit := cmp.Or(f.Before, 1<<62), cmp.Or(f.Limit, 50)
	page := func(condition string, value any) ([]Run, error) {
		return store.All(ctx, s.db, scanRun, `SELECT `+runColumns+` FROM job_runs WHERE `+condition+` AND id < ?2 ORDER BY id DESC LIMIT ?3`, value, before, limit)
	}
	if f.Job == "" {
		return page(`(?1 = 'null' OR job IN (SELECT value FROM json_each(?1)))`, store.JSON{V: f.Jobs})
	}
	e, unknown := s.Get(f.Job)
	if unknown == nil {
		return page(`job = ?1`, e.ID)
	}
	runs, err := page(`?1 IN (job, name)`, f.Job) // such as a reminder that has fired
	if len(runs) == 0 && f.Before == 0 {
		err = cmp.Or(err, unknown)
	}
	return runs, err
}

func ids(ctx context.Context, q store.Querier, query string) ([]int64, error) {
	return store.All(ctx, q, func(row store.Row, id *int64) error { return row.Scan(id) }, query)
}

// unfinished returns the job's run that has not ended, or 0.
func unfinished(tx *store.Tx, job string) (id int64, err error) {
	_, err = store.Get(context.Background(), tx, []any{&id}, `SELECT id FROM job_runs INDEXED BY job_runs_running WHERE job = ? AND status = 'running'`, job)
	return id, err
}

// begin records a run, with the job as it is now: an edit must not change a
// pipeline under a run that resumes it.
func begin(tx *store.Tx, job Job, slot time.Time, key string, byHand bool) (r *run, err error) {
	r = &run{steps: newLock(), job: job, byHand: byHand, record: record{Job: job.ID, Name: job.Name, Slot: slot, Slots: 1, Started: time.Now(),
		Outcome: Outcome{Status: Running, Delivery: Unasked}}}
	r.ID, err = tx.Insert(`INSERT INTO job_runs (job, name, origin, key, by_hand, definition, slot, started_at, status) VALUES (?, ?, ?, nullif(?, ''), ?, ?, ?, ?, 'running')`,
		job.ID, job.Name, string(job.Origin), key, byHand, store.JSON{V: &job}, slot.UnixMilli(), r.Started.UnixMilli())
	return r, err
}

// skip records slots that did not run.
func skip(tx *store.Tx, job *Job, slot time.Time, slots int, reason string) error {
	id, err := insertSkip(tx, job, slot, slots, reason)
	return cmp.Or(err, fold(tx, job.ID, id))
}

func insertSkip(tx *store.Tx, job *Job, slot time.Time, slots int, reason string) (int64, error) {
	return tx.Insert(`INSERT INTO job_runs (job, name, origin, slot, slots, started_at, finished_at, status, reason) VALUES (?, ?, ?, ?, ?, ?6, ?6, 'skipped', ?7)`,
		job.ID, job.Name, string(job.Origin), slot.UnixMilli(), slots, time.Now().UnixMilli(), reason)
}

// fold makes a record also stand for the one before it, if that ended alike.
func fold(tx *store.Tx, job string, id int64) error {
	var earlier, slot, slots int64
	found, err := store.Get(context.Background(), tx, []any{&earlier, &slot, &slots}, `SELECT a.id, a.slot, a.slots
		FROM (SELECT * FROM job_runs WHERE job = ?1 AND id < ?2 ORDER BY id DESC LIMIT 1) a, job_runs b
		WHERE b.id = ?2 AND NOT a.by_hand AND (a.status, a.reason, a.output, a.delivery) = (b.status, b.reason, b.output, b.delivery)`, job, id)
	if !found || err != nil {
		return err
	}
	return cmp.Or(tx.Exec(`UPDATE job_runs SET slot = ?, slots = slots + ? WHERE id = ?`, slot, slots, id),
		tx.Exec(`DELETE FROM job_runs WHERE id = ?`, earlier))
}

// prune forgets old runs, at the cost of what it deletes.
func prune(tx *store.Tx, now time.Time) error {
	return tx.Exec(`DELETE FROM job_runs WHERE status != 'running' AND id < (SELECT id FROM job_runs WHERE started_at >= ? ORDER BY id LIMIT 1)`,
		now.Add(-Retention).UnixMilli())
}

// Retention is how long the record of a run is kept.
const Retention = 3 * mailbox.Retention

// Exported returns the records, as they go to Postgres.
func Exported() []export.Table {
	return []export.Table{{Name: "job_runs", Columns: []export.Column{
		{Name: "id", Type: export.Integer, Key: true},
		{Name: "job", Type: export.Text},
		{Name: "name", Type: export.Text},
		{Name: "slot", Type: export.Time},
		{Name: "slots", Type: export.Integer},
		{Name: "by_hand", Type: export.Bool},
		{Name: "started_at", Type: export.Time},
		{Name: "finished_at", Type: export.Time},
		{Name: "status", Type: export.Text},
		{Name: "reason", Type: export.Text},
		{Name: "delivery", Type: export.Text},
		{Name: "steps", Type: export.JSON, From: "(SELECT nullif(json_group_array(json_remove(value, '$.output')), '[]') FROM json_each(steps))"},
		{Name: "output", Type: export.Text, Needs: export.Messages},
	}}}
}
