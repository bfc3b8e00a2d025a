package gateway

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"pinza/internal/agent"
	"pinza/internal/chat"
	"pinza/internal/disk"
	"pinza/internal/dispatch"
	"pinza/internal/model"
	"pinza/internal/schedule"
	"pinza/internal/skill"
	"pinza/internal/text"
	"pinza/internal/tool/files"
	"pinza/internal/tool/shell"
)

// jobHost implements schedule.Host.
type jobHost struct{ *Gateway }

func (h jobHost) Setup() *schedule.Setup { return h.live.Load().jobs() }

func (h jobHost) Check(job *schedule.Job, t schedule.Task) error {
	a, err := h.live.Load().Agent(job.Agent)
	if err != nil {
		return err
	}
	p := t.Payload
	if p.Model != "" {
		_, err = a.PickModel(p.Model)
	}
	if p.Thinking != "" {
		err = cmp.Or(err, new(model.Think).UnmarshalText([]byte(p.Thinking)))
	}
	if p.Kind == schedule.Skill && err == nil {
		_, err = invocation(a, p)
	}
	_, unreachable := h.addresses(job, t)
	return cmp.Or(err, unreachable)
}

// invocation finds the declared command that a payload names.
func invocation(a *agent.Agent, p schedule.Payload) (skill.Invocation, error) {
	in := skill.Invocation{Skill: a.Skills.Catalog().Known(p.Skill), Name: p.Command, Args: p.Args}
	if in.Skill == nil {
		return in, fmt.Errorf("there is no skill %q; `pinza skills list` shows them", p.Skill)
	}
	if !in.Skill.Eligible {
		return in, fmt.Errorf("the skill %s is not in use: %s", p.Skill, in.Skill.Reason)
	}
	names := slices.Sorted(maps.Keys(in.Skill.Commands))
	if in.Name == "" && len(names) == 1 {
		in.Name = names[0]
	}
	if !slices.Contains(names, in.Name) {
		return in, fmt.Errorf("name one of the commands that %s declares: %s", p.Skill, cmp.Or(strings.Join(names, ", "), "it has none"))
	}
	_, err := in.Argv()
	return in, err
}

// An attempt is work with what it runs on.
type attempt struct {
	jobHost
	schedule.Work
	now   *assembly
	agent *agent.Agent
}

func (h jobHost) Do(ctx context.Context, w schedule.Work) (result schedule.Result, err error) {
	a := attempt{jobHost: h, Work: w, now: h.current()}
	p := w.Payload
	switch p.Kind { // these need no agent
	case schedule.Say:
		return schedule.Result{Text: p.Text}, nil
	case schedule.Upkeep:
		return a.upkeep(ctx)
	}
	if a.agent, err = a.now.Agent(w.Job.Agent); err != nil {
		return result, err
	}
	switch {
	case p.Kind == schedule.Beat:
		return a.heartbeat(ctx)
	case p.Kind == schedule.Skill:
		in, err := invocation(a.agent, p)
		if err != nil {
			return result, err
		}
		return a.call(ctx, "skill_run", struct {
			Skill   string            `json:"skill"`
			Command string            `json:"command"`
			Args    map[string]string `json:"args,omitempty"`
		}{in.Skill.Name, in.Name, in.Args})
	case p.Kind == schedule.Command && (p.Sandbox || w.Job.By != nil):
		return a.confinedCommand(ctx)
	case p.Kind == schedule.Command:
		return a.ownCommand(ctx)
	}
	return a.turn(ctx, cmp.Or(p.Message, p.Text), nil)
}

func (h jobHost) Abandon(w schedule.Work) {
	if w.Payload.Kind == schedule.Command {
		shell.KillMarked(h.mark(w))
	}
}

func (h jobHost) mark(w schedule.Work) string { return w.Key + "@" + string(h.state) }

func (a attempt) upkeep(ctx context.Context) (result schedule.Result, err error) {
	ctx, cancel := context.WithTimeoutCause(ctx, a.Limit(), schedule.ErrTimeout)
	defer cancel()
	for _, b := range a.builtins(a.now) {
		if b.ID == a.Job.ID {
			if result.Text, err = b.Run(ctx); err != nil {
				err = cmp.Or(context.Cause(ctx), err)
			}
			result.Routine = err == nil
			return result, err
		}
	}
	return schedule.Result{Skipped: "it has been switched off"}, nil
}

func (a attempt) ownCommand(ctx context.Context) (result schedule.Result, err error) {
	if _, err := a.agent.Files.Files(); err != nil { // creates the workspace
		return result, err
	}
	s := a.now.settings
	sh := shell.Shell{Config: s.settingsOf(a.agent.ID).Tools.Exec, Env: s.doc.Env.All(), Processes: &a.processes, Bin: a.scriptBin}
	sh.Env["PINZA_STATE_DIR"], sh.Env["PINZA_JOB"] = string(a.state), a.Job.ID
	dir := disk.Abs(a.agent.Files.Dir, a.Payload.Dir)
	result.Text, err = sh.RunOwn(ctx, a.mark(a.Work), findingPinza(a.Payload.Argv), dir, a.Limit())
	if errors.Is(err, shell.ErrTimeout) {
		return result, schedule.ErrTimeout
	}
	if err != nil || a.Delivery.Targets() == nil {
		return result, err
	}
	if len(result.Text) > shell.MaxReplyBytes {
		return a.tooLong(result)
	}
	rest, media := dispatch.SplitMedia(result.Text)
	if media != nil || rest == "" {
		result.Text = rest
	}
	for _, source := range media {
		if file, err := a.attach(ctx, dir, source); err == nil {
			result.Files = append(result.Files, file)
		} else {
			result.Text += "\n\n⚠️ " + filepath.Base(source) + " could not be attached."
			a.log.Warn("a job's file was not attached", "job", a.Job.ID, "error", err)
		}
	}
	return result, nil
}

// tooLong fails a command whose output no chat would take, if it has anywhere to go.
func (a attempt) tooLong(result schedule.Result) (schedule.Result, error) {
	if addresses, _ := a.addresses(a.Job, a.Task); addresses == nil {
		return result, nil
	}
	return result, fmt.Errorf("it printed more than %d bytes, which is too much to send", shell.MaxReplyBytes)
}

// findingPinza puts Pinza's names back on the PATH that a login shell sets anew,
// where `openclaw` would be the old program.
func findingPinza(argv []string) []string {
	if n := len(argv); n > 2 && argv[n-2] == "-lc" && strings.HasSuffix(argv[n-3], "sh") {
		return append(argv[:n-1:n-1], `PATH="$PINZA_STATE_DIR/bin:$PATH"; `+argv[n-1])
	}
	return argv
}

func (a attempt) attach(ctx context.Context, dir, source string) (_ chat.Attachment, err error) {
	var data []byte
	if strings.HasPrefix(source, "https://") || strings.HasPrefix(source, "http://") {
		source, data, err = files.Download(ctx, a.agent.Reach.Web(), source)
	} else {
		data, err = disk.Read(disk.Abs(dir, source), files.MaxFileBytes)
	}
	if err != nil {
		return chat.Attachment{}, err
	}
	return a.media().SaveFile(source, data)
}

// confinedCommand is a call of exec, so that its policy, sandbox and approvals hold.
func (a attempt) confinedCommand(ctx context.Context) (schedule.Result, error) {
	result, err := a.call(ctx, "exec", struct {
		Command string  `json:"command"`
		Workdir string  `json:"workdir,omitempty"`
		Reply   bool    `json:"reply"`
		Timeout float64 `json:"timeoutSeconds"`
	}{a.Payload.Line(), a.Payload.Dir, true, a.Limit().Seconds() + 5})
	if strings.HasPrefix(result.Text, shell.NothingPrinted) {
		result.Text = ""
	}
	return result, err
}

func (a attempt) call(ctx context.Context, tool string, args any) (schedule.Result, error) {
	data, _ := json.Marshal(args)
	return a.turn(ctx, a.Payload.Gist(), &chat.Call{Name: tool, Args: string(data)})
}

// turn has the agent answer. The message's id is the attempt's, so after a
// restart it is the same turn, resumed or already answered.
func (a attempt) turn(ctx context.Context, words string, call *chat.Call) (schedule.Result, error) {
	ticket, err := a.Submit(a.message(words, call))
	if err != nil {
		return schedule.Result{}, err
	}
	reply, err := ticket.Wait(ctx, nil)
	result := schedule.Result{Text: schedule.WithoutAck(reply.Text), Files: reply.Files, Session: reply.Session, Sent: reply.Reason == dispatch.SentByItself}
	switch {
	case reply.Approval != "":
		return schedule.Result{Skipped: "it waits for the owner's approval, as " + reply.Approval}, nil
	case err != nil, reply.Outcome == chat.Answered, reply.Outcome == chat.Ignored:
		return result, err
	case reply.Reason == chat.JobOverBudget && a.Job.Schedule.Kind != schedule.At && a.Job.Origin != schedule.Hook: // it has other slots, and the owner knows
		return schedule.Result{Skipped: "the day's budget was used up", Routine: true}, nil
	case reply.Reason == chat.JobTimedOut:
		return schedule.Result{}, schedule.ErrTimeout
	}
	return schedule.Result{}, errors.New(cmp.Or(reply.Text, reply.Reason))
}

func (a attempt) message(words string, call *chat.Call) chat.Message {
	p := a.Payload
	job := &chat.Job{Name: a.Job.Name, Timeout: a.Limit(), Light: p.Light, Think: p.Thinking, Call: call}
	m := chat.Message{ID: a.Key, From: chat.Address{Channel: chat.Cron, Chat: a.Job.ID}, Text: words, Agent: a.agent.ID, Model: p.Model, Job: job,
		Sender: *cmp.Or(a.Job.By, &chat.Caller{ID: "owner", Owner: true})}
	m.Sender.Job = a.Job.ID
	m.Sender.Tools = cmp.Or(m.Sender.Tools, strings.Join(p.Tools, ","))
	switch named, isNamed := strings.CutPrefix(a.Session, "session:"); {
	case isNamed:
		m.Session = named
	case a.Session == "main", a.Session == "current", a.Session == "" && p.Kind == schedule.SystemEvent:
	case a.Job.Origin == schedule.Hook:
		m.Session = "hook:" + a.Key
	default:
		m.Session = strings.TrimSuffix("cron:"+a.Job.ID+":"+a.Name, ":")
		job.Fresh = true
	}
	if a.Job.Origin == schedule.Hook {
		m.Post.Forward = "webhook"
	}
	addresses, _ := a.addresses(a.Job, a.Task)
	owners := append(a.ownerAddresses(), chat.Address{Channel: chat.Terminal})
	for _, to := range addresses {
		m.Shared = m.Shared || !slices.Contains(owners, to)
		if job.To.Channel == "" && isChat(to) {
			job.To = to
		}
	}
	return m
}

func (a attempt) heartbeat(ctx context.Context) (result schedule.Result, err error) {
	config := a.now.settings.settingsOf(a.agent.ID).Heartbeat
	if !config.Awake(time.Now(), a.agent.Config.Timezone.Location()) {
		return schedule.Result{Skipped: "outside its active hours", Routine: true}, nil
	}
	file, err := disk.Read(filepath.Join(a.agent.Files.Dir, "HEARTBEAT.md"), 1<<20)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return result, err
	}
	list := schedule.ReadChecklist(text.Clean(file))
	if !list.Responder && list.Text == "" {
		return schedule.Result{Skipped: "HEARTBEAT.md lists nothing", Routine: true}, nil
	}
	var unruled error
	if list.Responder {
		_, unruled = a.catchUpRules(ctx, RulesRequest{Agent: a.agent.ID})
	}
	if list.Text == "" {
		return schedule.Result{Routine: unruled == nil}, unruled
	}
	if unruled != nil {
		a.log.Warn("the auto-responder failed in a heartbeat", "error", unruled)
	}
	return a.turn(ctx, config.Message(list.Text), nil)
}
