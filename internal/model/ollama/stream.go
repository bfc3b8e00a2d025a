package ollama

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"strings"

	"pinza/internal/chat"
	"pinza/internal/model"
)

type chunk struct {
	Message    message `json:"message"`
	Done       bool    `json:"done"`
	DoneReason string  `json:"done_reason"`
	Input      int     `json:"prompt_eval_count"`
	Output     int     `json:"eval_count"`
	Error      string  `json:"error"`
}

// An assembler builds a response from lines of JSON.
type assembler struct {
	provider string
	onText   func(string)

	text, thinking strings.Builder
	calls          []chat.Call
	last           chunk
}

func (a *assembler) read(r io.Reader) error {
	err := model.EachLine(r, func(line []byte) (bool, error) {
		if len(bytes.TrimSpace(line)) == 0 {
			return false, nil
		}
		var c chunk
		if err := json.Unmarshal(line, &c); err != nil {
			return true, fmt.Errorf("read the stream: %w", err)
		}
		if c.Error != "" {
			return true, model.Classify(0, nil, c.Error)
		}
		a.add(c)
		return c.Done, nil
	})
	if err == nil && !a.last.Done {
		return model.ErrCutShort
	}
	return err
}

func (a *assembler) add(c chunk) {
	a.last = c
	a.thinking.WriteString(c.Message.Thinking)
	if text := c.Message.Content; text != "" {
		a.text.WriteString(text)
		a.onText(text)
	}
	for _, call := range c.Message.ToolCalls {
		a.calls = append(a.calls, chat.Call{ID: call.ID, Name: call.Function.Name, Args: model.Arguments(call.Function.Arguments)})
	}
}

func (a *assembler) response() model.Response {
	resp := model.Response{
		Text: a.text.String(), Calls: a.calls, Truncated: a.last.DoneReason == "length",
		Usage: chat.Usage{Input: a.last.Input, Output: a.last.Output},
	}
	if a.thinking.Len() > 0 {
		resp.Reasoning = &chat.Reasoning{Provider: a.provider, Field: "thinking", Text: a.thinking.String()}
	}
	return resp
}
