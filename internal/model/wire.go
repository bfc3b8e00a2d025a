package model

import (
	"bytes"
	"encoding/json"
)

// A Function is a ToolSpec as OpenAI wraps it, and those who followed.
type Function struct {
	Type     string   `json:"type"`
	Function ToolSpec `json:"function"`
}

// Functions wraps each of tools.
func Functions(tools []ToolSpec) []Function {
	functions := make([]Function, len(tools))
	for i, tool := range tools {
		functions[i] = Function{"function", tool}
	}
	return functions
}

// Marshal encodes a request without the \u003c that would make each tag in a
// prompt ten bytes longer.
func Marshal(v any) ([]byte, error) {
	var b bytes.Buffer
	encoder := json.NewEncoder(&b)
	encoder.SetEscapeHTML(false)
	if err := encoder.Encode(v); err != nil {
		return nil, &Error{Kind: BadRequest, Detail: err.Error()}
	}
	return b.Bytes(), nil
}
