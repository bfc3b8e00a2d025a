package store

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"runtime/debug"
	"sync"
	"time"
)

// ErrClosed is the result of a write after Close.
var ErrClosed = errors.New("the database is closed")

// laterDelay is the longest that Later waits for another write to join.
const laterDelay = 100 * time.Millisecond

// A Tx is a write transaction. It takes no context: writes are short, and one
// that was cancelled halfway would take its neighbours in the commit with it.
type Tx struct {
	conn       *sql.Conn
	statements statements
}

// Exec runs one statement, which must be a constant.
func (tx *Tx) Exec(query string, args ...any) error {
	_, err := tx.exec(query, args)
	return err
}

// Insert runs an INSERT and returns the new row's id, or 0 if it added none.
func (tx *Tx) Insert(query string, args ...any) (int64, error) {
	result, err := tx.exec(query, args)
	if err != nil {
		return 0, err
	}
	if n, err := result.RowsAffected(); n == 0 {
		return 0, err
	}
	return result.LastInsertId()
}

func (tx *Tx) exec(query string, args []any) (sql.Result, error) {
	stmt, err := tx.statements.get(context.Background(), query)
	if err != nil {
		return nil, err
	}
	return stmt.ExecContext(context.Background(), args...)
}

func (tx *Tx) query(ctx context.Context, query string, args []any) (*sql.Rows, error) {
	ctx = context.WithoutCancel(ctx)
	stmt, err := tx.statements.get(ctx, query)
	if err != nil {
		return nil, err
	}
	return stmt.QueryContext(ctx, args...)
}

type write struct {
	apply func(*Tx) error
	done  chan struct{} // nil if nobody waits
	err   error
}

type writeQueue struct {
	mu      sync.Mutex
	waiting []*write
	timer   *time.Timer // set while waiting holds a write from Later
	closed  bool

	// leader is held while a batch commits. Writes that arrive meanwhile wait
	// for it, and the first to get it commits them all with one sync.
	leader chan struct{}
}

// Write runs apply in a transaction, and returns once that is safely on disk.
// Concurrent writes share a commit, but each succeeds or fails alone.
func (db *DB) Write(apply func(*Tx) error) error {
	w := &write{apply: apply, done: make(chan struct{})}
	if !db.queue.add(w, nil) {
		return ErrClosed
	}
	select {
	case <-w.done:
	case db.queue.leader <- struct{}{}:
		select {
		case <-w.done: // the previous leader took it along
		default:
			_ = db.commit(db.queue.take()) // w.err has it
		}
		<-db.queue.leader
	}
	return w.err
}

// Later is Write for records that nobody waits for. It rides with the next
// commit, or gets its own shortly; a crash before then loses it.
func (db *DB) Later(apply func(*Tx) error) {
	db.queue.add(&write{apply: apply}, func() { _ = db.Flush() })
}

// Flush commits what Later holds.
func (db *DB) Flush() error {
	db.queue.leader <- struct{}{}
	defer func() { <-db.queue.leader }()
	return db.commit(db.queue.take())
}

func (q *writeQueue) add(w *write, flush func()) bool {
	q.mu.Lock()
	defer q.mu.Unlock()
	if q.closed {
		return false
	}
	q.waiting = append(q.waiting, w)
	if flush != nil && q.timer == nil {
		q.timer = time.AfterFunc(laterDelay, flush)
	}
	return true
}

func (q *writeQueue) take() []*write {
	q.mu.Lock()
	defer q.mu.Unlock()
	if q.timer != nil {
		q.timer.Stop()
	}
	batch := q.waiting
	q.waiting, q.timer = nil, nil
	return batch
}

func (q *writeQueue) close() {
	q.mu.Lock()
	defer q.mu.Unlock()
	q.closed = true
}

// commit applies a batch and tells each write how it went.
func (db *DB) commit(batch []*write) error {
	if len(batch) == 0 {
		return nil
	}
	err := db.applyAll(batch)
	if err != nil {
		_ = db.tx.Exec("ROLLBACK") // SQLite may have done so already
		err = fmt.Errorf("write to the database: %w", err)
	}
	for _, w := range batch {
		if w.err == nil {
			w.err = err
		}
		if w.done != nil {
			close(w.done)
		} else if w.err != nil {
			db.log.Error("a record was not stored", "error", w.err)
		}
	}
	return err
}

// apply turns a panic into that write's failure. It would otherwise unwind the
// leader, which may be another caller, and no write would ever commit again.
func (db *DB) apply(w *write) (err error) {
	defer func() {
		if cause := recover(); cause != nil {
			db.log.Error("a write panicked", "cause", cause, "stack", string(debug.Stack()))
			err = fmt.Errorf("internal error: %v", cause)
		}
	}()
	return w.apply(db.tx)
}

func (db *DB) applyAll(batch []*write) error {
	tx := db.tx
	if err := tx.Exec("BEGIN IMMEDIATE"); err != nil {
		return err
	}
	for _, w := range batch {
		if err := tx.Exec("SAVEPOINT write"); err != nil {
			return err
		}
		if w.err = db.apply(w); w.err != nil {
			if err := tx.Exec("ROLLBACK TO write"); err != nil {
				return w.err // such as a full disk, which ends the whole transaction
			}
		}
		if err := tx.Exec("RELEASE write"); err != nil {
			return err
		}
	}
	return tx.Exec("COMMIT")
}
