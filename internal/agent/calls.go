package agent

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"strings"
	"sync"

	"golang.org/x/sync/errgroup"

	"pinza/internal/chat"
	"pinza/internal/lang"
	"pinza/internal/model"
	"pinza/internal/text"
	"pinza/internal/tool"
)

// maxParallel is how many read-only calls run at once.
const maxParallel = 8

// A step is the calls of one model response, on their way to results.
type step struct {
	calls   []chat.Call
	broken  map[string]bool // by ID: the arguments were not whole
	scope   *tool.Scope
	replies []string
	looping bool
	direct  bool // no model made the calls

	asking sync.Mutex
	asked  bool // the owner, for an approval
}

// act records a response's calls, runs them and records their results. It
// reports whether a tool has answered the user. approved is nil unless the
// owner, and no model, has just asked for the calls.
func (r *run) act(ctx context.Context, resp model.Response, approved []string) (answered bool, err error) {
	s := &step{calls: resp.Calls, broken: map[string]bool{}, scope: r.scope(len(resp.Calls))}
	s.scope.Approved = approved
	for i := range s.calls {
		call := &s.calls[i]
		if call.Args == "" && !resp.Truncated {
			call.Args = "{}"
		}
		// Half a call is not mended: half a file would replace a whole one.
		if !strings.HasPrefix(strings.TrimSpace(call.Args), "{") || !json.Valid([]byte(call.Args)) {
			s.broken[call.ID], call.Args = true, "{}"
		}
	}
	r.Session.Append(r.Turn.ID, chat.Entry{Role: chat.Assistant, Text: resp.Text, Calls: s.calls, Reasoning: resp.Reasoning})
	if approved == nil {
		r.count(resp.Usage)
	}

	for rest := s.calls; len(rest) > 0; {
		// Nothing runs until what came before it is on disk.
		if err := r.Journal.Commit(); err != nil {
			return false, err
		}
		group := r.nextGroup(rest)
		results := r.runGroup(ctx, s, group)
		if cause := context.Cause(ctx); errors.Is(cause, chat.ErrShutdown) {
			return false, cause // the resumed turn reports these as interrupted
		}
		rest = rest[len(group):]
		for i, call := range group {
			r.record(s, call, results[i], len(rest) == 0)
		}
	}
	switch {
	case ctx.Err() != nil:
		return false, context.Cause(ctx)
	case s.replies != nil:
		reply := strings.TrimRight(strings.Join(s.replies, "\n\n"), "\n")
		r.answer(reply, cmp.Or(r.Tools.Fit(tool.Result{Text: reply}, s.scope), chat.Silence))
		return true, nil
	case s.looping:
		return false, wentInCircles.Err(s.calls[0].Name)
	}
	return false, cmp.Or(r.Journal.Commit(), r.adoptSkill(ctx))
}

// nextGroup returns the calls that can run together: a run of those that
// change nothing, or else the first alone.
func (r *run) nextGroup(calls []chat.Call) []chat.Call {
	n := 0
	for len(calls) > 1 && n < len(calls) && r.Tools.ReadOnly(calls[n]) {
		n++
	}
	return calls[:max(n, 1)]
}

func (r *run) runGroup(ctx context.Context, s *step, calls []chat.Call) []tool.Result {
	results := make([]tool.Result, len(calls))
	var group errgroup.Group
	group.SetLimit(maxParallel)
	for i, call := range calls {
		group.Go(func() error {
			results[i] = r.runCall(ctx, s, call)
			return nil
		})
	}
	_ = group.Wait()
	return results
}

func (r *run) runCall(ctx context.Context, s *step, call chat.Call) tool.Result {
	switch {
	case ctx.Err() != nil || s.looping:
		return tool.Errorf("not run, because the turn was stopped.")
	case s.waits():
		return tool.Errorf("not run, because an earlier call waits for the owner's approval.")
	case s.broken[call.ID]:
		return tool.Errorf("not run: the arguments were cut off or are not a JSON object. Send the call again; if it is long, split the work.")
	}
	r.Journal.Emit(chat.Event{Kind: chat.ToolEvent, Tool: call.Name, Text: Gist(call)})
	result := r.Tools.Run(ctx, s.scope, call)
	if result.Need != nil {
		result = r.askOwner(s, result)
	}
	event := chat.Event{Kind: chat.ResultEvent, Tool: call.Name, IsError: result.IsError}
	if result.IsError {
		event.Text = text.Line(text.Tail(result.Text, 200), 200)
	}
	r.Journal.Emit(event)
	return result
}

// record adds a result to the transcript. last means that no commit comes
// between it and the end of its step.
func (r *run) record(s *step, call chat.Call, result tool.Result, last bool) {
	r.reply.Skill = cmp.Or(result.Skill, r.reply.Skill)
	if result.Reply {
		s.replies, r.reply.Verbatim = append(s.replies, result.Text), true
		if result.IsError {
			r.reply.Outcome, r.reply.Reason = chat.Failed, chat.ToolFailed
		}
		if result.Need != nil {
			result.Text = "Not done: it waits for the owner's approval, and is done by itself if they give it."
		} else if last {
			result.Text = "The output was sent to the user as your reply."
		} else { // a crash may yet leave this as the only copy
			result.Text = r.Tools.Fit(result, s.scope)
		}
	}
	r.trace = append(r.trace, fingerprintOf(call, result.Text))
	switch repeats := repetitions(r.trace); {
	case repeats >= maxRepeats:
		s.looping = true
	case repeats > 1:
		result.Text += "\n[You already made this call and got this result. Do something else, or answer.]"
	default:
		result.Text += r.nudge(call, result)
	}
	r.Session.Append(r.Turn.ID, chat.Entry{Role: chat.Tool, CallID: call.ID, ToolName: call.Name,
		Text: result.Text, IsError: result.IsError, Images: result.Images, Skill: result.Skill})
}

// scope shares out the room for results among a step's calls.
func (r *run) scope(calls int) *tool.Scope {
	room := r.room()
	return &tool.Scope{
		Session: r.Session.Key, Caller: r.Message.Sender, Workspace: r.Files.Dir, Skills: r.skills, Turn: r, Chat: r.Turn.Chat,
		MaxTokens: min(max(room/2/calls, 40), 12_000), MaxSkillTokens: max(room*9/10, 40),
	}
}

// Gist is a call's main argument, for someone who watches.
func Gist(call chat.Call) string {
	var args struct{ Command, Path, URL, Query, Name, Action string }
	_ = json.Unmarshal([]byte(call.Args), &args) // whatever has the right type is enough
	return text.Line(cmp.Or(args.Command, args.Path, args.URL, args.Query, args.Name, args.Action), 100)
}

var wentInCircles = lang.Phrase{
	EN: "I stopped because I kept repeating the same %s call with the same result. Try asking another way.",
	ES: "Me detuve porque repetía la misma llamada a %s con el mismo resultado. Prueba a pedirlo de otra forma.",
	ZH: "我在反复调用 %s 且结果相同，已停止。请换一种方式提问。",
}
