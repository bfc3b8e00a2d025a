package install

import (
	"cmp"
	"fmt"
	"os"
	"path"
	"regexp"
	"strings"
	"sync"

	"pinza/internal/disk"
)

// The kinds of source.
const (
	fromRegistry = "clawhub"
	fromGit      = "git"
	fromPath     = "path"
)

// A source is where a skill comes from.
type source struct {
	kind, spec  string
	owner, slug string // in the registry; in a repository, slug picks one of several
	address     string // a repository's URL, or a path
	ref         string
}

var namePattern = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`^[\pL\pN][\pL\pN._-]{0,63}$`) })

// ValidName reports whether a name can be a skill's folder.
func ValidName(name string) bool { return namePattern().MatchString(name) }

// parseSource reads a reference. Paths start at dir, and owner/repo at github.
func parseSource(spec, dir, github string) (source, error) {
	spec = strings.TrimSpace(spec)
	s := source{spec: spec}
	starts := func(prefixes ...string) bool {
		for _, prefix := range prefixes {
			if strings.HasPrefix(spec, prefix) {
				return true
			}
		}
		return false
	}
	switch parts := strings.Split(strings.TrimPrefix(spec, "skills-sh:"), "/"); {
	case spec == "." || spec == ".." || starts("./", "../", "~/", "/"):
		s.kind, s.address = fromPath, disk.Abs(dir, spec)
	case !starts("@") && (len(parts) > 1 || strings.HasSuffix(spec, ".zip")) && exists(disk.Abs(dir, spec)):
		// A bare name stays the registry's, even beside a folder that has it.
		s.kind, s.address = fromPath, disk.Abs(dir, spec)
	case starts("skills-sh:") && len(parts) == 3:
		s.kind = fromGit
		s.address = github + "/" + parts[0] + "/" + parts[1] + ".git"
		s.slug = parts[2]
	case starts("git:", "git+", "git@", "https://", "http://", "ssh://", "file://"):
		return parseGit(s, dir, github)
	default:
		s.kind, s.slug = fromRegistry, strings.ToLower(parts[len(parts)-1])
		if len(parts) == 2 {
			s.owner = strings.ToLower(strings.TrimPrefix(parts[0], "@"))
		}
		if len(parts) > 2 || !ValidName(s.slug) || len(parts) == 2 && !ValidName(s.owner) {
			return s, fmt.Errorf("%q is none of @owner/slug, git:owner/repo@branch, a git URL and a path that starts with ./, ~/ or /", spec)
		}
	}
	return s, nil
}

func exists(file string) bool {
	_, err := os.Stat(file)
	return err == nil
}

func parseGit(s source, dir, github string) (source, error) {
	s.kind, s.address = fromGit, strings.TrimPrefix(s.spec, "git+")
	if !strings.HasPrefix(s.address, "git://") {
		s.address = strings.TrimPrefix(s.address, "git:")
	}
	s.address, s.ref, _ = strings.Cut(s.address, "#")
	// An @ before the repository's path belongs to a user's name.
	start := strings.Index(s.address, ":") + 1
	if scheme := strings.Index(s.address, "://"); scheme >= 0 {
		start = scheme + 3 + max(strings.Index(s.address[scheme+3:], "/"), 0)
	}
	if at := strings.LastIndex(s.address[start:], "@"); at > 0 && s.ref == "" && s.address[start+at-1] != '/' {
		s.address, s.ref = s.address[:start+at], s.address[start+at+1:]
	}
	switch {
	case s.address == "", strings.HasPrefix(s.address, "-"), strings.HasPrefix(s.ref, "-"), strings.Contains(s.address, "::"), strings.ContainsAny(s.ref, ": "):
		return s, fmt.Errorf("%q is not a git repository and a branch, tag or commit", s.spec)
	case strings.ContainsAny(s.address[:1], "./~"):
		s.address = disk.Abs(dir, s.address)
	case !strings.Contains(s.address, ":") && strings.Count(s.address, "/") == 1:
		s.address = github + "/" + strings.TrimSuffix(s.address, ".git") + ".git"
	case !strings.Contains(s.address, ":"):
		s.address = "https://" + s.address
	}
	return s, nil
}

// folder is the name that a source suggests for its skill.
func (s source) folder() string {
	return cmp.Or(s.slug, strings.TrimSuffix(strings.TrimSuffix(path.Base(s.address), ".git"), ".zip"))
}
