// Package files gives an agent the files of its workspace, and such others as
// the owner allows.
package files

import (
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"pinza/internal/disk"
	"pinza/internal/media"
	"pinza/internal/tool"
)

// MaxFileBytes is the largest file that the tools read or edit.
const MaxFileBytes = 32 << 20

// Config is the `tools.fs` block.
type Config struct {
	// WorkspaceOnly: false opens every path but Pinza's own files. Unset is true.
	WorkspaceOnly *bool    `key:"workspaceOnly"`
	AllowRead     []string `key:"allowRead"`
	AllowWrite    []string `key:"allowWrite"`
}

// Files is the reach of one agent's file tools.
type Files struct {
	Config
	Bounds   tool.Bounds
	Workshop tool.Workshop
	Media    media.Folder
	Web      func() *http.Client // for a file to attach that is given as a URL
}

// Tools returns read, write, edit and ls.
func (f Files) Tools() []*tool.Tool {
	return []*tool.Tool{f.readTool(), f.writeTool(), f.editTool(), f.listTool()}
}

var pathAliases = map[string]string{"file_path": "path", "filePath": "path", "file": "path", "location": "path"}

// A place is a path that may be used. Going through root means that not even
// a link made a moment after the check leads outside.
type place struct {
	root *os.Root
	name string // within root
	path string
}

func resolve(scope *tool.Scope, path string) string {
	return disk.Real(disk.Abs(scope.Workspace, strings.TrimSpace(path)))
}

// reach resolves a path and checks it. Close the place's root after use.
func (f Files) reach(scope *tool.Scope, path string, write bool) (place, error) {
	asked := disk.Abs(scope.Workspace, strings.TrimSpace(path))
	resolved := disk.Real(asked)
	// /proc would show Pinza's own environment and open files.
	closed := slices.DeleteFunc(append(f.Bounds.Secrets(), "/proc", "/dev"), func(dir string) bool { return !disk.Within(dir, resolved) })
	for _, dir := range f.folders(scope, write) {
		// A folder around a closed one does not open it.
		if !disk.Within(dir, resolved) || slices.ContainsFunc(closed, func(c string) bool { return c != dir && disk.Within(dir, c) }) {
			continue
		}
		if info, err := os.Stat(dir); err != nil && write {
			_ = os.MkdirAll(dir, 0o750) // OpenRoot says so if this fails
		} else if err == nil && !info.IsDir() {
			dir = filepath.Dir(dir)
		}
		name, _ := filepath.Rel(dir, resolved)
		root, err := os.OpenRoot(dir)
		return place{root, name, asked}, err
	}
	if len(closed) > 0 {
		return place{}, fmt.Errorf("%s is refused: it is outside the workspace, among credentials or Pinza's own files", path)
	}
	setting := "tools.fs.allowRead"
	if write {
		setting = "tools.fs.allowWrite"
	}
	return place{}, fmt.Errorf("%s is refused: it is outside the workspace %s. The owner can allow it in %s", path, scope.Workspace, setting)
}

func (f Files) folders(scope *tool.Scope, write bool) []string {
	b, workspace := f.Bounds, disk.Real(scope.Workspace)
	readable := b.Open(b.Read, workspace, true)
	writable := append(b.Open(b.Write, workspace, true), workspace, disk.Real(b.Temp))
	if shared := b.SharedTemp(); shared != "" {
		writable = append(writable, shared)
	}
	if grant := scope.Skills.Grant(scope.Stance().Skill); grant != nil && scope.Caller.Owner {
		r, w := b.Granted(grant)
		readable, writable = append(readable, r...), append(writable, w...)
	}
	if f.WorkspaceOnly != nil && !*f.WorkspaceOnly {
		writable = append(writable, "/")
	}
	if write {
		return writable
	}
	for _, dir := range b.Readable {
		readable = append(readable, disk.Real(dir))
	}
	return slices.Concat(writable, readable, scope.Skills.Folders())
}

func (p place) read() ([]byte, error) {
	file, err := p.root.OpenFile(p.name, disk.ReadFlags, 0)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	return disk.ReadOpen(file, MaxFileBytes)
}

func (p place) write(data []byte) error {
	if err := p.root.MkdirAll(filepath.Dir(p.name), 0o750); err != nil {
		return err
	}
	return disk.WriteIn(p.root, p.name, data, 0o644)
}
