package model

import (
	"bytes"
	"crypto/rand"
	"encoding/json"
	"slices"
	"strings"

	"pinza/internal/chat"
)

const callOpen, callClose = "<tool_call>", "</tool_call>"

// mayBeTextCall reports whether an answer that starts so could be a tool call.
func mayBeTextCall(start []byte) bool {
	for _, opening := range [...]string{"{", "[{", callOpen, "```json", "```\n{"} {
		if n := min(len(start), len(opening)); string(start[:n]) == opening[:n] {
			return true
		}
	}
	return false
}

// textCalls returns the calls that a model wrote as text because its server
// did not recognise them. They count only if the whole answer is calls to
// offered tools: a call quoted in prose is prose.
func textCalls(answer string, offered []ToolSpec) []chat.Call {
	if inner, ok := strings.CutPrefix(answer, "```"); ok && strings.HasSuffix(inner, "```") {
		answer = strings.TrimPrefix(strings.TrimSuffix(inner, "```"), "json")
	}
	var written []writtenCall
	for rest := strings.TrimSpace(answer); rest != ""; {
		rest = strings.TrimSpace(strings.TrimPrefix(rest, callOpen))
		batch := make([]writtenCall, 1)
		var target any = &batch[0]
		if strings.HasPrefix(rest, "[") {
			target = &batch
		}
		decoder := json.NewDecoder(strings.NewReader(rest))
		if decoder.Decode(target) != nil {
			return nil
		}
		written = append(written, batch...)
		rest = strings.TrimSpace(strings.TrimPrefix(strings.TrimSpace(rest[decoder.InputOffset():]), callClose))
	}
	var calls []chat.Call
	for _, w := range written {
		call, ok := w.call()
		if !ok || !slices.ContainsFunc(offered, func(t ToolSpec) bool { return t.Name == call.Name }) {
			return nil
		}
		calls = append(calls, call)
	}
	return calls
}

type writtenCall struct {
	Name        string
	Arguments   json.RawMessage
	Parameters  json.RawMessage // Llama's name for them
	Description *string         // only a tool's definition has one
	Function    *writtenCall
}

func (w writtenCall) call() (chat.Call, bool) {
	if w.Function != nil {
		return w.Function.call()
	}
	args := w.Arguments
	if args == nil {
		args = w.Parameters
	}
	return chat.Call{Name: w.Name, Args: Arguments(args)}, args != nil && w.Description == nil
}

// Arguments returns a call's arguments, which servers send as an object or as
// a string that holds one.
func Arguments(raw json.RawMessage) string {
	var s string
	if len(raw) == 0 || json.Unmarshal(raw, &s) == nil {
		return s
	}
	var compact bytes.Buffer
	_ = json.Compact(&compact, raw) // it was parsed to get here
	return compact.String()
}

// nameCalls gives every call an id that no other in the conversation has. Some
// servers send none, and some start again at call_0 each time.
func nameCalls(calls []chat.Call, history []chat.Entry) {
	if len(calls) == 0 {
		return
	}
	taken := map[string]bool{"": true}
	for _, e := range history {
		taken[e.CallID] = true
	}
	for i := range calls {
		if taken[calls[i].ID] {
			calls[i].ID = rand.Text()[:9] // the one shape that Mistral takes
		}
		taken[calls[i].ID] = true
	}
}
