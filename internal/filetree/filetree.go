// Package filetree holds a small folder in memory, such as a skill, so that it
// can be checked, compared and scanned before any of it is in place.
package filetree

import (
	"bytes"
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path"
	"slices"
	"strings"

	"pinza/internal/disk"
)

// Limits on one tree, packed or not.
const (
	MaxFiles = 5000
	MaxBytes = 100 << 20
	maxDepth = 32
	maxLinks = 40 // on the way to one file, as Linux has it
)

// A File is a regular file, or a link if Link is set.
type File struct {
	Data       []byte
	Executable bool
	Link       string
}

// Equal reports whether two files are the same.
func (f File) Equal(g File) bool {
	return f.Executable == g.Executable && f.Link == g.Link && bytes.Equal(f.Data, g.Data)
}

// Sum returns the SHA-256 of a file's content, in hex.
func (f File) Sum() string { return fmt.Sprintf("%x", sha256.Sum256(f.Data)) }

// A Tree is files by their paths, which have slashes and stay inside it.
type Tree map[string]File

// Names returns the paths in order.
func (t Tree) Names() []string { return slices.Sorted(maps.Keys(t)) }

// Only returns the files that keep accepts.
func (t Tree) Only(keep func(name string, f File) bool) Tree {
	kept := Tree{}
	for name, f := range t {
		if keep(name, f) {
			kept[name] = f
		}
	}
	return kept
}

// Below returns the files in one of a tree's folders.
func (t Tree) Below(dir string) Tree {
	below, prefix := Tree{}, strings.TrimLeft(path.Clean("/"+dir)+"/", "/")
	for name, f := range t {
		if rest, ok := strings.CutPrefix(name, prefix); ok {
			below[rest] = f
		}
	}
	return below
}

// Digest changes when any name, content, link or right to run does.
func (t Tree) Digest() string {
	h := sha256.New()
	for _, name := range t.Names() {
		f := t[name]
		fmt.Fprintf(h, "%q %t %q %s\n", name, f.Executable, f.Link, f.Sum())
	}
	return fmt.Sprintf("%x", h.Sum(nil))
}

// A budget is what is left of the limits while a tree is gathered.
type budget struct{ files, bytes int64 }

func (b *budget) take(name string, size int64) error {
	b.files++
	b.bytes += size
	switch {
	case b.files > MaxFiles:
		return fmt.Errorf("it has more than %d files", MaxFiles)
	case size < 0 || size > MaxBytes || b.bytes > MaxBytes:
		return fmt.Errorf("it holds more than %d MB", MaxBytes>>20)
	case strings.Count(name, "/") > maxDepth:
		return fmt.Errorf("its folders nest more than %d deep", maxDepth)
	}
	return nil
}

// Read returns what is in a folder, without following links. It leaves out the
// folders and files for which skip, unless it is nil, returns true.
func Read(dir string, skip func(name string, entry fs.DirEntry) bool) (Tree, error) {
	root, err := os.OpenRoot(dir)
	if err != nil {
		return nil, err
	}
	defer root.Close()
	t, b := Tree{}, budget{}
	err = fs.WalkDir(root.FS(), ".", func(name string, entry fs.DirEntry, err error) error {
		switch skipped := err == nil && name != "." && skip != nil && skip(name, entry); {
		case skipped && entry.IsDir():
			return fs.SkipDir
		case err != nil || skipped || !entry.Type().IsRegular() && entry.Type()&fs.ModeSymlink == 0:
			return err
		}
		info, err := entry.Info()
		if err == nil {
			err = b.take(name, info.Size())
		}
		if err == nil {
			t[name], err = ReadFile(root, name, info)
		}
		return err
	})
	if err != nil {
		return nil, fmt.Errorf("%s: %w", dir, err)
	}
	return t, nil
}

// ReadFile reads the file or link that Lstat described as info.
func ReadFile(root *os.Root, name string, info fs.FileInfo) (f File, err error) {
	if info.Mode()&fs.ModeSymlink != 0 {
		f.Link, err = root.Readlink(name)
		return f, err
	}
	file, err := root.OpenFile(name, disk.ReadFlags, 0)
	if err != nil {
		return f, err
	}
	defer file.Close()
	f.Executable = info.Mode()&0o100 != 0
	f.Data, err = disk.ReadOpen(file, MaxBytes)
	return f, err
}

// Put writes a file below root atomically, in place of whatever has its name.
func (f File) Put(root *os.Root, name string) error {
	if err := root.MkdirAll(path.Dir(name), 0o750); err != nil {
		return err
	}
	info, err := root.Lstat(name)
	if err == nil && (f.Link != "" || !info.Mode().IsRegular()) {
		if err := root.RemoveAll(name); err != nil {
			return err
		}
	}
	if f.Link != "" {
		return root.Symlink(f.Link, name)
	}
	if err := disk.WriteIn(root, name, f.Data, f.Mode()); err != nil {
		return err
	}
	if info != nil && (info.Mode()&0o100 != 0) != f.Executable { // it has kept the old file's mode
		return root.Chmod(name, f.Mode())
	}
	return nil
}

// Mode returns the mode that a file is written with.
func (f File) Mode() fs.FileMode {
	if f.Link != "" {
		return fs.ModeSymlink
	}
	if f.Executable {
		return 0o755
	}
	return 0o644
}

// Write puts a tree's files into a folder, which it makes if needed.
func (t Tree) Write(dir string) error {
	if err := os.MkdirAll(dir, 0o750); err != nil {
		return err
	}
	root, err := os.OpenRoot(dir)
	if err != nil {
		return err
	}
	defer root.Close()
	for _, name := range t.Names() {
		if err := t[name].Put(root, name); err != nil {
			return err
		}
	}
	return nil
}

// CheckLinks refuses a link that leads out of the tree, also by way of others.
func (t Tree) CheckLinks() error {
	var errs []error
	for _, name := range t.Names() {
		if t[name].Link != "" && !t.staysInside(name) {
			errs = append(errs, fmt.Errorf("%s is a link to %s, outside the folder", name, t[name].Link))
		}
		for dir := path.Dir(name); dir != "."; dir = path.Dir(dir) {
			if _, taken := t[dir]; taken {
				errs = append(errs, fmt.Errorf("%s lies below %s, which is not a folder", name, dir))
			}
		}
	}
	return errors.Join(errs...)
}

// staysInside follows a path as the kernel would.
func (t Tree) staysInside(name string) bool {
	var at []string
	rest := strings.Split(name, "/")
	for links := 0; len(rest) > 0; {
		part := rest[0]
		rest = rest[1:]
		switch target := t[path.Join(path.Join(at...), part)].Link; {
		case part == "" || part == ".":
		case part == ".." && len(at) == 0:
			return false
		case part == "..":
			at = at[:len(at)-1]
		case target == "":
			at = append(at, part)
		case links == maxLinks || path.IsAbs(target):
			return false
		default:
			links++
			rest = append(strings.Split(target, "/"), rest...)
		}
	}
	return true
}
