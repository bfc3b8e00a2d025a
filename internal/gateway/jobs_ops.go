package gateway

import (
	"cmp"
	"context"
	"fmt"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"time"

	"pinza/internal/control"
	"pinza/internal/mailbox"
	"pinza/internal/schedule"
)

// What `pinza cron` can ask. A job is named by its id, or by its name.
const (
	AddJob     control.Op[schedule.Job, JobReport]        = "cron.add"
	EditJob    control.Op[schedule.Job, JobReport]        = "cron.edit"
	GetJob     control.Op[string, JobReport]              = "cron.get"
	EnableJob  control.Op[JobSwitch, JobReport]           = "cron.enable"
	RemoveJob  control.Op[string, schedule.Entry]         = "cron.remove"
	ListJobs   control.Op[schedule.Filter, JobsReport]    = "cron.list"
	RunJob     control.Op[JobRunRequest, schedule.Run]    = "cron.run"
	JobRuns    control.Op[schedule.RunFilter, RunsReport] = "cron.runs"
	NextSlots  control.Op[SlotsRequest, []time.Time]      = "cron.next"
	JobsHealth control.Op[struct{}, schedule.Health]      = "cron.status"
)

// A JobReport is a job and its next few slots.
type JobReport struct {
	schedule.Entry
	NextRuns []time.Time `json:"nextRuns"`
	Firing   bool        `json:"firing"` // a gateway runs, with cron on
}

// A JobSwitch turns a job on or off.
type JobSwitch struct {
	ID string
	On bool
}

// A JobsReport is a page of jobs.
type JobsReport struct {
	Jobs []schedule.Entry `json:"jobs"`
}

// A JobRunRequest runs a job now. Key makes the request safe to repeat.
type JobRunRequest struct{ ID, Key string }

// A RunsReport is a page of runs, the newest first.
type RunsReport struct {
	Runs []schedule.Run `json:"runs"`
}

// A SlotsRequest asks when a schedule fires.
type SlotsRequest struct {
	Schedule schedule.Schedule
	From     time.Time
	Count    int
}

// MaxSlots is how many one SlotsRequest may ask for.
const MaxSlots = 100_000

func (g *Gateway) jobOperations(mux *http.ServeMux) {
	s := g.scheduler
	AddJob.Handle(mux, func(_ context.Context, job schedule.Job) (JobReport, error) { return g.jobReport(s.Add(job)) })
	EditJob.Handle(mux, func(_ context.Context, job schedule.Job) (JobReport, error) { return g.jobReport(s.Edit(job)) })
	EnableJob.Handle(mux, func(_ context.Context, req JobSwitch) (JobReport, error) {
		return g.jobReport(s.Enable(req.ID, req.On))
	})
	RemoveJob.Handle(mux, func(_ context.Context, id string) (schedule.Entry, error) { return s.Remove(id) })
	GetJob.Handle(mux, func(_ context.Context, id string) (JobReport, error) {
		e, err := s.Get(id)
		return g.jobReport(*cmp.Or(e, &schedule.Entry{}), err)
	})
	ListJobs.Handle(mux, g.listJobs)
	JobRuns.Handle(mux, func(ctx context.Context, f schedule.RunFilter) (RunsReport, error) {
		runs, err := s.Runs(ctx, f)
		return RunsReport{runs}, err
	})
	NextSlots.Handle(mux, func(_ context.Context, req SlotsRequest) ([]time.Time, error) {
		return req.Schedule.Next(req.From, g.live.Load().jobs().Zone, min(req.Count, MaxSlots))
	})
	RunJob.Handle(mux, g.runJob)
	JobsHealth.Handle(mux, func(ctx context.Context, _ struct{}) (schedule.Health, error) { return s.Health(ctx) })
}

func (g *Gateway) listJobs(ctx context.Context, f schedule.Filter) (JobsReport, error) {
	if f.Agent != "" {
		live := g.live.Load()
		a, err := live.Agent(f.Agent)
		if err != nil {
			return JobsReport{}, err
		}
		f.Agent, f.IsDefault = a.ID, strings.EqualFold(a.ID, live.Default)
	}
	jobs, err := g.scheduler.List(ctx, f)
	return JobsReport{jobs}, err
}

func (g *Gateway) jobReport(e schedule.Entry, err error) (JobReport, error) {
	setup := g.live.Load().jobs()
	r := JobReport{Entry: e, NextRuns: []time.Time{}, Firing: g.daemon && !isOff(setup.Enabled)}
	if err == nil && !e.Next.IsZero() {
		zone, _ := e.Schedule.Zone(setup.Zone)
		r.NextRuns, err = e.Schedule.Next(e.Next, setup.Zone, 2)
		r.NextRuns = slices.Insert(r.NextRuns, 0, e.Next.In(zone))
	}
	return r, err
}

// runJob also waits to see how far the run's letters come.
func (g *Gateway) runJob(ctx context.Context, req JobRunRequest) (schedule.Run, error) {
	run, err := g.scheduler.RunNow(ctx, req.ID, "hand:"+cmp.Or(req.Key, schedule.NewID()))
	if err != nil || run.Delivery != mailbox.Pending {
		return run, err
	}
	prefix := schedule.LetterPrefix(run.ID)
	g.courier.Await(ctx, prefix)
	g.scheduler.Settled(prefix)
	return g.scheduler.Run(ctx, run.ID)
}

// runPrefix sets the ids of runs apart from those of messages.
const runPrefix = "job-"

// withRuns adds jobs' slots to the events that `pinza why` asked for.
func (g *Gateway) withRuns(ctx context.Context, req WhyRequest, events []mailbox.Event) ([]mailbox.Event, error) {
	filter := schedule.RunFilter{Limit: req.Limit}
	if digits, isRun := strings.CutPrefix(req.ID, runPrefix); isRun {
		id, _ := strconv.ParseInt(digits, 10, 64)
		filter = schedule.RunFilter{Before: id + 1, Limit: 1}
	} else if req.ID != "" || req.Agent != "" {
		return events, nil
	}
	runs, err := g.scheduler.Runs(ctx, filter)
	for _, r := range runs {
		e := mailbox.Event{ID: fmt.Sprint(runPrefix, r.ID), Time: r.Started, Outcome: r.Status, Delivery: r.Delivery, Chat: "cron:" + r.Job, Text: r.Name,
			Reason: cmp.Or(r.Reason, r.DeliveryError, "a job's slot; delivery: "+r.Delivery)}
		if req.ID == "" || req.ID == e.ID {
			events = append(events, e)
		}
	}
	slices.SortStableFunc(events, func(a, b mailbox.Event) int { return b.Time.Compare(a.Time) })
	return events[:min(len(events), req.Limit)], err
}
