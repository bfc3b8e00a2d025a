package cli

import (
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"strings"

	"github.com/spf13/cobra"

	"pinza/internal/gateway"
	"pinza/internal/skill/router"
)

func (a *app) routeCommand() *cobra.Command {
	var top int
	var batch bool
	cmd := &cobra.Command{
		Use: "route TEXT", Short: "Show which skill a message would get, and why",
		RunE: func(cmd *cobra.Command, args []string) error {
			route := func(texts ...string) ([]router.Route, error) {
				return call(cmd.Context(), a, gateway.Route, gateway.RouteRequest{Agent: a.agent, Texts: texts, Top: top}, nil)
			}
			switch {
			case top < 1:
				return usageError{errors.New("--top is at least 1")}
			case batch == (len(args) > 0):
				return usageError{errors.New("route takes a text, or --batch and lines on standard input")}
			case batch:
				return eachBatch(os.Stdin, func(lines []string) error {
					routes, err := route(lines...)
					for _, r := range routes {
						err = errors.Join(err, json.NewEncoder(os.Stdout).Encode(r))
					}
					return err
				})
			}
			routes, err := route(strings.Join(args, " "))
			if err != nil {
				return err
			}
			return a.show(routes[0], func() { printRoute(routes[0]) })
		},
	}
	cmd.Flags().IntVar(&top, "top", 5, "how many skills to list")
	cmd.Flags().BoolVar(&batch, "batch", false, "route each line of standard input, and print a line of JSON for each")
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
