package pack

import (
	"cmp"
	"context"
	"time"

	"pinza/internal/config"
	"pinza/internal/lang"
	"pinza/internal/store"
)

// A Service is one entry of `services`.
type Service struct {
	BaseURL config.URL `key:"baseUrl"` // empty: the real one
	Enabled *bool      `key:"enabled"` // nil: true
}

// ErrAllOff refuses a command that has no service left to ask.
var ErrAllOff = lang.Phrase{
	EN: "All of this command's sources are switched off under `services`.",
	ES: "Todas las fuentes de este comando están desactivadas en `services`.",
	ZH: "此命令的所有数据源均已在 `services` 中关闭。",
}.Err()

// On reports whether the service may be asked.
func (s Service) On() bool { return s.Enabled == nil || *s.Enabled }

// Base returns the configured address, or else the real one.
func (s Service) Base(public string) string { return cmp.Or(string(s.BaseURL), public) }

// Recall fills v with the note kept under key, and returns when that was
// written. If there is none, the time is zero.
func Recall(ctx context.Context, db store.Querier, key string, v any) (at time.Time, err error) {
	_, err = store.Get(ctx, db, []any{store.JSON{V: v}, store.Millis{T: &at}}, `SELECT value, noted_at FROM pack_notes WHERE key = ?`, key)
	return at, err
}

// Note keeps a pack's bookkeeping, such as how its last fetch went.
func Note(db *store.DB, key string, v any) error {
	return db.Write(func(tx *store.Tx) error {
		return tx.Exec(`INSERT OR REPLACE INTO pack_notes VALUES (?, ?, ?)`, key, store.JSON{V: v}, time.Now().UnixMilli())
	})
}
