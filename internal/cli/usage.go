package cli

import (
	"cmp"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"pinza/internal/gateway"
	"pinza/internal/model"
	"pinza/internal/text"
)

func (a *app) usageCommand() *cobra.Command {
	var req gateway.UsageRequest
	cmd := &cobra.Command{
		Use: "usage", Short: "Show tokens and cost by agent, model, skill and job", Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			if req.Agent = a.agent; req.Days < 1 {
				return usageError{errors.New("--days is at least 1")}
			}
			report, err := call(cmd.Context(), a, gateway.Usage, req, nil)
			if err != nil {
				return err
			}
			return a.show(report, func() { printUsage(report) })
		},
	}
	cmd.Flags().IntVar(&req.Days, "days", 1, "how many days to sum, today included")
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

func (a *app) hostsCommand() *cobra.Command {
	return &cobra.Command{
		Use: "hosts", Short: "Ask each server of a model whether it is up", Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			report, err := call(cmd.Context(), a, gateway.ProbeHosts, struct{}{}, nil)
			if err != nil {
				return err
			}
			return a.show(report, func() {
				t := table{{"PROVIDER", "HOST", "STATE", "MS", "CALLS", "DETAIL"}}
				for _, h := range report.Hosts {
					t.add(h.Provider, h.URL, cmp.Or(string(h.Failure), "up"), fmt.Sprint(h.LatencyMs), fmt.Sprint(h.Active), text.Line(cmp.Or(h.Error, strings.Join(h.Models, ", ")), 80))
				}
				t.print()
			})
		},
	}
}
