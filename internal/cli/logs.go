package cli

import (
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"pinza/internal/json5"
	"pinza/internal/logs"
)

func (a *app) logsCommand() *cobra.Command {
	var limit int
	var follow bool
	cmd := &cobra.Command{
		Use: "logs", Short: "Print the end of the log", Args: noArgs,
		// It reads the file itself, since it is most needed when nothing else starts.
		RunE: func(cmd *cobra.Command, _ []string) error {
			return logs.Read(cmd.Context(), a.state.Log(), limit, follow, func(line []byte) {
				if a.json {
					printf("%s", line)
				} else {
					printf("%s", readable(string(line)))
				}
			})
		},
	}
	cmd.Flags().VarP(countIn(&limit, 200, 0, unlimited), "limit", "n", "how many lines")
	cmd.Flags().BoolVarP(&follow, "follow", "f", false, "go on printing new lines")
	return cmd
}

func readable(line string) string {
	record, err := json5.Parse("", line) // which keeps the keys in order
	if err != nil || record == nil {
		return line
	}
	when, _, _ := strings.Cut(record.Take("time").Scalar(), ".")
	var b strings.Builder
	fmt.Fprintf(&b, "%s %-5s %s", strings.Replace(when, "T", " ", 1), record.Take("level").Scalar(), record.Take("msg").Scalar())
	for _, m := range record.Members {
		if value := m.Value.Scalar(); strings.ContainsAny(value, " \n") {
			fmt.Fprintf(&b, " %s=%q", m.Key, value)
		} else if value != "" {
			fmt.Fprintf(&b, " %s=%s", m.Key, value)
		}
	}
	return b.String()
}
