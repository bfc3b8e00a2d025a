// Package cue reduces a text to what it is found by: hashes of its words'
// stems, and a few traits. A cue holds no text, so a faded memory can keep one.
package cue

import (
	"encoding/binary"
	"slices"
	"strings"
	"unicode"

	"pinza/internal/text"
)

// A Trait is something true of a text as a whole.
type Trait uint8

// The traits.
const (
	Asks     Trait = 1 << iota // it holds a question
	EndsAsk                    // it ends in one
	Timed                      // it says when
	Personal                   // it speaks in the first person
	Names                      // it holds a proper name
)

// A Cue is a text's traits, its length in words, and its terms.
type Cue []byte

const header = 2

// Of returns the cue of a text.
func Of(s string) Cue { return New(traitsOf(s), Words(s)) }

// New returns a cue that is found by the given words.
func New(traits Trait, words []Word) Cue {
	var terms []Term
	for _, w := range words {
		terms = append(terms, w.Stem, w.Root)
		if letters := []rune(w.Text); len(letters) == 2 && text.IsCJK(letters[1]) {
			terms = append(terms, hash(rootMark, string(letters[1])))
		}
	}
	slices.Sort(terms)
	c := Cue{byte(traits), byte(min(len(words), 255))}
	for _, t := range slices.Compact(terms) {
		c = binary.LittleEndian.AppendUint32(c, uint32(t))
	}
	return c
}

// Traits returns those of the text.
func (c Cue) Traits() Trait { return Trait(c[0]) }

// Length returns how many words the text has that say something, up to 255.
func (c Cue) Length() uint8 { return c[1] }

// Terms yields each term once.
func (c Cue) Terms(yield func(Term) bool) {
	for rest := c[header:]; len(rest) >= 4; rest = rest[4:] {
		if !yield(Term(binary.LittleEndian.Uint32(rest))) {
			return
		}
	}
}

func traitsOf(s string) (traits Trait) {
	if strings.ContainsAny(s, "?？") {
		traits |= Asks
	}
	if end := text.Tail(strings.TrimSpace(s), 1); end == "?" || end == "？" {
		traits |= EndsAsk
	}
	for _, word := range text.Words(s) {
		if lists()["time"][word] {
			traits |= Timed
		} else if lists()["self"][word] || strings.Contains(word, "我") {
			traits |= Personal
		}
	}
	fields := strings.Fields(s)
	for i := 1; i < len(fields); i++ {
		// After a comma it is more often whoever is spoken to.
		if before := []rune(fields[i-1]); unicode.IsLower(before[len(before)-1]) && capitalised(fields[i]) && !lists()["greeting"][text.Fold(fields[i-1])] {
			traits |= Names
		}
	}
	return traits
}

func capitalised(word string) bool {
	letters := []rune(strings.TrimLeft(word, `"'“«(`))
	return len(letters) > 1 && unicode.IsUpper(letters[0]) && unicode.IsLetter(letters[1])
}
