package memory

import (
	"context"
	"database/sql"
	"maps"
	"slices"

	"pinza/internal/embed"
	"pinza/internal/memory/cue"
	"pinza/internal/memory/vector"
	"pinza/internal/store"
)

const (
	shortlist   = 150 // vectors read for their sketch, and one more for every rowsPerPick
	rowsPerPick = 2000
	rescored    = 60  // vectors read for their words
	closeRanks  = 100 // how many memories stand out from the rest by meaning
	minCosine   = 0.2 // below this, meaning alone makes nothing a candidate
)

// meaning is how close some memories are to the question.
type meaning struct {
	cosines  map[uint32]float32 // nil without an encoder
	floor    float32            // the cosine of a memory that is not close
	sittings map[uint32]float32 // how far the closest of each rises above that
}

// compare reads the vectors of the memories nearest to q, and of others that
// are wanted. mirrored, if fromMirror, are Chroma's nearest.
func (r *ranking) compare(ctx context.Context, db *store.DB, q embed.Vector, others, mirrored []uint32, fromMirror bool) error {
	probe := vector.NewProbe(q)
	need := sketched | when(fromMirror, sketchOnly)
	rows := slices.Concat(others, mirrored)
	if !fromMirror || r.faded {
		eligible := func(row uint32) bool { return r.wanted(row) && r.docs[row].state&need == need }
		rows = append(rows, r.sketches.Nearest(probe, shortlist+r.live/rowsPerPick, r.sight.spans(len(r.docs)), eligible)...)
	}
	rows = slices.DeleteFunc(rows, func(row uint32) bool { return !r.wanted(row) || r.docs[row].state&sketched == 0 })
	cosines := make(map[uint32]float32, len(rows))
	for _, row := range rows {
		cosines[row] = r.sketches.Cosine(probe, row)
	}
	err := store.Each(ctx, db, func(result store.Row) error {
		var row uint32
		var packed sql.RawBytes
		err := result.Scan(&row, &packed)
		cosines[row] = vector.Packed(packed).Closest(q)
		return err
	}, `SELECT seq, packed FROM vectors WHERE `+amongRows, store.JSON{V: rows})
	if err == nil && len(cosines) > 0 {
		r.adopt(cosines)
	}
	return err
}

// adopt adds the closest memories to the pool.
func (r *ranking) adopt(cosines map[uint32]float32) {
	m := meaning{cosines: cosines, sittings: map[uint32]float32{}}
	sorted := slices.Sorted(maps.Values(cosines))
	m.floor = sorted[max(len(sorted)-closeRanks, 0)]
	if len(sorted) < closeRanks {
		m.floor = min(m.floor, minCosine)
	}
	for row, cosine := range cosines {
		sitting := r.docs[row].sitting
		m.sittings[sitting] = max(m.sittings[sitting], m.rise(row))
		if cosine >= max(m.floor, minCosine) {
			r.around(row)
		}
	}
	r.meaning = m
}

func (m *meaning) rise(row uint32) float32 {
	if cosine, compared := m.cosines[row]; compared {
		return max(cosine-m.floor, 0)
	}
	return 0
}

func (m *meaning) signals(x *index, row uint32, s *signals) {
	if m.cosines == nil {
		return
	}
	d := &x.docs[row]
	if cosine, compared := m.cosines[row]; compared {
		s[sMeaning] = cosine
	} else if d.state&sketched != 0 {
		s[sMeaning] = m.floor - 0.05
	} else {
		s[sMeaning] = m.floor + s[sWords]/4 // it waits to be embedded, and must not lose for that
	}
	s[sMeantAnswer] = when(x.docs[d.prev].traits&cue.Asks != 0, m.rise(d.prev))
	s[sMeantFollow], s[sMeantSitting] = m.rise(x.docs[d.prev].prev), m.sittings[d.sitting]
}
