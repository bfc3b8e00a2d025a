package files

import (
	"context"
	"fmt"

	"pinza/internal/text"
	"pinza/internal/tool"
)

type writeArgs struct{ Path, Content string }

func (f Files) writeTool() *tool.Tool {
	return &tool.Tool{
		Name: "write", Group: "fs", Aliases: pathAliases,
		Description: "Create a file, or replace all of it.",
		Schema:      `{"type":"object","properties":{"path":{"type":"string"},"content":{"type":"string"}},"required":["path","content"]}`,
		Run:         tool.Typed(f.write),
	}
}

func (f Files) write(_ context.Context, scope *tool.Scope, a writeArgs) tool.Result {
	return f.store(scope, a.Path, []byte(a.Content), fmt.Sprintf("Wrote %d bytes to", len(a.Content)))
}

// store is how the tools change a file. A skill's becomes a proposal, and one
// that makes the prompt may have to wait for the owner.
func (f Files) store(scope *tool.Scope, path string, data []byte, done string) tool.Result {
	resolved := resolve(scope, path)
	if f.Workshop.Holds(resolved) {
		notice, err := f.Workshop.Propose(resolved, data)
		if err != nil {
			return tool.Errorf("%v.", err)
		}
		return tool.Result{Text: notice}
	}
	p, err := f.reach(scope, path, true)
	if err != nil {
		return tool.Errorf("%v.", err)
	}
	defer p.root.Close()
	if f.Workshop.Instructs(resolved) {
		old, _ := p.read() // there may be none
		if need := tool.Replacing(resolved, text.Clean(old), text.Clean(data)); scope.Stance().Wary && !scope.Approves(need) {
			return need.Result()
		}
	}
	if err := p.write(data); err != nil {
		return tool.Errorf("%v.", err)
	}
	return tool.Textf("%s %s.", done, p.path)
}

// load returns a file as the agent has left it, which may be in a proposal.
func (f Files) load(scope *tool.Scope, path string) ([]byte, error) {
	if draft, ok := f.Workshop.Draft(resolve(scope, path)); ok {
		return draft, nil
	}
	p, err := f.reach(scope, path, false)
	if err != nil {
		return nil, err
	}
	defer p.root.Close()
	return p.read()
}
