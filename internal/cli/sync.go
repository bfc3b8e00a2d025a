package cli

import (
	"errors"
	"fmt"

	"github.com/spf13/cobra"

	"pinza/internal/gateway"
)

func (a *app) syncCommand() *cobra.Command {
	return group("sync", "Copy data elsewhere for analysis", &cobra.Command{
		Use: "postgres", Short: "Bring the tables in Postgres up to date", Args: noArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			report, err := call(cmd.Context(), a, gateway.SyncPostgres, struct{}{}, nil)
			if err == nil {
				err = a.show(report, func() { printSync(report) })
			}
			if report.Error != "" {
				return errors.New(report.Error)
			}
			return err
		},
	})
}

func printSync(report gateway.SyncReport) {
	t := table{{"TABLE", "WRITTEN", "DELETED"}}
	for _, each := range report.Tables {
		if each.Error == "" {
			t.add(report.Schema+"."+each.Name, fmt.Sprint(each.Written), fmt.Sprint(each.Deleted))
		}
	}
	t.print()
}
