package delegate

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"pinza/internal/chat"
	"pinza/internal/config"
	"pinza/internal/session"
	"pinza/internal/text"
	"pinza/internal/tool"
)

// A Lead is one agent's use of the crew.
type Lead struct {
	*Crew
	Config
	Agent  string
	Agents []string // all that there are
	// CodingTool names the tool that runs a coding agent.
	CodingTool string
}

// reaches returns the agents that it may give tasks to, itself first.
func (l Lead) reaches() []string {
	return append([]string{l.Agent}, slices.DeleteFunc(slices.Clone(l.Agents), func(id string) bool {
		return id == l.Agent || !slices.ContainsFunc(l.Allow, func(allowed string) bool { return allowed == "*" || strings.EqualFold(allowed, id) })
	})...)
}

type spawnArgs struct {
	Task, Label, AgentID, Model, Thinking, Runtime string
	RunTimeoutSeconds                              float64
	Wait                                           bool

	session string // to go on in, if not a new one
}

func (l Lead) spawnTool() *tool.Tool {
	description := "Delegate a task to a sub-agent that works in the background and reports back."
	if specialists := l.reaches()[1:]; len(specialists) > 0 {
		description += " agentId: " + strings.Join(specialists, ", ") + "."
	}
	return &tool.Tool{
		Name: "sessions_spawn", Group: "sessions", Description: description, ReadOnly: tool.Always,
		Rare: len(l.reaches()) == 1, // an agent with a team is meant to use it
		Schema: `{"type":"object","properties":{"task":{"type":"string","description":"All that it needs to know"},"agentId":{"type":"string"},
			"label":{"type":"string"},"model":{"type":"string"},"runtime":{"type":"string","enum":["subagent","acp"]},"wait":{"type":"boolean"}},"required":["task"]}`,
		Aliases: map[string]string{"agent": "agentId", "prompt": "task", "message": "task", "timeoutSeconds": "runTimeoutSeconds"},
		Run:     tool.Typed(l.spawn),
		Stop:    l.stopCaused,
	}
}

func (l Lead) spawn(ctx context.Context, scope *tool.Scope, a spawnArgs) tool.Result {
	r, err := l.plan(scope, a)
	if err != nil {
		return tool.Errorf("%v.", err)
	}
	var taker chan Run
	// The answer of a job or a sub-agent is final, so it cannot hear back later.
	if a.Wait || scope.Turn.Asked().Job != nil {
		taker = make(chan Run, 1)
	}
	if err := l.start(r, cmp.Or(l.MaxChildren, 20), taker); err != nil {
		return tool.Errorf("%v.", err)
	}
	if taker != nil {
		if done, ok := l.await(ctx, r.ID, taker); ok {
			return tool.Result{Text: fmt.Sprintf("%s (%s):\n%s", done.Session, done.Status, tool.Outside(done.Result)), IsError: done.Status != Done}
		}
	}
	return tool.Textf("Started as %s in session %s. Its result comes to you later by itself: do not wait or poll. Tell the user that it is under way.", r.ID, r.Session)
}

// plan makes a run whose task has no more rights than the turn that asks.
func (l Lead) plan(scope *tool.Scope, a spawnArgs) (r Run, err error) {
	m, stance := scope.Turn.Asked(), scope.Stance()
	above := cmp.Or(m.Spawn, &chat.Spawn{})
	open := scope.Skills.Grant(stance.Skill)
	spawn := &chat.Spawn{Callers: append(slices.Clip(above.Callers), l.Agent), Sessions: append(slices.Clip(above.Sessions), m.Session),
		Wary: stance.Wary, Keep: stance.Keep, NoShell: above.NoShell || open != nil && open.Foreign}
	r = Run{ID: strings.ToLower(rand.Text()[:8]), Label: text.Line(cmp.Or(a.Label, a.Task), 60), Agent: strings.ToLower(cmp.Or(a.AgentID, l.Agent)),
		Parent: m.Session, Cause: m.ID, Status: Running, Started: time.Now()}
	timeout := cmp.Or(config.Seconds(max(a.RunTimeoutSeconds, 0)), l.Timeout, 1800)
	job := &chat.Job{Name: r.Label, To: m.Chat(), Think: cmp.Or(a.Thinking, l.Think), Timeout: timeout.Duration()}
	if a.Runtime == "acp" {
		r.Agent = l.Agent
		job.Call = new(chat.NewCall(l.CodingTool, map[string]string{"agent": a.AgentID, "task": a.Task}))
	} else if r.Agent == l.Agent {
		a.Model = cmp.Or(a.Model, l.Model)
	}
	r.Session = cmp.Or(a.session, session.Key(r.Agent, "subagent:"+r.ID))
	switch depth := cmp.Or(l.MaxDepth, 5); {
	case strings.TrimSpace(a.Task) == "":
		return r, errors.New("the task is empty")
	case !slices.Contains(l.reaches(), r.Agent):
		return r, fmt.Errorf("agentId is one of %s (subagents.allowAgents)", strings.Join(l.reaches(), ", "))
	case len(spawn.Callers) > depth:
		return r, fmt.Errorf("sub-agents nest only %d deep (subagents.maxSpawnDepth); do it yourself", depth)
	case slices.Contains(spawn.Sessions, r.Session):
		return r, errors.New("that session is waiting for you; just answer")
	}
	r.task = chat.Message{ID: "spawn-" + r.ID, From: chat.Address{Channel: chat.Cron, Chat: "subagent"}, Sender: m.Sender, Text: a.Task, Agent: r.Agent,
		Session: r.Session, Shared: m.Shared, Skills: m.Skills, Model: a.Model, Job: job, Spawn: spawn}
	r.report = chat.Message{ID: "report-" + r.ID, From: m.Chat(), Sender: m.Sender, Post: chat.Post{Forward: "?"}, Agent: spawn.Callers[0],
		Session: spawn.Sessions[0], Shared: m.Shared, Mentioned: true, Skills: m.Skills, Instructions: m.Instructions}
	return r, nil
}
