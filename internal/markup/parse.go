package markup

import (
	"slices"
	"strings"

	"pinza/internal/text"
)

// Parse reads Markdown. Whatever is not well formed stays as it was typed.
func Parse(markdown string) Text {
	var t Text
	lines := strings.Split(text.UnixLines(markdown), "\n")
	for wasQuote := false; len(lines) > 0; {
		body, isQuote := cutQuote(lines[0])
		var marks []Mark
		if isQuote {
			marks = []Mark{{Kind: Quote}}
		}
		if isQuote && wasQuote {
			t = t.add("\n", marks)
		} else if len(t) > 0 {
			t = t.add("\n", nil)
		}
		block, mark, n := verbatim(lines)
		if n > 0 {
			t = t.add(block, []Mark{mark})
		} else {
			t = t.line(body, marks)
		}
		lines, wasQuote = lines[max(n, 1):], isQuote
	}
	return t
}

func (t Text) add(s string, marks []Mark) Text {
	if s == "" {
		return t
	}
	return append(t, Span{s, marks})
}

// with returns marks and one more, unless they have its kind.
func with(marks []Mark, mark Mark) []Mark {
	if slices.ContainsFunc(marks, func(m Mark) bool { return m.Kind == mark.Kind }) {
		return marks
	}
	return append(slices.Clip(marks), mark)
}

func cutQuote(line string) (body string, ok bool) {
	if line == ">" {
		return "", true
	}
	return strings.CutPrefix(line, "> ")
}

// Fence returns the run of backticks or tildes with which a line opens or
// closes a code block, or "".
func Fence(line string) string {
	line = strings.TrimSpace(line)
	if !strings.HasPrefix(line, "```") && !strings.HasPrefix(line, "~~~") {
		return ""
	}
	info := strings.TrimLeft(line, line[:1])
	if strings.Contains(info, line[:1]) {
		return ""
	}
	return line[:len(line)-len(info)]
}

// Closes reports whether line ends the code block that fence opened.
func Closes(fence, line string) bool {
	closing := Fence(line)
	return strings.HasPrefix(closing, fence) && closing == strings.TrimSpace(line)
}

// verbatim returns the code block or table that lines start with, and how many
// lines that is. Chats have no tables, but a fixed width keeps the columns.
func verbatim(lines []string) (block string, mark Mark, n int) {
	mark.Kind = Block
	if fence := Fence(lines[0]); fence != "" {
		indent, info, _ := strings.Cut(lines[0], fence)
		mark.Arg, _, _ = strings.Cut(text.Head(strings.TrimSpace(info), 32), " ")
		var body []string
		for n = 1; n < len(lines) && !Closes(fence, lines[n]); n++ {
			body = append(body, strings.TrimPrefix(lines[n], indent))
		}
		return strings.Join(body, "\n"), mark, min(n+1, len(lines))
	}
	if len(lines) > 1 && strings.Contains(lines[1], "|") && strings.Contains(lines[1], "-") && strings.Trim(lines[1], "|-: ") == "" {
		for n < len(lines) && strings.Contains(lines[n], "|") {
			n++
		}
	}
	return strings.Join(lines[:n], "\n"), mark, n
}

// line adds a heading, a list item or a line of prose.
func (t Text) line(s string, marks []Mark) Text {
	body := strings.TrimLeft(s, " \t")
	indent := s[:len(s)-len(body)]
	title := strings.TrimLeft(body, "#")
	switch level := len(body) - len(title); {
	case level >= 1 && level <= 6 && strings.HasPrefix(title, " "):
		return t.inline(strings.TrimSpace(title), with(marks, Mark{Kind: Bold}))
	case strings.HasPrefix(body, "- "), strings.HasPrefix(body, "* "):
		return t.add(indent+"• ", marks).inline(body[2:], marks)
	}
	return t.inline(s, marks)
}
