package cli

import (
	"cmp"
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
	cmd := &cobra.Command{Use: "doctor", Short: "Check the whole installation, and say what to do next", Args: cobra.NoArgs, RunE: func(cmd *cobra.Command, _ []string) error {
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
		if err := a.show(e, func() { printExamination(e) }); err != nil || !e.OK {
			return cmp.Or(err, errReported)
		}
		return nil
	}}
	cmd.Flags().BoolVar(&fix, "fix", false, "also mend what is safe to")
	return cmd
}

func printExamination(e gateway.Examination) {
	var t table
	for _, f := range e.Findings {
		if t.add(f.Status, f.Check, f.Detail); f.Next != "" {
			t.add("", "", "→ "+f.Next)
		}
	}
	if t.print(); slices.ContainsFunc(e.Findings, func(f gateway.Finding) bool { return f.Fixable }) {
		warnf("`pinza doctor --fix` mends some of these.")
	}
}
