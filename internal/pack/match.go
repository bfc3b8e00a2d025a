package pack

import (
	"slices"
	"strings"

	"pinza/internal/text"
)

// Closest returns those of n things whose names fit a query best, forgiving
// case, accents, spacing and small typos. It is empty if none fits.
func Closest(query string, n int, names func(i int) []string) (found []int) {
	wanted, best := text.Words(text.Head(query, 100)), 1
	for i := range n {
		score := 0
		for _, name := range names(i) {
			score = max(score, fit(wanted, text.Words(name)))
		}
		if score > best {
			best, found = score, nil
		}
		if score == best {
			found = append(found, i)
		}
	}
	return found
}

func fit(query, name []string) int {
	has := func(same func(asked, word string) bool) bool {
		return !slices.ContainsFunc(query, func(asked string) bool {
			return !slices.ContainsFunc(name, func(word string) bool { return same(asked, word) })
		})
	}
	switch asked, whole := strings.Join(query, ""), strings.Join(name, ""); {
	case asked == "":
		return 0
	case asked == whole:
		return 4
	case has(func(asked, word string) bool { return asked == word }):
		return 3
	case len(asked) > 2 && strings.HasPrefix(whole, asked), near(asked, whole):
		return 2
	case has(near):
		return 1
	}
	return 0
}

func near(a, b string) bool { return Distance(a, b) <= min(text.Len(a)/4, 2) }

// Distance counts the letters to add, drop, change or swap to turn a into b.
func Distance(a, b string) int {
	s, t := []rune(a), []rune(b)
	before, last, row := make([]int, len(t)+1), make([]int, len(t)+1), make([]int, len(t)+1)
	for j := range last {
		last[j] = j
	}
	for i := range s {
		row[0] = i + 1
		for j := range t {
			row[j+1] = min(last[j+1], row[j], last[j]) + 1
			if s[i] == t[j] {
				row[j+1] = last[j]
			} else if i > 0 && j > 0 && s[i] == t[j-1] && s[i-1] == t[j] {
				row[j+1] = min(row[j+1], before[j-1]+1)
			}
		}
		before, last, row = last, row, before
	}
	return last[len(t)]
}
