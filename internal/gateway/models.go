package gateway

import (
	"context"
	"errors"
	"net/http"
	"slices"
	"time"

	"pinza/internal/control"
	"pinza/internal/embed"
)

// What a command can ask about models.
const (
	Models       control.Op[Target, ModelsReport]               = "models.list"
	Embed        control.Op[[]string, EmbedReport]              = "models.embed"
	SearchSkills control.Op[SearchSkillsRequest, embed.Results] = "models.search"
	WantsEncoder control.Op[struct{}, bool]                     = "models.wanted"
)

// indexPatience is how long a search from the terminal waits for new texts to be embedded.
const indexPatience = 10 * time.Second

func (g *Gateway) encoderOperations(mux *http.ServeMux) {
	Models.Handle(mux, g.listModels)
	Embed.Handle(mux, g.embedTexts)
	SearchSkills.Handle(mux, g.searchSkills)
	WantsEncoder.Handle(mux, g.wantsEncoder)
}

// A ModelsReport lists the configured models.
type ModelsReport struct {
	Models  []ModelStatus `json:"models"`
	Encoder EncoderStatus `json:"encoder"`
}

// A ModelStatus describes a model for chat.
type ModelStatus struct {
	ID     string `json:"id"`
	Alias  string `json:"alias,omitempty"`
	Role   string `json:"role,omitempty"`   // to the agent: primary or fallback
	Reason string `json:"reason,omitempty"` // why it cannot be called
}

func (g *Gateway) listModels(ctx context.Context, t Target) (ModelsReport, error) {
	live := g.live.Load()
	a, err := live.Agent(t.Agent)
	if err != nil {
		return ModelsReport{}, err
	}
	r := ModelsReport{Models: []ModelStatus{}, Encoder: g.encoderStatus(ctx)}
	add := func(role string, names ...string) {
		for _, name := range names {
			if ref, err := live.models.Resolve(name); err == nil {
				name = ref
			}
			if name == "" || slices.ContainsFunc(r.Models, func(m ModelStatus) bool { return m.ID == name }) {
				continue
			}
			m := ModelStatus{ID: name, Alias: live.models.Tuning[name].Alias, Role: role}
			if err := live.models.Check(name); err != nil {
				m.Reason = err.Error()
			}
			r.Models = append(r.Models, m)
		}
	}
	add("primary", a.Config.Model.Primary)
	add("fallback", a.Config.Model.Fallbacks...)
	add("", live.models.Listed()...)
	return r, nil
}

// An EmbedReport has an embedding for each text.
type EmbedReport struct {
	Model      string
	Embeddings []embed.Embedding
}

func (g *Gateway) embedTexts(ctx context.Context, texts []string) (EmbedReport, error) {
	e := g.Encoder()
	embeddings, err := e.Embed(ctx, texts)
	return EmbedReport{e.ID(), embeddings}, err
}

// A SearchSkillsRequest asks for an agent's skills that are closest to a text.
type SearchSkillsRequest struct {
	Agent, Text string
	Limit       int
}

func (g *Gateway) searchSkills(ctx context.Context, req SearchSkillsRequest) (embed.Results, error) {
	a, err := g.live.Load().Agent(req.Agent)
	if err != nil {
		return embed.Results{}, err
	}
	collection, descriptions := "skills/"+a.ID, map[string]string{}
	for _, s := range a.Skills.Catalog().InUse {
		descriptions[s.Name] = s.Name + ": " + s.Description
	}
	if err := g.vectors().Sync(ctx, collection, descriptions); err != nil {
		return embed.Results{}, err
	}
	select {
	case <-g.vectors().Refresh():
	case <-time.After(indexPatience):
	case <-ctx.Done():
	}
	return g.vectors().Search(ctx, collection, req.Text, req.Limit)
}

// wantsEncoder reports whether the built-in encoder is chosen but not downloaded.
func (g *Gateway) wantsEncoder(ctx context.Context, _ struct{}) (bool, error) {
	provider, _ := g.live.Load().settings.Memory.Search.Choice()
	return provider == embed.Builtin && errors.Is(g.encoder.builtin.Check(ctx), embed.ErrMissing), nil
}
