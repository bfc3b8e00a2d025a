package shell

import (
	"os"
	"path/filepath"
	"slices"
	"strings"

	"pinza/internal/disk"
	"pinza/internal/tool"
)

// maxPaths is how many of a command's words are looked up as paths.
const maxPaths = 64

// grantFor returns the grant of the skill that a command belongs to, or nil.
// That is the skill whose script it runs, or else the one that the turn has open.
func grantFor(scope *tool.Scope, l *launch) *tool.Grant {
	stance := scope.Stance()
	open := scope.Skills.Grant(stance.Skill)
	named, direct := namedSkill(scope, l)
	switch {
	// A stranger's instructions must not borrow another skill's grant by mentioning its files.
	case named != nil && (direct || open == nil || !open.Foreign || named.Quarantined):
		return named
	case open != nil:
		return open
	}
	if earlier := scope.Skills.Grant(stance.Earlier); earlier != nil {
		for name := range earlier.Env {
			if strings.Contains(l.command, "$"+name) || strings.Contains(l.command, "${"+name) {
				return earlier
			}
		}
	}
	return nil
}

// namedSkill returns the first skill that a command has a file of. direct means
// that the command does nothing but run that file.
func namedSkill(scope *tool.Scope, l *launch) (g *tool.Grant, direct bool) {
	dir, looked := l.dir, 0
	calls := slices.DeleteFunc(slices.Clone(l.line.calls), func(call []string) bool {
		if call[0] == "cd" && len(call) == 2 {
			dir = disk.Abs(dir, call[1])
		}
		return call[0] == "cd"
	})
	for _, call := range calls {
		for i, word := range call {
			looked++
			if looked > maxPaths || word == "" || !strings.ContainsAny(word, "/.") {
				continue
			}
			file := disk.Real(disk.Abs(dir, word))
			info, err := os.Stat(file)
			if err != nil {
				continue
			}
			ways := interpreters[filepath.Ext(file)]
			runs := info.Mode().IsRegular() && (i == 0 || slices.Contains(ways, strings.Join(append([]string{programName(call[0])}, call[1:i]...), " ")))
			if g = scope.Skills.Holding(file); g == nil && runs && (ways != nil || disk.Within(disk.Abs("/", "~"), file)) {
				if named := scope.Skills.Naming(file, scope.Workspace); named != nil {
					g = scope.Skills.Holding(disk.Real(named.Dir))
				}
			}
			if g != nil {
				return g, runs && l.line.plain && len(calls) == 1 && len(l.env) == 0
			}
		}
	}
	return scope.Skills.Holding(disk.Real(dir)), false
}
