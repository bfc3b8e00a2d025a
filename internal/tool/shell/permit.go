package shell

import (
	"errors"
	"fmt"
	"maps"
	"os"
	"path"
	"regexp"
	"slices"
	"strings"

	"pinza/internal/disk"
	"pinza/internal/filetree"
	"pinza/internal/lang"
	"pinza/internal/sandbox"
	"pinza/internal/tool"
)

// Deleting is the word in tools.askBefore for any command that removes files.
const Deleting = "delete"

// An Allowed is an entry of `tools.exec.allowlist`.
type Allowed struct {
	Pattern    string `key:"pattern"`    // a glob on the program's name, or on its path
	ArgPattern string `key:"argPattern"` // a regular expression on its arguments
}

// UnmarshalText takes a pattern alone.
func (a *Allowed) UnmarshalText(pattern []byte) error {
	*a = Allowed{Pattern: string(pattern)}
	return a.Validate()
}

// Validate implements config.Validator.
func (a Allowed) Validate() error {
	_, badGlob := path.Match(a.Pattern, "")
	_, badArgs := regexp.Compile(a.ArgPattern)
	return errors.Join(badGlob, badArgs)
}

func (a Allowed) matches(call []string, resolved string) bool {
	pattern, program := a.Pattern, call[0]
	if strings.Contains(pattern, "/") {
		pattern, program = disk.Abs("/", pattern), resolved
	}
	named, _ := path.Match(pattern, program)
	if before, _, deep := strings.Cut(pattern, "**"); deep {
		named, _ = path.Match(path.Base(pattern), path.Base(program))
		named = named && strings.HasPrefix(program, before)
	}
	if !named || a.ArgPattern == "" {
		return named
	}
	fits, _ := regexp.MatchString(a.ArgPattern, strings.Join(call[1:], " "))
	return fits
}

// Why a command waits.
var (
	notListed  = lang.Phrase{EN: "it is not on the allowlist", ES: "no está en la lista de permitidos", ZH: "不在允许列表中"}
	deletes    = lang.Phrase{EN: "you said to ask before deleting", ES: "pediste que preguntara antes de borrar", ZH: "你要求删除前先询问"}
	unconfined = lang.Phrase{
		EN: "this machine has no sandbox, so it would run with all of your rights",
		ES: "esta máquina no tiene sandbox, así que correría con todos tus permisos",
		ZH: "本机没有沙箱，命令将拥有你的全部权限",
	}
	keptFromDeleting = lang.Phrase{
		EN: "it ran, but seems to have been kept from deleting or renaming files, as you said to ask first; approving runs it again",
		ES: "se ejecutó, pero parece que se le impidió borrar o renombrar archivos, porque pediste que preguntara; aprobarlo lo repite",
		ZH: "命令已运行，但似乎因你要求先询问而未能删除或重命名文件；批准后会重新运行",
	}
)

// A refusal is a command that no approval can allow.
type refusal string

func (r refusal) Error() string { return "it is not allowed: " + string(r) }

// permit decides whether a command may start. Its error is a refusal or a *tool.Need.
func (s Shell) permit(scope *tool.Scope, l *launch, walls sandbox.Status) error {
	listing := s.Mode != "" && s.Mode != "full"
	switch {
	case s.Mode == "deny":
		return refusal("tools.exec.mode is deny")
	case s.Host == "node":
		return refusal("tools.exec.host is node, and Pinza runs commands only on the gateway")
	case s.Host == "sandbox" && !walls.Confined:
		return refusal("tools.exec.host is sandbox, but " + walls.Detail)
	case l.grant != nil && l.grant.Quarantined:
		return refusal(fmt.Sprintf("the skill %s is quarantined; `pinza skills info %[1]s` says why", l.grant.Skill))
	case s.Mode == "allowlist" && !s.listed(scope, l):
		return refusal("tools.exec.mode is allowlist, so only plain calls of tools.exec.allowlist and safeBins run")
	}
	l.keep = scope.Stance().Keep || slices.Contains(s.AskBefore, Deleting)
	var need *tool.Need
	switch {
	case l.keep && (l.line.deletes() || !l.line.parsed):
		need = l.need(deletes)
	case slices.ContainsFunc(s.AskBefore, l.line.starts):
		need = l.need(tool.ByPolicy)
	case listing && !s.listed(scope, l):
		need = l.need(notListed, l.programRules()...)
	case !walls.Confined && !s.Sandbox.Off() && !s.listed(scope, l):
		need = l.need(unconfined, l.programRules()...)
	case l.keep:
		l.keep = !scope.Approves(l.need(deletes))
		return nil
	default:
		return nil
	}
	l.keep = false
	if !scope.Approves(need) {
		return need
	}
	return nil
}

func (s Shell) listed(scope *tool.Scope, l *launch) bool {
	return len(l.env) == 0 && l.line.only(func(call []string) bool {
		resolved := find(call[0], l.dir, s.path())
		return slices.Contains(s.SafeBins, call[0]) || s.Mode == "auto" && slices.Contains(readOnlyPrograms, call[0]) ||
			slices.ContainsFunc(s.Allowlist, func(a Allowed) bool { return a.matches(call, resolved) }) || scope.Allows("program "+call[0])
	})
}

// programRules returns a rule for each program, or none if that would allow
// more than the owner can see.
func (l *launch) programRules() (rules []string) {
	if len(l.env) > 0 || !l.line.only(func(call []string) bool { return !isRunner(call[0]) && !strings.Contains(call[0], "/") }) {
		return nil
	}
	for _, call := range l.line.calls {
		rules = append(rules, "program "+call[0])
	}
	return slices.Compact(slices.Sorted(slices.Values(rules)))
}

// need shows all of a launch. With no rules, "always" means this very command.
func (l *launch) need(why lang.Phrase, always ...string) *tool.Need {
	shown := l.command
	for _, name := range slices.Sorted(maps.Keys(l.env)) {
		shown = "export " + sandbox.Quote(name) + "=" + sandbox.Quote(l.env[name]) + "\n" + shown
	}
	if l.dir != l.workspace {
		shown = "cd " + sandbox.Quote(l.dir) + "\n" + shown
	}
	if always == nil {
		always = []string{"command " + shown}
	}
	return &tool.Need{Shown: shown, Why: why, Seal: l.scripts().Digest(), Always: always}
}

// scripts returns the files that a command would run, which could be swapped
// between its approval and its start.
func (l *launch) scripts() filetree.Tree {
	scripts := filetree.Tree{}
	for _, call := range l.line.calls {
		if !isRunner(call[0]) {
			call = call[:1]
		}
		for i, word := range call {
			file := disk.Abs(l.dir, word)
			if info, err := os.Stat(file); err == nil && info.Mode().IsRegular() && (i > 0 || strings.Contains(word, "/")) {
				data, _ := disk.Read(file, filetree.MaxBytes)
				scripts[file] = filetree.File{Data: data}
			}
		}
	}
	return scripts
}
