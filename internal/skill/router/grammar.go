package router

import (
	"slices"
	"strings"

	"pinza/internal/text"
)

// A sentence is a message's tokens, with a space around each.
type sentence string

func sentenceOf(message string) sentence {
	var b strings.Builder
	for _, token := range text.Tokenize(message) {
		b.WriteString(" " + token.Folded)
	}
	return sentence(b.String() + " ")
}

// starts and has take phrases separated by |.
func (s sentence) starts(phrases string) bool {
	return slices.ContainsFunc(strings.Split(phrases, "|"), func(p string) bool { return strings.HasPrefix(string(s), " "+p+" ") })
}

func (s sentence) has(phrases string) bool {
	return slices.ContainsFunc(strings.Split(phrases, "|"), func(p string) bool { return strings.Contains(string(s), " "+p+" ") })
}

const (
	subjects = "i|we|he|she|they|it|you|my|our|his|her|that|this|the|yo|mi|mis|me|el|la|los|las|no|tengo|estoy|我|你|他|她|这|那"
	requests = "need|want|d like|looking|wonder|wondering|please|help|should|must|show|tell|give|find|check|" +
		"quiero|quisiera|necesito|busco|gustaria|interesa|favor|puedes|podrias|das|dices|dame|dime|" +
		"吗|呢|什 么|哪|怎|几|多 少|请|想|帮|查|需 要|给 我"
)

// states reports whether a message only tells something, as "I miss the league
// nights of my childhood" does. It may be all about a skill's subject, and ask for nothing.
func states(message string) bool {
	s := sentenceOf(message)
	return s.starts(subjects) && !s.has(requests) && !strings.ContainsAny(message, "?？")
}

const maxFollowUpWords = 7

// followsUp reports whether a message only carries the last request on, as "and on Sunday?" does.
func followsUp(message string) bool {
	s := sentenceOf(message)
	words := strings.Count(string(s), " ") - 1
	if words < 2 || words > maxFollowUpWords || s.starts("and you|what about you|how about you|and thanks|and thank|y tu|y usted|y gracias|你 呢") {
		return false
	}
	return s.starts("and|what about|how about|same for|y|tambien|lo mismo|还 有") || strings.HasSuffix(string(s), " 呢 ") ||
		words <= 3 && strings.ContainsAny(message, "?？") && s.starts("on|in|for|at|next|el|en|para")
}
