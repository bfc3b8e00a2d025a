package files

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"pinza/internal/chat"
	"pinza/internal/disk"
	"pinza/internal/fetch"
	"pinza/internal/tool"
)

// readSkill is read for people other than the owner: a skill, or a Markdown
// page in its folder. Whatever else lies there may be its secrets.
func (f Files) readSkill(ctx context.Context, scope *tool.Scope, a readArgs) tool.Result {
	path := disk.Abs(scope.Workspace, a.Path)
	for _, asked := range []string{path, a.Path} {
		if name, instructions, ok := scope.Skills.Instructions(asked); ok {
			return tool.Result{Text: instructions, Skill: name}
		}
	}
	if resolved := disk.Real(path); filepath.Ext(resolved) == ".md" && within(scope.Skills.Folders(), resolved) {
		return f.read(ctx, scope, a)
	}
	return tool.Errorf("read is not allowed: for someone who is not the owner it only loads skills.")
}

func within(dirs []string, path string) bool {
	return slices.ContainsFunc(dirs, func(dir string) bool { return disk.Within(disk.Real(dir), path) })
}

// A Provenance is what a turn can show of the file that it wants to attach.
type Provenance struct {
	Since   time.Time // when the turn began
	Printed bool      // a tool's result named the file
}

// Attach copies a file, or what a URL serves, to where it is safe until sent.
//
// The owner gets what read reaches, and what the turn left in the temporary
// folder. Anyone else gets a skill's images, and what its script just made.
func (f Files) Attach(ctx context.Context, scope *tool.Scope, source string, from Provenance) (chat.Attachment, error) {
	if strings.HasPrefix(source, "https://") || strings.HasPrefix(source, "http://") {
		return f.download(ctx, source)
	}
	source = strings.TrimPrefix(source, "file://")
	resolved := disk.Real(disk.Abs(scope.Workspace, source))
	if within([]string{string(f.Media.Made())}, resolved) {
		data, err := disk.Read(resolved, MaxFileBytes)
		if err != nil {
			return chat.Attachment{}, err
		}
		_, name, _ := strings.Cut(filepath.Base(resolved), "-")
		return f.save(name, data)
	}
	info, err := os.Stat(resolved)
	fresh := err == nil && info.ModTime().After(from.Since.Add(-2*time.Second)) // some file systems round
	if fresh {
		f.Bounds.Readable = append(slices.Clip(f.Bounds.Readable), os.TempDir())
	}
	if !scope.Caller.Owner {
		ext, skills := strings.ToLower(filepath.Ext(resolved)), scope.Skills.Folders()
		notes := ext == ".md" && within([]string{scope.Workspace}, resolved)
		made := fresh && from.Printed && !notes && within(append(skills, scope.Workspace, os.TempDir(), f.Bounds.Temp), resolved)
		if !made && (!within(skills, resolved) || !slices.Contains([]string{".png", ".jpg", ".jpeg", ".gif", ".webp"}, ext)) {
			return chat.Attachment{}, errors.New("only the owner can be sent a file that no skill has just made")
		}
	}
	p, err := f.reach(scope, source, false)
	if err != nil {
		return chat.Attachment{}, err
	}
	defer p.root.Close()
	data, err := p.read()
	if err != nil {
		return chat.Attachment{}, err
	}
	return f.save(source, data)
}

func (f Files) save(name string, data []byte) (chat.Attachment, error) {
	if len(data) == 0 {
		return chat.Attachment{}, errors.New("the file is empty")
	}
	return f.Media.SaveFile(name, data)
}

func (f Files) download(ctx context.Context, address string) (chat.Attachment, error) {
	name, data, err := Download(ctx, f.Web(), address)
	if err != nil {
		return chat.Attachment{}, err
	}
	return f.save(name, data)
}

// Download returns a file of at most MaxFileBytes from the web.
func Download(ctx context.Context, client *http.Client, address string) (name string, data []byte, err error) {
	ctx, cancel := context.WithTimeout(ctx, time.Minute)
	defer cancel()
	req, err := http.NewRequestWithContext(ctx, http.MethodGet, address, nil)
	if err != nil {
		return "", nil, err
	}
	req.Header.Set("User-Agent", fetch.UserAgent)
	resp, err := client.Do(req)
	if err != nil {
		return "", nil, err
	}
	defer resp.Body.Close()
	if resp.StatusCode != http.StatusOK {
		return "", nil, &fetch.StatusError{Status: resp.StatusCode}
	}
	data, err = io.ReadAll(io.LimitReader(resp.Body, MaxFileBytes+1))
	if len(data) > MaxFileBytes {
		return "", nil, fmt.Errorf("%s is over the limit of %d MB", address, MaxFileBytes>>20)
	}
	return path.Base(resp.Request.URL.Path), data, err
}
