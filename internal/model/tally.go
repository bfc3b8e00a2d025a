package model

import (
	"context"
	"time"

	"pinza/internal/store"
)

// A Tally sums calls that are alike.
type Tally struct {
	Agent, Model          string
	Failed                bool
	Calls                 int
	Input, Output, Cached int
	USD, Seconds          float64
}

// Since sums the calls after an id, and returns the id to go on from.
func (l Ledger) Since(ctx context.Context, after int64) ([]Tally, int64, error) {
	tallies, err := store.All(ctx, l.DB, func(row store.Row, t *Tally) error {
		var last int64
		err := row.Scan(&t.Agent, &t.Model, &t.Failed, &t.Calls, &t.Input, &t.Output, &t.Cached, &t.USD, &t.Seconds, &last)
		after = max(after, last)
		return err
	}, `SELECT agent, model, error != '', count(*), sum(input), sum(output), sum(cached), total(cost_usd), total(duration_ms) / 1000, max(id)
		FROM usage WHERE id > ? GROUP BY 1, 2, 3`, after)
	return tallies, after, err
}

// Failing returns the error of a provider's latest calls, if there have been
// three since a time and none of them reached a model.
func (l Ledger) Failing(ctx context.Context, provider string, since time.Time) (reason string, err error) {
	_, err = store.Get(ctx, l.DB, []any{&reason}, `SELECT max(error) FROM (SELECT error FROM usage WHERE time >= ? AND instr(model, ? || '/') = 1
		ORDER BY time DESC LIMIT 3) HAVING sum(error IN (?, ?, ?, ?, ?)) = 3`,
		since.UnixMilli(), provider, string(Unreachable), string(Unavailable), string(Silent), string(Denied), string(Billing))
	return reason, err
}

// Prune deletes the records from before a time, but never the newest, whose id must not be given out again.
func (l Ledger) Prune(before time.Time) error {
	return l.DB.Write(func(tx *store.Tx) error {
		return tx.Exec(`DELETE FROM usage WHERE time < ? AND id < (SELECT max(id) FROM usage)`, before.UnixMilli())
	})
}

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
