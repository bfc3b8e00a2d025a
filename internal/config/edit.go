package config

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"

	"pinza/internal/disk"
	"pinza/internal/json5"
	"pinza/internal/text"
)

// Literal turns what someone typed into JSON5: as it is if it parses, else as text.
func Literal(typed string) (string, error) {
	n, err := json5.Parse("", typed)
	switch trimmed := strings.TrimSpace(typed); {
	case err == nil && n != nil && n.End-n.Start == len(trimmed):
		return trimmed, nil
	case err != nil && strings.HasPrefix(trimmed, "{") && strings.Contains(trimmed, ":"),
		err != nil && strings.HasPrefix(trimmed, "[") && (strings.HasSuffix(trimmed, "]") || !strings.Contains(trimmed, "]")):
		return "", fmt.Errorf("the value looks like JSON5 but is not (%w); to store it as text, put it in quotes", err)
	}
	return json5.Quote(typed), nil
}

// A Change sets the value at Keys to a JSON5 literal, or removes it if Literal is empty.
type Change struct {
	Keys    []string
	Literal string
}

// Edit makes one change in place, in whichever file holds the key. It saves
// nothing if the configuration does not parse, or if check finds a fault that
// was not there before. It returns the warnings that the change brings.
func Edit(path string, change Change, check func(*Document) error) ([]string, error) {
	unlock, err := lockDir(filepath.Dir(path))
	if err != nil {
		return nil, err
	}
	defer unlock()

	before, err := Load(path)
	if err != nil {
		return nil, err
	}
	if change.Literal == "" && before.Raw.Get(change.Keys...) == nil {
		return []string{strings.Join(change.Keys, ".") + " is not in " + path + ", so nothing was changed"}, nil
	}
	file, keys, err := before.locate(change.Keys)
	if err != nil {
		return nil, err
	}
	data, err := disk.Read(file, MaxFileBytes)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	src, encoding := text.Decode(data)
	if change.Literal == "" {
		src, err = json5.Unset(file, src, keys)
	} else {
		src, err = json5.Set(file, src, keys, change.Literal)
	}
	if err != nil {
		return nil, err
	}
	after, err := load(path, map[string]string{file: src})
	if err != nil {
		return nil, err
	}
	if faults := added(errorLines(check(before)), errorLines(check(after))); len(faults) > 0 {
		return nil, errors.New(strings.Join(faults, "\n"))
	}
	return added(before.Warnings, after.Warnings), disk.Write(file, encoding.Encode(src), 0o600)
}

// Create writes a configuration, unless there is one.
func Create(path, content string) error {
	unlock, err := lockDir(filepath.Dir(path))
	if err != nil {
		return err
	}
	defer unlock()
	if _, err := os.Lstat(path); !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	return disk.Write(path, []byte(content), 0o600)
}

// locate returns the file that holds keys, or their nearest parent, and the
// keys as that file spells them.
func (d *Document) locate(keys []string) (file string, inner []string, err error) {
	for depth := len(keys); depth > 0; depth-- {
		n := d.Raw.Get(keys[:depth]...)
		if n == nil {
			continue
		}
		if n.File == d.Path {
			break
		}
		data, err := disk.Read(n.File, MaxFileBytes)
		if err != nil {
			return "", nil, err
		}
		src, _ := text.Decode(data)
		root, err := json5.Parse(n.File, src)
		if err != nil {
			return "", nil, err
		}
		for skip := range depth + 1 {
			if found := root.Get(keys[skip:depth]...); root == nil || found != nil && found.Start == n.Start {
				return n.File, keys[skip:], nil
			}
		}
		return "", nil, n.Errorf("this value is merged from several files; edit it here by hand")
	}
	return d.Path, keys, nil
}

func errorLines(err error) []string {
	if err == nil {
		return nil
	}
	return strings.Split(err.Error(), "\n")
}

// added returns the messages that are new, whatever line they have moved to.
func added(before, after []string) []string {
	withoutLine := func(s string) string { _, rest, _ := strings.Cut(s, ": "); return rest }
	known := map[string]bool{}
	for _, s := range before {
		known[withoutLine(s)] = true
	}
	return slices.DeleteFunc(after, func(s string) bool { return known[withoutLine(s)] })
}

// lockDir keeps two editors from undoing each other's change.
func lockDir(dir string) (unlock func(), err error) {
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return nil, err
	}
	f, err := os.Open(dir)
	if err != nil {
		return nil, err
	}
	if err := syscall.Flock(int(f.Fd()), syscall.LOCK_EX); err != nil {
		return nil, errors.Join(fmt.Errorf("lock %s: %w", dir, err), f.Close())
	}
	return func() { _ = f.Close() }, nil
}
