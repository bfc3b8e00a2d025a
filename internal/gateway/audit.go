package gateway

import (
	"context"
	"crypto/sha256"
	"fmt"
	"slices"
	"time"

	"pinza/internal/agent"
	"pinza/internal/backup"
	"pinza/internal/chat"
	"pinza/internal/pack"
	"pinza/internal/pack/audit"
	"pinza/internal/pack/scout"
)

func (g *Gateway) upkeepCommands(s *settings) pack.Set {
	return slices.Concat(g.auditor(s).Commands(), g.ideaScout(s).Commands())
}

func (g *Gateway) auditor(s *settings) audit.Auditor {
	return audit.Auditor{Record: g.state.Path("audit.json"), Own: func() audit.Installation {
		own := audit.Installation{Private: privatePaths(g.state), LastBackup: backup.Last(string(g.state)).Created, LastBackupPath: backup.Last(string(g.state)).Path,
			Public: s.Gateway.Public()}
		token, _ := s.Gateway.Secret().Reveal()
		own.TokenLength = len(token)
		own.Changed, own.ChangedErr = g.changedSkills()
		for _, a := range s.accounts {
			if slices.Contains(a.AllowFrom, "*") {
				own.OpenChats = append(own.OpenChats, a.Address.String())
			}
		}
		own.AnyOwner = slices.Contains(s.Commands.Owners, "*")
		for _, as := range s.agents {
			if as.Tools.Exec.Sandbox.Off() && as.Tools.Exec.Mode != "deny" {
				own.Unconfined = append(own.Unconfined, as.id)
			}
			for _, granted := range slices.Concat(s.Tools.Grant, as.Tools.Grant) {
				if slices.Contains([]string{"*", "exec", "bash", "write", "edit", "group:runtime", "group:fs", "group:openclaw"}, granted) {
					own.Granted = append(own.Granted, as.id+": "+granted)
				}
			}
		}
		return own
	}}
}

// specialist returns the named agent, or else the team's usual one, or else the default.
func (a *assembly) specialist(named, usual string) (*agent.Agent, error) {
	if named == "" && a.Agents[usual] != nil {
		named = usual
	}
	return a.Agent(named)
}

// jobCall is the call of a daily job, which is lent an agent's model and none of its tools.
func jobCall(live *assembly, a *agent.Agent) *pack.Call {
	m := chat.Message{From: chat.Address{Channel: chat.Cron}, Sender: chat.Caller{ID: "owner", Owner: true}}
	return packCall(a, pack.Request{}, agent.Builtin{Message: m, Language: live.Language, Worker: a.Worker(), Emit: func(chat.Event) {}})
}

// tellOnce makes a report safe to repeat after a crash.
func (g *Gateway) tellOnce(kind string) func(subject, text string) error {
	return func(subject, text string) error {
		return g.tellOwner(fmt.Sprintf("%s:%s:%.8x", kind, time.Now().Format(time.DateOnly), sha256.Sum256([]byte(subject))), text)
	}
}

func (g *Gateway) dailyAudit(ctx context.Context) (string, error) {
	live := g.live.Load()
	a, err := live.specialist(live.settings.Audit.Agent, "security")
	if err != nil {
		return "", err
	}
	return "", g.auditor(live.settings).Daily(ctx, jobCall(live, a), g.tellOnce("audit"))
}

func (g *Gateway) ideaScout(s *settings) scout.Scout {
	return scout.Scout{Config: s.Scout, Record: g.state.Path("scout.json"), Client: g.client,
		Search: func(ctx context.Context, words string) (leads []scout.Lead, err error) {
			hits, err := s.Tools.Web.Search.Find(ctx, s.doc.Env.Get, words)
			for _, h := range hits {
				leads = append(leads, scout.Lead{Title: h.Title, URL: h.URL, Summary: h.Snippet})
			}
			return leads, err
		}}
}

func (g *Gateway) dailyScout(ctx context.Context) (string, error) {
	live := g.live.Load()
	a, err := live.specialist(live.settings.Scout.Agent, "researcher")
	if err != nil {
		return "", err
	}
	return "", g.ideaScout(live.settings).Daily(ctx, jobCall(live, a), g.tellOnce("scout"))
}
