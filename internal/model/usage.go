package model

import (
	"cmp"
	"context"
	"time"

	"pinza/internal/chat"
	"pinza/internal/store"
)

// A Tag says whom a call served.
type Tag struct {
	Agent, Session string
	Purpose        string // such as "chat" or "compaction"
	Skill, Job     string
}

// A Record is one call, successful or not.
type Record struct {
	Tag
	Purse    string
	Time     time.Time
	Duration time.Duration
	Model    Info
	Usage    chat.Usage
	Charged  float64 // against dollar caps, which guess at an unknown price
	Error    string
}

// of returns what usage costs. Cached tokens with no price of their own cost as others do.
func (p Price) of(u chat.Usage) float64 {
	return (float64(u.Input-u.Cached-u.CacheWrite)*p.Input + float64(u.Cached)*cmp.Or(p.CacheRead, p.Input) +
		float64(u.CacheWrite)*cmp.Or(p.CacheWrite, p.Input) + float64(u.Output)*p.Output) / 1e6
}

func (r Record) insert(tx *store.Tx) error {
	var cost, saved *float64 // nil where the price is unknown, which is not the same as free
	u := r.Usage
	if price := r.Model.Price; price != nil {
		cost = new(price.of(u))
		saved = new(price.of(chat.Usage{Input: u.Input, Output: u.Output}) - price.of(u))
	}
	return tx.Exec(`INSERT INTO usage (time, agent, session, purpose, skill, job, purse, model, input, output, cached, cache_write, estimated,
		cost_usd, saved_usd, charged_usd, duration_ms, error) VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)`,
		r.Time.UnixMilli(), r.Agent, r.Session, r.Purpose, r.Skill, r.Job, r.Purse, r.Model.Ref(), u.Input, u.Output, u.Cached, u.CacheWrite, u.Estimated,
		cost, saved, r.Charged, r.Duration.Milliseconds(), r.Error)
}

// A Ledger reads the records of use. A Budget writes them.
type Ledger struct{ DB *store.DB }

// A Sum adds up calls.
type Sum struct {
	Calls int `json:"calls"`
	chat.Usage
	// CostUSD is that of the calls whose price is known, or nil if none's is.
	// Unpriced counts the others, and SavedUSD is what the cache took off.
	CostUSD  *float64 `json:"costUsd"`
	Unpriced int      `json:"unpricedCalls"`
	SavedUSD float64  `json:"cacheSavedUsd"`
}

const (
	sums = `count(*), coalesce(sum(input), 0), coalesce(sum(output), 0), coalesce(sum(cached), 0), coalesce(sum(cache_write), 0), coalesce(max(estimated), 0),
		iif(count(*), sum(cost_usd), 0.0), count(*) FILTER (WHERE cost_usd IS NULL AND input > 0), total(saved_usd)`
	// inPurse picks a purse and those within it. "0" follows "/".
	inPurse = `purse != '' AND purse >= ?1 AND purse < ?1 || '0' AND (purse = ?1 OR purse >= ?1 || '/')`
)

func (s *Sum) columns() []any {
	return []any{&s.Calls, &s.Input, &s.Output, &s.Cached, &s.CacheWrite, &s.Estimated, &s.CostUSD, &s.Unpriced, &s.SavedUSD}
}

// Spent sums the calls that were charged to a purse.
func (l Ledger) Spent(ctx context.Context, purse string) (s Sum, err error) {
	if err = l.DB.Flush(); err == nil {
		_, err = store.Get(ctx, l.DB, s.columns(), `SELECT `+sums+` FROM usage WHERE `+inPurse, purse)
	}
	return s, err
}

// A Total sums the calls to one model.
type Total struct {
	Model string `json:"model"`
	Sum
}

// Totals sums the calls since a time, of one session or, if it is empty, of all.
func (l Ledger) Totals(ctx context.Context, since time.Time, session string) ([]Total, error) {
	if err := l.DB.Flush(); err != nil {
		return nil, err
	}
	return store.All(ctx, l.DB, func(row store.Row, t *Total) error { return row.Scan(append(t.columns(), &t.Model)...) },
		`SELECT `+sums+`, model FROM usage WHERE time >= ?1 AND (?2 = '' OR session = ?2) GROUP BY model ORDER BY model`, since.UnixMilli(), session)
}

// A Share sums the calls of one agent, model, skill, job or purpose.
type Share struct {
	Name string `json:"name"`
	Sum
}

// A Breakdown is a period's use, with the dearest first in each list.
type Breakdown struct {
	Since    time.Time `json:"since"`
	Total    Sum       `json:"total"`
	Agents   []Share   `json:"agents"`
	Models   []Share   `json:"models"`
	Skills   []Share   `json:"skills"`
	Jobs     []Share   `json:"jobs"`
	Purposes []Share   `json:"purposes"`
}

// Breakdown sums the calls since a time, of one agent or, if it is empty, of all.
func (l Ledger) Breakdown(ctx context.Context, since time.Time, agent string) (b Breakdown, err error) {
	const period = ` FROM usage WHERE time >= ?1 AND ?2 IN ('', agent)`
	b.Since = since
	if err = l.DB.Flush(); err == nil {
		_, err = store.Get(ctx, l.DB, b.Total.columns(), `SELECT `+sums+period, since.UnixMilli(), agent)
	}
	for column, shares := range map[string]*[]Share{"agent": &b.Agents, "model": &b.Models, "skill": &b.Skills, "job": &b.Jobs, "purpose": &b.Purposes} {
		if err == nil {
			*shares, err = store.All(ctx, l.DB, func(row store.Row, s *Share) error { return row.Scan(append(s.columns(), &s.Name)...) },
				`SELECT `+sums+`, `+column+` AS name`+period+` AND name != '' GROUP BY name ORDER BY total(cost_usd) DESC, sum(input + output) DESC LIMIT 100`, since.UnixMilli(), agent)
		}
	}
	return b, err
}
