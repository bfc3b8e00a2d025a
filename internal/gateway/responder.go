package gateway

import (
	"cmp"
	"context"
	"maps"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"pinza/internal/agent"
	"pinza/internal/chat"
	"pinza/internal/model"
	"pinza/internal/responder"
	"pinza/internal/store"
)

// responding is what the auto-responder keeps across reloads. The zero value
// holds nothing, and an agent's parts are made when they are first needed.
type responding struct {
	mu      sync.Mutex
	files   map[string]*responder.File // by agent
	records map[string]*responder.Record
	hooks   map[string]*responder.HookQueue
	wake    chan struct{} // of the scout; nil unless it runs

	catchingUp sync.Mutex
}

// once returns what a map holds for an agent, making it if need be.
func once[T any](m *map[string]*T, id string, build func() *T) *T {
	if *m == nil {
		*m = map[string]*T{}
	}
	if (*m)[id] == nil {
		(*m)[id] = build()
	}
	return (*m)[id]
}

func (r *responding) close(ctx context.Context) {
	r.mu.Lock()
	queues := slices.Collect(maps.Values(r.hooks))
	r.mu.Unlock()
	for _, q := range queues {
		q.Close(ctx)
	}
}

// responder returns an agent's. What its model spends is added to spent.
func (g *Gateway) responder(a *agent.Agent, spent *chat.Reply) *responder.Responder {
	r, path := &g.responding, filepath.Join(a.Files.Dir, responder.FileName)
	r.mu.Lock()
	defer r.mu.Unlock()
	if f := r.files[a.ID]; f != nil && f.Path != path {
		delete(r.files, a.ID)
	}
	return &responder.Responder{
		Name: cmp.Or(a.Config.Identity.Name, a.Config.Name, a.ID), Language: g.live.Load().Language, Zone: a.Config.Timezone.Location(), Started: g.started,
		File: once(&r.files, a.ID, func() *responder.File {
			return &responder.File{Path: path, LastGood: g.state.Path(filepath.Join("responder", a.ID+".last-good.json")), Log: g.log}
		}),
		Record: once(&r.records, a.ID, func() *responder.Record { return &responder.Record{DB: g.db, Agent: a.ID} }),
		Compose: func(ctx context.Context, system, prompt string) (string, error) {
			result, err := a.Models.Chat(ctx, model.Call{
				Choice: a.Config.Model, Tag: model.Tag{Agent: a.ID, Purpose: "auto-responder"},
				Request: model.Request{System: system, Entries: []chat.Entry{{Role: chat.User, Text: prompt}}, Think: model.ThinkOff},
			})
			if spent != nil {
				spent.ModelCalls, spent.Usage = result.Attempts, result.Spent
			}
			return result.Text, err
		},
	}
}

// byRule is the dispatcher's Responder, under one version of the configuration.
type byRule struct {
	*Gateway
	settings *settings
}

func (b byRule) hookOf(a *agent.Agent) string {
	i := slices.IndexFunc(b.settings.agents, func(s agentSettings) bool { return s.id == a.ID })
	return b.settings.agents[i].Hooks.Command()
}

func (b byRule) Watches(a *agent.Agent) bool {
	return b.hookOf(a) != "" || b.responder(a, nil).Active()
}

func (b byRule) Respond(ctx context.Context, a *agent.Agent, m chat.Message) (chat.Reply, func(*store.Tx) error, error) {
	b.Joined(a, m)
	if !m.Shared || !b.responder(a, nil).Active() {
		return chat.Reply{}, nil, nil
	}
	_, reply, save, err := b.judge(ctx, a, forRules(m))
	return reply, save, err
}

// Joined hands a message to hooks.onMessage.
func (b byRule) Joined(a *agent.Agent, m chat.Message) {
	hook := responder.Hook{Command: b.hookOf(a), Dir: a.Files.Dir}
	if hook.Command == "" {
		return
	}
	_, _ = a.Files.Files() // creates the workspace; the hook's failure says so if it cannot
	env := b.settings.doc.Env.ForCommands()
	env["PATH"] = env["PATH"] + string(filepath.ListSeparator) + b.scriptBin()
	env["PINZA_STATE_DIR"] = string(b.state)
	for name, value := range env {
		hook.Env = append(hook.Env, name+"="+value)
	}
	b.responding.mu.Lock()
	defer b.responding.mu.Unlock()
	once(&b.responding.hooks, a.ID, func() *responder.HookQueue { return responder.NewHookQueue(b.log) }).Add(hook, responder.EventOf(m))
}

func forRules(m chat.Message) responder.Message {
	return responder.Message{
		ID: m.Post.ID, From: m.From, Sender: cmp.Or(m.Sender.Name, m.Sender.ID), Time: m.Time, Text: m.Text,
		Bot: m.Sender.Bot, Forward: m.Post.Forward != "", Mentioned: m.Mentioned, Addressed: !m.Overheard,
	}
}

// judge puts a message before an agent's rules. save must commit with the reply.
func (g *Gateway) judge(ctx context.Context, a *agent.Agent, m responder.Message) (d responder.Decision, reply chat.Reply, save func(*store.Tx) error, err error) {
	r := g.responder(a, &reply)
	d, record, err := r.Judge(ctx, m)
	if err != nil {
		return d, reply, nil, err
	}
	reply.Reason = "auto-responder: " + strings.TrimPrefix(d.Topic+": ", ": ") + d.Reason
	if d.Respond {
		reply.Outcome, reply.Text, reply.Plain = chat.Answered, d.Reply, true
	} else if d.Repeat {
		reply.Outcome = chat.Ignored
	}
	scouting := r.Scouting()
	return d, reply, func(tx *store.Tx) error {
		if scouting {
			g.responding.wakeScout()
		}
		return record(tx)
	}, nil
}
