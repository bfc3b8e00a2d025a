package cli

import (
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"pinza/internal/gateway"
)

func (a *app) modelsCommand() *cobra.Command {
	return group("models", "List models, and download or try the encoder",
		&cobra.Command{Use: "list", Short: "List the configured models and the encoder", Args: cobra.NoArgs, RunE: a.listModels},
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
		if len(report.Models) == 0 {
			warnf("No model for chat is configured. `pinza` looks for one.")
		} else {
			t.print()
		}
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
