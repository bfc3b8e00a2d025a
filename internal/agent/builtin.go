package agent

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"time"

	"pinza/internal/chat"
	"pinza/internal/lang"
	"pinza/internal/model"
	"pinza/internal/session"
	"pinza/internal/skill"
	"pinza/internal/tool/shell"
)

// A Builtin is a declared command whose program is `pinza`. It runs in this
// process with its sender's rights, where a child process would act as the owner.
type Builtin struct {
	Args     []string // after the program's name
	Bundled  bool     // the skill that declares it came with Pinza
	Message  chat.Message
	Language lang.Code
	Worker   Worker
	Emit     func(chat.Event)
}

// isBuiltin leaves out `pinza message send`, which carries its turn's rights in a token.
func isBuiltin(argv []string) bool {
	sends := len(argv) > 2 && argv[1] == "message" && argv[2] == "send"
	return (argv[0] == "pinza" || argv[0] == "openclaw") && !sends
}

// A toldError is worded for whoever asked, and gives nothing of the owner's away.
type toldError struct{ error }

func (c command) builtin(ctx context.Context, in skill.Invocation, argv []string) (string, error) {
	ctx, cancel := context.WithTimeoutCause(ctx, cmp.Or(in.Command().Timeout.Duration(), 10*time.Minute), shell.ErrTimeout)
	defer cancel()
	t := c.Turn
	t.Skill = in.Skill
	out, err := c.Builtins(ctx, c.Agent, Builtin{
		Args: argv[1:], Bundled: in.Skill.Source == skill.Bundled, Message: c.Message, Language: c.Language,
		Worker: Worker{c.run, c.Choice(t)}, Emit: c.Journal.Emit,
	})
	if told, ok := errors.AsType[lang.Error](err); ok {
		return "", toldError{errors.New(told.Explain(c.Language))}
	}
	if err != nil {
		return "", cmp.Or(context.Cause(ctx), err)
	}
	return out, nil
}

// A Worker makes single calls, with no tools and no history, for a program
// that needs words written. A turn's worker counts them in that turn.
type Worker struct {
	run    *run
	choice model.Choice
}

// Worker returns a worker for a program that runs outside any turn.
func (a *Agent) Worker() Worker {
	return Worker{&run{Agent: a, Turn: Turn{Session: new(session.Session)}}, a.Config.Model}
}

// WorkerFor returns the worker for `pinza` with these arguments, typed in a
// shell or a pipeline. It has the model of a skill that declares the same
// command, so that a report is the same wherever it is first asked for.
func (a *Agent) WorkerFor(args []string) Worker {
	w := a.Worker()
	for _, s := range a.Skills.Catalog().InUse {
		for _, c := range s.Commands {
			if s.Model != "" && isBuiltin(c.Run) && slices.Equal(c.Run[1:], args) {
				w.choice = w.choice.With(s.Model)
				return w
			}
		}
	}
	return w
}

// Window returns the size of the named model, or else of the worker's own.
func (w Worker) Window(ctx context.Context, name string) (int, error) {
	info, err := w.run.Models.First(ctx, w.choice.With(name))
	return min(info.Window, cmp.Or(w.run.Config.ContextTokens, info.Window)), err
}

// Write has the named model, or else the worker's own, answer one request.
func (w Worker) Write(ctx context.Context, name, system, request string) (string, error) {
	choice := w.choice.With(name)
	req := model.Request{System: system, Entries: []chat.Entry{{Role: chat.User, Text: request}}, Think: w.run.Agent.Think(w.run.Turn)}
	result, err := w.run.chat(ctx, "skill", choice, req, nil)
	if err == nil {
		w.run.noteModel(result, choice)
	}
	return result.Text, err
}
