package dispatch

import (
	"cmp"
	"context"
	"strings"

	"pinza/internal/chat"
	"pinza/internal/lang"
	"pinza/internal/skill"
	"pinza/internal/text"
)

var (
	noSkills     = lang.Phrase{EN: "There are no skills to use here.", ES: "Aquí no hay skills que usar.", ZH: "这里没有可用的技能。"}
	unknownSkill = lang.Phrase{EN: "There is no skill %s. /skill lists them.", ES: "No existe la skill %s. /skill las muestra.", ZH: "没有名为 %s 的技能。/skill 可列出所有技能。"}
	skillUnused  = lang.Phrase{EN: "The skill %s is not in use: %s.", ES: "La skill %s no está en uso: %s.", ZH: "技能 %s 未启用：%s。"}
	notInvocable = lang.Phrase{
		EN: "The skill %s is not a command; just ask for what you need.",
		ES: "La skill %s no es un comando; pide lo que necesites.",
		ZH: "技能 %s 不是命令，请直接说出你的需求。",
	}
)

func (t *turn) skill(ctx context.Context, args string) (chat.Reply, error) {
	catalog := t.agent.Catalog(t.Turn)
	if name, input := firstWord(args); name != "" {
		if s := catalog.Known(name); s != nil {
			return t.invoke(ctx, s, input)
		}
		return refuse(unknownSkill, name)
	}
	var lines []string
	for _, s := range catalog.All {
		if s.Command != "" {
			lines = append(lines, "/"+s.Command+": "+text.Line(s.Description, 80))
		}
	}
	return chat.Reply{Text: cmp.Or(strings.Join(lines, "\n"), noSkills.In(t.Language))}, nil
}

// invoke uses a skill that was asked for by name. Its instructions go in with
// the message, which saves the model a call to read them.
func (t *turn) invoke(ctx context.Context, s *skill.Skill, input string) (chat.Reply, error) {
	switch {
	case !s.Eligible && t.Message.Private():
		return refuse(skillUnused, s.Name, s.Reason)
	case !s.Eligible: // the reason may name the owner's files
		return refuse(unknownSkill, s.Name)
	case !s.UserInvocable:
		return refuse(notInvocable, s.Name)
	}
	in, declared := s.Parse(input)
	if !declared {
		in, declared = t.agent.Catalog(t.Turn).Only([]string{s.Name}).Triggered(input)
	}
	t.Skill = s
	if declared {
		t.attend(ctx)
		return t.agent.RunCommand(ctx, t.Turn, in)
	}
	if s.CommandTool == "" {
		return t.converse(ctx, input)
	}
	t.attend(ctx)
	call := chat.NewCall(s.CommandTool, map[string]string{"command": input, "commandName": s.Command, "skillName": s.Name})
	return t.agent.RunTool(ctx, t.Turn, call.Name, call.Args)
}
