package anthropic

import (
	"cmp"
	"encoding/json"
	"fmt"
	"io"
	"strings"

	"pinza/internal/chat"
	"pinza/internal/model"
)

// An event is one of a stream's or, with the type "message", a whole answer.
type event struct {
	Type string
	answer
	Message answer
	Index   int
	Block   block `json:"content_block"`
	Delta   struct {
		Text, Thinking, Signature string
		JSON                      string `json:"partial_json"`
		StopReason                string `json:"stop_reason"`
	}
	Error json.RawMessage
}

type answer struct {
	Content    []block
	StopReason string `json:"stop_reason"`
	Usage      usage
}

type usage struct {
	Input   int `json:"input_tokens"` // without the two of the cache
	Read    int `json:"cache_read_input_tokens"`
	Written int `json:"cache_creation_input_tokens"`
	Output  int `json:"output_tokens"`
}

// A partial is a block with what its deltas have brought.
type partial struct {
	block
	more, signature strings.Builder
}

// An assembler builds a response from server-sent events.
type assembler struct {
	provider string
	onText   func(string)

	text       strings.Builder
	blocks     []*partial
	open       map[int]*partial
	usage      usage
	stopReason string
}

func (a *assembler) read(r io.Reader) error {
	a.open = map[int]*partial{}
	_, err := model.EachEvent(r, a.add)
	switch {
	case err == nil && a.stopReason == "":
		return model.ErrCutShort
	case err == nil && a.stopReason == "refusal" && a.text.Len() == 0:
		return &model.Error{Kind: model.BadRequest, Detail: "the model declined to answer"}
	}
	return err
}

func (a *assembler) add(data []byte) (end bool, err error) {
	var e event
	if err := json.Unmarshal(data, &e); err != nil {
		return false, fmt.Errorf("read the stream: %w", err)
	}
	a.take(e.Message)
	a.take(e.answer)
	a.stopReason = cmp.Or(e.Delta.StopReason, a.stopReason)
	switch b := a.open[e.Index]; {
	case e.Type == "content_block_start":
		a.open[e.Index] = a.start(e.Block)
	case e.Type == "content_block_delta" && b != nil:
		a.say(e.Delta.Text)
		b.more.WriteString(e.Delta.Thinking + e.Delta.JSON)
		b.signature.WriteString(e.Delta.Signature)
	}
	return e.Type == "message_stop", model.StreamError(e.Error)
}

// take notes a part of the answer. Its counts are totals so far.
func (a *assembler) take(part answer) {
	for _, b := range part.Content {
		a.start(b)
	}
	u, had := part.Usage, a.usage
	a.usage = usage{cmp.Or(u.Input, had.Input), cmp.Or(u.Read, had.Read), cmp.Or(u.Written, had.Written), cmp.Or(u.Output, had.Output)}
	a.stopReason = cmp.Or(part.StopReason, a.stopReason)
}

func (a *assembler) start(b block) *partial {
	a.say(b.Text)
	a.blocks = append(a.blocks, &partial{block: b})
	return a.blocks[len(a.blocks)-1]
}

func (a *assembler) say(text string) {
	if text != "" {
		a.text.WriteString(text)
		a.onText(text)
	}
}

func (a *assembler) response() model.Response {
	u := a.usage
	resp := model.Response{Text: a.text.String(), Truncated: a.stopReason == "max_tokens" || a.stopReason == "model_context_window_exceeded",
		Usage: chat.Usage{Input: u.Input + u.Read + u.Written, Output: u.Output, Cached: u.Read, CacheWrite: u.Written}}
	var thoughts []block
	var thought strings.Builder
	for _, b := range a.blocks {
		switch b.Type {
		case "tool_use":
			if b.more.Len() > 0 || resp.Truncated { // it opens with {}, which must not pass for its arguments
				b.Input = json.RawMessage(b.more.String())
			}
			resp.Calls = append(resp.Calls, chat.Call{ID: b.ID, Name: b.Name, Args: string(b.Input)})
		case "thinking":
			text := *cmp.Or(b.Thinking, new("")) + b.more.String()
			thought.WriteString(text)
			thoughts = append(thoughts, block{Type: b.Type, Thinking: &text, Signature: new(*cmp.Or(b.Signature, new("")) + b.signature.String())})
		case "redacted_thinking":
			thoughts = append(thoughts, b.block)
		}
	}
	if thoughts != nil {
		sealed, _ := json.Marshal(thoughts)
		resp.Reasoning = &chat.Reasoning{Provider: a.provider, Field: field, Text: thought.String(), Sealed: string(sealed)}
	}
	return resp
}
