package dispatch

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"pinza/internal/agent"
	"pinza/internal/chat"
	"pinza/internal/lang"
	"pinza/internal/mailbox"
)

// CodingTool names the tool that runs a coding agent.
const CodingTool = "acp"

// Councils is what a chat needs of councils.
type Councils interface {
	// Awaits reports whether a message answers a council's questions.
	Awaits(context.Context, chat.Message) bool
	// Hear takes such an answer, or the words after /council.
	Hear(ctx context.Context, a *agent.Agent, t agent.Turn, words string, isCommand bool) (chat.Reply, error)
}

// Crew is what a chat needs of its sub-agents.
type Crew interface {
	Describe(ctx context.Context, session string) (string, error)
	Stop(session, id string) int
}

// Halt stops one message's turn, and what that has started. The rest of its session goes on.
func (d *Dispatcher) Halt(m chat.Message) {
	d.mailbox.Stop(m.Session, func(item *mailbox.Item) bool { return item.Message.ID == m.ID })
	if a, err := d.setup().Agent(m.Agent); err == nil {
		a.Tools.Stop(m.Session, m.ID)
	}
}

func (t *turn) council(ctx context.Context, args string) (chat.Reply, error) {
	return t.hearCouncil(ctx, args, true)
}

// hearCouncil keeps the exchange in the transcript, so that the agent can discuss it.
func (t *turn) hearCouncil(ctx context.Context, words string, isCommand bool) (chat.Reply, error) {
	t.attend(ctx)
	reply, err := t.setup.Councils.Hear(ctx, t.agent, t.Turn, words, isCommand)
	if err == nil {
		t.Session.Append(t.ID, chat.Entry{Role: chat.User, Text: t.Message.Text}, chat.Entry{Role: chat.Assistant, Text: reply.Text})
	}
	return reply, err
}

var (
	noSubagents = lang.Phrase{EN: "This chat has no sub-agents.", ES: "Este chat no tiene subagentes.", ZH: "此会话没有子智能体。"}
	acpUsage    = lang.Phrase{
		EN: "Use /acp [AGENT] TASK; /stop cancels it. Coding agents here: %s.",
		ES: "Usa /acp [AGENTE] TAREA; /stop la cancela. Agentes de código: %s.",
		ZH: "用法：/acp [智能体] 任务；/stop 可取消。可用的编程智能体：%s。",
	}
)

func (t *turn) subagents(ctx context.Context, args string) (chat.Reply, error) {
	if verb, id := firstWord(args); verb == "stop" || verb == "kill" {
		if t.setup.Crew.Stop(t.Session.Key, cmp.Or(id, "all")) == 0 {
			return t.say(nothingToStop)
		}
		return t.say(stopped)
	}
	listed, err := t.setup.Crew.Describe(ctx, t.Session.Key)
	return chat.Reply{Text: cmp.Or(listed, noSubagents.In(t.Language)), Plain: true}, err
}

func (t *turn) acp(ctx context.Context, args string) (chat.Reply, error) {
	names, named := t.setup.CodingAgents(), ""
	if word, rest := firstWord(args); word == "spawn" { // as OpenClaw has it
		args = rest
	}
	if word, rest := firstWord(args); slices.Contains(names, word) {
		named, args = word, rest
	}
	if args == "" {
		return t.say(acpUsage, cmp.Or(strings.Join(names, ", "), "-"))
	}
	t.attend(ctx)
	call := chat.NewCall(CodingTool, map[string]string{"agent": named, "task": args})
	return t.agent.RunTool(ctx, t.Turn, call.Name, call.Args)
}
