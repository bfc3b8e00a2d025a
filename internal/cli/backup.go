package cli

import (
	"context"
	"os"
	"os/signal"
	"path/filepath"
	"strings"

	"github.com/spf13/cobra"

	"pinza/internal/backup"
	"pinza/internal/gateway"
)

func (a *app) backupCommand() *cobra.Command {
	var force bool
	restore := a.archiveCommand("restore FILE", "Bring a backup back, here or on another machine", "Restored",
		func(ctx context.Context, path string) (backup.Summary, error) {
			return gateway.Restore(ctx, a.state, path, force)
		})
	restore.Flags().BoolVar(&force, "force", false, "move aside what is there already")
	create := a.archiveCommand("create [FILE]", "Archive the configuration, databases, workspaces and skills", "Backed up",
		func(ctx context.Context, path string) (backup.Summary, error) {
			return gateway.Backup(ctx, a.state, path)
		})
	create.Args = takes(0, 1)
	create.Long = create.Short + ", keys included.\nWith no FILE it goes to backup.dir, by default backups in the state folder."
	verify := a.archiveCommand("verify FILE", "Check that a backup is whole", "Verified", backup.Verify)
	return group("backup", "Make, check and restore backups", create, restore, verify)
}

func (a *app) archiveCommand(use, short, done string, run func(context.Context, string) (backup.Summary, error)) *cobra.Command {
	return &cobra.Command{
		Use: use, Short: short, Args: oneArg,
		RunE: func(cmd *cobra.Command, args []string) (err error) {
			var path string
			if len(args) > 0 {
				if path, err = filepath.Abs(args[0]); err != nil {
					return err
				}
			}
			ctx, stop := signal.NotifyContext(cmd.Context(), os.Interrupt) // so that nothing half done is left
			defer stop()
			s, err := run(ctx, path)
			if err != nil {
				return err
			}
			for _, skipped := range s.Skipped {
				warnf("warning: left out: %s", skipped)
			}
			return a.show(s, func() {
				printf("%s %d files (%.1f MiB) of %s.", done, s.Files, float64(s.Bytes)/(1<<20), strings.Join(s.Places, ", "))
				printf("Archive: %s, made %s", s.Path, minute(s.Created))
				if s.Replaced != nil {
					printf("What was there before is in %s.", strings.Join(s.Replaced, " and "))
				}
			})
		},
	}
}
