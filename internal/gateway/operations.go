package gateway

import (
	"context"
	"net/http"

	"pinza/internal/chat"
	"pinza/internal/control"
	"pinza/internal/mailbox"
	"pinza/internal/session"
	"pinza/internal/skill"
)

// What a command can ask of the state folder's owner.
const (
	Chat       control.Op[ChatRequest, chat.Reply]         = "chat"
	Missed     control.Op[Target, []mailbox.Letter]        = "chat.missed"
	FindModel  control.Op[FindModelRequest, string]        = "model.find"
	Status     control.Op[struct{}, StatusReport]          = "status"
	Sessions   control.Op[SessionsRequest, SessionsReport] = "sessions.list"
	Transcript control.Op[Target, []chat.Entry]            = "sessions.show"
	Skills     control.Op[Target, SkillsReport]            = "skills.list"

	yield control.Op[struct{}, struct{}] = "yield"
)

func (g *Gateway) operations() http.Handler {
	mux := http.NewServeMux()
	Chat.Stream(mux, g.chat)
	Missed.Handle(mux, g.missed)
	FindModel.Handle(mux, g.findModel)
	Status.Handle(mux, g.status)
	Sessions.Handle(mux, g.sessions)
	Transcript.Handle(mux, g.transcript)
	Skills.Handle(mux, g.skills)
	Route.Handle(mux, g.routeTexts)
	Pack.Stream(mux, g.runPack)
	g.encoderOperations(mux)
	g.memoryOperations(mux)
	g.healthOperations(mux)
	g.messageOperations(mux)
	g.responderOperations(mux)
	g.linkOperations(mux)
	g.jobOperations(mux)
	g.budgetOperations(mux)
	g.postgresOperations(mux)
	g.approvalOperations(mux)
	g.installOperations(mux)
	g.trustOperations(mux)
	g.workshopOperations(mux)
	g.councilOperations(mux)
	g.consoleOperations(mux)
	RebuildSkill.Handle(mux, g.rebuildSkill)
	if !g.daemon {
		yield.Handle(mux, func(ctx context.Context, _ struct{}) (struct{}, error) {
			go func() { _ = g.Close(context.WithoutCancel(ctx)) }()
			return struct{}{}, nil
		})
	}
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		g.current()
		mux.ServeHTTP(w, r)
	})
}

// A Target names an agent and one of its sessions. Empty is the default and the main one.
type Target struct{ Agent, Session string }

func (t Target) address() chat.Address {
	return chat.Address{Channel: chat.Terminal, Account: t.Agent, Chat: t.Session}
}

// A ChatRequest is a message from the owner at a terminal.
type ChatRequest struct {
	Target
	ID     string // makes the request safe to repeat
	Text   string
	Model  string
	Images [][]byte
	Files  []File
}

func (g *Gateway) chat(ctx context.Context, req ChatRequest, watch func(chat.Event)) (chat.Reply, error) {
	images, err := g.media().SaveImages(req.Images)
	if err != nil {
		return chat.Reply{}, err
	}
	uploads, err := g.saveUploads(req)
	if err != nil {
		return chat.Reply{}, err
	}
	ticket, err := g.Submit(chat.Message{
		ID: req.ID, From: req.address(), Sender: chat.Caller{ID: "owner", Owner: true},
		Text: req.Text, Images: images, Uploads: uploads, Agent: req.Agent, Session: req.Session, Model: req.Model,
	})
	if err != nil {
		return chat.Reply{}, err
	}
	reply, err := ticket.Wait(ctx, watch)
	if err == nil && ctx.Err() == nil {
		g.Collected(ticket)
	}
	return reply, err
}

// missed hands over the replies that came after their terminal had gone.
func (g *Gateway) missed(ctx context.Context, t Target) ([]mailbox.Letter, error) {
	outbox := mailbox.Outbox{DB: g.db}
	letters, err := outbox.Waiting(ctx, t.address())
	for _, letter := range letters {
		outbox.Collected(t.address(), letter.Answers)
	}
	return letters, err
}

// A SessionsRequest asks for the latest sessions of an agent, or of all.
type SessionsRequest struct {
	Agent         string
	Limit, Offset int
}

// A SessionsReport lists sessions.
type SessionsReport struct {
	Sessions []session.Overview `json:"sessions"`
}

func (g *Gateway) sessions(ctx context.Context, req SessionsRequest) (report SessionsReport, err error) {
	if req.Agent, err = g.agentFilter(req.Agent); err != nil {
		return report, err
	}
	report.Sessions, err = session.List(ctx, g.db, req.Agent, req.Limit, req.Offset)
	return report, err
}

// agentFilter returns the id of the agent that a list is narrowed to, or "" for all.
func (g *Gateway) agentFilter(named string) (string, error) {
	if named == "" {
		return "", nil
	}
	a, err := g.live.Load().Agent(named)
	if err != nil {
		return "", err
	}
	return a.ID, nil
}

func (g *Gateway) transcript(ctx context.Context, t Target) ([]chat.Entry, error) {
	if session.AgentOf(t.Session) == "" {
		a, err := g.live.Load().Agent(t.Agent)
		if err != nil {
			return nil, err
		}
		t.Session = session.Key(a.ID, t.Session)
	}
	return session.Transcript(ctx, g.db, t.Session)
}

// A SkillsReport lists an agent's skills, in use or not.
type SkillsReport struct {
	Workspace string         `json:"workspaceDir"`
	Managed   string         `json:"managedSkillsDir"`
	Skills    []*skill.Skill `json:"skills"`
}

func (g *Gateway) skills(_ context.Context, t Target) (SkillsReport, error) {
	a, err := g.live.Load().Agent(t.Agent)
	if err != nil {
		return SkillsReport{}, err
	}
	return SkillsReport{a.Files.Dir, g.state.Path("skills"), append([]*skill.Skill{}, a.Skills.Catalog().All...)}, nil
}
