package whatsapp

import (
	"strings"
	"unicode"

	"pinza/internal/markup"
)

// unseen is a zero-width space. WhatsApp's markup has no escape, but a marker
// counts only at the edge of a word, and this moves it away from there.
const unseen = "\u200b"

const markers = "*_~`"

func dialect() markup.Dialect { return markup.Dialect{Escape: escape, Wrap: wrap} }

// escape disarms only the markers that could open a pair, and so leaves
// addresses, snake_case and 2 * 3 as they are, to be copied.
func escape(s string) string {
	var b strings.Builder
	for line := range strings.Lines(s) {
		if strings.HasPrefix(line, "> ") {
			b.WriteString(unseen)
		}
		atEdge := true
		for i, r := range line {
			opens := atEdge && strings.ContainsRune(markers, r) && !strings.HasPrefix(line[i+1:], " ")
			if opens && strings.ContainsRune(line[i+1:], r) || atEdge && strings.HasPrefix(line[i:], "```") {
				b.WriteString(unseen + string(r) + unseen)
				continue
			}
			b.WriteRune(r)
			atEdge = unicode.IsSpace(r) || strings.ContainsRune(`([{"'¿¡`, r) || r > unicode.MaxLatin1 && !unicode.IsLetter(r)
		}
	}
	return b.String()
}

func wrap(mark markup.Mark, inner string) string {
	literal := strings.ReplaceAll(inner, unseen, "")
	switch mark.Kind {
	case markup.Bold:
		return eachLine(inner, "*", "*")
	case markup.Italic:
		return eachLine(inner, "_", "_")
	case markup.Strike:
		return eachLine(inner, "~", "~")
	case markup.Quote:
		return eachLine(inner, "> ", "")
	case markup.Code:
		return eachLine(literal, "`", "`")
	case markup.Block:
		return "```" + literal + "```"
	case markup.Link:
		if literal == mark.Arg {
			return literal
		}
	}
	return markup.Plain().Wrap(mark, inner)
}

// eachLine marks lines one by one and leaves their outer spaces outside, since
// WhatsApp's markers reach over neither.
func eachLine(s, before, after string) string {
	var b strings.Builder
	for line := range strings.Lines(s) {
		if words := strings.TrimSpace(line); words != "" {
			line = strings.Replace(line, words, before+words+after, 1)
		}
		b.WriteString(line)
	}
	return b.String()
}
