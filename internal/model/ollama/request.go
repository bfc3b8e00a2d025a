package ollama

import (
	"cmp"
	"encoding/json"
	"strconv"
	"strings"

	"pinza/internal/chat"
	"pinza/internal/model"
)

type request struct {
	Model     string           `json:"model"`
	Tools     []model.Function `json:"tools,omitempty"`
	Messages  []message        `json:"messages"`
	Stream    bool             `json:"stream"`
	Think     any              `json:"think,omitempty"` // bool or level
	KeepAlive string           `json:"keep_alive,omitempty"`
	// Left to itself, Ollama drops what does not fit and tells nobody.
	Truncate bool    `json:"truncate"`
	Options  options `json:"options"`
}

type options struct {
	NumCtx      int      `json:"num_ctx"`
	NumPredict  int      `json:"num_predict"`
	Temperature *float64 `json:"temperature,omitempty"`
	TopP        *float64 `json:"top_p,omitempty"`
}

type message struct {
	Role       chat.Role  `json:"role"`
	Content    string     `json:"content"`
	Thinking   string     `json:"thinking,omitempty"`
	Images     []string   `json:"images,omitempty"`
	ToolCalls  []toolCall `json:"tool_calls,omitempty"`
	ToolName   string     `json:"tool_name,omitempty"`
	ToolCallID string     `json:"tool_call_id,omitempty"`
}

type toolCall struct {
	ID       string   `json:"id,omitempty"`
	Function function `json:"function"`
}

type function struct {
	Name      string          `json:"name"`
	Arguments json.RawMessage `json:"arguments"`
}

func newRequest(req model.Request) request {
	info := req.Model
	r := request{
		Model: info.ID, Tools: model.Functions(req.Tools), Stream: true,
		Think: think(req.Think, info), KeepAlive: info.Params.KeepAlive,
		Options: options{
			NumCtx: cmp.Or(info.Window, defaultWindow), NumPredict: cmp.Or(info.MaxTokens, defaultMaxTokens),
			Temperature: info.Params.Temperature, TopP: info.Params.TopP,
		},
	}
	if _, err := strconv.Atoi(r.KeepAlive); err == nil {
		r.KeepAlive += "s"
	}
	if req.System != "" {
		r.Messages = append(r.Messages, message{Role: "system", Content: req.System})
	}
	for _, e := range req.Entries {
		r.Messages = append(r.Messages, encode(e))
	}
	return r
}

func think(level model.Think, info model.Info) any {
	switch {
	case level == "" || info.NoThinking:
		return nil
	case level == model.ThinkOff:
		return false
	}
	return strings.NewReplacer("minimal", "low", "xhigh", "high").Replace(string(level))
}

func encode(e chat.Entry) message {
	text, images := model.Content(e)
	m := message{Role: e.Role, Content: text, ToolName: e.ToolName, ToolCallID: e.CallID}
	for _, image := range images {
		m.Images = append(m.Images, image.Base64)
	}
	for _, call := range e.Calls {
		m.ToolCalls = append(m.ToolCalls, toolCall{call.ID, function{call.Name, json.RawMessage(call.Args)}})
	}
	if e.Reasoning != nil {
		m.Thinking = e.Reasoning.Text
	}
	return m
}
