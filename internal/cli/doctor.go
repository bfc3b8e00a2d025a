package cli

import (
	"context"
	"slices"
	"time"

	"github.com/spf13/cobra"

	"pinza/internal/gateway"
)

// doctorPatience is how long the state folder's owner gets to answer at all.
const doctorPatience = 20 * time.Second

func (a *app) doctorCommand() *cobra.Command {
	var fix bool
	cmd := &cobra.Command{
		Use: "doctor", Short: "Check the whole installation, and say what to do next", Args: noArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			a.warned = true // they are among its findings
			brief, cancel := context.WithTimeout(cmd.Context(), doctorPatience)
			defer cancel()
			var e gateway.Examination
			_, err := call(brief, a, gateway.Sessions, gateway.SessionsRequest{}, nil)
			if err == nil {
				e, err = call(cmd.Context(), a, gateway.Doctor, fix, nil)
			}
			if err != nil {
				e = gateway.Unopened(a.state, err, fix)
			}
			return failIf(!e.OK, a.show(e, func() { printExamination(e) }))
		},
	}
	cmd.Flags().BoolVar(&fix, "fix", false, "also mend what can safely be mended")
	return cmd
}

func printExamination(e gateway.Examination) {
	var t table
	for _, f := range e.Findings {
		t.add(f.Status, f.Check, f.Detail)
		if f.Next != "" {
			t.add("", "", "→ "+f.Next)
		}
	}
	t.print()
	if slices.ContainsFunc(e.Findings, func(f gateway.Finding) bool { return f.Fixable }) {
		warnf("`pinza doctor --fix` mends some of these.")
	}
}
