package news

import (
	"cmp"
	"math"
	"slices"
	"strings"

	"pinza/internal/text"
)

// A story is the headlines about one event, at most one from each outlet.
type story []Headline

// alike is the cosine above which two headlines tell the same story.
const alike = 0.3

const stopwords = " the and for with from that this after over into says said say are has have its was will new not but out how why what who amid as at in of on to is " +
	"los las del por para con una que sus como tras ante sobre entre mas son este esta dice hoy de la el en al un se su es "

// terms returns the stems of the words that carry a title's meaning.
func terms(title string) (stems []string) {
	for _, word := range text.Words(title) {
		if len(word) > 1 && !strings.Contains(stopwords, " "+word+" ") {
			stems = append(stems, text.Head(strings.TrimSuffix(word, "s"), 5))
		}
	}
	slices.Sort(stems)
	return slices.Compact(stems)
}

// group puts each headline with the most similar earlier one of another outlet.
// Rare words count for more, and one shared word is never enough.
func group(headlines []Headline) (stories []story) {
	stems, holders := make([][]string, len(headlines)), map[string][]int{}
	for i, h := range headlines {
		stems[i] = terms(h.Title)
		for _, stem := range stems[i] {
			holders[stem] = append(holders[stem], i)
		}
	}
	weight := func(stem string) float64 { return math.Log(1 + float64(len(headlines)+20)/float64(len(holders[stem]))) }
	mass, storyOf := make([]float64, len(headlines)), make([]int, len(headlines))
	for i, h := range headlines {
		shared, count := map[int]float64{}, map[int]int{}
		for _, stem := range stems[i] {
			w := weight(stem)
			mass[i] += w
			for _, other := range holders[stem][:slices.Index(holders[stem], i)] {
				shared[other], count[other] = shared[other]+w, count[other]+1
			}
		}
		best, most := len(stories), alike
		for other, sum := range shared {
			s, score := storyOf[other], sum/math.Sqrt(mass[i]*mass[other])
			if count[other] > 1 && (score > most || score == most && s < best) && !stories[s].has(h.Source) {
				best, most = s, score
			}
		}
		storyOf[i] = best
		if best == len(stories) {
			stories = append(stories, nil)
		}
		stories[best] = append(stories[best], h)
	}
	slices.SortStableFunc(stories, func(a, b story) int { return cmp.Compare(len(b), len(a)) })
	return stories
}

func (s story) has(source string) bool {
	return slices.ContainsFunc(s, func(h Headline) bool { return h.Source == source })
}

// share lets the outlets take turns at adding their most widely told headline,
// while fits allows, so that the one that publishes most gets no more room.
func share(stories []story, fits func(Headline) bool) []story {
	type place struct{ round, story, index int }
	var places []place
	rounds := map[string]int{}
	for i, s := range stories {
		for k, h := range s {
			places = append(places, place{rounds[h.Source], i, k})
			rounds[h.Source]++
		}
	}
	slices.SortStableFunc(places, func(a, b place) int { return cmp.Compare(a.round, b.round) })
	var order []int
	taken := make([]story, len(stories))
	for _, p := range places {
		h := stories[p.story][p.index]
		if !fits(h) {
			break
		}
		if taken[p.story] == nil {
			order = append(order, p.story)
		}
		taken[p.story] = append(taken[p.story], h)
	}
	var chosen []story
	for _, i := range order {
		chosen = append(chosen, taken[i])
	}
	slices.SortStableFunc(chosen, func(a, b story) int { return cmp.Compare(len(b), len(a)) })
	return chosen
}

// upTo is a share of n headlines.
func upTo(n int) func(Headline) bool {
	return func(Headline) bool { n--; return n >= 0 }
}
