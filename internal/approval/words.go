package approval

import (
	"fmt"
	"slices"
	"strings"
	"unicode"

	"pinza/internal/chat"
	"pinza/internal/lang"
	"pinza/internal/text"
)

// A Decision is the owner's answer.
type Decision string

// The answers, as OpenClaw spells them.
const (
	Once   Decision = "allow-once"
	Always Decision = "allow-always"
	Deny   Decision = "deny"
)

// ParseDecision reads an answer as people type it. Nothing means once.
func ParseDecision(word string) (Decision, bool) {
	for decision, spellings := range map[Decision][]string{
		Once:   {"", "once", "allow", "yes", "y", "o", "si", "una vez", "一次", "允许"},
		Always: {"always", "a", "siempre", "总是", "始终"},
		Deny:   {"no", "n", "d", "reject", "rechazar", "denegar", "拒绝"},
	} {
		if word = text.Fold(strings.TrimSpace(word)); word == string(decision) || slices.Contains(spellings, word) {
			return decision, true
		}
	}
	return "", false
}

var (
	question = lang.Phrase{
		EN: "This needs your approval: %s.\n\n%s\n\nAnswer before %s with `/approve %s once`, `always` or `deny`.",
		ES: "Esto necesita tu aprobación: %s.\n\n%s\n\nResponde antes de las %s con `/approve %s once`, `always` o `deny`.",
		ZH: "此操作需要你的批准：%s。\n\n%s\n\n请在 %s 前回复 `/approve %s once`、`always` 或 `deny`。",
	}
	askedBy    = lang.Phrase{EN: "Asked by %s.", ES: "Lo pide %s.", ZH: "请求来自 %s。"}
	alwaysAdds = lang.Phrase{EN: "`always` allows any use of: %s.", ES: "`always` permite cualquier uso de: %s.", ZH: "`always` 将允许任意使用：%s。"}
	labels     = map[Decision]lang.Phrase{
		Once: {EN: "Once", ES: "Una vez", ZH: "仅此一次"}, Always: {EN: "Always", ES: "Siempre", ZH: "始终允许"}, Deny: {EN: "Deny", ES: "Rechazar", ZH: "拒绝"},
	}
)

// Question returns a request in Markdown, and its buttons. until is when it
// expires, and elsewhere means that the owner did not ask for it in this chat.
func (r Request) Question(language lang.Code, until string, elsewhere bool) (string, []chat.Button) {
	fence := "```"
	for strings.Contains(r.Shown, fence) {
		fence += "`"
	}
	words := question.In(language, r.Reason, fence+"\n"+Visible(r.Shown)+"\n"+fence, until, r.ID)
	var broad []string
	for _, rule := range r.Always {
		if kind, name, _ := strings.Cut(rule, " "); kind != "command" {
			broad = append(broad, name)
		}
	}
	if broad != nil {
		words += " " + alwaysAdds.In(language, strings.Join(broad, ", "))
	}
	if elsewhere {
		words += "\n" + askedBy.In(language, "`"+strings.ReplaceAll(r.From, "`", "'")+"`")
	}
	var buttons []chat.Button
	for _, d := range []Decision{Once, Always, Deny} {
		if d != Always || r.Always != nil {
			buttons = append(buttons, chat.Button{Label: labels[d].In(language), Sends: "/approve " + r.ID + " " + string(d)})
		}
	}
	return words, buttons
}

// Visible spells out the characters that could hide part of a command.
func Visible(s string) string {
	var b strings.Builder
	for _, r := range s {
		if r != '\n' && r != '\t' && (unicode.IsControl(r) || unicode.Is(unicode.Cf, r)) {
			fmt.Fprintf(&b, "<U+%04X>", r)
		} else {
			b.WriteRune(r)
		}
	}
	return b.String()
}
