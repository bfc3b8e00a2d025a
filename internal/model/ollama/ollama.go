// Package ollama speaks Ollama's own protocol. Unlike its OpenAI imitation,
// this one can set the context size, whose default is too small for an agent.
package ollama

import (
	"cmp"
	"context"
	"encoding/json"
	"slices"
	"strings"

	"pinza/internal/model"
)

const (
	// defaultWindow is asked for unless the model has less or the configuration
	// says otherwise. A model's full window can take more memory than its weights.
	defaultWindow = 16_384
	// defaultMaxTokens ends the endless answers that small models fall into.
	defaultMaxTokens = 4096
)

// Provider is one server.
type Provider struct{ endpoint model.Endpoint }

// New returns the provider at an endpoint.
func New(endpoint model.Endpoint) model.Provider { return &Provider{endpoint} }

func (p *Provider) address(path string) string {
	return strings.TrimSuffix(string(p.endpoint.Config.BaseURL), "/v1") + path
}

// Chat implements model.Provider.
func (p *Provider) Chat(ctx context.Context, req model.Request, onText func(string)) (model.Response, error) {
	names := disguisesFor(req)
	body, err := model.Marshal(newRequest(names.apply(req)))
	if err != nil {
		return model.Response{}, err
	}
	a := &assembler{provider: p.endpoint.Name, onText: onText}
	err = p.endpoint.Do(ctx, p.address("/api/chat"), body, a.read)
	return names.remove(a.response()), err
}

type description struct {
	Capabilities []string                   `json:"capabilities"` // older servers give none
	Template     string                     `json:"template"`
	Facts        map[string]json.RawMessage `json:"model_info"`
}

func (d description) lacks(capability string) bool {
	return d.Capabilities != nil && !slices.Contains(d.Capabilities, capability)
}

func (p *Provider) show(ctx context.Context, id string) (d description, err error) {
	body, err := model.Marshal(map[string]string{"model": id})
	if err == nil {
		err = p.endpoint.JSON(ctx, p.address("/api/show"), body, &d)
	}
	return d, err
}

// Describe implements model.Describer.
func (p *Provider) Describe(ctx context.Context, info model.Info) (model.Info, error) {
	d, err := p.show(ctx, info.ID)
	info.Window = cmp.Or(info.Window, defaultWindow)
	for name, value := range d.Facts {
		var trained int
		if strings.Count(name, ".") == 1 && strings.HasSuffix(name, ".context_length") && json.Unmarshal(value, &trained) == nil && trained > 0 {
			info.Window = min(info.Window, trained)
		}
	}
	info.Template = d.Template
	info.NoTools = info.NoTools || d.lacks("tools")
	info.NoImages = info.NoImages || d.lacks("vision")
	// Only the server knows: a model that it lets think must be told not to.
	if d.Capabilities != nil {
		info.NoThinking = d.lacks("thinking")
	}
	return info, err
}

// Models implements model.Lister: the newest first, and before them all those
// that can call tools.
func (p *Provider) Models(ctx context.Context) ([]string, error) {
	var tags struct{ Models []struct{ Name string } }
	if err := p.endpoint.JSON(ctx, p.address("/api/tags"), nil, &tags); err != nil {
		return nil, err
	}
	var able, others []string
	for _, m := range tags.Models {
		switch d, _ := p.show(ctx, m.Name); {
		case d.lacks("completion"), d.Capabilities == nil && strings.Contains(m.Name, "embed"):
		case d.lacks("tools"):
			others = append(others, m.Name)
		default:
			able = append(able, m.Name)
		}
	}
	return append(able, others...), nil
}
