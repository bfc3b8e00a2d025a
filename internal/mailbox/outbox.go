package mailbox

import (
	"context"
	"time"

	"pinza/internal/chat"
	"pinza/internal/store"
)

// An Outbox holds each reply from its commit until someone has received it.
type Outbox struct{ DB *store.DB }

// A Letter is a message that waits in the outbox.
type Letter struct {
	ID      int64        `json:"-"`
	Answers int64        `json:"answers"` // the inbox item, or 0
	To      chat.Address `json:"-"`
	// Key, unless empty, makes posting the letter again do nothing.
	Key  string    `json:"-"`
	Text string    `json:"text"`
	Time time.Time `json:"time"`

	Plain   bool              `json:"-"` // Text is not Markdown
	Files   []chat.Attachment `json:"-"`
	ReplyTo chat.Original     `json:"-"`
	Draft   string            `json:"-"` // a message to replace with the first part
	Sent    int               `json:"-"` // how many of its parts have been
	Buttons []chat.Button     `json:"-"`
}

// extras is the stored form of what few letters have.
type extras struct {
	Plain   bool              `json:"plain,omitempty"`
	Files   []chat.Attachment `json:"files,omitempty"`
	ReplyTo chat.Original     `json:"replyTo,omitzero"`
	Draft   string            `json:"draft,omitempty"`
	Buttons []chat.Button     `json:"buttons,omitempty"`
}

// The states of a letter.
const (
	Pending = "pending"
	Sent    = "sent"
	Failed  = "failed"
)

// A Delivery is how far a letter has come.
type Delivery struct {
	ID     int64  `json:"id"`
	State  string `json:"state"`
	Reason string `json:"reason,omitempty"` // the last error
}

// Enqueue puts a letter in the outbox as part of another write, and sets its ID,
// which is 0 if its key was taken. After the commit, give it to the courier.
func Enqueue(tx *store.Tx, l *Letter) (err error) {
	l.Time = time.Now()
	l.ID, err = tx.Insert(`INSERT INTO outbox (inbox_id, key, channel, account, chat, thread, text, extras, created_at)
		VALUES (nullif(?, 0), nullif(?, ''), ?, ?, ?, ?, ?, ?, ?) ON CONFLICT DO NOTHING`,
		l.Answers, l.Key, l.To.Channel, l.To.Account, l.To.Chat, l.To.Thread, l.Text,
		store.JSON{V: extras{l.Plain, l.Files, l.ReplyTo, l.Draft, l.Buttons}}, l.Time.UnixMilli())
	return err
}

// Put stores a letter, together with also unless that is nil. If its key was
// taken it does neither, and returns what became of that letter.
func (o Outbox) Put(l *Letter, also func(*store.Tx) error) (d Delivery, fresh bool, err error) {
	err = o.DB.Write(func(tx *store.Tx) error {
		if err := Enqueue(tx, l); err != nil {
			return err
		}
		d = Delivery{ID: l.ID, State: Pending}
		if fresh = l.ID != 0; !fresh {
			_, err := store.Get(context.Background(), tx, []any{&d.ID, &d.State, &d.Reason}, `SELECT id, state, reason FROM outbox WHERE key = ?`, l.Key)
			return err
		}
		if also == nil {
			return nil
		}
		return also(tx)
	})
	return d, fresh, err
}

// Unsent returns the letters that wait for a messaging channel, oldest first.
func (o Outbox) Unsent(ctx context.Context) ([]Letter, error) {
	return store.All(ctx, o.DB, func(row store.Row, l *Letter) error {
		var e extras
		err := row.Scan(&l.ID, &l.To.Channel, &l.To.Account, &l.To.Chat, &l.To.Thread, &l.Text, store.JSON{V: &e}, store.Millis{T: &l.Time}, &l.Sent)
		l.Plain = e.Plain
		l.Files = e.Files
		l.ReplyTo = e.ReplyTo
		l.Draft = e.Draft
		l.Buttons = e.Buttons
		return err
	}, `SELECT id, channel, account, chat, thread, text, extras, created_at, parts_sent FROM outbox INDEXED BY outbox_pending
		WHERE state = 'pending' AND channel NOT IN (?, ?) ORDER BY id`, chat.Terminal, chat.HTTP)
}

// Record notes how many of a letter's parts have been sent, and its state.
func (o Outbox) Record(d Delivery, parts int) error {
	return o.DB.Write(func(tx *store.Tx) error {
		return tx.Exec(`UPDATE outbox SET parts_sent = ?, state = ?, reason = ?, settled_at = ? WHERE id = ?`,
			parts, d.State, d.Reason, time.Now().UnixMilli(), d.ID)
	})
}

// SentDuring returns the texts that an item's turn has posted to a chat.
func (o Outbox) SentDuring(ctx context.Context, item int64, to chat.Address) ([]string, error) {
	return store.All(ctx, o.DB, func(row store.Row, text *string) error { return row.Scan(text) },
		`SELECT text FROM outbox WHERE inbox_id = ? AND channel = ? AND chat = ? AND state != 'failed'`, item, to.Channel, to.Chat)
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
			WHERE state = 'pending' AND channel = ? AND account = ? AND chat = ? AND coalesce(inbox_id, 0) = ?`,
			time.Now().UnixMilli(), to.Channel, to.Account, to.Chat, answers)
	})
}

// Count returns how many replies are still to be delivered. One whose HTTP
// client has left is not: it is only kept in case the client asks again.
func (o Outbox) Count(ctx context.Context) (n int, err error) {
	if err = o.DB.Flush(); err == nil {
		_, err = store.Get(ctx, o.DB, []any{&n}, `SELECT count(*) FROM outbox WHERE state = 'pending' AND channel != ?`, chat.HTTP)
	}
	return n, err
}

// Deliveries returns how far the letters have come whose keys start with prefix.
func Deliveries(q store.Querier, prefix string) ([]Delivery, error) {
	return store.All(context.Background(), q, func(row store.Row, d *Delivery) error { return row.Scan(&d.ID, &d.State, &d.Reason) },
		`SELECT id, state, reason FROM outbox WHERE key >= ?1 AND key < ?1 || char(0x10ffff) ORDER BY id`, prefix)
}
