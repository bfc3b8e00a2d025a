package memory

import (
	"cmp"
	"context"
	"path"
	"path/filepath"
	"strings"

	"pinza/internal/chat"
	"pinza/internal/disk"
	"pinza/internal/text"
	"pinza/internal/tool"
)

// The tools that the agent's loop must tell from others.
const (
	Group      = "memory"
	SearchTool = "memory_search"
	GetTool    = "memory_get"
	ForgetTool = "memory_forget"
)

// A Turn is what the tools need to know of the turn that calls them.
type Turn interface {
	// Asker returns the message being answered, and whether outside text has been read since.
	Asker() (m chat.Message, outside bool)
}

// A call is one use of a tool, within its caller's scopes.
type call struct {
	*Store
	view    View
	message chat.Message
	outside bool
}

func (c call) source() string {
	return "agent:" + strings.TrimPrefix(text.Head(c.message.Session, 200), "agent:")
}

func memoryTool[Args any](s *Store, t tool.Tool, run func(call, context.Context, Args) (string, error)) *tool.Tool {
	t.Group, t.Public = Group, true
	t.Run = tool.Typed(func(ctx context.Context, scope *tool.Scope, args Args) tool.Result {
		turn, ok := scope.Turn.(Turn)
		if !ok {
			return tool.Errorf("memory can only be used in a chat.")
		}
		m, outside := turn.Asker()
		answer, err := run(call{s, ViewOf(m), m, outside}, ctx, args)
		if err != nil {
			return tool.Errorf("%v.", err)
		}
		return tool.Result{Text: answer}
	})
	return &t
}

// Tools returns the agent's tools. locate fills in where forgotten text still is.
func (s *Store) Tools(locate func(context.Context, *Forgotten) error) []*tool.Tool {
	const str = `{"type":"string"}`
	return []*tool.Tool{
		memoryTool(s, tool.Tool{Name: SearchTool, ReadOnly: tool.Always, Description: "Search your memory.",
			Schema: `{"type":"object","properties":{"query":` + str + `,"maxResults":{"type":"number"},"minScore":{"type":"number"}},"required":["query"]}`}, call.search),
		memoryTool(s, tool.Tool{Name: "memory_remember", Description: "Save a lasting fact.", Aliases: map[string]string{"content": "text", "fact": "text"},
			Schema: `{"type":"object","properties":{"text":` + str + `},"required":["text"]}`}, call.remember),
		memoryTool(s, tool.Tool{Name: GetTool, Rare: true, ReadOnly: tool.Always, Aliases: map[string]string{"id": "path"},
			Description: "Read a whole memory by its id, even a faded one; or lines of MEMORY.md or a file in memory/.",
			Schema:      `{"type":"object","properties":{"path":` + str + `,"from":{"type":"number"},"lines":{"type":"number"}},"required":["path"]}`}, call.get),
		memoryTool(s, tool.Tool{Name: "memory_fact", Rare: true,
			Description: "Remember a fact, which replaces the older value; with link, a connection between two people or things, or an alias. Importance 0.8 never fades.",
			Schema: `{"type":"object","properties":{"entity":` + str + `,"relation":` + str + `,"value":` + str + `,"link":{"type":"boolean"},
				"importance":{"type":"number"}},"required":["entity","relation","value"]}`}, call.remember),
		memoryTool(s, tool.Tool{Name: "memory_event", Rare: true, Description: "Remember an event that happened on a date (YYYY-MM-DD).",
			Schema: `{"type":"object","properties":{"text":` + str + `,"date":` + str + `},"required":["text","date"]}`}, call.remember),
		memoryTool(s, tool.Tool{Name: "memory_procedure", Rare: true, Description: "Remember whether a method worked or failed for a task.",
			Schema: `{"type":"object","properties":{"task":` + str + `,"method":` + str + `,"worked":{"type":"boolean"}},"required":["task","method","worked"]}`}, call.attempt),
		memoryTool(s, tool.Tool{Name: "memory_correct", Rare: true, Description: "Correct or update a memory that is wrong, with a new text or a fact's new value.",
			Schema: `{"type":"object","properties":{"id":` + str + `,"text":` + str + `,"value":` + str + `},"required":["id"]}`}, call.correct),
		memoryTool(s, tool.Tool{Name: ForgetTool, Rare: true, Description: "Forget, delete or erase a memory for good, when the user asks.",
			Schema: `{"type":"object","properties":{"id":` + str + `},"required":["id"]}`},
			func(c call, ctx context.Context, a struct{ ID string }) (string, error) {
				return c.forget(ctx, a.ID, locate)
			}),
	}
}

type searchArgs struct {
	Query                string
	MaxResults, MinScore float64
}

func (c call) search(ctx context.Context, a searchArgs) (string, error) {
	results, err := c.Search(ctx, Query{Text: a.Query, View: c.view, Limit: int(min(max(cmp.Or(a.MaxResults, 6), 1), 50))})
	var lines []string
	for _, r := range results {
		if r.Score >= a.MinScore {
			lines = append(lines, r.line(c.Settings().Zone, 200))
		}
	}
	return cmp.Or(strings.Join(lines, "\n"), "Nothing in memory matches."), err
}

type rememberArgs struct {
	Text, Date string
	Triple
	Link       bool
	Importance float64
}

func (c call) remember(ctx context.Context, a rememberArgs) (_ string, err error) {
	it := Item{Text: a.Text, Scope: c.view[0], Source: c.source(), Importance: cmp.Or(a.Importance, 0.6), Detail: Detail{Triple: a.Triple, Untrusted: c.outside}}
	if a.Triple == (Triple{}) && a.Date == "" {
		it.Triple = stated(a.Text)
	}
	if it.Value != "" && isSelf(it.Entity) {
		it.Entity = speakerOf(c.message)
	}
	if c.message.Shared {
		it.Speaker = speakerOf(c.message) // who "I" is
	}
	if a.Link || isAlias(a.Relation) {
		it.Layer = Link
	} else if a.Date != "" {
		it.Layer = Episode
		it.Time, err = ParseTime(a.Date, c.Settings().Zone)
	}
	if err == nil {
		it, err = c.Add(ctx, it)
	}
	return "Remembered as " + it.ID + ".", err
}

func (c call) attempt(ctx context.Context, a Attempt) (string, error) {
	it, err := c.AddProcedure(ctx, c.view[0], c.source(), a, c.outside)
	return "Remembered as " + it.ID + ": " + it.verdict() + ".", err
}

func (c call) correct(ctx context.Context, a Correction) (string, error) {
	a.Source, a.Untrusted = c.source(), c.outside
	it, err := c.Correct(ctx, c.view, a)
	return "Corrected; the new memory is " + it.ID + ".", err
}

func (c call) forget(ctx context.Context, id string, locate func(context.Context, *Forgotten) error) (string, error) {
	f, err := c.Forget(ctx, c.view, id, c.outside)
	if err != nil || !c.message.Private() {
		return "Forgotten. The chat's own transcript is kept.", err
	}
	err = locate(ctx, &f)
	return f.String(), err
}

type getArgs struct {
	Path        string
	From, Lines int
}

func (c call) get(ctx context.Context, a getArgs) (string, error) {
	workspace := c.Settings().Workspace
	name := path.Clean(strings.TrimPrefix(a.Path, workspace+"/"))
	if !isNote(name) || !c.view.reads(Owner) {
		it, err := c.Promote(ctx, c.view, a.Path)
		if it.Untrusted {
			it.Text = tool.Outside(it.Text)
		}
		return it.Text, err
	}
	data, err := disk.Read(filepath.Join(workspace, name), MaxFileBytes)
	lines := strings.Split(text.Clean(data), "\n")
	lines = lines[min(max(a.From, 1)-1, len(lines)):]
	if a.Lines > 0 {
		lines = lines[:min(a.Lines, len(lines))]
	}
	return cmp.Or(strings.Join(lines, "\n"), "There is nothing there."), err
}
