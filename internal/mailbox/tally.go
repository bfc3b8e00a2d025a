package mailbox

import (
	"context"
	"time"

	"pinza/internal/chat"
	"pinza/internal/store"
)

// Ended visits the messages after an id that have ended, up to the first that
// has not, and returns the id to go on from.
func (in Inbox) Ended(ctx context.Context, after int64, visit func(channel, outcome string, took time.Duration)) (int64, error) {
	err := store.Each(ctx, in.DB, func(row store.Row) error {
		var channel, outcome string
		var ms int64
		err := row.Scan(&after, &channel, &outcome, &ms)
		visit(channel, outcome, time.Duration(ms)*time.Millisecond)
		return err
	}, `SELECT id, coalesce(message ->> '$.from.channel', ''), outcome, max(coalesce(finished_at - received_at, 0), 0) FROM inbox
		WHERE id > ? AND id < coalesce((SELECT min(id) FROM inbox WHERE outcome IS NULL), 1 << 62) ORDER BY id`, after)
	return after, err
}

// A Backlog is the letters that wait for one account.
type Backlog struct {
	Account chat.Address
	Letters int
	Oldest  time.Time
	// Progress is when a letter to that account was last sent or given up on, if lately.
	Progress time.Time
	Reason   string // the oldest one's last error
}

// Backlogs returns those of the accounts that have one.
func (o Outbox) Backlogs(ctx context.Context) ([]Backlog, error) {
	return store.All(ctx, o.DB, func(row store.Row, b *Backlog) error {
		return row.Scan(&b.Account.Channel, &b.Account.Account, &b.Letters, store.Millis{T: &b.Oldest}, &b.Reason, store.Millis{T: &b.Progress})
	}, `SELECT *, (SELECT max(settled_at) FROM outbox o WHERE id > (SELECT max(id) FROM outbox) - 1000 AND state != 'pending'
			AND o.channel = waiting.channel AND o.account = waiting.account)
		FROM (SELECT channel, account, count(*), min(created_at), reason FROM outbox INDEXED BY outbox_pending
			WHERE state = 'pending' AND channel NOT IN (?, ?) GROUP BY channel, account) AS waiting`, chat.Terminal, chat.HTTP)
}

// Latest returns when the newest message came. It is zero if none has.
func (in Inbox) Latest(ctx context.Context) (t time.Time, err error) {
	_, err = store.Get(ctx, in.DB, []any{store.Millis{T: &t}}, `SELECT received_at FROM inbox ORDER BY id DESC LIMIT 1`)
	return t, err
}

// MoveFiles changes a folder's name in the attachments of what is still pending.
func MoveFiles(tx *store.Tx, from, to string) error {
	if err := tx.Exec(`UPDATE inbox SET message = replace(message, ?, ?) WHERE outcome IS NULL`, from, to); err != nil {
		return err
	}
	return tx.Exec(`UPDATE outbox SET extras = replace(extras, ?, ?) WHERE state = 'pending'`, from, to)
}
