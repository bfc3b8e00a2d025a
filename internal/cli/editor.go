package cli

import (
	"bytes"
	"context"
	"os"
	"strings"

	"github.com/peterh/liner"

	"pinza/internal/disk"
	"pinza/internal/dispatch"
)

// An editor reads lines, with editing, completion and a history that lasts.
type editor struct {
	*liner.State
	historyPath string
}

func (a *app) openEditor() *editor {
	e := &editor{liner.NewLiner(), a.state.Path("history")}
	e.SetCtrlCAborts(true)
	e.SetMultiLineMode(true)
	e.SetCompleter(func(line string) (matches []string) {
		for _, name := range append(dispatch.CommandNames(), "exit") {
			if line != "" && strings.HasPrefix("/"+name, line) {
				matches = append(matches, "/"+name)
			}
		}
		return matches
	})
	if history, err := os.ReadFile(e.historyPath); err == nil {
		_, _ = e.ReadHistory(bytes.NewReader(history)) // a damaged one is read up to the damage
	}
	return e
}

// ask is a prompt that ends with ctx. The read itself cannot be cancelled, but
// ctx ends only when the program does.
func ask(ctx context.Context, prompt func(string) (string, error), question string) (string, error) {
	var line string
	done := make(chan error, 1)
	go func() {
		var err error
		line, err = prompt(question)
		done <- err
	}()
	select {
	case <-ctx.Done():
		return "", context.Cause(ctx)
	case err := <-done:
		return strings.TrimSpace(line), err
	}
}

// message reads a line, and more for as long as they end in a backslash.
func (e *editor) message(ctx context.Context) (string, error) {
	var lines []string
	for prompt := "> "; ; prompt = ". " {
		line, err := ask(ctx, e.Prompt, prompt)
		if err != nil {
			return "", err
		}
		e.remember(line)
		line, more := strings.CutSuffix(line, `\`)
		lines = append(lines, line)
		if !more {
			return strings.TrimSpace(strings.Join(lines, "\n")), nil
		}
	}
}

func (e *editor) remember(line string) {
	const maxLine = 4000 // what the history reader takes
	if line == "" || len(line) > maxLine {
		return
	}
	e.AppendHistory(line)
	var history bytes.Buffer
	if _, err := e.WriteHistory(&history); err == nil {
		_ = disk.Write(e.historyPath, history.Bytes(), 0o600) // not worth interrupting a chat for
	}
}
