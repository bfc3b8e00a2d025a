package mailbox

import (
	"context"
	"time"

	"pinza/internal/store"
)

// Since returns the items that came from a time on, oldest first, with the
// replies of those that have ended. It reads no older row but one.
func (in Inbox) Since(ctx context.Context, t time.Time) ([]Item, error) {
	return store.All(ctx, in.DB, func(row store.Row, item *Item) error {
		return row.Scan(&item.ID, &item.Lane, store.JSON{V: &item.Message}, store.JSON{V: &item.Reply})
	}, `SELECT id, lane, message, reply FROM inbox
		WHERE id > coalesce((SELECT id FROM inbox WHERE received_at < ? ORDER BY id DESC LIMIT 1), 0) ORDER BY id`, t.UnixMilli())
}
