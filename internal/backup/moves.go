package backup

import (
	"bytes"
	"io"
	"maps"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"pinza/internal/text"
)

// moves changes the paths of the old machine to those of the new.
type moves struct {
	to      map[string]string
	pattern *regexp.Regexp
}

func (t Target) moves(m manifest, places []*place) moves {
	to := map[string]string{m.Home: t.Home}
	for _, p := range places {
		for _, old := range p.spellings() {
			to[old] = filepath.Join(p.dir, p.File)
			// A path that starts with ~ changes only if it would no longer lead there.
			if rel, err := filepath.Rel(m.Home, old); err == nil && filepath.IsLocal(rel) && filepath.Join(t.Home, rel) != to[old] {
				to["~/"+rel] = to[old]
			}
		}
	}
	delete(to, "")
	delete(to, "/")
	olds := slices.SortedFunc(maps.Keys(to), func(a, b string) int { return len(b) - len(a) })
	for i, old := range olds {
		olds[i] = regexp.QuoteMeta(strings.ToValidUTF8(old, ""))
	}
	return moves{to, regexp.MustCompile(`(?m)(^|["'=: ])(` + strings.Join(olds, "|") + `)($|["'/: \r])`)}
}

func (m moves) apply(s string) string {
	return m.pattern.ReplaceAllStringFunc(s, func(match string) string {
		parts := m.pattern.FindStringSubmatch(match)
		return parts[1] + m.to[parts[2]] + parts[3]
	})
}

// rewrite keeps a file's encoding, and every byte of one that names no such path.
func (m moves) rewrite(content io.Reader) (io.Reader, error) {
	data, err := io.ReadAll(content)
	if s, encoding := text.Decode(data); m.apply(s) != s {
		data = encoding.Encode(m.apply(s))
	}
	return bytes.NewReader(data), err
}
