package gateway

import (
	"cmp"
	"context"
	"fmt"
	"net/http"
	"path/filepath"
	"strings"

	"pinza/internal/acp"
	"pinza/internal/backup"
	"pinza/internal/chat"
	"pinza/internal/control"
	"pinza/internal/mailbox"
	"pinza/internal/memory"
	"pinza/internal/setup"
	"pinza/internal/watchdog"
)

// What the watchdog, and whoever else looks after a gateway, can ask of it.
const (
	Vitals       control.Op[VitalsRequest, []watchdog.Check] = "health.vitals"
	RestartPart  control.Op[string, struct{}]                = "health.restart" // by its check's name
	Incidents    control.Op[int, IncidentsReport]            = "health.incidents"
	Doctor       control.Op[bool, Examination]               = "health.doctor" // true: fix what is safe to
	CreateBackup control.Op[string, backup.Summary]          = "backup.create" // empty: as the scheduled one

	ping           control.Op[struct{}, string]            = "health.ping"
	diagnose       control.Op[acpBrief, string]            = "health.diagnose"
	recordIncident control.Op[watchdog.Incident, struct{}] = "health.remember"
	leaveNotice    control.Op[notice, struct{}]            = "health.notice"
)

// A VitalsRequest asks how the gateway's parts are doing.
type VitalsRequest struct {
	Only string // one check; empty: all
	Deep bool   // read every database through
}

// An IncidentsReport lists the latest incidents.
type IncidentsReport struct {
	Guarded   bool                 `json:"guarded"` // a watchdog is running
	Incidents []*watchdog.Incident `json:"incidents"`
}

// ListIncidents needs no gateway, since it is most wanted when there is none.
func ListIncidents(state setup.State, limit int) (IncidentsReport, error) {
	all, err := watchdog.Incidents(string(state))
	return IncidentsReport{watchdog.Guarding(string(state)), all[:min(len(all), max(cmp.Or(limit, 50), 0))]}, err
}

type (
	acpBrief struct{ Agent, Text string }
	notice   struct {
		Key, Text string
		To        chat.Address // zero: wherever the owner is best reached
	}
)

// diagnosisTask may read the logs, which hold no secrets. For anything else the owner is asked.
func diagnosisTask(state setup.State, b acpBrief) acp.Task {
	return acp.Task{Agent: b.Agent, Prompt: b.Text, Dir: filepath.Dir(state.Log()), Cautious: true}
}

func (g *Gateway) healthOperations(mux *http.ServeMux) {
	Vitals.Handle(mux, g.vitals)
	Doctor.Handle(mux, g.examine)
	CreateBackup.Handle(mux, g.createBackup)
	Incidents.Handle(mux, func(_ context.Context, limit int) (IncidentsReport, error) { return ListIncidents(g.state, limit) })
	ping.Handle(mux, func(context.Context, struct{}) (string, error) { return g.address, nil })
	RestartPart.Handle(mux, func(ctx context.Context, name string) (struct{}, error) {
		for _, p := range g.parts(false) {
			if p.name == name && p.restart != nil {
				g.log.Warn("restarting a part", "part", name)
				return struct{}{}, p.restart(ctx)
			}
		}
		return struct{}{}, fmt.Errorf("no part named %q can be restarted", name)
	})
	diagnose.Handle(mux, func(ctx context.Context, b acpBrief) (string, error) {
		return g.runCodingAgent(ctx, diagnosisTask(g.state, b), g.live.Load().Default, chat.Address{Channel: chat.Cron})
	})
	recordIncident.Handle(mux, func(ctx context.Context, in watchdog.Incident) (struct{}, error) {
		return struct{}{}, g.rememberProcedure(ctx, "watchdog", lessonOf(in), true) // the agent has read logs, which quote strangers
	})
	leaveNotice.Handle(mux, func(ctx context.Context, n notice) (struct{}, error) {
		if n.To == (chat.Address{}) {
			n.To = g.ownerAddress()
		}
		return struct{}{}, g.courier.Post(ctx, mailbox.Letter{To: n.To, Key: n.Key, Text: n.Text, Plain: true}, nil)
	})
}

func lessonOf(in watchdog.Incident) memory.Attempt {
	a := memory.Attempt{Task: fmt.Sprintf("repair %s (%s)", in.Check, in.Detail), Method: "wait for it to recover", Note: "diagnosis: " + in.Finding}
	if n := len(in.Repairs); n > 0 {
		a.Method = strings.Join(in.Repairs[n-1].Tried, "; ")
	}
	return a
}
