package mailbox

import (
	"context"

	"pinza/internal/store"
)

// Enqueue puts a letter in the outbox as part of another write, and sets its ID,
// which is 0 if its key was taken. After the commit, give it to the courier.
func Enqueue(tx *store.Tx, l *Letter) error { return enqueue(tx, l) }

// Deliveries returns how far the letters have come whose keys start with prefix.
func Deliveries(q store.Querier, prefix string) ([]Delivery, error) {
	return store.All(context.Background(), q, func(row store.Row, d *Delivery) error { return row.Scan(&d.ID, &d.State, &d.Reason) },
		`SELECT id, state, reason FROM outbox WHERE key >= ?1 AND key < ?1 || char(0x10ffff) ORDER BY id`, prefix)
}
