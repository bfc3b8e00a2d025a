// Package unigram is XLM-RoBERTa's tokenizer. It gives the same ids as Hugging
// Face's, from a compiled form that can be memory-mapped.
package unigram

import (
	"bytes"
	"slices"
	"strings"
	"unicode/utf8"
)

// The ids that are not pieces of text.
const (
	Start   = 0
	End     = 2
	padding = 1
	unknown = 3
	mask    = 250_001
)

// wordMark stands for the space before a word.
const wordMark = "▁"

// A Tokenizer splits text into pieces. It is safe for concurrent use.
type Tokenizer struct {
	chars        charMap
	vocabulary   vocabulary
	unknownScore float64
}

// Encode returns the ids of a text, without Start and End around them.
func (t *Tokenizer) Encode(text string) []int32 {
	e := encoding{Tokenizer: t}
	for text != "" {
		before, id, after, found := cutSpecial(text)
		for word := range bytes.FieldsSeq(t.chars.normalize(nil, before)) {
			for part := range bytes.SplitSeq(bytes.TrimPrefix(word, []byte(wordMark)), []byte(wordMark)) {
				e.addWord(part)
			}
		}
		text = after
		if found {
			e.ids = append(e.ids, id)
		}
	}
	return e.ids
}

// cutSpecial cuts s around the first special token that is spelt out in it.
func cutSpecial(s string) (before string, id int32, after string, found bool) {
	specials := [...]struct {
		name string
		id   int32
	}{{"<s>", Start}, {"<pad>", padding}, {"</s>", End}, {"<unk>", unknown}, {"<mask>", mask}}
	for i := range len(s) {
		if s[i] != '<' {
			continue
		}
		for _, special := range specials {
			if after, found := strings.CutPrefix(s[i:], special.name); found {
				return s[:i], special.id, after, true
			}
		}
	}
	return s, 0, "", false
}

// An encoding is one text's ids so far, and the memory that its words share.
type encoding struct {
	*Tokenizer
	ids  []int32
	word []byte
	best []path // by where it ends in word
}

// A path is the likeliest way to spell the start of a word, by its last piece.
type path struct {
	score    float64
	size, id int32
}

// addWord appends the likeliest pieces of a word, by Viterbi's algorithm.
func (e *encoding) addWord(word []byte) {
	e.word = append(append(e.word[:0], wordMark...), word...)
	e.best = append(e.best[:0], make([]path, len(e.word)+1)...)
	for at := 0; at < len(e.word); {
		_, charSize := utf8.DecodeRune(e.word[at:])
		known := false
		extend := func(size int, id int32, score float64) {
			known = known || size == charSize
			score += e.best[at].score
			if to := &e.best[at+size]; to.size == 0 || score > to.score {
				*to = path{score, int32(size), id}
			}
		}
		e.vocabulary.prefixes(e.word[at:], extend)
		if !known {
			extend(charSize, unknown, e.unknownScore)
		}
		at += charSize
	}
	first := len(e.ids)
	for at := len(e.word); at > 0; at -= int(e.best[at].size) {
		// A run of unknown characters is one token.
		if id := e.best[at].id; id != unknown || len(e.ids) == first || e.ids[len(e.ids)-1] != unknown {
			e.ids = append(e.ids, id)
		}
	}
	slices.Reverse(e.ids[first:])
}
