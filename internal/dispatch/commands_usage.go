package dispatch

import (
	"cmp"
	"context"
	"fmt"
	"strings"

	"pinza/internal/chat"
	"pinza/internal/lang"
	"pinza/internal/model"
)

var (
	usageReport = lang.Phrase{EN: "This conversation:%s\n\nToday, in all:%s", ES: "Esta conversación:%s\n\nHoy, en total:%s", ZH: "本次对话：%s\n\n今日合计：%s"}
	usageLine   = lang.Phrase{
		EN: "\n- %s: %d calls, %d tokens in (%d cached), %d out",
		ES: "\n- %s: %d llamadas, %d tokens de entrada (%d en caché), %d de salida",
		ZH: "\n- %s：%d 次调用，输入 %d 个 token（缓存 %d），输出 %d",
	}
	estimated    = lang.Phrase{EN: " (estimated)", ES: " (estimado)", ZH: "（估算）"}
	unknownPrice = lang.Phrase{EN: ", price unknown", ES: ", precio desconocido", ZH: "，价格未知"}
	someUnknown  = lang.Phrase{EN: " and %d calls of unknown price", ES: " y %d llamadas de precio desconocido", ZH: "，另有 %d 次调用价格未知"}
	cacheSaved   = lang.Phrase{EN: "; the cache saved $%.4f", ES: "; la caché ahorró $%.4f", ZH: "；缓存节省 $%.4f"}
	byAgent      = lang.Phrase{EN: "By agent:", ES: "Por agente:", ZH: "按智能体："}
	bySkill      = lang.Phrase{EN: "By skill:", ES: "Por skill:", ZH: "按技能："}
	byJob        = lang.Phrase{EN: "By job:", ES: "Por tarea:", ZH: "按任务："}
	budgetLine   = lang.Phrase{EN: "\n\nBudget of %s: %s", ES: "\n\nPresupuesto de %s: %s", ZH: "\n\n%s 的预算：%s"}
)

// maxShares keeps each list of /usage short enough for a chat.
const maxShares = 8

func (t *turn) usage(ctx context.Context, _ string) (chat.Reply, error) {
	budget, limits := t.agent.Models.Budget, t.agent.Models.Limits
	totals, err := budget.Totals(ctx, t.Session.Created, t.Session.Key)
	if err != nil {
		return chat.Reply{}, err
	}
	today, err := budget.Breakdown(ctx, limits.Today(), "")
	if err != nil {
		return chat.Reply{}, err
	}
	var own []model.Share
	for _, total := range totals {
		own = append(own, model.Share{Name: total.Model, Sum: total.Sum})
	}
	var report strings.Builder
	report.WriteString(usageReport.In(t.Language, t.usageLines(own), t.usageLines(today.Models)))
	section := func(heading lang.Phrase, shares []model.Share) {
		if len(shares) > 0 {
			report.WriteString("\n\n" + heading.In(t.Language) + t.usageLines(shares))
		}
	}
	section(byAgent, today.Agents)
	section(bySkill, today.Skills)
	section(byJob, today.Jobs)
	standings, err := budget.Standings(ctx, limits)
	for _, s := range standings {
		report.WriteString(budgetLine.In(t.Language, cmp.Or(s.Agent, "Pinza"), s))
	}
	return chat.Reply{Text: report.String()}, err
}

func (t *turn) usageLines(shares []model.Share) (s string) {
	for _, share := range shares[:min(len(shares), maxShares)] {
		s += usageLine.In(t.Language, share.Name, share.Calls, share.Input, share.Cached, share.Output)
		if share.Estimated {
			s += estimated.In(t.Language)
		}
		if share.CostUSD == nil {
			s += unknownPrice.In(t.Language)
			continue
		}
		s += fmt.Sprintf(", $%.4f", *share.CostUSD)
		if share.Unpriced > 0 {
			s += someUnknown.In(t.Language, share.Unpriced)
		}
		if share.SavedUSD > 0 {
			s += cacheSaved.In(t.Language, share.SavedUSD)
		}
	}
	return cmp.Or(s, " -")
}
