package agent

import (
	"cmp"
	"context"
	"crypto/sha256"
	"fmt"
	"slices"
	"strings"

	"pinza/internal/lang"
	"pinza/internal/model"
	"pinza/internal/prompt"
	"pinza/internal/skill"
	"pinza/internal/workspace"
)

// A Context is what every request of a turn starts with.
type Context struct {
	Model  model.Info // zero if there is none
	Prompt prompt.Prompt
	Tools  []model.ToolSpec
	Files  []workspace.File // missing and unreadable ones too
}

// Tokens estimates the context's size.
func (c Context) Tokens() int { return model.Request{System: c.Prompt.Text, Tools: c.Tools}.Tokens() }

// Context returns what a turn would send before its messages.
func (a *Agent) Context(ctx context.Context, t Turn) (Context, error) {
	info, _ := a.Models.First(ctx, a.Choice(t)) // the prompt is worth seeing without one
	return a.context(t, info, a.Catalog(t))
}

func (a *Agent) context(t Turn, info model.Info, skills *skill.Catalog) (Context, error) {
	files, err := a.Files.Files()
	if err != nil {
		return Context{}, err
	}
	info.Window = min(info.Window, cmp.Or(a.Config.ContextTokens, info.Window))
	c := Context{Model: info}
	if !info.NoTools {
		c.Tools = a.Tools.Offered(t.Message.Sender)
	}
	limits := a.Skills.Config.Limits
	in := prompt.Input{
		Mode: a.Config.PromptMode, Name: cmp.Or(a.Config.Identity.Name, a.Config.Name),
		Owners: a.Owners, Private: t.Message.Private(), Extra: t.Message.Instructions,
		Workspace: a.Files.Dir, Timezone: a.Config.Timezone.Name(), Runtime: a.Runtime,
		Limits: prompt.Limits{File: a.Config.MaxFileChars, AllFiles: a.Config.MaxTotalChars,
			SkillChars: limits.MaxPromptChars, SkillCount: limits.MaxInPrompt},
	}
	if info.ID != "" {
		in.Runtime.Model = info.Ref()
	}
	for _, spec := range c.Tools {
		if spec.Name != commandTool && spec.Name != searchTool {
			in.Tools = append(in.Tools, spec.Name)
		}
	}
	light := t.Message.Job != nil && t.Message.Job.Light
	if light && in.Mode != "none" {
		in.Mode, files = "minimal", nil
	}
	for _, bundled := range []bool{false, true} { // the user's own come first
		for _, s := range skills.InUse {
			if s.ModelVisible && (s.Source == skill.Bundled) == bundled && !light {
				in.Skills = append(in.Skills, prompt.Skill{Name: s.Name, Description: s.Description, Location: s.Location, Size: s.Size})
			}
		}
	}
	for _, f := range files {
		if f.Name == workspace.Memory && !in.Private {
			continue
		}
		c.Files = append(c.Files, f)
		if !f.Missing && f.Err == nil {
			in.Files = append(in.Files, prompt.File{Name: f.Name, Text: f.Text})
		}
	}
	c.Prompt = prompt.Build(in)
	// Each of these two is worth its bytes only for some sets of skills.
	c.Tools = slices.DeleteFunc(slices.Clone(c.Tools), func(spec model.ToolSpec) bool {
		return spec.Name == commandTool && !skills.Declares() || spec.Name == searchTool && c.skillsLeftOut() == 0
	})
	return c, nil
}

func (c Context) skillsLeftOut() (n int) {
	for _, s := range c.Prompt.Skills {
		if s.Injected == 0 {
			n++
		}
	}
	return n
}

var (
	fileCut = lang.Phrase{
		EN: "%s is too long, and the model sees only part of it. See /context, or raise bootstrapMaxChars.",
		ES: "%s es demasiado largo y el modelo solo ve una parte. Mira /context o sube bootstrapMaxChars.",
		ZH: "%s 过长，模型只能看到一部分。请查看 /context 或调高 bootstrapMaxChars。",
	}
	fileUnread = lang.Phrase{EN: "%s is left out: %v.", ES: "%s queda fuera: %v.", ZH: "已略过 %s：%v。"}
	skillsCut  = lang.Phrase{
		EN: "%d skills do not fit in the prompt. They are still found when a message needs them; see /context detail.",
		ES: "%d skills no caben en el prompt. Se siguen encontrando cuando un mensaje las necesita; mira /context detail.",
		ZH: "有 %d 个技能无法放入提示词，但在需要时仍会被找到；见 /context detail。",
	}
	noTools = lang.Phrase{
		EN: "%s cannot call tools, so it can only chat.",
		ES: "%s no puede usar herramientas, así que solo puede conversar.",
		ZH: "%s 不支持调用工具，只能聊天。",
	}
)

// shortfalls says what the model is not given.
func (c Context) shortfalls(language lang.Code) (notices []string) {
	for _, f := range c.Prompt.Files {
		if f.Cut {
			notices = append(notices, fileCut.In(language, f.Name))
		}
	}
	for _, f := range c.Files {
		if f.Err != nil {
			notices = append(notices, fileUnread.In(language, f.Name, f.Err))
		}
	}
	if left := c.skillsLeftOut(); left > 0 {
		notices = append(notices, skillsCut.In(language, left))
	}
	if c.Model.NoTools {
		notices = append(notices, noTools.In(language, c.Model.Ref()))
	}
	return notices
}

// noteShortfalls tells the owner of them, once for as long as they stay the same.
func (r *run) noteShortfalls() {
	if !r.Message.Private() || r.Message.Job != nil {
		return
	}
	var id string
	if notices := r.context.shortfalls(lang.English); notices != nil {
		id = fmt.Sprintf("%.4x", sha256.Sum256([]byte(strings.Join(notices, "\n"))))
	}
	if id != r.Session.Noticed {
		r.Session.Noticed = id
		r.reply.Notices = append(r.reply.Notices, r.context.shortfalls(r.Language)...)
	}
}
