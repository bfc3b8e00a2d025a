// Package model calls language models. Each wire protocol is a Provider in a
// package below this one; a Pool adds what they all need: retries, cool-downs,
// fallbacks, usage records, and sense made of what small models write.
package model

import (
	"context"
	"encoding/json"

	"pinza/internal/chat"
	"pinza/internal/text"
)

// A Provider speaks one protocol to one server. Its failures are of type
// *Error, or the context's. Package modeltest holds its conformance suite.
type Provider interface {
	// Chat makes one call, passing the text to onText as it arrives.
	Chat(ctx context.Context, req Request, onText func(string)) (Response, error)
}

// A Describer is a Provider whose server can say what a model is able to do.
type Describer interface {
	// Describe completes what the configuration left unsaid.
	Describe(ctx context.Context, configured Info) (Info, error)
}

// A Lister is a Provider that can name its server's chat models, best first.
type Lister interface {
	Models(ctx context.Context) ([]string, error)
}

// Info is what is known of a model.
type Info struct {
	Provider, ID string
	Window       int // tokens in and out; 0 until known
	MaxTokens    int // 0: the server decides
	NoTools      bool
	NoImages     bool
	NoThinking   bool
	// Template is the chat template, where the server reveals it.
	Template string
	// Abilities are what its server says that it supports, in the protocol's own words.
	Abilities []string
	Local     bool // it runs on this machine or its network
	Params    Params
	Price     *Price // nil: unknown
}

// Ref returns the model's full name, provider/id.
func (i Info) Ref() string { return i.Provider + "/" + i.ID }

// A ToolSpec offers a tool to a model.
type ToolSpec struct {
	Name        string          `json:"name"`
	Description string          `json:"description"`
	Parameters  json.RawMessage `json:"parameters"`
}

// A Request is one call's input.
type Request struct {
	Model   Info // the Pool sets it for each candidate
	System  string
	Entries []chat.Entry
	Tools   []ToolSpec
	Think   Think
	XSearch *XSearch // nil: the server searches nothing
	Session string   // the Pool sets it, to keep a conversation on one host
}

// Unsigned is the signature that Google documents for a call that Gemini did not make.
const Unsigned = "skip_thought_signature_validator"

// A Response is one call's output.
type Response struct {
	Text      string
	Calls     []chat.Call
	Reasoning *chat.Reasoning
	Usage     chat.Usage
	Truncated bool // the output limit cut it short
}

// begun reports whether the model has written anything, which is then paid for.
func (r Response) begun() bool {
	return r.Text != "" || len(r.Calls) > 0 || r.Reasoning != nil && r.Reasoning.Text != ""
}

// What the chat format adds to the text, in tokens.
const (
	entryTokens = 6
	imageTokens = 1000
)

// EntryTokens estimates what entries take of a model's window.
func EntryTokens(entries ...chat.Entry) int {
	total := 0
	for _, e := range entries {
		total += entryTokens + text.Tokens(e.Text) + imageTokens*len(e.Images)
		for _, call := range e.Calls {
			total += entryTokens + text.Tokens(call.Name) + text.Tokens(call.Args)
		}
		if e.Reasoning != nil {
			total += text.Tokens(e.Reasoning.Text)
		}
	}
	return total
}

// Tokens estimates what the tool's description takes of a model's window.
func (t ToolSpec) Tokens() int {
	// A schema's punctuation comes in runs that tokenizers know.
	return 2*entryTokens + text.Tokens(t.Description) + len(t.Parameters)*2/7
}

// Tokens estimates the request's size.
func (r Request) Tokens() int {
	total := entryTokens + text.Tokens(r.System) + EntryTokens(r.Entries...)
	for _, tool := range r.Tools {
		total += tool.Tokens()
	}
	return total
}
