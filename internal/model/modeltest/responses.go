package modeltest

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"strings"
)

func (r *Request) readResponses() error {
	var in struct {
		Model     string
		Store     *bool
		MaxTokens int `json:"max_output_tokens"`
		Tools     []struct{ Type, Name string }
		Input     []struct {
			Type, Role, Name, Output string
			Content                  Content
			Arguments                json.RawMessage
			CallID                   string `json:"call_id"`
			Encrypted                string `json:"encrypted_content"`
		}
	}
	if err := json.Unmarshal(r.Body, &in); err != nil {
		return err
	}
	if in.Store == nil || *in.Store {
		return errors.New("it lets the server store the conversation")
	}
	r.Model, r.MaxTokens = in.Model, in.MaxTokens
	for _, tool := range in.Tools {
		r.offer(cmp.Or(tool.Name, tool.Type))
	}
	for _, item := range in.Input {
		switch item.Type {
		case "reasoning":
			r.say("assistant").Reasoning = unsign(item.Encrypted)
		case "function_call":
			r.say("assistant").call(item.CallID, item.Name, item.Arguments)
		case "function_call_output":
			*r.say("tool") = Message{Role: "tool", CallID: item.CallID, Content: Content(item.Output)}
		default:
			r.say(item.Role).Content += item.Content
		}
	}
	return nil
}

func (r Reply) writeResponses(w *wire) {
	w.w.Header().Set("Content-Type", "text/event-stream")
	items, sequence := []object{}, 0
	event := func(kind string, fields object) {
		fields["sequence_number"] = sequence
		sequence++
		w.event("response."+kind, fields)
	}
	done := func(item object) {
		event("output_item.done", object{"output_index": len(items), "item": item})
		items = append(items, item)
	}
	if r.Reasoning != nil {
		done(object{"type": "reasoning", "id": "rs_1", "summary": []object{{"type": "summary_text", "text": *r.Reasoning}}, "encrypted_content": Sign(*r.Reasoning)})
	}
	for _, chunk := range r.Chunks {
		event("output_text.delta", object{"item_id": "msg_1", "output_index": len(items), "content_index": 0, "delta": chunk, "logprobs": []object{}})
	}
	if !w.goesOn(r, "event: error\ndata: %s\n\n", object{"message": r.Break}) {
		return
	}
	if r.Chunks != nil {
		done(object{"type": "message", "id": "msg_1", "role": "assistant", "status": "completed",
			"content": []object{{"type": "output_text", "text": strings.Join(r.Chunks, ""), "annotations": []object{}}}})
	}
	for i, call := range r.Calls {
		done(object{"type": "function_call", "id": fmt.Sprint("fc_", i), "call_id": fmt.Sprint("call_", i), "name": call.Name, "arguments": call.Args})
	}
	input, output := r.usage()
	status := map[bool]string{true: "incomplete", false: "completed"}[r.Truncated]
	event(status, object{"response": object{"id": "resp_1", "object": "response", "status": status, "model": Name, "output": items,
		"usage": object{"input_tokens": input, "output_tokens": output, "input_tokens_details": object{"cached_tokens": r.Cached}}}})
}
