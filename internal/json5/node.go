// Package json5 parses JSON5 (https://spec.json5.org) into a tree that
// remembers where each value stands, so that errors name a line and an edit
// changes nothing else in the file.
package json5

import (
	"bytes"
	"encoding/json"
	"math"
	"slices"
	"strconv"
)

// A Kind is the type of a value.
type Kind uint8

// The kinds of value.
const (
	Null Kind = iota
	Bool
	Number
	String
	Array
	Object
)

func (k Kind) String() string {
	return [...]string{"null", "true or false", "a number", "text", "a list", "an object"}[k]
}

// A Node is a value and its place in a file.
type Node struct {
	Kind    Kind
	Text    string // a string's value; a number's or a keyword's spelling
	Number  float64
	Items   []*Node
	Members []Member

	File       string
	Line       int
	Start, End int // byte offsets in the source
}

// A Member is one key of an object.
type Member struct {
	Key   string
	Value *Node
	Start int // where the key begins
}

// Get follows keys through objects and, by index, lists. It returns nil if one
// is missing. Of two equal keys the last counts.
func (n *Node) Get(keys ...string) *Node {
	for _, key := range keys {
		n = n.child(key)
	}
	return n
}

func (n *Node) child(key string) *Node {
	if n == nil {
		return nil
	}
	if i, err := strconv.Atoi(key); err == nil && 0 <= i && i < len(n.Items) {
		return n.Items[i]
	}
	for _, m := range slices.Backward(n.Members) {
		if m.Key == key {
			return m.Value
		}
	}
	return nil
}

// Fields returns the members of n, which may be missing.
func (n *Node) Fields() []Member {
	if n == nil {
		return nil
	}
	return n.Members
}

// Is reports whether n exists and is of kind k.
func (n *Node) Is(k Kind) bool { return n != nil && n.Kind == k }

// Scalar returns the text of a string, number or boolean, and "" for anything else.
func (n *Node) Scalar() string {
	if n == nil || n.Kind == Null {
		return ""
	}
	return n.Text
}

// Truthy reports whether n counts as true in JavaScript.
func (n *Node) Truthy() bool {
	switch {
	case n == nil:
		return false
	case n.Kind == Bool:
		return n.Text == "true"
	case n.Kind == Number:
		return n.Number != 0
	}
	return n.Kind >= Array || n.Scalar() != ""
}

// Put sets a key of an object in the tree; the source is not touched.
func (n *Node) Put(key string, value *Node) {
	for i, m := range slices.Backward(n.Members) {
		if m.Key == key {
			n.Members[i].Value = value
			return
		}
	}
	n.Members = append(n.Members, Member{Key: key, Value: value})
}

// Take removes a key of an object from the tree, and returns its value or nil.
func (n *Node) Take(key string) *Node {
	if !n.Is(Object) {
		return nil
	}
	value := n.Get(key)
	n.Members = slices.DeleteFunc(n.Members, func(m Member) bool { return m.Key == key })
	return value
}

// Clone returns a deep copy.
func (n *Node) Clone() *Node {
	c := *n
	c.Items, c.Members = slices.Clone(n.Items), slices.Clone(n.Members)
	for i, item := range c.Items {
		c.Items[i] = item.Clone()
	}
	for i, m := range c.Members {
		c.Members[i].Value = m.Value.Clone()
	}
	return &c
}

// MarshalJSON writes the tree as plain JSON, with keys in their order.
func (n *Node) MarshalJSON() ([]byte, error) { return n.appendJSON(nil), nil }

func (n *Node) appendJSON(b []byte) []byte {
	switch n.Kind {
	case Bool:
		return append(b, n.Text...)
	case String:
		return append(b, Quote(n.Text)...)
	case Number:
		if json.Valid([]byte(n.Text)) {
			return append(b, n.Text...) // long ids keep every digit
		}
		if !math.IsInf(n.Number, 0) && !math.IsNaN(n.Number) {
			return strconv.AppendFloat(b, n.Number, 'g', -1, 64)
		}
	case Array:
		b = append(b, '[')
		for _, item := range n.Items {
			b = append(item.appendJSON(b), ',')
		}
		return append(bytes.TrimSuffix(b, []byte(",")), ']')
	case Object:
		b = append(b, '{')
		for _, m := range n.Members {
			b = append(m.Value.appendJSON(append(b, Quote(m.Key)+":"...)), ',')
		}
		return append(bytes.TrimSuffix(b, []byte(",")), '}')
	}
	return append(b, "null"...)
}

// Loose is text in JSON that may have been written as a number, as a chat's id is.
type Loose string

// UnmarshalJSON implements json.Unmarshaler.
func (s *Loose) UnmarshalJSON(data []byte) error {
	var n json.Number
	if json.Unmarshal(data, &n) == nil {
		*s = Loose(n)
		return nil
	}
	return json.Unmarshal(data, (*string)(s))
}

// Quote returns s as a string literal.
func Quote(s string) string {
	var b bytes.Buffer
	enc := json.NewEncoder(&b)
	enc.SetEscapeHTML(false)
	_ = enc.Encode(s) // a string always encodes
	return string(bytes.TrimSpace(b.Bytes()))
}
