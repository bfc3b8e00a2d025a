package skill

import (
	"cmp"
	"maps"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"pinza/internal/text"
)

// maxCommand is the longest command that Telegram takes.
const maxCommand = 32

// A Catalog is the skills at one moment. It does not change.
type Catalog struct {
	All   []*Skill // by name
	InUse []*Skill // the highest root's first

	library   *Library
	byName    map[string]*Skill // folded
	byPath    map[string]*Skill
	byCommand map[string]*Skill
	triggers  []trigger // of the whole library; byPath says whose count
	whole     *Catalog  // the one that Only was taken from, or this one
}

// Whole returns the agent's catalog, of which this one may be a part.
func (c *Catalog) Whole() *Catalog { return c.whole }

// Has reports whether a skill is in use here.
func (c *Catalog) Has(s *Skill) bool { return c.byPath[s.Location] != nil }

// Declares reports whether a skill in use has declared commands.
func (c *Catalog) Declares() bool {
	return slices.ContainsFunc(c.InUse, func(s *Skill) bool { return len(s.Commands) > 0 })
}

func (c *Catalog) index() {
	c.byName = map[string]*Skill{}
	c.byPath = map[string]*Skill{}
	c.byCommand = map[string]*Skill{}
	c.whole = c
	for _, s := range c.InUse {
		c.triggers = append(c.triggers, triggersOf(s)...)
		c.byName[fold(s.Name)] = cmp.Or(c.byName[fold(s.Name)], s)
		c.byPath[s.Location] = s
		if !s.UserInvocable {
			continue
		}
		base := cmp.Or(commandName(s.Name), commandName(filepath.Base(s.folder)), "skill")
		s.Command = base
		for n := 2; c.byCommand[s.Command] != nil || slices.Contains(c.library.Reserved, s.Command); n++ {
			suffix := "_" + strconv.Itoa(n)
			s.Command = text.Head(base, maxCommand-len(suffix)) + suffix
		}
		c.byCommand[s.Command] = s
	}
}

func fold(name string) string {
	return strings.NewReplacer("-", "_", " ", "_").Replace(text.Fold(strings.TrimSpace(name)))
}

func commandName(name string) string {
	words := strings.FieldsFunc(text.Fold(name), func(r rune) bool { return (r < 'a' || r > 'z') && (r < '0' || r > '9') })
	return text.Head(strings.Join(words, "_"), maxCommand)
}

// Find returns the skill in use with that name or command, forgiving case,
// accents and - for _, or nil.
func (c *Catalog) Find(name string) *Skill {
	return cmp.Or(c.byCommand[fold(name)], c.byName[fold(name)])
}

// Known is Find, falling back to a skill that is not in use.
func (c *Catalog) Known(name string) *Skill {
	if s := c.Find(name); s != nil {
		return s
	}
	if i := slices.IndexFunc(c.All, func(s *Skill) bool { return fold(s.Name) == fold(name) }); i >= 0 {
		return c.All[i]
	}
	return nil
}

// Folders implements tool.Skills.
func (c *Catalog) Folders() []string {
	folders := make([]string, len(c.InUse))
	for i, s := range c.InUse {
		folders[i] = s.folder
	}
	return folders
}

// Only returns the catalog of a chat that may use just the named skills. With
// nil that is all of them.
func (c *Catalog) Only(names []string) *Catalog {
	if names == nil {
		return c
	}
	unnamed := func(s *Skill) bool {
		return !slices.ContainsFunc(names, func(name string) bool { return fold(name) == fold(s.Name) })
	}
	keep := func(index map[string]*Skill) map[string]*Skill {
		index = maps.Clone(index)
		maps.DeleteFunc(index, func(_ string, s *Skill) bool { return unnamed(s) })
		return index
	}
	return &Catalog{
		All: slices.DeleteFunc(slices.Clone(c.All), unnamed), InUse: slices.DeleteFunc(slices.Clone(c.InUse), unnamed),
		library: c.library, triggers: c.triggers, whole: c.whole, byName: keep(c.byName), byPath: keep(c.byPath), byCommand: keep(c.byCommand),
	}
}
