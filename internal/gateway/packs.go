package gateway

import (
	"context"
	"encoding/json"
	"errors"
	"slices"
	"strings"
	"time"

	"pinza/internal/agent"
	"pinza/internal/chat"
	"pinza/internal/control"
	"pinza/internal/lang"
	"pinza/internal/model"
	"pinza/internal/pack"
)

// Pack runs a command of a bundled skill, as the owner.
const Pack control.Op[PackRequest, PackReport] = "pack.run"

// packs returns every pack's commands. It opens nothing.
func (g *Gateway) packs(s *settings) pack.Set {
	return slices.Concat(
		g.browserCommands(),
		g.upkeepCommands(s),
		g.mcpCommands(),
		g.teamCommands(),
		g.dataPacks(s),
	)
}

// PackCommands describes the commands that Pack runs.
func PackCommands() pack.Set { return new(Gateway).packs(&settings{}) }

// A PackRequest is a pack's command, typed by the owner.
type PackRequest struct {
	pack.Request
	Agent string
}

// A PackReport is a pack's result, with its data encoded.
type PackReport struct {
	pack.Result
	Data json.RawMessage `json:"data"`
}

func (g *Gateway) runPack(ctx context.Context, req PackRequest, watch func(chat.Event)) (report PackReport, err error) {
	live := g.live.Load()
	a, err := live.Agent(req.Agent)
	if err != nil {
		return report, err
	}
	m := chat.Message{From: Target{Agent: req.Agent}.address(), Sender: chat.Caller{ID: "owner", Owner: true}}
	worker := a.WorkerFor(append(strings.Fields(req.Command), req.Args...))
	call := packCall(a, req.Request, agent.Builtin{Message: m, Language: live.Language, Worker: worker, Emit: watch})
	call.Shell = true
	report.Result, err = g.packs(live.settings).Run(ctx, call)
	if told, ok := errors.AsType[lang.Error](err); ok {
		return report, errors.New(told.Explain(live.Language))
	}
	if err == nil {
		report.Data, err = model.Marshal(report.Result.Data)
	}
	return report, err
}

// inProcess returns what runs the declared commands whose program is `pinza`.
func (g *Gateway) inProcess(s *settings) func(context.Context, *agent.Agent, agent.Builtin) (string, error) {
	return func(ctx context.Context, a *agent.Agent, b agent.Builtin) (string, error) {
		packs := g.packs(s)
		req, err := packs.Parse(b.Args, b.Bundled)
		if err != nil {
			return "", err
		}
		result, err := packs.Run(ctx, packCall(a, req, b))
		return result.Output(), err
	}
}

func packCall(a *agent.Agent, req pack.Request, b agent.Builtin) *pack.Call {
	if job := b.Message.Job; job != nil && job.To.Channel != "" {
		b.Message.From = job.To
	}
	return &pack.Call{
		Request: req, Agent: a.ID, Caller: b.Message.Sender, Chat: b.Message.From, Private: b.Message.Private(),
		Language: b.Language, Now: time.Now().In(a.Config.Timezone.Location()), Worker: b.Worker,
		Progress: func(s string) { b.Emit(chat.Event{Kind: chat.WaitEvent, Text: s}) },
	}
}
