// Package shell lets an agent run commands, and look after those that take long.
package shell

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"pinza/internal/config"
	"pinza/internal/disk"
	"pinza/internal/tool"
)

// MaxReplyBytes is the most that a command may print as a reply.
const MaxReplyBytes = 256 << 10

// Config is the `tools.exec` block.
type Config struct {
	// Mode deny runs nothing and full, the default, anything. The others run
	// only SafeBins.
	Mode        string         `key:"mode" enum:"deny,allowlist,ask,auto,full"`
	SafeBins    []string       `key:"safeBins"`
	Host        string         `key:"host" enum:"auto,gateway,sandbox,node"`
	Timeout     config.Seconds `key:"timeoutSeconds" min:"1"` // 0: half an hour
	PathPrepend []string       `key:"pathPrepend"`
}

// Path returns the folders in which commands are looked for.
func (c Config) Path(inherited string) []string {
	var dirs []string
	for _, dir := range c.PathPrepend {
		dirs = append(dirs, disk.Abs("/", dir))
	}
	return append(dirs, filepath.SplitList(cmp.Or(inherited, "/usr/local/bin:/usr/bin:/bin"))...)
}

// A Shell runs one agent's commands.
type Shell struct {
	Config
	Env       map[string]string // without secrets
	Processes *Processes
	// Bin, if not nil, returns the folder in which scripts find Pinza itself.
	Bin func() string
}

// Tools returns exec and process.
func (s Shell) Tools() []*tool.Tool { return []*tool.Tool{s.execTool(), s.processTool()} }

type execArgs struct {
	Command, Workdir  string
	Env               map[string]string
	Reply, Background bool
	YieldMs           float64
	TimeoutSeconds    float64

	wait bool // never leave it running
}

func (s Shell) execTool() *tool.Tool {
	return &tool.Tool{
		Name: "exec", Group: "runtime",
		Description: "Run a shell command, such as a skill's script.",
		Schema: `{"type":"object","properties":{
			"command":{"type":"string"},
			"reply":{"type":"boolean","description":"true sends the output to the user as your whole answer"},
			"workdir":{"type":"string"},
			"background":{"type":"boolean"},
			"timeoutSeconds":{"type":"integer"}
		},"required":["command"]}`,
		Aliases: map[string]string{"cmd": "command", "cwd": "workdir", "timeout": "timeoutSeconds"},
		ReadOnly: func(raw json.RawMessage) bool {
			var a execArgs
			return tool.Decode(raw, &a) == nil && runsOnly(a.Command, readOnlyPrograms)
		},
		Run:   tool.Typed(s.exec),
		Guest: tool.Typed(s.runScript),
		Stop:  s.Processes.stop,
	}
}

func (s Shell) exec(ctx context.Context, scope *tool.Scope, a execArgs) tool.Result {
	if why := s.refusal(a); why != "" {
		return tool.Errorf("exec is not allowed: %s.", why)
	}
	cmd, err := s.command(scope, a)
	if err != nil {
		return tool.Errorf("%v.", err)
	}
	return s.run(ctx, scope, a, cmd)
}

func (s Shell) run(ctx context.Context, scope *tool.Scope, a execArgs, cmd *exec.Cmd) tool.Result {
	sentBefore := sent(scope)
	timeout := cmp.Or(config.Seconds(max(a.TimeoutSeconds, 0)), s.Timeout, 1800).Duration()
	p, err := s.Processes.start(scope.Session, a.Command, cmd, timeout, a.Background)
	if err != nil {
		return tool.Errorf("%v.", err)
	}
	var yield <-chan time.Time // a reply is waited for, however long it takes
	if a.Background {
		yield = time.After(0)
	} else if !a.Reply && !a.wait {
		yield = time.After(time.Duration(min(cmp.Or(max(a.YieldMs, 0), 10_000), 120_000)) * time.Millisecond)
	}
	select {
	case <-yield:
		return tool.Textf("Still running as sessionId %q. Use process to poll or kill it.\n%s", p.id, p.output.news())
	case <-ctx.Done():
		p.kill("stopped")
	case <-p.done:
	}
	s.Processes.forget(p.id)
	spoke := sent(scope) > sentBefore
	if a.Reply && !p.failed && spoke {
		return tool.Result{Reply: true} // what else it printed is its log
	} else if a.Reply && !p.failed {
		return reply(p)
	}
	result := p.result(p.output.news())
	if spoke {
		result.Text += "\n[The command sent its own message to this chat. Do not repeat it; if you have nothing to add, answer NO_REPLY.]"
	}
	return result
}

func sent(scope *tool.Scope) int {
	if scope.Chat == nil {
		return 0
	}
	return scope.Chat.Sent()
}

func (s Shell) refusal(a execArgs) string {
	switch {
	case s.Mode == "deny":
		return "tools.exec.mode is deny"
	case s.Host == "sandbox" || s.Host == "node":
		return "tools.exec.host is " + s.Host + ", and Pinza runs commands only on the gateway"
	case s.Mode != "" && s.Mode != "full" && (len(a.Env) > 0 || !runsOnly(a.Command, s.SafeBins)):
		return "tools.exec.mode is " + s.Mode + ", so only plain calls of the programs in tools.exec.safeBins run"
	}
	return ""
}

func (s Shell) command(scope *tool.Scope, a execArgs) (*exec.Cmd, error) {
	if strings.TrimSpace(a.Command) == "" {
		return nil, errors.New("the command is empty")
	}
	dir := disk.Abs(scope.Workspace, a.Workdir)
	if info, err := os.Stat(dir); err != nil || !info.IsDir() {
		return nil, fmt.Errorf("workdir %s is not a folder; leave it out to use the workspace", dir)
	}
	env := scope.Skills.Env()
	maps.Copy(env, s.Env)
	for name, value := range a.Env {
		if config.IsHostName(name) {
			return nil, fmt.Errorf("env may not set %s", name)
		}
		env[name] = value
	}

	program, err := exec.LookPath("bash") // what skills are written for
	if err != nil {
		program = "/bin/sh"
	}
	return s.place(exec.Command(program, "-c", a.Command), scope, dir, env), nil
}

// place gives a command its folder and its environment.
func (s Shell) place(cmd *exec.Cmd, scope *tool.Scope, dir string, env map[string]string) *exec.Cmd {
	path := s.Path(env["PATH"])
	if s.Bin != nil {
		path = slices.Insert(path, len(s.PathPrepend), s.Bin())
	}
	if scope.Chat != nil {
		maps.Copy(env, scope.Chat.ScriptEnv())
	}
	env["PATH"], env["PWD"], cmd.Dir = strings.Join(path, string(filepath.ListSeparator)), dir, dir
	for _, name := range slices.Sorted(maps.Keys(env)) {
		cmd.Env = append(cmd.Env, name+"="+env[name])
	}
	return cmd
}

func reply(p *process) tool.Result {
	switch stdout := strings.TrimRight(p.stdout.all(), " \t\r\n"); {
	case stdout == "":
		return tool.Textf("The command printed nothing to reply with.\n%s", p.output.news())
	case len(stdout) > MaxReplyBytes:
		return tool.Textf("The output is over %d bytes, too long for a reply.\n%s", MaxReplyBytes, stdout)
	default:
		return tool.Result{Text: stdout, Reply: true}
	}
}
