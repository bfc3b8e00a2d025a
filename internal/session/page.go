package session

import (
	"context"
	"fmt"
	"slices"
	"time"

	"pinza/internal/chat"
	"pinza/internal/store"
)

// A Saved entry has its place and its time.
type Saved struct {
	chat.Entry
	Seq  int
	Time time.Time
}

func readSaved(ctx context.Context, db *store.DB, where string, args ...any) ([]Saved, error) {
	entries, err := store.All(ctx, db, func(r store.Row, s *Saved) error {
		var role, text string
		err := r.Scan(&s.Seq, &role, &text, store.JSON{V: &s.Entry}, store.Millis{T: &s.Time})
		s.Role, s.Text = chat.Role(role), text
		return err
	}, `SELECT seq, role, text, detail, created_at FROM transcript WHERE `+where, args...)
	slices.Reverse(entries)
	return entries, err
}

const currentOfKey = `(SELECT max(id) FROM sessions WHERE key = ?1)`

// Page returns the entries of the current session that come just before a
// place, or with 0 its last ones.
func Page(ctx context.Context, db *store.DB, key string, before, limit int) ([]Saved, error) {
	return readSaved(ctx, db, `session_id = `+currentOfKey+` AND seq < iif(?2, ?2, 1 << 62) ORDER BY seq DESC LIMIT ?3`, key, before, limit)
}

// Version returns a text that changes when the current session's entries do.
func Version(ctx context.Context, db *store.DB, key string) (string, error) {
	var id, last int64
	_, err := store.Get(ctx, db, []any{&id, &last}, `SELECT id, coalesce((SELECT max(seq) FROM transcript WHERE session_id = id), -1) FROM sessions WHERE id = `+currentOfKey, key)
	return fmt.Sprint(id, ".", last), err
}

// OfTurn returns the entries of one turn, in whichever of a key's sessions it was.
func OfTurn(ctx context.Context, db *store.DB, key string, turn int64, ended time.Time) ([]Saved, error) {
	return readSaved(ctx, db, `session_id = (SELECT max(id) FROM sessions WHERE key = ?1 AND created_at <= ?2) AND turn = ?3 ORDER BY seq DESC`, key, ended.UnixMilli(), turn)
}
