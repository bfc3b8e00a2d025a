package tool

import (
	"crypto/sha256"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"pinza/internal/disk"
	"pinza/internal/sandbox"
)

// Bounds are the places that one agent's commands and file tools reach.
type Bounds struct {
	StateDir string
	Temp     string   // the agent's own
	Readable []string // Pinza's folders that an agent may read
	Roots    []string // of skills
	// Read and Write are what the owner has opened in tools.fs.
	Read, Write []string
	// Program returns what a script needs in order to call Pinza.
	Program func() (files []string, socket string)
}

// Secrets returns the places that stay closed when a folder around them is opened.
func (b Bounds) Secrets() []string { return append(sandbox.Credentials(), disk.Real(b.StateDir)) }

// Open resolves the paths of a permission, and drops those that lead to secrets.
// The owner can open a credential store by naming it, but not Pinza's own files.
func (b Bounds) Open(paths []string, base string, byOwner bool) (opened []string) {
	if len(paths) == 0 {
		return nil
	}
	secrets, state := b.Secrets(), disk.Real(b.StateDir)
	namesASecret := func(typed string) bool { // and is not merely a link to one
		unfollowed := filepath.Join(disk.Real(filepath.Dir(typed)), filepath.Base(typed))
		return sandbox.Within(secrets, typed) || sandbox.Within(secrets, unfollowed)
	}
	for _, path := range paths {
		typed := disk.Abs(base, path)
		resolved := disk.Real(typed)
		switch {
		case resolved != typed && disk.Within(base, typed): // a command may have made that link
		case resolved == state, isStateSecret(state, resolved):
		case !sandbox.Within(secrets, resolved), byOwner && namesASecret(typed):
			opened = append(opened, resolved)
		}
	}
	return opened
}

// isStateSecret reports whether a path is, or lies in, what not even the owner can open of the state folder.
func isStateSecret(state, path string) bool {
	inside, ok := strings.CutPrefix(path, state+"/")
	top, _, _ := strings.Cut(inside, "/")
	return ok && slices.ContainsFunc([]string{"*.json*", "pinza.*", ".env", "whatsapp", "workshop", "bin"}, func(pattern string) bool {
		matched, _ := filepath.Match(pattern, top)
		return matched
	})
}

// Policy returns the sandbox of a skill's command, or with no grant of any other.
// The workspace is first among what it may write.
func (b Bounds) Policy(workspace string, grant *Grant, general sandbox.Config, path []string) (sandbox.Policy, error) {
	workspace = disk.Real(workspace)
	program, socket := b.Program()
	p := sandbox.Policy{Write: []string{workspace}, Sockets: []string{disk.Real(socket)}, Temp: b.TempOf(grant), Closed: b.Secrets()}
	p.Read = slices.DeleteFunc(sandbox.Toolchains(path), func(dir string) bool { return sandbox.Within(p.Closed, dir) })
	if shared := b.SharedTemp(); shared != "" {
		p.Write = append(p.Write, shared)
	}
	for _, dir := range slices.Concat(b.Readable, program) {
		p.Read = append(p.Read, disk.Real(dir))
	}
	for _, root := range b.Roots {
		if root = disk.Real(root); disk.Within(workspace, root) {
			continue // the workshop looks after those
		}
		p.Closed = append(p.Closed, root)
		if grant == nil {
			p.Read = append(p.Read, root)
		}
	}
	if grant == nil {
		p.Network = general.Network == nil || *general.Network
		p.Read = append(p.Read, b.Open(slices.Concat(b.Read, general.Read), workspace, true)...)
		p.Write = append(p.Write, b.Open(slices.Concat(b.Write, general.Write), workspace, true)...)
	} else {
		read, write := b.Granted(grant)
		p.Network = grant.Declared.Network || grant.Given.Network
		p.Read = slices.Concat(p.Read, []string{grant.Dir}, read)
		p.Write = append(p.Write, write...)
		if !grant.Fixed {
			p.Write = append(p.Write, grant.Dir)
		}
	}
	return p, os.MkdirAll(p.Temp, 0o700)
}

// Granted returns the paths that a skill's permissions open.
func (b Bounds) Granted(g *Grant) (read, write []string) {
	return append(b.Open(g.Declared.Read, g.Dir, false), b.Open(g.Given.Read, g.Dir, true)...),
		append(b.Open(g.Declared.Write, g.Dir, false), b.Open(g.Given.Write, g.Dir, true)...)
}

// TempOf keeps skills' caches apart, since what is cached there gets run.
func (b Bounds) TempOf(g *Grant) string {
	name := "any"
	if g != nil {
		name = fmt.Sprintf("%x", sha256.Sum256([]byte(g.Dir)))[:8]
	}
	return filepath.Join(disk.Real(b.Temp), name)
}

// SharedTemp returns /tmp, which scripts write to by name, unless the user's
// own folders are kept there.
func (b Bounds) SharedTemp() string {
	const shared = "/tmp"
	if disk.Within(shared, disk.Real(b.StateDir)) || disk.Within(shared, disk.Real(disk.Abs("/", "~"))) {
		return ""
	}
	return shared
}
