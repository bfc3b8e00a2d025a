package gateway

import (
	"cmp"
	"context"
	"net/http"
	"slices"
	"strings"
	"unicode"

	"pinza/internal/agent"
	"pinza/internal/chat"
	"pinza/internal/control"
	"pinza/internal/council"
	"pinza/internal/dispatch"
	"pinza/internal/lang"
	"pinza/internal/text"
	"pinza/internal/tool"
)

// What a command can ask about councils.
const (
	Convene       control.Op[CouncilRequest, CouncilReport]   = "council.run"
	Councils      control.Op[CouncilsRequest, CouncilsReport] = "council.list"
	ShowCouncil   control.Op[string, CouncilReport]           = "council.show"
	CancelCouncil control.Op[string, struct{}]                = "council.cancel"
)

// A CouncilRequest convenes a council for an agent, or goes on with one.
type CouncilRequest struct {
	council.Request
	Agent string
}

// A CouncilReport is a record, and the same as text.
type CouncilReport struct {
	*council.Record
	Text string `json:"text"`
}

// A CouncilsRequest asks for a page.
type CouncilsRequest struct{ Limit, Offset int }

// A CouncilsReport lists councils, the newest first.
type CouncilsReport struct {
	Councils []*council.Record `json:"councils"`
}

func (g *Gateway) councilOperations(mux *http.ServeMux) {
	Convene.Stream(mux, func(ctx context.Context, req CouncilRequest, watch func(chat.Event)) (CouncilReport, error) {
		live := g.live.Load()
		a, err := live.Agent(req.Agent)
		if err != nil {
			return CouncilReport{}, err
		}
		req.Turn = cmp.Or(req.Turn, dispatch.NewID())
		language := cmp.Or(live.Language, lang.Detect(req.Question+req.Answer))
		r, err := g.councils.Run(ctx, council.Sitting{Config: live.settings.Council, Agent: a, Caller: chat.Caller{ID: "owner", Owner: true}, Language: language,
			Progress: func(line string) { watch(chat.Event{Kind: chat.WaitEvent, Text: line}) }}, req.Request)
		if err != nil {
			return CouncilReport{}, err
		}
		return CouncilReport{r, r.Report(r.Spoken)}, nil
	})
	Councils.Handle(mux, func(ctx context.Context, req CouncilsRequest) (CouncilsReport, error) {
		records, err := g.councils.List(ctx, cmp.Or(req.Limit, 30), req.Offset)
		return CouncilsReport{records}, err
	})
	ShowCouncil.Handle(mux, func(ctx context.Context, id string) (CouncilReport, error) {
		r, err := g.councils.Get(ctx, id)
		if err != nil {
			return CouncilReport{}, err
		}
		return CouncilReport{r, r.Minutes(cmp.Or(g.live.Load().Language, r.Spoken))}, nil
	})
	CancelCouncil.Handle(mux, func(ctx context.Context, id string) (struct{}, error) { return struct{}{}, g.councils.Cancel(ctx, id) })
}

// inChat is councils as a chat has them. It implements dispatch.Councils.
type inChat struct {
	hall   *council.Hall
	config council.Config
}

var (
	howToAnswer = lang.Phrase{
		EN: "Your next message answers them. `/council go` goes on without, and `/council cancel` drops it.",
		ES: "Tu próximo mensaje las responde. `/council go` sigue sin respuestas y `/council cancel` lo cancela.",
		ZH: "你的下一条消息将作为回答。`/council go` 直接继续，`/council cancel` 取消。",
	}
	councilUsage = lang.Phrase{
		EN: "Use /council [deliberate|research|brainstorm] [--no-questions] QUESTION, or /council show ID.",
		ES: "Usa /council [deliberate|research|brainstorm] [--no-questions] PREGUNTA, o /council show ID.",
		ZH: "用法：/council [deliberate|research|brainstorm] [--no-questions] 问题，或 /council show ID。",
	}
	councilDropped = lang.Phrase{EN: "The council is cancelled.", ES: "El consejo queda cancelado.", ZH: "议事会已取消。"}
)

func turnOf(m chat.Message) string { return m.From.String() + " " + m.ID }

func (c inChat) Awaits(ctx context.Context, m chat.Message) bool {
	if len(c.config.Members) == 0 || !m.Sender.Owner || m.Post.Forward != "" || m.Approved != nil {
		return false
	}
	id, _ := c.hall.Awaiting(ctx, m.Session, turnOf(m)) // on an error the agent answers
	return id != ""
}

func (c inChat) Hear(ctx context.Context, a *agent.Agent, t agent.Turn, args string, isCommand bool) (chat.Reply, error) {
	m := t.Message
	waiting, err := c.hall.Awaiting(ctx, m.Session, turnOf(m))
	req := council.Request{ID: waiting, Answer: args}
	switch word, rest := cutWord(args); {
	case err != nil:
		return chat.Reply{}, err
	case !isCommand:
	case waiting != "" && args == "cancel":
		return chat.Reply{Text: councilDropped.In(t.Language)}, c.hall.Cancel(ctx, waiting)
	case waiting != "" && (args == "go" || word == "answer"):
		req.Answer = rest
	case word == "show" && len(strings.Fields(rest)) == 1:
		r, err := c.hall.Get(ctx, rest)
		if err != nil {
			return chat.Reply{}, err
		}
		return chat.Reply{Text: r.Minutes(t.Language)}, nil
	default:
		if req = parseCouncil(args); req.Question == "" || args == "go" || args == "cancel" {
			return chat.Reply{Outcome: chat.Refused}, councilUsage.Err()
		}
	}
	return c.run(ctx, a, m, cmp.Or(lang.Detect(req.Question), t.Language), t.Journal.Emit, req)
}

// parseCouncil reads the options before a question. Phones turn -- into a dash.
func parseCouncil(args string) (req council.Request) {
	for req.Question = args; ; {
		word, rest := cutWord(req.Question)
		switch option := strings.TrimPrefix(strings.TrimLeft(text.Fold(word), "-—–"), "mode="); {
		case option == "no-questions":
			req.NoQuestions = true
		case slices.Contains(council.Modes(), option) && req.Mode == "":
			req.Mode = option
		case option != "mode" || word == option:
			return req
		}
		req.Question = rest
	}
}

// cutWord cuts at any space, since a long question often starts on a line of its own.
func cutWord(s string) (word, rest string) {
	end := strings.IndexFunc(s, unicode.IsSpace)
	if end < 0 {
		return s, ""
	}
	return s[:end], strings.TrimSpace(s[end:])
}

func (c inChat) run(ctx context.Context, a *agent.Agent, m chat.Message, language lang.Code, emit func(chat.Event), req council.Request) (chat.Reply, error) {
	req.Turn, req.Session = turnOf(m), m.Session
	r, err := c.hall.Run(ctx, council.Sitting{Config: c.config, Agent: a, Caller: m.Sender, Language: language, Progress: func(line string) {
		if m.From.Remote() { // a draft shows it, until the reply takes its place
			emit(chat.Event{Kind: chat.TextEvent, Text: line + "\n"})
		} else {
			emit(chat.Event{Kind: chat.WaitEvent, Text: line})
		}
	}}, req)
	if err != nil {
		return chat.Reply{}, err
	}
	reply := chat.Reply{Text: r.Report(r.Spoken), ModelCalls: r.Calls, Usage: r.Usage}
	if r.Status == council.Waiting {
		reply.Text += "\n\n" + howToAnswer.In(r.Spoken)
	}
	return reply, nil
}

func (c inChat) tool(agentFor func(chat.Message) (*agent.Agent, error)) *tool.Tool {
	return &tool.Tool{
		Name: "council", Group: "sessions", Rare: true,
		Description: "Put a hard question to a council of several models, for a decision, research or a brainstorm. Slow and costly: only when the user asks.",
		Schema: `{"type":"object","properties":{"question":{"type":"string"},"mode":{"type":"string","enum":["deliberate","research","brainstorm"]},
			"noQuestions":{"type":"boolean"}},"required":["question"]}`,
		Run: tool.Typed(func(ctx context.Context, scope *tool.Scope, a struct {
			Question, Mode string
			NoQuestions    bool
		}) tool.Result {
			m := scope.Turn.Asked()
			convener, err := agentFor(m)
			if err != nil {
				return tool.Errorf("%v.", err)
			}
			m.ID += " " + text.Head(a.Question, 100) // a turn may hold several
			reply, err := c.run(ctx, convener, m, lang.Detect(a.Question), scope.Turn.Emit,
				council.Request{Question: a.Question, Mode: a.Mode, NoQuestions: a.NoQuestions || m.Job != nil || !m.Sender.Owner})
			if err != nil {
				return tool.Errorf("%v", err)
			}
			return tool.Result{Text: reply.Text, Reply: true}
		}),
	}
}
