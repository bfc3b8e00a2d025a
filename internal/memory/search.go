package memory

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"slices"
	"time"

	"pinza/internal/embed"
	"pinza/internal/store"
)

const (
	// MaxResults bounds one search.
	MaxResults = 1000
	// Relevant is the relevance from which a result counts as used, returns to
	// full fidelity, and may be recalled unasked.
	Relevant = 0.45

	encoderPatience = 5 * time.Second
)

// A Query is a search. Any text is valid.
type Query struct {
	Text  string
	View  View
	Layer Layer // empty: all
	Limit int
	// Peek changes nothing: no result counts as used, and none is promoted.
	Peek bool

	unasked bool // it is for a message, not for somebody who searches
}

// A Result is a memory that a search found.
type Result struct {
	Item
	Score     float64 `json:"score"`     // from 0 to 1; never more than the result before
	Relevance float64 `json:"relevance"` // from 0 to 1, whatever else was found
	Promoted  bool    `json:"promoted,omitempty"`
}

// Search ranks the memories of every layer together.
func (s *Store) Search(ctx context.Context, q Query) ([]Result, error) {
	if q.Limit < 1 || q.Limit > MaxResults {
		return nil, fmt.Errorf("a search returns from 1 to %d results, not %d", MaxResults, q.Limit)
	}
	if err := q.Layer.Check(); err != nil {
		return nil, err
	}
	if q.View.reads(Owner) {
		if err := s.syncNotes(ctx); err != nil {
			return nil, err
		}
	}
	if !s.Exists() {
		return []Result{}, nil
	}
	open := s.read
	if q.unasked {
		open = s.open // a reply waits for no commit
	}
	db, err := open(ctx)
	if err != nil {
		return nil, err
	}
	results, err := s.find(ctx, db, q)
	if err == nil {
		results, err = fill(ctx, db, q, results)
	}
	if err == nil && !q.Peek {
		s.use(ctx, results)
	}
	return results, err
}

// find returns results that hold only their row and their scores.
func (s *Store) find(ctx context.Context, db *store.DB, q Query) (results []Result, err error) {
	settings, now := s.Settings(), time.Now()
	var asked question
	var anything, embedded bool
	var filter View
	err = s.withIndex(ctx, func(x *index) error {
		anything, embedded = x.holdsAny(q, now), !x.sketches.Empty()
		if anything {
			asked, filter = x.understand(q.Text, now.In(settings.Zone)), x.mirrorFilter(q.View)
		}
		return nil
	})
	if err != nil || !anything || q.unasked && asked.words == nil {
		return nil, err
	}
	var vector embed.Vector
	var mirrored []uint32
	var fromMirror bool
	if embedded && asked.meaning != "" && !asked.onlyDated() {
		if vector = s.embedQuestion(ctx, settings.Encoder, asked.meaning); vector != nil && q.Layer == "" {
			mirrored, fromMirror = s.askMirror(ctx, filter, vector)
		}
	}
	err = s.withIndex(ctx, func(x *index) error {
		r := x.newRanking(q, asked, now)
		r.gather(q.Limit)
		ranked := r.rank()
		if vector != nil {
			if err := r.compare(ctx, db, vector, rowsOf(ranked[:min(len(ranked), rescored)]), mirrored, fromMirror); err != nil {
				return err
			}
			ranked = r.rank()
		}
		results = r.results(ranked, q)
		return nil
	})
	return results, err
}

func (x *index) holdsAny(q Query, now time.Time) bool {
	for scope, n := range x.scopes {
		if q.View.reads(scope) && (!q.unasked || x.shelves[n].oldest <= now.Unix()) {
			return true
		}
	}
	return false
}

func (x *index) newRanking(q Query, asked question, now time.Time) *ranking {
	r := &ranking{index: x, question: asked, terms: x.terms(&asked), sight: x.sight(q.View), layer: slices.Index(layers, q.Layer),
		self: node(Self), pool: map[uint32]*candidate{}}
	if q.unasked {
		r.before = now.Unix()
	}
	return r
}

func rowsOf(candidates []*candidate) (rows []uint32) {
	for _, c := range candidates {
		rows = append(rows, c.row)
	}
	return rows
}

// embedQuestion returns nil if there is no vector to be had that can be
// compared with the stored ones. The encoder's status says why.
func (s *Store) embedQuestion(ctx context.Context, encoder embed.Encoder, question string) embed.Vector {
	ctx, cancel := context.WithTimeout(ctx, encoderPatience)
	defer cancel()
	embeddings, err := encoder.Embed(ctx, []string{question})
	if err != nil {
		return nil
	}
	v := embeddings[0].Vector
	if stored, err := mark(ctx, s.db, markStore, markEncoder); err != nil {
		return nil
	} else if current := space(encoder, len(v)); stored != current {
		_ = s.enterSpace(ctx, current) // the next search tries again
		s.soon()
		return nil
	}
	return v
}

func (r *ranking) results(ranked []*candidate, q Query) (results []Result) {
	var surest float64
	for _, c := range ranked {
		relevance := float64(r.relevance(c))
		if len(results) == q.Limit {
			break
		}
		if q.unasked && relevance < Relevant {
			continue
		}
		surest = max(surest, relevance, 0.1)
		results = append(results, Result{Item: Item{seq: c.row}, Score: math.Exp(float64(c.score-ranked[0].score) / 8), Relevance: round(relevance)})
	}
	for i := range results {
		results[i].Score = round(results[i].Score * surest)
	}
	return results
}

func round(x float64) float64 { return math.Round(x*1e4) / 1e4 }

// fill reads the results' memories. What superseded one comes just before it.
func fill(ctx context.Context, db *store.DB, q Query, ranked []Result) ([]Result, error) {
	var rows []uint32
	for _, r := range ranked {
		rows = append(rows, r.seq)
	}
	found, err := items(ctx, db, `WHERE `+amongRows+` ORDER BY seq`, store.JSON{V: rows})
	if err != nil {
		return nil, err
	}
	results, shown := []Result{}, map[uint32]bool{}
	for _, r := range ranked {
		i, ok := slices.BinarySearchFunc(found, r.seq, func(it Item, seq uint32) int { return cmp.Compare(it.seq, seq) })
		if !ok {
			continue // forgotten just now
		}
		for _, r.Item = range []Item{latest(ctx, db, q.View, found[i]), found[i]} {
			if !shown[r.seq] && cmp.Or(q.Layer, r.Layer) == r.Layer {
				results, shown[r.seq] = append(results, r), true
			}
		}
	}
	return results[:min(len(results), q.Limit)], nil
}

// latest follows a memory's history to its end.
func latest(ctx context.Context, db *store.DB, v View, it Item) Item {
	for steps := 0; it.SupersededBy != "" && steps < 100; steps++ { // an imported history may be a loop
		newer, err := item(ctx, db, v, it.SupersededBy)
		if err != nil {
			break
		}
		it = newer
	}
	return it
}

// maxUsed is how many of a search's results can count as used. A common word
// must not bring back everything that has it.
const maxUsed = 5

// use promotes the relevant results that had faded, and slows the others' fading.
func (s *Store) use(ctx context.Context, results []Result) {
	var rows []uint32
	for i := range results[:min(len(results), maxUsed)] {
		switch r := &results[i]; {
		case r.Relevance < Relevant || r.SupersededBy != "":
		case r.Fidelity == Full:
			rows = append(rows, r.seq)
		default:
			if it, err := s.Promote(ctx, nil, r.ID); err == nil {
				r.Item, r.Promoted = it, true
			} else if !errors.Is(err, ErrNotFound) {
				s.Log.Error("a memory could not be promoted", "error", err)
			}
		}
	}
	if rows != nil {
		s.db.Later(func(tx *store.Tx) error {
			return tx.Exec(`UPDATE memories SET uses = uses + 1, used_at = ? WHERE `+amongRows, time.Now().UnixMilli(), store.JSON{V: rows})
		})
	}
}
