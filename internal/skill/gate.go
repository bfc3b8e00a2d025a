package skill

import (
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
)

// judge decides whether a skill is in use, and if not says why. winner is the
// skill of the same name from a higher root, if there is one.
func (s *scan) judge(skill, winner *Skill) {
	l := s.library
	entry := l.Config.entry(skill)
	skill.Declared = entry.over(skill.Declared)
	skill.Missing = s.missing(skill, entry)
	skill.Disabled = entry.Enabled != nil && !*entry.Enabled
	switch {
	case skill.Fault != "":
		skill.Reason = skill.Fault
	case skill.Quarantined:
		skill.Reason = "quarantined: " + skill.record.Quarantine + ". If you have read it and trust it: `pinza skills trust " + skill.Name + "`"
	case winner != nil:
		skill.Reason = "shadowed by " + winner.Location
	case skill.Disabled:
		skill.Reason = "disabled in skills.entries"
	case skill.OptIn && entry.Enabled == nil:
		skill.Disabled = true
		skill.Reason = "off until `pinza skills enable " + skill.Name + "`"
	case skill.Source == Bundled && len(l.Config.AllowBundled) > 0 && !slices.Contains(l.Config.AllowBundled, skill.Name):
		skill.Reason = "not in skills.allowBundled"
	case l.Only != nil && !slices.Contains(l.Only, skill.Name):
		skill.Reason = "not in this agent's skills list"
	default:
		skill.Reason = skill.Missing.explain()
	}
	skill.Eligible = skill.Reason == ""
}

func (s *scan) missing(skill *Skill, entry Entry) (missing Needs) {
	if skill.Always {
		return missing
	}
	needs, l := skill.Requires, s.library
	unmet := func(names []string, met func(string) bool) []string {
		return slices.DeleteFunc(slices.Clone(names), met)
	}
	missing.Bins = unmet(needs.Bins, s.hasProgram)
	missing.Env = unmet(needs.Env, func(name string) bool { return l.variable(skill, entry, name) != "" })
	missing.Config = unmet(needs.Config, l.IsSet)
	if !slices.ContainsFunc(needs.AnyBins, s.hasProgram) {
		missing.AnyBins = needs.AnyBins
	}
	if !slices.ContainsFunc(needs.OS, isThisOS) {
		missing.OS = needs.OS
	}
	return missing
}

func (n Needs) explain() string {
	var reasons []string
	add := func(names []string, before, between, after string) {
		if len(names) > 0 {
			reasons = append(reasons, before+strings.Join(names, between)+after)
		}
	}
	add(n.OS, "runs only on ", " or ", "")
	add(n.Bins, "needs ", ", ", " on PATH")
	add(n.AnyBins, "needs ", " or ", " on PATH")
	add(n.Env, "needs the variable ", ", ", "")
	add(n.Config, "needs the config key ", ", ", "")
	return strings.Join(reasons, "; ")
}

func isThisOS(name string) bool {
	name = strings.ToLower(name)
	switch name {
	case "macos", "mac", "osx":
		name = "darwin"
	}
	return name == runtime.GOOS
}

// hasProgram looks on the path that commands get. It stamps what it looks at,
// so that installing the program is a change like any other.
func (s *scan) hasProgram(name string) bool {
	if name == "pinza" || name == "openclaw" { // every command is given those two
		return true
	}
	found, known := s.programs[name]
	if known {
		return found
	}
	dirs := s.library.Path
	if filepath.IsAbs(name) {
		dirs = []string{"/"}
	}
	found = slices.ContainsFunc(dirs, func(dir string) bool {
		path := filepath.Join(dir, name)
		s.stamps.Add(filepath.Dir(path))
		if _, err := os.Lstat(path); err != nil {
			return false
		}
		info := s.stamps.Add(path)
		return info != nil && info.Mode().IsRegular() && info.Mode()&0o111 != 0
	})
	s.programs[name] = found
	return found
}

// variable returns a variable's value for a skill. The environment wins.
func (l *Library) variable(skill *Skill, entry Entry, name string) string {
	value := strings.TrimSpace(l.Getenv(name))
	if value == "" {
		value, _ = entry.Env[name].Reveal() // loading the configuration warned of it
	}
	if value == "" && name == skill.PrimaryEnv {
		value, _ = entry.APIKey.Reveal()
	}
	return value
}
