package files

import (
	"context"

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
	p, err := f.reach(scope, a.Path, true)
	if err != nil {
		return tool.Errorf("%v.", err)
	}
	defer p.root.Close()
	if err := p.write([]byte(a.Content)); err != nil {
		return tool.Errorf("%v.", err)
	}
	return tool.Textf("Wrote %d bytes to %s.", len(a.Content), p.path)
}
