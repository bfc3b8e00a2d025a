package model

import (
	"context"
	"time"

	"pinza/internal/chat"
	"pinza/internal/store"
)

// A Tag says whom a call served.
type Tag struct {
	Agent, Session string
	Purpose        string // such as "chat" or "compaction"
}

// A Record is one call, successful or not.
type Record struct {
	Tag
	Time     time.Time
	Duration time.Duration
	Model    Info
	Usage    chat.Usage
	Error    string
}

// cost is nil where the price is unknown, which is not the same as free.
func (r Record) cost() *float64 {
	price, u := r.Model.Price, r.Usage
	if price == nil {
		return nil
	}
	return new((float64(u.Input-u.Cached)*price.Input + float64(u.Cached)*price.CacheRead + float64(u.Output)*price.Output) / 1e6)
}

// A Ledger stores records of use.
type Ledger struct{ DB *store.DB }

// Record stores r with the next commit: that of the answer that it paid for.
func (l Ledger) Record(r Record) {
	l.DB.Later(func(tx *store.Tx) error {
		return tx.Exec(`INSERT INTO usage (time, agent, session, purpose, model, input, output, cached, estimated, cost_usd, duration_ms, error)
			VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)`,
			r.Time.UnixMilli(), r.Agent, r.Session, r.Purpose, r.Model.Ref(), r.Usage.Input, r.Usage.Output,
			r.Usage.Cached, r.Usage.Estimated, r.cost(), r.Duration.Milliseconds(), r.Error)
	})
}

// A Total sums the calls to one model.
type Total struct {
	Model string `json:"model"`
	Calls int    `json:"calls"`
	chat.Usage
	CostUSD *float64 `json:"costUsd"` // nil: unknown
}

// Totals sums the calls since a time, of one session or, if it is empty, of all.
func (l Ledger) Totals(ctx context.Context, since time.Time, session string) ([]Total, error) {
	if err := l.DB.Flush(); err != nil {
		return nil, err
	}
	return store.All(ctx, l.DB, func(row store.Row, t *Total) error {
		return row.Scan(&t.Model, &t.Calls, &t.Input, &t.Output, &t.Cached, &t.Estimated, &t.CostUSD)
	}, `SELECT model, count(*), sum(input), sum(output), sum(cached), max(estimated), sum(cost_usd)
		FROM usage WHERE time >= ?1 AND (?2 = '' OR session = ?2) GROUP BY model ORDER BY model`, since.UnixMilli(), session)
}
