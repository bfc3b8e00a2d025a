// Package schedule runs the work that the clock starts: jobs, their pipelines
// and heartbeats. The database is the whole of its state. A slot is claimed
// there before anything runs, and a step's result commits together with the
// letters that deliver it.
package schedule

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"
	"time"

	"pinza/internal/chat"
	"pinza/internal/config"
	"pinza/internal/text"
)

// Limits on a job.
const (
	MaxSteps       = 100
	MaxTargets     = 100
	MaxRetries     = 10
	MaxNameChars   = 100
	maxTextBytes   = 256 << 10
	defaultTimeout = 30 * time.Minute
	// NoTimeout, in seconds, is what OpenClaw's timeout of 0 comes to.
	NoTimeout = float64(maxDuration / time.Second)
)

// An Origin is who keeps a job's definition.
type Origin string

// Where jobs come from. The last two are declared: only their source changes them.
const (
	Added   Origin = ""
	Hook    Origin = "webhook"
	File    Origin = "config"
	Builtin Origin = "builtin"
)

// A Job is a task, or a list of steps, with a schedule. Its JSON is OpenClaw's,
// and the format in which it is stored.
type Job struct {
	ID          string   `json:"id"`
	Name        string   `json:"name"`
	Description string   `json:"description,omitempty"`
	Enabled     bool     `json:"enabled"`
	Agent       string   `json:"agentId,omitempty"` // empty: the default one
	Schedule    Schedule `json:"schedule"`
	Keep        bool     `json:"keepAfterRun,omitempty"` // a one-shot is else removed once it succeeds
	Origin      Origin   `json:"origin,omitempty"`
	// By is whom a model made the job for, and whose rights it has. If nil, the
	// owner wrote it, and its commands run unconfined.
	By *chat.Caller `json:"by,omitempty"`

	Task
	Steps []Step `json:"steps,omitempty"` // in place of Task
}

// A Task is one piece of work, and where its output goes.
type Task struct {
	Payload  Payload  `json:"payload,omitzero"`
	Delivery Delivery `json:"delivery,omitzero"`
	Session  string   `json:"sessionTarget,omitempty"` // main, isolated or session:NAME
	Timeout  float64  `json:"timeoutSeconds,omitempty"`
	Retries  int      `json:"retries,omitempty"`
}

// A Step is a task in a pipeline.
type Step struct {
	Name string `json:"name"`
	Task
	Parallel bool `json:"parallel,omitempty"`        // it starts together with the step before it
	Continue bool `json:"continueOnError,omitempty"` // its failure does not stop the steps after it
	Once     bool `json:"once,omitempty"`            // if a restart cuts it off, it is not run again
}

// The kinds of payload.
const (
	AgentTurn   = "agentTurn"
	SystemEvent = "systemEvent" // a turn in the main session
	Command     = "command"
	Skill       = "skill"
	Say         = "text" // sent as it is
	Beat        = "heartbeat"
	Upkeep      = "builtin"
)

// A Payload is what a task does.
type Payload struct {
	Kind string `json:"kind"`
	Text string `json:"text,omitempty"`

	Message  string   `json:"message,omitempty"`
	Model    string   `json:"model,omitempty"`
	Thinking string   `json:"thinking,omitempty"`
	Light    bool     `json:"lightContext,omitempty"`
	Tools    []string `json:"toolsAllow,omitempty"` // empty: all of the agent's

	Argv    []string `json:"argv,omitempty"`
	Dir     string   `json:"cwd,omitempty"`
	Sandbox bool     `json:"sandbox,omitempty"` // it runs as a model's command would

	Skill   string            `json:"skill,omitempty"`
	Command string            `json:"command,omitempty"`
	Args    map[string]string `json:"args,omitempty"`
}

// ShellLine returns the payload that runs a line of shell.
func ShellLine(line string) Payload { return Payload{Kind: Command, Argv: []string{"sh", "-c", line}} }

// Line returns a command as a shell would take it.
func (p Payload) Line() string {
	if len(p.Argv) == 3 && p.Argv[0] == "sh" && (p.Argv[1] == "-c" || p.Argv[1] == "-lc") {
		return p.Argv[2]
	}
	quoted := make([]string, len(p.Argv))
	for i, arg := range p.Argv {
		quoted[i] = "'" + strings.ReplaceAll(arg, "'", `'\''`) + "'"
	}
	return strings.Join(quoted, " ")
}

// Gist says in a line what the payload does.
func (p Payload) Gist() string {
	return text.Line(cmp.Or(p.Message, p.Text, p.Line(), strings.TrimSpace(p.Skill+" "+p.Command), p.Kind), 60)
}

// The modes of delivery.
const (
	Announce = "announce"
	Webhook  = "webhook"
	Nowhere  = "none"
)

// A Delivery is where a task's output goes. With no mode and no target, that is
// to the owner for a job, and nowhere for a step.
type Delivery struct {
	Mode string `json:"mode,omitempty"`
	Target
	Also  []Target `json:"also,omitempty"`
	Plain bool     `json:"plain,omitempty"` // the output is not Markdown
}

// A Target is a chat or a URL. With no To, it is the owner.
type Target struct {
	Channel string `json:"channel,omitempty"`
	Account string `json:"accountId,omitempty"`
	To      string `json:"to,omitempty"`
	Thread  string `json:"threadId,omitempty"`
}

// IsURL reports whether the target is a webhook.
func (t Target) IsURL() bool { return strings.Contains(t.To, "://") }

// DeliverTo returns a delivery to each of to, where like gives the rest of a
// chat's address. "owner" is the owner, and "none" is nowhere.
func DeliverTo(like Target, to ...string) Delivery {
	if slices.Equal(to, []string{Nowhere}) {
		return Delivery{Mode: Nowhere}
	}
	d := Delivery{Mode: Announce, Target: like}
	for i, each := range to {
		t := like
		if t.To = strings.TrimSpace(each); t.To == "owner" {
			t.To = ""
		} else if t.IsURL() {
			t = Target{To: t.To}
		}
		if i == 0 {
			d.Target = t
		} else {
			d.Also = append(d.Also, t)
		}
	}
	return d
}

// Targets returns where a step's output goes.
func (d Delivery) Targets() []Target {
	if d.Mode == Nowhere || d.Mode == "" && d.Target == (Target{}) {
		return nil
	}
	return append([]Target{d.Target}, d.Also...)
}

// Plan returns the job's steps. A plain job is one that has no name.
func (j *Job) Plan() []Step {
	if j.Steps != nil {
		return j.Steps
	}
	// A turn is resumed from its transcript, but nobody knows how far a command came.
	step := Step{Task: j.Task, Once: j.Payload.Kind == Command && j.Retries == 0}
	step.Delivery.Mode = cmp.Or(step.Delivery.Mode, Announce)
	return []Step{step}
}

// gist names a job that was given no name.
func (j *Job) gist() string {
	if len(j.Steps) > 0 {
		return j.Steps[0].Name
	}
	return j.Payload.Gist()
}

func (j *Job) declared() bool { return j.Origin == File || j.Origin == Builtin }

// Limit returns how long one attempt at the task may take.
func (t Task) Limit() time.Duration {
	return cmp.Or(time.Duration(t.Timeout*float64(time.Second)), defaultTimeout)
}

// Validate finds what is wrong with the job whatever the configuration and the time.
func (j *Job) Validate() error {
	trial := j.Schedule
	return cmp.Or(checkID(j.ID), trial.settle(time.Now(), time.UTC), j.check())
}

// check finds what is wrong with the job's work.
func (j *Job) check() error {
	switch {
	case text.Len(j.Name) > MaxNameChars:
		return fmt.Errorf("a job's name has %d characters at most", MaxNameChars)
	case j.Steps == nil:
		return j.Task.check()
	case j.Payload.Kind != "":
		return errors.New("a job has either steps or a payload of its own")
	case len(j.Steps) == 0 || len(j.Steps) > MaxSteps:
		return fmt.Errorf("a pipeline has from 1 to %d steps", MaxSteps)
	}
	for i, step := range j.Steps {
		if step.Name == "" || len(step.Name) > MaxNameChars || slices.ContainsFunc(j.Steps[:i], func(s Step) bool { return s.Name == step.Name }) {
			return fmt.Errorf("step %d needs a short name of its own", i+1)
		}
		if err := step.check(); err != nil {
			return fmt.Errorf("step %s: %w", step.Name, err)
		}
	}
	return nil
}

func (t Task) check() error {
	p := t.Payload
	work := map[string]string{AgentTurn: p.Message, SystemEvent: p.Text, Say: p.Text, Command: p.Line(), Skill: p.Skill, Beat: Beat, Upkeep: Upkeep}[p.Kind]
	switch {
	case strings.TrimSpace(work) == "":
		return errors.New("there is nothing to do: give a message, a system event, a text, a command or a skill")
	case len(work) > maxTextBytes:
		return fmt.Errorf("its text has %d bytes, and the limit is %d", len(work), maxTextBytes)
	case t.Timeout < 0 || t.Timeout > maxDuration.Seconds() || math.IsNaN(t.Timeout):
		return errors.New("the timeout is from 0 seconds to ten years")
	case t.Retries < 0 || t.Retries > MaxRetries:
		return fmt.Errorf("retries are from 0 to %d", MaxRetries)
	case !slices.Contains([]string{"", "main", "isolated", "current"}, t.Session) && !strings.HasPrefix(t.Session, "session:"):
		return fmt.Errorf("the session %q is not main, isolated or session:NAME", t.Session)
	}
	return t.Delivery.check()
}

func (d Delivery) check() error {
	if !slices.Contains([]string{"", Announce, Webhook, Nowhere}, d.Mode) {
		return fmt.Errorf("the delivery's mode %q is not announce, webhook or none", d.Mode)
	}
	if len(d.Also) >= MaxTargets {
		return fmt.Errorf("output goes to %d places at most", MaxTargets)
	}
	for i, t := range d.Targets() {
		if err := new(config.URL).UnmarshalText([]byte(t.To)); err != nil && (t.IsURL() || i == 0 && d.Mode == Webhook) {
			return err
		}
	}
	return nil
}
