package delegate

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"pinza/internal/chat"
	"pinza/internal/session"
	"pinza/internal/text"
	"pinza/internal/tool"
)

// Tools returns the tools that start, follow and reach other sessions.
func (l Lead) Tools() []*tool.Tool {
	key := map[string]string{"session": "sessionKey", "key": "sessionKey", "sessionId": "sessionKey"}
	return []*tool.Tool{l.spawnTool(), {
		Name: "subagents", Group: "sessions", Rare: true, Description: "List this session's sub-agents, or stop one.",
		Schema:  `{"type":"object","properties":{"action":{"type":"string","enum":["list","kill"]},"target":{"type":"string","description":"An id, or all"}}}`,
		Aliases: map[string]string{"id": "target"}, Run: tool.Typed(l.subagents),
	}, {
		Name: "sessions_send", Group: "sessions", Rare: true, Description: "Send a message to another session or sub-agent, and get its answer.",
		Schema: `{"type":"object","properties":{"sessionKey":{"type":"string"},"message":{"type":"string"},"timeoutSeconds":{"type":"integer"}},
			"required":["sessionKey","message"]}`,
		Aliases: key, Run: tool.Typed(l.send),
	}, {
		Name: "sessions_history", Group: "sessions", Rare: true, ReadOnly: tool.Always, Description: "Read the last messages of another session or sub-agent.",
		Schema:  `{"type":"object","properties":{"sessionKey":{"type":"string"},"limit":{"type":"integer"}},"required":["sessionKey"]}`,
		Aliases: key, Run: tool.Typed(l.history),
	}, {
		Name: "sessions_list", Group: "sessions", Rare: true, ReadOnly: tool.Always, Description: "List the sessions that you can read and write to.",
		Schema: `{"type":"object","properties":{}}`, Run: tool.Typed(l.list),
	}}
}

// visible returns the full key of a session that the turn may reach. Where
// others read along, that is only its own sub-agents'.
func (l Lead) visible(ctx context.Context, scope *tool.Scope, name string) (string, error) {
	runs, err := l.List(ctx, scope.Session)
	if err != nil {
		return "", err
	}
	if i := slices.IndexFunc(runs, func(r Run) bool { return r.ID == name || r.Session == name || r.Label == name }); i >= 0 {
		return runs[i].Session, nil
	}
	key := session.Key(l.Agent, name)
	if name != "main" && slices.Contains(l.Agents, name) {
		key = session.Key(name, "")
	}
	if !scope.Turn.Asked().Private() || !slices.Contains(l.reaches(), session.AgentOf(key)) {
		return "", fmt.Errorf("%s cannot be reached from here", key)
	}
	return key, nil
}

type sessionArgs struct {
	SessionKey, Message string
	Limit               int
	TimeoutSeconds      *float64
}

func (l Lead) send(ctx context.Context, scope *tool.Scope, a sessionArgs) tool.Result {
	key, err := l.visible(ctx, scope, a.SessionKey)
	if err != nil {
		return tool.Errorf("%v.", err)
	}
	seconds := *cmp.Or(a.TimeoutSeconds, new(120.0))
	ctx, cancel := context.WithTimeout(ctx, time.Duration(min(seconds, 3600)*float64(time.Second)))
	defer cancel()
	return l.spawn(ctx, scope, spawnArgs{Task: a.Message, AgentID: session.AgentOf(key), Wait: seconds > 0, session: key})
}

func (l Lead) history(ctx context.Context, scope *tool.Scope, a sessionArgs) tool.Result {
	key, err := l.visible(ctx, scope, a.SessionKey)
	var entries []chat.Entry
	if err == nil {
		entries, err = session.Transcript(ctx, l.DB, key)
	}
	if err != nil {
		return tool.Errorf("%v.", err)
	}
	entries = slices.DeleteFunc(entries, func(e chat.Entry) bool { return e.Role == chat.Tool || e.Text == "" })
	var lines []string
	for _, e := range entries[max(len(entries)-cmp.Or(max(a.Limit, 0), 20), 0):] {
		lines = append(lines, string(e.Role)+": "+text.Elide(e.Text, 4000, "…"))
	}
	return tool.Result{Text: tool.Outside(strings.Join(lines, "\n\n"))}
}

func (l Lead) list(ctx context.Context, scope *tool.Scope, _ struct{}) tool.Result {
	sessions, err := session.List(ctx, l.DB, "", 50, 0)
	if err != nil {
		return tool.Errorf("%v.", err)
	}
	var lines []string
	for _, s := range sessions {
		if _, err := l.visible(ctx, scope, s.Key); err == nil {
			lines = append(lines, s.Key+", last used "+s.Updated.Format(time.DateTime))
		}
	}
	return tool.Result{Text: cmp.Or(strings.Join(lines, "\n"), "There are none.")}
}

func (l Lead) subagents(ctx context.Context, scope *tool.Scope, a struct{ Action, Target string }) tool.Result {
	if a.Action == "kill" || a.Action == "stop" {
		if a.Target == "" {
			return tool.Errorf("name the sub-agent to stop, or all.")
		}
		return tool.Textf("Stopped %d.", l.Stop(scope.Session, a.Target))
	}
	listed, err := l.Describe(ctx, scope.Session)
	if err != nil {
		return tool.Errorf("%v.", err)
	}
	return tool.Result{Text: cmp.Or(listed, "There are none.")}
}

// Describe lists a session's runs, a line each.
func (c *Crew) Describe(ctx context.Context, session string) (string, error) {
	runs, err := c.List(ctx, session)
	var lines []string
	for _, r := range runs {
		lines = append(lines, fmt.Sprintf("%s (%s, %s): %s", r.ID, r.Agent, r.Status, r.Label))
	}
	return strings.Join(lines, "\n"), err
}
