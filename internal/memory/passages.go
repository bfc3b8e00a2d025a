package memory

import (
	"strings"
	"time"

	"pinza/internal/text"
)

const passageChars = 800

var (
	listItem = pattern(`^([-*+]|\d{1,3}[.)])[\t\p{Zs}]`)
	heading  = pattern(`^#+[\t\p{Zs}]`)
	fence    = pattern("^\\s*(```|~~~)")
)

// passages parts Markdown into paragraphs and list items, each under its heading.
func passages(markdown, source string, at time.Time) []Item {
	p := parting{source: source, at: at, seen: map[string]bool{}}
	inCode := false
	for i, line := range strings.Split(markdown, "\n") {
		if fence().MatchString(line) {
			inCode = !inCode
		}
		switch {
		case strings.TrimSpace(line) == "":
			p.flush()
		case inCode:
			p.add(line, i+1)
		case heading().MatchString(line):
			p.flush()
			p.title = text.Line(heading().ReplaceAllString(line, ""), 80) + ": "
		case listItem().MatchString(line):
			p.flush()
			p.add(listItem().ReplaceAllString(line, ""), i+1)
		default:
			p.add(line, i+1)
		}
	}
	p.flush()
	return p.done
}

// A parting is one pass over a file.
type parting struct {
	source string
	at     time.Time
	done   []Item
	seen   map[string]bool

	title     string
	lines     []string // of the passage under way
	firstLine int
	chars     int
}

func (p *parting) add(line string, number int) {
	if p.chars > passageChars {
		p.flush()
	}
	if p.lines == nil {
		p.firstLine = number
	}
	p.lines = append(p.lines, line)
	p.chars += text.Len(line)
}

// flush ends the passage. One very long line makes several.
func (p *parting) flush() {
	for rest := strings.TrimSpace(strings.Join(p.lines, "\n")); rest != ""; {
		part := text.Head(rest, 2*passageChars)
		if cut := strings.LastIndexByte(part, ' '); len(part) < len(rest) && cut > len(part)/2 {
			part = part[:cut]
		}
		rest = strings.TrimSpace(rest[len(part):])
		id := passageID(p.source + "\n" + p.title + part)
		if p.seen[id] || text.Words(part) == nil {
			continue
		}
		p.seen[id] = true
		p.done = append(p.done, Item{ID: id, Layer: Passage, Text: p.title + part, Source: p.source, Time: p.at, Importance: Usual,
			Detail: Detail{Line: p.firstLine}})
	}
	p.lines, p.chars = nil, 0
}

// passageID is the same for the same passage, so that an edit elsewhere in its file leaves it be.
func passageID(s string) string { return checksum(s)[:12] }
