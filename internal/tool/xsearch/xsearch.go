// Package xsearch lets any agent search X, through a model of xAI's.
package xsearch

import (
	"context"
	"errors"
	"strings"

	"pinza/internal/chat"
	"pinza/internal/lang"
	"pinza/internal/model"
	"pinza/internal/tool"
)

// Config is the `tools.x_search` block.
type Config struct {
	Model string `key:"model"` // empty: the agent's if it is xAI's, else the preset's first
}

type args struct {
	Query string
	model.XSearch
}

// Tool returns x_search, whose calls are charged to an agent.
func Tool(models *model.Pool, agent, name string) *tool.Tool {
	return &tool.Tool{
		Name: "x_search", Group: "web", Rare: true, ReadOnly: tool.Always,
		Description: "Search posts on X (Twitter). Returns an answer with links to the posts.",
		Schema: `{"type":"object","properties":{"query":{"type":"string"},
			"allowed_x_handles":{"type":"array","items":{"type":"string"}},"excluded_x_handles":{"type":"array","items":{"type":"string"}},
			"from_date":{"type":"string","description":"YYYY-MM-DD"},"to_date":{"type":"string"}},"required":["query"]}`,
		Aliases: map[string]string{"handles": "allowed_x_handles"},
		Run: tool.Typed(func(ctx context.Context, scope *tool.Scope, a args) tool.Result {
			if a.Allowed != nil && a.Excluded != nil {
				return tool.Errorf("give allowed_x_handles or excluded_x_handles, and not both.")
			}
			for _, handles := range [][]string{a.Allowed, a.Excluded} {
				for i := range handles {
					handles[i] = strings.TrimPrefix(handles[i], "@")
				}
			}
			result, err := models.Chat(ctx, model.Call{Choice: model.Choice{Primary: name},
				Request: model.Request{Entries: []chat.Entry{{Role: chat.User, Text: a.Query}}, XSearch: &a.XSearch},
				Tag:     model.Tag{Agent: agent, Session: scope.Session, Purpose: "x_search", Job: scope.Caller.Job}})
			if e, ok := errors.AsType[lang.Error](err); ok {
				return tool.Errorf("%s", e.Explain(lang.English))
			}
			if err != nil {
				return tool.Errorf("%v.", err)
			}
			return tool.Result{Text: tool.Outside(result.Text)}
		}),
	}
}
