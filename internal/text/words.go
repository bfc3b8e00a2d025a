package text

import (
	"strings"
	"unicode"

	"golang.org/x/text/unicode/norm"
)

// Fold removes case, accents and width, so that "Mérida" equals "MERIDA".
func Fold(s string) string {
	return norm.NFC.String(strings.Map(func(r rune) rune {
		if 0x300 <= r && r <= 0x36f { // Latin accents only: kana keep their voicing marks
			return -1
		}
		return unicode.ToLower(r)
	}, norm.NFKD.String(s)))
}

// IsCJK reports whether r belongs to Chinese, Japanese or Korean.
func IsCJK(r rune) bool {
	return r >= 0x1100 && (r == 'ー' || unicode.In(r, unicode.Han, unicode.Hiragana, unicode.Katakana, unicode.Hangul))
}

// Words returns the folded words of s in order. Chinese, Japanese and Korean
// mark no word ends, so their runs become overlapping pairs of characters.
func Words(s string) []string {
	var words []string
	var run []rune
	flush := func() {
		if len(run) > 2 && IsCJK(run[0]) {
			for i := range len(run) - 1 {
				words = append(words, string(run[i:i+2]))
			}
		} else if len(run) > 0 {
			words = append(words, string(run))
		}
		run = run[:0]
	}
	for _, r := range Fold(s) {
		inWord := unicode.IsLetter(r) || unicode.IsDigit(r) || len(run) > 0 && unicode.IsMark(r) && !unicode.Is(unicode.Variation_Selector, r)
		if !inWord || len(run) > 0 && IsCJK(r) != IsCJK(run[0]) {
			flush()
		}
		if inWord {
			run = append(run, r)
		}
	}
	flush()
	return words
}
