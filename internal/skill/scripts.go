package skill

import (
	"path/filepath"
	"slices"
	"strings"
	"unicode"

	"pinza/internal/disk"
	"pinza/internal/tool"
)

// Naming implements tool.Skills. A skill names a file by any path that leads
// to it from the skill's folder or the workspace, and one of its own files
// also by its name alone.
func (c *Catalog) Naming(path, workspace string) *tool.Named {
	name := filepath.Base(path)
	for _, s := range c.InUse {
		_, body := c.library.Config.read(s.Location)
		if !strings.Contains(body, name) {
			continue
		}
		dir := filepath.Dir(s.Location)
		expand := strings.NewReplacer("{baseDir}", dir, "${HOME}", "~", "$HOME", "~").Replace
		if slices.ContainsFunc(pathsIn(body), func(typed string) bool {
			if filepath.Base(typed) != name {
				return false
			}
			typed = expand(typed)
			// A path into its own folder may be from where the skill was before.
			return disk.Within(s.folder, path) || disk.Real(disk.Abs(dir, typed)) == path || disk.Real(disk.Abs(workspace, typed)) == path
		}) {
			return &tool.Named{Dir: dir, Text: expand(body)}
		}
	}
	return nil
}

// pathsIn returns the words of a text, and its quoted phrases, as a path may have spaces.
func pathsIn(body string) []string {
	quote := func(r rune) bool { return strings.ContainsRune("`\"'\n", r) }
	words := strings.FieldsFunc(body, func(r rune) bool {
		return quote(r) || unicode.IsSpace(r) || strings.ContainsRune("()[]<>*,;:=|", r) || r > unicode.MaxASCII && unicode.IsPunct(r)
	})
	for i, word := range words {
		words[i] = strings.TrimRight(word, ".!?")
	}
	return append(words, strings.FieldsFunc(body, quote)...)
}
