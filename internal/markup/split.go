package markup

import (
	"slices"
	"strings"
	"unicode"
	"unicode/utf16"
	"unicode/utf8"
)

// A Part is as much of a text as one message holds.
type Part struct {
	Text  string // in the dialect
	Plain string
}

// Split cuts t into parts of at most limit UTF-16 units, markup included. It
// prefers to cut between paragraphs, then lines, sentences and words, and it
// drops only the white space at a cut.
func (t Text) Split(d Dialect, limit int) (parts []Part) {
	for rest := (cursor{spans: t}); len(rest.spans) > 0; {
		for room := limit; ; {
			window, whole := rest.peek(room)
			n := len(window)
			if !whole {
				n = breakIn(window)
			}
			head, next := rest.take(n)
			head = head.trim()
			part := Part{head.Render(d), head.Render(Plain())}
			if size := max(Units(part.Text), Units(part.Plain)); size > limit && room > minRoom {
				room = max(Units(window[:n])*limit/size-1, minRoom)
				continue
			}
			rest = next
			if len(head) > 0 {
				parts = append(parts, part)
			}
			break
		}
	}
	return parts
}

// minRoom holds two characters of any kind, so that every cut moves on.
const minRoom = 4

// A cursor is what remains of a text.
type cursor struct {
	spans Text
	used  int // bytes of the first span
}

// peek returns the next characters that fit in room units, and whether that is all.
func (c cursor) peek(room int) (window string, whole bool) {
	var b strings.Builder
	for _, span := range c.spans {
		s := span.Text[c.used:]
		for i, r := range s {
			room -= utf16.RuneLen(r)
			if room < 0 {
				return b.String() + s[:i], false
			}
		}
		b.WriteString(s)
		c.used = 0
	}
	return b.String(), true
}

func (c cursor) take(n int) (head Text, rest cursor) {
	for len(c.spans) > 0 {
		span := c.spans[0]
		s := span.Text[c.used:]
		if len(s) > n {
			return head.add(s[:n], span.Marks), cursor{c.spans, c.used + n}
		}
		head, n, c = head.add(s, span.Marks), n-len(s), cursor{spans: c.spans[1:]}
	}
	return head, c
}

// breakIn returns where to end a part that may be as long as window.
func breakIn(window string) int {
	half := len(window) / 2
	for _, gaps := range [][]string{{"\n\n"}, {"\n"}, {". ", "! ", "? ", "。", "！", "？"}, {" ", "，", "；"}} {
		best := 0
		for _, gap := range gaps {
			if i := strings.LastIndex(window[half:], gap); i >= 0 {
				best = max(best, half+i+len(gap))
			}
		}
		if best > 0 {
			return best
		}
	}
	// What follows the window may belong to its last character, so that goes too.
	for end := len(window); end > half; {
		r, size := utf8.DecodeLastRuneInString(window[:end])
		end -= size
		if prev, _ := utf8.DecodeLastRuneInString(window[:end]); end > 0 && !joins(prev, r) {
			return end
		}
	}
	return len(window)
}

// joins reports whether two characters are shown as one, such as a letter and
// its accent or the parts of an emoji.
func joins(prev, r rune) bool {
	const zeroWidthJoiner = '\u200d'
	skinTone := r >= 0x1F3FB && r <= 0x1F3FF
	return prev == zeroWidthJoiner || r == zeroWidthJoiner || skinTone || unicode.IsMark(r) ||
		unicode.Is(unicode.Regional_Indicator, prev) && unicode.Is(unicode.Regional_Indicator, r)
}

// trim drops the blank lines at the start of t, and all white space at its end.
func (t Text) trim() Text {
	blank := func(s Span) bool { return strings.TrimSpace(s.Text) == "" }
	for len(t) > 0 && blank(t[0]) {
		t = t[1:]
	}
	for len(t) > 0 && blank(t[len(t)-1]) {
		t = t[:len(t)-1]
	}
	if t = slices.Clone(t); len(t) > 0 {
		t[0].Text = strings.TrimLeft(t[0].Text, "\n")
		t[len(t)-1].Text = strings.TrimRightFunc(t[len(t)-1].Text, unicode.IsSpace)
	}
	return t
}
