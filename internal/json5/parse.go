package json5

import (
	"fmt"
	"strings"
	"unicode"
	"unicode/utf8"
)

// MaxDepth is how deeply objects and lists may nest.
const MaxDepth = 100

// An Error is a mistake at a line of a file.
type Error struct {
	File    string
	Line    int
	Message string
}

func (e *Error) Error() string {
	if e.File == "" {
		return fmt.Sprintf("line %d: %s", e.Line, e.Message)
	}
	return fmt.Sprintf("%s:%d: %s", e.File, e.Line, e.Message)
}

// Errorf returns an Error at n's line.
func (n *Node) Errorf(format string, args ...any) *Error {
	return &Error{n.File, n.Line, fmt.Sprintf(format, args...)}
}

// Parse reads one value from src; file names it in errors. A source with only
// blanks and comments gives nil.
func Parse(file, src string) (*Node, error) {
	p := &parser{file: file, src: src, line: 1}
	if err := p.skipBlank(); err != nil || p.peek() == eof {
		return nil, err
	}
	n, err := p.value(0)
	if err != nil {
		return nil, err
	}
	if err := p.skipBlank(); err != nil {
		return nil, err
	}
	if p.peek() != eof {
		return nil, p.unexpected("the end of the file")
	}
	return n, nil
}

const eof = -1

type parser struct {
	file, src string
	pos, line int
}

func (p *parser) peek() rune {
	if p.pos >= len(p.src) {
		return eof
	}
	r, _ := utf8.DecodeRuneInString(p.src[p.pos:])
	return r
}

func (p *parser) next() rune {
	if p.pos >= len(p.src) {
		return eof
	}
	r, size := utf8.DecodeRuneInString(p.src[p.pos:])
	p.pos += size
	if r == '\n' || r == '\r' && p.peek() != '\n' {
		p.line++
	}
	return r
}

func (p *parser) accept(s string) bool {
	if !strings.HasPrefix(p.src[p.pos:], s) {
		return false
	}
	for range s {
		p.next()
	}
	return true
}

func (p *parser) errorAt(line int, format string, args ...any) error {
	return &Error{p.file, line, fmt.Sprintf(format, args...)}
}

func (p *parser) unexpected(want string) error {
	r, hint := p.peek(), ""
	switch {
	case r == eof:
		return p.errorAt(p.line, "expected %s, but the file ends", want)
	case strings.ContainsRune("“”‘’", r):
		hint = `; use straight quotes (")`
	case strings.ContainsRune("，：｛｝［］", r):
		hint = "; use ASCII punctuation, not full-width"
	case r == '`':
		hint = "; remove the Markdown fence"
	case r == '#':
		hint = "; comments start with //"
	}
	return p.errorAt(p.line, "expected %s, found %q%s", want, r, hint)
}

func isLineEnd(r rune) bool { return r == '\n' || r == '\r' || r == '\u2028' || r == '\u2029' }

func (p *parser) skipBlank() error {
	for {
		switch r, line := p.peek(), p.line; {
		case unicode.IsSpace(r) || r == '\ufeff':
			p.next()
		case p.accept("//"):
			for p.peek() != eof && !isLineEnd(p.peek()) {
				p.next()
			}
		case p.accept("/*"):
			for !p.accept("*/") {
				if p.next() == eof {
					return p.errorAt(line, "this /* comment is never closed")
				}
			}
		default:
			return nil
		}
	}
}

func (p *parser) value(depth int) (*Node, error) {
	n := &Node{File: p.file, Line: p.line, Start: p.pos}
	var err error
	switch r := p.peek(); {
	case depth > MaxDepth:
		err = p.errorAt(p.line, "nested more than %d levels deep", MaxDepth)
	case p.accept("{"):
		n.Kind = Object
		err = p.elements(n, "}", func() error { return p.member(n, depth) })
	case p.accept("["):
		n.Kind = Array
		err = p.elements(n, "]", func() error {
			item, err := p.value(depth + 1)
			n.Items = append(n.Items, item)
			return err
		})
	case r == '"' || r == '\'':
		n.Kind = String
		n.Text, err = p.quoted()
	default:
		err = p.literal(n)
	}
	n.End = p.pos
	return n, err
}

// elements reads the comma-separated contents of an object or a list.
func (p *parser) elements(n *Node, closer string, element func() error) error {
	for separated := true; ; {
		if err := p.skipBlank(); err != nil {
			return err
		}
		switch {
		case p.accept(closer):
			return nil
		case p.peek() == eof:
			return p.errorAt(p.line, "the file ends without the %s for line %d", closer, n.Line)
		case separated:
			if err := element(); err != nil {
				return err
			}
			separated = false
		case p.accept(","):
			separated = true
		default:
			return p.unexpected("a comma or " + closer)
		}
	}
}

func (p *parser) member(object *Node, depth int) (err error) {
	m := Member{Start: p.pos}
	if r := p.peek(); r == '"' || r == '\'' {
		m.Key, err = p.quoted()
	} else {
		m.Key, err = p.identifier()
	}
	if err != nil {
		return err
	}
	if err := p.skipBlank(); err != nil {
		return err
	}
	if !p.accept(":") {
		if r := p.peek(); r == '-' || r == '.' || r == '/' {
			return p.errorAt(p.line, "a key that holds %q needs quotes", r)
		}
		return p.unexpected("a colon after " + Quote(m.Key))
	}
	if err := p.skipBlank(); err != nil {
		return err
	}
	m.Value, err = p.value(depth + 1)
	object.Members = append(object.Members, m)
	return err
}
