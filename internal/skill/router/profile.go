package router

import (
	"maps"
	"regexp"
	"slices"
	"strings"
	"sync"

	"pinza/internal/skill"
)

// A profile is a skill as the router sees it.
type profile struct {
	*skill.Skill
	about   string   // its name, and its description less what it is not for
	samples []string // its examples, triggers and commands
	notFor  []string
}

// notForClause runs to the end of its sentence.
var notForClause = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`(?i)(?:\b(?:not for|(?:do not|don['’]t|never) use (?:it |this |this skill )?(?:for|when|to)|` +
		`no (?:es |sirve |usar |usarla |la uses |lo uses |se usa )?para)\b|不适用于|不适合|不要用于|不用于|请勿用于)[:：]?(.*?)(?:\.\s|\.?$|。)`)
})

func profileOf(s *skill.Skill) profile {
	p := profile{Skill: s, samples: slices.Concat(s.Examples, s.Triggers), notFor: slices.Clone(s.NotFor)}
	description := notForClause().ReplaceAllStringFunc(s.Description, func(clause string) string {
		subjects := notForClause().FindStringSubmatch(clause)[1]
		for each := range strings.FieldsFuncSeq(subjects, func(r rune) bool { return strings.ContainsRune(",;，、；", r) }) {
			p.notFor = append(p.notFor, strings.TrimSpace(each))
		}
		return ""
	})
	p.about = spaced(s.Name) + ": " + strings.TrimSpace(description)
	for _, name := range slices.Sorted(maps.Keys(s.Commands)) {
		c := s.Commands[name]
		for _, sample := range append([]string{c.Description}, c.Triggers...) {
			// "where is {shop}" says too little of its subject without the shop.
			if sample != "" && !strings.Contains(sample, "{") {
				p.samples = append(p.samples, sample)
			}
		}
	}
	return p
}

// words returns what speaks for the skill, its name twice, and what speaks
// against it. A word that is on both sides speaks for it.
func (p profile) words() (pro, con []string) {
	pro = subjectWords(spaced(p.Name) + " " + p.about + "\n" + strings.Join(p.samples, "\n"))
	con = slices.DeleteFunc(subjectWords(strings.Join(p.notFor, "\n")), func(word string) bool {
		return slices.ContainsFunc(pro, func(own string) bool { return stem(own) == stem(word) })
	})
	return pro, con
}
