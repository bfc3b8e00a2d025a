package router

import "math"

// BM25's constants: how fast repeats of a term stop counting, and how much a
// long text is held against it.
const (
	saturation = 1.5
	lengthBias = 0.6
)

// standardCount is the number of skills that rarity is scaled to, so that a
// score, and so each threshold, means the same with 5 skills as with 5,000.
const standardCount = 200

// keywords is an inverted index with each term's score worked out in advance.
type keywords map[term][]posting

type posting struct {
	doc   int32
	score float32
}

// newKeywords indexes the subject words of each document.
func newKeywords(docs [][]string) keywords {
	index, total := keywords{}, 0
	for doc, words := range docs {
		total += len(words)
		for _, word := range words {
			eachTerm(word, func(t term) {
				list := index[t]
				if len(list) == 0 || list[len(list)-1].doc != int32(doc) {
					list = append(list, posting{doc: int32(doc)})
					index[t] = list
				}
				list[len(list)-1].score++ // a count, for now
			})
		}
	}
	average := float64(total) / float64(len(docs))
	for t, list := range index {
		holders := 1 + float64(len(list)-1)*standardCount/float64(max(len(docs), 8))
		weight := t.weight() * math.Log(1+max(standardCount-holders+0.5, 0)/(holders+0.5))
		for i, p := range list {
			count, length := float64(p.score), float64(len(docs[p.doc]))/average
			list[i].score = float32(weight * count * (saturation + 1) / (count + saturation*(1-lengthBias+lengthBias*length)))
		}
	}
	return index
}

// score returns each document's score for the words, and how many of the words themselves it has.
func (k keywords) score(words []string, docs int) (all []float32, whole []int) {
	all, whole = make([]float32, docs), make([]int, docs)
	seen := map[term]bool{}
	for _, word := range words {
		eachTerm(word, func(t term) {
			if seen[t] {
				return
			}
			seen[t] = true
			for _, p := range k[t] {
				all[p.doc] += p.score
				if t.kind == stemTerm {
					whole[p.doc]++
				}
			}
		})
	}
	return all, whole
}
