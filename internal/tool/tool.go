// Package tool defines the verbs that an agent has, and the one place where
// every use of them is checked. The tools themselves are in the packages below
// it, or with the feature that they serve.
package tool

import (
	"context"
	"encoding/json"
	"fmt"
	"strings"

	"pinza/internal/chat"
)

// A Tool is something that a model, or a command, can call.
type Tool struct {
	Name        string
	Group       string // as in the policy's group:NAME
	Description string // every byte is paid for in every request
	Schema      string // JSON Schema of the arguments

	// Aliases are other names that models give to the arguments.
	Aliases map[string]string
	// Follows names a tool of the same group whose policy this one shares,
	// unless the policy names this one.
	Follows string
	// Rare tools are not offered unless pinned; tool_search finds them.
	Rare bool
	// Public tools serve callers other than the owner.
	Public bool
	// Guest, if not nil, is the narrow form of the tool that they get instead.
	Guest Func
	// ReadOnly reports whether a call changes nothing, and so may run beside
	// others. If nil, none may.
	ReadOnly func(args json.RawMessage) bool

	Run Func
	// Stop, if not nil, ends the work that a session left running: that of the
	// turn which answered the message with that id, or of all turns if it is empty.
	Stop func(session, message string) int
}

// A Func runs one call. A mistake in it is a Result that says what to try.
type Func func(ctx context.Context, scope *Scope, args json.RawMessage) Result

// Always is the ReadOnly of a tool that never changes anything.
func Always(json.RawMessage) bool { return true }

// A Scope is the turn that a call is made in.
type Scope struct {
	Session   string
	Caller    chat.Caller
	Workspace string
	Skills    Skills
	Turn      Turn
	Chat      Chat // nil if the turn can send nothing
	// Approved are the keys of the needs that the owner has met for this call.
	Approved []string
	// MaxTokens is the room for one result, and MaxSkillTokens that for a
	// skill's instructions, which are useless in part. 0 is no limit.
	MaxTokens, MaxSkillTokens int
}

// Skills is what tools need to know of the skills in use.
type Skills interface {
	// Folders returns where the skills are, with links followed.
	Folders() []string
	// Instructions returns the skill whose file is at path, or that has that name.
	Instructions(pathOrName string) (name, text string, ok bool)
	// Grant returns what the commands of the skill in use with that name may use, or nil.
	Grant(name string) *Grant
	// Holding is Grant for the skill, in use or not, whose folder holds a path.
	Holding(path string) *Grant
	// Naming returns the skill whose instructions name the script at path, with
	// links followed, or nil.
	Naming(path, workspace string) *Named
}

// Named is the skill that names a script.
type Named struct{ Dir, Text string }

// Chat lets a tool, and the scripts that it starts, send messages in mid-turn.
type Chat interface {
	// Address returns the turn's chat.
	Address() chat.Address
	// ScriptEnv returns the variables with which a script can send to the turn's chat.
	ScriptEnv() map[string]string
	// Sent returns how many messages the turn has sent to its own chat.
	Sent() int
	// Send sends a message, and says how far it came.
	Send(ctx context.Context, m Message) (string, error)
}

// A Message is what a tool sends. What is empty in its address is the turn's own.
type Message struct {
	Channel, Account, Target, Thread string
	Text                             string
	Media                            string // a path or a URL
	ReplyTo                          string
}

// Turn lets a tool see and steer the turn that called it.
type Turn interface {
	Status() string
	SetModel(name string) error
	Asked() chat.Message // that it answers
	Emit(chat.Event)
	Stance() Stance
	Allows(rule string) bool
}

// A Result is what a call gives back.
type Result struct {
	Text    string
	IsError bool
	Images  []chat.Attachment
	// Reply makes Text the answer to the user, and ends the turn.
	Reply bool
	// Need, if not nil, ends the turn with a question for the owner.
	Need *Need
	// Skill names the skill whose instructions Text holds.
	Skill string
	// File is where Text can be read again, from line FirstLine, if it is cut.
	// If empty, a copy is saved.
	File      string
	FirstLine int
}

// Textf returns a successful result.
func Textf(format string, args ...any) Result { return Result{Text: fmt.Sprintf(format, args...)} }

// Errorf returns a failed result.
func Errorf(format string, args ...any) Result {
	return Result{Text: "Error: " + fmt.Sprintf(format, args...), IsError: true}
}

// HasOutside reports whether a text holds what Outside marked.
func HasOutside(text string) bool { return strings.Contains(text, "<outside_text>") }

// Outside marks text that a stranger wrote, in a way that it cannot undo.
func Outside(text string) string {
	text = strings.ReplaceAll(text, "outside_text", "outside-text")
	return "<outside_text>\n" + strings.TrimSpace(text) + "\n</outside_text>"
}
