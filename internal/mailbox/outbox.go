package mailbox

import (
	"context"
	"time"

	"pinza/internal/chat"
	"pinza/internal/store"
)

// An Outbox holds each reply from its commit until someone has received it.
type Outbox struct{ DB *store.DB }

// A Letter is a reply that waits in the outbox.
type Letter struct {
	Answers int64     `json:"answers"` // the inbox item
	Text    string    `json:"text"`
	Time    time.Time `json:"time"`
}

func enqueue(tx *store.Tx, answers int64, to chat.Address, text string) error {
	if text == "" {
		return nil
	}
	return tx.Exec(`INSERT INTO outbox (inbox_id, channel, account, chat, thread, text, created_at) VALUES (?, ?, ?, ?, ?, ?, ?)`,
		answers, to.Channel, to.Account, to.Chat, to.Thread, text, time.Now().UnixMilli())
}

// Waiting returns the replies that a chat has not received, oldest first.
func (o Outbox) Waiting(ctx context.Context, to chat.Address) ([]Letter, error) {
	if err := o.DB.Flush(); err != nil {
		return nil, err
	}
	return store.All(ctx, o.DB, func(row store.Row, l *Letter) error {
		return row.Scan(&l.Answers, &l.Text, store.Millis{T: &l.Time})
	}, `SELECT coalesce(inbox_id, 0), text, created_at FROM outbox
		WHERE state = 'pending' AND channel = ? AND account = ? AND chat = ? ORDER BY id`, to.Channel, to.Account, to.Chat)
}

// Collected records that a waiting caller was handed the reply to an inbox
// item. A crash may lose the record, and then the reply is offered again.
func (o Outbox) Collected(to chat.Address, answers int64) {
	o.DB.Later(func(tx *store.Tx) error {
		return tx.Exec(`UPDATE outbox SET state = 'sent', settled_at = ?
			WHERE state = 'pending' AND channel = ? AND account = ? AND chat = ? AND inbox_id = ?`,
			time.Now().UnixMilli(), to.Channel, to.Account, to.Chat, answers)
	})
}

// Count returns how many replies nobody has received.
func (o Outbox) Count(ctx context.Context) (n int, err error) {
	if err = o.DB.Flush(); err == nil {
		_, err = store.Get(ctx, o.DB, []any{&n}, `SELECT count(*) FROM outbox WHERE state = 'pending'`)
	}
	return n, err
}
