// Package pack holds the programs behind the bundled skills, one to a package
// below it. Each describes its commands once. The shell, a skill's declared
// command and a job all run that description, inside the gateway's process.
package pack

import (
	"context"
	"strings"
	"time"

	"pinza/internal/chat"
	"pinza/internal/lang"
)

// Access says who may run a command.
type Access int

// The shell acts as the owner, and runs them all.
const (
	Owner   Access = iota // the owner, through a bundled skill
	Members               // whoever may use the chat, through a bundled skill
	Anyone                // whoever may use the chat, through any skill
)

// A Command is one thing that `pinza` does for a skill.
type Command struct {
	Name string // its words, such as "news report"
	// Args names the arguments, as in "NAME [URL]". One in brackets may be
	// absent, and one that ends in "..." takes all remaining words.
	Args   string
	Help   string
	Flags  []Flag
	Access Access
	// Run's error is shown to anyone if it is a lang.Error, and else to the owner only.
	Run func(context.Context, *Call) (Result, error)
}

// A Flag is an option of a command.
type Flag struct {
	Name, Alias string
	Help        string
	Switch      bool // it takes no value
}

// A Request is a command with its input, as it travels from a shell.
type Request struct {
	Command string
	Args    []string
	Flags   map[string]string // by name; a switch that is on is "true"
}

// A Call is a request, and who makes it where.
type Call struct {
	Request
	Agent    string
	Caller   chat.Caller
	Chat     chat.Address
	Private  bool // only the owner reads the answer
	Shell    bool // someone at a shell waits, so long work may be done in the foreground
	Language lang.Code
	Now      time.Time // in the user's zone
	Worker   Worker
	Progress func(string)
}

// Arg returns argument i, or "" if it is absent.
func (c *Call) Arg(i int) string {
	if i >= len(c.Args) {
		return ""
	}
	return c.Args[i]
}

// Has reports whether a switch is on.
func (c *Call) Has(flag string) bool { return c.Flags[flag] == "true" }

// Say formats a phrase in the caller's language.
func (c *Call) Say(p lang.Phrase, args ...any) string { return p.In(c.Language, args...) }

// A Worker lends a command the caller's model, for one call with no tools and
// no history. A model that is named goes before the caller's own.
type Worker interface {
	// Window returns how many tokens the model holds.
	Window(ctx context.Context, model string) (int, error)
	Write(ctx context.Context, model, system, request string) (string, error)
}

// A Specialist is an agent that does a task for a command, as a sub-agent.
type Specialist interface {
	// Window returns how many tokens its model holds.
	Window(ctx context.Context) (int, error)
	// Ask returns its answer, which is empty if it has nothing to say. Of its
	// tools it may use only those that are named.
	Ask(ctx context.Context, task string, tools ...string) (string, error)
}

// A Result is a command's whole answer.
type Result struct {
	Text  string   `json:"text"`            // Markdown
	Files []string `json:"files,omitempty"` // to attach; they lie in media.Folder.Made
	Data  any      `json:"data"`            // what --json prints
	// Failed makes the shell exit with 1, after printing the result.
	Failed bool `json:"failed,omitempty"`
}

// Output returns the result as a declared command prints it.
func (r Result) Output() string {
	return strings.Join(append([]string{r.Text}, r.Files...), "\nMEDIA:")
}
