package cli

import (
	"cmp"
	"encoding/json"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"pinza/internal/config"
	"pinza/internal/disk"
	"pinza/internal/model"
	"pinza/internal/schedule"
	"pinza/internal/text"
)

// jobFlags describe a job to `cron add`, and changes to `cron edit`.
type jobFlags struct {
	given  schedule.Job // what goes in as it is
	when   schedule.When
	target schedule.Target

	event, command, argv, skill, steps          string
	to, webhooks, args                          []string
	noDeliver, announce, enable, disable, spend bool
}

func (f *jobFlags) declare(cmd *cobra.Command) {
	flags, job, p := cmd.Flags(), &f.given, &f.given.Payload
	flags.SortFlags = false
	flags.StringVar(&job.Name, "name", "", "what to call it")
	flags.StringVar(&job.Description, "description", "", "a note for yourself")
	flags.StringVar(&f.when.At, "at", "", "once: 2027-03-14T09:00, 18:30, \"fri 09:00\", or a delay such as 20m")
	flags.StringVar(&f.when.Every, "every", "", "at an interval such as 90s, 20m, 2h or 1d")
	flags.StringVar(&f.when.Cron, "cron", "", "by a cron expression")
	flags.StringVar(&f.when.TZ, "tz", "", "the zone (default: userTimezone, else the host's)")

	flags.StringVarP(&p.Message, "message", "m", "", "have the agent do this, in a fresh session")
	flags.StringVar(&f.event, "system-event", "", "tell the agent this, in its main session")
	flags.StringVar(&p.Text, "text", "", "send this as it is")
	flags.StringVar(&f.command, "command", "", "run this line of shell, and send what it prints")
	flags.StringVar(&f.skill, "skill", "", "run a skill's declared command: SKILL or SKILL:COMMAND")
	flags.StringVar(&f.steps, "steps", "", "run a pipeline: a list of steps in JSON5, or a file that has one")
	flags.StringArrayVar(&f.args, "arg", nil, "`NAME=VALUE` for the skill's command; may be repeated")
	flags.StringVar(&p.Model, "model", "", "the model of its turn")
	flags.StringVar(&p.Thinking, "thinking", "", "how hard that model reasons: off, minimal, low, medium, high or xhigh")
	flags.BoolVar(&p.Light, "light-context", false, "leave the workspace's files and the list of skills out of the prompt")
	flags.StringSliceVar(&p.Tools, "tools", nil, "the only tools that its turn may use, as a `list` with commas; \"\" is none, and * all")
	flags.StringVar(&job.Session, "session", "", "where its turn runs: isolated, main or session:NAME")
	flags.StringVar(&p.Dir, "cwd", "", "where the command runs (default: the workspace)")
	flags.BoolVar(&p.Sandbox, "sandbox", false, "confine the command as a model's would be")
	flags.Float64Var(&job.Timeout, "timeout-seconds", 0, "end an attempt after so many `seconds`; 0 is never (default 1800)")
	flags.IntVar(&job.Retries, "retries", 0, "how often to try again within a run")

	flags.StringArrayVar(&f.to, "to", nil, "a `chat`, such as telegram:-100123:topic:7; may be repeated (default: the owner)")
	flags.StringVar(&f.target.Channel, "channel", "", "the channel of --to")
	flags.StringVar(&f.target.Account, "account", "", "the account to send from")
	flags.StringVar(&f.target.Thread, "thread-id", "", "a forum's topic")
	flags.StringArrayVar(&f.webhooks, "webhook", nil, "a `URL` to post the output to; may be repeated")
	flags.BoolVar(&f.noDeliver, "no-deliver", false, "keep the output only in the record of the run")
	flags.BoolVar(&f.announce, "announce", false, "send the output to a chat, which is the default")
	flags.BoolVar(&job.Delivery.Plain, "plain", false, "do not read the output as Markdown")
	flags.BoolVar(&job.Keep, "keep-after-run", false, "keep an --at job once it has run")
	flags.BoolVar(&f.disable, "disabled", false, "do not let it fire until it is enabled")

	// OpenClaw's, of which some only name what Pinza always does.
	flags.BoolVar(&f.disable, "disable", false, "")
	flags.BoolVar(&f.enable, "enable", false, "")
	flags.BoolVar(&f.spend, "delete-after-run", false, "")
	flags.Bool("exact", false, "")
	flags.Bool("best-effort-deliver", false, "")
	flags.String("wake", "", "")
	flags.StringVar(&p.Dir, "command-cwd", "", "")
	flags.StringVar(&f.argv, "command-argv", "", "")
	for name := range strings.FieldsSeq("disable enable delete-after-run exact best-effort-deliver wake command-cwd command-argv") {
		_ = flags.MarkHidden(name)
	}
}

// takeWords reads a schedule and a message that come without their flags, as OpenClaw has them.
func (f *jobFlags) takeWords(args []string) error {
	if len(args) == 0 {
		return nil
	}
	w := &f.when
	if w.At+w.Every+w.Cron != "" || len(args) > 1 && f.given.Payload.Message != "" {
		return usagef("%q belongs to no flag; put quotes around a value that has spaces", args[len(args)-1])
	}
	switch interval, repeats := strings.CutPrefix(args[0], "every "); {
	case repeats:
		w.Every = interval
	case len(strings.Fields(args[0])) >= 5 || strings.HasPrefix(args[0], "@"):
		w.Cron = args[0]
	default:
		w.At = args[0]
	}
	if len(args) > 1 {
		f.given.Payload.Message = args[1]
	}
	return nil
}

// stepFlags say what each step of a pipeline says for itself.
const stepFlags = "model thinking light-context tools session cwd command-cwd sandbox timeout-seconds retries " +
	"to channel account thread-id webhook no-deliver plain"

// filled returns the values that are not empty.
func filled(values ...string) []string {
	return slices.DeleteFunc(values, func(s string) bool { return s == "" })
}

// take sets a field if its flag was given.
func take[T any](cmd *cobra.Command, flag string, field *T, value T) {
	if cmd.Flags().Changed(flag) {
		*field = value
	}
}

func (f *jobFlags) apply(cmd *cobra.Command, job *schedule.Job) error {
	if err := cmp.Or(f.applySchedule(job), f.applyWork(job), f.applyDelivery(job)); err != nil {
		return err
	}
	given, p := f.given, &job.Payload
	take(cmd, "name", &job.Name, given.Name)
	take(cmd, "description", &job.Description, given.Description)
	take(cmd, "keep-after-run", &job.Keep, given.Keep)
	take(cmd, "delete-after-run", &job.Keep, !f.spend)
	job.Enabled = !f.disable && (job.Enabled || f.enable)
	if job.Steps != nil {
		for flag := range strings.FieldsSeq(stepFlags) {
			if cmd.Flags().Changed(flag) {
				return usagef("--%s belongs in each of the steps", flag)
			}
		}
	}
	take(cmd, "session", &job.Session, given.Session)
	take(cmd, "timeout-seconds", &job.Timeout, cmp.Or(given.Timeout, schedule.NoTimeout))
	take(cmd, "retries", &job.Retries, given.Retries)
	take(cmd, "plain", &job.Delivery.Plain, given.Delivery.Plain)
	take(cmd, "model", &p.Model, given.Payload.Model)
	take(cmd, "thinking", &p.Thinking, given.Payload.Thinking)
	take(cmd, "light-context", &p.Light, given.Payload.Light)
	take(cmd, "tools", &p.Tools, strings.Fields(strings.Join(given.Payload.Tools, " ")))
	if cmd.Flags().Changed("tools") && len(p.Tools) == 0 {
		p.Tools = []string{"none"} // a job with no list has them all
	} else if slices.Contains(p.Tools, "*") {
		p.Tools = nil
	}
	take(cmd, "sandbox", &p.Sandbox, given.Payload.Sandbox)
	take(cmd, "cwd", &p.Dir, given.Payload.Dir)
	take(cmd, "command-cwd", &p.Dir, given.Payload.Dir)
	if err := job.Validate(); err != nil {
		return usageError{err}
	}
	if err := new(model.Think).UnmarshalText([]byte(cmp.Or(given.Payload.Thinking, "off"))); err != nil {
		return usagef("--thinking: %w", err)
	}
	return nil
}

func (f *jobFlags) applySchedule(job *schedule.Job) (err error) {
	w := f.when
	w.TZ = cmp.Or(w.TZ, job.Schedule.TZ)
	switch given := len(filled(w.At, w.Every, w.Cron)); {
	case given == 0 && job.Schedule.Kind != "":
		job.Schedule.TZ = w.TZ
	case given != 1:
		return usagef("give one of --at, --every and --cron")
	default:
		job.Schedule, err = w.Schedule()
	}
	if err != nil {
		return usageError{err}
	}
	return nil
}

func (f *jobFlags) applyWork(job *schedule.Job) (err error) {
	p := &job.Payload
	given := filled(f.given.Payload.Message, f.event, f.given.Payload.Text, f.command, f.argv, f.skill, f.steps)
	if len(given) > 1 || len(given) == 0 && p.Kind == "" && job.Steps == nil {
		return usagef("give one of --message, --system-event, --text, --command, --skill and --steps")
	}
	if len(given) == 1 {
		job.Steps = nil
		*p = schedule.Payload{Model: p.Model, Thinking: p.Thinking, Light: p.Light, Tools: p.Tools, Dir: p.Dir, Sandbox: p.Sandbox}
	}
	switch {
	case f.given.Payload.Message != "":
		p.Kind, p.Message = schedule.AgentTurn, given[0]
	case f.event != "":
		p.Kind, p.Text = schedule.SystemEvent, given[0]
	case f.given.Payload.Text != "":
		p.Kind, p.Text = schedule.Say, given[0]
	case f.command != "":
		p.Kind, p.Argv = schedule.Command, schedule.ShellLine(f.command).Argv
	case f.argv != "":
		p.Kind = schedule.Command
		if err := json.Unmarshal([]byte(f.argv), &p.Argv); err != nil {
			return usagef(`--command-argv takes a list such as ["df", "-h"]`)
		}
	case f.skill != "":
		p.Kind = schedule.Skill
		p.Skill, p.Command, _ = strings.Cut(strings.Replace(f.skill, " ", ":", 1), ":")
	case f.steps != "":
		job.Task = schedule.Task{}
		job.Steps, err = readSteps(f.steps)
	}
	for _, arg := range f.args {
		name, value, ok := strings.Cut(arg, "=")
		if !ok || p.Kind != schedule.Skill {
			return usagef("--arg is NAME=VALUE, for a --skill")
		}
		if p.Args == nil {
			p.Args = map[string]string{}
		}
		p.Args[name] = value
	}
	return err
}

func readSteps(given string) ([]schedule.Step, error) {
	if strings.HasPrefix(strings.TrimSpace(given), "[") {
		steps, err := schedule.ParseSteps("--steps", given)
		if err != nil {
			return nil, usageError{err}
		}
		return steps, nil
	}
	data, err := disk.Read(disk.Abs(".", given), config.MaxFileBytes)
	if err != nil {
		return nil, err
	}
	return schedule.ParseSteps(given, text.Clean(data))
}

func (f *jobFlags) applyDelivery(job *schedule.Job) error {
	d, to := &job.Delivery, slices.Concat(f.to, f.webhooks)
	for _, address := range f.webhooks {
		if err := new(config.URL).UnmarshalText([]byte(address)); err != nil {
			return usagef("--webhook: %w", err)
		}
	}
	plain := d.Plain
	switch {
	case f.noDeliver && (len(to) > 0 || f.announce):
		return usagef("--no-deliver leaves nowhere to send to")
	case f.noDeliver:
		*d = schedule.Delivery{Mode: schedule.Nowhere}
	case len(to) > 0:
		if f.announce && f.to == nil {
			to = append(to, "owner")
		}
		if len(f.to) == 1 && !strings.Contains(f.to[0], ":") {
			f.target.Channel = cmp.Or(f.target.Channel, d.Channel)
		}
		*d = schedule.DeliverTo(f.target, to...)
	case f.announce || f.target != (schedule.Target{}):
		d.Mode = schedule.Announce
		d.Channel = cmp.Or(f.target.Channel, d.Channel)
		d.Account = cmp.Or(f.target.Account, d.Account)
		d.Thread = cmp.Or(f.target.Thread, d.Thread)
	}
	d.Plain = plain
	return nil
}
