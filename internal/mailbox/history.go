package mailbox

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"
	"time"

	"pinza/internal/chat"
	"pinza/internal/store"
	"pinza/internal/text"
)

// Retention is how long the record of a message or a delivery is kept.
const Retention = 30 * 24 * time.Hour

// Prune forgets what ended before the retention period. It looks only at rows
// older than the first that is young enough, so it costs what it deletes. The
// newest row stays, since its id must not be given out again. An unsent reply
// stays too, unless it is for an HTTP client, which can no longer ask for it.
func (in Inbox) Prune(now time.Time) {
	cutoff := now.Add(-Retention).UnixMilli()
	in.DB.Later(func(tx *store.Tx) error {
		err := tx.Exec(`DELETE FROM inbox WHERE outcome IS NOT NULL AND id < (SELECT id FROM inbox WHERE received_at >= ? ORDER BY id LIMIT 1)`, cutoff)
		if err != nil {
			return err
		}
		return tx.Exec(`DELETE FROM outbox WHERE (state != 'pending' OR channel = ?)
			AND id < (SELECT id FROM outbox WHERE created_at >= ? ORDER BY id LIMIT 1)`, chat.HTTP, cutoff)
	})
}

// Overheard returns the latest messages of a session that were not meant for
// its agent and came between two items, the newest first.
func (in Inbox) Overheard(ctx context.Context, session string, after, before int64, limit int) ([]Item, error) {
	return store.All(ctx, in.DB, func(row store.Row, item *Item) error {
		return row.Scan(store.JSON{V: &item.Message}, store.JSON{V: &item.Reply})
	}, `SELECT message, reply FROM inbox WHERE overheard = ? AND id > ? AND id < ? ORDER BY id DESC LIMIT ?`, session, after, before, limit)
}

// An Event is what became of a message that came in, or of one that was sent
// in answer to none.
type Event struct {
	ID        string    `json:"id"`
	Time      time.Time `json:"time"`
	Outcome   string    `json:"outcome"`
	Reason    string    `json:"reason"`
	Delivery  string    `json:"delivery,omitempty"` // of the reply, if it had one
	Chat      string    `json:"chat"`
	Sender    string    `json:"sender,omitempty"`
	MessageID string    `json:"messageId,omitempty"` // the channel's own
	Agent     string    `json:"agent,omitempty"`
	Text      string    `json:"text"` // its start
}

// SentPrefix sets the ids of letters apart from those of inbox items.
const SentPrefix = "out-"

// An EventFilter picks events.
type EventFilter struct {
	ID     string // only this one
	Agent  string // only its own
	Before *Event // only those listed after it
	Limit  int
}

// A span is the ids of one table that a filter allows. It is empty if low is above high.
type span struct{ low, high int64 }

func parseEventID(id string) (n int64, isLetter bool) {
	digits, isLetter := strings.CutPrefix(id, SentPrefix)
	n, _ = strconv.ParseInt(digits, 10, 64)
	return n, isLetter
}

func (in Inbox) spans(ctx context.Context, f EventFilter) (items, letters span, err error) {
	items, letters = span{0, math.MaxInt64}, span{0, math.MaxInt64}
	none := span{1, 0}
	switch n, isLetter := parseEventID(f.ID); {
	case isLetter:
		return none, span{n, n}, nil
	case f.ID != "":
		return span{n, n}, none, nil
	case f.Before == nil:
		return items, letters, nil
	}
	// Within one millisecond, items are listed before letters.
	_, err = store.Get(ctx, in.DB, []any{&items.high, &letters.high}, `SELECT `+firstSince("inbox", "received_at", "?1")+` - 1, `+
		firstSince("outbox", "created_at", "?1 + 1")+` - 1`, f.Before.Time.UnixMilli())
	if n, isLetter := parseEventID(f.Before.ID); isLetter {
		letters.high = n - 1
	} else {
		items.high = n - 1
	}
	return items, letters, err
}

// Events returns the latest events, the newest first.
func (in Inbox) Events(ctx context.Context, f EventFilter) ([]Event, error) {
	if err := in.DB.Flush(); err != nil {
		return nil, err
	}
	items, letters, err := in.spans(ctx, f)
	if err != nil {
		return nil, err
	}
	// A minute's margin allows for a clock that was set back.
	events, err := store.All(ctx, in.DB, scanItem, `
		WITH recent AS MATERIALIZED (SELECT * FROM inbox WHERE id BETWEEN ?1 AND ?2 AND ?3 IN ('', message ->> 'agent') ORDER BY id DESC LIMIT ?4),
		letters AS MATERIALIZED (SELECT inbox_id, state, reason, min(state) FROM outbox
			WHERE id >= `+firstSince("outbox", "created_at", "(SELECT min(received_at) - 60000 FROM recent)")+`
			AND inbox_id BETWEEN (SELECT min(coalesce(joined, id)) FROM recent) AND ?2 GROUP BY inbox_id)
		SELECT id, received_at, message, coalesce(outcome, 'pending'), coalesce(recent.reason, ''), reply, coalesce(joined, 0),
			coalesce(state, ''), coalesce(letters.reason, '')
		FROM recent LEFT JOIN letters ON inbox_id = coalesce(joined, id) ORDER BY id DESC`, items.low, items.high, f.Agent, f.Limit)
	if err != nil || f.Agent != "" {
		return events, err
	}
	var since int64 // an older letter would not make the page
	if len(events) == f.Limit && f.Limit > 0 {
		since = events[len(events)-1].Time.UnixMilli()
	}
	sent, err := store.All(ctx, in.DB, scanLetter, `SELECT id, created_at, channel, account, chat, thread, text, state, reason FROM outbox
		WHERE inbox_id IS NULL AND id BETWEEN max(?1, `+firstSince("outbox", "created_at", "?4")+`) AND ?2 ORDER BY id DESC LIMIT ?3`, letters.low, letters.high, f.Limit, since)
	events = append(events, sent...)
	slices.SortStableFunc(events, func(a, b Event) int { return b.Time.Compare(a.Time) })
	return events[:min(len(events), f.Limit)], err
}

func scanItem(row store.Row, e *Event) error {
	var m chat.Message
	var reply chat.Reply
	var joined int64
	var trouble string
	err := row.Scan(&e.ID, store.Millis{T: &e.Time}, store.JSON{V: &m}, &e.Outcome, &e.Reason, store.JSON{V: &reply}, &joined, &e.Delivery, &trouble)
	e.Chat, e.Sender, e.Agent = m.From.String(), m.Sender.ID, m.Agent
	e.MessageID, e.Text = m.Post.ID, text.Line(m.Text, 80)
	switch {
	case e.Outcome == Pending:
		e.Reason = "waiting for its turn, or being answered"
	case e.Reason != "":
	case joined != 0:
		e.Reason = fmt.Sprint("together with message ", joined)
	case reply.Model != "":
		e.Reason = "by " + reply.Model
	default:
		e.Reason = "by a command"
	}
	if m.From.Remote() {
		e.delivered(trouble)
	}
	return err
}

func scanLetter(row store.Row, e *Event) error {
	var to chat.Address
	var trouble string
	err := row.Scan(&e.ID, store.Millis{T: &e.Time}, &to.Channel, &to.Account, &to.Chat, &to.Thread, &e.Text, &e.Delivery, &trouble)
	e.ID, e.Chat, e.Text = SentPrefix+e.ID, to.String(), text.Line(e.Text, 80)
	e.Outcome, e.Reason = e.Delivery, "sent on request"
	e.delivered(trouble)
	return err
}

// delivered lets a reply that did not arrive overrule the outcome of its turn.
func (e *Event) delivered(trouble string) {
	switch e.Delivery {
	case Failed:
		e.Outcome, e.Reason = Failed, "failed to deliver: "+trouble
	case Pending:
		e.Outcome = Pending
		e.Reason = "not delivered yet: " + cmp.Or(trouble, "it waits in the outbox")
	}
}

// Since returns the items that came from a time on, oldest first, with the
// replies of those that have ended. It reads no older row but one.
func (in Inbox) Since(ctx context.Context, t time.Time) ([]Item, error) {
	return store.All(ctx, in.DB, func(row store.Row, item *Item) error {
		return row.Scan(&item.ID, &item.Lane, store.JSON{V: &item.Message}, store.JSON{V: &item.Reply})
	}, `SELECT id, lane, message, reply FROM inbox
		WHERE id > coalesce((SELECT id FROM inbox WHERE received_at < ? ORDER BY id DESC LIMIT 1), 0) ORDER BY id`, t.UnixMilli())
}
