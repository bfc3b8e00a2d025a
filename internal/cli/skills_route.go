package cli

import (
	"context"
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"pinza/internal/gateway"
	"pinza/internal/skill/router"
)

func (a *app) routeCommand() *cobra.Command {
	var top int
	q := query[router.Route]{plain: printRoute, answer: func(ctx context.Context, texts []string) ([]router.Route, error) {
		return call(ctx, a, gateway.Route, gateway.RouteRequest{Agent: a.agent, Texts: texts, Top: top}, nil)
	}}
	cmd := &cobra.Command{
		Use: "route TEXT | --batch", Short: "Show which skill a message would get, and why",
		RunE: func(cmd *cobra.Command, args []string) error { return q.run(a, cmd, args) },
	}
	cmd.Flags().Var(countIn(&top, 5, 1, unlimited), "top", "how many skills to list")
	q.declare(cmd)
	return cmd
}

func printRoute(r router.Route) {
	printf("%s: %s (by %s)", strings.TrimSpace(string(r.Decision)+" "+r.Command), r.Reason, r.By)
	t := table{{"SKILL", "SCORE", "KEYWORDS", "MEANING", "AGAINST"}}
	for _, c := range r.Skills {
		row := []string{c.Name}
		for _, score := range []float32{c.Score, c.Keywords, c.Meaning, c.Against} {
			row = append(row, fmt.Sprintf("%.2f", score))
		}
		t.add(row...)
	}
	if len(r.Skills) > 0 {
		t.print()
	}
}
