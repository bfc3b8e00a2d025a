package modeltest

import (
	"encoding/json"
	"errors"
	"fmt"
	"path"
	"strings"

	"pinza/internal/model"
)

type geminiContent struct {
	Role  string
	Parts []struct {
		Text, ThoughtSignature string
		InlineData             *struct{ Data string }
		FunctionCall           *struct {
			ID, Name string
			Args     json.RawMessage
		}
		FunctionResponse *struct {
			ID       string
			Response struct{ Output, Error string }
		}
	}
}

func (r *Request) readGemini() error {
	var in struct {
		SystemInstruction geminiContent
		Contents          []geminiContent
		GenerationConfig  struct{ MaxOutputTokens int }
		Tools             []struct {
			FunctionDeclarations []struct {
				Name       string
				Parameters json.RawMessage
			}
		}
	}
	if err := json.Unmarshal(r.Body, &in); err != nil {
		return err
	}
	r.Model = strings.TrimSuffix(path.Base(r.Path), ":streamGenerateContent")
	r.MaxTokens = in.GenerationConfig.MaxOutputTokens
	for _, tools := range in.Tools {
		for _, f := range tools.FunctionDeclarations {
			r.offer(f.Name)
			if strings.Contains(string(f.Parameters), `"$ref":`) || strings.Contains(string(f.Parameters), `"anyOf":`) {
				return fmt.Errorf("the schema of %s is not plain", f.Name)
			}
		}
	}
	in.SystemInstruction.Role = "system"
	for _, c := range append([]geminiContent{in.SystemInstruction}, in.Contents...) {
		if err := r.addGemini(c); err != nil {
			return err
		}
	}
	return nil
}

func (r *Request) addGemini(c geminiContent) error {
	for _, p := range c.Parts {
		if f := p.FunctionResponse; f != nil {
			*r.say("tool") = Message{Role: "tool", CallID: f.ID, Content: Content(f.Response.Output + f.Response.Error)}
			continue
		}
		switch m := r.say(strings.Replace(c.Role, "model", "assistant", 1)); {
		case p.InlineData != nil:
			m.Images = append(m.Images, p.InlineData.Data)
		case p.FunctionCall == nil:
			m.Content += Content(p.Text)
		case m.Calls == nil && p.ThoughtSignature == "":
			return errors.New("a step's first call has no thoughtSignature")
		default:
			m.call(p.FunctionCall.ID, p.FunctionCall.Name, p.FunctionCall.Args)
			if p.ThoughtSignature != "" && p.ThoughtSignature != model.Unsigned {
				m.Reasoning = unsign(p.ThoughtSignature)
			}
		}
	}
	return nil
}

func (r Reply) writeGemini(w *wire) {
	const event = "data: %s\r\n\r\n"
	w.w.Header().Set("Content-Type", "text/event-stream")
	candidate := func(parts ...object) object { return object{"content": object{"role": "model", "parts": parts}} }
	if r.Reasoning != nil {
		w.send(event, object{"candidates": []object{candidate(object{"text": *r.Reasoning, "thought": true})}})
	}
	for _, chunk := range r.Chunks {
		w.send(event, object{"candidates": []object{candidate(object{"text": chunk})}})
	}
	if !w.goesOn(r, event, object{"code": 503, "message": r.Break}) {
		return
	}
	parts := []object{{"text": ""}}
	for i, call := range r.Calls {
		parts = append(parts, object{"functionCall": object{"id": fmt.Sprint("call_", i), "name": call.Name, "args": json.RawMessage(call.Args)}})
		if i == 0 && r.Reasoning != nil {
			parts[1]["thoughtSignature"] = Sign(*r.Reasoning)
		}
	}
	last := candidate(parts...)
	last["finishReason"] = map[bool]string{true: "MAX_TOKENS", false: "STOP"}[r.Truncated]
	input, output := r.usage()
	w.send(event, object{"candidates": []object{last}, "usageMetadata": object{"promptTokenCount": input, "cachedContentTokenCount": r.Cached,
		"candidatesTokenCount": output - output/2, "thoughtsTokenCount": output / 2}})
}
