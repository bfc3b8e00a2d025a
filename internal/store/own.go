package store

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
)

// OpenOwn is Open for a feature that has a database to itself, with its own
// append-only migrations.
func OpenOwn(ctx context.Context, path string, log *slog.Logger, migrations ...string) (*DB, error) {
	db, err := open(ctx, path, log, migrations)
	if err != nil {
		return nil, fmt.Errorf("open %s: %w", path, err)
	}
	return db, nil
}

// Scrub rewrites the database and empties its log, so that no byte of a deleted
// row is left in either. secure_delete would not do: it misses the copies that
// stay behind when rows move between pages. Writes wait meanwhile.
func (db *DB) Scrub(ctx context.Context) error {
	db.queue.leader <- struct{}{}
	defer func() { <-db.queue.leader }()
	ctx = context.WithoutCancel(ctx)
	_, err := db.tx.conn.ExecContext(ctx, "PRAGMA temp_store=file; VACUUM")
	_, restored := db.tx.conn.ExecContext(ctx, "PRAGMA temp_store=memory")
	if err := errors.Join(err, restored); err != nil {
		return err
	}
	var busy bool
	if _, err := Get(ctx, db.tx, []any{&busy, new(int), new(int)}, "PRAGMA wal_checkpoint(TRUNCATE)"); err != nil || !busy {
		return err
	}
	return errors.New("another program is reading the database, so its log could not be emptied")
}
