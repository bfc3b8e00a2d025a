// Package anthropic speaks the Messages protocol, with prompt caching and thinking.
package anthropic

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"net/http"
	"net/url"
	"strings"

	"pinza/internal/model"
)

// Provider is one server.
type Provider struct{ endpoint model.Endpoint }

// New returns the provider at an endpoint.
func New(endpoint model.Endpoint) model.Provider {
	endpoint.KeyHeader = "X-Api-Key"
	endpoint.Header = http.Header{"Anthropic-Version": {"2023-06-01"}}
	return &Provider{endpoint}
}

func (p *Provider) address(path string) string {
	return strings.TrimSuffix(string(p.endpoint.Config.BaseURL), "/v1") + "/v1" + path
}

// Chat implements model.Provider. A signature holds only for the model and the
// history that it was made with, so a request refused for one goes again without.
func (p *Provider) Chat(ctx context.Context, req model.Request, onText func(string)) (model.Response, error) {
	resp, err := p.send(ctx, newRequest(req, true), onText)
	if model.Rejected(err, "signature", "thinking") {
		return p.send(ctx, newRequest(req, false), onText)
	}
	return resp, err
}

func (p *Provider) send(ctx context.Context, req request, onText func(string)) (model.Response, error) {
	body, err := model.Marshal(req)
	if err != nil {
		return model.Response{}, err
	}
	a := &assembler{provider: p.endpoint.Name, onText: onText}
	err = p.endpoint.Do(ctx, p.address("/messages"), body, a.read)
	return a.response(), err
}

// Describe asks for the model's limits, and for how it is told to think.
func (p *Provider) Describe(ctx context.Context, info model.Info) (model.Info, error) {
	var d struct {
		Window       int `json:"max_input_tokens"`
		MaxTokens    int `json:"max_tokens"`
		Capabilities struct {
			Thinking struct{ Types map[string]json.RawMessage }
			Effort   map[string]json.RawMessage
		}
	}
	err := p.endpoint.JSON(ctx, p.address("/models/"+url.PathEscape(info.ID)), nil, &d)
	if e, ok := errors.AsType[*model.Error](err); ok && e.Status/100 == 4 && e.Kind != model.RateLimited {
		return info, nil // other servers of this protocol describe nothing
	}
	info.Window = cmp.Or(info.Window, d.Window)
	if d.MaxTokens > 0 {
		info.MaxTokens = min(cmp.Or(info.MaxTokens, 2*defaultMaxTokens), d.MaxTokens)
	}
	for _, abilities := range []map[string]json.RawMessage{d.Capabilities.Thinking.Types, d.Capabilities.Effort} {
		for name, raw := range abilities {
			var ability struct{ Supported bool }
			if json.Unmarshal(raw, &ability) == nil && ability.Supported {
				info.Abilities = append(info.Abilities, name)
			}
		}
	}
	return info, err
}

// Models implements model.Lister.
func (p *Provider) Models(ctx context.Context) ([]string, error) {
	return p.endpoint.ListModels(ctx, p.address("/models?limit=1000"))
}
