package agent

import (
	"slices"
	"strings"

	"pinza/internal/text"
)

// Words that make a sentence an order that outlasts its turn. They are folded,
// and the apostrophe splits a word. A false match costs one sentence of room.
var (
	strongRuleMarks = []string{" never ", " nothing ", " until ", " unless ", " without my ", " without asking ", " approv", " permission ",
		" nunca ", " jamas ", " nada ", " hasta que ", " sin mi ", " sin pregunt", " aprueb", " permiso ", " prohib"}
	ruleMarks = []string{" always ", " do not ", " don t ", " dont ", " must ", " from now on ", " ask me ", " ask before ", " rule ", " only ",
		" ask first ", " check with me ", " confirm with me ", " confirm before ", " confirm first ", " confirmation before ", " my ok ",
		" pregunta antes ", " consultame ", " confirma antes ", " confirma conmigo ", " confirmacion antes ",
		" siempre ", " a partir de ahora ", " de ahora en adelante ", " preguntame ", " debes ", " regla ", " evita "}
	strongChineseMarks = []string{"不要", "不准", "不许", "不得", "禁止", "除非", "批准", "同意", "别"}
	chineseMarks       = []string{"必须", "永远", "总是", "始终", "以后", "不能", "务必", "问我", "先问", "先询问", "先确认", "我确认", "允许"}
)

const (
	maxRuleChars = 500
	// Of a longer message only the ends are searched. Its middle is usually
	// something pasted, whose "must" is not the owner's.
	maxSearchedChars = 4000
)

// standingRules returns the sentences of a message that must survive its
// summary word for word. A summariser cannot be trusted with them.
func standingRules(message string) (rules []string) {
	for _, sentence := range text.Sentences(text.Elide(message, maxSearchedChars, "")) {
		if ruleWeight(sentence) > 0 {
			rules = append(rules, text.Head(sentence, maxRuleChars))
		}
	}
	return rules
}

// ruleWeight is 2 for a prohibition, 1 for another rule and 0 for none.
func ruleWeight(sentence string) int {
	words := " " + strings.Join(text.Words(sentence), " ") + " "
	holds := func(s string, marks []string) bool {
		return slices.ContainsFunc(marks, func(mark string) bool { return strings.Contains(s, mark) })
	}
	switch {
	case holds(words, strongRuleMarks), holds(sentence, strongChineseMarks):
		return 2
	case holds(words, ruleMarks), holds(sentence, chineseMarks), strings.HasPrefix(words, " no "):
		return 1
	}
	return 0
}

// keepRules returns as many different rules as fit in room tokens, in their
// order. Prohibitions are kept before other rules. Among each, the oldest and
// the newest take turns, since ground rules come early and corrections late.
func keepRules(rules []string, room int) []string {
	kept := map[string]bool{}
	for weight := 2; weight > 0; weight-- {
		for n := range rules {
			rule := rules[n/2]
			if n%2 == 1 {
				rule = rules[len(rules)-1-n/2]
			}
			if size := text.Tokens(rule); !kept[rule] && size <= room && ruleWeight(rule) >= weight {
				kept[rule], room = true, room-size
			}
		}
	}
	return slices.DeleteFunc(slices.Clone(rules), func(rule string) bool {
		keep := kept[rule]
		delete(kept, rule)
		return !keep
	})
}
