package cue

import (
	_ "embed"
	"hash/fnv"
	"slices"
	"strings"
	"sync"

	"github.com/kljensen/snowball/english"

	"pinza/internal/text"
)

// A Term is the hash of a stem or of a root.
type Term uint32

// IsStem reports which of the two it is.
func (t Term) IsStem() bool { return t&1 == stemMark }

const (
	stemMark = iota
	rootMark

	rootLetters  = 4
	maxStemBytes = 40 // what is longer is no word, and is matched whole
)

func hash(mark Term, s string) Term {
	h := fnv.New32a()
	_, _ = h.Write([]byte(s))
	return Term(h.Sum32())&^1 | mark
}

// A Word says something of a text's subject.
type Word struct {
	Text string // folded
	Stem Term
	// Root is the stem's start, in which Spanish forms meet, and so do words of
	// one family. Of a pair of Chinese characters it is the first.
	Root Term
}

// Words returns the words of s in order, less those that say nothing.
func Words(s string) (words []Word) {
	stop := lists()["stop"]
	for _, word := range text.Words(s) {
		if !stop[word] {
			words = append(words, NewWord(word))
		}
	}
	return words
}

// Asked is Words for a question, in which each comes once. Chinese is first
// parted at its particles, so that they form no pairs that nothing will match.
func Asked(s string) []Word {
	words := Words(particles().Replace(s))
	if words == nil && strings.ContainsFunc(s, text.IsCJK) && text.Len(s) == 2 {
		words = Words(s) // a word, though it is written with a particle
	}
	seen := map[Term]bool{}
	return slices.DeleteFunc(words, func(w Word) bool {
		again := seen[w.Stem]
		seen[w.Stem] = true
		return again
	})
}

// NewWord returns the terms of a folded word.
func NewWord(word string) Word {
	stem, root := word, word
	switch first := []rune(word)[0]; {
	case text.IsCJK(first):
		root = string(first)
	case first >= 'a' && len(word) <= maxStemBytes:
		if base, ok := irregular()[word]; ok {
			stem = base
		}
		stem = english.Stem(stem, true)
		if root = text.Head(stem, rootLetters); len(stem) == rootLetters && strings.ContainsAny(stem[rootLetters-1:], "aeo") {
			root = stem[:rootLetters-1]
		}
	}
	return Word{word, hash(stemMark, stem), hash(rootMark, root)}
}

// Is reports whether a folded word is in one of the lists of lists.txt.
func Is(list, word string) bool { return lists()[list][word] }

//go:embed lists.txt
var listFile string

var lists = sync.OnceValue(func() map[string]map[string]bool {
	all := map[string]map[string]bool{}
	var list map[string]bool
	for word := range strings.FieldsSeq(listFile) {
		if name, ok := strings.CutSuffix(word, ":"); ok {
			list = map[string]bool{}
			all[name] = list
		} else {
			list[word] = true
		}
	}
	return all
})

var irregular = sync.OnceValue(func() map[string]string {
	bases := map[string]string{}
	for entry := range lists()["irregular"] {
		forms := strings.Split(entry, ",")
		for _, form := range forms[1:] {
			bases[form] = forms[0]
		}
	}
	return bases
})

var particles = sync.OnceValue(func() *strings.Replacer {
	var words, pairs []string
	for word := range lists()["stop"] {
		if strings.ContainsFunc(word, text.IsCJK) {
			words = append(words, word)
		}
	}
	slices.SortFunc(words, func(a, b string) int { return len(b) - len(a) })
	for _, word := range words {
		pairs = append(pairs, word, " ")
	}
	return strings.NewReplacer(pairs...)
})
