package cli

import (
	"cmp"
	"fmt"
	"time"

	"github.com/spf13/cobra"

	"pinza/internal/gateway"
	"pinza/internal/model"
)

func (a *app) usageCommand() *cobra.Command {
	var req gateway.UsageRequest
	cmd := &cobra.Command{
		Use: "usage", Short: "Show tokens and cost by agent, model, skill and job", Args: noArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			req.Agent = a.agent
			return display(cmd.Context(), a, gateway.Usage, req, printUsage)
		},
	}
	cmd.Flags().Var(countIn(&req.Days, 1, 1, 36500), "days", "how many days to sum, today included")
	return cmd
}

func printUsage(r gateway.UsageReport) {
	t := table{{"SINCE", r.Since.Format(time.DateOnly), "CALLS", "IN", "CACHED", "OUT", "COST", "CACHE SAVED"}}
	add := func(kind string, shares ...model.Share) {
		for _, s := range shares {
			cost, saved := "unknown", "unknown"
			if s.CostUSD != nil {
				cost, saved = fmt.Sprintf("$%.4f", *s.CostUSD), fmt.Sprintf("$%.4f", s.SavedUSD)
			}
			if s.CostUSD != nil && s.Unpriced > 0 {
				cost += " + unknown"
			}
			t.add(kind, s.Name, fmt.Sprint(s.Calls), fmt.Sprint(s.Input), fmt.Sprint(s.Cached), fmt.Sprint(s.Output), cost, saved)
		}
	}
	add("total", model.Share{Sum: r.Total})
	add("agent", r.Agents...)
	add("model", r.Models...)
	add("skill", r.Skills...)
	add("job", r.Jobs...)
	add("purpose", r.Purposes...)
	t.print()
	for _, s := range r.Budgets {
		printf("Today's budget, %s: %s", cmp.Or(s.Agent, "overall"), s)
	}
}
