package modeltest

import (
	"cmp"
	"encoding/json"
	"fmt"
	"net/http"
)

// A Reply is what a scripted model does with one request.
type Reply struct {
	Chunks    []string
	Calls     []Call
	Reasoning *string
	Signature string // of the calls, as Gemini gives one in OpenAI's protocol
	Truncated bool   // by the output limit
	// Hold, if not nil, stalls the stream after its text until it is closed.
	Hold <-chan struct{}
	// Break ends the stream after its text: with this error, or with nothing if it is "EOF".
	Break string

	Input, Output int // the usage; 0 is 100 and 10
	Cached        int // of Input
	NoUsage       bool

	// Status, if not 0, refuses the request with Body.
	Status           int
	Body, RetryAfter string
}

// A Call is a tool call; Args need not be valid.
type Call struct{ Name, Args string }

// Say is a reply in the given pieces.
func Say(chunks ...string) Reply { return Reply{Chunks: chunks} }

// Use is a reply that calls one tool, with arguments as key, value, key, value.
func Use(tool string, args ...any) Reply { return Reply{}.And(tool, args...) }

// And adds a call to the reply.
func (r Reply) And(tool string, args ...any) Reply {
	fields := object{}
	for i := 0; i < len(args); i += 2 {
		fields[args[i].(string)] = args[i+1]
	}
	data, _ := json.Marshal(fields)
	r.Calls = append(r.Calls, Call{tool, string(data)})
	return r
}

// Refuse is an HTTP error.
func Refuse(status int, message string) Reply {
	body, _ := json.Marshal(object{"error": object{"message": message}})
	return Reply{Status: status, Body: string(body)}
}

// Hang is a reply that never comes.
func Hang() Reply { return Reply{Hold: make(chan struct{})} }

type object = map[string]any

type wire struct {
	w http.ResponseWriter
	r *http.Request
}

func (w *wire) send(format string, v any) {
	data, _ := json.Marshal(v)
	fmt.Fprintf(w.w, format, data)
	_ = http.NewResponseController(w.w).Flush()
}

// goesOn waits out the reply's hold, and reports whether the stream continues.
func (w *wire) goesOn(r Reply, format string, failure any) bool {
	if r.Hold != nil {
		select {
		case <-r.Hold:
		case <-w.r.Context().Done():
			return false
		}
	}
	if r.Break != "" && r.Break != "EOF" {
		w.send(format, object{"error": failure})
	}
	return r.Break == ""
}

func (r Reply) usage() (input, output int) {
	if r.NoUsage {
		return 0, 0
	}
	return cmp.Or(r.Input, 100), cmp.Or(r.Output, 10)
}

func (r Reply) finish() string {
	if r.Truncated {
		return "length"
	}
	return "stop"
}

func (r Reply) writeOpenAI(w *wire) {
	const event = "data: %s\n\n"
	w.w.Header().Set("Content-Type", "text/event-stream")
	delta := func(d object) { w.send(event, object{"choices": []object{{"index": 0, "delta": d}}}) }
	delta(object{"role": "assistant", "content": nil, "reasoning_content": r.Reasoning})
	for _, chunk := range r.Chunks {
		delta(object{"content": chunk})
	}
	if !w.goesOn(r, event, object{"message": r.Break}) {
		return
	}
	for i, call := range r.Calls {
		args := []rune(call.Args)
		delta(object{"tool_calls": []object{{"index": i, "id": fmt.Sprint("call_", i), "function": object{"name": call.Name, "arguments": string(args[:len(args)/2])}}}})
		rest := object{"index": i, "function": object{"arguments": string(args[len(args)/2:])}}
		if r.Signature != "" {
			rest["extra_content"] = object{"google": object{"thought_signature": r.Signature}}
		}
		delta(object{"tool_calls": []object{rest}})
	}
	w.send(event, object{"choices": []object{{"index": 0, "delta": object{}, "finish_reason": r.finish()}}})
	input, output := r.usage()
	w.send(event, object{"choices": []object{}, "usage": object{"prompt_tokens": input, "completion_tokens": output,
		"prompt_tokens_details": object{"cached_tokens": r.Cached}}})
	fmt.Fprint(w.w, "data: [DONE]\n\n")
}

func (r Reply) writeOllama(w *wire) {
	const line = "%s\n"
	message := func(m object) { w.send(line, object{"message": m, "done": false}) }
	if r.Reasoning != nil {
		message(object{"thinking": *r.Reasoning})
	}
	for _, chunk := range r.Chunks {
		message(object{"content": chunk})
	}
	if !w.goesOn(r, line, r.Break) {
		return
	}
	for _, call := range r.Calls {
		message(object{"tool_calls": []object{{"function": object{"name": call.Name, "arguments": json.RawMessage(call.Args)}}}})
	}
	input, output := r.usage()
	w.send(line, object{"message": object{}, "done": true, "done_reason": r.finish(), "prompt_eval_count": input, "eval_count": output})
}
