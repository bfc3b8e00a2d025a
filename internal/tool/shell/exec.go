// Package shell lets an agent run commands, and look after those that take long.
package shell

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"os"
	"path/filepath"
	"strings"
	"time"

	"pinza/internal/config"
	"pinza/internal/disk"
	"pinza/internal/sandbox"
	"pinza/internal/tool"
)

// MaxReplyBytes is the most that a command may print as a reply.
const MaxReplyBytes = 256 << 10

// NothingPrinted starts the result of a command that was to give the reply, and gave none.
const NothingPrinted = "The command printed nothing to reply with."

// Config is the `tools.exec` block.
type Config struct {
	// Mode deny runs nothing and full, the default, anything. What is not listed
	// is refused by allowlist, and put to the owner by ask and auto.
	Mode            string         `key:"mode" enum:"deny,allowlist,ask,auto,full"`
	SafeBins        []string       `key:"safeBins"`
	Host            string         `key:"host" enum:"auto,gateway,sandbox,node"`
	Timeout         config.Seconds `key:"timeoutSeconds" min:"1"` // 0: half an hour
	PathPrepend     []string       `key:"pathPrepend"`
	Allowlist       []Allowed      `key:"allowlist"`
	Sandbox         sandbox.Config `key:"sandbox"`
	ApprovalTimeout config.Seconds `key:"approvalTimeoutSeconds" min:"1"` // 0: half an hour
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
	Vars      map[string]string // those of them that the owner set for Pinza
	Getenv    func(string) string
	AskBefore []string
	Bounds    tool.Bounds
	Workshop  tool.Workshop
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
			return tool.Decode(raw, &a) == nil && parse(a.Command).onlyReads()
		},
		Run:   tool.Typed(s.exec),
		Guest: tool.Typed(s.runScript),
		Stop:  s.Processes.stop,
	}
}

func (s Shell) exec(ctx context.Context, scope *tool.Scope, a execArgs) tool.Result {
	dir := s.startingFolder(scope, a.Command, disk.Abs(scope.Workspace, a.Workdir))
	if strings.TrimSpace(a.Command) == "" {
		return tool.Errorf("the command is empty.")
	}
	if info, err := os.Stat(dir); err != nil || !info.IsDir() {
		return tool.Errorf("workdir %s is not a folder; leave it out to use the workspace.", dir)
	}
	for name := range a.Env {
		if config.IsHostName(name) || strings.ContainsAny(name, "=%") {
			return tool.Errorf("env may not set %s.", name)
		}
	}
	return s.run(ctx, scope, a, shellLaunch(scope, a.Command, dir, a.Env))
}

func (s Shell) run(ctx context.Context, scope *tool.Scope, a execArgs, l *launch) tool.Result {
	sentBefore := sent(scope)
	l.timeout = cmp.Or(config.Seconds(max(a.TimeoutSeconds, 0)), s.Timeout, 1800).Duration()
	l.interactive = a.Background
	p, err := s.start(scope, l)
	if need, ok := errors.AsType[*tool.Need](err); ok {
		return need.Result()
	} else if why, ok := errors.AsType[refusal](err); ok {
		return tool.Errorf("exec is not allowed: %s.", string(why))
	} else if err != nil {
		return tool.Errorf("%v.", err)
	}
	var yield <-chan time.Time // a reply is waited for, however long it takes
	if a.Background {
		yield = time.After(0)
	} else if !a.Reply && !a.wait {
		yield = time.After(patience(a.YieldMs))
	}
	select {
	case <-yield:
		return tool.Textf("Still running as sessionId %q. Use process to poll or kill it.\n%s", p.id, p.output.news())
	case <-ctx.Done():
		p.kill("stopped")
	case <-p.done:
	}
	s.Processes.forget(p.id)
	spoke, answers := sent(scope) > sentBefore, a.Reply && !p.failed && p.held == ""
	if answers && spoke {
		return tool.Result{Reply: true} // what else it printed is its log
	}
	if answers {
		return s.explain(p, reply(p))
	}
	result := s.explain(p, p.result(p.output.news()))
	if spoke {
		result.Text += "\n[The command sent its own message to this chat. Do not repeat it; if you have nothing to add, answer NO_REPLY.]"
	}
	return result
}

// patience is how long to wait for a command, given the milliseconds that a model asked for.
func patience(ms float64) time.Duration {
	return time.Duration(min(cmp.Or(max(ms, 0), 10_000), 120_000)) * time.Millisecond
}

// explain adds to a finished command's result what Pinza kept it from.
func (s Shell) explain(p *process, result tool.Result) tool.Result {
	result.Need = p.need
	if p.held != "" {
		result.Text += "\n[" + p.held + "]"
	}
	if err := s.denial(p); err != nil && !result.Reply {
		result.Text += "\n[Note: " + err.Error() + "]"
	} else if p.keptFromDeleting() && p.need == nil {
		result.Need = p.launch.need(keptFromDeleting)
	}
	return result
}

func sent(scope *tool.Scope) int {
	if scope.Chat == nil {
		return 0
	}
	return scope.Chat.Sent()
}

func reply(p *process) tool.Result {
	switch stdout := p.printed(); {
	case stdout == "":
		return tool.Textf("%s\n%s", NothingPrinted, p.output.news())
	case len(stdout) > MaxReplyBytes:
		return tool.Textf("The output is over %d bytes, too long for a reply.\n%s", MaxReplyBytes, stdout)
	default:
		return tool.Result{Text: stdout, Reply: true}
	}
}
