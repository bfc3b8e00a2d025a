package shell

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
	"syscall"
	"time"

	"pinza/internal/text"
	"pinza/internal/tool"
)

type processArgs struct {
	Action, SessionID, Data string
	EOF                     bool
	Keys                    []string
	Timeout                 float64 // of a poll, in milliseconds
}

func (s Shell) processTool() *tool.Tool {
	return &tool.Tool{
		Name: "process", Group: "runtime",
		Description: "Manage a command that exec left running.",
		Schema: `{"type":"object","properties":{
			"action":{"type":"string","enum":["list","poll","log","write","kill"]},
			"sessionId":{"type":"string"},
			"data":{"type":"string"}
		},"required":["action"]}`,
		Run: tool.Typed(s.process),
	}
}

func (s Shell) process(ctx context.Context, scope *tool.Scope, a processArgs) tool.Result {
	own := s.Processes.of(scope.Session)
	if a.Action == "list" {
		return tool.Result{Text: list(own)}
	}
	i := slices.IndexFunc(own, func(p *process) bool { return p.id == a.SessionID })
	if i < 0 {
		return tool.Errorf("there is no process %q.\n%s", a.SessionID, list(own))
	}
	switch p := own[i]; a.Action {
	case "poll":
		// Waiting here costs nothing, and each poll costs a model call.
		select {
		case <-p.done:
			result := s.explain(p, tool.Result{Text: p.output.news() + "\n(" + p.status + ")", IsError: p.failed})
			result.Need = p.need // only exec can run the command again
			return result
		case <-ctx.Done():
		case <-time.After(patience(a.Timeout)):
		}
		return tool.Textf("%s\n(%s)", p.output.news(), p.state())
	case "log":
		return tool.Textf("%s\n(%s)", p.output.all(), p.state())
	case "write", "paste":
		return p.send(a.Data, a.EOF)
	case "submit":
		return p.send(a.Data+"\n", a.EOF)
	case "send-keys":
		return p.press(a.Keys)
	case "kill", "remove", "clear":
		p.kill("killed")
		s.Processes.forget(p.id)
		return tool.Textf("%s has ended (%s).", p.id, p.status)
	}
	return tool.Errorf("action is one of list, poll, log, write, kill.")
}

func list(processes []*process) string {
	var lines []string
	for _, p := range processes {
		lines = append(lines, fmt.Sprintf("%s: %s (%s)", p.id, text.Line(p.launch.command, 80), p.state()))
	}
	return cmp.Or(strings.Join(lines, "\n"), "No command is running.")
}

func (p *process) state() string {
	if p.finished() {
		return p.status
	}
	return "running for " + time.Since(p.started).Round(time.Millisecond).String()
}

func (p *process) send(data string, eof bool) tool.Result {
	if p.stdin == nil {
		return tool.Errorf("%s takes no input; start it with background: true.", p.id)
	}
	_ = p.stdin.SetWriteDeadline(time.Now().Add(time.Second))
	if n, err := p.stdin.WriteString(data); err != nil {
		return tool.Errorf("%s took only %d bytes (%s).", p.id, n, p.state())
	}
	if eof {
		_ = p.stdin.Close()
	}
	return tool.Textf("Sent %d bytes to %s.", len(data), p.id)
}

// press imitates keys, as far as a pipe can.
func (p *process) press(keys []string) tool.Result {
	var typed string
	for _, key := range keys {
		switch strings.ToLower(key) {
		case "enter":
			typed += "\n"
		case "c-d":
			return p.send(typed, true)
		case "c-c":
			if !p.finished() {
				_ = syscall.Kill(-p.pid, syscall.SIGINT)
			}
			return tool.Textf("Interrupted %s.", p.id)
		default:
			typed += key
		}
	}
	return p.send(typed, false)
}
