package dispatch

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"pinza/internal/agent"
	"pinza/internal/chat"
	"pinza/internal/lang"
	"pinza/internal/prompt"
	"pinza/internal/text"
	"pinza/internal/tool"
)

var statusReport = lang.Phrase{
	EN: "Agent: %s\nSession: %s\nModel: %s\nThinking: %s\nContext: about %d of %d tokens, summarised %d times\nRunning or waiting: %d",
	ES: "Agente: %s\nSesión: %s\nModelo: %s\nRazonamiento: %s\nContexto: unos %d de %d tokens, resumido %d veces\nEn marcha o en espera: %d",
	ZH: "智能体：%s\n会话：%s\n模型：%s\n思考强度：%s\n上下文：约 %d / %d 个 token，已总结 %d 次\n运行或等待中：%d",
}

func (t *turn) status(ctx context.Context, _ string) (chat.Reply, error) {
	c, err := t.agent.Context(ctx, t.Turn)
	if err != nil {
		return chat.Reply{}, err
	}
	return t.say(statusReport, t.agent.ID, t.Session.Key, cmp.Or(t.agent.Choice(t.Turn).Primary, "-"),
		cmp.Or(t.agent.Think(t.Turn), "default"), cmp.Or(t.Session.Tokens, c.Tokens()+agent.HistoryTokens(t.Session)),
		c.Model.Window, t.Session.Compactions, t.mailbox.Load(t.Session.Key))
}

var (
	identity = lang.Phrase{
		EN: "Channel: %s\nSender: %s\nRole: %s\nSession: %s",
		ES: "Canal: %s\nRemitente: %s\nRol: %s\nSesión: %s",
		ZH: "渠道：%s\n发送者：%s\n角色：%s\n会话：%s",
	}
	ownerRole = lang.Phrase{EN: "owner", ES: "dueño", ZH: "所有者"}
	guestRole = lang.Phrase{EN: "guest", ES: "invitado", ZH: "访客"}
)

func (t *turn) whoami(context.Context, string) (chat.Reply, error) {
	role := guestRole
	if t.Message.Sender.Owner {
		role = ownerRole
	}
	return t.say(identity, t.Message.From.Channel, t.Message.Sender.ID, role.In(t.Language), t.Session.Key)
}

var (
	offeredTools = lang.Phrase{EN: "Tools:%s", ES: "Herramientas:%s", ZH: "工具：%s"}
	rareTools    = lang.Phrase{EN: "Found with tool_search:%s", ES: "Se encuentran con tool_search:%s", ZH: "可通过 tool_search 找到：%s"}
)

func (t *turn) tools(context.Context, string) (chat.Reply, error) {
	list := func(tools []*tool.Tool) (s string) {
		for _, each := range tools {
			s += "\n- " + each.Name + ": " + each.Description
		}
		return cmp.Or(s, " -")
	}
	offered, rare := t.agent.Tools.Usable(t.Message.Sender)
	report := offeredTools.In(t.Language, list(offered))
	if rare != nil {
		report += "\n\n" + rareTools.In(t.Language, list(rare))
	}
	return chat.Reply{Text: report}, nil
}

var (
	contextReport = lang.Phrase{
		EN: "Sizes in characters, raw → injected.\n\nFiles in %s:%s\n\nSkills: %d, %d injected%s\n\nTool schemas: %d, %d injected%s\n\nSystem prompt: %d\nAbout %d tokens of prompt and tools, and %d of messages, in a window of %d.",
		ES: "Tamaños en caracteres, original → inyectado.\n\nArchivos en %s:%s\n\nSkills: %d, %d inyectados%s\n\nEsquemas de herramientas: %d, %d inyectados%s\n\nPrompt de sistema: %d\nUnos %d tokens de prompt y herramientas, y %d de mensajes, en una ventana de %d.",
		ZH: "大小以字符计，原始 → 注入。\n\n%s 中的文件：%s\n\n技能：%d 个，注入 %d%s\n\n工具定义：%d 个，注入 %d%s\n\n系统提示词：%d\n提示词和工具约 %d 个 token，消息约 %d 个，窗口为 %d。",
	}
	missing   = lang.Phrase{EN: "missing", ES: "no existe", ZH: "不存在"}
	truncated = lang.Phrase{EN: " (truncated)", ES: " (recortado)", ZH: "（已截断）"}
)

func (t *turn) contextReport(ctx context.Context, args string) (chat.Reply, error) {
	c, err := t.agent.Context(ctx, t.Turn)
	if err != nil {
		return chat.Reply{}, err
	}
	var toolSizes []prompt.Size
	for _, spec := range c.Tools {
		size := text.Len(spec.Name) + text.Len(spec.Description) + text.Len(string(spec.Parameters))
		toolSizes = append(toolSizes, prompt.Size{Name: spec.Name, Raw: size, Injected: size})
	}
	skills, skillChars := t.sizeLines(c.Prompt.Skills)
	tools, toolChars := t.sizeLines(toolSizes)
	if !strings.EqualFold(args, "detail") {
		skills, tools = "", ""
	}
	return t.say(contextReport, t.agent.Files.Dir, t.fileLines(c), len(c.Prompt.Skills), skillChars, skills,
		len(c.Tools), toolChars, tools, text.Len(c.Prompt.Text), c.Tokens(), agent.HistoryTokens(t.Session), c.Model.Window)
}

func (t *turn) fileLines(c agent.Context) (s string) {
	for _, f := range c.Files {
		size := prompt.Size{Name: f.Name, Raw: text.Len(f.Text)}
		if i := slices.IndexFunc(c.Prompt.Files, func(s prompt.Size) bool { return s.Name == f.Name }); i >= 0 {
			size = c.Prompt.Files[i]
		}
		switch line, _ := t.sizeLines([]prompt.Size{size}); {
		case f.Missing:
			s += "\n- " + f.Name + ": " + missing.In(t.Language)
		case f.Err != nil:
			s += "\n- " + f.Name + ": " + f.Err.Error()
		default:
			s += line
		}
	}
	return s
}

func (t *turn) sizeLines(sizes []prompt.Size) (lines string, injected int) {
	var b strings.Builder
	for _, size := range sizes {
		injected += size.Injected
		fmt.Fprintf(&b, "\n- %s: %d → %d", size.Name, size.Raw, size.Injected)
		if size.Cut {
			b.WriteString(truncated.In(t.Language))
		}
	}
	return b.String(), injected
}
