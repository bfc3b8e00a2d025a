package dispatch

import (
	"cmp"
	"context"
	"errors"
	"strings"

	"pinza/internal/agent"
	"pinza/internal/chat"
	"pinza/internal/lang"
	"pinza/internal/mailbox"
	"pinza/internal/model"
)

var (
	newSession    = lang.Phrase{EN: "New conversation.", ES: "Conversación nueva.", ZH: "已开始新对话。"}
	nothingToStop = lang.Phrase{EN: "Nothing is running.", ES: "No hay nada en marcha.", ZH: "当前没有运行中的任务。"}
	modelIs       = lang.Phrase{EN: "Model: %s", ES: "Modelo: %s", ZH: "模型：%s"}
	otherModels   = lang.Phrase{EN: "Configured: %s", ES: "Configurados: %s", ZH: "已配置：%s"}
	thinkIs       = lang.Phrase{EN: "Thinking: %s", ES: "Razonamiento: %s", ZH: "思考强度：%s"}
	thinkLevels   = lang.Phrase{EN: "The levels are %s.", ES: "Los niveles son %s.", ZH: "可选级别：%s。"}
	emptySession  = lang.Phrase{EN: "There is nothing to summarise.", ES: "No hay nada que resumir.", ZH: "没有可总结的内容。"}
	compacted     = lang.Phrase{
		EN: "Summarised: from about %d tokens to %d.",
		ES: "Resumido: de unos %d tokens a %d.",
		ZH: "已总结：约 %d 个 token 缩减为 %d 个。",
	}
)

// reset starts a new session. What follows the command is its model or, failing
// that, its first message.
func (t *turn) reset(ctx context.Context, args string) (chat.Reply, error) {
	if t.Session.Turn(t.ID) == nil { // else it was done before a crash
		t.Session.Reset()
		t.Session.Heard = t.ID
	}
	name, rest := firstWord(args)
	if ref, err := t.agent.PickModel(name); err == nil && t.Message.Sender.Owner {
		t.Session.Model, args = ref, rest
	}
	if args != "" {
		return t.converse(ctx, args)
	}
	return t.say(newSession)
}

func (t *turn) stop(context.Context, string) (chat.Reply, error) {
	turns := t.mailbox.Stop(t.Session.Key, func(item *mailbox.Item) bool { return item.ID < t.ID })
	left := t.agent.Tools.Stop(t.Session.Key, "")
	if turns+left == 0 {
		return t.say(nothingToStop)
	}
	return t.say(stopped)
}

// model changes the model: for the session, or for the words that follow.
func (t *turn) model(ctx context.Context, args string) (reply chat.Reply, err error) {
	var ref string
	switch name, rest := firstWord(args); strings.ToLower(name) {
	case "", "list", "status":
		reply.Text = modelIs.In(t.Language, cmp.Or(t.agent.Choice(t.Turn).Primary, "-"))
		if listed := t.agent.Models.Listed(); len(listed) > 0 {
			reply.Text += "\n" + otherModels.In(t.Language, strings.Join(listed, ", "))
		}
		return reply, nil
	case "default", "reset":
	default:
		if ref, err = t.agent.PickModel(name); err != nil {
			return chat.Reply{Outcome: chat.Refused}, err
		}
		if rest != "" {
			t.Message.Model = ref
			return t.converse(ctx, rest)
		}
	}
	t.Session.Model = ref
	return t.say(modelIs, cmp.Or(t.agent.Choice(t.Turn).Primary, "-"))
}

// think changes the level: for the session, or for the words that follow.
func (t *turn) think(ctx context.Context, args string) (chat.Reply, error) {
	name, rest := firstWord(args)
	var level model.Think
	switch {
	case name == "":
	case level.UnmarshalText([]byte(name)) != nil:
		return refuse(thinkLevels, model.ThinkLevels)
	case rest != "":
		t.Think = name
		return t.converse(ctx, rest)
	default:
		t.Session.Think = string(level)
	}
	return t.say(thinkIs, cmp.Or(t.agent.Think(t.Turn), "default"))
}

func (t *turn) compact(ctx context.Context, focus string) (chat.Reply, error) {
	before := agent.HistoryTokens(t.Session)
	reply, err := t.agent.Compact(ctx, t.Turn, focus)
	if errors.Is(err, agent.ErrNothingToCompact) {
		return t.say(emptySession)
	}
	reply.Text = compacted.In(t.Language, before, agent.HistoryTokens(t.Session))
	return reply, err
}
