package memory

import (
	"cmp"
	"math/bits"
	"slices"

	"pinza/internal/memory/vector"
	"pinza/internal/text"
)

const (
	keywordPool = 150 // matches that are scored with their context
	rootWorth   = 0.6 // of a match by the root alone
)

// A ranking is one search's pass over the index.
type ranking struct {
	*index
	question
	terms   []term
	sight   sight
	layer   int   // the only one to return, or -1
	before  int64 // if not 0, only what had settled by then is returned
	self    int64
	best    float32 // the weight of the best match
	pool    map[uint32]*candidate
	meaning meaning
}

// A candidate is a memory that may answer the question.
type candidate struct {
	row        uint32
	path, near mask // the terms on its way through the graph, if it adds to them and if not
	signals    signals
	score      float32
}

func (r *ranking) visible(row uint32) bool {
	return int(row) < len(r.docs) && r.sight.scopes[r.docs[row].scope]
}

func (r *ranking) wanted(row uint32) bool {
	return r.visible(row) && (r.layer < 0 || int(r.docs[row].layer) == r.layer) && (r.before == 0 || r.docs[row].settled() <= r.before)
}

func (r *ranking) candidate(row uint32) *candidate {
	if r.pool[row] == nil {
		r.pool[row] = &candidate{row: row}
	}
	return r.pool[row]
}

// around adds a memory to the pool with the lines next to it and those that
// opened its sitting: an answer often has none of the words of its question.
func (r *ranking) around(row uint32) {
	d := &r.docs[row]
	for _, near := range [...]uint32{row, d.prev, d.next, r.docs[d.prev].prev, r.docs[d.next].next, d.sitting, r.docs[d.sitting].next} {
		if r.wanted(near) {
			r.candidate(near)
		}
	}
}

// mark fills the index's masks for the question's terms. Those of rows that are
// out of sight may keep the marks of another search.
func (r *ranking) mark() {
	r.masks, r.sittingMasks = r.cleared(r.masks), r.cleared(r.sittingMasks)
	for i := range r.terms {
		t, stem, root := &r.terms[i], mask(1)<<i, mask(1)<<(maxTerms+i)
		for _, row := range r.sight.among(r.postings.of(t.Root)) {
			r.masks[row] |= root
		}
		sittings := 0
		for _, row := range r.sight.among(r.postings.of(t.Stem)) {
			r.masks[row] |= stem
			if d := &r.docs[row]; r.sight.scopes[d.scope] && r.sittingMasks[d.sitting]&stem == 0 {
				r.sittingMasks[d.sitting] |= stem
				sittings++
			}
		}
		t.sitting = min(rarity(sittings, r.sight.sittings), t.stem)
	}
}

func (r *ranking) cleared(masks []mask) []mask {
	masks = slices.Grow(masks[:0], len(r.docs))[:len(r.docs)]
	for start, end := range r.sight.spans(len(masks)) {
		clear(masks[start:end])
	}
	return masks
}

// worth returns what having the question's i-th term is worth, if m has it.
func (r *ranking) worth(m mask, i int) float32 {
	if m>>i&1 != 0 {
		return r.terms[i].stem
	}
	return when(m>>(maxTerms+i)&1 != 0, r.terms[i].root*rootWorth)
}

func (r *ranking) weigh(m mask) (sum float32) {
	for has := uint16(m | m>>maxTerms); has != 0; has &= has - 1 {
		sum += r.worth(m, bits.TrailingZeros16(has))
	}
	return sum
}

// match returns the memories that have most of the question's words, its people and its date.
func (r *ranking) match(limit int) []uint32 {
	best := vector.NewBest(limit)
	var all float32
	for _, t := range r.terms {
		all += t.stem
	}
	hint := max(all, 1) / 5
	for start, end := range r.sight.spans(len(r.masks)) {
		for row := start; row < end; row++ {
			m := r.masks[row]
			if m == 0 && r.spans == nil {
				continue
			}
			score := r.weigh(m)
			if r.spans == nil && !best.Wants(score+when(r.people != nil, hint)+hint/10) {
				continue
			}
			d := &r.docs[row]
			during, _ := r.dated(d.time)
			if m == 0 && !during || !r.wanted(row) {
				continue
			}
			r.best = max(r.best, score)
			score += when(during, 2*hint) + when(slices.Contains(r.people, d.speaker), hint) + float32(d.importance)/1000*hint
			if best.Wants(score) {
				best.Add(row, score)
			}
		}
	}
	return best.Rows()
}

// gather fills the pool by everything but meaning.
func (r *ranking) gather(limit int) {
	r.mark()
	matches := r.match(max(keywordPool, limit))
	for _, row := range matches {
		r.around(row)
	}
	for _, name := range r.people { // what is known of them, though it has no other word of the question
		for _, row := range slices.Backward(r.postings.of(name)) {
			if len(matches) >= 2*keywordPool {
				break
			}
			if r.wanted(row) && r.docs[row].speaker == 0 {
				matches = append(matches, r.candidate(row).row)
			}
		}
	}
	r.walk(matches)
}

// rank returns the pool, the best first.
func (r *ranking) rank() (ranked []*candidate) {
	for _, c := range r.pool {
		if r.wanted(c.row) {
			c.signals = r.signals(c)
			c.score = c.signals.score(r.meaning.cosines != nil)
			ranked = append(ranked, c)
		}
	}
	slices.SortFunc(ranked, func(a, b *candidate) int { return cmp.Or(cmp.Compare(b.score, a.score), cmp.Compare(b.row, a.row)) })
	return ranked
}

// relevance says, from 0 to 1, how surely a memory bears on the question. A
// score only compares memories; this is what tells a poor best from a good one.
func (r *ranking) relevance(c *candidate) float32 {
	d, m := &r.docs[c.row], r.masks[c.row]|c.path
	var covered, words float32
	for i, t := range r.terms {
		if t.share > 0 && m>>i&1 != 0 {
			covered, words = covered+t.share, words+1
		} else if m>>(maxTerms+i)&1 != 0 {
			covered += t.share*when(text.Len(t.Text) == 1, float32(1-rootWorth)) + t.share*rootWorth
		}
	}
	// A long message is covered by no memory, but may hold most of one.
	covered = max(covered, when(words >= 2, min(words/float32(max(d.length, 1)), 1)))
	if c.signals[sPerson] > 0 && covered > 0 {
		covered += 0.15
	}
	if during, _ := r.dated(d.time); during && d.is(Episode) {
		covered = max(covered+when(covered > 0, float32(0.2)), when(r.onlyDated(), float32(0.8)))
	}
	cosine := max(r.meaning.cosines[c.row], 0)
	return min(max(covered, cosine, (covered+cosine)*0.65), 1)
}
