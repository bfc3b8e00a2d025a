package gateway

import (
	"cmp"
	"context"
	"crypto/rand"
	"crypto/sha256"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"pinza/internal/agent"
	"pinza/internal/chat"
	"pinza/internal/pack"
	"pinza/internal/pack/scout"
	"pinza/internal/session"
)

// The daily jobs that have a specialist work for them.
const (
	auditJob = "security-audit"
	scoutJob = "scout"
)

func (g *Gateway) upkeepCommands(s *settings) pack.Set {
	return slices.Concat(g.auditor(s).Commands(), g.ideaScout(s).Commands())
}

func (g *Gateway) dailyAudit(ctx context.Context) (string, error) {
	live := g.live.Load()
	return "", g.auditor(live.settings).Daily(ctx, live.Language, g.tellOnce("audit"))
}

func (g *Gateway) dailyScout(ctx context.Context) (string, error) {
	live := g.live.Load()
	return "", g.ideaScout(live.settings).Daily(ctx, live.Language, g.tellOnce("scout"))
}

// tellOnce makes a report safe to repeat after a crash.
func (g *Gateway) tellOnce(kind string) func(subject, text string) error {
	return func(subject, text string) error {
		key := fmt.Sprintf("%s:%s:%.8x", kind, time.Now().Format(time.DateOnly), sha256.Sum256([]byte(subject)))
		return g.tellOwner(key, text)
	}
}

func (g *Gateway) ideaScout(s *settings) scout.Scout {
	return scout.Scout{
		Config:     s.Scout,
		Record:     g.state.Path("scout.json"),
		Client:     g.client,
		Researcher: consultant{g: g, job: scoutJob, named: s.Scout.Agent, usual: "researcher"},
		Search: func(ctx context.Context, words string) (leads []scout.Lead, err error) {
			hits, err := s.Tools.Web.Search.Find(ctx, s.doc.Env.Get, words)
			for _, h := range hits {
				leads = append(leads, scout.Lead{Title: h.Title, URL: h.URL, Summary: h.Snippet})
			}
			return leads, err
		},
	}
}

// consultTimeout leaves a job time to ask again, or to report without an answer.
const consultTimeout = 10 * time.Minute

// A consultant is an agent as it works for one of Pinza's own jobs. It implements pack.Specialist.
type consultant struct {
	g   *Gateway
	job string
	// The agent is the named one, or else the team's usual one, or else the default.
	named, usual string
}

func (c consultant) agent() (*agent.Agent, error) {
	live := c.g.live.Load()
	if c.named == "" && live.Agents[c.usual] != nil {
		return live.Agent(c.usual)
	}
	return live.Agent(c.named)
}

func (c consultant) Window(ctx context.Context) (int, error) {
	a, err := c.agent()
	if err != nil {
		return 0, err
	}
	return a.Worker().Window(ctx, "")
}

// Ask runs a sub-agent's turn: with the short prompt, and on the agent's own model and budget.
func (c consultant) Ask(ctx context.Context, task string, tools ...string) (string, error) {
	a, err := c.agent()
	if err != nil {
		return "", err
	}
	key := session.Key(a.ID, "subagent:"+c.job)
	allowed := cmp.Or(strings.Join(tools, ","), "none") // an empty list would allow them all
	ticket, err := c.g.Submit(chat.Message{
		ID:      rand.Text(),
		From:    chat.Address{Channel: chat.Cron, Chat: c.job},
		Sender:  chat.Caller{ID: "owner", Owner: true, Job: c.job, Tools: allowed},
		Text:    task,
		Agent:   a.ID,
		Session: key,
		Shared:  true, // it reads what strangers wrote, so it is told nothing private
		Skills:  []string{},
		Job:     &chat.Job{Name: c.job, Timeout: consultTimeout, Fresh: true},
		Spawn:   &chat.Spawn{Callers: []string{a.ID}, Sessions: []string{key}, Wary: true},
	})
	if err != nil {
		return "", err
	}
	reply, err := ticket.Wait(ctx, nil)
	switch {
	case err != nil:
		if ctx.Err() != nil && c.g.Ready() {
			c.g.dispatcher.Halt(ticket.Message) // nobody is left to take its answer
		}
		return "", err
	case reply.Approval != "":
		return "", fmt.Errorf("the agent %s may not work unattended: its tools.askBefore names one of %s", a.ID, allowed)
	case reply.Outcome == chat.Answered, reply.Outcome == chat.Ignored:
		return reply.Text, nil
	}
	return "", errors.New(cmp.Or(reply.Text, reply.Reason))
}
