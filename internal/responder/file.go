package responder

import (
	"bytes"
	"errors"
	"io/fs"
	"log/slog"
	"os"
	"sync"

	"pinza/internal/disk"
)

// FileName is the rule file's name in an agent's workspace.
const FileName = "auto-responder.json"

// MaxFileBytes is the most that a rule file may hold.
const MaxFileBytes = 256 << 10

// A File is a rule file, read again whenever it has changed.
type File struct {
	Path     string
	LastGood string // where a copy is kept, for a start that finds the file broken
	Log      *slog.Logger

	mu     sync.Mutex
	stamps *disk.Stamps // nil until it is read
	source []byte       // of rules
	rules  *Rules
	err    error
	shown  *Rules // at the last Refresh
}

// Rules returns the rules in force, or nil if there are none. With an error,
// they are the last good ones.
func (f *File) Rules() (*Rules, error) {
	f.mu.Lock()
	defer f.mu.Unlock()
	if f.stamps != nil && !f.stamps.Changed() {
		return f.rules, f.err
	}
	f.stamps = new(disk.Stamps)
	f.stamps.Add(f.Path)
	err := f.read()
	if err != nil && f.rules == nil {
		if data, missing := disk.Read(f.LastGood, MaxFileBytes); missing == nil {
			f.rules, _ = parse(f.LastGood, data)
		}
	}
	if err != nil && (f.err == nil || f.err.Error() != err.Error()) {
		f.Log.Error("the auto-responder's rules are broken; the last good ones, if any, stay in force", "error", err)
	}
	f.err = err
	return f.rules, f.err
}

// Refresh reports whether other rules are in force than at its last call.
func (f *File) Refresh() (changed bool) {
	rules, _ := f.Rules()
	f.mu.Lock()
	defer f.mu.Unlock()
	changed, f.shown = rules != f.shown, rules
	return changed
}

func (f *File) read() error {
	data, err := disk.Read(f.Path, MaxFileBytes)
	switch {
	case errors.Is(err, fs.ErrNotExist):
		f.rules, f.source = nil, nil
		_ = os.Remove(f.LastGood) // rules that were deleted must not come back
		return nil
	case err != nil:
		return err
	case f.source != nil && bytes.Equal(data, f.source):
		return nil
	}
	rules, err := parse(f.Path, data)
	if err != nil {
		return err
	}
	f.rules, f.source = rules, data
	for _, warning := range rules.Warnings {
		f.Log.Warn(warning)
	}
	if kept, _ := os.ReadFile(f.LastGood); !bytes.Equal(kept, data) {
		if err := disk.Write(f.LastGood, data, 0o600); err != nil {
			f.Log.Warn("the auto-responder's last good rules were not saved", "error", err)
		}
	}
	return nil
}
