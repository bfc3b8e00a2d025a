package shell

import (
	"fmt"
	"maps"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"pinza/internal/sandbox"
	"pinza/internal/tool"
)

// A launch is a command on its way to a process. Every command that a model or
// a skill starts is one, so policy, sandbox and workshop are applied here alone.
type launch struct {
	command   string // as a person would type it
	line      line
	argv      []string
	dir       string
	workspace string
	env       map[string]string // that the caller added
	grant     *tool.Grant       // nil if it belongs to no skill

	message     string // the id of the one whose turn starts it, if any
	timeout     time.Duration
	interactive bool

	keep   bool            // it may delete nothing
	policy *sandbox.Policy // nil if it is not confined
}

func shellLaunch(scope *tool.Scope, command, dir string, env map[string]string) *launch {
	shell, err := exec.LookPath("bash") // what skills are written for
	if err != nil {
		shell = "/bin/sh"
	}
	l := &launch{command: command, line: parse(command), argv: []string{shell, "-c", command}, dir: dir, workspace: scope.Workspace, env: env}
	l.grant = grantFor(scope, l)
	return l
}

func programLaunch(scope *tool.Scope, argv []string, dir string, grant *tool.Grant) *launch {
	words := make([]string, len(argv))
	for i, word := range argv {
		words[i] = sandbox.Quote(word)
	}
	return &launch{command: strings.Join(words, " "), line: line{calls: [][]string{argv}, plain: true, parsed: true},
		argv: argv, dir: dir, workspace: scope.Workspace, grant: grant}
}

func (s Shell) start(scope *tool.Scope, l *launch) (*process, error) {
	walls := s.Sandbox.Status()
	if err := s.permit(scope, l, walls); err != nil {
		return nil, err
	}
	cmd := &exec.Cmd{Path: find(l.argv[0], l.dir, s.path()), Args: l.argv, Dir: l.dir}
	if cmd.Path == "" {
		return nil, fmt.Errorf("%s is not on PATH", l.argv[0])
	}
	if walls.Confined {
		policy, err := s.Bounds.Policy(scope.Workspace, l.grant, s.Sandbox, s.path())
		if err != nil {
			return nil, err
		}
		policy.Keep = l.keep
		policy.Scratch = []string{filepath.Join(policy.Write[0], ".git")}
		l.policy = &policy
	}
	if scope.Turn != nil {
		l.message = scope.Turn.Asked().ID
	}
	cmd.Env = s.environment(scope, l)
	watch, err := s.watch(scope, l)
	if err != nil {
		return nil, fmt.Errorf("the skills could not be protected from the command: %w", err)
	}
	p, err := s.Processes.start(scope.Session, l, cmd, walls.Method, watch)
	if err != nil {
		_, _ = watch(true) // nothing ran
	}
	return p, err
}

// watch has the workshop look after what a command may change.
func (s Shell) watch(scope *tool.Scope, l *launch) (tool.Watch, error) {
	if l.line.onlyReads() {
		return noWatch, nil
	}
	own, foreign := "", l.grant != nil && l.grant.Foreign
	if l.grant != nil && !l.grant.Fixed {
		own = l.grant.Dir
	}
	return s.Workshop.Watch(own, foreign || scope.Stance().Wary)
}

func noWatch(bool) (string, *tool.Need) { return "", nil }

// path returns the folders in which a command's programs are looked for.
func (s Shell) path() []string {
	path := s.Path(s.Env["PATH"])
	if s.Bin != nil {
		path = slices.Insert(path, len(s.PathPrepend), s.Bin())
	}
	return path
}

func (s Shell) environment(scope *tool.Scope, l *launch) (pairs []string) {
	env := maps.Clone(s.Env)
	if l.policy != nil {
		env = l.policy.Env(s.Env)
	}
	if l.grant != nil {
		maps.Copy(env, l.grant.Env)
	} else {
		maps.Copy(env, s.Vars)
		for _, name := range s.Sandbox.Env {
			env[name] = s.Getenv(name)
		}
	}
	maps.Copy(env, l.env)
	if scope.Chat != nil {
		maps.Copy(env, scope.Chat.ScriptEnv())
	}
	env["PATH"], env["PWD"] = strings.Join(s.path(), string(filepath.ListSeparator)), l.dir
	for _, name := range slices.Sorted(maps.Keys(env)) {
		pairs = append(pairs, name+"="+env[name])
	}
	return pairs
}
