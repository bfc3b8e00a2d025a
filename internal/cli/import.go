package cli

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/signal"
	"path/filepath"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"pinza/internal/disk"
	"pinza/internal/gateway"
	"pinza/internal/openclaw"
	"pinza/internal/text"
)

func (a *app) importCommand() *cobra.Command {
	var o openclaw.Options
	cmd := &cobra.Command{
		Use: "openclaw [DIR]", Args: takes(0, 1),
		Short: "Bring over OpenClaw's configuration, workspaces, skills, jobs and conversations",
		Long: "Bring over OpenClaw's configuration, workspaces, skills, memory, jobs, pairings, approvals and conversations.\n" +
			"DIR is its state folder, by default ~/.openclaw. It is only read. A later run adds what is new there.",
		RunE: func(cmd *cobra.Command, args []string) error {
			o.Source = openclaw.Locate()
			if len(args) > 0 {
				o.Source = disk.Abs("", args[0])
			}
			return a.importOpenClaw(cmd.Context(), o)
		},
	}
	cmd.Flags().BoolVar(&o.DryRun, "dry-run", false, "show what would come over, and write nothing")
	cmd.Flags().BoolVar(&o.Force, "force", false, "replace what differs in Pinza, and keep the old files aside")
	return group("import", "Switch from another program", cmd)
}

func (a *app) importOpenClaw(ctx context.Context, o openclaw.Options) (err error) {
	if o.Source, err = filepath.Abs(o.Source); err != nil {
		return err
	}
	o.State = string(a.state)
	run := func() (openclaw.Report, error) {
		ctx, stop := signal.NotifyContext(ctx, os.Interrupt) // so that no copy of a database is left
		defer stop()
		return gateway.ImportOpenClaw(ctx, o)
	}
	report, err := run()
	const replace = "Pinza is set up already. Replace what differs, and keep the old files aside?"
	if errors.Is(err, openclaw.ErrOccupied) && (o.DryRun || confirm(ctx, replace)) {
		o.Force = true
		report, err = run()
		if o.DryRun {
			report.Notef(openclaw.Warning, "", "Pinza is set up already, so this is what --force would do.")
		}
	}
	if err != nil {
		return err
	}
	return a.show(report, func() { printImport(report) })
}

// offerImport is for a first run. Without a terminal it only tells of the command.
func (a *app) offerImport(ctx context.Context, mayAsk bool) error {
	source := openclaw.Locate()
	switch {
	case !openclaw.IsState(source) || !openclaw.IsBlank(string(a.state)):
	case !mayAsk || !interactive():
		warnf("OpenClaw is set up in %s. `pinza import openclaw` brings it over.", source)
	case confirm(ctx, "OpenClaw is set up in "+source+". Bring it over? Nothing there is changed."):
		return a.importOpenClaw(ctx, openclaw.Options{Source: source})
	default:
		aside("`pinza import openclaw` does that at any time.")
	}
	return nil
}

func printImport(r openclaw.Report) {
	done, mended, replaced := "Imported", "Paths were mended", "What was replaced is"
	if r.DryRun {
		done = "A dry run: nothing was written, and skills were not scanned. It would import"
		mended = "Paths would be mended"
		replaced = "What it replaces would be"
	}
	printf("%s %s into %s.\n", done, r.Source, r.State)
	list := table{{"", "agents", strings.Join(r.Agents, ", ")}}
	for _, t := range r.Carried {
		count := fmt.Sprint(t.New)
		if t.Known > 0 {
			count += fmt.Sprintf(" new, %d imported before", t.Known)
		}
		list.add("", t.Kind, count)
	}
	list.print()
	slices.Sort(r.Mended)
	if r.Mended != nil {
		printf("\n%s in %s.", mended, text.Line(strings.Join(r.Mended, ", "), 400))
	}
	if r.Aside != "" {
		printf("\n%s in %s.", replaced, r.Aside)
	}
	printNotes("Not carried over", openclaw.Left, r.Notes)
	printNotes("To do", openclaw.ToDo, r.Notes)
	printNotes("Take care", openclaw.Warning, r.Notes)
	if !r.DryRun {
		printf("\n`pinza` chats here, and `pinza gateway` or `pinza service install` starts the channels and jobs.")
	}
}

func printNotes(heading string, level openclaw.Level, notes []openclaw.Note) {
	heading = "\n" + heading + ":\n"
	for _, n := range notes {
		if n.Level != level {
			continue
		}
		printf("%s- %s", heading, n.What)
		if n.Do != "" {
			printf("  %s", n.Do)
		}
		heading = ""
	}
}
