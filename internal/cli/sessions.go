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
		return display(cmd.Context(), a, gateway.Sessions, gateway.SessionsRequest{Agent: a.agent, Limit: limit}, printSessions)
	}
	cmd := &cobra.Command{Use: "sessions", Short: "List conversations, the latest first", Args: noArgs, RunE: list}
	listing := &cobra.Command{Use: "list", Short: cmd.Short, Args: noArgs, RunE: list}
	for _, each := range []*cobra.Command{cmd, listing} {
		each.Flags().Var(countIn(&limit, 100, -1, unlimited), "limit", "how many to list; -1 lists all")
	}
	cmd.AddCommand(listing, &cobra.Command{Use: "show ID", Short: "Print a conversation", Args: oneArg, RunE: a.showSession})
	return cmd
}

func printSessions(report gateway.SessionsReport) {
	t := table{{"SESSION", "UPDATED", "ENTRIES", "TOKENS", "MODEL"}}
	for _, s := range report.Sessions {
		t.add(s.Key, minute(s.Updated), strconv.Itoa(s.Entries), strconv.Itoa(s.Tokens), s.Model)
	}
	t.printOr("There are no conversations yet. `pinza` starts one.")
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
