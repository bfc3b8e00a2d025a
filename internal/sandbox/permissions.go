package sandbox

import (
	"slices"
	"strings"

	"pinza/internal/disk"
)

// Permissions are what a skill's commands get beyond ordinary work.
type Permissions struct {
	Network bool     `key:"network" json:"network,omitempty"`
	Read    []string `key:"read" json:"read,omitempty"`
	Write   []string `key:"write" json:"write,omitempty"`
	Env     []string `key:"env" json:"env,omitempty"`
}

// IsZero reports whether they give nothing.
func (p Permissions) IsZero() bool { return !p.Network && len(p.Read)+len(p.Write)+len(p.Env) == 0 }

// And returns what either gives.
func (p Permissions) And(q Permissions) Permissions {
	both := func(a, b []string) []string { return slices.Compact(slices.Sorted(slices.Values(slices.Concat(a, b)))) }
	return Permissions{p.Network || q.Network, both(p.Read, q.Read), both(p.Write, q.Write), both(p.Env, q.Env)}
}

// Beyond returns what p gives and q does not.
func (p Permissions) Beyond(q Permissions) Permissions {
	outside := func(paths, given []string) []string {
		return slices.DeleteFunc(slices.Clone(paths), func(path string) bool { return Within(given, path) })
	}
	return Permissions{p.Network && !q.Network, outside(p.Read, slices.Concat(q.Read, q.Write)), outside(p.Write, q.Write), outside(p.Env, q.Env)}
}

// String lists them for a person.
func (p Permissions) String() string {
	var parts []string
	if p.Network {
		parts = append(parts, "the network")
	}
	add := func(what string, list []string) {
		if len(list) > 0 {
			parts = append(parts, what+" "+strings.Join(list, ", "))
		}
	}
	add("reading", p.Read)
	add("writing", p.Write)
	add("the variable", p.Env)
	if parts == nil {
		return "nothing beyond ordinary work"
	}
	return strings.Join(parts, "; ")
}

// Flags spells them as options of `pinza skills grant`.
func (p Permissions) Flags() string {
	var flags []string
	if p.Network {
		flags = append(flags, "--network")
	}
	add := func(flag string, values []string) {
		for _, value := range values {
			flags = append(flags, flag, Quote(value))
		}
	}
	add("--read", p.Read)
	add("--write", p.Write)
	add("--env", p.Env)
	return strings.Join(flags, " ")
}

// Quote makes a text one word for a shell.
func Quote(s string) string {
	if s != "" && strings.Trim(s, "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-./~") == "" {
		return s
	}
	return "'" + strings.ReplaceAll(s, "'", `'\''`) + "'"
}

// Absolute spells out the paths, of which relative ones start at base.
func (p Permissions) Absolute(base string) Permissions {
	resolve := func(paths []string) (resolved []string) {
		for _, path := range paths {
			resolved = append(resolved, disk.Real(disk.Abs(base, path)))
		}
		return resolved
	}
	p.Read, p.Write = resolve(p.Read), resolve(p.Write)
	return p
}
