package gemini

import (
	"cmp"
	"encoding/json"
	"fmt"
	"io"
	"slices"
	"strings"

	"pinza/internal/chat"
	"pinza/internal/model"
)

type chunk struct {
	Candidates []struct {
		Content      content
		FinishReason string
	}
	PromptFeedback struct{ BlockReason string }
	Usage          struct {
		Prompt   int `json:"promptTokenCount"`
		Cached   int `json:"cachedContentTokenCount"`
		Answer   int `json:"candidatesTokenCount"`
		Thoughts int `json:"thoughtsTokenCount"`
	} `json:"usageMetadata"`
	Error json.RawMessage
}

// An assembler builds a response from server-sent events.
type assembler struct {
	provider string
	onText   func(string)

	text, thought strings.Builder
	calls         []chat.Call
	usage         chat.Usage
	finish        string
}

func (a *assembler) read(r io.Reader) error {
	_, err := model.EachEvent(r, a.add)
	// After the last two, the pool's reminder of the tools is what helps.
	ordinary := slices.Contains([]string{"STOP", "MAX_TOKENS", "MALFORMED_FUNCTION_CALL", "UNEXPECTED_TOOL_CALL"}, a.finish)
	switch {
	case err == nil && a.finish == "":
		return model.ErrCutShort
	case err == nil && !ordinary && a.text.Len() == 0 && a.calls == nil:
		return &model.Error{Kind: model.BadRequest, Detail: "the answer was withheld: " + a.finish}
	}
	return err
}

func (a *assembler) add(data []byte) (end bool, err error) {
	var c chunk
	if err := json.Unmarshal(data, &c); err != nil {
		return false, fmt.Errorf("read the stream: %w", err)
	}
	if u := c.Usage; u.Prompt > 0 {
		a.usage = chat.Usage{Input: u.Prompt, Cached: u.Cached, Output: u.Answer + u.Thoughts}
	}
	a.finish = cmp.Or(c.PromptFeedback.BlockReason, a.finish)
	if len(c.Candidates) > 0 {
		a.finish = cmp.Or(c.Candidates[0].FinishReason, a.finish)
		for _, p := range c.Candidates[0].Content.Parts {
			a.take(p)
		}
	}
	return false, model.StreamError(c.Error)
}

func (a *assembler) take(p part) {
	switch {
	case p.Call != nil:
		call := chat.Call{ID: p.Call.ID, Name: p.Call.Name, Args: cmp.Or(string(p.Call.Args), "{}")}
		a.calls = append(a.calls, call.Signed(a.provider, p.Signature))
	case p.Thought:
		a.thought.WriteString(p.Text)
	case p.Text != "":
		a.text.WriteString(p.Text)
		a.onText(p.Text)
	}
}

func (a *assembler) response() model.Response {
	resp := model.Response{Text: a.text.String(), Calls: a.calls, Usage: a.usage, Truncated: a.finish == "MAX_TOKENS"}
	if a.thought.Len() > 0 {
		resp.Reasoning = &chat.Reasoning{Provider: a.provider, Field: "thought", Text: a.thought.String()}
	}
	return resp
}
