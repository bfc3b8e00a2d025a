package shell

import (
	"encoding/json"
	"slices"
	"strings"

	"pinza/internal/lang"
	"pinza/internal/sandbox"
)

var (
	blocked = lang.Phrase{
		EN: "the sandbox blocked %s. The owner can allow that with: `%s`",
		ES: "el sandbox bloqueó: %s. El dueño puede permitirlo con: `%s`",
		ZH: "沙箱拦截了：%s。所有者可用以下命令允许：`%s`",
	}
	blockedSecret = lang.Phrase{
		EN: "the sandbox blocked %s, which holds credentials or Pinza's own files",
		ES: "el sandbox bloqueó %s, que guarda credenciales o archivos de Pinza",
		ZH: "沙箱拦截了 %s，其中存有凭据或 Pinza 自身的文件",
	}
)

// denial explains what the sandbox kept a finished command from, or returns nil.
func (s Shell) denial(p *process) error {
	l := p.launch
	if l.policy == nil {
		return nil
	}
	denied := l.policy.Denied(p.output.all())
	secrets := s.Bounds.Secrets()
	for _, path := range slices.Concat(denied.Read, denied.Write) {
		if sandbox.Within(secrets, path) {
			return blockedSecret.Err(path)
		}
	}
	if l.grant == nil && denied.IsZero() {
		return nil
	}
	if l.grant == nil {
		return blocked.Err(denied, s.setting(denied))
	}
	command := "pinza skills grant " + sandbox.Quote(l.grant.Skill)
	if denied.IsZero() && !p.failed {
		return nil
	}
	// A script may swallow the error, and a missing key gives none.
	switch wanted := l.grant.Wanted(); {
	case !wanted.IsZero() && denied.Beyond(wanted.Absolute(l.grant.Dir)).IsZero():
		return blocked.Err(wanted, command)
	case !denied.IsZero():
		return blocked.Err(wanted.And(denied), command+" "+wanted.And(denied).Flags())
	}
	return nil
}

// setting returns the command that opens the first denied thing to commands of no skill.
func (s Shell) setting(denied sandbox.Permissions) string {
	key, paths := "write", slices.Concat(s.Sandbox.Write, denied.Write)
	if denied.Network {
		return "pinza config set tools.exec.sandbox.network true"
	}
	if denied.Write == nil {
		key, paths = "read", slices.Concat(s.Sandbox.Read, denied.Read)
	}
	list, _ := json.Marshal(paths)
	return "pinza config set tools.exec.sandbox." + key + " " + sandbox.Quote(string(list))
}

// keptFromDeleting reports whether a command seems to have failed only because it may delete nothing.
func (p *process) keptFromDeleting() bool {
	output := strings.ToLower(p.output.all())
	return p.launch.keep && p.launch.policy != nil && (strings.Contains(output, "permission denied") || strings.Contains(output, "eacces"))
}
