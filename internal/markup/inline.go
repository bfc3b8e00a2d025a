package markup

import (
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"pinza/internal/text"
)

// Bounds that keep the work linear, whatever the input.
const (
	maxOpen     = 16
	maxURLBytes = 2000
)

// A piece is a stretch of one line: text, code, a link or a run of * _ or ~.
type piece struct {
	text string
	mark *Mark

	canOpen, canClose bool
	opens             []Kind // the innermost first
	closes            int
}

func (t Text) inline(line string, marks []Mark) Text {
	pieces := scan(line)
	pair(pieces)
	var outer [][]Mark
	for _, p := range pieces {
		if p.closes > 0 {
			marks, outer = outer[len(outer)-p.closes], outer[:len(outer)-p.closes]
		}
		switch {
		case p.mark == nil:
			t = t.add(p.text, marks)
		case p.mark.Kind == Link:
			t = t.inline(p.text, with(marks, *p.mark))
		default:
			t = t.add(p.text, with(marks, *p.mark))
		}
		for _, kind := range slices.Backward(p.opens) {
			outer, marks = append(outer, marks), with(marks, Mark{Kind: kind})
		}
	}
	return t
}

func scan(line string) (pieces []piece) {
	start := 0
	for i := 0; i < len(line); {
		p, n := special(line[:i], line[i:])
		if n == 0 {
			i++
			continue
		}
		pieces = append(pieces, piece{text: line[start:i]}, p)
		i += n
		start = i
	}
	return append(pieces, piece{text: line[start:]})
}

// special returns the piece that s starts with and its length, which is 0 for
// ordinary text.
func special(before, s string) (piece, int) {
	switch s[0] {
	case '\\':
		if len(s) > 1 && strings.Contains("*_~`[]#>|", s[1:2]) {
			return piece{text: s[1:2]}, 2
		}
	case '`':
		return code(s)
	case '!', '[':
		return link(s)
	case 'h':
		if strings.HasPrefix(s, "http://") || strings.HasPrefix(s, "https://") {
			url := bareURL(before, s)
			return piece{text: url}, len(url)
		}
	case '*', '_', '~':
		run := leadingRun(s)
		return delimiter(before, run, s[len(run):]), len(run)
	}
	return piece{}, 0
}

func leadingRun(s string) string { return s[:len(s)-len(strings.TrimLeft(s, s[:1]))] }

func code(s string) (piece, int) {
	ticks := leadingRun(s)
	for i := len(ticks); len(ticks) <= 3 && i < len(s); i++ {
		if s[i] != '`' {
			continue
		}
		run := leadingRun(s[i:])
		if run == ticks {
			return piece{text: s[len(ticks):i], mark: &Mark{Kind: Code}}, i + len(ticks)
		}
		i += len(run)
	}
	return piece{text: ticks}, len(ticks)
}

func link(s string) (piece, int) {
	rest, ok := strings.CutPrefix(strings.TrimPrefix(s, "!"), "[")
	if !ok {
		return piece{}, 0
	}
	end := strings.IndexAny(rest, "[]")
	if end < 0 || !strings.HasPrefix(rest[end:], "](") {
		return piece{}, 0
	}
	label, rest := rest[:end], rest[end+2:]
	if !strings.HasPrefix(rest, "http://") && !strings.HasPrefix(rest, "https://") && !strings.HasPrefix(rest, "mailto:") {
		return piece{}, 0 // a chat could not open it, so the address stays in sight
	}
	for i, depth := 0, 1; i < min(len(rest), maxURLBytes) && rest[i] != ' ' && rest[i] != '['; i++ {
		switch rest[i] {
		case '(':
			depth++
		case ')':
			depth--
		}
		if depth == 0 && strings.TrimSpace(label) == "" {
			label = rest[:i]
		}
		if depth == 0 {
			return piece{text: label, mark: &Mark{Link, rest[:i]}}, len(s) - len(rest) + i + 1
		}
	}
	return piece{}, 0
}

// bareURL returns the address that s starts with. Nothing in it is markup.
func bareURL(before, s string) string {
	if end := strings.IndexFunc(s, func(r rune) bool {
		return unicode.IsSpace(r) || strings.ContainsRune("<>`\"", r) || r > unicode.MaxASCII && unicode.IsPunct(r)
	}); end >= 0 {
		s = s[:end]
	}
	if strings.HasSuffix(before, "_") {
		return strings.TrimRight(s, "*~.,;:!?)_")
	}
	return strings.TrimRight(s, "*~.,;:!?)")
}

// delimiter says what a run may do. Unlike in CommonMark, punctuation beside
// it makes no difference: Chinese puts no space after **注意：**.
func delimiter(before, run, after string) piece {
	prev, _ := utf8.DecodeLastRuneInString(before)
	next, _ := utf8.DecodeRuneInString(after)
	p := piece{text: run, canOpen: after != "" && !unicode.IsSpace(next), canClose: before != "" && !unicode.IsSpace(prev)}
	switch {
	case len(run) > 3, run[0] == '~' && len(run) != 2:
		return piece{text: run}
	case run[0] == '_', run == "*": // snake_case, __init__.py, 2*3*4, src/*/*.go
		second, _ := utf8.DecodeRuneInString(strings.TrimPrefix(after, "."))
		p.canOpen = p.canOpen && !inWord(prev) && prev != '/' && next != '.'
		p.canClose = p.canClose && !inWord(second) && next != '(' && prev != '/'
	}
	return p
}

func inWord(r rune) bool { return (unicode.IsLetter(r) || unicode.IsDigit(r)) && !text.IsCJK(r) }

// pair matches each closing run with the nearest one that is open.
func pair(pieces []piece) {
	var open []*piece
	for i := range pieces {
		closer := &pieces[i]
		for j := len(open) - 1; j >= 0 && closer.canClose && closer.text != ""; {
			opener := open[j]
			if opener.text == "" || opener.text[0] != closer.text[0] {
				j--
				continue
			}
			n := min(len(opener.text), len(closer.text), 2)
			kind := Italic
			if opener.text[0] == '~' {
				kind = Strike
			} else if n == 2 {
				kind = Bold
			}
			opener.text, opener.opens = opener.text[n:], append(opener.opens, kind)
			closer.text, closer.closes = closer.text[n:], closer.closes+1
			open = open[:j+1]
		}
		open = slices.DeleteFunc(open, func(p *piece) bool { return p.text == "" })
		if closer.canOpen && closer.text != "" {
			open = append(open[max(len(open)-maxOpen+1, 0):], closer)
		}
	}
}
