package skill

import (
	"maps"
	"slices"
	"strings"

	"pinza/internal/config"
	"pinza/internal/sandbox"
	"pinza/internal/tool"
)

// Folder returns where a skill is, with links followed.
func (s *Skill) Folder() string { return s.folder }

// Grant implements tool.Skills.
func (c *Catalog) Grant(name string) *tool.Grant {
	if s := c.Find(name); s != nil && name != "" {
		return c.GrantOf(s)
	}
	return nil
}

// Holding implements tool.Skills.
func (c *Catalog) Holding(path string) *tool.Grant {
	for _, s := range c.whole.All {
		if s.folder != "" && sandbox.Within([]string{s.folder}, path) {
			return c.GrantOf(s)
		}
	}
	return nil
}

// GrantOf returns what a skill's commands may use now. The owner's own skill
// gets what it declares; one from elsewhere, what the owner has accepted.
func (c *Catalog) GrantOf(s *Skill) *tool.Grant {
	entry := c.library.Config.entry(s)
	g := &tool.Grant{
		Skill: s.Name, Dir: s.folder, Env: map[string]string{},
		Fixed: s.Source == Bundled, Foreign: isForeign(s.folder), Quarantined: s.Quarantined,
	}
	g.Wanted = func() sandbox.Permissions { // which includes what it had before it changed
		return Wanted(s.folder, s.Manifest, c.library.Getenv).And(s.record.Granted).Beyond(g.Declared.And(g.Given))
	}
	if !c.Has(s) && s.Eligible { // this chat may not use it
		return g
	}
	g.Given = entry.Permissions.And(sandbox.Permissions{Env: slices.Collect(maps.Keys(entry.Env))})
	if entry.APIKey.IsSet() && s.PrimaryEnv != "" {
		g.Given.Env = append(g.Given.Env, s.PrimaryEnv)
	}
	g.Given = g.Given.And(s.record.GrantedTo(s.folder))
	if !g.Foreign {
		g.Declared = Grantable(s.Permissions.And(s.keys()))
	}
	for _, name := range slices.Concat(g.Declared.Env, g.Given.Env) {
		if value := c.library.variable(s, entry, name); value != "" && !config.IsHostName(name) {
			g.Env[name] = value
		}
	}
	return g
}

// keys are the variables that a skill asks for in OpenClaw's way.
func (m Manifest) keys() sandbox.Permissions {
	return sandbox.Permissions{Env: slices.DeleteFunc(append(slices.Clone(m.Requires.Env), m.PrimaryEnv), func(name string) bool { return name == "" })}
}

// Grantable takes out of a skill's own request what only the owner can name:
// credential stores, and Pinza's own variables.
func Grantable(p sandbox.Permissions) sandbox.Permissions {
	secret := func(path string) bool {
		return sandbox.Within(sandbox.Credentials(), sandbox.Permissions{Read: []string{path}}.Absolute("/").Read[0])
	}
	p.Read = slices.DeleteFunc(slices.Clone(p.Read), secret)
	p.Write = slices.DeleteFunc(slices.Clone(p.Write), secret)
	p.Env = slices.DeleteFunc(slices.Clone(p.Env), func(name string) bool {
		return strings.HasPrefix(name, "PINZA_") || strings.HasPrefix(name, "OPENCLAW_GATEWAY_") || config.IsHostName(name)
	})
	return p
}
