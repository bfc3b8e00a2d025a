package cli

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/spf13/cobra"

	"pinza/internal/gateway"
	"pinza/internal/skill"
	"pinza/internal/text"
)

func (a *app) skillsCommand() *cobra.Command {
	withReport := func(run func(gateway.SkillsReport, []string) error) func(*cobra.Command, []string) error {
		return func(cmd *cobra.Command, args []string) error {
			report, err := call(cmd.Context(), a, gateway.Skills, gateway.Target{Agent: a.agent}, nil)
			if err != nil {
				return err
			}
			return run(report, args)
		}
	}
	var eligible, verbose bool
	listSkills := withReport(func(report gateway.SkillsReport, _ []string) error {
		report.Skills = slices.DeleteFunc(report.Skills, func(s *skill.Skill) bool { return eligible && !s.Eligible })
		return a.show(report, func() { printSkills(report.Skills, verbose) })
	})
	cmd := &cobra.Command{Use: "skills", Short: "List, install and check skills", Args: noArgs, RunE: listSkills}
	list := &cobra.Command{Use: "list", Short: "List skills, in use or not", Args: noArgs, RunE: listSkills}
	for _, each := range []*cobra.Command{cmd, list} {
		each.Flags().BoolVar(&eligible, "eligible", false, "only those in use")
		each.Flags().BoolVarP(&verbose, "verbose", "v", false, "with their locations")
	}
	cmd.AddCommand(slices.Concat(a.installCommands(), a.trustCommands())...)
	cmd.AddCommand(list, a.routeCommand(), a.workshopCommand(), a.rebuildCommand(),
		&cobra.Command{Use: "info NAME", Short: "Show one skill", Args: oneArg, RunE: withReport(a.skillInfo)},
		&cobra.Command{Use: "check", Short: "Say why skills are not in use", Args: noArgs,
			RunE: withReport(func(report gateway.SkillsReport, _ []string) error {
				return a.show(report, func() { printSkillCheck(report.Skills) })
			})},
	)
	return cmd
}

func printSkills(skills []*skill.Skill, verbose bool) {
	t := table{{"SKILL", "SOURCE", "DESCRIPTION"}}
	for _, s := range skills {
		about := text.Line(s.Description, 70)
		if !s.Eligible {
			about = "not in use: " + s.Reason
		}
		t.add(s.Name, s.Source, about)
		if verbose {
			t.add("", "", s.Location)
		}
	}
	t.print()
}

func printSkillCheck(skills []*skill.Skill) {
	inUse := 0
	for _, s := range skills {
		if s.Eligible {
			inUse++
		}
		if !s.Eligible || len(s.Warnings) > 0 {
			printf("%s  %s", s.Name, s.Location)
		}
		if !s.Eligible {
			printf("  not in use: %s", s.Reason)
		}
		for _, warning := range s.Warnings {
			printf("  warning: %s", warning)
		}
	}
	printf("%d of %d skills are in use.", inUse, len(skills))
}

// skillInfo shows every skill of that name, the one that wins first.
func (a *app) skillInfo(report gateway.SkillsReport, args []string) error {
	named := slices.DeleteFunc(report.Skills, func(s *skill.Skill) bool {
		return text.Fold(s.Name) != text.Fold(args[0]) && (s.Command == "" || s.Command != args[0])
	})
	if len(named) == 0 {
		return fmt.Errorf("there is no skill %q; `pinza skills list` lists them", args[0])
	}
	return a.show(struct {
		*skill.Skill
		Skills []*skill.Skill `json:"skills"`
	}{named[0], named}, func() {
		for i, s := range named {
			if i > 0 {
				printf("")
			}
			printSkill(s)
		}
	})
}

func printSkill(s *skill.Skill) {
	status, command := "in use", ""
	if !s.Eligible {
		status = "not in use: " + s.Reason
	}
	if s.Command != "" {
		command = "/" + s.Command
	}
	t := table{
		{"Name", s.Name}, {"Description", s.Description}, {"Status", status}, {"Command", command},
		{"Location", s.Location}, {"Source", s.Source}, {"Homepage", s.Homepage}, {"Runs", s.CommandTool},
		{"Programs", strings.Join(s.Requires.Bins, ", ")}, {"One of", strings.Join(s.Requires.AnyBins, ", ")},
		{"Variables", cmp.Or(strings.Join(s.Requires.Env, ", "), s.PrimaryEnv)},
		{"Config", strings.Join(s.Requires.Config, ", ")}, {"Systems", strings.Join(s.Requires.OS, ", ")},
		{"Model", s.Model},
	}
	if !s.Permissions.IsZero() {
		t.add("Asks for", s.Permissions.String())
	}
	for _, name := range slices.Sorted(maps.Keys(s.Commands)) {
		c := s.Commands[name]
		t.add("Declares", strings.Join(append([]string{command, name}, c.Order()...), " ")+": "+cmp.Or(c.Description, strings.Join(c.Run, " ")))
		for _, trigger := range c.Triggers {
			t.add("", "on "+strconv.Quote(trigger))
		}
	}
	for _, warning := range s.Warnings {
		t.add("Warning", warning)
	}
	t.printFilled()
}
