package session

import (
	"context"
	"time"

	"pinza/internal/chat"
	"pinza/internal/store"
)

// An Imported is a whole conversation from another program.
type Imported struct {
	Key string
	State
	Entries []chat.Entry // those before Start too
	Updated time.Time
}

// Save makes it the current session, in place of one that was imported and has
// not gone on. One that has gone on is replaced only by force, and stays stored.
func (in Imported) Save(tx *store.Tx, force bool) (saved bool, err error) {
	var current int64
	var wentOn bool
	_, err = store.Get(context.Background(), tx, []any{&current, &wentOn}, `SELECT id, EXISTS (SELECT 1 FROM transcript
		WHERE session_id = id AND turn != 0) FROM sessions WHERE key = ? ORDER BY id DESC LIMIT 1`, in.Key)
	if err == nil && !wentOn {
		err = tx.Exec(`DELETE FROM sessions WHERE id = ?`, current)
	}
	if err != nil || wentOn && !force {
		return false, err
	}
	s := &Session{Key: in.Key, Created: in.Updated, State: in.State}
	s.Append(0, in.Entries...) // no message has that id
	committed, err := s.Save(tx)
	if err != nil {
		return false, err
	}
	committed()
	return true, tx.Exec(`UPDATE sessions SET updated_at = created_at WHERE id = ?`, s.id)
}
