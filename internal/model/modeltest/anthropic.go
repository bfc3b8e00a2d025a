package modeltest

import (
	"encoding/base64"
	"encoding/json"
	"errors"
	"fmt"
	"regexp"
	"strings"
)

// Sign returns the signature that a Server gives to its reasoning.
func Sign(reasoning string) string { return base64.StdEncoding.EncodeToString([]byte(reasoning)) }

func unsign(signature string) *string {
	reasoning, _ := base64.StdEncoding.DecodeString(signature)
	return new(string(reasoning))
}

func (r *Request) offer(name string) {
	r.Tools = append(r.Tools, struct{ Function struct{ Name string } }{struct{ Name string }{name}})
}

// say returns the message that a role's next part belongs to.
func (r *Request) say(role string) *Message {
	if len(r.Messages) == 0 || r.Messages[len(r.Messages)-1].Role != role || role == "tool" {
		r.Messages = append(r.Messages, Message{Role: role})
	}
	return &r.Messages[len(r.Messages)-1]
}

func (m *Message) call(id, name string, args json.RawMessage) {
	c := SentCall{ID: id}
	c.Function.Name, c.Function.Arguments = name, args
	m.Calls = append(m.Calls, c)
}

type anthropicBlock struct {
	Type, Text, Thinking, Signature, ID, Name, Content string
	Input                                              json.RawMessage
	CallID                                             string `json:"tool_use_id"`
	Source                                             struct{ Data string }
}

func (r *Request) readAnthropic() error {
	var in struct {
		Model     string
		MaxTokens int `json:"max_tokens"`
		System    []anthropicBlock
		Tools     []struct{ Name string }
		Thinking  struct {
			Budget int `json:"budget_tokens"`
		}
		Messages []struct {
			Role    string
			Content []anthropicBlock
		}
	}
	if err := json.Unmarshal(r.Body, &in); err != nil {
		return err
	}
	if in.MaxTokens <= in.Thinking.Budget || r.Header.Get("Anthropic-Version") == "" || strings.Count(string(r.Body), `"cache_control"`) > 4 {
		return errors.New("it needs max_tokens above the thinking budget, a version, and four cache breakpoints at most")
	}
	r.Model, r.MaxTokens = in.Model, in.MaxTokens
	for _, tool := range in.Tools {
		r.offer(tool.Name)
	}
	for _, b := range in.System {
		r.say("system").Content += Content(b.Text)
	}
	for _, m := range in.Messages {
		for _, b := range m.Content {
			if err := r.addAnthropic(m.Role, b); err != nil {
				return err
			}
		}
	}
	return nil
}

func (r *Request) addAnthropic(role string, b anthropicBlock) error {
	if b.Type == "tool_result" {
		*r.say("tool") = Message{Role: "tool", CallID: b.CallID, Content: Content(b.Content)}
		return nil
	}
	switch m := r.say(role); {
	case b.Type == "text" && strings.TrimSpace(b.Text) != "":
		m.Content += Content(b.Text)
	case b.Type == "image":
		m.Images = append(m.Images, b.Source.Data)
	case b.Type == "thinking" && b.Signature == Sign(b.Thinking) && m.Content == "":
		m.Reasoning = &b.Thinking
	case b.Type == "tool_use" && regexp.MustCompile(`^[\w-]+$`).MatchString(b.ID):
		m.call(b.ID, b.Name, b.Input)
	default:
		return fmt.Errorf("the block %+v is not valid", b)
	}
	return nil
}

// event sends one whose type is both its name and a field.
func (w *wire) event(kind string, fields object) {
	fields["type"] = kind
	w.send("event: "+kind+"\ndata: %s\n\n", fields)
}

func (r Reply) writeAnthropic(w *wire) {
	w.w.Header().Set("Content-Type", "text/event-stream")
	input, output := r.usage()
	w.event("message_start", object{"message": object{"id": "msg_1", "type": "message", "role": "assistant", "model": Name, "content": []object{},
		"usage": object{"input_tokens": input - r.Cached, "cache_read_input_tokens": r.Cached, "output_tokens": min(output, 1)}}})
	w.event("ping", object{})
	index := 0
	block := func(start object, deltas ...object) {
		w.event("content_block_start", object{"index": index, "content_block": start})
		for _, delta := range deltas {
			w.event("content_block_delta", object{"index": index, "delta": delta})
		}
		w.event("content_block_stop", object{"index": index})
		index++
	}
	if r.Reasoning != nil {
		block(object{"type": "thinking", "thinking": "", "signature": ""},
			object{"type": "thinking_delta", "thinking": *r.Reasoning}, object{"type": "signature_delta", "signature": Sign(*r.Reasoning)})
	}
	var deltas []object
	for _, chunk := range r.Chunks {
		deltas = append(deltas, object{"type": "text_delta", "text": chunk})
	}
	if deltas != nil {
		block(object{"type": "text", "text": ""}, deltas...)
	}
	if !w.goesOn(r, "event: error\ndata: %s\n\n", object{"type": "overloaded_error", "message": r.Break}) {
		return
	}
	reason := map[bool]string{true: "max_tokens", false: "end_turn"}[r.Truncated]
	for i, call := range r.Calls {
		args := []rune(call.Args)
		block(object{"type": "tool_use", "id": fmt.Sprint("toolu_", i), "name": call.Name, "input": object{}},
			object{"type": "input_json_delta", "partial_json": string(args[:len(args)/2])}, object{"type": "input_json_delta", "partial_json": string(args[len(args)/2:])})
		reason = strings.Replace(reason, "end_turn", "tool_use", 1)
	}
	w.event("message_delta", object{"delta": object{"stop_reason": reason}, "usage": object{"output_tokens": output}})
	w.event("message_stop", object{})
}
