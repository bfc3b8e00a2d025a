package text

import (
	"regexp"
	"strings"
	"sync"
	"unicode"
	"unicode/utf8"
)

// Len counts the characters of s.
func Len(s string) int { return utf8.RuneCountInString(s) }

// Head returns the first n characters of s.
func Head(s string, n int) string {
	for i := range s {
		if n <= 0 {
			return s[:i]
		}
		n--
	}
	return s
}

// Tail returns the last n characters of s.
func Tail(s string, n int) string {
	i := len(s)
	for ; n > 0 && i > 0; n-- {
		_, size := utf8.DecodeLastRuneInString(s[:i])
		i -= size
	}
	return s[i:]
}

// Elide keeps n characters of s, three quarters from its start and the rest
// from its end, with marker on a line between them.
func Elide(s string, n int, marker string) string {
	if Len(s) <= n {
		return s
	}
	head := n * 3 / 4
	return Head(s, head) + "\n" + marker + "\n" + Tail(s, n-head)
}

// Line returns s as one line of at most n characters.
func Line(s string, n int) string {
	s = strings.Join(strings.Fields(s), " ")
	if Len(s) <= n {
		return s
	}
	return Head(s, n-1) + "…"
}

var colourCodes = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile("\x1b\\[[0-9;]*m") })

// Printable drops the control characters with which text could drive a terminal.
func Printable(s string) string {
	if strings.Contains(s, "\x1b[") {
		s = colourCodes().ReplaceAllString(s, "")
	}
	return strings.Map(func(r rune) rune {
		if unicode.IsControl(r) && r != '\n' && r != '\t' {
			return -1
		}
		return r
	}, s)
}

// Sentences splits s after each line and each closing punctuation mark.
func Sentences(s string) []string {
	var sentences []string
	start := 0
	for i, r := range s {
		end := i + utf8.RuneLen(r)
		closes := strings.ContainsRune("\n。！？", r) ||
			strings.ContainsRune(".!?", r) && strings.HasPrefix(s[end:], " ")
		if closes {
			sentences = appendTrimmed(sentences, s[start:end])
			start = end
		}
	}
	return appendTrimmed(sentences, s[start:])
}

func appendTrimmed(list []string, s string) []string {
	s = strings.TrimSpace(s)
	if s != "" {
		return append(list, s)
	}
	return list
}
