// Package gemini speaks Google's generateContent protocol.
package gemini

import (
	"context"
	"net/url"
	"path"
	"slices"
	"strings"

	"pinza/internal/model"
)

// Provider is one server.
type Provider struct{ endpoint model.Endpoint }

// New returns the provider at an endpoint.
func New(endpoint model.Endpoint) model.Provider {
	endpoint.KeyHeader = "X-Goog-Api-Key"
	return &Provider{endpoint}
}

func (p *Provider) address(rest string) string {
	base := string(p.endpoint.Config.BaseURL)
	if !strings.HasPrefix(path.Base(base), "v1") {
		base += "/v1beta"
	}
	return base + rest
}

// Chat implements model.Provider. Models differ in the thinking that they allow,
// and take only their own signatures, so a request refused for either goes
// again without.
func (p *Provider) Chat(ctx context.Context, req model.Request, onText func(string)) (model.Response, error) {
	resp, err := p.send(ctx, req, true, onText)
	if model.Rejected(err, "signature", "thinking") {
		return p.send(ctx, req, false, onText)
	}
	return resp, err
}

func (p *Provider) send(ctx context.Context, req model.Request, thinking bool, onText func(string)) (model.Response, error) {
	body, err := model.Marshal(newRequest(req, thinking))
	if err != nil {
		return model.Response{}, err
	}
	a := &assembler{provider: p.endpoint.Name, onText: onText}
	name := url.PathEscape(strings.TrimPrefix(req.Model.ID, "models/"))
	err = p.endpoint.Do(ctx, p.address("/models/"+name+":streamGenerateContent?alt=sse"), body, a.read)
	return a.response(), err
}

// Models implements model.Lister.
func (p *Provider) Models(ctx context.Context) (ids []string, err error) {
	var list struct {
		Models []struct {
			Name    string
			Methods []string `json:"supportedGenerationMethods"`
		}
	}
	err = p.endpoint.JSON(ctx, p.address("/models?pageSize=1000"), nil, &list)
	for _, m := range list.Models {
		if slices.Contains(m.Methods, "generateContent") {
			ids = append(ids, strings.TrimPrefix(m.Name, "models/"))
		}
	}
	return ids, err
}
