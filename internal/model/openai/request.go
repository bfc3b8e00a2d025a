package openai

import (
	"encoding/json"
	"strings"

	"pinza/internal/chat"
	"pinza/internal/model"
)

type request struct {
	Model         string           `json:"model"`
	Tools         []model.Function `json:"tools,omitempty"`
	Messages      []message        `json:"messages"`
	Stream        bool             `json:"stream"`
	StreamOptions struct {
		IncludeUsage bool `json:"include_usage"`
	} `json:"stream_options"`
	MaxTokens           int           `json:"max_tokens,omitempty"`
	MaxCompletionTokens int           `json:"max_completion_tokens,omitempty"`
	Temperature         *float64      `json:"temperature,omitempty"`
	TopP                *float64      `json:"top_p,omitempty"`
	ReasoningEffort     string        `json:"reasoning_effort,omitempty"`
	Template            *templateArgs `json:"chat_template_kwargs,omitempty"`
}

type templateArgs struct {
	EnableThinking bool `json:"enable_thinking"`
}

type message struct {
	Role             chat.Role  `json:"role"`
	Content          any        `json:"content"` // string or []part
	ToolCalls        []toolCall `json:"tool_calls,omitempty"`
	ToolCallID       string     `json:"tool_call_id,omitempty"`
	ReasoningContent *string    `json:"reasoning_content,omitempty"`
	Reasoning        *string    `json:"reasoning,omitempty"`
}

type part struct {
	Type     string    `json:"type"`
	Text     string    `json:"text,omitempty"`
	ImageURL *imageURL `json:"image_url,omitempty"`
}

type imageURL struct {
	URL string `json:"url"`
}

type toolCall struct {
	ID       string   `json:"id"`
	Type     string   `json:"type"`
	Function function `json:"function"`
	Extra    extra    `json:"extra_content,omitzero"`
}

// extra is where Gemini keeps a call's signature in this protocol.
type extra struct {
	Google struct {
		Signature string `json:"thought_signature"`
	} `json:"google"`
}

type function struct {
	Name      string `json:"name"`
	Arguments string `json:"arguments"`
}

func (p *Provider) request(req model.Request) request {
	info := req.Model
	r := request{
		Model: info.ID, Tools: model.Functions(req.Tools), Stream: true,
		MaxTokens: info.MaxTokens, Temperature: info.Params.Temperature, TopP: info.Params.TopP,
		Messages: make([]message, 0, len(req.Entries)+1),
	}
	r.StreamOptions.IncludeUsage = true
	if base := p.address("/"); strings.Contains(base, "//api.openai.com/") || strings.Contains(base, ".azure.com/") {
		// OpenAI's newer models refuse the old name, and other servers the new one.
		r.MaxTokens, r.MaxCompletionTokens = 0, info.MaxTokens
	}
	if req.Think != "" && !info.NoThinking {
		if p.local { // llama.cpp and vLLM switch reasoning in the chat template
			r.Template = &templateArgs{req.Think != model.ThinkOff}
		}
		if req.Think != model.ThinkOff {
			r.ReasoningEffort = string(req.Think)
		}
	}
	if req.System != "" {
		r.Messages = append(r.Messages, message{Role: "system", Content: req.System})
	}
	for _, e := range req.Entries {
		r.Messages = append(r.Messages, encode(e))
	}
	if p.endpoint.Name == "google" || strings.Contains(p.address("/"), ".googleapis.com/") {
		r.suitGemini()
	}
	return r
}

func (r *request) suitGemini() {
	for i, tool := range r.Tools {
		r.Tools[i].Function.Parameters, _ = json.Marshal(model.PlainSchema(tool.Function.Parameters))
	}
	for _, m := range r.Messages {
		if len(m.ToolCalls) > 0 && m.ToolCalls[0].Extra.Google.Signature == "" {
			m.ToolCalls[0].Extra.Google.Signature = model.Unsigned
		}
	}
}

func encode(e chat.Entry) message {
	text, images := model.Content(e)
	m := message{Role: e.Role, Content: text, ToolCallID: e.CallID}
	if len(images) > 0 {
		parts := []part{{Type: "text", Text: text}}
		for _, image := range images {
			parts = append(parts, part{Type: "image_url", ImageURL: &imageURL{"data:" + image.MIME + ";base64," + image.Base64}})
		}
		m.Content = parts
	}
	for _, call := range e.Calls {
		c := toolCall{ID: call.ID, Type: "function", Function: function{call.Name, call.Args}}
		c.Extra.Google.Signature = call.Signature
		m.ToolCalls = append(m.ToolCalls, c)
	}
	if r := e.Reasoning; r != nil && r.Field == "reasoning" {
		m.Reasoning = &r.Text
	} else if r != nil && r.Sealed == "" {
		m.ReasoningContent = &r.Text
	}
	return m
}
