package cli

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"os/signal"
	"runtime"
	"slices"
	"strings"
	"syscall"
	"time"

	"github.com/spf13/cobra"

	"pinza/internal/gateway"
	"pinza/internal/text"
	"pinza/internal/watchdog"
)

func (a *app) watchdogCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use: "watchdog", Short: "Guard the gateway: check, repair and alert, until stopped", Args: noArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			runtime.GOMAXPROCS(1)                                   // each would keep memory of its own, for a process that mostly sleeps
			signal.Notify(make(chan os.Signal, 1), syscall.SIGPIPE) // it outlives whoever read its log
			ctx, stop := signal.NotifyContext(cmd.Context(), os.Interrupt)
			defer stop()
			w, err := gateway.NewWatchdog(a.state, os.Stderr)
			if err != nil {
				return err
			}
			return w.Run(ctx)
		},
	}
	var dry bool
	check := &cobra.Command{
		Use: "check", Short: "Make one pass, repairs included", Args: noArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			return a.watchdogPass(cmd.Context(), dry)
		},
	}
	check.Flags().BoolVar(&dry, "dry-run", false, "only look: repair, record and send nothing")
	var limit int
	incidents := &cobra.Command{
		Use: "incidents", Short: "List what has failed, the latest first", Args: noArgs,
		RunE: func(*cobra.Command, []string) error {
			report, err := gateway.ListIncidents(a.state, limit)
			if err != nil {
				return err
			}
			return a.show(report, func() { printIncidents(report) })
		},
	}
	limitFlag(incidents, &limit, 50)
	cmd.AddCommand(check, incidents)
	return cmd
}

func (a *app) watchdogPass(ctx context.Context, dry bool) error {
	w, err := gateway.NewWatchdog(a.state, nil)
	if err != nil {
		return err
	}
	var checks []watchdog.Check
	if dry {
		checks = w.Look(ctx)
	} else if checks, err = w.Once(ctx); err != nil {
		return err
	}
	err = a.show(map[string]any{"checks": checks}, func() {
		t := table{{"TIER", "CHECK", "STATE", "DETAIL"}}
		for _, c := range checks {
			state := "FAILING"
			if c.RepairedBy != "" {
				state = "repaired"
			} else if c.OK {
				state = "ok"
			}
			t.add(fmt.Sprint(c.Tier), c.Name, state, cmp.Or(c.Detail, string(c.RepairedBy)))
		}
		t.print()
	})
	return failIf(slices.ContainsFunc(checks, func(c watchdog.Check) bool { return !c.OK }), err)
}

func printIncidents(report gateway.IncidentsReport) {
	if !report.Guarded {
		warnf("No watchdog is running. `pinza service install` keeps one on guard.")
	}
	if len(report.Incidents) == 0 {
		warnf("There have been no incidents.")
	}
	for _, in := range report.Incidents {
		state := "still failing"
		if !in.Ended.IsZero() {
			state = "ended after " + in.Ended.Sub(in.Started).Round(time.Second).String()
		}
		printf("%d  %s  %s, %s\n   %s", in.ID, minute(in.Started), in.Check, state, in.Detail)
		for _, r := range in.Repairs {
			printf("   %s tried: %s", r.At.Local().Format("15:04"), strings.Join(r.Tried, "; "))
		}
		if in.Finding != "" {
			printf("   diagnosis: %s", text.Line(in.Finding, 600))
		}
		if !in.Alerted {
			printf("   the alert has not been delivered; see watchdog.notify")
		}
	}
}
