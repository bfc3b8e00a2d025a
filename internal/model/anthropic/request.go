package anthropic

import (
	"cmp"
	"encoding/hex"
	"encoding/json"
	"slices"
	"strings"

	"pinza/internal/chat"
	"pinza/internal/model"
)

const (
	// defaultMaxTokens is sent if nothing says otherwise: the protocol demands a limit.
	defaultMaxTokens = 8192
	// leastBudget is the fewest tokens of thinking that may be asked for.
	leastBudget = 1024
	// field marks the reasoning that this protocol can take back.
	field = "thinking_blocks"
)

type request struct {
	Model       string    `json:"model"`
	MaxTokens   int       `json:"max_tokens"`
	Tools       []tool    `json:"tools,omitempty"`
	System      []block   `json:"system,omitempty"`
	Messages    []message `json:"messages"`
	Stream      bool      `json:"stream"`
	Temperature *float64  `json:"temperature,omitempty"`
	TopP        *float64  `json:"top_p,omitempty"`
	Thinking    struct {
		Type   string `json:"type"`
		Budget int    `json:"budget_tokens,omitempty"`
	} `json:"thinking,omitzero"`
	Output struct {
		Effort string `json:"effort"`
	} `json:"output_config,omitzero"`
}

type tool struct {
	Name        string `json:"name"`
	Description string `json:"description,omitempty"`
	Schema      any    `json:"input_schema"`
}

type message struct {
	Role    chat.Role `json:"role"`
	Content []block   `json:"content"`
}

// A block is any kind of content, in a request or a response.
type block struct {
	Type string `json:"type"`
	Text string `json:"text,omitempty"`

	Thinking  *string `json:"thinking,omitempty"`
	Signature *string `json:"signature,omitempty"`
	Data      string  `json:"data,omitempty"` // of redacted thinking

	ID    string          `json:"id,omitempty"`
	Name  string          `json:"name,omitempty"`
	Input json.RawMessage `json:"input,omitempty"`

	CallID  string `json:"tool_use_id,omitempty"`
	Content any    `json:"content,omitempty"`
	IsError bool   `json:"is_error,omitempty"`

	Source *source `json:"source,omitempty"`
	Cache  *cache  `json:"cache_control,omitempty"`
}

type source struct {
	Type string `json:"type"`
	MIME string `json:"media_type"`
	Data string `json:"data"`
}

type cache struct {
	Type string `json:"type"`
	TTL  string `json:"ttl,omitempty"`
}

func newRequest(req model.Request, thinking bool) request {
	info := req.Model
	r := request{Model: info.ID, MaxTokens: cmp.Or(info.MaxTokens, defaultMaxTokens), Stream: true, System: textBlocks(req.System)}
	for _, spec := range req.Tools {
		r.Tools = append(r.Tools, tool{spec.Name, spec.Description, schemaOf(spec)})
	}
	for _, e := range req.Entries {
		r.add(e, thinking)
	}
	if thinking && !info.NoThinking {
		r.think(req)
	}
	if r.Thinking.Type == "" || r.Thinking.Type == "disabled" { // thinking rules these out
		r.Temperature, r.TopP = info.Params.Temperature, info.Params.TopP
	}
	r.markCache(info.Params.CacheRetention)
	return r
}

// schemaOf leaves a schema as it is, unless it is not a plain object at the top.
func schemaOf(spec model.ToolSpec) any {
	var top struct{ Type, AnyOf, OneOf, AllOf json.RawMessage }
	if json.Unmarshal(spec.Parameters, &top) != nil || string(top.Type) != `"object"` || len(top.AnyOf)+len(top.OneOf)+len(top.AllOf) > 0 {
		return model.PlainSchema(spec.Parameters)
	}
	return spec.Parameters
}

func textBlocks(s string) []block {
	if strings.TrimSpace(s) == "" {
		return nil
	}
	return []block{{Type: "text", Text: s}}
}

// add appends an entry. Results are the user's, and share a message.
func (r *request) add(e chat.Entry, thinking bool) {
	var blocks []block
	if thinking && e.Reasoning != nil && e.Reasoning.Field == field {
		_ = json.Unmarshal([]byte(e.Reasoning.Sealed), &blocks) // as the assembler wrote them
	}
	text, images := model.Content(e)
	for _, image := range images {
		blocks = append(blocks, block{Type: "image", Source: &source{"base64", image.MIME, image.Base64}})
	}
	if e.Role == chat.Tool {
		e.Role = chat.User
		blocks = []block{{Type: "tool_result", CallID: callID(e.CallID), Content: cmp.Or(text, "(no output)"), IsError: e.IsError}}
	} else {
		blocks = append(blocks, textBlocks(text)...)
	}
	for _, call := range e.Calls {
		blocks = append(blocks, block{Type: "tool_use", ID: callID(call.ID), Name: call.Name, Input: json.RawMessage(call.Args)})
	}
	if last := len(r.Messages) - 1; last >= 0 && r.Messages[last].Role == e.Role {
		r.Messages[last].Content = append(r.Messages[last].Content, blocks...)
	} else if blocks != nil {
		r.Messages = append(r.Messages, message{e.Role, blocks})
	}
}

// callID respells an id of another provider's that has characters this one refuses.
func callID(id string) string {
	if strings.Trim(id, "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-") == "" {
		return id
	}
	return hex.EncodeToString([]byte(id))
}

func (r *request) think(req model.Request) {
	can := func(ability string) bool { return slices.Contains(req.Model.Abilities, ability) }
	budget := min(req.Think.Tokens(), r.MaxTokens-leastBudget)
	switch {
	case req.Think == model.ThinkOff && can("disabled"):
		r.Thinking.Type = "disabled"
	case req.Think == "" || req.Think == model.ThinkOff:
	case can("adaptive"):
		r.Thinking.Type = "adaptive"
		if effort := strings.Replace(string(req.Think), "minimal", "low", 1); can(effort) {
			r.Output.Effort = effort
		}
	case budget >= leastBudget && !r.inThoughtlessTurn():
		r.Thinking.Type, r.Thinking.Budget = "enabled", budget
	}
}

// inThoughtlessTurn reports whether the request goes on with a turn that began
// with no thinking, as another provider's does. A budget is refused then.
func (r *request) inThoughtlessTurn() bool {
	thoughtless := false
	for _, m := range slices.Backward(r.Messages) {
		if first := m.Content[0].Type; m.Role == chat.Assistant {
			thoughtless = !strings.HasSuffix(first, "thinking")
		} else if first != "tool_result" {
			break
		}
	}
	return thoughtless
}

// markCache sets one breakpoint after the tools and the prompt, which all
// sessions share, and one after the conversation. Writing to the cache costs
// extra, so a lone question with no tools, which nothing will follow, gets none.
func (r *request) markCache(retention string) {
	if retention == "none" || len(r.Tools) == 0 && len(r.Messages) < 2 || len(r.Messages) == 0 {
		return
	}
	mark := &cache{Type: "ephemeral"}
	if retention == "long" {
		mark.TTL = "1h"
	}
	for _, blocks := range [][]block{r.System, r.Messages[len(r.Messages)-1].Content} {
		if len(blocks) > 0 {
			blocks[len(blocks)-1].Cache = mark
		}
	}
}
