package files

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"strings"

	"pinza/internal/chat"
	"pinza/internal/disk"
	"pinza/internal/media"
	"pinza/internal/text"
	"pinza/internal/tool"
)

type readArgs struct {
	Path          string
	Offset, Limit int
}

func (f Files) readTool() *tool.Tool {
	return &tool.Tool{
		Name: "read", Group: "fs", ReadOnly: tool.Always, Aliases: pathAliases,
		Description: "Open a skill by its location, or read a file.",
		Schema: `{"type":"object","properties":{
			"path":{"type":"string"},
			"offset":{"type":"integer","description":"First line, from 1"},
			"limit":{"type":"integer","description":"Lines"}
		},"required":["path"]}`,
		Run: tool.Typed(f.read), Guest: tool.Typed(f.readSkill),
	}
}

func (f Files) read(ctx context.Context, scope *tool.Scope, a readArgs) tool.Result {
	// A skill is loaded whole, whatever limit a model thought of.
	if name, instructions, ok := scope.Skills.Instructions(disk.Abs(scope.Workspace, a.Path)); ok && a.Offset <= 1 {
		return tool.Result{Text: instructions, Skill: name}
	}
	if draft, ok := f.Workshop.Draft(resolve(scope, a.Path)); ok {
		return selectLines(text.Clean(draft), disk.Abs(scope.Workspace, a.Path), max(a.Offset, 1), a.Limit)
	}
	p, err := f.reach(scope, a.Path, false)
	if err != nil {
		return tool.Errorf("%v.", err)
	}
	defer p.root.Close()
	info, err := p.root.Stat(p.name)
	if name, instructions, ok := scope.Skills.Instructions(a.Path); ok && (err != nil || info.IsDir()) {
		return tool.Result{Text: instructions, Skill: name}
	}
	if errors.Is(err, fs.ErrNotExist) {
		return tool.Errorf("%s does not exist.", p.path)
	}
	if err == nil && info.IsDir() {
		return f.list(ctx, scope, listArgs{a.Path})
	}
	data, err := p.read()
	if err != nil {
		return tool.Errorf("%v.", err)
	}
	if image, err := f.Media.SaveImage(data); err == nil {
		return tool.Result{Text: "The image is attached.", Images: []chat.Attachment{image}}
	} else if !errors.Is(err, media.ErrNotImage) {
		return tool.Errorf("%v.", err)
	}
	content, _ := text.Decode(data)
	if strings.ContainsRune(text.Head(content, 8000), 0) {
		return tool.Errorf("%s is a binary file of %d bytes.", p.path, len(data))
	}
	return selectLines(text.UnixLines(content), p.path, max(a.Offset, 1), a.Limit)
}

func selectLines(content, path string, offset, limit int) tool.Result {
	var selected strings.Builder
	total := 0
	for line := range strings.Lines(content) {
		total++
		if total >= offset && (limit <= 0 || total-offset < limit) {
			selected.WriteString(line)
		}
	}
	result := tool.Result{Text: selected.String(), File: path, FirstLine: offset}
	switch {
	case total == 0:
		return tool.Textf("(The file is empty.)")
	case offset > total:
		return tool.Errorf("%s has only %d lines.", path, total)
	case limit > 0 && limit <= total-offset:
		result.Text += fmt.Sprintf("[%d lines in all; go on with offset %d.]", total, offset+limit)
	}
	return result
}
