package memory

import (
	"math"
	"slices"

	"pinza/internal/memory/cue"
)

// The signals that a memory is ranked by. Those of words are shares of the best match.
const (
	sWords        = iota // the question's words that it has
	sWindow              // those within two lines of it, or on its path in the graph
	sWide                // those within four
	sSitting             // those in its sitting
	sAnswers             // those of a question just before it
	sFollows             // those two lines before it: most often its speaker's own
	sPerson              // the question names its speaker, or someone whom it speaks of
	sDuring              // it is from the time that the question names
	sAfter               // or from just after
	sTimed               // it says when, and that is asked
	sDatedNews           // it says when, and is from the time named or just after
	sNamed               // it holds a name, and one is asked for
	sNames               // it holds a name
	sPersonal            // it is in the first person
	sAsks                // it ends in a question
	sOpens               // it is one of the first two of a sitting, where news is told
	sLength              // in words
	sNovelty             // words that no earlier memory had
	sMeaning             // the cosine of its closest sentence
	sMeantAnswer         // sAnswers, by meaning
	sMeantFollow         // sFollows, by meaning
	sMeantSitting        // sSitting, by meaning
	sDistilled           // it is a fact, a link or a procedure
	sImportance
	sConfidence // of a procedure, how well it works
	sSuperseded
	signalCount
)

type signals [signalCount]float32

// weights are each signal's, without an encoder and with one. Those up to
// sMeantSitting were fitted to questions about long chats (see docs/memory.md).
// Age is no signal: it changes what is stored, and ranking by it loses answers.
var weights = [signalCount][2]float32{
	sWords: {2.3, 0.9}, sWindow: {1.9, 2}, sWide: {1.6, 1.1}, sSitting: {1.7, 0.9}, sAnswers: {1.6, 0.2}, sFollows: {0.9, 0},
	sPerson: {2.4, 2.4}, sDuring: {5.1, 4.4}, sAfter: {1.9, 1.5},
	sTimed: {2.1, 2}, sDatedNews: {1.4, 1.4}, sNamed: {1.5, 1.4}, sNames: {0.3, 0.3}, sPersonal: {0.5, 0.5}, sAsks: {-0.6, -0.7},
	sOpens: {0.8, 0.9}, sLength: {-0.6, -0.6}, sNovelty: {0.5, 0.5},
	sMeaning: {0, 4.5}, sMeantAnswer: {0, 3.1}, sMeantFollow: {0, 2.5}, sMeantSitting: {0, 4},
	sDistilled: {1.5, 1.5}, sImportance: {1, 1}, sConfidence: {1, 1}, sSuperseded: {-2, -2},
}

func (s *signals) score(withMeaning bool) (sum float32) {
	for i, x := range s {
		sum += x * weights[i][when(withMeaning, uint8(1))]
	}
	return sum
}

func (r *ranking) signals(c *candidate) (s signals) {
	d := &r.docs[c.row]
	r.wordSignals(c, &s)
	r.meaning.signals(r.index, c.row, &s)
	has := func(t cue.Trait) float32 { return when(d.traits&t != 0, float32(1)) }
	during, after := r.dated(d.time)
	s[sPerson] = r.person(c.row)
	s[sDuring] = when(during, float32(1))
	s[sAfter] = when(after, float32(1))
	s[sTimed], s[sNamed] = when(r.when, has(cue.Timed)), when(r.which, has(cue.Names))
	s[sDatedNews] = when(during || after, has(cue.Timed))
	s[sImportance], s[sConfidence] = float32(d.importance)/100, float32(d.confidence)/100
	s[sSuperseded], s[sLength] = when(d.state&superseded != 0, float32(1)), log1p(d.length)
	if d.prev == 0 && d.next == 0 { // it is no part of a conversation, whose small talk the rest are there to sink
		s[sDistilled] = when(!d.is(Episode) && !d.is(Passage), float32(1))
		s[sOpens], s[sNovelty] = 1, log1p(d.length/4)
		return s
	}
	s[sNames] = has(cue.Names)
	s[sPersonal] = has(cue.Personal)
	s[sAsks] = has(cue.EndsAsk)
	s[sNovelty] = log1p(d.novelty)
	s[sOpens] = when(d.prev == 0, float32(1)) + when(d.prev == d.sitting, float32(0.5))
	return s
}

func log1p(n uint8) float32 { return float32(math.Log1p(float64(n))) }

func (r *ranking) wordSignals(c *candidate, s *signals) {
	if r.best == 0 {
		return
	}
	var before, after [5]mask // by distance
	var wide mask
	for i, up, down := 0, c.row, c.row; i < len(before); i, up, down = i+1, r.docs[up].prev, r.docs[down].next {
		before[i], after[i] = r.masks[up], r.masks[down]
		wide |= before[i] | after[i]
	}
	d := &r.docs[c.row]
	own, sitting := before[0], r.sittingMasks[d.sitting]|c.path
	for i, t := range r.terms {
		s[sWindow] += max(r.worth(own|before[1]|c.path, i), 0.7*r.worth(before[2]|after[1], i), 0.4*r.worth(after[2]|c.near, i))
		s[sSitting] += when(sitting>>i&1 != 0, t.sitting)
	}
	s[sWords], s[sWide], s[sFollows] = r.weigh(own), r.weigh(wide|c.path), r.weigh(before[2])
	s[sAnswers] = when(r.docs[d.prev].traits&cue.Asks != 0, r.weigh(before[1]))
	for i := sWords; i <= sFollows; i++ {
		s[i] /= r.best
	}
}

// person is 1 for what the one person in the question said, or what was said
// of them in their absence. Of several people, the first is most often the subject.
func (r *ranking) person(row uint32) float32 {
	d := &r.docs[row]
	for i, name := range r.people {
		_, mentions := slices.BinarySearch(r.postings.of(name), row)
		present := r.docs[d.prev].speaker == name || r.docs[d.next].speaker == name
		if d.speaker == name && i == 0 || mentions && !present && d.speaker != name {
			return 1 - when(len(r.people) > 1, float32(0.5))
		}
	}
	return 0
}
