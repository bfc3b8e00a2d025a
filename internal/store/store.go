// Package store owns the SQLite database: its connections, its transactions
// and the order of its migrations. Tables and SQL belong to the features.
package store

import (
	"context"
	"database/sql"
	"errors"
	"log/slog"
	"net/url"
	"os"
	"strings"
	"sync"
	"time"

	"github.com/ncruces/go-sqlite3/driver"
)

// DB is the database, with one writer and a few readers.
type DB struct {
	writePool *sql.DB
	tx        *Tx
	queue     writeQueue
	log       *slog.Logger

	readers *sql.DB
	reads   statements
}

// Open opens the database at path, creating and migrating it as needed.
func Open(ctx context.Context, path string, log *slog.Logger) (*DB, error) {
	return OpenOwn(ctx, path, log, migrations()...)
}

func open(ctx context.Context, path string, log *slog.Logger, steps []string) (_ *DB, err error) {
	// Conversations are private, and SQLite would create the file for all to read.
	f, err := os.OpenFile(path, os.O_CREATE|os.O_RDWR, 0o600)
	if err != nil {
		return nil, err
	}
	if err := f.Close(); err != nil {
		return nil, err
	}
	name := (&url.URL{Scheme: "file", Path: path}).String() + "?modeof=" + escape(path) + "&_pragma=busy_timeout(10000)"

	db := &DB{log: log, queue: writeQueue{leader: make(chan struct{}, 1)}}
	if db.writePool, err = driver.Open(name + "&_pragma=synchronous(full)&_pragma=foreign_keys(on)&_pragma=temp_store(memory)"); err != nil {
		return nil, err
	}
	conn, err := db.writePool.Conn(ctx)
	if err != nil {
		return nil, errors.Join(err, db.writePool.Close())
	}
	db.tx = &Tx{conn: conn, statements: statements{prepare: conn.PrepareContext}}
	if err = db.migrate(ctx, path, steps); err == nil {
		db.readers, err = driver.Open(name + "&_pragma=query_only(on)")
	}
	if err != nil {
		return nil, errors.Join(err, db.closeWriter())
	}
	db.readers.SetMaxOpenConns(4)
	db.readers.SetMaxIdleConns(4)
	db.readers.SetConnMaxIdleTime(time.Minute) // closing one returns its memory
	db.reads.prepare = db.readers.PrepareContext
	return db, nil
}

// escape makes s safe in a URI's query; SQLite does not read + as a space.
func escape(s string) string { return strings.ReplaceAll(url.QueryEscape(s), "+", "%20") }

// Close commits what Later holds and closes the database.
func (db *DB) Close() error {
	db.queue.close()
	return errors.Join(db.Flush(), db.readers.Close(), db.closeWriter())
}

func (db *DB) closeWriter() error {
	db.tx.statements.close()
	return errors.Join(db.tx.conn.Close(), db.writePool.Close())
}

// A Querier can be read from: a DB, or a Tx, which sees its own writes.
type Querier interface {
	query(ctx context.Context, query string, args []any) (*sql.Rows, error)
}

func (db *DB) query(ctx context.Context, query string, args []any) (*sql.Rows, error) {
	stmt, err := db.reads.get(ctx, query)
	if err != nil {
		return nil, err
	}
	return stmt.QueryContext(ctx, args...)
}

// A Row is one result of a query.
type Row interface{ Scan(dest ...any) error }

// Each calls visit for every row of a query. The query must be a constant,
// since its prepared form is kept.
func Each(ctx context.Context, q Querier, visit func(Row) error, query string, args ...any) error {
	rows, err := q.query(ctx, query, args)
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

// All returns what scan makes of each row. The result is never nil, so that it
// encodes as a JSON list.
func All[T any](ctx context.Context, q Querier, scan func(Row, *T) error, query string, args ...any) ([]T, error) {
	all := []T{}
	err := Each(ctx, q, func(row Row) error {
		all = append(all, *new(T))
		return scan(row, &all[len(all)-1])
	}, query, args...)
	return all, err
}

// Get scans the only row of a query into dest, and reports whether there is one.
func Get(ctx context.Context, q Querier, dest []any, query string, args ...any) (found bool, err error) {
	err = Each(ctx, q, func(row Row) error {
		found = true
		return row.Scan(dest...)
	}, query, args...)
	return found, err
}

// statements prepares each query once.
type statements struct {
	prepare  func(context.Context, string) (*sql.Stmt, error)
	prepared sync.Map // query → *sql.Stmt
}

func (s *statements) get(ctx context.Context, query string) (*sql.Stmt, error) {
	if stmt, ok := s.prepared.Load(query); ok {
		return stmt.(*sql.Stmt), nil
	}
	stmt, err := s.prepare(ctx, query)
	if err != nil {
		return nil, err
	}
	if winner, lost := s.prepared.LoadOrStore(query, stmt); lost {
		return winner.(*sql.Stmt), stmt.Close()
	}
	return stmt, nil
}

func (s *statements) close() {
	for _, stmt := range s.prepared.Range {
		_ = stmt.(*sql.Stmt).Close()
	}
}
