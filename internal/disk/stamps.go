package disk

import (
	"fmt"
	"io/fs"
	"maps"
	"os"
	"slices"
	"syscall"
	"time"
)

// Stamps remembers how some files and folders looked, so that whatever was
// built from them can be kept until one changes. Asking costs one stat each
// and, unlike a watcher, cannot lag behind the edit. The zero value is empty.
type Stamps struct {
	seen map[string]stamp
}

type stamp struct {
	info fs.FileInfo // nil if absent
	// A second write within one tick of the file system's clock leaves no
	// trace, so a file that young counts as changed until it is read again.
	young bool
}

// Add notes path, which need not exist, and returns what is there or nil. Call
// it before reading the file.
func (s *Stamps) Add(path string) fs.FileInfo {
	if old, ok := s.seen[path]; ok {
		return old.info
	}
	if s.seen == nil {
		s.seen = map[string]stamp{}
	}
	info, err := os.Stat(path)
	if err != nil {
		s.seen[path] = stamp{}
		return nil
	}
	tick := 20 * time.Millisecond
	if info.ModTime().Nanosecond() == 0 {
		tick = 2 * time.Second
	}
	s.seen[path] = stamp{info, time.Since(info.ModTime()).Abs() < tick}
	return info
}

// Changed reports whether any noted path may have changed.
func (s *Stamps) Changed() bool {
	for path, old := range s.seen {
		info, _ := os.Stat(path)
		if !old.matches(info) {
			return true
		}
	}
	return false
}

// Version notes path, and returns a text that differs once it has changed, in
// another process too. It is "" for a file that is absent or too young to tell.
func (s *Stamps) Version(path string) string {
	info := s.Add(path)
	if info == nil || s.seen[path].young {
		return ""
	}
	return fmt.Sprintf("%x-%x-%x-%o", info.Sys().(*syscall.Stat_t).Ino, info.ModTime().UnixNano(), info.Size(), info.Mode().Perm())
}

func (s stamp) matches(info fs.FileInfo) bool {
	if s.info == nil || info == nil {
		return s.info == nil && info == nil
	}
	return !s.young && os.SameFile(s.info, info) && s.info.ModTime().Equal(info.ModTime()) &&
		s.info.Size() == info.Size() && s.info.Mode() == info.Mode()
}

// Paths returns all that were noted.
func (s *Stamps) Paths() []string { return slices.Sorted(maps.Keys(s.seen)) }
