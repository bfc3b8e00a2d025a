package schedule

import (
	"cmp"
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"strings"
	"time"

	"pinza/internal/store"
)

// NewID returns an id for a job.
func NewID() string { return strings.ToLower(rand.Text()[:10]) }

// change runs apply in a transaction, and has the loop look at the result.
func (s *Scheduler) change(apply func(*store.Tx, time.Time, *time.Location) error) error {
	if err := s.declare(); err != nil {
		return err
	}
	defer s.Wake()
	return s.db.Write(func(tx *store.Tx) error { return apply(tx, time.Now(), s.host.Setup().Zone) })
}

func (s *Scheduler) check(job *Job) error {
	if err := cmp.Or(checkID(job.ID), job.check()); err != nil {
		return err
	}
	for _, step := range job.Plan() {
		err := s.host.Check(job, step.Task)
		if err != nil && step.Name != "" {
			err = fmt.Errorf("step %s: %w", step.Name, err)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// Add stores a job. If its id is taken it returns that job, so that a caller
// who chose the id can safely ask again.
func (s *Scheduler) Add(job Job) (e Entry, err error) {
	job.ID = cmp.Or(job.ID, NewID())
	job.Name = cmp.Or(job.Name, job.gist())
	if job.declared() {
		return e, errors.New("only the configuration declares jobs")
	}
	if err := s.check(&job); err != nil {
		return e, err
	}
	err = s.change(func(tx *store.Tx, now time.Time, zone *time.Location) error {
		found, err := entries(tx, `WHERE id = ?`, job.ID)
		if err != nil {
			return err
		}
		if len(found) == 0 {
			return e.replace(tx, job, now, zone)
		}
		e = found[0]
		return nil
	})
	return e, err
}

// Get returns a job by its id or its name.
func (s *Scheduler) Get(id string) (*Entry, error) {
	if err := s.declare(); err != nil {
		return nil, err
	}
	return find(s.db, id)
}

// Edit replaces the job that has the same id.
func (s *Scheduler) Edit(job Job) (Entry, error) {
	if err := s.check(&job); err != nil {
		return Entry{}, err
	}
	return s.update(job.ID, func(e *Entry) (Job, error) {
		job.Origin = e.Origin
		job.Name = cmp.Or(job.Name, job.gist())
		return job, e.editable()
	})
}

// Enable turns a job on or off. For a declared job, that holds until its
// declaration changes.
func (s *Scheduler) Enable(id string, on bool) (Entry, error) {
	return s.update(id, func(e *Entry) (Job, error) {
		job := e.Job
		job.Enabled = on
		return job, nil
	})
}

func (s *Scheduler) update(id string, edit func(*Entry) (Job, error)) (edited Entry, err error) {
	err = s.change(func(tx *store.Tx, now time.Time, zone *time.Location) error {
		e, err := find(tx, id)
		if err != nil {
			return err
		}
		job, err := edit(e)
		if err == nil {
			err = e.replace(tx, job, now, zone)
		}
		edited = *e
		return err
	})
	return edited, err
}

func (e *Entry) editable() error {
	if e.declared() {
		return fmt.Errorf("%s comes from the configuration: change it there, or disable it", e.ID)
	}
	return nil
}

// Remove deletes a job. Its runs stay on record, and one under way finishes.
func (s *Scheduler) Remove(id string) (removed Entry, err error) {
	err = s.change(func(tx *store.Tx, _ time.Time, _ *time.Location) error {
		e, err := find(tx, id)
		if err != nil {
			return err
		}
		removed = *e
		if err := e.editable(); err != nil {
			return err
		}
		return e.remove(tx)
	})
	return removed, err
}

func (e *Entry) remove(tx *store.Tx) error { return tx.Exec(`DELETE FROM jobs WHERE id = ?`, e.ID) }

// A Filter picks a page of jobs.
type Filter struct {
	Builtin       bool   // Pinza's own too
	Agent         string // in lower case
	IsDefault     bool   // Agent is also that of the jobs that name none
	By            string // only those made for this caller
	Offset, Limit int    // a Limit of 0 is none
}

// List returns jobs in the order of their next slots.
func (s *Scheduler) List(ctx context.Context, f Filter) ([]Entry, error) {
	if err := s.declare(); err != nil {
		return nil, err
	}
	return store.All(ctx, s.db, func(row store.Row, e *Entry) error { return scanEntry(row, e, &e.Last) }, `
		SELECT `+entryColumns+`, coalesce((SELECT status FROM job_runs WHERE job = jobs.id ORDER BY id DESC LIMIT 1), '') FROM jobs
		WHERE (?1 OR origin != 'builtin') AND (?2 = '' OR coalesce(?2 = lower(definition ->> 'agentId'), ?3)) AND (?4 = '' OR ?4 = definition ->> '$.by.id')
		ORDER BY next_at NULLS LAST, id LIMIT ?5 OFFSET ?6`, f.Builtin, f.Agent, f.IsDefault, f.By, cmp.Or(f.Limit, -1), f.Offset)
}

// declare brings the database in line with the configuration, if that has changed.
func (s *Scheduler) declare() error {
	s.declaring.Lock()
	defer s.declaring.Unlock()
	setup := s.host.Setup()
	if setup == s.declared {
		return nil
	}
	err := s.db.Write(func(tx *store.Tx) error {
		return cmp.Or(declareJobs(tx, setup), followZone(tx, setup.Zone))
	})
	if err == nil {
		s.declared = setup
	}
	return err
}

func declareJobs(tx *store.Tx, setup *Setup) error {
	stored, err := entries(tx, `WHERE origin IN ('config', 'builtin')`)
	left := map[string]Entry{}
	for _, e := range stored {
		left[e.ID] = e
	}
	for _, job := range setup.Declared {
		e := left[job.ID]
		delete(left, job.ID)
		source, _ := json.Marshal(job)
		if e.source != string(source) && err == nil {
			if job.Schedule.EveryMs == e.Schedule.EveryMs {
				job.Schedule.AnchorMs = e.Schedule.AnchorMs
			}
			e.source = string(source)
			err = e.replace(tx, job, time.Now(), setup.Zone)
		}
	}
	for _, e := range left {
		err = cmp.Or(err, e.remove(tx))
	}
	return err
}

// followZone moves the slots that were worked out in another zone of the owner's.
func followZone(tx *store.Tx, zone *time.Location) error {
	moved, err := entries(tx, `WHERE zone NOT IN ('', ?) AND next_at > ?`, zoneID(zone), time.Now().UnixMilli())
	for _, e := range moved {
		err = cmp.Or(err, e.advance(time.Now(), zone), e.save(tx))
	}
	return err
}
