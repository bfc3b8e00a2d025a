// Package agent runs the loop between a model and its tools, and keeps the
// conversation inside the model's window.
package agent

import (
	"cmp"
	"context"
	"log/slog"
	"path"
	"slices"
	"strings"
	"time"

	"pinza/internal/chat"
	"pinza/internal/config"
	"pinza/internal/lang"
	"pinza/internal/memory"
	"pinza/internal/model"
	"pinza/internal/prompt"
	"pinza/internal/session"
	"pinza/internal/skill"
	"pinza/internal/skill/router"
	"pinza/internal/tool"
	"pinza/internal/tool/files"
	"pinza/internal/workspace"
)

// Config is `agents.defaults` with one of `agents.entries` laid over it.
type Config struct {
	Name     string `key:"name"`
	Identity struct {
		Name string `key:"name"`
	} `key:"identity"`
	Workspace   string       `key:"workspace"`
	Model       model.Choice `key:"model"`
	ModelPolicy struct {
		Allow []string `key:"allow"` // what a chat may switch to; empty: any
	} `key:"modelPolicy"`
	Skills        []string         `key:"skills"` // nil: all
	PromptMode    prompt.Mode      `key:"promptMode" enum:"full,minimal,none"`
	Timezone      config.Zone      `key:"userTimezone"`
	Think         model.Think      `key:"thinkingDefault"`
	Timeout       config.Seconds   `key:"timeoutSeconds" min:"0"` // of a turn; 0: two days
	MaxSteps      int              `key:"maxToolSteps" min:"1"`   // 0: 100
	ContextTokens int              `key:"contextTokens" min:"512"`
	SkipBootstrap bool             `key:"skipBootstrap"`
	MaxFileChars  int              `key:"bootstrapMaxChars" min:"1"`
	MaxTotalChars int              `key:"bootstrapTotalMaxChars" min:"1"`
	Compaction    CompactionConfig `key:"compaction"`
}

// An Agent is a model with a workspace, skills and tools. It holds no
// conversation, and serves any number of turns at once.
type Agent struct {
	ID      string
	Config  Config
	Files   *workspace.Workspace
	Skills  *skill.Library
	Router  *router.Router
	Memory  *memory.Store // nil: it remembers nothing
	Tools   *tool.Box
	Reach   files.Files // what its replies may attach
	Models  *model.Pool
	Owners  []string
	Runtime prompt.Runtime
	Log     *slog.Logger

	ApprovalLife time.Duration // how long the owner has to answer
	Learns       bool          // it suggests keeping a workflow as a skill

	// Builtins runs a declared command whose program is `pinza`, and returns its output.
	Builtins func(context.Context, *Agent, Builtin) (string, error)
}

// A Journal is a turn's link to the mailbox.
type Journal interface {
	// Commit makes the session's changes durable.
	Commit() error
	// Steering takes into the turn the messages that came while it ran.
	Steering() []chat.Message
	Emit(chat.Event)
}

// A Turn is one message to answer.
type Turn struct {
	ID        int64
	Message   chat.Message
	Along     []chat.Message // waited with it, and get the same answer
	Session   *session.Session
	Journal   Journal
	Language  lang.Code
	Skill     *skill.Skill // if not nil, loaded with the message
	Think     string       // for this turn only
	Chat      tool.Chat    // nil if its tools can send nothing
	Approvals Approvals    // nil if nobody can be asked
	// Background goes before the message, and Enclosures after it: what else was
	// said in the group, and the files that came with it.
	Background, Enclosures string
}

// Catalog returns the skills that a turn may use.
func (a *Agent) Catalog(t Turn) *skill.Catalog { return a.Skills.Catalog().Only(t.Message.Skills) }

// Choice returns the models that answer a turn.
func (a *Agent) Choice(t Turn) model.Choice {
	choice := a.Config.Model.With(t.Session.Model)
	if t.Skill != nil {
		choice = choice.With(t.Skill.Model)
	}
	return choice.With(t.Message.Model)
}

// Think returns the level at which a turn reasons.
func (a *Agent) Think(t Turn) model.Think {
	level := a.Config.Think
	if name := cmp.Or(t.Think, t.Session.Think); name != "" {
		_ = level.UnmarshalText([]byte(name)) // checked when it was set
	}
	return level
}

var modelNotAllowed = lang.Phrase{
	EN: "%s is not in this agent's modelPolicy.allow.",
	ES: "%s no está en el modelPolicy.allow de este agente.",
	ZH: "%s 不在此智能体的 modelPolicy.allow 中。",
}

// PickModel returns the full name of a model that a chat may switch to.
func (a *Agent) PickModel(name string) (string, error) {
	ref, err := a.Models.Resolve(name)
	if err != nil {
		return "", err
	}
	allow := a.Config.ModelPolicy.Allow
	if len(allow) > 0 && !slices.ContainsFunc(allow, func(pattern string) bool {
		named, _ := a.Models.Resolve(pattern)
		// A star also stands for the slashes inside a model's id.
		matched, _ := path.Match(strings.ReplaceAll(pattern, "/", " "), strings.ReplaceAll(ref, "/", " "))
		return matched || named == ref
	}) {
		return "", modelNotAllowed.Err(ref)
	}
	return ref, a.Models.Check(ref)
}

// Run answers a turn, or goes on with one that a crash interrupted. It leaves
// the last entries unsaved, for the caller to commit with the reply. Even on
// error, the reply holds what was spent.
func (a *Agent) Run(ctx context.Context, t Turn) (chat.Reply, error) {
	if approved := t.Message.Approved; approved != nil && approved.Direct {
		return a.RunTool(ctx, t, approved.Call.Name, approved.Call.Args)
	}
	r := a.newRun(t)
	if in, ok := a.triggered(r.skills, t.Message); ok && t.Skill == nil && t.Along == nil {
		return a.RunCommand(ctx, t, in)
	}
	defer r.remember()
	timeout := cmp.Or(a.Config.Timeout, 2*24*3600)
	ctx, cancel := context.WithTimeoutCause(ctx, timeout.Duration(), timedOut.Err(timeout))
	defer cancel()
	err := r.converse(ctx)
	r.memorise(ctx, true)
	return r.reply, err
}

var timedOut = lang.Phrase{
	EN: "I stopped because this took longer than %d seconds (timeoutSeconds).",
	ES: "Me detuve porque esto tardó más de %d segundos (timeoutSeconds).",
	ZH: "处理时间超过 %d 秒（timeoutSeconds），已停止。",
}
