package json5

import (
	"slices"
	"strconv"
	"strings"
	"unicode"
)

// Set returns src with the value at keys replaced by literal, adding any
// missing objects on the way. Every other byte stays as it was.
func Set(file, src string, keys []string, literal string) (string, error) {
	n, err := Parse(file, src)
	if err != nil {
		return "", err
	}
	if n == nil {
		if src != "" && !strings.HasSuffix(src, "\n") {
			src += "\n"
		}
		return Set(file, src+"{\n}\n", keys, literal)
	}
	quoteKeys := len(n.Members) > 0 && src[n.Members[0].Start] == '"'
	for len(keys) > 0 && n.Get(keys[0]) != nil {
		n, keys = n.Get(keys[0]), keys[1:]
	}
	switch {
	case len(keys) == 0 || n.Kind == Null:
		return src[:n.Start] + nest(keys, literal, quoteKeys) + src[n.End:], nil
	case n.Kind == Object:
		return insert(src, n, spell(keys[0], quoteKeys)+": "+nest(keys[1:], literal, quoteKeys)), nil
	case n.Kind == Array && keys[0] == strconv.Itoa(len(n.Items)):
		return insert(src, n, nest(keys[1:], literal, quoteKeys)), nil
	}
	return "", n.Errorf("this is %s, which cannot hold %q", n.Kind, keys[0])
}

// Unset returns src without the key or list item at keys.
func Unset(file, src string, keys []string) (string, error) {
	root, err := Parse(file, src)
	if err != nil {
		return "", err
	}
	target := root.Get(keys...)
	if target == nil || len(keys) == 0 {
		return src, nil
	}
	parent := root.Get(keys[:len(keys)-1]...)
	spans := parent.spans()
	src = remove(src, spans, slices.IndexFunc(spans, func(s span) bool { return s.end == target.End }))
	if parent.Kind == Object { // the key may be there twice
		return Unset(file, src, keys)
	}
	return src, nil
}

// A span is where a list's item stands, or an object's member with its key.
type span struct{ start, end int }

func (n *Node) spans() (spans []span) {
	for _, m := range n.Members {
		spans = append(spans, span{m.Start, m.Value.End})
	}
	for _, item := range n.Items {
		spans = append(spans, span{item.Start, item.End})
	}
	return spans
}

// remove takes out the i-th of spans with one comma, so JSON stays JSON, and its line if it has that to itself.
func remove(src string, spans []span, i int) string {
	before, after := src[:spans[i].start], src[spans[i].end:]
	if comma := commaAfter(after, 0); comma >= 0 {
		after = after[:comma] + after[comma+1:]
	} else if i > 0 {
		comma = commaAfter(before, spans[i-1].end)
		before = before[:comma] + before[comma+1:]
	}
	after = strings.TrimLeft(after, " \t")
	if margin, eol := strings.TrimRight(before, " \t"), lineEnd(src); strings.HasSuffix(margin, eol) && strings.HasPrefix(after, eol) {
		return margin + after[len(eol):]
	}
	return before + after
}

func nest(keys []string, literal string, quoteKeys bool) string {
	for _, key := range slices.Backward(keys) {
		literal = "{ " + spell(key, quoteKeys) + ": " + literal + " }"
	}
	return literal
}

func spell(key string, quote bool) string {
	plain := key != "" && !unicode.IsDigit([]rune(key)[0]) &&
		!strings.ContainsFunc(key, func(r rune) bool { return !isIdentifierRune(r) })
	if plain && !quote {
		return key
	}
	return Quote(key)
}

// insert adds element at the end of an object or list, laid out like its
// neighbours. It adds no trailing comma where there was none, so JSON stays JSON.
func insert(src string, n *Node, element string) string {
	lastStart, lastEnd := -1, -1
	if spans := n.spans(); spans != nil {
		lastStart, lastEnd = spans[len(spans)-1].start, spans[len(spans)-1].end
	}
	closer := n.End - 1
	closerIndent, closerAlone := indentAt(src, closer)
	switch {
	case !closerAlone && lastEnd < 0:
		return src[:closer] + " " + element + " " + src[closer:]
	case !closerAlone:
		return src[:lastEnd] + ", " + element + src[lastEnd:]
	}
	indent, at := closerIndent+"  ", closer-len(closerIndent)
	if lastEnd < 0 {
		return src[:at] + indent + element + lineEnd(src) + src[at:]
	}
	if own, alone := indentAt(src, lastStart); alone {
		indent = own
	}
	if commaAfter(src, lastEnd) >= 0 {
		return src[:at] + indent + element + "," + lineEnd(src) + src[at:]
	}
	return src[:lastEnd] + "," + src[lastEnd:at] + indent + element + lineEnd(src) + src[at:]
}

// indentAt returns the blanks before pos, and whether they start the line.
func indentAt(src string, pos int) (indent string, first bool) {
	before := strings.TrimRight(src[:pos], " \t")
	return src[len(before):pos], strings.HasSuffix(before, "\n") || strings.HasSuffix(before, "\r")
}

// commaAfter returns the offset of the comma that follows pos, or -1.
func commaAfter(src string, pos int) int {
	p := parser{src: src, pos: pos}
	if p.skipBlank() == nil && p.peek() == ',' {
		return p.pos
	}
	return -1
}

func lineEnd(src string) string {
	switch {
	case strings.Contains(src, "\r\n"):
		return "\r\n"
	case strings.Contains(src, "\r") && !strings.Contains(src, "\n"):
		return "\r"
	}
	return "\n"
}
