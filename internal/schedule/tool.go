package schedule

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"pinza/internal/chat"
	"pinza/internal/lang"
	"pinza/internal/tool"
)

// maxGuestJobs is how many jobs someone who is not the owner may have.
const maxGuestJobs = 20

type toolArgs struct {
	When
	Action, ID, Name, To   string
	Text, Message, Command string
}

// Tool returns the tool with which an agent manages jobs. What it makes has the
// rights of its caller, and its commands run as exec's do.
// maySend reports whether a caller may write to chats other than their own.
func Tool(agent string, scheduler func() *Scheduler, maySend func(chat.Caller) bool) *tool.Tool {
	return &tool.Tool{
		Name: "cron", Group: "automation", Rare: true,
		Description: "Set a reminder, or schedule a task for later or to repeat; list or cancel them. To add, give one of at, every, cron and one of text, message, command.",
		Schema: `{"type":"object","properties":{
			"action":{"type":"string","enum":["add","list","update","remove","enable","disable","runs"]},
			"at":{"type":"string","description":"Once: 20m, 18:30, fri 09:00 or 2027-03-14T09:00"},
			"every":{"type":"string","description":"Such as 2h"},
			"cron":{"type":"string","description":"Such as 0 9 * * 1-5"},
			"text":{"type":"string","description":"A reminder, sent as it is"},
			"message":{"type":"string","description":"A task for you to do then"},
			"command":{"type":"string","description":"A shell command whose output is sent"},
			"name":{"type":"string"},
			"tz":{"type":"string"},
			"to":{"type":"string","description":"Default: this chat"},
			"id":{"type":"string"}
		}}`,
		Aliases: map[string]string{"jobId": "id", "expr": "cron", "time": "at", "in": "at", "timezone": "tz", "reminder": "text", "prompt": "message"},
		Run: tool.Typed(func(ctx context.Context, scope *tool.Scope, a toolArgs) tool.Result {
			if a.To != "" && (strings.Contains(a.To, "://") || !maySend(scope.Caller)) {
				return tool.Errorf("from here a job can only send to this chat; leave out to.")
			}
			if need := a.need(); need != nil && scope.Stance().Wary && !scope.Approves(need) {
				return need.Result()
			}
			report, err := toolCall{scheduler(), a, agent, scope}.run(ctx)
			if err != nil {
				return tool.Errorf("%v.", err)
			}
			return tool.Result{Text: report}
		}),
	}
}

var afterOutsideText = lang.Phrase{
	EN: "it would change what is scheduled, after reading text from outside",
	ES: "cambiaría las tareas programadas después de leer texto externo",
	ZH: "在读取外部文本后更改定时任务",
}

// need returns what the owner must approve if outside text may be behind the
// call. A job would act later, when nothing marks it as a stranger's idea.
func (a toolArgs) need() *tool.Need {
	action := cmp.Or(a.Action, "add")
	if action == "list" || action == "status" || action == "runs" || action == "add" && a.At != "" && a.Message+a.Command+a.To == "" {
		return nil
	}
	words := []string{"cron", action, a.ID, a.Name, a.At, a.Every, a.Cron, a.TZ, a.To, a.Text, a.Message, a.Command}
	return &tool.Need{Shown: strings.Join(slices.DeleteFunc(words, func(w string) bool { return w == "" }), " "), Why: afterOutsideText}
}

type toolCall struct {
	*Scheduler
	toolArgs
	agent string
	scope *tool.Scope
}

func (c toolCall) run(ctx context.Context) (string, error) {
	action := cmp.Or(c.Action, "add")
	switch {
	case action == "list" || action == "status":
		return c.list(ctx)
	case c.scope.Turn != nil && c.scope.Turn.Asked().Spawn != nil && action != "runs": // a job would outlive its caller's limits
		return "", errors.New("a sub-agent cannot make or change jobs. Say in your result what should be scheduled")
	case c.scope.Caller.Job != "" && action != "runs" && !c.host.Setup().AllowNested:
		return "", errors.New("this is a job firing, which cannot make or change jobs. Do what it asks now")
	case action == "add":
		return c.add(ctx)
	}
	e, err := c.Get(cmp.Or(c.ID, c.Name))
	if err != nil || !c.scope.Caller.Owner && (e.By == nil || e.By.ID != c.scope.Caller.ID) {
		return "", errors.New("give the id of one of the jobs that action list shows")
	}
	switch action {
	case "remove":
		_, err = c.Remove(e.ID)
		return "Removed " + e.Name + ".", err
	case "enable", "disable":
		return c.describe(c.Enable(e.ID, action == "enable"))
	case "update":
		if err := c.fill(&e.Job); err != nil {
			return "", err
		}
		return c.describe(c.Edit(e.Job))
	case "runs":
		return c.runs(ctx, e.ID)
	}
	return "", errors.New("action is one of add, list, update, remove, enable, disable, runs")
}

func (c toolCall) own(ctx context.Context) ([]Entry, error) {
	f := Filter{Limit: 100}
	if !c.scope.Caller.Owner {
		f.By = cmp.Or(c.scope.Caller.ID, "?")
	}
	return c.List(ctx, f)
}

func (c toolCall) add(ctx context.Context) (string, error) {
	own, err := c.own(ctx)
	if err != nil {
		return "", err
	}
	if !c.scope.Caller.Owner && len(own) >= maxGuestJobs {
		return "", fmt.Errorf("one person may have %d jobs; remove one first", maxGuestJobs)
	}
	job := Job{Enabled: true, Agent: c.agent}
	if here := c.here(); here.Remote() {
		job.Delivery.Target = Target{Channel: here.Channel, Account: here.Account, To: here.Chat, Thread: here.Thread}
	}
	if err := c.fill(&job); err != nil {
		return "", err
	}
	return c.describe(c.Add(job))
}

func (c toolCall) here() chat.Address {
	if c.scope.Chat == nil {
		return chat.Address{Channel: chat.Terminal}
	}
	return c.scope.Chat.Address()
}

// fill lays the arguments over a job. Whatever a model has touched has its
// caller's rights from then on, even if the owner wrote the job.
func (c toolCall) fill(job *Job) (err error) {
	by := c.scope.Caller
	by.Job = ""
	if job.Steps != nil {
		return errors.New("a pipeline is changed with `pinza cron edit`")
	}
	job.By, job.Name = &by, cmp.Or(c.Name, job.Name)
	if c.At+c.Every+c.Cron != "" || job.Schedule.Kind == "" {
		c.TZ = cmp.Or(c.TZ, job.Schedule.TZ)
		job.Schedule, err = c.Schedule()
	} else if c.TZ != "" {
		job.Schedule.TZ = c.TZ
	}
	switch {
	case c.Command != "":
		job.Payload = ShellLine(c.Command)
	case c.Message != "":
		job.Payload = Payload{Kind: AgentTurn, Message: c.Message}
	case c.Text != "":
		job.Payload = Payload{Kind: Say, Text: c.Text}
	}
	if c.To != "" {
		job.Delivery = DeliverTo(Target{}, c.To)
	}
	return err
}

func (c toolCall) describe(e Entry, err error) (string, error) {
	zone, _ := e.Schedule.Zone(c.host.Setup().Zone)
	next := "It is off."
	if !e.Next.IsZero() {
		next = "Next: " + e.Next.In(zone).Format("Monday 2006-01-02 15:04 MST") + "."
	}
	if !c.isStarted() && e.Enabled {
		next += " It fires only while `pinza gateway` runs, which it does not now."
	}
	return fmt.Sprintf("Job %s, %q, %s. %s", e.ID, e.Name, e.Schedule, next), err
}

func (c toolCall) list(ctx context.Context) (string, error) {
	own, err := c.own(ctx)
	var lines []string
	for _, e := range own {
		line, _ := c.describe(e, nil)
		lines = append(lines, line)
	}
	return cmp.Or(strings.Join(lines, "\n"), "Nothing is scheduled."), err
}

func (c toolCall) runs(ctx context.Context, id string) (string, error) {
	runs, err := c.Runs(ctx, RunFilter{Job: id, Limit: 10})
	lines := []string{fmt.Sprintf("The last %d runs:", len(runs))}
	for _, r := range runs {
		lines = append(lines, fmt.Sprintf("%s: %s, delivery %s. %s", r.Slot.In(c.host.Setup().Zone).Format(time.DateTime), r.Status, r.Delivery, r.Reason))
	}
	return strings.Join(lines, "\n"), err
}
