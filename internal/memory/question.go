package memory

import (
	"cmp"
	"regexp"
	"slices"
	"strings"
	"sync"
	"time"

	"pinza/internal/memory/cue"
	"pinza/internal/memory/dates"
	"pinza/internal/text"
)

const (
	maxQueryChars = 2000 // of a longer one, its start and its end are read
	maxTerms      = 16   // the rarest; a mask has two bits for each
	afterDays     = 8    // what happened is often told within a week
)

// A question is a query, understood.
type question struct {
	words   []cue.Word        // what it is about
	aside   map[cue.Term]bool // those of them that name its date, or only ask
	people  []cue.Term        // the speakers that it names
	spans   [][2]int64        // the times that it names, in Unix seconds
	when    bool              // it asks for a time
	which   bool              // it asks for a name
	meaning string            // what is embedded: a name would draw every line that greets that person
}

var asksWhen, asksWhich = pattern(`^\W*(when|how long|(in )?(what|which) (year|month|day|date))\b|\bcuando\b|什么时候|哪天|多久`),
	pattern(`^\W*(\w+ ){0,3}(where|which|who|names?|city|country|donde|quien|cual)\b|哪里|哪个|谁`)

func pattern(expression string) func() *regexp.Regexp {
	return sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(expression) })
}

func (x *index) understand(s string, now time.Time) question {
	s = text.Elide(s, maxQueryChars, "")
	q := question{aside: map[cue.Term]bool{}, when: asksWhen().MatchString(text.Fold(s)), which: asksWhich().MatchString(text.Fold(s))}
	spans, dated := dates.Find(s, now)
	for _, span := range spans {
		q.spans = append(q.spans, [2]int64{span.From.Unix(), span.To.Unix()})
	}
	undated := s
	if strings.ContainsFunc(dated, text.IsCJK) { // so that it forms no pairs with its neighbours
		undated = strings.Replace(s, dated, " "+dated+" ", 1)
	}
	for _, w := range cue.Asked(dated) {
		q.aside[w.Stem] = true
	}
	for _, w := range cue.Asked(undated) {
		if x.named[w.Stem] {
			q.people = append(q.people, w.Stem)
		} else if q.words = append(q.words, w); cue.Is("filler", w.Text) || spans != nil && cue.Is("time", w.Text) {
			q.aside[w.Stem] = true
		}
	}
	q.meaning = without(s, q.people)
	if len(q.words) == 0 {
		q.words, q.meaning = cue.Asked(s), s
	}
	return q
}

func without(s string, names []cue.Term) string {
	var b strings.Builder
	at := 0
	for _, t := range text.Tokenize(s) {
		if names != nil && t.Folded != "" && t.Start >= at && slices.Contains(names, cue.NewWord(t.Folded).Stem) {
			b.WriteString(s[at:t.Start])
			at = len(s) - len(strings.TrimPrefix(strings.TrimPrefix(s[t.End:], "'s"), "’s"))
		}
	}
	return strings.Join(strings.Fields(b.String()+s[at:]), " ")
}

// dated reports whether a time is one that the question names, or shortly after one.
func (q *question) dated(t int64) (during, after bool) {
	for _, span := range q.spans {
		if t >= span[0] {
			return t < span[1], t >= span[1] && t < span[1]+afterDays*24*3600
		}
	}
	return false, false
}

// A mask says which of a question's terms a memory has: a bit for each stem,
// and then one for each root.
type mask uint32

// A term is a word of the question, weighed against the index.
type term struct {
	cue.Word
	stem, root float32 // what having each is worth
	sitting    float32 // the same, among sittings
	share      float32 // of what the question is about
}

// terms returns the words that some memory has, the rarest first.
func (x *index) terms(q *question) (terms []term) {
	var known, unknown, total float32
	for _, w := range q.words {
		stems, roots := len(x.postings.of(w.Stem)), len(x.postings.of(w.Root))
		t := term{Word: w, stem: x.rarity(cmp.Or(stems, roots)), root: x.rarity(roots)}
		if q.aside[w.Stem] {
			t.stem, t.root = t.stem/2, t.root/2
		} else if roots > 0 {
			t.share = 1 + t.stem // in a small store, rarity says little
			known, total = known+1, total+t.share
		} else {
			unknown++
		}
		if roots > 0 {
			terms = append(terms, t)
		}
	}
	for i := range terms { // a word that no memory has counts as much as the average of the others
		terms[i].share *= known / max(total*(known+unknown), 1e-9)
	}
	slices.SortStableFunc(terms, func(a, b term) int { return cmp.Compare(b.stem, a.stem) })
	return terms[:min(len(terms), maxTerms)]
}

// onlyDated reports whether the question is about a time and nothing else.
func (q *question) onlyDated() bool {
	return q.spans != nil && !slices.ContainsFunc(q.words, func(w cue.Word) bool { return !q.aside[w.Stem] && !slices.Contains(q.people, w.Stem) })
}
