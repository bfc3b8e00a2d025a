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

// Holding returns the keys of the sessions whose transcripts or summaries have any of the texts.
func Holding(ctx context.Context, db *store.DB, texts []string) ([]string, error) {
	return store.All(ctx, db, func(r store.Row, key *string) error { return r.Scan(key) },
		`SELECT DISTINCT sessions.key FROM sessions, json_each(?) AS wanted WHERE instr(state ->> 'summary', wanted.value) OR EXISTS (
			SELECT 1 FROM transcript WHERE session_id = sessions.id AND (instr(text, wanted.value) OR instr(detail, wanted.value)))
		ORDER BY 1`, store.JSON{V: texts})
}
