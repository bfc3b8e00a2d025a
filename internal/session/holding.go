package session

import (
	"context"

	"pinza/internal/store"
)

// Holding returns the keys of the sessions whose transcripts or summaries have any of the texts.
func Holding(ctx context.Context, db *store.DB, texts []string) ([]string, error) {
	return store.All(ctx, db, func(r store.Row, key *string) error { return r.Scan(key) },
		`SELECT DISTINCT sessions.key FROM sessions, json_each(?) AS wanted WHERE instr(state ->> 'summary', wanted.value) OR EXISTS (
			SELECT 1 FROM transcript WHERE session_id = sessions.id AND (instr(text, wanted.value) OR instr(detail, wanted.value)))
		ORDER BY 1`, store.JSON{V: texts})
}
