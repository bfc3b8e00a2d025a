package openclaw

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"pinza/internal/json5"
	"pinza/internal/schedule"
	"pinza/internal/store"
	"pinza/internal/text"
)

// A job is OpenClaw's, with the spellings of older releases.
type job struct {
	ID, JobID, Name, Description string
	DeclarationKey, AgentID      string
	Enabled, DeleteAfterRun      *bool
	SessionTarget, SessionKey    string
	Trigger                      any
	Pacing, FailureAlert         any
	Schedule                     struct {
		schedule.Schedule
		AtMs int64
	}
	Payload struct {
		schedule.Payload
		TimeoutSeconds    *float64
		Fallbacks         any
		Env               map[string]string
		Input             string
		Deliver           *bool
		Channel, Provider string
		To                json5.Loose
	}
	Delivery *struct {
		Mode, Channel, AccountID string
		To, ThreadID             json5.Loose
		FailureDestination       any
	}
}

// isOwn reports whether OpenClaw made the job for its own upkeep.
func (j *job) isOwn() bool {
	family, _, _ := strings.Cut(j.DeclarationKey, ":")
	return j.Payload.Kind == schedule.Beat || family == "memory-core" || family == "skill-collection-review" ||
		strings.HasPrefix(j.Payload.Message+j.Payload.Text, "__openclaw_")
}

func (im *Import) readJobs(ctx context.Context) error {
	stored, err := im.shared.texts(ctx, "cron_jobs", `SELECT json_set(job_json, '$.enabled', json(iif(enabled, 'true', 'false'))) FROM cron_jobs`)
	if len(stored) == 0 {
		var file struct{ Jobs []json.RawMessage }
		im.readJSON("cron/jobs.json", &file)
		for _, raw := range file.Jobs {
			stored = append(stored, string(raw))
		}
	}
	for _, src := range stored {
		var j job
		var converted schedule.Job
		fault := json.Unmarshal([]byte(src), &j)
		if j.isOwn() {
			continue
		}
		if fault == nil {
			converted, fault = im.convert(&j)
		}
		if fault != nil {
			im.Report.Notef(Left, "Make it again with `pinza cron add`.", "The job %q: %v.", cmp.Or(j.Name, j.ID), fault)
			continue
		}
		im.jobs = append(im.jobs, converted)
		if lost := j.lost(); lost != nil {
			im.Report.Notef(Left, "It runs on its plain schedule, with its agent's fallbacks, and you hear of its failures.",
				"Of the job %q: %s.", cmp.Or(j.Name, j.ID), strings.Join(lost, ", "))
		}
	}
	return err
}

// lost names the job's settings that Pinza has no counterpart for.
func (j *job) lost() (names []string) {
	settings := map[string]any{"pacing": j.Pacing, "failureAlert": j.FailureAlert, "fallbacks": j.Payload.Fallbacks}
	if j.Delivery != nil {
		settings["failureDestination"] = j.Delivery.FailureDestination
	}
	for _, name := range slices.Sorted(maps.Keys(settings)) {
		if settings[name] != nil {
			names = append(names, name)
		}
	}
	return names
}

func (im *Import) convert(j *job) (out schedule.Job, err error) {
	out = schedule.Job{
		ID: cmp.Or(j.ID, j.JobID), Name: text.Line(j.Name, schedule.MaxNameChars), Description: j.Description, Agent: j.AgentID,
		Enabled:  j.Enabled == nil || *j.Enabled,
		Keep:     j.DeleteAfterRun != nil && !*j.DeleteAfterRun,
		Schedule: j.Schedule.Schedule,
		Task:     schedule.Task{Payload: im.payload(j), Delivery: j.delivery(), Session: j.SessionTarget},
	}
	switch {
	case out.ID == "":
		return out, errors.New("it has no id")
	case j.Trigger != nil:
		return out, errors.New("it has a trigger script, which Pinza does not run")
	case !slices.Contains([]string{schedule.At, schedule.Every, schedule.Cron}, out.Schedule.Kind):
		return out, fmt.Errorf("its schedule is of the kind %q, and Pinza has at, every and cron", out.Schedule.Kind)
	case !slices.Contains([]string{schedule.AgentTurn, schedule.SystemEvent, schedule.Command}, out.Payload.Kind):
		return out, fmt.Errorf("its payload is of the kind %q, which Pinza does not run", out.Payload.Kind)
	case !out.Delivery.IsURL() && !slices.Contains([]string{"", "telegram", "whatsapp"}, strings.ToLower(out.Delivery.Channel)):
		return out, fmt.Errorf("it sends to %s, and Pinza has Telegram and WhatsApp", out.Delivery.Channel)
	}
	if seconds := j.Payload.TimeoutSeconds; seconds != nil {
		out.Timeout = cmp.Or(*seconds, schedule.NoTimeout)
	}
	if out.Session == "current" && j.SessionKey != "" {
		out.Session = "session:" + j.SessionKey
	}
	if j.Schedule.AtMs != 0 {
		out.Schedule.At = time.UnixMilli(j.Schedule.AtMs).UTC().Format(time.RFC3339)
	}
	if out.Schedule.Kind == schedule.At {
		out.Schedule.TZ = cmp.Or(out.Schedule.TZ, "UTC")
	} else if out.Schedule.Kind == schedule.Cron && out.Schedule.TZ == "" && im.config.Root.Get("agents", "defaults", "userTimezone") != nil {
		out.Schedule.TZ = "Local" // OpenClaw goes by the host's clock, and Pinza would by the owner's
	}
	return out, out.Validate() // here, so that a dry run tells of it too
}

func (im *Import) payload(j *job) schedule.Payload {
	p := j.Payload.Payload
	p.Message = im.paths.mend(p.Message)
	p.Text = im.paths.mend(p.Text)
	p.Dir = im.paths.mend(p.Dir)
	if slices.Contains(p.Tools, "*") {
		p.Tools = nil
	} else if p.Tools != nil && len(p.Tools) == 0 {
		p.Tools = []string{"none"} // to Pinza an empty list is all of them
	}
	if j.Payload.Input != "" {
		p.Argv = append([]string{"sh", "-c", `printf %s "$0" | "$@"`, j.Payload.Input}, p.Argv...)
	}
	if env := j.Payload.Env; len(env) > 0 {
		setting := []string{"env"}
		for _, name := range slices.Sorted(maps.Keys(env)) {
			setting = append(setting, name+"="+env[name])
		}
		p.Argv = append(setting, p.Argv...)
	}
	for i, arg := range p.Argv {
		p.Argv[i] = im.paths.mend(arg)
	}
	im.noteOutsiders(p.Message + " " + p.Text + " " + strings.Join(p.Argv, " "))
	return p
}

func (j *job) delivery() (d schedule.Delivery) {
	if to, old := j.Delivery, j.Payload; to != nil {
		d.Mode = to.Mode
		d.Target = schedule.Target{Channel: to.Channel, Account: to.AccountID, To: string(to.To), Thread: string(to.ThreadID)}
	} else if old.Deliver != nil && !*old.Deliver {
		d.Mode = schedule.Nowhere
	} else {
		d.Target = schedule.Target{Channel: cmp.Or(old.Channel, old.Provider), To: string(old.To)}
	}
	switch {
	case j.Payload.Kind == schedule.SystemEvent && d.Mode == schedule.Nowhere: // its answer went out with the heartbeat's
		return schedule.Delivery{}
	case d.Mode == schedule.Nowhere:
		return schedule.Delivery{Mode: d.Mode}
	case d.Mode == "deliver":
		d.Mode = schedule.Announce
	}
	if d.Channel == "last" {
		d.Channel = ""
	}
	return d
}

// addJobs starts each job from now: what OpenClaw missed is not made up for.
func (im *Import) addJobs(_ context.Context, home Home) error {
	for _, j := range im.jobs {
		next, _ := j.Schedule.Next(time.Now(), time.UTC, 1)
		missed := j.Enabled && j.Schedule.Kind == schedule.At && len(next) == 0 && !im.ledger.has(kindJobs, j.ID)
		if missed {
			j.Enabled = false
			im.Report.Notef(ToDo, "`pinza cron run "+j.ID+"` runs it.", "The job %q was due at %s, so it comes over switched off.", j.Name, j.Schedule.At)
		}
		err := im.once(kindJobs, j.ID, func() error { return home.AddJob(j) })
		if store.IsFault(err) {
			return err
		}
		if err != nil {
			im.Report.Notef(Left, "Mend that, and import again.", "The job %q: %v.", j.Name, err)
		}
	}
	return nil
}

// readChecklists finds what each agent's heartbeat works through.
func (im *Import) readChecklists(ctx context.Context) error {
	im.scratch = map[string]string{}
	return im.shared.each(ctx, "cron_job_scratch", func(row store.Row) error {
		var agent, list string
		err := row.Scan(&agent, &list)
		im.scratch[agent] = list
		return err
	}, `SELECT coalesce(job_json ->> 'agentId', 'main'), content FROM cron_job_scratch JOIN cron_jobs USING (store_key, job_id)
		WHERE payload_kind = 'heartbeat' AND content != ''`)
}

func (im *Import) placeChecklist(agent, workspace string) error {
	list := im.scratch[agent]
	if list == "" {
		return nil
	}
	// It has its own line in the ledger, as it may replace a file that OpenClaw no longer reads.
	f := file{data: []byte(im.paths.mend(list)), mode: 0o644}
	return im.placeAs("checklist:"+agent, kindFiles, filepath.Join(workspace, "HEARTBEAT.md"), f)
}
