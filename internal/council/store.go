package council

import (
	"context"
	"fmt"
	"time"

	"pinza/internal/store"
)

// answerWindow is how long a chat's next message is taken for the answers.
const answerWindow = 24 * time.Hour

func (h *Hall) save(r *Record) error {
	return h.DB.Write(func(tx *store.Tx) error {
		return tx.Exec(`INSERT INTO councils (id, status, session, turn, record, created_at) VALUES (?1, ?2, ?3, ?4, ?5, ?6)
			ON CONFLICT (id) DO UPDATE SET status = ?2, turn = ?4, record = ?5`, r.ID, r.Status, r.Session, r.Turn, store.JSON{V: r}, r.Created.UnixMilli())
	})
}

func (h *Hall) read(ctx context.Context, where string, args ...any) ([]*Record, error) {
	return store.All(ctx, h.DB, func(row store.Row, r **Record) error {
		*r = &Record{}
		return row.Scan(store.JSON{V: *r}, &(*r).Turn)
	}, `SELECT record, turn FROM councils WHERE `+where, args...)
}

// Get returns one council.
func (h *Hall) Get(ctx context.Context, id string) (*Record, error) {
	found, err := h.read(ctx, `id = ?`, id)
	if err != nil {
		return nil, err
	}
	if len(found) == 0 {
		return nil, fmt.Errorf("there is no council %q; `pinza council list` lists them", id)
	}
	return found[0], nil
}

// List returns a page of councils, the newest first, without what their members said.
func (h *Hall) List(ctx context.Context, limit, offset int) ([]*Record, error) {
	found, err := h.read(ctx, `true ORDER BY rowid DESC LIMIT ? OFFSET ?`, limit, offset)
	for _, r := range found {
		r.Seats, r.Synthesis = nil, ""
	}
	return append([]*Record{}, found...), err
}

// Awaiting returns the id of the council that a session's message answers, or
// "". After a crash that is the one which the same message had set going.
func (h *Hall) Awaiting(ctx context.Context, session, turn string) (id string, err error) {
	_, err = store.Get(ctx, h.DB, []any{&id}, `SELECT id FROM councils WHERE session = ? AND created_at > ? AND (status = 'waiting' OR turn = ?)
		ORDER BY rowid DESC LIMIT 1`, session, time.Now().Add(-answerWindow).UnixMilli(), turn)
	return id, err
}

// Cancel has a council stop waiting.
func (h *Hall) Cancel(ctx context.Context, id string) error {
	r, err := h.Get(ctx, id)
	if err != nil {
		return err
	}
	if r.Status != Waiting {
		return fmt.Errorf("council %s is not waiting: it is %s", id, r.Status)
	}
	r.Status = Cancelled
	return h.save(r)
}
