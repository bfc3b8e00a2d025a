package shell

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/expand"
	"mvdan.cc/sh/v3/syntax"

	"pinza/internal/disk"
	"pinza/internal/tool"
)

// guestSeconds is the longest that a script runs for someone other than the owner.
const guestSeconds = 300

// interpreters are the ways to start each kind of script, the usual one first.
// Any other, or any option, could run code that the skill does not hold.
var interpreters = map[string][]string{
	".sh":   {"bash", "sh", "zsh"},
	".bash": {"bash"},
	".py":   {"python3", "python", "python3 -u", "python -u", "uv run", "uv run --script"},
	".js":   {"node", "bun", "bun run"},
	".mjs":  {"node", "bun", "bun run"},
	".cjs":  {"node", "bun", "bun run"},
	".ts":   {"node", "bun", "bun run", "tsx", "npx tsx"},
	".rb":   {"ruby"},
	".pl":   {"perl"},
	".php":  {"php"},
}

var (
	errShellSyntax = errors.New("give one command with plain arguments: no ; && | > $() or variables, and workdir in place of cd")
	errNotAScript  = errors.New("only a script that a skill names may run, called as the skill shows")
)

// runScript is exec for people other than the owner: one script that a skill
// names, with arguments, and with no shell in between.
func (s Shell) runScript(ctx context.Context, scope *tool.Scope, a execArgs) tool.Result {
	l, err := s.scriptLaunch(scope, a)
	if err != nil {
		return tool.Errorf("exec is not allowed like this for someone who is not the owner: %v.", err)
	}
	a.Background, a.wait = false, true
	a.TimeoutSeconds = float64(min(cmp.Or(s.Timeout, guestSeconds), guestSeconds))
	return s.run(ctx, scope, a, l)
}

func (s Shell) scriptLaunch(scope *tool.Scope, a execArgs) (*launch, error) {
	words, err := plainWords(a.Command)
	if err != nil {
		return nil, err
	}
	if len(a.Env) > 0 {
		return nil, errors.New("env may not be set")
	}
	asked := disk.Abs(scope.Workspace, a.Workdir)
	for at := range min(len(words), 4) {
		script, skill, dir := findScript(scope, words[at], append([]string{asked}, scope.Skills.Folders()...))
		if skill == nil {
			continue
		}
		start, err := s.starter(words[:at], script, skill)
		if err != nil {
			continue // as with a skill that names its interpreter by path
		}
		own := []string{disk.Real(scope.Workspace), disk.Real(skill.Dir), filepath.Dir(script)}
		if !slices.Contains(own, disk.Real(dir)) {
			return nil, errors.New("workdir may be the workspace or the skill's folder")
		}
		return programLaunch(scope, slices.Concat(start, []string{script}, words[at+1:]), dir, scope.Skills.Holding(disk.Real(skill.Dir))), nil
	}
	return nil, errNotAScript
}

// findScript returns the named script that a word stands for, and the first of
// the folders from which the word leads to one.
func findScript(scope *tool.Scope, word string, folders []string) (script string, skill *tool.Named, dir string) {
	for _, dir := range folders {
		script = disk.Real(disk.Abs(dir, word))
		if info, err := os.Stat(script); err != nil || !info.Mode().IsRegular() {
			continue
		}
		if skill = scope.Skills.Naming(script, scope.Workspace); skill != nil || filepath.IsAbs(word) {
			return script, skill, dir
		}
	}
	return "", nil, ""
}

// startingFolder returns the folder that was asked for, unless the command only
// runs a script of the open skill that is not there. Skills write paths from their own
// folder or from the workspace, and small models guess a workdir.
func (s Shell) startingFolder(scope *tool.Scope, command, asked string) string {
	open := scope.Skills.Grant(scope.Stance().Skill)
	if open == nil {
		return asked
	}
	words, _ := plainWords(command)
	for at, word := range words[:min(len(words), 4)] {
		if _, err := os.Stat(disk.Abs(asked, word)); err == nil {
			continue
		}
		script, skill, dir := findScript(scope, word, []string{open.Dir, scope.Workspace})
		if skill == nil || disk.Real(skill.Dir) != open.Dir {
			continue
		}
		if _, err := s.starter(words[:at], script, skill); err == nil {
			return dir
		}
	}
	return asked
}

// starter returns what goes before a script on its command line.
func (s Shell) starter(given []string, script string, skill *tool.Named) ([]string, error) {
	ways := interpreters[filepath.Ext(script)]
	if len(given) == 0 {
		head := make([]byte, 4)
		file, err := os.Open(script)
		if err != nil {
			return nil, err
		}
		defer file.Close()
		_, _ = file.Read(head) // too short a file is no program
		info, _ := file.Stat()
		runnable := info != nil && info.Mode()&0o100 != 0 && (strings.HasPrefix(string(head), "#!") || ways == nil)
		switch {
		// A skill that mentions /usr/bin/curl, or its own venv's python, has named no script.
		case runnable && (ways != nil || ownProgram(skill.Dir, script)):
			return nil, nil
		case ways == nil:
			return nil, errNotAScript
		}
		given = ways[:1]
	}
	program, rest := given[0], given[1:]
	way := strings.Join(append([]string{strings.TrimRight(filepath.Base(program), "0123456789.")}, rest...), " ")
	if !slices.Contains(ways, way) || strings.Contains(program, "/") && !strings.Contains(skill.Text, program+" ") {
		return nil, errNotAScript
	}
	if strings.Contains(program, "/") {
		return append([]string{disk.Abs(skill.Dir, program)}, rest...), nil
	}
	if path := find(program, "", s.Path(s.Env["PATH"])); path != "" {
		return append([]string{path}, rest...), nil
	}
	return nil, fmt.Errorf("%s is not installed", program)
}

// ownProgram reports whether a file is among a skill's own, and not among what it installed.
func ownProgram(skillDir, path string) bool {
	dir := filepath.Dir(path)
	if base := filepath.Base(dir); base == "scripts" || base == "bin" {
		dir = filepath.Dir(dir)
	}
	return dir == disk.Real(skillDir)
}

// plainWords splits one command into its words, with quotes removed and a
// leading ~ or $HOME filled in. Nothing else is expanded, and all other syntax is refused.
func plainWords(command string) (words []string, err error) {
	if len(command) > maxParsedBytes {
		return nil, errShellSyntax
	}
	file, err := syntax.NewParser().Parse(strings.NewReader(command), "")
	if err != nil || len(file.Stmts) != 1 {
		return nil, errShellSyntax
	}
	stmt := file.Stmts[0]
	call, plain := stmt.Cmd.(*syntax.CallExpr)
	if !plain || stmt.Background || stmt.Negated || len(stmt.Redirs) > 0 || len(call.Assigns) > 0 {
		return nil, errShellSyntax
	}
	syntax.Walk(call, func(node syntax.Node) bool {
		switch n := node.(type) {
		case nil, *syntax.CallExpr, *syntax.Word, *syntax.Lit, *syntax.DblQuoted:
		case *syntax.SglQuoted:
			plain = plain && !n.Dollar
		case *syntax.ParamExp:
			plain = plain && n.Short && n.Param != nil && n.Param.Value == "HOME"
		default:
			plain = false
		}
		return plain
	})
	if !plain {
		return nil, errShellSyntax
	}
	config := &expand.Config{Env: expand.ListEnviron("HOME=" + disk.Abs("/", "~"))}
	for word, err := range expand.FieldsSeq(config, call.Args...) {
		// A line break could make a script print a line of its own, such as MEDIA:.
		if err != nil || strings.ContainsAny(word, "\r\n") || len(words) == maxArguments {
			return nil, errShellSyntax
		}
		words = append(words, word)
	}
	return words, nil
}

const maxArguments = 256
