package openclaw

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"net/url"
	"os"
	"path/filepath"
	"time"

	"github.com/ncruces/go-sqlite3/driver"

	"pinza/internal/store"
)

// A database is a private copy of one of the source's. SQLite writes beside a
// database in WAL mode even to read it, so the original is never opened.
type database struct {
	*sql.DB
	name, dir string
}

// openDatabase returns nil if there is no such file.
func (im *Import) openDatabase(ctx context.Context, rel string) (_ *database, err error) {
	if !exists(im.from(rel)) {
		return nil, nil
	}
	db := &database{name: im.from(rel)}
	if db.dir, err = os.MkdirTemp(im.temp, "db"); err != nil {
		return nil, err
	}
	path := filepath.Join(db.dir, "copy")
	if err = snapshot(ctx, db.name, path); err == nil {
		db.DB, err = driver.Open((&url.URL{Scheme: "file", Path: path}).String())
	}
	if err != nil {
		return nil, fmt.Errorf("read %s: %w", db.name, err)
	}
	return db, nil
}

// snapshot copies a database and its log, until neither has changed meanwhile.
func snapshot(ctx context.Context, from, to string) error {
	stamp := func() (s string) {
		for _, path := range []string{from, from + "-wal"} {
			if info, err := os.Stat(path); err == nil {
				s += fmt.Sprint(info.Size(), info.ModTime())
			}
		}
		return s
	}
	for range 20 {
		before := stamp()
		if err := errors.Join(copyOrEmpty(from, to), copyOrEmpty(from+"-wal", to+"-wal"), context.Cause(ctx)); err != nil {
			return err
		}
		time.Sleep(10 * time.Millisecond) // longer than a tick of the file system's clock
		if stamp() == before {
			return nil
		}
	}
	return errors.New("it keeps changing; stop OpenClaw, and try again")
}

func copyOrEmpty(from, to string) error {
	source, err := os.Open(from)
	if errors.Is(err, fs.ErrNotExist) {
		return os.WriteFile(to, nil, 0o600)
	}
	if err != nil {
		return err
	}
	defer source.Close()
	target, err := os.Create(to)
	if err != nil {
		return err
	}
	_, err = io.Copy(target, source)
	return errors.Join(err, target.Close())
}

func (db *database) close() {
	if db != nil {
		_ = db.Close()
		_ = os.RemoveAll(db.dir)
	}
}

// each visits the rows of a query. There are none if the database or the table
// is absent, as in the releases before it.
func (db *database) each(ctx context.Context, table string, visit func(store.Row) error, query string, args ...any) error {
	if db == nil {
		return nil
	}
	var tables int
	err := db.QueryRowContext(ctx, `SELECT count(*) FROM sqlite_schema WHERE name = ?`, table).Scan(&tables)
	if err == nil && tables > 0 {
		err = db.rows(ctx, visit, query, args)
	}
	if err != nil {
		return fmt.Errorf("read %s: %w", db.name, err)
	}
	return nil
}

func (db *database) rows(ctx context.Context, visit func(store.Row) error, query string, args []any) error {
	rows, err := db.QueryContext(ctx, query, args...)
	if err != nil {
		return err
	}
	defer rows.Close()
	for rows.Next() {
		if err := visit(rows); err != nil {
			return err
		}
	}
	return rows.Err()
}

// texts returns the one column of a query.
func (db *database) texts(ctx context.Context, table, query string) (all []string, err error) {
	err = db.each(ctx, table, func(row store.Row) error {
		all = append(all, "")
		return row.Scan(&all[len(all)-1])
	}, query)
	return all, err
}
