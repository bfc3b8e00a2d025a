package memory

import (
	"context"
	_ "embed"
	"errors"
	"log/slog"
	"os"
	"path/filepath"
	"sync"

	"pinza/internal/store"
)

//go:embed schema.sql
var schema string

// A Store is one agent's memory. Its database is apart from the messages', so
// that an import, or the rewrite that forgetting needs, never holds up a chat.
// Nothing is opened or loaded until it is used.
type Store struct {
	Path     string
	Settings func() Settings
	Log      *slog.Logger

	opening sync.Mutex
	db      *store.DB
	closed  bool

	mu    sync.Mutex // held while the index is read or changed
	index *index     // nil until a search needs it

	deferred struct {
		sync.Mutex
		awaited bool
		changed []uint32
	}

	notes     notes
	chores    chores
	embedding gate
	extracted gate
	mirror    mirror
}

// Exists reports whether anything was ever stored.
func (s *Store) Exists() bool {
	_, err := os.Stat(s.Path)
	return err == nil
}

func (s *Store) open(ctx context.Context) (*store.DB, error) {
	s.opening.Lock()
	defer s.opening.Unlock()
	if s.closed {
		return nil, store.ErrClosed
	}
	if s.db != nil {
		return s.db, nil
	}
	err := os.MkdirAll(filepath.Dir(s.Path), 0o700)
	if err == nil {
		s.db, err = store.OpenOwn(context.WithoutCancel(ctx), s.Path, s.Log, schema)
	}
	return s.db, err
}

// read returns the database with every turn so far in it.
func (s *Store) read(ctx context.Context) (*store.DB, error) {
	db, err := s.open(ctx)
	if err != nil {
		return nil, err
	}
	return db, db.Flush()
}

// Close stops the background work, which resumes at the next use.
func (s *Store) Close() error {
	s.chores.stop()
	s.opening.Lock()
	defer s.opening.Unlock()
	s.closed = true
	if s.db == nil {
		return nil
	}
	return s.db.Close()
}

// An edit is a transaction that notes which stored memories it changes.
type edit struct {
	*store.Tx
	ctx      context.Context
	mirrored bool // Chroma holds a copy, and must hear of changes
	changed  []uint32
}

// write runs an edit, and then brings the index up to date with it.
func (s *Store) write(ctx context.Context, apply func(*edit) error) error {
	db, err := s.open(ctx)
	if err != nil {
		return err
	}
	e := &edit{ctx: ctx}
	if err := db.Write(e.begin(apply)); err != nil {
		return err
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.index != nil {
		s.index.stale = append(s.index.stale, e.changed...)
	}
	return nil
}

// later is write for an edit that nobody waits for. If it changes memories, and
// does not only add them, the next search does.
func (s *Store) later(db *store.DB, changes bool, apply func(*edit) error) {
	e := &edit{ctx: context.Background()}
	defer func() {
		s.deferred.Lock()
		defer s.deferred.Unlock()
		s.deferred.awaited = s.deferred.awaited || changes
	}()
	db.Later(e.begin(func(e *edit) error {
		err := apply(e)
		s.deferred.Lock()
		defer s.deferred.Unlock()
		s.deferred.changed = append(s.deferred.changed, e.changed...)
		return err
	}))
}

// settle returns the rows that such edits have changed, once they are committed.
func (s *Store) settle() []uint32 {
	s.deferred.Lock()
	awaited := s.deferred.awaited
	s.deferred.awaited = false
	s.deferred.Unlock()
	if !awaited {
		return nil
	}
	_ = s.db.Flush() // a failure is logged, and has changed nothing
	s.deferred.Lock()
	defer s.deferred.Unlock()
	changed := s.deferred.changed
	s.deferred.changed = nil
	return changed
}

func (e *edit) begin(apply func(*edit) error) func(*store.Tx) error {
	return func(tx *store.Tx) error {
		e.Tx = tx
		collection, err := mark(e.ctx, tx, markStore, markCollection)
		e.mirrored = collection != ""
		if err != nil {
			return err
		}
		return apply(e)
	}
}

// unload drops the index, after changes that take terms out of it.
func (s *Store) unload() {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.index = nil
}

// The kinds of mark, and the names of those about the store.
const (
	markFile      = "file"      // the version that was indexed
	markForgotten = "forgotten" // a passage that is not indexed again
	markStore     = "store"

	markEncoder    = "encoder"
	markCollection = "collection" // its id in Chroma
	markName       = "name"       // that collection's
	markDirty      = "dirty"      // something was forgotten, and the file not yet rewritten
)

func mark(ctx context.Context, q store.Querier, kind, name string) (value string, err error) {
	_, err = store.Get(ctx, q, []any{&value}, `SELECT value FROM marks WHERE kind = ? AND name = ?`, kind, name)
	return value, err
}

// mark sets a mark, or with no value removes it.
func (e *edit) mark(kind, name, value string) error {
	if value == "" {
		return e.Exec(`DELETE FROM marks WHERE kind = ? AND name = ?`, kind, name)
	}
	return e.Exec(`INSERT OR REPLACE INTO marks VALUES (?, ?, ?)`, kind, name, value)
}

// ErrNotFound means that no memory has the id, or none that the asker may see.
var ErrNotFound = errors.New("there is no such memory")
