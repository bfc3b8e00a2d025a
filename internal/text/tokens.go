package text

import "unicode/utf8"

// Weights are in twelfths of a token. They err on the high side of common
// tokenizers, since an early compaction costs less than an overflow.
const (
	tokenWeight  = 12
	letterWeight = 3
	symbolWeight = 7
	digitWeight  = 9
)

func weight(r rune) int {
	switch {
	case r >= utf8.RuneSelf:
		return tokenWeight
	case r == ' ', 'a' <= r|0x20 && r|0x20 <= 'z':
		return letterWeight
	case '0' <= r && r <= '9':
		return digitWeight
	}
	return symbolWeight
}

// Tokens estimates how many tokens a model sees in s.
func Tokens(s string) int {
	total := 0
	for _, r := range s {
		total += weight(r)
	}
	return (total + tokenWeight - 1) / tokenWeight
}

// HeadTokens returns the longest start of s that Tokens puts at n or fewer.
func HeadTokens(s string, n int) string {
	left := n * tokenWeight
	for i, r := range s {
		left -= weight(r)
		if left < 0 {
			return s[:i]
		}
	}
	return s
}

// TailTokens returns the longest end of s that Tokens puts at n or fewer.
func TailTokens(s string, n int) string {
	i := len(s)
	for left := n * tokenWeight; i > 0; {
		r, size := utf8.DecodeLastRuneInString(s[:i])
		left -= weight(r)
		if left < 0 {
			break
		}
		i -= size
	}
	return s[i:]
}
