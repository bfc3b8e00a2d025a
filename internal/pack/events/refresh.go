package events

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
	"sync"
	"time"

	"pinza/internal/lang"
	"pinza/internal/pack"
	"pinza/internal/store"
)

const (
	freshFor   = 6 * time.Hour
	retryAfter = 5 * time.Minute  // with no source working
	mendAfter  = 30 * time.Minute // with one that is down; a bot wall is not knocked at so often
	patience   = 45 * time.Second
)

// A state is how a source last answered.
type state struct {
	Source  string     `json:"source"`
	Events  int        `json:"events"`
	Reached time.Time  `json:"reached,omitzero"`
	Fault   pack.Fault `json:"error,omitempty"`

	fetch    func(context.Context) ([]listing, error)
	listings []listing
}

// A record is the last fetch, and what it was of.
type record struct {
	Of      string
	Sources []state
}

// lasts returns how long a fetch stands before the next is made.
func (r record) lasts() time.Duration {
	switch {
	case !slices.ContainsFunc(r.Sources, state.works):
		return retryAfter
	case slices.ContainsFunc(r.Sources, func(s state) bool { return s.Fault.Passing() }):
		return mendAfter
	}
	return freshFor
}

func (j *job) sources() (r record) {
	r.Of = fmt.Sprint(j.areaKey(), j.Pokedata.BaseURL, j.Pokedata.On(), j.Locator.BaseURL, j.Locator.On())
	if j.Pokedata.On() {
		r.Sources = append(r.Sources, state{Source: "pokedata.ovh", fetch: j.pokedata})
	}
	if j.Locator.On() {
		r.Sources = append(r.Sources, state{Source: "events.pokemon.com", fetch: j.locator})
	}
	return r
}

// refresh fetches if the events are stale, or if told to.
func (j *job) refresh(ctx context.Context, force bool) ([]state, error) {
	release, err := j.Locks.Hold(ctx, "events")
	if err != nil {
		return nil, err
	}
	defer release()
	var last record
	tried, err := pack.Recall(ctx, j.DB, "events", &last)
	r := j.sources()
	if err != nil || !force && last.Of == r.Of && j.Now.Sub(tried) < last.lasts() {
		return last.Sources, err
	}
	if err := j.inherit(ctx, r.Sources, last); err != nil {
		return nil, err
	}
	j.fetchAll(ctx, r.Sources)
	if ctx.Err() != nil {
		return nil, context.Cause(ctx)
	}
	return r.Sources, j.keep(r)
}

// inherit gives each source what it last told of this area. It keeps that when
// its address changes or the other is switched off, which people do when one is down.
func (j *job) inherit(ctx context.Context, sources []state, last record) error {
	if !strings.HasPrefix(last.Of, j.areaKey()) {
		return nil
	}
	for i := range sources {
		s := &sources[i]
		k := slices.IndexFunc(last.Sources, func(old state) bool { return old.Source == s.Source })
		if k < 0 {
			continue
		}
		s.Reached = last.Sources[k].Reached
		if _, err := pack.Recall(ctx, j.DB, "events "+s.Source, &s.listings); err != nil {
			return err
		}
	}
	return nil
}

func (j *job) areaKey() string { return fmt.Sprint(j.country, j.centre, j.radius, j.zone) }

func (s state) works() bool { return s.Fault == "" }

// fetchAll leaves a source that fails with what it had, less what the other has since dropped.
func (j *job) fetchAll(ctx context.Context, sources []state) {
	ctx, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	vanished := make([][]listing, len(sources))
	var fetching sync.WaitGroup
	for i := range sources {
		fetching.Go(func() {
			s := &sources[i]
			fresh, err := s.fetch(ctx)
			gone := slices.DeleteFunc(slices.Clone(s.listings), func(old listing) bool {
				return old.Start.Before(j.Now) || slices.ContainsFunc(fresh, old.sameSession)
			})
			if err == nil && len(fresh) == 0 && len(gone) > 3 {
				err = pack.ErrGarbled // a whole city is not cancelled at once
			}
			s.Fault = pack.FaultOf(err)
			if err == nil {
				s.listings, s.Reached = fresh, j.Now
				vanished[i] = gone
			}
		})
	}
	fetching.Wait()
	gone := slices.Concat(vanished...)
	for i := range sources {
		s := &sources[i]
		s.listings = slices.DeleteFunc(s.listings, func(l listing) bool { return !s.works() && slices.ContainsFunc(gone, l.sameSession) })
		s.Events = len(s.listings)
	}
}

// keep replaces the events from today on. Earlier ones stay, as history.
func (j *job) keep(r record) error {
	var all []listing
	for _, s := range r.Sources {
		if err := pack.Note(j.DB, "events "+s.Source, s.listings); err != nil {
			return err
		}
		all = append(all, s.listings...)
	}
	events, ids := merge(all), []string{}
	for _, e := range events {
		ids = append(ids, e.ID)
	}
	err := j.DB.Write(func(tx *store.Tx) error {
		for _, e := range events {
			if err := tx.Exec(`INSERT INTO tcg_events VALUES (?, ?, ?) ON CONFLICT DO UPDATE SET event = excluded.event WHERE event != excluded.event`,
				e.ID, e.Start.UnixMilli(), store.JSON{V: e}); err != nil {
				return err
			}
		}
		return tx.Exec(`DELETE FROM tcg_events WHERE start_at >= ? AND id NOT IN (SELECT value FROM json_each(?))`, j.today.UnixMilli(), store.JSON{V: ids})
	})
	if err != nil {
		return err
	}
	return pack.Note(j.DB, "events", r)
}

var (
	failed     = lang.Phrase{EN: "⚠️ %s: %s.", ES: "⚠️ %s: %s."}
	failedOld  = lang.Phrase{EN: "⚠️ %s: %s. Its data is from %s.", ES: "⚠️ %s: %s. Sus datos son del %s."}
	sourceGave = lang.Phrase{EN: "✓ %s: %d listings", ES: "✓ %s: %d registros"}
	noData     = lang.Phrase{EN: "I could not get the events, and have none stored.\n%s", ES: "No pude obtener los eventos, y no tengo ninguno guardado.\n%s"}
)

func (j *job) fetchNow(ctx context.Context) (pack.Result, error) {
	states, err := j.refresh(ctx, j.Caller.Owner)
	var lines []string
	for _, s := range states {
		lines = append(lines, cmp.Or(j.trouble(s), j.Say(sourceGave, s.Source, s.Events)))
	}
	return pack.Result{Text: strings.Join(lines, "\n"), Data: map[string][]state{"sources": states}, Failed: !slices.ContainsFunc(states, state.works)}, err
}

func (j *job) trouble(s state) string {
	switch {
	case s.works():
		return ""
	case s.Reached.IsZero():
		return j.Say(failed, s.Source, s.Fault.In(j.Language))
	}
	return j.Say(failedOld, s.Source, s.Fault.In(j.Language), j.Moment(s.Reached))
}

// current makes the events fresh if it can, and returns what to say of the sources.
func (j *job) current(ctx context.Context) (warnings []string, err error) {
	states, err := j.refresh(ctx, false)
	for _, s := range states {
		if !s.works() {
			warnings = append(warnings, j.trouble(s))
		}
	}
	if err == nil && !slices.ContainsFunc(states, func(s state) bool { return !s.Reached.IsZero() }) {
		err = noData.Err(strings.Join(warnings, "\n"))
	}
	return warnings, err
}
