package files

import (
	"context"
	"fmt"
	"io/fs"
	"strings"

	"pinza/internal/tool"
)

type listArgs struct{ Path string }

func (f Files) listTool() *tool.Tool {
	return &tool.Tool{
		Name: "ls", Group: "fs", Rare: true, ReadOnly: tool.Always, Aliases: pathAliases,
		Description: "List the files in a folder or directory, with their sizes.",
		Schema:      `{"type":"object","properties":{"path":{"type":"string","description":"Default: the workspace"}}}`,
		Run:         tool.Typed(f.list),
	}
}

func (f Files) list(_ context.Context, scope *tool.Scope, a listArgs) tool.Result {
	p, err := f.reach(scope, a.Path, false)
	if err != nil {
		return tool.Errorf("%v.", err)
	}
	defer p.root.Close()
	if info, err := p.root.Stat(p.name); err != nil || !info.IsDir() {
		return tool.Errorf("%s is not a folder.", p.path)
	}
	entries, err := fs.ReadDir(p.root.FS(), p.name)
	if err != nil {
		return tool.Errorf("%v.", err)
	}
	var out strings.Builder
	fmt.Fprintf(&out, "%s holds %d entries:", p.path, len(entries))
	for _, entry := range entries {
		if info, err := entry.Info(); err == nil && info.Mode().IsRegular() {
			fmt.Fprintf(&out, "\n%s (%d bytes)", entry.Name(), info.Size())
		} else if entry.IsDir() {
			fmt.Fprintf(&out, "\n%s/", entry.Name())
		} else {
			fmt.Fprintf(&out, "\n%s", entry.Name())
		}
	}
	return tool.Result{Text: out.String()}
}
