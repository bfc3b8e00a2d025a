package session

import (
	"context"
	"time"

	"pinza/internal/store"
)

// Prune deletes some of the sessions that were replaced, and last used before a
// time, with their transcripts. It reports whether there may be more.
func Prune(tx *store.Tx, before time.Time) (more bool, err error) {
	_, err = store.Get(context.Background(), tx, []any{&more}, `DELETE FROM sessions WHERE id IN (SELECT id FROM sessions s WHERE updated_at < ?
		AND id < (SELECT max(id) FROM sessions WHERE key = s.key) LIMIT 100) RETURNING 1`, before.UnixMilli())
	return more, err
}

// MoveFiles changes a folder's name in the attachments of transcripts.
func MoveFiles(tx *store.Tx, from, to string) error {
	return tx.Exec(`UPDATE transcript SET detail = json_set(detail, '$.images', json(replace(detail -> 'images', ?1, ?2))) WHERE instr(detail -> 'images', ?1)`, from, to)
}
