// Package chat is the vocabulary that every other part shares: who wrote
// what where, what was answered, and what a transcript holds.
//
// These types are stored as JSON, so their field tags are a storage format.
package chat

import (
	"errors"
	"time"
)

// ErrShutdown refuses a new message, or cancels a turn, because Pinza is
// stopping. A message that was accepted is answered after the next start.
var ErrShutdown = errors.New("the gateway is shutting down")

// Channels whose caller waits on the line for its reply.
const (
	Terminal = "cli"
	HTTP     = "http"
)

// An Address is a place where messages are written and replies are sent.
type Address struct {
	Channel string `json:"channel"`
	Account string `json:"account,omitempty"` // empty: the channel's default account
	Chat    string `json:"chat,omitempty"`
	Thread  string `json:"thread,omitempty"`
}

// A Caller is whoever a turn acts for. The zero value has no rights.
type Caller struct {
	ID    string `json:"id"`
	Name  string `json:"name,omitempty"`
	Owner bool   `json:"owner,omitempty"`
}

// An Attachment is a file that came with a message.
type Attachment struct {
	Path string `json:"path"`
	MIME string `json:"mime"`
}

// A Message is something that a person or a program said to an agent.
type Message struct {
	// ID is unique within the address. A message whose ID was seen before is
	// the same message, and gets the same answer.
	ID     string       `json:"id"`
	From   Address      `json:"from"`
	Sender Caller       `json:"sender"`
	Time   time.Time    `json:"time"`
	Text   string       `json:"text"`
	Images []Attachment `json:"images,omitempty"`

	Agent   string `json:"agent,omitempty"`   // empty: the default agent
	Session string `json:"session,omitempty"` // empty: the agent's main session
	Shared  bool   `json:"shared,omitempty"`  // others can read the chat

	Model        string  `json:"model,omitempty"`        // for this turn only
	Instructions string  `json:"instructions,omitempty"` // added to the system prompt
	History      []Entry `json:"history,omitempty"`      // opens a session that has none
}

// Private reports whether only the owner can read the reply.
func (m Message) Private() bool { return m.Sender.Owner && !m.Shared }

// An Outcome is how a message ended.
type Outcome string

// Every accepted message ends in one of these.
const (
	Answered Outcome = "answered"
	Refused  Outcome = "refused"
	Stopped  Outcome = "stopped"
	Failed   Outcome = "failed"
)

// ToolFailed is the Reason of a command whose reply is its tool's error.
const ToolFailed = "tool_error"

// A Reply is the end of a message. Whatever the outcome, Text is for the sender.
type Reply struct {
	Text       string  `json:"reply"`
	Outcome    Outcome `json:"outcome"`
	Reason     string  `json:"reason,omitempty"`
	Session    string  `json:"session"`
	Skill      string  `json:"skill"`
	Model      string  `json:"model,omitempty"`
	ModelCalls int     `json:"modelCalls"`
	Usage      Usage   `json:"usage"`
	// Notices tell the sender what happened beside the answer, such as a file
	// that was cut or a model that stood in for another.
	Notices []string `json:"notices,omitempty"`
}

// Usage counts the tokens of one model call or more.
type Usage struct {
	Input     int  `json:"input"` // includes Cached
	Output    int  `json:"output"`
	Cached    int  `json:"cached,omitempty"`
	Estimated bool `json:"estimated,omitempty"` // the server reported none
}

// Add counts v in u.
func (u *Usage) Add(v Usage) {
	u.Input += v.Input
	u.Output += v.Output
	u.Cached += v.Cached
	u.Estimated = u.Estimated || v.Estimated
}
