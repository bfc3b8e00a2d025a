package memory

import (
	"context"
	"database/sql"
	"math"
	"slices"
	"strings"
	"time"

	"pinza/internal/memory/cue"
	"pinza/internal/memory/vector"
	"pinza/internal/store"
)

// An index is what a search needs of every memory, by row. It holds no text,
// and is built from the database's cues and sketches at the first search.
type index struct {
	docs     []doc
	postings postings
	sketches vector.Sketches
	ends     map[uint32][2]int64 // of each triple: its subject and its object
	edges    map[int64][]uint32  // the triples at each entity
	scopes   map[string]uint32   // numbered from 1
	shelves  []shelf             // by that number
	speakers map[string]cue.Term
	named    map[cue.Term]bool // the speakers' names
	threads  map[thread]uint32 // the latest episode of each
	live     int
	faded    bool     // some memory has only a sketch
	stale    []uint32 // rows that changed since they were read

	// Scratch space: the terms of the query that each row has, and each sitting.
	masks, sittingMasks []mask
}

// A doc is one memory in the index. The zero value is a row that is gone.
type doc struct {
	time       int64 // in Unix seconds
	scope      uint32
	speaker    cue.Term
	prev, next uint32 // in its sitting: the lines said with no long pause between
	sitting    uint32 // that sitting's first row
	layer      uint8  // in layers
	state      state
	traits     cue.Trait
	length     uint8
	novelty    uint8 // how many of its words no earlier memory has
	importance uint8 // in hundredths
	confidence uint8
}

type state uint8

const (
	superseded state = 1 << iota
	sketched         // it has a sketch
	sketchOnly       // it has faded too far to have a vector
	spoken           // it is a line of chat
)

type thread struct {
	scope  uint32
	source string
}

const (
	pause = 30 * 60 // in seconds; a longer one ends a sitting
	// settling is how old a line of chat is before it is recalled unasked. A newer
	// one is still in its conversation, or was left behind on purpose with /new.
	settling = int64(time.Hour / time.Second)
	maxStale = 20_000 // past this, loading afresh is faster
)

// withIndex lends out the index, up to date. The database must be open.
func (s *Store) withIndex(ctx context.Context, use func(*index) error) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.index == nil || len(s.index.stale) > maxStale {
		s.index = newIndex()
	}
	s.index.stale = append(s.index.stale, s.settle()...)
	// Loading is not given up halfway, or a large store might never be loaded.
	if err := s.index.refresh(context.WithoutCancel(ctx), s.db); err != nil {
		s.index = nil
		return err
	}
	return use(s.index)
}

func newIndex() *index {
	return &index{docs: make([]doc, 1), postings: postings{map[cue.Term]uint32{}, map[cue.Term][]uint32{}}, ends: map[uint32][2]int64{}, edges: map[int64][]uint32{},
		scopes: map[string]uint32{}, speakers: map[string]cue.Term{}, named: map[cue.Term]bool{}, threads: map[thread]uint32{}, shelves: make([]shelf, 1)}
}

const selectDocs = `SELECT seq, layer, scope, source, time, speaker, importance, confidence, superseded_by != '', fidelity IN ('essence', 'hash'),
	subject, object, cue, bits FROM memories LEFT JOIN sketches USING (seq) `

func (x *index) refresh(ctx context.Context, db *store.DB) error {
	last := uint32(len(x.docs) - 1)
	if stale := slices.DeleteFunc(x.stale, func(seq uint32) bool { return seq > last }); len(stale) > 0 {
		for _, seq := range stale {
			if x.docs[seq].scope != 0 {
				x.docs[seq].scope, x.live = 0, x.live-1
			}
		}
		if err := store.Each(ctx, db, x.reader(), selectDocs+`WHERE `+amongRows, store.JSON{V: stale}); err != nil {
			return err
		}
	}
	x.stale = nil
	if last == 0 {
		return x.load(ctx, db)
	}
	return store.Each(ctx, db, x.reader(), selectDocs+`WHERE seq > ? ORDER BY seq`, last)
}

// load reads everything, and leaves little room to spare: the collector lets
// the heap grow to twice what is kept.
func (x *index) load(ctx context.Context, db *store.DB) error {
	var rows int
	if _, err := store.Get(ctx, db, []any{&rows}, `SELECT coalesce(max(seq), 0) FROM memories`); err != nil {
		return err
	}
	rows += rows/64 + 1
	x.docs, x.sketches.Expect = slices.Grow(x.docs, rows), rows
	err := store.Each(ctx, db, x.reader(), selectDocs+`ORDER BY seq`)
	x.postings.trim()
	return err
}

// A docRow is a row of selectDocs. Its bytes last until the next is read.
type docRow struct {
	seq                           int64
	layer, scope, source, speaker string
	time, subject, object         int64
	importance, confidence        float64
	superseded, sketchOnly        bool
	cue, sketch                   sql.RawBytes
}

func (x *index) reader() func(store.Row) error {
	var r docRow
	columns := []any{&r.seq, &r.layer, &r.scope, &r.source, &r.time, &r.speaker, &r.importance, &r.confidence, &r.superseded, &r.sketchOnly,
		&r.subject, &r.object, &r.cue, &r.sketch}
	return func(row store.Row) error {
		err := row.Scan(columns...)
		if err == nil {
			x.put(uint32(r.seq), &r)
		}
		return err
	}
}

func (x *index) put(seq uint32, r *docRow) {
	isNew := int(seq) >= len(x.docs)
	if isNew {
		x.docs = append(x.docs, make([]doc, int(seq)+1-len(x.docs))...)
	}
	d, c := &x.docs[seq], cue.Cue(r.cue)
	d.time = r.time / 1000
	d.speaker = x.speaker(r.speaker)
	d.layer = uint8(slices.Index(layers, Layer(r.layer)))
	d.traits = c.Traits()
	d.length = c.Length()
	d.importance = uint8(r.importance * 100)
	d.confidence = uint8(r.confidence * 100)
	d.state = when(r.superseded, superseded) | when(r.sketchOnly, sketchOnly) | when(len(r.sketch) > 0 && x.sketches.Put(seq, r.sketch), sketched) |
		when(d.is(Episode) && strings.HasPrefix(r.source, fromChat), spoken)
	d.scope = x.shelve(seq, r.scope, d.settled())
	x.live, x.faded = x.live+1, x.faded || r.sketchOnly
	if novel := x.post(seq, c); isNew {
		d.novelty = uint8(min(novel, 255))
		x.seat(seq, thread{d.scope, r.source})
		x.connect(seq, r.subject, r.object)
	}
}

func when[T ~uint8 | ~float32](is bool, value T) T {
	if is {
		return value
	}
	return 0
}

func (d *doc) is(l Layer) bool { return layers[d.layer] == l }

// settled returns the time from which a memory is recalled unasked.
func (d *doc) settled() int64 {
	if d.state&spoken != 0 {
		return d.time + settling
	}
	return 0
}

// post lists a row under its terms, and returns how many stems were new.
func (x *index) post(seq uint32, c cue.Cue) (novel int) {
	for term := range c.Terms {
		if x.postings.add(term, seq) && term.IsStem() {
			novel++
		}
	}
	return novel
}

// seat puts an episode after the one before it. Anything else sits alone.
func (x *index) seat(seq uint32, t thread) {
	d := &x.docs[seq]
	if d.is(Episode) {
		before := x.threads[t]
		x.threads[t] = seq
		if gap := d.time - x.docs[before].time; before != 0 && gap >= 0 && gap <= pause && d.speaker != 0 {
			d.prev, d.sitting, x.docs[before].next = before, x.docs[before].sitting, seq
			return
		}
	}
	d.sitting = seq
	x.shelves[d.scope].sittings++
}

// speaker returns the term of a first name, by which questions name people.
func (x *index) speaker(name string) cue.Term {
	term, known := x.speakers[name]
	if !known {
		if words := cue.Words(name); words != nil {
			term = words[0].Stem
			x.named[term] = name != Self && name != assistant
		}
		x.speakers[name] = term
	}
	return term
}

// rarity is BM25's weight for a term that n memories have.
func (x *index) rarity(n int) float32 { return rarity(n, x.live) }

func rarity(n, of int) float32 {
	return float32(math.Log(1 + (float64(max(of-n, 0))+0.5)/(float64(n)+0.5)))
}
