package decks

import (
	"cmp"
	"context"
	"net/http"
	"slices"
	"strings"
	"sync"
	"time"

	"pinza/internal/lang"
	"pinza/internal/pack"
	"pinza/internal/store"
)

const (
	settled     = 36 * time.Hour     // after its start, a tournament's results no longer change
	overlap     = 7 * 24 * time.Hour // results are listed late
	retryAfter  = 10 * time.Minute
	maxFailures = 3 // in a row, and the service is taken to be down
)

// A Coverage says how much of a format's last 60 days is stored.
type Coverage struct {
	Listed  time.Time  `json:"listed,omitzero"`  // when all its tournaments were last found
	Tried   time.Time  `json:"tried,omitzero"`   // when a fetch last came to its end
	Fault   pack.Fault `json:"error,omitempty"`  // of that fetch
	Known   int        `json:"knownTournaments"` // in the 60 days
	Pending int        `json:"pending"`          // of those, not fetched yet
	Changed int64      `json:"-"`
}

func (c Coverage) partial() bool { return c.Listed.IsZero() || c.Pending > 0 }

func (a Analyst) coverage(ctx context.Context, format string) (c Coverage, err error) {
	if _, err = pack.Recall(ctx, a.DB, "decks "+format, &c); err == nil {
		now := time.Now()
		_, err = store.Get(ctx, a.DB, []any{&c.Known, &c.Pending, &c.Changed}, `SELECT count(*), count(*) - count(fetched_at), coalesce(max(fetched_at), 0)
			FROM deck_tournaments WHERE format = ? AND held_at BETWEEN ? AND ?`, format, now.Add(-2*period).UnixMilli(), now.UnixMilli())
	}
	return c, err
}

// start fetches in the background, and returns what is closed when that ends.
func (a Analyst) start() <-chan struct{} {
	return a.Background.Start("decks", func(ctx context.Context) {
		var fetching sync.WaitGroup
		for _, format := range a.formats() {
			fetching.Go(func() {
				c, err := a.coverage(ctx, format)
				if err == nil {
					err = a.fetch(ctx, format, &c)
				}
				if ctx.Err() == nil {
					c.Tried, c.Fault = time.Now(), pack.FaultOf(err)
					_ = pack.Note(a.DB, "decks "+format, c) // then the next report fetches again
				}
			})
		}
		fetching.Wait()
	})
}

// freshen starts a fetch if one is due, and gives a short one the time to end.
func (a Analyst) freshen(ctx context.Context) error {
	if a.formats() == nil {
		return pack.ErrAllOff
	}
	for _, format := range a.formats() {
		c, err := a.coverage(ctx, format)
		if err != nil {
			return err
		}
		if age := time.Since(c.Tried); age < retryAfter || age < freshFor && c.Fault == "" {
			continue
		}
		select {
		case <-a.start():
		case <-ctx.Done():
		case <-time.After(3 * time.Second):
		}
		break
	}
	return ctx.Err()
}

// fetch stores each tournament by itself, newest first, so that it can stop anywhere.
func (a Analyst) fetch(ctx context.Context, format string, c *Coverage) (err error) {
	from := a.cityLeagues()
	if format == standard {
		if from, err = a.limitless(ctx); err != nil {
			return err
		}
	}
	now := time.Now()
	err = from.tournaments(ctx, now.Add(-2*period-time.Hour), func(found []tournament) (bool, error) {
		return len(found) == 0 || found[len(found)-1].held.After(c.Listed.Add(-overlap)), a.enlist(format, found)
	})
	if err != nil {
		return err
	}
	c.Listed = now
	due, err := store.All(ctx, a.DB, func(row store.Row, t *tournament) error { return row.Scan(&t.id, store.Millis{T: &t.held}) },
		`SELECT id, held_at FROM deck_tournaments WHERE format = ?1 AND held_at BETWEEN ?2 AND ?3
		AND (fetched_at IS NULL OR fetched_at < held_at + ?4 AND (entries = 0 OR ?3 > held_at + ?4)) ORDER BY held_at DESC`,
		format, now.Add(-2*period-time.Hour).UnixMilli(), now.UnixMilli(), settled.Milliseconds())
	if err = cmp.Or(err, pack.Note(a.DB, "decks "+format, c)); err != nil {
		return err
	}
	return a.fetchResults(ctx, from, due)
}

func (a Analyst) fetchResults(ctx context.Context, from source, due []tournament) (failure error) {
	inARow := 0
	for _, t := range due {
		entries, err := from.results(ctx, t)
		if status := pack.Status(err); err == nil || status == http.StatusNotFound || status == http.StatusGone {
			inARow = 0
			failure = cmp.Or(failure, a.keep(t, entries))
			continue
		}
		failure = cmp.Or(failure, err)
		inARow++
		if inARow == maxFailures {
			break
		}
	}
	return failure
}

func (a Analyst) enlist(format string, found []tournament) error {
	return a.DB.Write(func(tx *store.Tx) error {
		for _, t := range found {
			if err := tx.Exec(`INSERT INTO deck_tournaments (id, format, name, held_at) VALUES (?1, ?2, ?3, ?4)
				ON CONFLICT DO UPDATE SET held_at = ?4 WHERE held_at != ?4`, t.id, format, t.name, t.held.UnixMilli()); err != nil {
				return err
			}
		}
		// Only recent lists are asked for, and they are most of the bytes.
		return tx.Exec(`DELETE FROM deck_lists WHERE tournament IN (SELECT id FROM deck_tournaments WHERE format = ? AND held_at < ?)`, format, time.Now().Add(-2*period).UnixMilli())
	})
}

// keep replaces a tournament's results, but never with nothing.
func (a Analyst) keep(t tournament, entries []entry) error {
	return a.DB.Write(func(tx *store.Tx) error {
		err := tx.Exec(`UPDATE deck_tournaments SET fetched_at = ?1, entries = iif(?2 > 0, ?2, entries) WHERE id = ?3`, time.Now().UnixMilli(), len(entries), t.id)
		if len(entries) > 0 {
			err = cmp.Or(err, tx.Exec(`DELETE FROM deck_entries WHERE tournament = ?`, t.id), tx.Exec(`DELETE FROM deck_lists WHERE tournament = ?`, t.id))
		}
		for i, e := range entries {
			err = cmp.Or(err, tx.Exec(`INSERT INTO deck_entries VALUES (?, ?, ?, ?, nullif(?, 0), ?, ?, ?)`, t.id, i, e.deck, cmp.Or(e.name, e.deck), e.place, e.wins, e.losses, e.ties))
			if e.list != "" && e.deck != "" && e.place > 0 {
				err = cmp.Or(err, tx.Exec(`INSERT INTO deck_lists VALUES (?1, ?2, ?3, ?4) ON CONFLICT DO UPDATE SET place = ?3, list = ?4 WHERE ?3 < place`, e.deck, t.id, e.place, e.list))
			}
		}
		return err
	})
}

var (
	progress = lang.Phrase{EN: "%s: %d of %d tournaments", ES: "%s: %d de %d torneos"}
	goesOn   = lang.Phrase{EN: "The fetch goes on in the background.", ES: "La descarga sigue en segundo plano."}
)

// fetchNow follows the fetch to its end for a shell. A chat is told how far it is.
func (a Analyst) fetchNow(ctx context.Context, call *pack.Call) (pack.Result, error) {
	if !call.Caller.Owner {
		return pack.Result{}, pack.ErrOwnerOnly
	}
	if a.formats() == nil {
		return pack.Result{}, pack.ErrAllOff
	}
	done, told := a.start(), ""
	for {
		ended := false
		select {
		case <-ctx.Done():
			return pack.Result{}, context.Cause(ctx)
		case <-done:
			ended = true
		case <-time.After(time.Second):
		}
		result, err := a.progress(ctx, call, ended)
		switch {
		case ended || err != nil:
			return result, err
		case !call.Shell:
			result.Text += "\n" + call.Say(goesOn)
			return result, nil
		case result.Text != told:
			told = result.Text
			call.Progress(strings.ReplaceAll(told, "\n", "; ") + a.waiting(ctx, call))
		}
	}
}

var rateLimited = lang.Phrase{EN: " (the rate limit allows more at %s)", ES: " (el límite de peticiones permite seguir a las %s)"}

func (a Analyst) waiting(ctx context.Context, call *pack.Call) string {
	if from, err := a.limitless(ctx); err == nil && time.Until(from.next()) > 5*time.Second {
		return call.Say(rateLimited, from.next().In(call.Now.Location()).Format(time.TimeOnly))
	}
	return ""
}

func (a Analyst) progress(ctx context.Context, call *pack.Call, ended bool) (pack.Result, error) {
	lines, data := []string{}, map[string]Coverage{}
	for _, format := range a.formats() {
		c, err := a.coverage(ctx, format)
		if err != nil {
			return pack.Result{}, err
		}
		line := call.Say(progress, call.Say(formatNames[format]), c.Known-c.Pending, c.Known)
		if ended && c.Fault != "" {
			line += " ⚠️ " + c.Fault.In(call.Language)
		}
		lines = append(lines, line)
		data[format] = c
	}
	failed := !slices.ContainsFunc(a.formats(), func(format string) bool { return data[format].Fault == "" })
	return pack.Result{Text: strings.Join(lines, "\n"), Data: data, Failed: ended && failed}, nil
}
