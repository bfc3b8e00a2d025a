package news

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	"golang.org/x/sync/errgroup"

	"pinza/internal/pack"
)

// retryAfter is how long a source that failed is left alone, unless the owner insists.
const retryAfter = 2 * time.Minute

// refresh fetches the sources that are due, or all, and returns the state of each.
func (j *job) refresh(ctx context.Context, all bool) ([]state, error) {
	release, err := j.Locks.Hold(ctx, "news "+j.edition.name)
	if err != nil {
		return nil, err
	}
	defer release()
	states, asked := make([]state, len(j.edition.Sources)), false
	var group errgroup.Group
	group.SetLimit(maxParallel)
	for i, s := range j.edition.Sources {
		if states[i], err = j.stateOf(ctx, s); err != nil {
			break
		}
		if j.Now.After(states[i].NotBefore) && (all || j.due(states[i])) {
			asked = true
			group.Go(func() error { return j.fetch(ctx, s, &states[i]) })
		}
	}
	if err = cmp.Or(group.Wait(), err); err == nil && asked {
		err = j.prune()
	}
	return states, err
}

func (j *job) due(s state) bool {
	window := j.edition.Cache
	return window.Of(s.Tried.In(j.Now.Location())) != window.Of(j.Now) || s.Fault != "" && j.Now.Sub(s.Tried) > retryAfter
}

// fetch tries a source's routes in order. Only a failure to store is an error.
func (j *job) fetch(ctx context.Context, s Source, st *state) error {
	limited, cancel := context.WithTimeout(ctx, j.timeout)
	defer cancel()
	if st.Reached.Before(j.expiry()) {
		st.Known = validators{} // "not modified" is no use once its headlines are gone
	}
	st.Tried, st.Fault = j.Now, ""
	for _, way := range s.routes() {
		got, err := j.read(limited, s, way, st.Known)
		if err == nil {
			st.Route, st.Known, st.Fault = way.kind, got.validators, ""
			return j.keep(st, got)
		}
		st.Fault = cmp.Or(st.Fault, pack.FaultOf(err)) // the first route is the one to mend
		if got.wait > 0 {
			st.NotBefore = j.Now.Add(got.wait)
			break
		}
	}
	if ctx.Err() != nil {
		return context.Cause(ctx) // the source is not to blame
	}
	return j.DB.Write(st.save)
}

// A trial is what one route of a source gives now.
type trial struct {
	Source  string    `json:"source"`
	Route   string    `json:"route"`
	URL     string    `json:"url,omitempty"`
	OK      bool      `json:"ok"`
	Items   int       `json:"items"`
	Newest  time.Time `json:"newest,omitzero"`
	Error   string    `json:"error,omitempty"`
	Elapsed int64     `json:"ms"`
}

// check stores nothing, and fails if a source has no route that works.
func (j *job) check(ctx context.Context) (result pack.Result, _ error) {
	if !j.Caller.Owner {
		return result, pack.ErrOwnerOnly
	}
	trials := make([][]trial, len(j.edition.Sources))
	var group errgroup.Group
	group.SetLimit(maxParallel)
	for i, s := range j.edition.Sources {
		group.Go(func() error {
			for _, way := range s.routes() {
				trials[i] = append(trials[i], j.try(ctx, s, way))
			}
			return nil
		})
	}
	_ = group.Wait()
	var all []trial
	for _, own := range trials {
		works := false
		result.Text += "**" + pack.Plain(own[0].Source) + "**\n"
		for _, t := range own {
			works = works || t.OK
			result.Text += j.describe(t) + "\n"
		}
		all = append(all, own...)
		result.Failed = result.Failed || !works
	}
	result.Data = map[string][]trial{"routes": all}
	return result, ctx.Err()
}

func (j *job) try(ctx context.Context, s Source, way route) trial {
	start := time.Now()
	got, err := j.read(ctx, s, way, validators{})
	t := trial{Source: s.Name, Route: way.kind, OK: err == nil, Items: len(got.items),
		Elapsed: time.Since(start).Milliseconds(), Error: pack.FaultOf(err).In(j.Language)}
	if j.Private { // the address and the cause may name the owner's servers
		t.URL = way.address
		if err != nil && !errors.Is(err, context.DeadlineExceeded) {
			t.Error = err.Error()
		}
	}
	if t.OK {
		newestFirst(got.items)
		t.Newest = got.items[0].Published
	}
	return t
}

func (j *job) describe(t trial) string {
	switch {
	case !t.OK:
		return fmt.Sprintf("✗ %s: %s %s", t.Route, pack.Plain(t.Error), t.URL)
	case t.Newest.IsZero():
		return fmt.Sprintf("✓ %s: %d", t.Route, t.Items)
	}
	return fmt.Sprintf("✓ %s: %d (%s)", t.Route, t.Items, j.Moment(t.Newest))
}
