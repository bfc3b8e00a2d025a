// Package markup turns the Markdown that models write into what a chat shows.
//
// Chats have no layout but line breaks, so unlike a CommonMark renderer it
// keeps lines, indents and list numbers as they were typed.
package markup

import (
	"strings"
	"unicode/utf16"
)

// A Kind is a way to set text off.
type Kind int

// The kinds of Mark.
const (
	Bold Kind = iota
	Italic
	Strike
	Code
	Link  // Arg is the address
	Block // of code; Arg is the language, if any
	Quote
)

// A Mark is formatting that holds for a stretch of text.
type Mark struct {
	Kind Kind
	Arg  string
}

// A Span is text under the same marks, the outermost first.
type Span struct {
	Text  string
	Marks []Mark
}

// A Text is formatted text in no channel's markup. It can be cut anywhere.
type Text []Span

// Literal returns s with no formatting.
func Literal(s string) Text { return Text{{Text: s}} }

// A Dialect is a channel's markup.
type Dialect struct {
	// Escape, unless nil, keeps text from being read as markup.
	Escape func(string) string
	// Wrap puts a mark around inner, which is in this dialect already.
	Wrap func(mark Mark, inner string) string
}

// Plain is the dialect with no markup. A link keeps its address.
func Plain() Dialect {
	return Dialect{Wrap: func(mark Mark, inner string) string {
		if mark.Kind == Link && mark.Arg != inner {
			return inner + " (" + mark.Arg + ")"
		}
		return inner
	}}
}

// Render writes t in a dialect, with every mark closed.
func (t Text) Render(d Dialect) string { return t.render(d, 0) }

func (t Text) render(d Dialect, depth int) string {
	var b strings.Builder
	for len(t) > 0 {
		n := 1
		switch first := t[0]; {
		case len(first.Marks) > depth:
			for n < len(t) && len(t[n].Marks) > depth && t[n].Marks[depth] == first.Marks[depth] {
				n++
			}
			b.WriteString(d.Wrap(first.Marks[depth], t[:n].render(d, depth+1)))
		case d.Escape != nil:
			b.WriteString(d.Escape(first.Text))
		default:
			b.WriteString(first.Text)
		}
		t = t[n:]
	}
	return b.String()
}

// Units counts s in UTF-16 units, as chat services do.
func Units(s string) (n int) {
	for _, r := range s {
		n += utf16.RuneLen(r)
	}
	return n
}
