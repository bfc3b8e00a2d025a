package skill

import (
	"cmp"
	"path/filepath"
	"strings"
)

// Load returns a skill's instructions, ready for a model.
func (c *Catalog) Load(s *Skill) string {
	m, body := c.library.Config.read(s.Location)
	dir := filepath.Dir(s.Location)
	body = strings.ReplaceAll(cmp.Or(body, m.Description, m.Fault), "{baseDir}", dir)
	return "Instructions of the skill " + s.Name + ". Its relative paths start at " + dir + ".\n\n" + body
}

// Instructions implements tool.Skills.
func (c *Catalog) Instructions(pathOrName string) (name, instructions string, ok bool) {
	s := cmp.Or(c.byPath[pathOrName], c.byName[fold(pathOrName)])
	if s == nil || !s.ModelVisible && pathOrName != s.Location {
		return "", "", false
	}
	return s.Name, c.Load(s), true
}
