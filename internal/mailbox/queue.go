package mailbox

import (
	"context"
	"strings"
	"time"

	"pinza/internal/chat"
	"pinza/internal/store"
)

// An Item is a message in the inbox.
type Item struct {
	ID       int64
	Lane     string
	Message  chat.Message
	Attempts int    // 1, and one more for each restart that found it running
	Joined   int64  // the item whose turn took it in, or 0
	Draft    string // the channel's id for the reply being streamed, if one is
	Stopped  bool   // before a restart, while it waited or ran
	// Reply is set by Put if the message came before and has ended. An item that
	// is put with one ends there and then.
	Reply *chat.Reply
}

// A Queue is where the mailbox keeps its promises. Each method returns once
// its work is durable, and runs also in the same transaction.
type Queue interface {
	// Put stores new items and sets their IDs.
	Put(items []*Item) error
	// Pending returns the items that have not ended, oldest first.
	Pending(ctx context.Context) ([]Item, error)
	// Retry counts another attempt at an item.
	Retry(id int64) error
	// Stop records that items are to end without running further.
	Stop(ids []int64) error
	// Drafted records the message in which an item's reply is being streamed.
	Drafted(id int64, draft string) error
	// Progress records that a turn has taken in more items.
	Progress(head int64, joined []int64, also func(*store.Tx) error) error
	// Complete ends a turn's items and puts its reply in the outbox.
	Complete(head *Item, joined []int64, reply chat.Reply, also func(*store.Tx) error) error
}

// Inbox is the Queue in SQLite.
type Inbox struct {
	DB *store.DB
	// Posted, unless nil, gets each reply once it is in the outbox.
	Posted func(Letter)
}

func origin(m chat.Message) string {
	return strings.Join([]string{m.From.Channel, m.From.Account, m.From.Chat, m.ID}, "\x1f")
}

// Put implements Queue.
func (in Inbox) Put(items []*Item) error {
	var letters []Letter
	err := in.DB.Write(func(tx *store.Tx) error {
		for _, item := range items {
			fresh, err := insert(tx, item)
			if err == nil && fresh && item.Reply != nil {
				letters, err = finish(tx, item, nil, *item.Reply, letters)
			}
			if err != nil {
				return err
			}
		}
		return nil
	})
	return in.announce(letters, err)
}

func insert(tx *store.Tx, item *Item) (fresh bool, err error) {
	var overheard any
	if item.Message.Overheard {
		overheard = item.Message.Session
	}
	item.ID, err = tx.Insert(`INSERT INTO inbox (origin, lane, message, received_at, overheard) VALUES (?, ?, ?, ?, ?) ON CONFLICT DO NOTHING`,
		origin(item.Message), item.Lane, store.JSON{V: &item.Message}, time.Now().UnixMilli(), overheard)
	if err != nil || item.ID != 0 {
		return true, err
	}
	_, err = store.Get(context.Background(), tx, []any{&item.ID, store.JSON{V: &item.Reply}},
		`SELECT id, reply FROM inbox WHERE origin = ?`, origin(item.Message))
	return false, err
}

func (in Inbox) announce(letters []Letter, err error) error {
	for _, letter := range letters {
		if err == nil && in.Posted != nil {
			in.Posted(letter)
		}
	}
	return err
}

// Pending implements Queue.
func (in Inbox) Pending(ctx context.Context) ([]Item, error) {
	return store.All(ctx, in.DB, func(row store.Row, item *Item) error {
		return row.Scan(&item.ID, &item.Lane, store.JSON{V: &item.Message}, &item.Attempts, &item.Joined, &item.Draft, &item.Stopped)
	}, `SELECT id, lane, message, attempts, coalesce(joined, 0), coalesce(draft, ''), reason IS 'stopped' FROM inbox WHERE outcome IS NULL ORDER BY id`)
}

// Retry implements Queue.
func (in Inbox) Retry(id int64) error {
	return in.DB.Write(func(tx *store.Tx) error {
		return tx.Exec(`UPDATE inbox SET attempts = attempts + 1 WHERE id = ?`, id)
	})
}

// Stop implements Queue. The reason comes before the outcome, which is the turn's to give.
func (in Inbox) Stop(ids []int64) error {
	return in.DB.Write(func(tx *store.Tx) error {
		return tx.Exec(`UPDATE inbox SET reason = 'stopped' WHERE outcome IS NULL AND id IN (SELECT value FROM json_each(?))`, store.JSON{V: ids})
	})
}

// Drafted implements Queue.
func (in Inbox) Drafted(id int64, draft string) error {
	return in.DB.Write(func(tx *store.Tx) error {
		return tx.Exec(`UPDATE inbox SET draft = ? WHERE id = ?`, draft, id)
	})
}

// Progress implements Queue.
func (in Inbox) Progress(head int64, joined []int64, also func(*store.Tx) error) error {
	return in.DB.Write(func(tx *store.Tx) error {
		if err := join(tx, head, joined); err != nil {
			return err
		}
		return also(tx)
	})
}

func join(tx *store.Tx, head int64, joined []int64) error {
	for _, id := range joined {
		if err := tx.Exec(`UPDATE inbox SET joined = ? WHERE id = ?`, head, id); err != nil {
			return err
		}
	}
	return nil
}

// Complete implements Queue.
func (in Inbox) Complete(head *Item, joined []int64, reply chat.Reply, also func(*store.Tx) error) error {
	var letters []Letter
	err := in.Progress(head.ID, joined, func(tx *store.Tx) (err error) {
		if letters, err = finish(tx, head, joined, reply, nil); err != nil {
			return err
		}
		return also(tx)
	})
	return in.announce(letters, err)
}

// finish ends items, and appends to letters what it puts in the outbox.
func finish(tx *store.Tx, head *Item, joined []int64, reply chat.Reply, letters []Letter) ([]Letter, error) {
	for _, id := range append([]int64{head.ID}, joined...) {
		err := tx.Exec(`UPDATE inbox SET outcome = ?, reason = ?, reply = ?, finished_at = ? WHERE id = ?`,
			string(reply.Outcome), reply.Reason, store.JSON{V: &reply}, time.Now().UnixMilli(), id)
		if err != nil {
			return nil, err
		}
	}
	if reply.Text == "" && reply.Files == nil && head.Draft == "" || head.Message.From.Channel == chat.Cron {
		return letters, nil
	}
	letter := Letter{Answers: head.ID, To: head.Message.From, Text: reply.Text, Plain: reply.Plain,
		Files: reply.Files, ReplyTo: head.Message.Original(), Draft: head.Draft, Buttons: reply.Buttons}
	err := Enqueue(tx, &letter)
	return append(letters, letter), err
}
