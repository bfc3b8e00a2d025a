package store

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/url"
	"time"

	"github.com/ncruces/go-sqlite3"
)

// IsDatabase reports whether a file starts as SQLite's do.
func IsDatabase(f io.ReaderAt) bool {
	const magic = "SQLite format 3\x00"
	head := make([]byte, len(magic))
	_, err := f.ReadAt(head, 0)
	return err == nil && string(head) == magic
}

func withFile(ctx context.Context, path string, use func(*sqlite3.Conn) error) error {
	conn, err := sqlite3.OpenFlags(path, sqlite3.OPEN_READWRITE)
	if err != nil {
		return err
	}
	conn.SetInterrupt(ctx)
	if err = conn.BusyTimeout(10 * time.Second); err == nil {
		err = use(conn)
	}
	return errors.Join(err, conn.Close())
}

// Snapshot copies any SQLite database as its last commit left it, while others go on writing.
func Snapshot(ctx context.Context, path, to string) error {
	return withFile(ctx, path, func(conn *sqlite3.Conn) error {
		return conn.Backup("main", (&url.URL{Scheme: "file", Path: to}).String())
	})
}

// CheckFile reads all of a database, and reports the first damage in it.
func CheckFile(ctx context.Context, path string) error {
	err := withFile(ctx, path, func(conn *sqlite3.Conn) error {
		stmt, _, err := conn.Prepare("PRAGMA quick_check(1)")
		if err != nil {
			return err
		}
		if stmt.Step() && stmt.ColumnText(0) != "ok" {
			err = errors.New(stmt.ColumnText(0))
		}
		return errors.Join(err, stmt.Close())
	})
	if err != nil {
		return fmt.Errorf("%s: %w", path, err)
	}
	return nil
}
