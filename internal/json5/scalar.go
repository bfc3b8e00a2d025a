package json5

import (
	"math"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf16"
)

func isIdentifierRune(r rune) bool {
	return r == '$' || r == '_' || r == '\u200c' || r == '\u200d' ||
		unicode.In(r, unicode.L, unicode.Nl, unicode.Mn, unicode.Mc, unicode.Nd, unicode.Pc)
}

// identifier reads an unquoted key. Beyond the standard it may start with a
// digit, as chat and topic ids do.
func (p *parser) identifier() (string, error) {
	var b strings.Builder
	for {
		switch {
		case p.accept(`\u`):
			r, err := p.hex(4)
			if err != nil {
				return "", err
			}
			b.WriteRune(r)
		case isIdentifierRune(p.peek()):
			b.WriteRune(p.next())
		case b.Len() == 0:
			return "", p.unexpected("a key")
		default:
			return b.String(), nil
		}
	}
}

func (p *parser) quoted() (string, error) {
	line, quote := p.line, p.next()
	var b strings.Builder
	for {
		switch r := p.next(); r {
		case quote:
			return b.String(), nil
		case eof, '\n', '\r':
			return "", p.errorAt(line, "this text has no closing %c", quote)
		case '\\':
			if err := p.escape(&b); err != nil {
				return "", err
			}
		default:
			b.WriteRune(r)
		}
	}
}

func (p *parser) escape(b *strings.Builder) (err error) {
	r := p.next()
	switch i := strings.IndexRune("bfnrtv0", r); {
	case i >= 0:
		r = rune("\b\f\n\r\t\v\x00"[i])
	case r == 'x':
		r, err = p.hex(2)
	case r == 'u':
		r, err = p.codePoint()
	case isLineEnd(r): // the text goes on in the next line
		if r == '\r' {
			p.accept("\n")
		}
		return nil
	case '1' <= r && r <= '9':
		return p.errorAt(p.line, `\%c is no escape; write \\ for a backslash`, r)
	}
	b.WriteRune(r)
	return err
}

// codePoint reads the digits after \u, and the other half of a surrogate pair.
func (p *parser) codePoint() (rune, error) {
	first, err := p.hex(4)
	if afterFirst := p.pos; err == nil && utf16.IsSurrogate(first) && p.accept(`\u`) {
		second, _ := p.hex(4)
		if r := utf16.DecodeRune(first, second); r != unicode.ReplacementChar {
			return r, nil
		}
		p.pos = afterFirst
	}
	return first, err
}

func (p *parser) hex(digits int) (rune, error) {
	end := min(p.pos+digits, len(p.src))
	v, err := strconv.ParseUint(p.src[p.pos:end], 16, 16)
	if err != nil || end-p.pos < digits {
		return 0, p.errorAt(p.line, `this escape needs %d hex digits; write \\ for a backslash`, digits)
	}
	p.pos = end
	return rune(v), nil
}

// literal reads a keyword or a number.
func (p *parser) literal(n *Node) error {
	for isIdentifierRune(p.peek()) || strings.ContainsRune("+-.", p.peek()) {
		p.next()
	}
	n.Text = p.src[n.Start:p.pos]
	switch n.Text {
	case "":
		return p.unexpected("a value")
	case "null":
		return nil
	case "true", "false":
		n.Kind = Bool
		return nil
	}
	value, ok := parseNumber(n.Text)
	if !ok {
		// The word itself may be a key that someone pasted, so it is not repeated.
		return p.errorAt(p.line, "this value is not a number, true, false or null; text needs quotes")
	}
	n.Kind, n.Number = Number, value
	return nil
}

func parseNumber(s string) (float64, bool) {
	sign := 1.0
	if rest, ok := strings.CutPrefix(s, "-"); ok {
		s, sign = rest, -1
	} else {
		s = strings.TrimPrefix(s, "+")
	}
	switch lower := strings.ToLower(s); {
	case s == "Infinity":
		return math.Inf(int(sign)), true
	case s == "NaN":
		return math.NaN(), true
	case strings.HasPrefix(lower, "0x"):
		v, err := strconv.ParseUint(s[2:], 16, 64)
		return sign * float64(v), err == nil
	case s == "", s[0] == '+', s[0] == '-', strings.Trim(lower, "0123456789.e+-") != "", strings.Contains(s, "_"):
		return 0, false
	case len(s) > 1 && s[0] == '0' && unicode.IsDigit(rune(s[1])):
		return 0, false
	}
	v, err := strconv.ParseFloat(s, 64)
	return sign * v, err == nil || math.IsInf(v, 0)
}
