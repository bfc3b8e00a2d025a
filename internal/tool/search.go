package tool

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"pinza/internal/chat"
	"pinza/internal/model"
	"pinza/internal/text"
)

// finderGroup holds the two tools that keep the offered list short and fixed,
// however many others there are.
const finderGroup = "finder"

const maxFound = 5

func (b *Box) searchTool() *Tool {
	type args struct{ Query string }
	return &Tool{
		Name: "tool_search", Group: finderGroup, ReadOnly: Always,
		Description: "Find more tools, when none of these fits.",
		Schema:      `{"type":"object","properties":{"query":{"type":"string"}},"required":["query"]}`,
		Run: Typed(func(ctx context.Context, scope *Scope, a args) Result {
			_, rare := b.Usable(scope.Caller)
			more, err := b.sourced(ctx, "")
			more = slices.DeleteFunc(more, func(t *Tool) bool { return b.refusal(t, scope.Caller) != "" })
			found := describeMatches(append(rare, more...), a.Query)
			if err != nil && scope.Caller.Owner {
				found += "\n[Note: " + err.Error() + "]"
			}
			return Result{Text: found}
		}),
	}
}

func describeMatches(tools []*Tool, query string) string {
	var out strings.Builder
	for _, t := range rank(tools, query) {
		fmt.Fprintf(&out, "%s: %s\nArguments: %s\n\n", t.Name, t.Description, t.spec().Parameters)
	}
	if out.Len() > 0 {
		return out.String() + "Call one with tool_call."
	}
	var names []string
	for _, t := range tools {
		names = append(names, t.Name)
	}
	return "No tool matches. Search for one of: " + strings.Join(names, ", ") + "."
}

// rank returns the tools that share most words with the query.
func rank(tools []*Tool, query string) []*Tool {
	scores := map[*Tool]int{}
	for _, t := range tools {
		name, description := text.Words(t.Name), text.Words(t.Description)
		for _, word := range text.Words(query) {
			// Sharing a start is enough, so that "files" finds "file".
			alike := func(w string) bool {
				return min(len(w), len(word)) >= 3 && (strings.HasPrefix(w, word) || strings.HasPrefix(word, w))
			}
			if slices.Contains(name, word) || slices.ContainsFunc(name, alike) {
				scores[t] += 3
			} else if slices.ContainsFunc(description, alike) {
				scores[t]++
			}
		}
	}
	found := slices.DeleteFunc(slices.Clone(tools), func(t *Tool) bool { return scores[t] == 0 })
	slices.SortStableFunc(found, func(a, b *Tool) int { return cmp.Compare(scores[b], scores[a]) })
	return found[:min(len(found), maxFound)]
}

func (b *Box) callTool() *Tool {
	type args struct {
		Name      string
		Arguments json.RawMessage
	}
	inner := func(a args) chat.Call {
		return chat.Call{Name: a.Name, Args: cmp.Or(model.Arguments(a.Arguments), "{}")}
	}
	return &Tool{
		Name: "tool_call", Group: finderGroup,
		Description: "Call a tool that tool_search found.",
		Schema:      `{"type":"object","properties":{"name":{"type":"string"},"arguments":{"type":"object"}},"required":["name"]}`,
		Aliases:     map[string]string{"id": "name", "tool": "name", "args": "arguments"},
		ReadOnly: func(raw json.RawMessage) bool {
			var a args
			return Decode(raw, &a) == nil && canonical(a.Name) != "tool_call" && b.ReadOnly(inner(a))
		},
		Run: Typed(func(ctx context.Context, scope *Scope, a args) Result {
			if canonical(a.Name) == "tool_call" {
				return Errorf("name the tool to call, not tool_call itself.")
			}
			return b.run(ctx, scope, inner(a))
		}),
	}
}
