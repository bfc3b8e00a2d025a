package dispatch

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"unicode"

	"pinza/internal/chat"
	"pinza/internal/lang"
)

// A command is a message that starts with a slash. Most need no model.
type command struct {
	name, alias string
	args        string
	help        lang.Phrase
	// instant commands do not wait for the session's running turn, and change
	// nothing in the session.
	instant bool
	// public commands serve people other than the owner.
	public bool
	// personal commands serve them in a private chat, whose session is theirs.
	personal bool
	run      func(t *turn, ctx context.Context, args string) (chat.Reply, error)
}

func commands() []command {
	return []command{
		{name: "help", alias: "commands", instant: true, public: true, run: (*turn).help,
			help: lang.Phrase{EN: "this list", ES: "esta lista", ZH: "显示此列表"}},
		{name: "new", alias: "reset", args: "[model]", personal: true, run: (*turn).reset,
			help: lang.Phrase{EN: "start a new conversation (also /reset)", ES: "empezar una conversación nueva (también /reset)", ZH: "开始新对话（同 /reset）"}},
		{name: "stop", instant: true, personal: true, run: (*turn).stop,
			help: lang.Phrase{EN: "stop what is running or waiting", ES: "detener lo que corre o espera", ZH: "停止正在运行和等待的任务"}},
		{name: "status", instant: true, public: true, run: (*turn).status,
			help: lang.Phrase{EN: "model, context and queue", ES: "modelo, contexto y cola", ZH: "模型、上下文和队列"}},
		{name: "model", alias: "models", args: "[name|default]", run: (*turn).model,
			help: lang.Phrase{EN: "show or change the model", ES: "ver o cambiar el modelo", ZH: "查看或更换模型"}},
		{name: "think", alias: "thinking", args: "[level]", run: (*turn).think,
			help: lang.Phrase{EN: "show or change how hard it reasons", ES: "ver o cambiar cuánto razona", ZH: "查看或更改思考强度"}},
		{name: "compact", args: "[focus]", run: (*turn).compact,
			help: lang.Phrase{EN: "summarise the conversation", ES: "resumir la conversación", ZH: "总结对话"}},
		{name: "usage", instant: true, run: (*turn).usage,
			help: lang.Phrase{EN: "tokens and cost", ES: "tokens y coste", ZH: "token 用量和费用"}},
		{name: "whoami", alias: "id", instant: true, public: true, run: (*turn).whoami,
			help: lang.Phrase{EN: "who you are here", ES: "quién eres aquí", ZH: "你的身份"}},
		{name: "tools", instant: true, public: true, run: (*turn).tools,
			help: lang.Phrase{EN: "the tools in this chat", ES: "las herramientas de este chat", ZH: "此会话可用的工具"}},
		{name: "skill", alias: "skills", args: "[name] [input]", public: true, run: (*turn).skill,
			help: lang.Phrase{EN: "list skills, or use one", ES: "ver las skills o usar una", ZH: "列出或使用技能"}},
		{name: "approve", args: "[id] [once|always|deny]", instant: true, run: (*turn).approve,
			help: lang.Phrase{EN: "list or answer what waits for approval", ES: "ver o responder lo que espera aprobación", ZH: "查看或处理待批准的操作"}},
		{name: "council", args: "[mode] question", run: (*turn).council,
			help: lang.Phrase{EN: "ask several models at once", ES: "consultar a varios modelos a la vez", ZH: "同时询问多个模型"}},
		{name: "subagents", args: "[stop id|all]", instant: true, run: (*turn).subagents,
			help: lang.Phrase{EN: "list or stop sub-agents", ES: "ver o detener subagentes", ZH: "查看或停止子智能体"}},
		{name: "acp", args: "[agent] task", run: (*turn).acp,
			help: lang.Phrase{EN: "hand a task to a coding agent", ES: "encargar una tarea a un agente de código", ZH: "把任务交给编程智能体"}},
		{name: "learn", args: "[what]", run: (*turn).learn,
			help: lang.Phrase{EN: "propose a skill from this conversation", ES: "proponer una skill a partir de esta conversación", ZH: "根据本次对话提议一个技能"}},
		{name: "context", args: "[list|detail]", instant: true, run: (*turn).contextReport,
			help: lang.Phrase{EN: "what fills the prompt", ES: "qué llena el prompt", ZH: "提示词的构成"}},
	}
}

func (c command) serves(m chat.Message) bool {
	return c.public || m.Sender.Owner || c.personal && ownsSession(m)
}

// CommandNames returns the names that a skill's command cannot take.
func CommandNames() (names []string) {
	for _, c := range commands() {
		names = append(names, c.name)
		if c.alias != "" {
			names = append(names, c.alias)
		}
	}
	return names
}

func findCommand(name string) *command {
	if name == "" {
		return nil
	}
	all := commands()
	if i := slices.IndexFunc(all, func(c command) bool { return name == c.name || name == c.alias }); i >= 0 {
		return &all[i]
	}
	return nil
}

// parseCommand splits "/name args". A path such as /etc/hosts is no command.
func parseCommand(text string) (name, args string, ok bool) {
	rest, ok := strings.CutPrefix(text, "/")
	if !ok {
		rest, ok = strings.CutPrefix(text, "／") // as a Chinese keyboard types it
	}
	if !ok {
		return "", "", false
	}
	name, args = firstWord(rest)
	name = strings.TrimRight(name, ":：")
	if name == "" || !strings.HasPrefix(rest, name) || strings.ContainsFunc(name, func(r rune) bool {
		return !unicode.IsLetter(r) && !unicode.IsDigit(r) && r != '_' && r != '-'
	}) {
		return "", "", false
	}
	return strings.ToLower(name), args, true
}

func isCommand(text string) bool {
	_, _, ok := parseCommand(text)
	return ok
}

func firstWord(s string) (word, rest string) {
	s = strings.TrimSpace(s)
	if i := strings.IndexFunc(s, unicode.IsSpace); i >= 0 {
		return s[:i], strings.TrimSpace(s[i:])
	}
	return s, ""
}

var (
	ownerOnly      = lang.Phrase{EN: "Only the owner can use /%s.", ES: "Solo el dueño puede usar /%s.", ZH: "只有所有者可以使用 /%s。"}
	unknownCommand = lang.Phrase{EN: "There is no command /%s. /help lists them.", ES: "No existe el comando /%s. /help los muestra.", ZH: "没有 /%s 这个命令。/help 可列出所有命令。"}
)

func (t *turn) command(ctx context.Context, name, args string) (chat.Reply, error) {
	c := findCommand(name)
	switch {
	case c == nil:
		if s := t.agent.Catalog(t.Turn).Known(name); s != nil {
			return t.invoke(ctx, s, args)
		}
		if name == "start" { // what Telegram sends when someone opens a bot
			return t.help(ctx, args)
		}
		return refuse(unknownCommand, name)
	case !c.serves(t.Message):
		return refuse(ownerOnly, name)
	}
	return c.run(t, ctx, args)
}

func (t *turn) say(p lang.Phrase, args ...any) (chat.Reply, error) {
	return chat.Reply{Text: p.In(t.Language, args...)}, nil
}

func refuse(p lang.Phrase, args ...any) (chat.Reply, error) {
	return chat.Reply{Outcome: chat.Refused}, p.Err(args...)
}

// converse has the agent answer the words that followed a command.
func (t *turn) converse(ctx context.Context, words string) (chat.Reply, error) {
	t.Message.Text = words
	if t.Message.From.Remote() {
		return t.converseInChannel(ctx)
	}
	if err := t.encloseUploads(); err != nil {
		return chat.Reply{}, err
	}
	return t.agent.Run(ctx, t.Turn)
}

func (t *turn) help(context.Context, string) (chat.Reply, error) {
	var lines []string
	for _, c := range commands() {
		if c.serves(t.Message) {
			lines = append(lines, fmt.Sprintf("%s: %s", strings.TrimSpace("/"+c.name+" "+c.args), c.help.In(t.Language)))
		}
	}
	return chat.Reply{Text: strings.Join(lines, "\n")}, nil
}
