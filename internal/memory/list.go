package memory

import (
	"context"
	"errors"
	"fmt"
	"os"

	"pinza/internal/store"
)

// A Record is a memory with what came before it.
type Record struct {
	Item
	Effectiveness float64 `json:"effectiveness,omitempty"` // of a procedure
	History       []Item  `json:"history,omitempty"`       // what it superseded, the newest first
}

// Show returns a memory as it is now. That is no use of it.
func (s *Store) Show(ctx context.Context, v View, id string) (r Record, err error) {
	db, err := s.read(ctx)
	if err != nil {
		return r, err
	}
	if r.Item, err = item(ctx, db, v, id); err != nil {
		return r, err
	}
	if r.Layer == Procedure {
		r.Effectiveness = round(r.Item.Effectiveness())
	}
	r.History, err = items(ctx, db, `WHERE id IN (WITH RECURSIVE older (id) AS (SELECT ?1 UNION
		SELECT m.id FROM memories m JOIN older ON m.superseded_by = older.id AND m.superseded_by != '') SELECT id FROM older)
		AND id != ?1 AND scope = ?2 ORDER BY seq DESC LIMIT 100`, id, r.Scope)
	return r, err
}

// A Filter picks a page of memories. What is empty picks any.
type Filter struct {
	Layer    Layer
	Scope    string
	Fidelity Fidelity
	Limit    int
	Cursor   uint32 // the Next of the page before
}

// A Page is some memories, the newest first.
type Page struct {
	Memories []Item `json:"memories"`
	Next     uint32 `json:"next,omitempty"` // 0 on the last
}

// List returns a page of memories.
func (s *Store) List(ctx context.Context, f Filter) (p Page, err error) {
	if f.Limit < 1 || f.Limit > MaxResults {
		return p, fmt.Errorf("a page has from 1 to %d memories, not %d", MaxResults, f.Limit)
	}
	db, err := s.read(ctx)
	if err = errors.Join(err, f.Layer.Check(), f.Fidelity.Check(), s.syncNotes(ctx)); err != nil {
		return p, err
	}
	p.Memories, err = items(ctx, db, `WHERE seq < coalesce(nullif(?, 0), 1 << 32) AND ? IN ('', layer) AND ? IN ('', scope) AND ? IN ('', fidelity)
		ORDER BY seq DESC LIMIT ?`, f.Cursor, string(f.Layer), f.Scope, string(f.Fidelity), f.Limit+1)
	if len(p.Memories) > f.Limit {
		p.Memories, p.Next = p.Memories[:f.Limit], p.Memories[f.Limit-1].seq
	}
	return p, err
}

// Stats counts a store's memories.
type Stats struct {
	Total      int              `json:"total"`
	Layers     map[Layer]int    `json:"layers"`
	Fidelities map[Fidelity]int `json:"fidelity"`
	Scopes     map[string]int   `json:"scopes"`
	Superseded int              `json:"superseded"`
	Embedded   int              `json:"embedded"`
	ToExtract  int              `json:"toExtract"` // lines of chat that the extraction model has not read
	Bytes      struct {
		Hot     int64 `json:"hot"` // texts, cues and vectors
		Archive int64 `json:"archive"`
		File    int64 `json:"file"`
	} `json:"bytes"`
	Chroma ChromaHealth `json:"chroma"`
}

// Stats returns the counts.
func (s *Store) Stats(ctx context.Context) (Stats, error) {
	st := Stats{Layers: map[Layer]int{}, Fidelities: map[Fidelity]int{}, Scopes: map[string]int{}}
	db, err := s.read(ctx)
	if err = errors.Join(err, s.syncNotes(ctx)); err != nil {
		return st, err
	}
	_, err = store.Get(ctx, db, []any{&st.Embedded, &st.ToExtract, &st.Bytes.Hot, &st.Bytes.Archive}, `SELECT (SELECT count(*) FROM sketches),
		(SELECT count(*) FROM chores WHERE kind = ?),
		(SELECT coalesce(sum(length(bits)), 0) FROM sketches) + (SELECT coalesce(sum(length(packed)), 0) FROM vectors),
		(SELECT coalesce(sum(length(data)), 0) FROM archive)`, choreExtract)
	err = errors.Join(err, store.Each(ctx, db, func(row store.Row) error {
		var it Item
		var n, history int
		var size int64
		err := row.Scan(&it.Layer, &it.Fidelity, &it.Scope, &n, &history, &size)
		st.Total = st.Total + n
		st.Superseded = st.Superseded + history
		st.Bytes.Hot = st.Bytes.Hot + size
		st.Layers[it.Layer] += n
		st.Fidelities[it.Fidelity] += n
		st.Scopes[it.Scope] += n
		return err
	}, `SELECT layer, fidelity, scope, count(*), sum(superseded_by != ''), sum(octet_length(text) + length(cue) + coalesce(octet_length(detail), 0))
		FROM memories GROUP BY 1, 2, 3`))
	if info, err := os.Stat(s.Path); err == nil {
		st.Bytes.File = info.Size()
	}
	st.Chroma = s.Chroma(ctx)
	return st, err
}
