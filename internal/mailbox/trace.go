package mailbox

import (
	"context"
	"time"

	"pinza/internal/chat"
	"pinza/internal/store"
)

// A Passage is one message's way through the mailbox.
type Passage struct {
	Message            chat.Message
	Reply              chat.Reply
	Turn               int64 // the message whose turn answered it, which is usually itself
	Received, Finished time.Time
	Letters            []Handover
}

// A Handover is what became of one letter.
type Handover struct {
	Delivery
	Posted, Settled time.Time
}

// Passage returns a message's, or nil if there is no such message.
func (in Inbox) Passage(ctx context.Context, id string) (*Passage, error) {
	var p Passage
	found, err := store.Get(ctx, in.DB, []any{store.JSON{V: &p.Message}, store.JSON{V: &p.Reply}, &p.Turn, store.Millis{T: &p.Received}, store.Millis{T: &p.Finished}},
		`SELECT message, reply, coalesce(joined, id), received_at, finished_at FROM inbox WHERE id = ?`, id)
	if !found {
		return nil, err
	}
	p.Letters, err = store.All(ctx, in.DB, func(row store.Row, h *Handover) error {
		return row.Scan(&h.State, &h.Reason, store.Millis{T: &h.Posted}, store.Millis{T: &h.Settled})
	}, `SELECT state, reason, created_at, settled_at FROM outbox WHERE inbox_id = ? AND id >= `+firstSince("outbox", "created_at", "?"), p.Turn, p.Received.UnixMilli())
	return &p, err
}

// firstSince is SQL for the id of a table's first row from a time on. Rows are
// stored in the order of their times, so halving finds it with no index, which
// every message would have to pay for.
func firstSince(table, column, time string) string {
	at := `(SELECT ` + column + ` FROM ` + table + ` WHERE id >= (low + high) / 2 ORDER BY id LIMIT 1) < since`
	return `(WITH RECURSIVE halves (low, high, since) AS (
		SELECT 0, coalesce((SELECT max(id) FROM ` + table + `), 0) + 1, ` + time + ` UNION ALL
		SELECT iif(` + at + `, (low + high) / 2 + 1, low), iif(` + at + `, high, (low + high) / 2), since FROM halves WHERE low < high
	) SELECT max(low) FROM halves)`
}

// Unanswered returns the first message in a lane that has not ended, or nil.
func (in Inbox) Unanswered(ctx context.Context, lane string) (m *chat.Message, err error) {
	_, err = store.Get(ctx, in.DB, []any{store.JSON{V: &m}}, `SELECT message FROM inbox INDEXED BY inbox_pending WHERE outcome IS NULL AND lane = ? ORDER BY id LIMIT 1`, lane)
	return m, err
}

// Answers describes the answers that people got in a span of time.
type Answers struct {
	Answered int   `json:"answered"`
	NoModel  int   `json:"noModel"`
	MedianMs int64 `json:"medianMs"` // from a message's arrival to its stored reply
}

// Answers leaves out the turns of jobs, for which nobody waits.
func (in Inbox) Answers(ctx context.Context, from, to time.Time) (a Answers, err error) {
	_, err = store.Get(ctx, in.DB, []any{&a.Answered, &a.NoModel, &a.MedianMs}, `
		WITH answers AS MATERIALIZED (SELECT finished_at - received_at AS ms, instr(reply, '"modelCalls":0') > 0 AS free FROM inbox
			WHERE id >= `+firstSince("inbox", "received_at", "?1")+` AND id < `+firstSince("inbox", "received_at", "?2")+`
			AND outcome = 'answered' AND origin NOT GLOB 'cron*')
		SELECT count(*), coalesce(sum(free), 0), coalesce((SELECT ms FROM answers ORDER BY ms LIMIT 1 OFFSET (SELECT count(*) / 2 FROM answers)), 0) FROM answers`,
		from.UnixMilli(), to.UnixMilli())
	return a, err
}
