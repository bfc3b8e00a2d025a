package cli

import (
	"cmp"
	"fmt"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"pinza/internal/chat"
	"pinza/internal/gateway"
	"pinza/internal/mailbox"
	"pinza/internal/schedule"
	"pinza/internal/text"
)

func (a *app) cronCommand() *cobra.Command {
	cmd := group("cron", "Schedule jobs and pipelines",
		a.cronAdd(), a.cronList(), a.cronGet(), a.cronEdit(), a.cronRemove(),
		a.cronSwitch("enable", "Let a job fire again", true), a.cronSwitch("disable", "Keep a job from firing", false),
		a.cronRun(), a.cronRuns(), a.cronNext(), a.cronStatus())
	cmd.Aliases = []string{"automations"}
	return cmd
}

func (a *app) cronAdd() *cobra.Command {
	var f jobFlags
	cmd := &cobra.Command{
		Use: "add [WHEN [MESSAGE]]", Aliases: []string{"create"}, Short: "Add a job", Args: takes(0, 2),
		Long: "Add a job. Say when with one of --at, --every and --cron, and what with one of\n" +
			"--message, --system-event, --text, --command, --skill and --steps.\n" +
			"WHEN may stand for the first (\"0 9 * * *\", \"every 1h\" or 20m), and MESSAGE for --message.",
		Example: `  pinza cron add --at 20m --text "Take the bread out"
  pinza cron add --cron "0 8 * * 1-5" --message "What is on today?" --to whatsapp:120363012345678901@g.us
  pinza cron add --every 1h --command ./check-disk.sh`,
		RunE: func(cmd *cobra.Command, args []string) error {
			if err := f.takeWords(args); err != nil {
				return err
			}
			job := schedule.Job{ID: schedule.NewID(), Enabled: true, Agent: a.agent}
			if err := f.apply(cmd, &job); err != nil {
				return err
			}
			return a.showJob(call(cmd.Context(), a, gateway.AddJob, job, nil))
		},
	}
	f.declare(cmd)
	return cmd
}

func (a *app) cronEdit() *cobra.Command {
	var f jobFlags
	cmd := &cobra.Command{
		Use: "edit ID", Aliases: []string{"update"}, Short: "Change a job, in what the flags name", Args: oneArg,
		RunE: func(cmd *cobra.Command, args []string) error {
			old, err := call(cmd.Context(), a, gateway.GetJob, args[0], nil)
			if err != nil {
				return err
			}
			old.Agent = cmp.Or(a.agent, old.Agent)
			if err := f.apply(cmd, &old.Job); err != nil {
				return err
			}
			return a.showJob(call(cmd.Context(), a, gateway.EditJob, old.Job, nil))
		},
	}
	f.declare(cmd)
	return cmd
}

func (a *app) cronGet() *cobra.Command {
	return &cobra.Command{
		Use: "get ID", Aliases: []string{"show"}, Short: "Show a job", Args: oneArg,
		RunE: func(cmd *cobra.Command, args []string) error {
			return a.showJob(call(cmd.Context(), a, gateway.GetJob, args[0], nil))
		},
	}
}

func (a *app) cronSwitch(use, short string, on bool) *cobra.Command {
	return &cobra.Command{
		Use: use + " ID", Short: short, Args: oneArg,
		RunE: func(cmd *cobra.Command, args []string) error {
			return a.showJob(call(cmd.Context(), a, gateway.EnableJob, gateway.JobSwitch{ID: args[0], On: on}, nil))
		},
	}
}

func (a *app) showJob(r gateway.JobReport, err error) error {
	if err != nil {
		return err
	}
	if !r.Firing && r.Enabled {
		defer warnf("Jobs fire only while `pinza gateway` runs, with cron.enabled not false.")
	}
	return a.show(r, func() {
		t := table{{"Job", r.ID}, {"Name", r.Name}, {"Schedule", r.Schedule.String()}}
		for _, step := range r.Plan() {
			t.add(cmp.Or(step.Name, "Does"), step.Payload.Kind+": "+step.Payload.Gist()+describeTargets(step.Delivery))
		}
		for _, next := range r.NextRuns {
			t.add("Next", next.Format("Mon "+time.RFC3339))
		}
		if len(r.NextRuns) == 0 {
			t.add("Next", "never: it is disabled, or its time has passed")
		}
		t.print()
	})
}

func describeTargets(d schedule.Delivery) (s string) {
	for _, t := range d.Targets() {
		s += " → " + strings.TrimPrefix(chat.Address{Channel: t.Channel, Chat: cmp.Or(t.To, "owner"), Thread: t.Thread}.String(), ":")
	}
	return s
}

func (a *app) cronRemove() *cobra.Command {
	return &cobra.Command{
		Use: "remove ID", Aliases: []string{"rm", "delete"}, Short: "Remove a job", Args: oneArg,
		RunE: func(cmd *cobra.Command, args []string) error {
			removed, err := call(cmd.Context(), a, gateway.RemoveJob, args[0], nil)
			if err != nil {
				return err
			}
			return a.show(removed, func() { printf("Removed %s (%s).", removed.ID, removed.Name) })
		},
	}
}

func (a *app) cronList() *cobra.Command {
	var f schedule.Filter
	cmd := &cobra.Command{
		Use: "list", Short: "List the jobs", Args: noArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			f.Agent = a.agent
			report, err := call(cmd.Context(), a, gateway.ListJobs, f, nil)
			if err != nil {
				return err
			}
			return a.show(report, func() { printJobs(report.Jobs) })
		},
	}
	cmd.Flags().BoolVar(&f.Builtin, "all", false, "heartbeats and Pinza's own upkeep too")
	return cmd
}

func printJobs(jobs []schedule.Entry) {
	t := table{{"ID", "NAME", "SCHEDULE", "NEXT", "LAST"}}
	for _, e := range jobs {
		next := e.Next.Local().Format(time.DateTime + " MST") // the schedule beside it may be in another zone
		if !e.Enabled {
			next = "disabled"
		} else if e.Next.IsZero() {
			next = "never"
		}
		t.add(e.ID, text.Line(e.Name, 40), e.Schedule.String(), next, e.Last)
	}
	t.printOr("There are no jobs. `pinza cron add --help` shows how to make one.")
}

func (a *app) cronRun() *cobra.Command {
	cmd := &cobra.Command{
		Use: "run ID", Short: "Run a job now, deliver its output and wait for the result", Args: oneArg,
		RunE: func(cmd *cobra.Command, args []string) error {
			run, err := call(cmd.Context(), a, gateway.RunJob, gateway.JobRunRequest{ID: args[0], Key: schedule.NewID()}, nil)
			if err == nil {
				err = a.show(run, func() { printRun(run) })
			}
			switch {
			case err != nil:
				return err
			case run.Failed():
				return fmt.Errorf("the job failed: %s", run.Reason)
			case run.Delivery == mailbox.Failed:
				return fmt.Errorf("the job ran, but was not delivered: %s", run.DeliveryError)
			}
			return nil
		},
	}
	for _, always := range []string{"wait", "force"} { // OpenClaw's names for what this always does
		cmd.Flags().Bool(always, false, "")
		_ = cmd.Flags().MarkHidden(always)
	}
	return cmd
}

func printRun(run schedule.Run) {
	if run.Output != "" {
		printf("%s", run.Output)
	}
	for _, step := range run.Steps {
		aside("%s: %s", step.Name, describeOutcome(step.Outcome))
	}
	if !run.Failed() {
		aside("%s", describeOutcome(run.Outcome))
	}
}

func describeOutcome(o schedule.Outcome) string {
	return because(o.Status, o.Reason) + "; delivery " + because(o.Delivery, o.DeliveryError)
}

func (a *app) cronRuns() *cobra.Command {
	var f schedule.RunFilter
	cmd := &cobra.Command{
		Use: "runs [ID]", Short: "List what became of the latest slots", Args: takes(0, 1),
		RunE: func(cmd *cobra.Command, args []string) error {
			if len(args) > 0 {
				f.Job = args[0]
			}
			if a.agent != "" {
				own, err := call(cmd.Context(), a, gateway.ListJobs, schedule.Filter{Builtin: true, Agent: a.agent}, nil)
				if err != nil {
					return err
				}
				f.Jobs = []string{}
				for _, job := range own.Jobs {
					f.Jobs = append(f.Jobs, job.ID)
				}
			}
			return display(cmd.Context(), a, gateway.JobRuns, f, func(r gateway.RunsReport) { printRuns(r.Runs) })
		},
	}
	cmd.Flags().StringVar(&f.Job, "id", "", "only this job's, the same as ID")
	limitFlag(cmd, &f.Limit, 50)
	return cmd
}

func printRuns(runs []schedule.Run) {
	t := table{{"RUN", "JOB", "SLOT", "STATUS", "DELIVERY", "DETAIL"}}
	detail := func(o schedule.Outcome) string { return cmp.Or(o.Reason, o.DeliveryError, text.Line(o.Output, 60)) }
	for _, r := range runs {
		slot := r.Slot.Local().Format(time.DateTime)
		if r.Slots > 1 {
			slot += fmt.Sprintf(" and %d more", r.Slots-1)
		}
		t.add(fmt.Sprint(r.ID), text.Line(r.Name, 30), slot, r.Status, r.Delivery, detail(r.Outcome))
		for _, step := range r.Steps {
			if step.Name != "" {
				t.add("", "· "+step.Name, "", cmp.Or(step.Status, "waiting"), step.Delivery, detail(step.Outcome))
			}
		}
	}
	t.printOr("Nothing has run yet.")
}

func (a *app) cronNext() *cobra.Command {
	req := gateway.SlotsRequest{Schedule: schedule.Schedule{Kind: schedule.Cron}}
	var from string
	cmd := &cobra.Command{
		Use: "next EXPR", Short: "Show when a cron expression fires", Args: oneArg,
		Example: `  pinza cron next "0 8 * * 1-5" --tz America/Mexico_City`,
		RunE: func(cmd *cobra.Command, args []string) (err error) {
			if req.From, err = time.Parse(time.RFC3339, cmp.Or(from, time.Now().Format(time.RFC3339))); err != nil {
				return usagef("--from %q is not a time such as 2027-03-14T09:00:00Z", from)
			}
			var slots []time.Time
			req.Schedule.Expr = args[0]
			if _, err := req.Schedule.Next(req.From, time.UTC, 0); err != nil {
				return usageError{err}
			}
			if req.Schedule.TZ != "" { // the owner's zone is not needed
				slots, err = req.Schedule.Next(req.From, nil, req.Count)
			} else {
				slots, err = call(cmd.Context(), a, gateway.NextSlots, req, nil)
			}
			if err != nil {
				return err
			}
			return a.show(map[string][]time.Time{"times": slots}, func() {
				for _, slot := range slots {
					printf("%s", slot.Format(time.RFC3339))
				}
			})
		},
	}
	cmd.Flags().StringVar(&req.Schedule.TZ, "tz", "", "the zone (default: userTimezone, else the host's)")
	cmd.Flags().StringVar(&from, "from", "", "list the times after this one (default: now)")
	cmd.Flags().Var(countIn(&req.Count, 5, 1, gateway.MaxSlots), "count", "how many to list")
	return cmd
}

func (a *app) cronStatus() *cobra.Command {
	return &cobra.Command{
		Use: "status", Short: "Show how the scheduler is doing", Args: noArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			h, err := call(cmd.Context(), a, gateway.JobsHealth, struct{}{}, nil)
			if err != nil {
				return err
			}
			return a.show(h, func() {
				state := "running"
				if !h.Running {
					state = "not running: it needs `pinza gateway`, with cron.enabled not false"
				} else if h.Stalled {
					state = "stalled; see `pinza logs`"
				}
				t := table{
					{"Scheduler", state},
					{"Jobs", fmt.Sprintf("%d, with %d under way", h.Jobs, h.Active)},
					{"Failing", cmp.Or(strings.Join(h.Failing, ", "), "none")},
				}
				t.print()
			})
		},
	}
}
