package agent

import (
	"regexp"
	"slices"
	"strings"
	"sync"

	"pinza/internal/chat"
	"pinza/internal/lang"
	"pinza/internal/text"
	"pinza/internal/tool"
)

const scheduleTool = "cron"

// Both match folded text.
var (
	asksForReminder = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`remind|schedul|\b(ping|wake|alert|notify) me\b|\balarm|recuerd|recorda|avisa|program(a|es)\b|despierta|提醒|定时|闹钟|叫我`)
	})
	claimsReminder = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`\b(reminder|alarm|job) (is |has been |was )?(now |all )?(set|scheduled|created|added)\b|` +
			`\bi(['’]ve| have)? (set|scheduled|created|added)( up)? (a|an|the|your|that|it)\b|\b(i|we)(['’]ll| will) (remind|ping|wake|alert|notify) you\b|` +
			`\b(recordatorio|alarma) (ya )?(esta |quedo |ha sido )?(cread|programad|configurad|puest|guardad|list)|\bte (lo )?(recordare|avisare|aviso|recuerdo (a las|el|en|manana))\b|` +
			`\bhe (programado|creado|puesto|configurado)\b|(我会|将|到时)[^。]{0,20}提醒[你您]|已[^。]{0,12}(设置|设定|创建|安排)[^。]{0,20}(提醒|闹钟|任务)|(提醒|闹钟)已`)
	})

	nothingScheduled = lang.Phrase{
		EN: "Nothing was actually scheduled. Ask again, or use `pinza cron add`.",
		ES: "En realidad no se programó nada. Pídelo de nuevo o usa `pinza cron add`.",
		ZH: "实际上没有创建任何提醒。请再说一次，或使用 `pinza cron add`。",
	}
)

func (r *run) wantsReminder() bool {
	return r.Message.Job == nil && asksForReminder().MatchString(text.Fold(text.Head(r.Message.Text, 500)))
}

// scheduleHint spares a model that is asked for a reminder the search for its tool.
func (r *run) scheduleHint() string {
	if !r.wantsReminder() || r.context.Model.NoTools {
		return ""
	}
	_, rare := r.Tools.Usable(r.Message.Sender)
	for _, t := range rare {
		if t.Name == scheduleTool {
			return "\n[To schedule something, use tool_call with name " + scheduleTool + ". " + t.Description + " Arguments: " + strings.Join(strings.Fields(t.Schema), " ") + "]"
		}
	}
	return ""
}

// holdToPromise catches an answer that says a reminder is set when no tool has
// done anything. It reports true once, having asked the model to make that
// good; after that it corrects the answer.
func (r *run) holdToPromise(answer *string) (again bool) {
	acted := func(e chat.Entry) bool { return e.Role == chat.Tool && !e.IsError && e.ToolName != "tool_search" }
	if !r.wantsReminder() || !claimsReminder().MatchString(text.Fold(*answer)) || slices.ContainsFunc(r.Session.Turn(r.Turn.ID), acted) {
		return false
	}
	offered, rare := r.Tools.Usable(r.Message.Sender)
	able := slices.ContainsFunc(append(offered, rare...), func(t *tool.Tool) bool { return t.Name == scheduleTool })
	if r.nudged || !able || r.context.Model.NoTools {
		*answer += "\n\n⚠️ " + nothingScheduled.In(r.Language)
		return false
	}
	r.nudged = true
	r.Journal.Emit(chat.Event{Kind: chat.RetractEvent})
	r.Session.Append(r.Turn.ID, chat.Entry{Role: chat.Assistant, Text: *answer},
		chat.Entry{Role: chat.User, Text: "[You called no tool, so this turn scheduled nothing. Call " + scheduleTool + " now, or say that nothing is set.]"})
	return true
}
