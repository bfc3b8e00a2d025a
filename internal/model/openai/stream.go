package openai

import (
	"cmp"
	"encoding/json"
	"fmt"
	"io"
	"strings"

	"pinza/internal/chat"
	"pinza/internal/model"
)

// A chunk is one event of a stream or, from a server that ignores the request
// to stream, the whole answer.
type chunk struct {
	Choices []struct {
		Delta        delta  `json:"delta"`
		Message      *delta `json:"message"`
		FinishReason string `json:"finish_reason"`
	} `json:"choices"`
	Usage *struct {
		Input   int `json:"prompt_tokens"`
		Output  int `json:"completion_tokens"`
		Details struct {
			Cached int `json:"cached_tokens"`
		} `json:"prompt_tokens_details"`
	} `json:"usage"`
	Error json.RawMessage `json:"error"`
}

type delta struct {
	Content          string      `json:"content"`
	Refusal          string      `json:"refusal"`
	ReasoningContent *string     `json:"reasoning_content"`
	Reasoning        *string     `json:"reasoning"`
	ToolCalls        []callDelta `json:"tool_calls"`
}

type callDelta struct {
	Index    int    `json:"index"`
	ID       string `json:"id"`
	Function struct {
		Name      string          `json:"name"`
		Arguments json.RawMessage `json:"arguments"`
	} `json:"function"`
	Extra extra `json:"extra_content"`
}

type partialCall struct {
	id, name, signature string
	args                strings.Builder
}

// An assembler builds a response from server-sent events.
type assembler struct {
	provider string
	onText   func(string)

	text, reasoning strings.Builder
	reasoningField  string
	calls           []*partialCall
	open            map[int]*partialCall // the newest call at each index
	usage           chat.Usage
	finishReason    string
}

func (a *assembler) read(r io.Reader) error {
	done := false
	whole, err := model.EachEvent(r, func(data []byte) (bool, error) {
		if done = string(data) == "[DONE]"; done {
			return true, nil
		}
		return false, a.add(data)
	})
	if err == nil && !done && !whole && a.finishReason == "" {
		return model.ErrCutShort
	}
	return err
}

func (a *assembler) add(data []byte) error {
	var c chunk
	if err := json.Unmarshal(data, &c); err != nil {
		return fmt.Errorf("read the stream: %w", err)
	}
	if err := model.StreamError(c.Error); err != nil {
		return err
	}
	if u := c.Usage; u != nil {
		a.usage = chat.Usage{Input: u.Input, Output: u.Output, Cached: u.Details.Cached}
	}
	if len(c.Choices) == 0 {
		return nil
	}
	choice := c.Choices[0]
	a.finishReason = cmp.Or(choice.FinishReason, a.finishReason)
	d := cmp.Or(choice.Message, &choice.Delta)
	if text := d.Content + d.Refusal; text != "" {
		a.text.WriteString(text)
		a.onText(text)
	}
	if d.ReasoningContent != nil {
		a.reasoningField = "reasoning_content"
		a.reasoning.WriteString(*d.ReasoningContent)
	} else if d.Reasoning != nil {
		a.reasoningField = "reasoning"
		a.reasoning.WriteString(*d.Reasoning)
	}
	for _, call := range d.ToolCalls {
		a.addCall(call)
	}
	return nil
}

func (a *assembler) addCall(d callDelta) {
	call := a.open[d.Index]
	// Some servers number every call 0, so a new id or a new name starts one too.
	if call == nil || d.ID != "" && call.id != "" && d.ID != call.id ||
		d.ID == "" && d.Function.Name != "" && call.args.Len() > 0 && json.Valid([]byte(call.args.String())) {
		call = &partialCall{}
		a.calls = append(a.calls, call)
		if a.open == nil {
			a.open = map[int]*partialCall{}
		}
		a.open[d.Index] = call
	}
	call.id, call.name = cmp.Or(call.id, d.ID), cmp.Or(call.name, d.Function.Name)
	call.signature = cmp.Or(call.signature, d.Extra.Google.Signature)
	call.args.WriteString(model.Arguments(d.Function.Arguments))
}

func (a *assembler) response() model.Response {
	resp := model.Response{Text: a.text.String(), Usage: a.usage, Truncated: a.finishReason == "length"}
	for _, call := range a.calls {
		resp.Calls = append(resp.Calls, chat.Call{ID: call.id, Name: call.name, Args: call.args.String()}.Signed(a.provider, call.signature))
	}
	if a.reasoningField != "" {
		resp.Reasoning = &chat.Reasoning{Provider: a.provider, Field: a.reasoningField, Text: a.reasoning.String()}
	}
	return resp
}
