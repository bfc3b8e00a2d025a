package council

import (
	"cmp"
	"slices"
	"strings"

	"pinza/internal/text"
)

// maxPoints is how many questions, and how many assumptions, the user is shown.
const maxPoints = 5

// A point is one question or assumption, and how many members raised it.
type point struct {
	text        string
	words       []string
	votes, rank int
}

// mergeDoubts gathers Phase 0 with no model call. What several members raised comes first.
func mergeDoubts(seats []Seat) (questions, assumptions []string) {
	var asked, assumed []*point
	for _, seat := range seats {
		var nthAsked, nthAssumed int
		for line := range strings.Lines(seat.Doubts) {
			line = strings.TrimSpace(strings.ReplaceAll(line, "**", ""))
			item := strings.TrimSpace(strings.TrimLeft(line, "-*•0123456789.)、 "))
			switch {
			case strings.ContainsAny(item, "?？"):
				nthAsked++
				asked = raise(asked, item, nthAsked)
			case item != line && item != "" && !strings.HasSuffix(item, ":"):
				nthAssumed++
				assumed = raise(assumed, item, nthAssumed)
			}
		}
	}
	return best(asked), best(assumed)
}

func raise(points []*point, item string, rank int) []*point {
	words := slices.Compact(slices.Sorted(slices.Values(text.Words(item))))
	for _, p := range points {
		shared := len(slices.DeleteFunc(slices.Clone(words), func(word string) bool { return !slices.Contains(p.words, word) }))
		if shared*3 >= (len(words)+len(p.words)-shared)*2 {
			p.votes++
			return points
		}
	}
	return append(points, &point{text.Line(item, 300), words, 1, rank})
}

func best(points []*point) (texts []string) {
	slices.SortStableFunc(points, func(a, b *point) int { return cmp.Or(cmp.Compare(b.votes, a.votes), cmp.Compare(a.rank, b.rank)) })
	for _, p := range points[:min(len(points), maxPoints)] {
		texts = append(texts, p.text)
	}
	return texts
}
