package store

import (
	"context"
	"embed"
	"errors"
	"fmt"
	"io/fs"
	"os"
)

// Migrations are append-only: a released file never changes, and its number
// is the database's user_version once it has run.
//
//go:embed migrations/*.sql
var migrationFiles embed.FS

func migrations() []string {
	names, _ := fs.Glob(migrationFiles, "migrations/*.sql") // sorted, and the pattern is valid
	steps := make([]string, len(names))
	for i, name := range names {
		data, _ := migrationFiles.ReadFile(name)
		steps[i] = string(data)
	}
	return steps
}

// A NewerError refuses a database that a later Pinza has migrated.
type NewerError struct{ Found, Known int }

func (e *NewerError) Error() string {
	return fmt.Sprintf("a newer Pinza wrote this database (format %d; this one knows up to %d): "+
		"upgrade Pinza, or restore the .backup file beside it", e.Found, e.Known)
}

// migrate runs the missing steps and sets the version in one transaction, so
// an interrupted run leaves the database as it was.
func (db *DB) migrate(ctx context.Context, path string, steps []string) error {
	var version int
	if _, err := Get(ctx, db.tx, []any{&version}, "PRAGMA user_version"); err != nil {
		return err
	}
	if version > len(steps) {
		return &NewerError{version, len(steps)}
	}
	run := func(script string) error {
		_, err := db.tx.conn.ExecContext(ctx, script)
		return err
	}
	if err := run("PRAGMA journal_mode=wal"); err != nil || version == len(steps) {
		return err
	}
	if version > 0 {
		if err := db.backUp(ctx, fmt.Sprintf("%s.v%d.backup", path, version)); err != nil {
			return fmt.Errorf("back up before migrating: %w", err)
		}
	}
	return db.Write(func(*Tx) error {
		for i := version; i < len(steps); i++ {
			if err := run(steps[i]); err != nil {
				return fmt.Errorf("migration %d: %w", i+1, err)
			}
		}
		return run(fmt.Sprintf("PRAGMA user_version=%d", len(steps)))
	})
}

func (db *DB) backUp(ctx context.Context, path string) error {
	partial := path + ".partial"
	f, err := os.OpenFile(partial, os.O_CREATE|os.O_TRUNC|os.O_WRONLY, 0o600)
	if err != nil {
		return err
	}
	_, err = db.tx.conn.ExecContext(ctx, "VACUUM INTO ?", partial)
	if err := errors.Join(err, f.Sync(), f.Close()); err != nil {
		return errors.Join(err, os.Remove(partial))
	}
	return os.Rename(partial, path)
}
