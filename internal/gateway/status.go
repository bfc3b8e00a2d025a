package gateway

import (
	"context"
	"errors"
	"os"
	"time"

	"pinza/internal/courier"
	"pinza/internal/mailbox"
	"pinza/internal/model"
	"pinza/internal/sandbox"
	"pinza/internal/session"
)

// A StatusReport is the state folder as its owner sees it.
type StatusReport struct {
	Version  string `json:"version"`
	StateDir string `json:"stateDir"`
	Gateway  struct {
		Running bool      `json:"running"`
		PID     int       `json:"pid,omitempty"`
		URL     string    `json:"url,omitempty"`
		Since   time.Time `json:"since,omitzero"`
	} `json:"gateway"`
	Config struct {
		Path     string   `json:"path"`
		Error    string   `json:"error,omitempty"` // the last good one is in use
		Warnings []string `json:"warnings"`
	} `json:"config"`
	Encoder     EncoderStatus    `json:"encoder"`
	Agents      []AgentStatus    `json:"agents"`
	Channels    []courier.Health `json:"channels"`
	Sessions    int              `json:"sessions"`
	Pending     int              `json:"pendingMessages"`
	Undelivered int              `json:"undeliveredReplies"`
	Usage       []model.Total    `json:"usage"` // in the last 24 hours
}

// An AgentStatus describes one agent.
type AgentStatus struct {
	ID        string         `json:"id"`
	Default   bool           `json:"default"`
	Model     string         `json:"model"`
	Fallbacks []string       `json:"fallbacks,omitempty"`
	Workspace string         `json:"workspace"`
	Skills    int            `json:"skills"` // in use
	Sandbox   sandbox.Status `json:"sandbox"`
}

func (g *Gateway) status(ctx context.Context, _ struct{}) (StatusReport, error) {
	live := g.live.Load()
	r := StatusReport{Version: Version(), StateDir: string(g.state), Pending: g.dispatcher.Pending(), Channels: g.courier.Health()}
	if g.daemon {
		r.Gateway.Running = true
		r.Gateway.PID = os.Getpid()
		r.Gateway.URL = "http://" + g.address
		r.Gateway.Since = g.started
	}
	r.Config.Path = g.state.Config()
	r.Config.Error = g.configError()
	r.Config.Warnings = append([]string{}, g.Warnings()...)
	for _, id := range live.IDs() {
		a := live.Agents[id]
		r.Agents = append(r.Agents, AgentStatus{id, id == live.Default, a.Config.Model.Primary, a.Config.Model.Fallbacks,
			a.Files.Dir, len(a.Skills.Catalog().InUse), live.settings.settingsOf(id).Tools.Exec.Sandbox.Status()})
	}
	r.Encoder = g.encoderStatus(ctx)
	var errs [3]error
	r.Sessions, errs[0] = session.Count(ctx, g.db)
	r.Undelivered, errs[1] = mailbox.Outbox{DB: g.db}.Count(ctx)
	r.Usage, errs[2] = model.Ledger{DB: g.db}.Totals(ctx, time.Now().Add(-24*time.Hour), "")
	return r, errors.Join(errs[:]...)
}
