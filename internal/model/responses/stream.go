package responses

import (
	"cmp"
	"encoding/json"
	"fmt"
	"io"
	"strings"

	"pinza/internal/chat"
	"pinza/internal/model"
)

// An event is one of a stream's or, with no type, a whole answer.
type event struct {
	Type string
	answer
	Response answer
	Delta    json.RawMessage
	Item     json.RawMessage
}

type answer struct {
	Status string
	Output json.RawMessage // []output
	Usage  struct {
		Input   int `json:"input_tokens"`
		Output  int `json:"output_tokens"`
		Details struct {
			Cached  int `json:"cached_tokens"`
			Written int `json:"cache_write_tokens"`
		} `json:"input_tokens_details"`
	}
	Error json.RawMessage
}

// An output is an item that the model made. Those of the tools that the server
// runs by itself, such as x_search_call and custom_tool_call, ask nothing of us.
type output struct {
	Type, ID, Name string
	CallID         string `json:"call_id"`
	Arguments      json.RawMessage
	Encrypted      string `json:"encrypted_content"`
	Summary        []passage
	Content        []struct {
		passage
		Refusal     string
		Annotations []struct{ Type, URL string }
	}
}

type passage struct {
	Type string `json:"type"`
	Text string `json:"text"`
}

// A thought is a reasoning item, as it is sent back.
type thought struct {
	Type      string    `json:"type"`
	ID        string    `json:"id"`
	Summary   []passage `json:"summary"`
	Content   []passage `json:"content,omitempty"`
	Encrypted string    `json:"encrypted_content,omitempty"`
}

// An assembler builds a response from server-sent events.
type assembler struct {
	provider string
	onText   func(string)

	text   strings.Builder
	output []output
	final  answer
}

func (a *assembler) read(r io.Reader) error {
	_, err := model.EachEvent(r, a.add)
	if err != nil || a.final.Status == "" {
		return cmp.Or(err, model.ErrCutShort)
	}
	var all []output
	if json.Unmarshal(a.final.Output, &all) == nil && len(all) > 0 { // some servers send each item only as it is done
		a.output = all
	}
	a.finishText()
	return nil
}

func (a *assembler) add(data []byte) (end bool, err error) {
	var e event
	if string(data) == "[DONE]" {
		return true, nil
	}
	if err := json.Unmarshal(data, &e); err != nil {
		return false, fmt.Errorf("read the stream: %w", err)
	}
	switch e.Type {
	case "response.output_text.delta", "response.refusal.delta":
		var text string
		_ = json.Unmarshal(e.Delta, &text)
		a.say(text)
	case "response.output_item.done":
		var o output
		_ = json.Unmarshal(e.Item, &o) // a server's own tools give these fields other types
		a.output = append(a.output, o)
	case "response.completed", "response.incomplete", "response.failed":
		a.final, a.final.Status = e.Response, strings.TrimPrefix(e.Type, "response.")
	case "":
		a.final = e.answer
	case "error":
		return true, cmp.Or(model.StreamError(e.Error), model.StreamError(data))
	}
	if a.final.Status == "failed" {
		return true, cmp.Or(model.StreamError(a.final.Error), model.ErrCutShort)
	}
	return a.final.Status != "", model.StreamError(a.final.Error)
}

func (a *assembler) say(text string) {
	if text != "" {
		a.text.WriteString(text)
		a.onText(text)
	}
}

// finishText adds the text if none was streamed, and the sources that it cites
// and does not show.
func (a *assembler) finishText() {
	streamed, heading := a.text.Len() > 0, "\n"
	var cited []string
	for _, o := range a.output {
		for _, c := range o.Content {
			if o.Type == "message" && !streamed {
				a.say(c.Text + c.Refusal)
			}
			for _, note := range c.Annotations {
				if note.Type == "url_citation" {
					cited = append(cited, note.URL)
				}
			}
		}
	}
	for _, address := range cited {
		if !strings.Contains(a.text.String(), address) {
			a.say(heading + "\n- " + address)
			heading = ""
		}
	}
}

func (a *assembler) response() model.Response {
	u := a.final.Usage
	resp := model.Response{Text: a.text.String(), Truncated: a.final.Status == "incomplete",
		Usage: chat.Usage{Input: u.Input, Output: u.Output, Cached: u.Details.Cached, CacheWrite: u.Details.Written}}
	var thoughts []thought
	var words strings.Builder
	for _, o := range a.output {
		if o.Type == "function_call" {
			resp.Calls = append(resp.Calls, chat.Call{ID: o.CallID, Name: o.Name, Args: model.Arguments(o.Arguments)})
		}
		if o.Type != "reasoning" || o.Encrypted == "" && len(o.Content) == 0 { // an id alone means nothing to a server that stored nothing
			continue
		}
		t := thought{Type: o.Type, ID: o.ID, Summary: append([]passage{}, o.Summary...), Encrypted: o.Encrypted}
		for _, c := range o.Content {
			t.Content = append(t.Content, c.passage)
		}
		for _, p := range append(t.Content, t.Summary...) {
			words.WriteString(p.Text)
		}
		thoughts = append(thoughts, t)
	}
	if thoughts != nil {
		sealed, _ := json.Marshal(thoughts)
		resp.Reasoning = &chat.Reasoning{Provider: a.provider, Field: field, Text: words.String(), Sealed: string(sealed)}
	}
	return resp
}
