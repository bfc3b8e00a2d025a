package gateway

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"net/http"
	"slices"
	"strings"

	"pinza/internal/control"
	"pinza/internal/embed"
	"pinza/internal/model"
	"pinza/internal/model/anthropic"
	"pinza/internal/model/gemini"
	"pinza/internal/model/ollama"
	"pinza/internal/model/openai"
	"pinza/internal/model/responses"
	"pinza/internal/text"
	"pinza/internal/tool"
	"pinza/internal/tool/xsearch"
)

// What can be asked about spending, and about the servers of models.
const (
	Usage      control.Op[UsageRequest, UsageReport] = "usage"
	ProbeHosts control.Op[struct{}, HostsReport]     = "models.hosts"
)

// A UsageRequest asks for the latest days, today being the first.
type UsageRequest struct {
	Agent string
	Days  int
}

// A UsageReport is a period's use, and today's standing under each cap.
type UsageReport struct {
	model.Breakdown
	Budgets []model.Standing `json:"budgets"`
}

// A HostsReport says how the models' servers answered.
type HostsReport struct {
	Hosts []model.HostStatus `json:"hosts"`
}

func (g *Gateway) budgetOperations(mux *http.ServeMux) {
	Usage.Handle(mux, g.usage)
	ProbeHosts.Handle(mux, func(ctx context.Context, _ struct{}) (HostsReport, error) { return HostsReport{g.probeHosts(ctx)}, nil })
}

func (g *Gateway) pool(s *settings) *model.Pool {
	limits := model.Limits{BudgetConfig: s.Budget, Agents: map[string]model.Cap{}, Zone: s.Agents.Defaults.Timezone.Location(), Language: s.Language}
	for _, as := range s.agents {
		limits.Agents[as.id] = as.Budget
	}
	p := model.NewPool(model.Options{
		Config: s.Models, Tuning: s.Agents.Defaults.Models, Getenv: s.doc.Env.Get, Client: g.client, Log: g.log, Budget: &g.budget, Limits: limits,
		Protocols: map[string]func(model.Endpoint) model.Provider{
			"openai-completions":   openai.New,
			"openai-responses":     responses.New,
			"anthropic-messages":   anthropic.New,
			"google-generative-ai": gemini.New,
			"ollama":               ollama.New,
		},
	})
	s.warnOfPrices(p)
	return p
}

func (s *settings) warnOfPrices(p *model.Pool) {
	warn := func(format string, args ...any) {
		if warning := fmt.Sprintf(format, args...); !slices.Contains(s.doc.Warnings, warning) {
			s.doc.Warnings = append(s.doc.Warnings, warning)
		}
	}
	if name := s.Budget.Fallback; name != "" && !p.MayStandIn(name) {
		warn("budget.fallback: %s is not used, as it is not a local model nor one whose cost is 0", name)
	}
	price := s.Budget.AssumedPrice()
	for _, as := range s.agents {
		for _, name := range append([]string{as.Model.Primary}, as.Model.Fallbacks...) {
			if cmp.Or(as.Budget.DailyUSD, s.Budget.DailyUSD) != nil && s.Budget.Assumed == nil && p.Unpriced(name) {
				warn("model %s has no cost in models.providers, so dailyUsd counts it at $%g in and $%g out for a million tokens", name, price.Input, price.Output)
			}
		}
	}
}

func (g *Gateway) openBudget() {
	g.budget.DB = g.db
	g.budget.Tell = func(notice string) {
		if err := g.tellOwner("", "⚠️ "+notice); err != nil {
			g.log.Warn("the owner was not told about the budget", "error", err)
		}
	}
}

func (g *Gateway) usage(ctx context.Context, req UsageRequest) (r UsageReport, err error) {
	live := g.live.Load()
	if req.Agent != "" {
		a, err := live.Agent(req.Agent)
		if err != nil {
			return r, err
		}
		req.Agent = a.ID
	}
	since := live.models.Limits.Today().AddDate(0, 0, 1-min(max(req.Days, 1), 36_500))
	if r.Breakdown, err = g.budget.Breakdown(ctx, since, req.Agent); err == nil {
		r.Budgets, err = g.budget.Standings(ctx, live.models.Limits)
	}
	return r, err
}

// probeHosts leaves alone the presets that nothing in the configuration uses.
func (g *Gateway) probeHosts(ctx context.Context) []model.HostStatus {
	live := g.live.Load()
	used := slices.Collect(maps.Keys(live.settings.Models.Providers))
	for _, as := range live.settings.agents {
		for _, name := range append([]string{as.Model.Primary, as.Heartbeat.Model, as.Compaction.Model, live.settings.Budget.Fallback}, as.Model.Fallbacks...) {
			if ref, err := live.models.Resolve(name); err == nil {
				provider, _, _ := strings.Cut(ref, "/")
				used = append(used, provider)
			}
		}
	}
	slices.Sort(used)
	return live.models.Probe(ctx, slices.Compact(used)...)
}

// grokModel returns the model that searches X for an agent, or "" if none can.
func (a *assembly) grokModel(as agentSettings) string {
	name := as.Tools.XSearch.Model
	if name == "" && strings.HasPrefix(as.Model.Primary, "xai/") {
		name = as.Model.Primary
	}
	for _, preset := range model.Presets(a.models.Getenv) {
		if preset.Name == "xai" {
			name = cmp.Or(name, "xai/"+preset.Prefer[0])
		}
	}
	if a.models.Check(name) != nil {
		return ""
	}
	return name
}

func (a *assembly) xSearchTools(as agentSettings) []*tool.Tool {
	if name := a.grokModel(as); name != "" {
		return []*tool.Tool{xsearch.Tool(a.models, as.id, name)}
	}
	return nil
}

// meteredEncoder counts a hosted encoder's calls.
type meteredEncoder struct {
	embed.Encoder
	models *model.Pool
}

func (e meteredEncoder) Embed(ctx context.Context, texts []string) (embeddings []embed.Embedding, err error) {
	tokens := 0
	for _, s := range texts {
		tokens += text.Tokens(s)
	}
	err = e.models.Spend(ctx, e.ID(), model.Tag{Purpose: "embedding"}, tokens, func() (err error) {
		embeddings, err = e.Encoder.Embed(ctx, texts)
		return err
	})
	return embeddings, err
}
