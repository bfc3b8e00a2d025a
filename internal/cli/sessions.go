package cli

import (
	"strconv"

	"github.com/spf13/cobra"

	"pinza/internal/chat"
	"pinza/internal/gateway"
)

func (a *app) sessionsCommand() *cobra.Command {
	var limit int
	list := func(cmd *cobra.Command, _ []string) error {
		report, err := call(cmd.Context(), a, gateway.Sessions, gateway.SessionsRequest{Agent: a.agent, Limit: limit}, nil)
		if err != nil {
			return err
		}
		return a.show(report, func() { printSessions(report) })
	}
	cmd := &cobra.Command{Use: "sessions", Short: "List conversations, the latest first", Args: cobra.NoArgs, RunE: list}
	cmd.PersistentFlags().IntVar(&limit, "limit", 100, "how many to list; -1 lists all")
	cmd.AddCommand(
		&cobra.Command{Use: "list", Short: cmd.Short, Args: cobra.NoArgs, RunE: list},
		&cobra.Command{Use: "show ID", Short: "Print a conversation", Args: cobra.ExactArgs(1), RunE: a.showSession},
	)
	return cmd
}

func printSessions(report gateway.SessionsReport) {
	if len(report.Sessions) == 0 {
		warnf("There are no conversations yet. `pinza` starts one.")
		return
	}
	t := table{{"SESSION", "UPDATED", "ENTRIES", "TOKENS", "MODEL"}}
	for _, s := range report.Sessions {
		t.add(s.Key, s.Updated.Local().Format("2006-01-02 15:04"), strconv.Itoa(s.Entries), strconv.Itoa(s.Tokens), s.Model)
	}
	t.print()
}

func (a *app) showSession(cmd *cobra.Command, args []string) error {
	entries, err := call(cmd.Context(), a, gateway.Transcript, gateway.Target{Agent: a.agent, Session: args[0]}, nil)
	if err != nil {
		return err
	}
	return a.show(map[string][]chat.Entry{"entries": entries}, func() {
		for _, e := range entries {
			if e.Text != "" {
				printf("%s: %s", e.Role, e.Text)
			}
			for _, c := range e.Calls {
				printf("%s calls %s %s", e.Role, c.Name, c.Args)
			}
		}
	})
}
