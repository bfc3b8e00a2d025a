package gateway

import (
	"bytes"
	"context"
	"errors"
	"net"
	"net/http"

	"rsc.io/qr"

	"pinza/internal/console"
	"pinza/internal/control"
)

// What the console needs beside the command line's operations.
const (
	// Dashboard returns a link that signs a browser in, once.
	Dashboard control.Op[struct{}, DashboardReport] = "dashboard"
	// QRCode returns a text's rows of modules, with 1 for a dark one.
	QRCode control.Op[string, []string] = "qr"
)

// A DashboardReport is where the console is.
type DashboardReport struct {
	URL string `json:"url"`
}

// consoleOperations are those that a signed-in browser may call.
var consoleOperations = []string{
	string(Status), string(Trends), string(Usage), string(Incidents),
	string(Chat), string(ChatFile), string(Sessions), string(SessionPage), string(Approvals), string(Decide),
	string(Why), string(Trace), string(PromptSizes),
	string(Skills), string(EnableSkill), string(GrantSkill), string(Route),
	string(Proposals), string(InspectProposal), string(ApplyProposal), string(RejectProposal),
	string(MemoryList), string(MemorySearch), string(MemoryShow), string(MemoryGraph), string(MemoryCorrect), string(MemoryPromote), string(MemoryForget),
	string(ListJobs), string(GetJob), string(AddJob), string(EditJob), string(EnableJob), string(RemoveJob), string(RunJob), string(JobRuns),
	string(Convene), string(Councils), string(ShowCouncil),
	string(LinkWhatsApp), string(QRCode), string(Pairings), string(ApprovePairing), string(RevokePairing), string(ExplainRules),
}

func (g *Gateway) console(operations http.Handler) *console.Console {
	return &console.Console{DB: g.db, Operations: operations, Offered: consoleOperations, MediaDir: string(g.media()),
		Settings: func() (console.Config, string, string) {
			s := g.live.Load().settings
			secret, _ := s.Gateway.Secret().Reveal() // with none, nobody signs in
			return s.Gateway.Console, secret, string(s.Language)
		}}
}

func (g *Gateway) consoleOperations(mux *http.ServeMux) {
	Dashboard.Handle(mux, g.dashboard)
	SessionPage.Handle(mux, g.sessionPage)
	ChatFile.Handle(mux, g.chatFile)
	Trace.Handle(mux, g.trace)
	PromptSizes.Handle(mux, g.promptSizes)
	Trends.Handle(mux, g.trends)
	QRCode.Handle(mux, qrRows)
}

func qrRows(_ context.Context, content string) (rows []string, _ error) {
	code, err := qr.Encode(content, qr.L)
	if err != nil {
		return nil, err
	}
	for y := range code.Size {
		row := bytes.Repeat([]byte("0"), code.Size)
		for x := range row {
			if code.Black(x, y) {
				row[x] = '1'
			}
		}
		rows = append(rows, string(row))
	}
	return rows, nil
}

func (g *Gateway) dashboard(context.Context, struct{}) (DashboardReport, error) {
	if enabled := g.live.Load().settings.Gateway.Console.Enabled; enabled != nil && !*enabled {
		return DashboardReport{}, errors.New("the console is off: gateway.controlUi.enabled is false")
	}
	if !g.daemon {
		return DashboardReport{}, errors.New("the gateway serves the console, and is not running; start it with `pinza gateway`")
	}
	host, port, _ := net.SplitHostPort(g.address)
	if net.ParseIP(host).IsUnspecified() {
		host = "127.0.0.1"
	}
	path, err := g.console(nil).Link()
	return DashboardReport{"http://" + net.JoinHostPort(host, port) + path}, err
}
