package filetree

import (
	"bytes"
	"fmt"
	"maps"
	"strings"
	"unicode/utf8"

	"github.com/aymanbagabas/go-udiff"
)

// maxDiffBytes is the largest file whose lines are compared.
const maxDiffBytes = 1 << 20

// A Change is one file that differs between two trees.
type Change struct {
	Path string `json:"path"`
	Kind string `json:"kind"`           // added, changed or removed
	Diff string `json:"diff,omitempty"` // unified
}

// Compare returns the changes that lead from one tree to another.
func Compare(from, to Tree) []Change {
	changes, all := []Change{}, Tree{}
	maps.Copy(all, from)
	maps.Copy(all, to)
	for _, name := range all.Names() {
		before, was := from[name]
		after, is := to[name]
		kind := "changed"
		switch {
		case !was:
			kind = "added"
		case !is:
			kind = "removed"
		case before.Equal(after):
			continue
		}
		changes = append(changes, Change{name, kind, udiff.Unified("a/"+name, "b/"+name, before.shown(), after.shown())})
	}
	return changes
}

// IsText reports whether a file is for reading.
func (f File) IsText() bool { return !bytes.Contains(f.Data, []byte{0}) && utf8.Valid(f.Data) }

func (f File) shown() string {
	var s strings.Builder
	if f.Executable {
		s.WriteString("(executable)\n")
	}
	switch {
	case f.Link != "":
		fmt.Fprintf(&s, "(a link to %s)\n", f.Link)
	case len(f.Data) > maxDiffBytes || !f.IsText():
		fmt.Fprintf(&s, "(%d bytes, SHA-256 %s)\n", len(f.Data), f.Sum())
	default:
		s.Write(f.Data)
	}
	return s.String()
}
