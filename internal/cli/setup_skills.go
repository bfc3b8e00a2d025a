package cli

import (
	"context"
	"slices"
	"strconv"
	"strings"

	"pinza/internal/config"
	"pinza/internal/gateway"
	"pinza/internal/skill"
	"pinza/internal/text"
)

// offerSkills lets a new user switch on the skills that are off until chosen.
func (a *app) offerSkills(ctx context.Context, e *editor) {
	report, _ := call(ctx, a, gateway.Skills, gateway.Target{Agent: a.agent}, nil) // then there is nothing to offer
	offered := slices.DeleteFunc(report.Skills, func(s *skill.Skill) bool { return !s.OptIn || !s.Disabled })
	if len(offered) == 0 {
		return
	}
	printf("These skills come with Pinza, and are off until you choose them:")
	var list table
	for i, s := range offered {
		list.add("", strconv.Itoa(i+1), s.Name, text.Line(text.Sentences(s.Description)[0], 70))
	}
	list.print()
	answer, _ := ask(ctx, e.Prompt, "Numbers to switch on, or all, or Enter for none: ")
	chosen := text.Words(answer)
	all := slices.Contains([]string{"all", "todas", "todos"}, strings.Join(chosen, " "))
	for i, s := range offered {
		if !all && !slices.Contains(chosen, strconv.Itoa(i+1)) {
			continue
		}
		enable := config.Change{Keys: []string{"skills", "entries", s.Name, "enabled"}, Literal: "true"}
		if _, err := gateway.EditConfig(a.state, enable); err != nil {
			warnf("%v", err)
		}
	}
	aside("`pinza skills enable NAME` adds one at any time.")
}
