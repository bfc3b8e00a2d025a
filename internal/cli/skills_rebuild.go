package cli

import (
	"os"
	"strings"

	"github.com/spf13/cobra"

	"pinza/internal/approval"
	"pinza/internal/gateway"
)

func (a *app) rebuildCommand() *cobra.Command {
	var req gateway.RebuildRequest
	cmd := &cobra.Command{
		Use: "rebuild SOURCE | --idea TEXT --as NAME", Short: "Take only a stranger's idea, and have the skill built from scratch", Args: takes(0, 1),
		RunE: func(cmd *cobra.Command, args []string) error {
			if (len(args) == 0) == (req.Idea == "") {
				return usagef("give a source, or --idea")
			}
			req.Dir, _ = os.Getwd()
			req.Agent, req.Source = a.agent, strings.Join(args, "")
			report, err := call(cmd.Context(), a, gateway.RebuildSkill, req, nil)
			if err != nil {
				return err
			}
			if a.json {
				return printJSON(report)
			}
			printf("The idea of %s:\n\n%s\n", report.Name, approval.Visible(report.Idea))
			if confirm(cmd.Context(), "Build that?") {
				return a.decide(cmd.Context(), report.Approval, approval.Once)
			}
			printf("To build it: `pinza approvals approve %s`.", report.Approval)
			printf("To reword it first: `pinza skills rebuild --as %s --idea TEXT`.", report.Name)
			return nil
		},
	}
	cmd.Flags().StringVar(&req.As, "as", "", "the new skill's name")
	cmd.Flags().StringVar(&req.Idea, "idea", "", "an idea in your own words, in place of a source")
	cmd.Flags().StringVar(&req.Builder, "with", "", "the coding agent that builds it, or own for the agent's model")
	return cmd
}
