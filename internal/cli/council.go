package cli

import (
	"context"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"pinza/internal/chat"
	"pinza/internal/council"
	"pinza/internal/dispatch"
	"pinza/internal/gateway"
	"pinza/internal/text"
)

func (a *app) councilCommand() *cobra.Command {
	var req council.Request
	cmd := &cobra.Command{
		Use: "council QUESTION", Short: "Put a question to several models at once", Args: takes(1, unlimited),
		RunE: func(cmd *cobra.Command, args []string) error {
			req.Question = strings.TrimSpace(strings.Join(args, " "))
			if req.Question == "" {
				return usagef("give a question")
			}
			if !slices.Contains(council.Modes(), strings.ToLower(req.Mode)) {
				return usagef("--mode is one of %s", strings.Join(council.Modes(), ", "))
			}
			return a.convene(cmd.Context(), req)
		},
	}
	cmd.Flags().StringVar(&req.Mode, "mode", council.Deliberate, "one of "+strings.Join(council.Modes(), ", "))
	cmd.Flags().BoolVar(&req.NoQuestions, "no-questions", false, "do not ask first: go on with the members' assumptions")
	cmd.AddCommand(
		&cobra.Command{
			Use: "answer ID [TEXT]", Aliases: []string{"resume"}, Args: takes(1, unlimited),
			Short: "Answer a council's questions, or go on with one that stopped",
			RunE: func(cmd *cobra.Command, args []string) error {
				return a.convene(cmd.Context(), council.Request{ID: args[0], Answer: strings.Join(args[1:], " ")})
			},
		},
		&cobra.Command{Use: "cancel ID", Short: "Drop a council that waits for answers", Args: oneArg, RunE: a.cancelCouncil},
		&cobra.Command{Use: "list", Short: "List councils", Args: noArgs, RunE: a.listCouncils},
		&cobra.Command{
			Use: "show ID", Short: "Print all that a council's members said", Args: oneArg,
			RunE: func(cmd *cobra.Command, args []string) error {
				report, err := call(cmd.Context(), a, gateway.ShowCouncil, args[0], nil)
				if err != nil {
					return err
				}
				return a.show(report, func() { printf("%s", report.Text) })
			},
		})
	return cmd
}

func (a *app) convene(ctx context.Context, req council.Request) error {
	req.Turn = dispatch.NewID()
	report, err := call(ctx, a, gateway.Convene, gateway.CouncilRequest{Request: req, Agent: a.agent}, func(e chat.Event) { aside("%s", e.Text) })
	if err != nil {
		return err
	}
	if a.json {
		return printJSON(report)
	}
	printf("%s", report.Text)
	if report.Status != council.Waiting {
		return nil
	}
	if interactive() {
		if answer, err := askLine(ctx, "\nYour answers, or Enter to go on without: "); err == nil {
			return a.convene(ctx, council.Request{ID: report.ID, Answer: answer})
		}
	}
	warnf("\nAnswer with `pinza council answer %s TEXT`.", report.ID)
	return nil
}

func (a *app) cancelCouncil(cmd *cobra.Command, args []string) error {
	if _, err := call(cmd.Context(), a, gateway.CancelCouncil, args[0], nil); err != nil {
		return err
	}
	return a.show(map[string]string{"id": args[0], "status": council.Cancelled}, func() { printf("Council %s is cancelled.", args[0]) })
}

func (a *app) listCouncils(cmd *cobra.Command, _ []string) error {
	report, err := call(cmd.Context(), a, gateway.Councils, gateway.CouncilsRequest{}, nil)
	if err != nil {
		return err
	}
	return a.show(report, func() {
		t := table{{"ID", "STATUS", "MODE", "HELD", "QUESTION"}}
		for _, r := range report.Councils {
			t.add(r.ID, r.Status, r.Mode, minute(r.Created), text.Line(r.Question, 60))
		}
		t.printOr("No council has been held. Start one with `pinza council QUESTION`.")
	})
}
