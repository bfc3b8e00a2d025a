// Package openai speaks the chat completions protocol, which llama.cpp, vLLM
// and most hosted providers share.
package openai

import (
	"context"
	"strings"

	"pinza/internal/model"
)

// Provider is one server.
type Provider struct {
	endpoint model.Endpoint
	local    bool
}

// New returns the provider at an endpoint.
func New(endpoint model.Endpoint) model.Provider { return &Provider{endpoint, endpoint.Local()} }

// Chat implements model.Provider.
func (p *Provider) Chat(ctx context.Context, req model.Request, onText func(string)) (model.Response, error) {
	body, err := model.Marshal(p.request(req))
	if err != nil {
		return model.Response{}, err
	}
	a := &assembler{provider: p.endpoint.Name, onText: onText}
	err = p.endpoint.Do(ctx, p.address("/chat/completions"), body, a.read)
	return a.response(), err
}

func (p *Provider) address(path string) string { return string(p.endpoint.Config.BaseURL) + path }

// Describe asks a llama.cpp server for the window that it was started with.
// The protocol itself has no way to ask.
func (p *Provider) Describe(ctx context.Context, info model.Info) (model.Info, error) {
	if p.endpoint.Name != "llamacpp" || info.Window != 0 {
		return info, nil
	}
	var props struct {
		Settings struct {
			Window int `json:"n_ctx"`
		} `json:"default_generation_settings"`
		Modalities *struct{ Vision bool }
	}
	err := p.endpoint.JSON(ctx, strings.TrimSuffix(p.address(""), "/v1")+"/props", nil, &props)
	info.Window = props.Settings.Window
	info.NoImages = info.NoImages || props.Modalities != nil && !props.Modalities.Vision
	return info, err
}

// Models implements model.Lister.
func (p *Provider) Models(ctx context.Context) ([]string, error) {
	return p.endpoint.ListModels(ctx, p.address("/models"))
}
