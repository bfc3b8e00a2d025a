package files

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"strings"

	"golang.org/x/text/unicode/norm"

	"pinza/internal/text"
	"pinza/internal/tool"
)

type replacement struct {
	OldText string
	NewText *string // a missing one is a mistake, not a deletion
}

type editArgs struct {
	Path    string
	Edits   []replacement
	OldText string
	NewText *string
}

func (f Files) editTool() *tool.Tool {
	aliases := map[string]string{"old_string": "oldText", "old_text": "oldText", "new_string": "newText", "new_text": "newText"}
	maps.Copy(aliases, pathAliases)
	return &tool.Tool{
		Name: "edit", Group: "fs", Aliases: aliases,
		Description: "Replace exact text in a file. Each oldText must occur once.",
		Schema: `{"type":"object","properties":{
			"path":{"type":"string"},
			"edits":{"type":"array","items":{"type":"object","properties":{"oldText":{"type":"string"},"newText":{"type":"string"}}}}
		},"required":["path"]}`,
		Run: tool.Typed(f.edit),
	}
}

// edit makes every replacement or none, and saves the file as it was saved.
func (f Files) edit(_ context.Context, scope *tool.Scope, a editArgs) tool.Result {
	if a.OldText != "" || len(a.Edits) == 0 {
		a.Edits = append(a.Edits, replacement{a.OldText, a.NewText})
	}
	data, err := f.load(scope, a.Path)
	if err != nil {
		return tool.Errorf("%v.", err)
	}
	content, encoding := text.Decode(data)
	for i, r := range a.Edits {
		if content, err = r.apply(content); err != nil {
			return tool.Errorf("edit %d: %v. Nothing was changed.", i+1, err)
		}
	}
	return f.store(scope, a.Path, encoding.Encode(content), fmt.Sprintf("Made %d edit(s) in", len(a.Edits)))
}

func (r replacement) apply(content string) (string, error) {
	if r.OldText == "" || r.NewText == nil {
		return "", errors.New("it needs oldText and newText")
	}
	old, replaced := r.OldText, *r.NewText
	// The model saw the file with \n line ends, and writes composed accents.
	if strings.Contains(content, "\r\n") {
		replaced = windowsLines(replaced)
		if !strings.Contains(content, old) {
			old = windowsLines(old)
		}
	}
	if !strings.Contains(content, old) {
		old = norm.NFD.String(old)
	}
	switch n := strings.Count(content, old); n {
	case 0:
		return "", errors.New("oldText is not in the file; read the file and copy it exactly")
	case 1:
		return strings.Replace(content, old, replaced, 1), nil
	default:
		return "", fmt.Errorf("oldText occurs %d times; include more of the text around it", n)
	}
}

func windowsLines(s string) string { return strings.ReplaceAll(text.UnixLines(s), "\n", "\r\n") }
