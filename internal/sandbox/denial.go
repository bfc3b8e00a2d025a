package sandbox

import (
	"regexp"
	"slices"
	"strings"
	"sync"

	"pinza/internal/disk"
	"pinza/internal/text"
)

// How programs report what a sandbox refuses. Under bubblewrap a closed file does not exist.
var (
	fileFaults    = []string{"permission denied", "eacces", "read-only file system", "erofs", "permiso denegado", "权限不够", "no such file", "enoent"}
	networkFaults = []string{"network is unreachable", "enetunreach", "could not resolve", "couldn't connect", "could not connect", "failed to connect",
		"name resolution", "eai_again", "connection refused", "econnrefused", "fetch failed", "red es inaccesible"}

	namedPath = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`['"‘](~?/[^'"’\n]+)['"’]|(?:^|[\s(])(~?/[^\s:'"),]+)`)
	})
	ofWriting = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`(?i)cannot (create|touch|remove|move)|mkdir|read-only|erofs|["']w[b+]?["']|write_|writeFile`)
	})
)

// Denied returns what a command's output shows that the policy refused it. The
// kernel tells only the command, so this is a reading of its complaint.
func (p Policy) Denied(output string) (denied Permissions) {
	output = text.Tail(output, 8000)
	mentions := func(s string, faults []string) bool {
		s = strings.ToLower(s)
		return slices.ContainsFunc(faults, func(fault string) bool { return strings.Contains(s, fault) })
	}
	denied.Network = !p.Network && mentions(output, networkFaults)
	for line := range strings.Lines(output) {
		if !mentions(line, fileFaults) {
			continue
		}
		named := namedPath().FindAllStringSubmatch(line, 8)
		if named == nil {
			continue
		}
		last := named[len(named)-1] // a script names itself first
		path := disk.Real(disk.Abs("/", last[1]+last[2]))
		switch absent := !exists(path); {
		case absent && mentions(line, []string{"no such file", "enoent"}) && !ofWriting().MatchString(line):
		case !absent && !p.Reaches(path, false) && !ofWriting().MatchString(output):
			denied = denied.And(Permissions{Read: []string{path}})
		case !p.Reaches(path, true):
			denied = denied.And(Permissions{Write: []string{existing(path)}})
		}
	}
	return denied
}

// existing returns the nearest thing to a path that a rule can be put on.
func existing(path string) string {
	for !exists(path) && path != "/" {
		path = disk.Abs(path, "..")
	}
	return path
}
