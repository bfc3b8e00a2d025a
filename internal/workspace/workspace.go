// Package workspace keeps an agent's folder: the files that make its character
// and its memory. They are the user's, and only a new workspace is written to.
package workspace

import (
	"bytes"
	"embed"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"pinza/internal/disk"
	"pinza/internal/text"
)

// MaxFileBytes is the largest workspace file that is read for the prompt.
const MaxFileBytes = 16 << 20

// Files with a rule of their own.
const (
	Memory    = "MEMORY.md"
	Bootstrap = "BOOTSTRAP.md"
)

// names are in prompt order. Those that change most come last, so that an
// edit spoils as little as it can of a server's prompt cache.
var names = []string{"AGENTS.md", "SOUL.md", "TOOLS.md", "IDENTITY.md", "USER.md", "HEARTBEAT.md", Bootstrap, Memory}

// Instructions returns the names of the files that tell an agent who it is and what to do.
func Instructions() []string { return slices.Clip(names[:slices.Index(names, Memory)]) }

//go:embed starter
var starter embed.FS

// A File is one of the workspace's prompt files.
type File struct {
	Name    string
	Text    string
	Missing bool
	Err     error // it is there, but could not be read
}

// A Workspace is an agent's folder.
type Workspace struct {
	Dir string
	// Bare leaves even a new workspace without starter files.
	Bare bool

	mu     sync.Mutex
	stamps disk.Stamps
	files  []File
}

// Files returns the prompt files as they are now, creating the workspace if
// there is none.
func (w *Workspace) Files() ([]File, error) {
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.files != nil && !w.stamps.Changed() {
		return w.files, nil
	}
	if err := w.create(); err != nil {
		return nil, fmt.Errorf("create the workspace: %w", err)
	}
	w.stamps, w.files = disk.Stamps{}, nil
	for _, name := range names {
		w.files = append(w.files, w.read(name))
	}
	return w.files, nil
}

func (w *Workspace) read(name string) File {
	base := strings.TrimSuffix(name, ".md")
	// The other spellings work on macOS, so they must work when moved to Linux.
	for _, spelling := range []string{name, strings.ToLower(name), base + ".MD"} {
		if path := filepath.Join(w.Dir, spelling); w.stamps.Add(path) != nil {
			data, err := disk.Read(path, MaxFileBytes)
			return File{Name: name, Text: strings.TrimSpace(text.Clean(data)), Err: err}
		}
	}
	return File{Name: name, Missing: true}
}

// create gives starter files to a folder that has no prompt file, and
// BOOTSTRAP.md only to one that has nothing at all.
func (w *Workspace) create() error {
	entries, err := os.ReadDir(w.Dir)
	if errors.Is(err, fs.ErrNotExist) {
		err = os.MkdirAll(w.Dir, 0o700)
	}
	if err != nil || w.Bare {
		return err
	}
	empty := true
	for _, entry := range entries {
		if slices.ContainsFunc(names, func(name string) bool { return strings.EqualFold(name, entry.Name()) }) {
			return nil
		}
		empty = empty && strings.HasPrefix(entry.Name(), ".")
	}
	for _, name := range names {
		data, err := starter.ReadFile("starter/" + name)
		if err != nil || name == Bootstrap && !empty {
			continue
		}
		if err := disk.Write(filepath.Join(w.Dir, name), data, 0o644); err != nil {
			return err
		}
	}
	return nil
}

// IsStarter reports whether a file is still as a new workspace got it.
func IsStarter(name string, data []byte) bool {
	given, err := starter.ReadFile("starter/" + name)
	return err == nil && bytes.Equal(given, data)
}
