package skill

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"pinza/internal/text"
)

// Limits that keep matching cheap. A longer message is no trigger.
const (
	maxTriggerBytes  = 300
	maxTriggerTokens = 32
	maxTriggerParams = 3
)

// A part of a trigger is a word, or a parameter that takes one word or more.
type part struct{ word, param string }

// A trigger is a whole message that runs a command.
type trigger struct {
	parts   []part
	words   int
	skill   *Skill
	command string
}

func (c Command) pattern(source string) (parts []part, err error) {
	words, free := 0, false
	for rest := source; rest != ""; {
		before, inside, opened := strings.Cut(rest, "{")
		for _, token := range text.Tokenize(before) {
			parts = append(parts, part{word: token.Folded})
			words++
		}
		var name string
		name, rest, _ = strings.Cut(inside, "}")
		p, declared := c.Params[name]
		if opened && !declared {
			return nil, fmt.Errorf("has {%s}, which is not in params", name)
		}
		if opened {
			parts = append(parts, part{param: name})
			free = free || p.Enum == nil && p.ValuesFrom == ""
		}
	}
	switch {
	case parts == nil, words == 0 && free:
		return nil, errors.New("has no word of its own, so it would match any message")
	case len(parts)-words > maxTriggerParams:
		return nil, fmt.Errorf("has more than %d parameters", maxTriggerParams)
	}
	return parts, nil
}

func triggersOf(s *Skill) (triggers []trigger) {
	for _, name := range slices.Sorted(maps.Keys(s.Commands)) {
		for _, source := range s.Commands[name].Triggers {
			t := trigger{skill: s, command: name}
			t.parts, _ = s.Commands[name].pattern(source) // checked when it was read
			t.words = len(slices.DeleteFunc(slices.Clone(t.parts), func(p part) bool { return p.word == "" }))
			triggers = append(triggers, t)
		}
	}
	return triggers
}

// Triggered returns the command whose trigger the whole message is, with valid
// arguments. Of several, the one with most words of its own wins; if two skills
// tie, none does.
func (c *Catalog) Triggered(message string) (best Invocation, ok bool) {
	if len(c.triggers) == 0 || len(message) > maxTriggerBytes || strings.Contains(message, "\n") {
		return best, false
	}
	tokens, most := text.Tokenize(message), -1
	if len(tokens) > maxTriggerTokens {
		return best, false
	}
	for _, t := range c.triggers {
		if t.words < most || c.byPath[t.skill.Location] == nil {
			continue
		}
		m := matcher{message: message, tokens: tokens, Invocation: Invocation{Skill: t.skill, Name: t.command}}
		switch {
		case !m.match(t.parts, 0):
		case t.words > most:
			best, ok, most = m.Invocation, true, t.words
		case best.Skill != t.skill:
			ok = false
		}
	}
	return best, ok
}

type matcher struct {
	Invocation
	message string
	tokens  []text.Token
}

// match reports whether parts account for all tokens from at on.
func (m *matcher) match(parts []part, at int) bool {
	switch {
	case len(parts) == 0 && at == len(m.tokens):
		_, err := m.Argv()
		return err == nil
	case len(parts) == 0 || at == len(m.tokens):
		return false
	case parts[0].param == "":
		return m.tokens[at].Folded == parts[0].word && m.match(parts[1:], at+1)
	}
	for end := at + 1; end <= len(m.tokens); end++ {
		if m.Args == nil {
			m.Args = map[string]string{}
		}
		if end < len(m.tokens) && strings.ContainsAny(m.message[m.tokens[end-1].End:m.tokens[end].Start], "，。！") && len(parts) > 1 {
			return false // what follows is another clause
		}
		value := m.typed(at, end)
		m.Args[parts[0].param] = value
		if !strings.ContainsAny(value, "?？") && m.match(parts[1:], end) {
			return true
		}
	}
	return false
}

// typed returns tokens from..to as they were typed, with the symbols that
// cling to them, as in "C++" or "-x", but without the sentence's punctuation.
func (m *matcher) typed(from, to int) string {
	start, end := 0, len(m.message)
	if from > 0 {
		start = m.tokens[from-1].End
	}
	if to < len(m.tokens) {
		end = m.tokens[to].Start
	}
	return strings.TrimLeft(strings.TrimRight(m.message[start:end], " ?!.,:;？！。，：\"”»"), " ¿¡,:，：\"“«")
}
