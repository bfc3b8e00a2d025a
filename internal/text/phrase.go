package text

import (
	"strings"
	"unicode"
	"unicode/utf8"
)

// A Phrase is text in the form in which it is compared: folded, trimmed, with
// single spaces and without the characters that a reader cannot see.
type Phrase string

// NewPhrase prepares s for comparing.
func NewPhrase(s string) Phrase {
	var b strings.Builder
	var last rune
	var gap bool
	for _, r := range Fold(s) {
		switch {
		case unicode.IsSpace(r):
			gap = last != 0
			continue
		case unicode.In(r, unicode.Cc, unicode.Cf, unicode.Variation_Selector):
			continue
		case r == '’' || r == '‘':
			r = '\''
		}
		// Some put a space between Chinese and Latin text, and some do not.
		if gap && unspaced(last) == unspaced(r) {
			b.WriteByte(' ')
		}
		b.WriteRune(r)
		last, gap = r, false
	}
	return Phrase(b.String())
}

// Has reports whether part occurs in p whole: "sos" is in "¡SOS!" and not in
// "casos". In a script that marks no word ends, any run of characters is whole.
func (p Phrase) Has(part Phrase) bool {
	first, size := utf8.DecodeRuneInString(string(part))
	last, _ := utf8.DecodeLastRuneInString(string(part))
	for from := 0; part != ""; from += size {
		i := strings.Index(string(p[from:]), string(part))
		if i < 0 {
			break
		}
		from += i
		before, _ := utf8.DecodeLastRuneInString(string(p[:from]))
		after, _ := utf8.DecodeRuneInString(string(p[from+len(part):]))
		if !sameWord(before, first) && !sameWord(last, after) {
			return true
		}
	}
	return false
}

func sameWord(a, b rune) bool { return inSpacedWord(a) && inSpacedWord(b) }

func inSpacedWord(r rune) bool {
	return unicode.In(r, unicode.Letter, unicode.Digit, unicode.Mark) && !unspaced(r)
}

func unspaced(r rune) bool {
	return IsCJK(r) || r >= 0xe00 && unicode.In(r, unicode.Thai, unicode.Lao, unicode.Khmer, unicode.Myanmar)
}
