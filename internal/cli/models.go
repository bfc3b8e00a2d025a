package cli

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"pinza/internal/gateway"
	"pinza/internal/text"
)

func (a *app) modelsCommand() *cobra.Command {
	return group("models", "List models and their servers, and download or try the encoder",
		&cobra.Command{Use: "list", Short: "List the configured models and the encoder", Args: noArgs, RunE: a.listModels},
		a.hostsCommand(),
		a.pullCommand(),
		a.embedCommand(),
	)
}

func (a *app) listModels(cmd *cobra.Command, _ []string) error {
	report, err := call(cmd.Context(), a, gateway.Models, gateway.Target{Agent: a.agent}, nil)
	if err != nil {
		return err
	}
	return a.show(report, func() {
		t := table{{"MODEL", "USE", "ALIAS", "NOTE"}}
		for _, m := range report.Models {
			t.add(m.ID, m.Role, m.Alias, strings.TrimPrefix(m.Reason, m.ID+": "))
		}
		t.printOr("No model for chat is configured. `pinza` looks for one.")
		printf("\nEncoder: %s", describeEncoder(report.Encoder))
	})
}

func describeEncoder(s gateway.EncoderStatus) string {
	switch {
	case s.State == gateway.EncoderFailing:
		return "failing, so searches use keywords only: " + s.Reason
	case s.State != gateway.EncoderReady:
		return "none, so searches use keywords only: " + s.Reason
	case s.Pending > 0:
		return fmt.Sprintf("%s; keywords are used until %d of %d texts are embedded", s.Model, s.Pending, s.Texts)
	}
	return s.Model
}

func (a *app) hostsCommand() *cobra.Command {
	return &cobra.Command{
		Use: "hosts", Short: "Ask each server of a model whether it is up", Args: noArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			report, err := call(cmd.Context(), a, gateway.ProbeHosts, struct{}{}, nil)
			if err != nil {
				return err
			}
			return a.show(report, func() {
				t := table{{"PROVIDER", "HOST", "STATE", "MS", "CALLS", "DETAIL"}}
				for _, h := range report.Hosts {
					detail := text.Line(cmp.Or(h.Error, strings.Join(h.Models, ", ")), 80)
					t.add(h.Provider, h.URL, cmp.Or(string(h.Failure), "up"), fmt.Sprint(h.LatencyMs), fmt.Sprint(h.Active), detail)
				}
				t.printOr("No model's server is configured. `pinza` looks for one.")
			})
		},
	}
}
