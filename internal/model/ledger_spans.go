package model

import (
	"context"
	"time"

	"pinza/internal/store"
)

// A Made call is one row of the ledger.
type Made struct {
	Time                  time.Time
	Model, Purpose, Error string
	Tokens                int
	Ms                    int64
}

// Made returns a session's calls in a span of time.
func (l Ledger) Made(ctx context.Context, session string, from, to time.Time) ([]Made, error) {
	return store.All(ctx, l.DB, func(row store.Row, m *Made) error {
		return row.Scan(store.Millis{T: &m.Time}, &m.Model, &m.Purpose, &m.Error, &m.Tokens, &m.Ms)
	}, `SELECT time, model, purpose, error, input + output, duration_ms FROM usage WHERE time BETWEEN ? AND ? AND session = ? ORDER BY time`,
		from.UnixMilli(), to.UnixMilli(), session)
}

// Cost returns what the calls in a span of time cost, and how many had no known price.
func (l Ledger) Cost(ctx context.Context, from, to time.Time) (usd float64, unpriced int, err error) {
	_, err = store.Get(ctx, l.DB, []any{&usd, &unpriced}, `SELECT total(cost_usd), count(*) FILTER (WHERE cost_usd IS NULL AND input + output > 0)
		FROM usage WHERE time >= ? AND time < ?`, from.UnixMilli(), to.UnixMilli())
	return usd, unpriced, err
}
