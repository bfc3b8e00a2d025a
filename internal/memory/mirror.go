package memory

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"strings"
	"sync"
	"time"

	"pinza/internal/embed"
	"pinza/internal/memory/chroma"
	"pinza/internal/memory/vector"
	"pinza/internal/store"
)

const (
	mirrorBatch    = 1000
	mirrorPatience = time.Minute     // for a batch
	queryPatience  = 2 * time.Second // after which the embedded index answers
)

// A mirror is the copy of the vectors in Chroma. SQLite always has them too, so
// searches go on while Chroma is away, and it can be filled again from nothing.
type mirror struct {
	syncing gate

	mu      sync.Mutex
	current string // the collection, if it was found complete and has answered since
	failure error
}

func (m *mirror) note(collection string, err error) {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.current, m.failure = collection, err
	if err != nil {
		m.current = ""
	}
}

func (m *mirror) state() (collection string, failure error) {
	m.mu.Lock()
	defer m.mu.Unlock()
	return m.current, m.failure
}

func (s *Store) chroma() (c chroma.Client, configured bool) {
	settings := s.Settings()
	return chroma.Client{Config: settings.Chroma, HTTP: settings.HTTP}, settings.Chroma.URL != ""
}

// syncMirror brings Chroma up to date, if there is one.
func (s *Store) syncMirror(ctx context.Context) error {
	client, configured := s.chroma()
	if !configured {
		return nil
	}
	return s.mirror.syncing.pass(ctx, func() error {
		collection, err := s.fillMirror(ctx, client)
		s.mirror.note(collection, err)
		return err
	})
}

// fillMirror sends what has changed. A collection that is not the one that was
// filled, or does not end up the right size, is filled afresh.
func (s *Store) fillMirror(ctx context.Context, client chroma.Client) (string, error) {
	name, err1 := mark(ctx, s.db, markStore, markName)
	filled, err2 := mark(ctx, s.db, markStore, markCollection)
	if err := errors.Join(err1, err2); err != nil {
		return "", err
	}
	if filled != "" {
		if err := s.sendChanges(ctx, client, filled); err != nil && !errors.Is(err, chroma.ErrNotFound) {
			return "", err
		}
		if whole, err := s.mirrorIsWhole(ctx, client, name, filled); whole || err != nil {
			return filled, err
		}
	}
	collection, err := s.emptyMirror(ctx, client, name)
	if err != nil {
		return "", err
	}
	return collection, s.sendChanges(ctx, client, collection)
}

func (s *Store) mirrorIsWhole(ctx context.Context, client chroma.Client, name, filled string) (bool, error) {
	ctx, cancel := context.WithTimeout(ctx, mirrorPatience)
	defer cancel()
	collection, size, err := client.Open(ctx, name)
	if current, _ := s.mirror.state(); err != nil || collection != filled || current == filled {
		return collection == filled, err
	}
	var stored, changed int
	_, err = store.Get(ctx, s.db, []any{&stored, &changed}, `SELECT (SELECT count(*) FROM vectors), (SELECT count(*) FROM chores WHERE kind = ?)`, choreMirror)
	return max(size-stored, stored-size) <= changed, err
}

func (s *Store) emptyMirror(ctx context.Context, client chroma.Client, name string) (string, error) {
	if name == "" { // several agents and installations may share a server
		name = "pinza-" + strings.ToLower(rand.Text()[:12])
		if err := s.write(ctx, func(e *edit) error { return e.mark(markStore, markName, name) }); err != nil {
			return "", err
		}
	}
	ctx, cancel := context.WithTimeout(ctx, mirrorPatience)
	defer cancel()
	if err := client.Drop(ctx, name); err != nil {
		return "", err
	}
	collection, _, err := client.Open(ctx, name)
	if err != nil {
		return "", err
	}
	return collection, s.write(ctx, func(e *edit) error {
		return errors.Join(e.mark(markStore, markCollection, collection), e.Exec(`INSERT OR IGNORE INTO chores (kind, seq) SELECT ?, seq FROM vectors`, choreMirror))
	})
}

func (s *Store) sendChanges(ctx context.Context, client chroma.Client, collection string) error {
	for {
		if sent, err := s.sendBatch(ctx, client, collection); err != nil || sent == 0 {
			return err
		}
	}
}

func (s *Store) sendBatch(ctx context.Context, client chroma.Client, collection string) (int, error) {
	ctx, cancel := context.WithTimeout(ctx, mirrorPatience)
	defer cancel()
	var put []chroma.Point
	var gone []uint32
	versions := map[uint32]int{} // a memory that changes meanwhile stays in the queue
	err := store.Each(ctx, s.db, func(row store.Row) error {
		var p chroma.Point
		var version int
		var space string
		var packed []byte
		err := row.Scan(&p.Row, &version, &p.Scope, &packed, &space)
		versions[p.Row] = version
		if len(packed) == 0 {
			gone = append(gone, p.Row)
		} else {
			p.Vector = vector.Packed(packed).First(dimensionsOf(space))
			put = append(put, p)
		}
		return err
	}, `SELECT seq, tries, coalesce(scope, ''), packed, coalesce((SELECT value FROM marks WHERE kind = ? AND name = ?), '')
		FROM chores LEFT JOIN vectors USING (seq) LEFT JOIN memories USING (seq) WHERE chores.kind = ? LIMIT ?`, markStore, markEncoder, choreMirror, mirrorBatch)
	if err != nil || len(versions) == 0 {
		return 0, err
	}
	if err := errors.Join(client.Delete(ctx, collection, gone), client.Put(ctx, collection, put)); err != nil {
		return 0, err
	}
	return len(versions), s.write(ctx, func(e *edit) error {
		for seq, version := range versions {
			err = errors.Join(err, e.Exec(`DELETE FROM chores WHERE kind = ? AND seq = ? AND tries = ?`, choreMirror, seq, version))
		}
		return err
	})
}

// mirrorFilter returns the scopes to ask Chroma for, or nil for all. Its filter
// takes time for every row that passes, so a view of most rows is filtered here instead.
func (x *index) mirrorFilter(v View) View {
	seen := 0
	for _, scope := range v {
		seen += len(x.shelves[x.scopes[scope]].rows)
	}
	if 2*seen > x.live {
		return nil
	}
	return v
}

// askMirror returns Chroma's nearest rows, or false if it cannot be relied on now.
func (s *Store) askMirror(ctx context.Context, v View, q embed.Vector) ([]uint32, bool) {
	client, configured := s.chroma()
	if !configured {
		return nil, false
	}
	collection, failure := s.mirror.state()
	behind, err := store.Get(ctx, s.db, []any{new(int)}, `SELECT 1 FROM chores WHERE kind = ? LIMIT 1`, choreMirror)
	if collection == "" || behind || err != nil {
		if failure == nil {
			s.soon()
		}
		return nil, false
	}
	ctx, cancel := context.WithTimeout(ctx, queryPatience)
	defer cancel()
	rows, err := client.Nearest(ctx, collection, q, shortlist, v)
	if err != nil {
		s.mirror.note("", err)
		s.soon()
	}
	return rows, err == nil
}

// ChromaHealth is the state of the copy in Chroma.
type ChromaHealth struct {
	Configured bool   `json:"configured"`
	Serving    bool   `json:"serving"` // searches go to it
	Backlog    int    `json:"backlog"` // changes that it has not been sent
	Error      string `json:"error,omitempty"`
}

// Chroma asks the server whether it is up, and says how far behind it is.
func (s *Store) Chroma(ctx context.Context) ChromaHealth {
	client, configured := s.chroma()
	if !configured {
		return ChromaHealth{}
	}
	ctx, cancel := context.WithTimeout(ctx, 2*queryPatience)
	defer cancel()
	collection, failure := s.mirror.state()
	h, err := ChromaHealth{Configured: true}, client.Ping(ctx)
	if s.Exists() {
		if db, closed := s.open(ctx); closed == nil {
			_, _ = store.Get(context.WithoutCancel(ctx), db, []any{&h.Backlog}, `SELECT count(*) FROM chores WHERE kind = ?`, choreMirror)
		}
	}
	if err = cmp.Or(err, failure); err != nil {
		h.Error = err.Error()
	}
	h.Serving = err == nil && collection != "" && h.Backlog == 0
	return h
}

// Freshen is Reindex as far as it gets, for a search that is about to run. It
// does not wait again for a Chroma that has failed.
func (s *Store) Freshen(ctx context.Context) {
	if s.syncNotes(ctx) != nil || !s.Exists() || s.Embed(ctx) != nil {
		return
	}
	if _, failure := s.mirror.state(); failure == nil {
		_ = s.syncMirror(ctx) // noted
	}
}

// Reindex reads the user's files, embeds what waits and brings Chroma up to
// date. With afresh, every vector is made again and Chroma filled from nothing.
func (s *Store) Reindex(ctx context.Context, afresh bool) error {
	if afresh {
		if err := s.write(ctx, func(e *edit) error { return e.mark(markStore, markEncoder, "") }); err != nil {
			return err
		}
	}
	if err := errors.Join(s.syncNotes(ctx), s.Embed(ctx)); err != nil {
		return err
	}
	s.mirror.note("", nil) // so that its size is checked
	return s.syncMirror(ctx)
}
