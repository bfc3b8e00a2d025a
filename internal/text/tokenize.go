package text

import "unicode"

// A Token is a word, or one character of a script that marks no word ends,
// and where it stands in its text.
type Token struct {
	Folded     string
	Start, End int
}

// Same reports whether two tokens are the same word.
func (t Token) Same(other Token) bool { return t.Folded == other.Folded }

// Tokenize returns the tokens of s. Punctuation and symbols only part them.
func Tokenize(s string) (tokens []Token) {
	start, alone := -1, false
	for i, r := range s + " " {
		inWord := unicode.IsLetter(r) || unicode.IsDigit(r)
		if mark := unicode.Is(unicode.Mn, r) && !unicode.Is(unicode.Variation_Selector, r); mark {
			continue
		}
		if start >= 0 && (!inWord || alone || IsCJK(r)) {
			tokens = append(tokens, Token{Fold(s[start:i]), start, i})
			start = -1
		}
		if inWord && start < 0 {
			start, alone = i, IsCJK(r)
		}
	}
	return tokens
}
