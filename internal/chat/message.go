// Package chat is the vocabulary that every other part shares: who wrote
// what where, what was answered, and what a transcript holds.
//
// These types are stored as JSON, so their field tags are a storage format.
package chat

import (
	"errors"
	"fmt"
	"net/url"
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

// DefaultAccount names the account of a channel that lists no others.
const DefaultAccount = "default"

// An Address is a place where messages are written and replies are sent.
type Address struct {
	Channel string `json:"channel"`
	Account string `json:"account,omitempty"`
	Chat    string `json:"chat,omitempty"`
	Thread  string `json:"thread,omitempty"`
}

// Remote reports whether replies travel through a messaging service, and not
// to a caller who waits on the line.
func (a Address) Remote() bool {
	return a.Channel != Terminal && a.Channel != HTTP && a.Channel != Cron
}

// String spells the address as `pinza why` shows it.
func (a Address) String() string {
	s := a.Channel
	if a.Account != "" && a.Account != DefaultAccount {
		s += "/" + a.Account
	}
	if u, err := url.Parse(a.Chat); err == nil && u.Host != "" {
		s += ":" + u.Host // the rest of a webhook's URL is often a secret
	} else if a.Chat != "" {
		s += ":" + a.Chat
	}
	if a.Thread != "" {
		s += ":topic:" + a.Thread
	}
	return s
}

// A Caller is whoever a turn acts for. The zero value has no rights.
type Caller struct {
	ID    string `json:"id"`
	Name  string `json:"name,omitempty"`
	Owner bool   `json:"owner,omitempty"`
	Bot   bool   `json:"bot,omitempty"`
	// Job is the id of the job that acts for them, if one does.
	Job string `json:"job,omitempty"`
	// Tools, unless empty, lists the only ones that they may use, with commas.
	Tools string `json:"tools,omitempty"`
}

// An Attachment is a file on this machine that goes with a message.
type Attachment struct {
	Path string `json:"path"`
	MIME string `json:"mime"`
	Name string `json:"name,omitempty"` // as people see it
}

// A Post is what a messaging service says of a message, beside its text.
type Post struct {
	ID    string `json:"id,omitempty"`    // the service's own, as a reply names it
	Title string `json:"title,omitempty"` // of the group
	// Forward is set on a forwarded message: to something that identifies the
	// original if the service tells, and else to "?".
	Forward string       `json:"forward,omitempty"`
	Quote   Quote        `json:"quote,omitzero"`
	Files   []RemoteFile `json:"files,omitempty"`
}

// A Quote is the message that another replies to.
type Quote struct {
	Sender string `json:"sender,omitempty"` // a display name
	Text   string `json:"text,omitempty"`
}

// An Original is the message that an answer is shown to reply to. It is none if ID is empty.
type Original struct {
	ID     string `json:"id"`
	Sender string `json:"sender,omitempty"`
	Text   string `json:"text,omitempty"` // its start
}

// A RemoteFile is an attachment that is still with the service.
type RemoteFile struct {
	Ref  string `json:"ref"` // all that its channel needs to download it, even after a restart
	Name string `json:"name,omitempty"`
	MIME string `json:"mime,omitempty"`
	Size int64  `json:"size,omitempty"` // 0 if unknown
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
	Post   Post         `json:"post,omitzero"`
	// Uploads are files that are already here, as the console sends them.
	Uploads []Attachment `json:"uploads,omitempty"`
	Job     *Job         `json:"job,omitempty"`
	Spawn   *Spawn       `json:"spawn,omitempty"`
	// Report, unless empty, names the sub-agent's task of which Text is the result.
	Report string `json:"report,omitempty"`

	Agent     string `json:"agent,omitempty"`     // empty: the default agent
	Session   string `json:"session,omitempty"`   // empty: the agent's main session
	Shared    bool   `json:"shared,omitempty"`    // others can read the chat
	Mentioned bool   `json:"mentioned,omitempty"` // it names the agent, or replies to it
	// Overheard marks a group message that was not meant for the agent. Only a
	// rule may answer it.
	Overheard bool `json:"overheard,omitempty"`
	Quoted    bool `json:"quoted,omitempty"` // the answer is shown as a reply to it
	// Skills, unless nil, are the only ones that this chat may use.
	Skills []string `json:"skills,omitzero"`

	Model        string    `json:"model,omitempty"`        // for this turn only
	Instructions string    `json:"instructions,omitempty"` // added to the system prompt
	History      []Entry   `json:"history,omitempty"`      // opens a session that has none
	Approved     *Approved `json:"approved,omitempty"`
}

// Private reports whether only the owner can read the reply.
func (m Message) Private() bool { return m.Sender.Owner && !m.Shared }

// Internal reports whether Pinza itself wrote the message: for a job, a
// sub-agent or an approval. It bears a person's rights, but not their words.
func (m Message) Internal() bool { return m.Job != nil || m.Report != "" || m.Approved != nil }

// Original returns what the message's answer is shown to reply to.
func (m Message) Original() Original {
	if !m.Quoted {
		return Original{}
	}
	return Original{ID: m.Post.ID, Sender: m.Sender.ID, Text: fmt.Sprintf("%.200s", m.Text)}
}

// An Outcome is how a message ended.
type Outcome string

// Every accepted message ends in one of these.
const (
	Answered Outcome = "answered"
	Ignored  Outcome = "ignored" // admitted, but nothing called for an answer
	Refused  Outcome = "refused"
	Stopped  Outcome = "stopped"
	Failed   Outcome = "failed"
)

// Silence is the answer that sends nothing.
const Silence = "NO_REPLY"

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
	Notices []string     `json:"notices,omitempty"`
	Files   []Attachment `json:"files,omitempty"`
	// Approval is the id of the request that the turn ended with, and Buttons its answers.
	Approval string   `json:"approval,omitempty"`
	Buttons  []Button `json:"buttons,omitempty"`
	// Verbatim means that Text is what a command printed.
	Verbatim bool `json:"-"`
	// Plain sends Text as it is, and does not read it as Markdown.
	Plain bool `json:"plain,omitempty"`
}

// Usage counts the tokens of one model call or more.
type Usage struct {
	Input      int  `json:"input"` // includes Cached and CacheWrite
	Output     int  `json:"output"`
	Cached     int  `json:"cached,omitempty"`
	CacheWrite int  `json:"cacheWrite,omitempty"`
	Estimated  bool `json:"estimated,omitempty"` // the server reported none
}

// Add counts v in u.
func (u *Usage) Add(v Usage) {
	u.Input += v.Input
	u.Output += v.Output
	u.Cached += v.Cached
	u.CacheWrite += v.CacheWrite
	u.Estimated = u.Estimated || v.Estimated
}
