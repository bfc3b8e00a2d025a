// Package responses speaks OpenAI's Responses protocol, which is also how xAI
// offers its search of X. The server is asked to store nothing.
package responses

import (
	"cmp"
	"context"
	"encoding/json"
	"sync"

	"pinza/internal/chat"
	"pinza/internal/model"
)

// field marks the reasoning that this protocol can take back.
const field = "reasoning_items"

// Provider is one server.
type Provider struct {
	endpoint model.Endpoint
	plain    sync.Map // the models that were seen to refuse all mention of reasoning
}

// New returns the provider at an endpoint.
func New(endpoint model.Endpoint) model.Provider { return &Provider{endpoint: endpoint} }

func (p *Provider) address(path string) string { return string(p.endpoint.Config.BaseURL) + path }

// Chat implements model.Provider. Not every model reasons, and none reads
// another's reasoning, so a request refused for that goes again without.
func (p *Provider) Chat(ctx context.Context, req model.Request, onText func(string)) (model.Response, error) {
	_, plain := p.plain.Load(req.Model.ID)
	reasoning := !plain && !req.Model.NoThinking
	resp, err := p.send(ctx, newRequest(req, reasoning), onText)
	if reasoning && model.Rejected(err, "reasoning", "encrypted") {
		if model.Rejected(err, "encrypted content is not supported") {
			p.plain.Store(req.Model.ID, true)
		}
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
	err = p.endpoint.Do(ctx, p.address("/responses"), body, a.read)
	return a.response(), err
}

// Models implements model.Lister.
func (p *Provider) Models(ctx context.Context) ([]string, error) {
	return p.endpoint.ListModels(ctx, p.address("/models"))
}

type request struct {
	Model       string   `json:"model"`
	Tools       []any    `json:"tools,omitempty"`
	Input       []any    `json:"input"`
	Stream      bool     `json:"stream"`
	Store       bool     `json:"store"`
	Include     []string `json:"include,omitempty"`
	MaxTokens   int      `json:"max_output_tokens,omitempty"`
	Temperature *float64 `json:"temperature,omitempty"`
	TopP        *float64 `json:"top_p,omitempty"`
	Reasoning   struct {
		Effort model.Think `json:"effort"`
	} `json:"reasoning,omitzero"`
}

type function struct {
	Type string `json:"type"`
	model.ToolSpec
	Strict bool `json:"strict"` // the default would make every argument required
}

type xSearch struct {
	Type string `json:"type"`
	*model.XSearch
}

// An item is a message, a call or a result.
type item struct {
	Type      string    `json:"type"`
	Role      chat.Role `json:"role,omitempty"`
	Content   any       `json:"content,omitempty"` // string or []part
	CallID    string    `json:"call_id,omitempty"`
	Name      string    `json:"name,omitempty"`
	Arguments string    `json:"arguments,omitempty"`
	Output    string    `json:"output,omitempty"`
}

type part struct {
	Type   string `json:"type"`
	Text   string `json:"text,omitempty"`
	URL    string `json:"image_url,omitempty"`
	Detail string `json:"detail,omitempty"`
}

func newRequest(req model.Request, reasoning bool) request {
	info := req.Model
	r := request{Model: info.ID, Stream: true, MaxTokens: info.MaxTokens, Temperature: info.Params.Temperature, TopP: info.Params.TopP}
	if reasoning {
		r.Include, r.Reasoning.Effort = []string{"reasoning.encrypted_content"}, req.Think
		if req.Think == model.ThinkOff {
			r.Reasoning.Effort = "none"
		}
	}
	for _, spec := range req.Tools {
		if spec.Name != "x_search" || req.XSearch == nil {
			r.Tools = append(r.Tools, function{Type: "function", ToolSpec: spec})
		}
	}
	if req.XSearch != nil {
		r.Tools = append(r.Tools, xSearch{"x_search", req.XSearch})
	}
	if req.System != "" {
		r.Input = append(r.Input, item{Type: "message", Role: "system", Content: req.System})
	}
	for _, e := range req.Entries {
		var thoughts []thought
		if reasoning && e.Reasoning != nil && e.Reasoning.Field == field {
			_ = json.Unmarshal([]byte(e.Reasoning.Sealed), &thoughts) // as the assembler wrote them
		}
		for _, t := range thoughts {
			r.Input = append(r.Input, t)
		}
		r.Input = append(r.Input, encode(e)...)
	}
	return r
}

func encode(e chat.Entry) (items []any) {
	switch text, images := model.Content(e); {
	case e.Role == chat.Tool:
		return []any{item{Type: "function_call_output", CallID: e.CallID, Output: cmp.Or(text, "(no output)")}}
	case len(images) > 0:
		parts := []part{{Type: "input_text", Text: cmp.Or(text, "[An image.]")}}
		for _, image := range images {
			parts = append(parts, part{Type: "input_image", URL: "data:" + image.MIME + ";base64," + image.Base64, Detail: "auto"})
		}
		items = []any{item{Type: "message", Role: e.Role, Content: parts}}
	case text != "":
		items = []any{item{Type: "message", Role: e.Role, Content: text}}
	}
	for _, call := range e.Calls {
		items = append(items, item{Type: "function_call", CallID: call.ID, Name: call.Name, Arguments: call.Args})
	}
	return items
}
