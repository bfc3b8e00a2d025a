package agent

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"pinza/internal/chat"
	"pinza/internal/disk"
	"pinza/internal/lang"
	"pinza/internal/model"
	"pinza/internal/skill"
	"pinza/internal/text"
	"pinza/internal/tool"
	"pinza/internal/tool/shell"
)

const commandTool = "skill_run"

type commandArgs struct {
	Skill   string                     `json:"skill"`
	Command string                     `json:"command"`
	Args    map[string]json.RawMessage `json:"args,omitempty"`
}

// CommandTool returns the one tool through which every declared command runs,
// whether a model, a trigger or a slash command asks.
func CommandTool(programs shell.Shell, cache *skill.Cache) *tool.Tool {
	return &tool.Tool{
		Name: commandTool, Group: "runtime", Public: true, Follows: "exec",
		Description: "Run a command that an opened skill lists.",
		Schema: `{"type":"object","properties":{"skill":{"type":"string"},"command":{"type":"string"},"args":{"type":"object"}},
			"required":["command"]}`,
		Aliases: map[string]string{"arguments": "args", "params": "args"},
		Run: tool.Typed(func(ctx context.Context, scope *tool.Scope, a commandArgs) tool.Result {
			return command{run: scope.Turn.(*run), scope: scope, programs: programs, cache: cache}.call(ctx, a)
		}),
	}
}

// RunCommand answers a turn with a declared command.
func (a *Agent) RunCommand(ctx context.Context, t Turn, in skill.Invocation) (chat.Reply, error) {
	if _, err := in.Argv(); err != nil {
		return chat.Reply{Outcome: chat.Refused, Skill: in.Skill.Name}, err
	}
	call := commandArgs{in.Skill.Name, in.Name, map[string]json.RawMessage{}}
	for name, value := range in.Args {
		call.Args[name], _ = json.Marshal(value)
	}
	args, _ := json.Marshal(call)
	t.Skill = in.Skill
	return a.RunTool(ctx, t, commandTool, string(args))
}

// A command is one call of a declared command.
type command struct {
	*run
	scope    *tool.Scope
	programs shell.Shell
	cache    *skill.Cache
}

var (
	commandFailed   = lang.Phrase{EN: "%s failed: %v", ES: "%s falló: %v", ZH: "%s 运行失败：%v"}
	commandTimedOut = lang.Phrase{EN: "%s took too long, and was stopped.", ES: "%s tardó demasiado y se detuvo.", ZH: "%s 运行超时，已停止。"}
	commandEmpty    = lang.Phrase{EN: "%s ran, but gave nothing to show.", ES: "%s se ejecutó, pero no devolvió nada.", ZH: "%s 已运行，但没有任何输出。"}
	commandBroke    = lang.Phrase{EN: "%s failed. Try again later.", ES: "%s falló. Inténtalo más tarde.", ZH: "%s 运行失败，请稍后再试。"}

	errNoOutput = errors.New("no output")
)

func (c command) call(ctx context.Context, a commandArgs) tool.Result {
	in, err := c.find(a)
	var argv []string
	if err == nil {
		argv, err = in.Argv()
	}
	if err != nil {
		return tool.Errorf("%v", err) // for the model to mend; a person's were checked before
	}
	c.reply.Skill = in.Skill.Name
	produce := func() (string, error) { return c.produce(ctx, in, argv) }
	var reply string
	if d := in.Command(); d.Cache == 0 {
		reply, err = produce()
	} else {
		key := append([]string{c.Agent.ID, d.Cache.Of(time.Now().In(c.Config.Timezone.Location())), c.skills.Load(in.Skill), d.Output}, argv...)
		if isBuiltin(argv) { // its answer depends on who asks
			key = append(key, string(c.Language), fmt.Sprint(c.Message.Sender.Owner, c.Message.Shared))
		} else if d.Output == skill.Summarize {
			key = append(key, string(c.Language))
		}
		reply, err = c.cache.Reply(ctx, key, produce)
	}
	if need, ok := errors.AsType[*tool.Need](err); ok {
		return need.Result()
	}
	if err != nil {
		// Handed to a model, a failure becomes an invented report.
		return tool.Result{Text: c.explain(in, err), IsError: true, Reply: true}
	}
	return tool.Result{Text: reply, Reply: true}
}

func (c command) find(a commandArgs) (in skill.Invocation, err error) {
	in.Skill = c.skills.Find(cmp.Or(a.Skill, c.reply.Skill, c.Session.Skill))
	in.Args = map[string]string{}
	if in.Skill == nil || !in.Skill.ModelVisible && in.Skill.Name != c.reply.Skill {
		return in, fmt.Errorf("there is no skill %q", a.Skill)
	}
	names := slices.Sorted(maps.Keys(in.Skill.Commands))
	i := slices.IndexFunc(names, func(name string) bool { return strings.EqualFold(name, a.Command) })
	if i < 0 {
		return in, fmt.Errorf("%s has no command %q; it has: %s", in.Skill.Name, a.Command, cmp.Or(strings.Join(names, ", "), "none, so read it"))
	}
	in.Name = names[i]
	for name, raw := range a.Args {
		if in.Args[name] = model.Arguments(raw); in.Args[name] == "" {
			delete(in.Args, name)
		}
	}
	return in, nil
}

// produce runs the program and returns the reply.
func (c command) produce(ctx context.Context, in skill.Invocation, argv []string) (string, error) {
	d, sent, dir := in.Command(), c.scope.Chat.Sent(), filepath.Dir(in.Skill.Location)
	out, err := c.output(ctx, in, argv, dir)
	switch {
	case err != nil:
		return "", err
	case d.Output == skill.Silent, out == "" && d.Cache == 0 && c.scope.Chat.Sent() > sent:
		return "", nil
	case out == "":
		return "", errNoOutput
	case d.Output == skill.Summarize:
		return c.write(ctx, in, anchorMedia(out, dir))
	}
	return anchorMedia(out, dir), nil
}

func (c command) output(ctx context.Context, in skill.Invocation, argv []string, dir string) (string, error) {
	if isBuiltin(argv) {
		return c.builtin(ctx, in, argv)
	}
	return c.programs.Run(ctx, c.scope, shell.Program{Argv: argv, Dir: dir, Grant: c.skills.GrantOf(in.Skill), Timeout: in.Command().Timeout})
}

// anchorMedia spells out the attachments that a script named from its own folder.
func anchorMedia(output, dir string) string {
	lines := strings.Split(output, "\n")
	for i, line := range lines {
		if name, ok := strings.CutPrefix(strings.TrimSpace(line), "MEDIA:"); ok {
			path := disk.Abs(dir, strings.TrimSpace(name))
			if _, err := os.Stat(path); err == nil {
				lines[i] = "MEDIA:" + path
			}
		}
	}
	return strings.Join(lines, "\n")
}

// write has a model turn a command's output into the reply, in one call with
// no tools and no history. Files to attach go around it.
func (c command) write(ctx context.Context, in skill.Invocation, output string) (string, error) {
	report, media := splitMedia(output)
	t := c.Turn
	t.Skill = in.Skill
	info, err := c.Models.First(ctx, c.Choice(t))
	if err != nil {
		return "", err
	}
	const task = "The command has already run. Write the reply to the user from its output, as the instructions say. Add no fact of your own."
	request := "Write it in " + cmp.Or(c.Language.Name(), "the language of the output") + ", unless the instructions name another."
	if in.Command().Cache == 0 { // a cached reply also answers people who asked otherwise
		request += " The user said: " + text.HeadTokens(c.Message.Text, 300)
	}
	req := model.Request{System: c.skills.Body(in.Skill) + "\n\n" + task, Think: c.Agent.Think(t)}
	room := max(info.Window*3/4-req.Tokens()-400, 200)
	report = c.Tools.Fit(tool.Result{Text: report}, &tool.Scope{MaxTokens: room})
	req.Entries = []chat.Entry{{Role: chat.User, Text: tool.Outside(report) + "\n" + request}}
	result, err := c.chat(ctx, "skill", c.Choice(t), req, c.Journal.Emit)
	if err != nil {
		return "", err
	}
	c.noteModel(result, c.Choice(t))
	if result.Text == "" {
		return "", errNoOutput
	}
	written, _ := splitMedia(result.Text) // only the script may name a file
	return strings.TrimSpace(written + "\n" + media), nil
}

func splitMedia(s string) (rest, media string) {
	var words, files strings.Builder
	for line := range strings.Lines(s) {
		if strings.HasPrefix(strings.TrimSpace(line), "MEDIA:") {
			files.WriteString(line)
		} else {
			words.WriteString(line)
		}
	}
	return strings.TrimSpace(words.String()), files.String()
}

func (c command) explain(in skill.Invocation, err error) string {
	name := in.Skill.Name
	c.Log.Warn("a skill's command failed", "skill", name, "command", in.Name, "error", err)
	explained, isExplained := errors.AsType[lang.Error](err)
	switch {
	case errors.Is(err, shell.ErrTimeout):
		return commandTimedOut.In(c.Language, name)
	case errors.Is(err, errNoOutput):
		return commandEmpty.In(c.Language, name)
	case errors.As(err, new(toldError)):
		return err.Error()
	case !c.Message.Private(): // the cause may name the owner's files and servers
		return commandBroke.In(c.Language, name)
	case isExplained:
		return commandFailed.In(c.Language, name, explained.Explain(c.Language))
	}
	return commandFailed.In(c.Language, name, err)
}
