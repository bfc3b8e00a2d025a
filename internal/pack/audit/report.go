package audit

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"pinza/internal/disk"
	"pinza/internal/lang"
	"pinza/internal/pack"
	"pinza/internal/text"
	"pinza/internal/tool"
)

// An Auditor audits one installation.
type Auditor struct {
	Own       func() Installation
	Record    string // the file of what the owner has been told
	Explainer pack.Specialist
}

var (
	heading   = lang.Phrase{EN: "**Security audit**", ES: "**Auditoría de seguridad**", ZH: "**安全审计**"}
	news      = lang.Phrase{EN: "**Security audit: what is new**", ES: "**Auditoría de seguridad: novedades**", ZH: "**安全审计：新发现**"}
	unchecked = lang.Phrase{EN: "Could not check %s: %s", ES: "No se pudo revisar %s: %s", ZH: "无法检查 %s：%s"}
	passed    = lang.Phrase{EN: "Passed: %s.", ES: "Sin problemas: %s.", ZH: "通过：%s。"}
	notHere   = lang.Phrase{EN: "Ask me for that in private.", ES: "Pídemelo en privado.", ZH: "请在私聊中提出此请求。"}
	levels    = lang.Phrase{EN: "Critical High Medium Low", ES: "Crítico Alto Medio Bajo", ZH: "严重 高 中 低"}
)

// Commands returns `pinza audit`.
func (a Auditor) Commands() pack.Set {
	return pack.Set{{Name: "audit", Help: "Inspect this machine and Pinza for weaknesses, changing nothing", Run: a.run, Flags: []pack.Flag{
		{Name: "root", Help: "inspect the system that is mounted at this absolute path, by its files alone"},
		{Name: "strict", Switch: true, Help: "exit with 1 if a finding is high or critical"},
	}}}
}

func (a Auditor) run(ctx context.Context, c *pack.Call) (pack.Result, error) {
	host := ThisHost()
	if !c.Private {
		return pack.Result{}, notHere.Err()
	}
	if root := c.Flags["root"]; root != "" {
		if info, err := os.Stat(root); err != nil || !info.IsDir() || !filepath.IsAbs(root) {
			return pack.Result{}, errors.New("--root is the absolute path of a folder")
		}
		host = Mounted(root)
	}
	r := Inspect(ctx, host, a.Own(), c.Now, c.Language)
	grave := slices.ContainsFunc(r.Findings, func(f Finding) bool { return f.Severity == Critical || f.Severity == High })
	return pack.Result{Text: c.Say(heading) + "\n\n" + r.words(c.Language), Data: r, Failed: grave && c.Has("strict")}, nil
}

func (r Report) words(l lang.Code) string {
	var lines []string
	for _, f := range r.Findings {
		level := strings.Fields(levels.In(l))[slices.Index(severities, f.Severity)]
		lines = append(lines, fmt.Sprintf("- **%s:** %s %s", level, pack.Plain(f.Title), f.Remedy))
	}
	for _, u := range r.Unchecked {
		lines = append(lines, "- "+unchecked.In(l, u.Check, pack.Plain(u.Reason)))
	}
	if len(r.Passed) > 0 {
		lines = append(lines, "\n"+passed.In(l, strings.Join(r.Passed, ", ")))
	}
	return strings.TrimSpace(strings.Join(lines, "\n"))
}

const explainTask = `These findings of this server's daily security audit are new:
%s
In a few sentences of %s, tell the owner what they risk and what to do first. Add no finding of your own, and never call safe what could not be checked.`

// Daily tells the owner what is new since they were last told. With nothing new, it calls no model and sends nothing.
func (a Auditor) Daily(ctx context.Context, l lang.Code, tell func(subject, text string) error) error {
	var told []string
	data, _ := os.ReadFile(a.Record)
	_ = json.Unmarshal(data, &told) // without it, all is new
	fresh, present := Inspect(ctx, ThisHost(), a.Own(), time.Now(), l).since(told)
	if ctx.Err() != nil {
		return context.Cause(ctx)
	}
	if words := fresh.words(l); words != "" {
		// The findings go out even if the model does not answer.
		explained, _ := a.Explainer.Ask(ctx, fmt.Sprintf(explainTask, tool.Outside(words), cmp.Or(l.Name(), "English")), "read")
		message := news.In(l) + "\n\n" + words + "\n\n" + pack.Plain(text.Head(explained, 1500))
		if err := tell(words, strings.TrimSpace(message)); err != nil {
			return err
		}
	}
	data, _ = json.Marshal(present)
	return disk.Write(a.Record, data, 0o600)
}

// since returns the part of a report that was not told, and the ids of all that now has been.
func (r Report) since(told []string) (fresh Report, present []string) {
	for _, f := range r.Findings {
		present = append(present, f.ID)
		if !slices.Contains(told, f.ID) {
			fresh.Findings = append(fresh.Findings, f)
		}
	}
	for _, u := range r.Unchecked {
		present = append(present, u.Check)
		if !slices.Contains(told, u.Check) {
			fresh.Unchecked = append(fresh.Unchecked, u)
		}
		for _, id := range told { // what could not be seen today is not mended, nor news tomorrow
			if strings.HasPrefix(id, u.Check+".") && !slices.Contains(present, id) {
				present = append(present, id)
			}
		}
	}
	return fresh, present
}
