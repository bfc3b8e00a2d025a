package cli

import (
	"context"
	"errors"
	"fmt"

	"github.com/spf13/cobra"

	"pinza/internal/gateway"
	"pinza/internal/text"
)

func (a *app) whyCommand() *cobra.Command {
	var req gateway.WhyRequest
	var steps bool
	cmd := &cobra.Command{
		Use: "why [ID]", Short: "Explain what became of the latest messages and job slots, or of one", Args: takes(0, 1),
		RunE: func(cmd *cobra.Command, args []string) error {
			req.Agent = a.agent
			if len(args) > 0 {
				req.ID = args[0]
			}
			if steps {
				return a.showSteps(cmd.Context(), req.ID)
			}
			return display(cmd.Context(), a, gateway.Why, req, printWhy)
		},
	}
	limitFlag(cmd, &req.Limit, 50)
	cmd.Flags().BoolVar(&steps, "steps", false, "the steps of one message, with their times")
	return cmd
}

func (a *app) showSteps(ctx context.Context, id string) error {
	trace, err := call(ctx, a, gateway.Trace, id, nil)
	if err != nil {
		return err
	}
	if len(trace.Steps) == 0 {
		return errors.New("--steps needs the id of a message that came in; `pinza why` lists them")
	}
	return a.show(trace, func() {
		t := table{{"AT", "TOOK", "STEP", ""}}
		for _, s := range trace.Steps {
			t.add(fmt.Sprint(s.AtMs, " ms"), fmt.Sprint(s.Ms, " ms"), s.Kind+" "+s.Name, s.Detail)
		}
		t.print()
	})
}

func printWhy(report gateway.WhyReport) {
	t := table{{"ID", "TIME", "CHAT", "FROM", "TEXT", "OUTCOME", "REASON"}}
	for _, e := range report.Events {
		t.add(e.ID, e.Time.Local().Format("01-02 15:04:05"), e.Chat, e.Sender, text.Line(e.Text, 24), e.Outcome, e.Reason)
	}
	t.printOr("No message has arrived. `pinza status` shows whether the channels are up.")
}
