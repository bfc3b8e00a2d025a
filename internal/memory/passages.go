package memory

import (
	"strings"
	"time"

	"pinza/internal/text"
)

const passageChars = 800

var listItem = pattern(`^([-*+]|\d{1,3}[.)]) `)

// passages parts Markdown into paragraphs and list items, each under its heading.
func passages(markdown, source string, at time.Time) []Item {
	var all []Item
	var heading string
	var body []string
	start, size, seen := 0, 0, map[string]bool{}
	flush := func() {
		for rest := strings.TrimSpace(strings.Join(body, "\n")); rest != ""; {
			part := text.Head(rest, 2*passageChars)
			if cut := strings.LastIndexByte(part, ' '); len(part) < len(rest) && cut > len(part)/2 {
				part = part[:cut]
			}
			rest = strings.TrimSpace(rest[len(part):])
			it := Item{ID: passageID(source + "\n" + heading + part), Layer: Passage, Text: heading + part, Source: source, Time: at, Importance: Usual}
			it.Line = start
			if !seen[it.ID] && text.Words(part) != nil {
				all, seen[it.ID] = append(all, it), true
			}
		}
		body, size = nil, 0
	}
	for i, line := range strings.Split(markdown, "\n") {
		title := strings.TrimLeft(line, "#")
		isHeading := title != line && strings.HasPrefix(title, " ")
		if isHeading || strings.TrimSpace(line) == "" || listItem().MatchString(line) || size > passageChars {
			flush()
		}
		if isHeading {
			heading = text.Line(title, 80) + ": "
		} else if strings.TrimSpace(line) != "" {
			if body == nil {
				start = i + 1
			}
			body, size = append(body, listItem().ReplaceAllString(line, "")), size+text.Len(line)
		}
	}
	flush()
	return all
}

// passageID is the same for the same passage, so that an edit elsewhere in its file leaves it be.
func passageID(s string) string { return checksum(s)[:12] }
