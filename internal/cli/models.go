package cli

import (
	"errors"
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"pinza/internal/gateway"
)

func (a *app) modelsCommand() *cobra.Command {
	return group("models", "List models, and download or try the encoder",
		&cobra.Command{Use: "list", Short: "List the configured models and the encoder", Args: cobra.NoArgs, RunE: a.listModels},
		a.pullCommand(),
		a.embedCommand(),
		a.searchByMeaningCommand(),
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
		return fmt.Sprintf("%s; %d of %d texts are found by keywords until they are embedded", s.Model, s.Pending, s.Texts)
	}
	return s.Model
}

func (a *app) searchByMeaningCommand() *cobra.Command {
	var limit int
	cmd := &cobra.Command{
		Use: "search TEXT", Short: "Try the encoder: list the skills closest in meaning to a text", Args: cobra.MinimumNArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			if limit < 1 {
				return usageError{errors.New("--top is at least 1")}
			}
			req := gateway.SearchSkillsRequest{Agent: a.agent, Text: strings.Join(args, " "), Limit: limit}
			results, err := call(cmd.Context(), a, gateway.SearchSkills, req, nil)
			if err != nil {
				return err
			}
			if results.NoMeaning != "" {
				warnf("Searched by keywords only: %s", results.NoMeaning)
			}
			return a.show(results, func() {
				t := table{{"SKILL", "SCORE", "BY"}}
				for _, m := range results.Matches {
					t.add(m.Key, fmt.Sprintf("%.2f", m.Score), m.By)
				}
				t.print()
			})
		},
	}
	cmd.Flags().IntVar(&limit, "top", 5, "how many to list")
	return cmd
}
