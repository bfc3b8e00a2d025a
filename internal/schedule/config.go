package schedule

import (
	"cmp"
	"errors"
	"fmt"
	"strings"
	"time"

	"pinza/internal/config"
	"pinza/internal/json5"
)

// Config is the `cron` block.
type Config struct {
	Enabled *bool `key:"enabled"` // nil: true
	// MaxRuns is how many steps may run at once. 0: 32
	MaxRuns      int           `key:"maxConcurrentRuns" min:"1" max:"1000"`
	WebhookToken config.Secret `key:"webhookToken"`
	// AllowNested lets a job's turn make and change jobs.
	AllowNested bool        `key:"allowNested"`
	Jobs        *json5.Node `key:"jobs"` // by id; see DecodeJobs
}

// inherited is what a job or a group of steps hands down to its steps.
type inherited struct {
	Timeout Duration `key:"timeout"`
	Retries int      `key:"retries" min:"0" max:"10"`
	OnError string   `key:"onError" enum:"stop,continue"`
	Once    bool     `key:"once"`
	Dir     string   `key:"cwd"`
	Sandbox bool     `key:"sandbox"`
	Model   string   `key:"model"`
	Think   string   `key:"thinking"`
	Light   bool     `key:"lightContext"`
	Tools   []string `key:"tools"`
	Session string   `key:"session"`
	To      []string `key:"to"`
	Channel string   `key:"channel"`
	Account string   `key:"account"`
	Plain   bool     `key:"plain"`
}

// A spelt is a step, or a job's own work, as a file has it.
type spelt struct {
	inherited
	Name    string            `key:"name"`
	Run     *json5.Node       `key:"run"` // a line of shell, or a list of arguments
	Message string            `key:"message"`
	Event   string            `key:"systemEvent"`
	Text    string            `key:"text"`
	Skill   string            `key:"skill"`
	Command string            `key:"command"`
	Args    map[string]string `key:"args"`
}

// DecodeJobs reads jobs and pipelines from an object that has them by id.
func DecodeJobs(doc *config.Document, n *json5.Node, key string) (jobs []Job, err error) {
	if n == nil {
		return nil, nil
	}
	if n.Kind != json5.Object {
		return nil, n.Errorf("%s: expected an object with a job for each id, found %s", key, n.Kind)
	}
	for _, m := range n.Members {
		job, fault := decodeJob(doc, m, key+"."+m.Key)
		jobs, err = append(jobs, job), errors.Join(err, fault)
	}
	return jobs, err
}

func decodeJob(doc *config.Document, m json5.Member, key string) (job Job, err error) {
	var in struct {
		spelt
		When
		Description string      `key:"description"`
		Agent       string      `key:"agent"`
		Enabled     *bool       `key:"enabled"`
		Steps       *json5.Node `key:"steps"`
	}
	if err := doc.Decode(m.Value, key, &in); err != nil {
		return job, err
	}
	job = Job{ID: m.Key, Name: cmp.Or(in.Name, m.Key), Description: in.Description, Agent: in.Agent,
		Enabled: in.Enabled == nil || *in.Enabled, Origin: File, Keep: true}
	if in.Steps == nil && in.To == nil && in.Channel+in.Account != "" {
		in.To = []string{"owner"}
	}
	job.Task, err = in.task()
	if in.Steps != nil && err == nil {
		if job.Steps, err = decodeSteps(doc, in.Steps, key+".steps", in.inherited); err != nil {
			return job, err
		}
	}
	if err == nil {
		job.Schedule, err = in.Schedule()
	}
	if err == nil {
		err = job.Validate()
	}
	if err != nil {
		return job, m.Value.Errorf("%s: %v", key, err)
	}
	return job, nil
}

func checkID(id string) error {
	if id == "" || len(id) > MaxNameChars || strings.ContainsAny(id, " \t\n:") {
		return fmt.Errorf("a job's id has up to %d bytes, and no space or colon", MaxNameChars)
	}
	return nil
}

// ParseSteps reads a list of steps as a pipelines file spells it.
func ParseSteps(file, source string) ([]Step, error) {
	n, err := json5.Parse(file, source)
	if err != nil {
		return nil, err
	}
	if n == nil {
		return nil, fmt.Errorf("%s is empty", file)
	}
	var doc config.Document
	steps, err := decodeSteps(&doc, n, "steps", inherited{})
	if len(doc.Warnings) > 0 {
		err = errors.Join(err, errors.New(strings.Join(doc.Warnings, "\n")))
	}
	return steps, err
}

func decodeSteps(doc *config.Document, list *json5.Node, key string, defaults inherited) (steps []Step, err error) {
	if list.Kind != json5.Array || len(list.Items) == 0 {
		return nil, list.Errorf("%s: expected a list of steps", key)
	}
	for i, item := range list.Items {
		more, fault := decodeStep(doc, item, fmt.Sprintf("%s[%d]", key, i), defaults)
		steps, err = append(steps, more...), errors.Join(err, fault)
	}
	return steps, err
}

// decodeStep returns one step, or those of a parallel group.
func decodeStep(doc *config.Document, n *json5.Node, key string, defaults inherited) ([]Step, error) {
	var in struct {
		spelt
		Parallel *json5.Node `key:"parallel"`
	}
	in.inherited = defaults
	if err := doc.Decode(n, key, &in); err != nil {
		return nil, err
	}
	task, err := in.task()
	switch {
	case err == nil && in.Parallel == nil:
		err = task.check()
	case err == nil && task.Payload.Kind != "":
		err = errors.New("a parallel group has no work of its own")
	case err == nil:
		steps, err := decodeSteps(doc, in.Parallel, key+".parallel", in.inherited)
		for i := range steps {
			steps[i].Parallel = i > 0
		}
		return steps, err
	}
	if err != nil {
		return nil, n.Errorf("%s: %v", key, err)
	}
	return []Step{{Name: in.Name, Task: task, Continue: in.OnError == "continue", Once: in.Once}}, nil
}

func (in spelt) task() (Task, error) {
	t := Task{Session: in.Session, Timeout: time.Duration(in.Timeout).Seconds(), Retries: in.Retries}
	if in.To != nil {
		t.Delivery = DeliverTo(Target{Channel: in.Channel, Account: in.Account}, in.To...)
	}
	t.Delivery.Plain = in.Plain
	var given []Payload
	if in.Run != nil {
		p := ShellLine(in.Run.Scalar())
		if in.Run.Kind == json5.Array {
			p.Argv = nil
			for _, arg := range in.Run.Items {
				p.Argv = append(p.Argv, arg.Scalar())
			}
		}
		p.Dir, p.Sandbox = in.Dir, in.Sandbox
		given = append(given, p)
	}
	for _, p := range []Payload{
		{Kind: AgentTurn, Message: in.Message, Model: in.Model, Thinking: in.Think, Light: in.Light, Tools: in.Tools},
		{Kind: SystemEvent, Text: in.Event},
		{Kind: Say, Text: in.Text},
		{Kind: Skill, Skill: in.Skill, Command: in.Command, Args: in.Args},
	} {
		if p.Message+p.Text+p.Skill != "" {
			given = append(given, p)
		}
	}
	switch {
	case in.Command != "" && in.Skill == "":
		return t, errors.New("command names one of a skill's; a line of shell goes in run")
	case len(given) > 1:
		return t, errors.New("give only one of run, message, systemEvent, text and skill")
	case given != nil:
		t.Payload = given[0]
	}
	return t, nil
}
