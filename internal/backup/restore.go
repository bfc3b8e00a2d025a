package backup

import (
	"archive/tar"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"pinza/internal/disk"
	"pinza/internal/text"
)

// A Target is where to restore to.
type Target struct {
	Home, State string
	// Force moves aside what is in the way. Nothing is ever deleted.
	Force bool
	// Hold keeps any other process out of the state folder, until it is released.
	Hold func() (release func() error, err error)
	// Moved mends a staged state folder whose path will not be what it was.
	Moved func(ctx context.Context, staged string, from []string) error
}

// A place is where one root goes.
type place struct {
	root
	dir    string
	names  []string // at the top of it
	staged *os.Root
}

// Restore verifies an archive, unpacks it beside where it belongs, and only then moves it in.
func Restore(ctx context.Context, archive string, t Target) (Summary, error) {
	s, m, tops, err := verify(ctx, archive)
	if err != nil {
		return s, fmt.Errorf("%w\nNothing was changed", err)
	}
	places := t.places(m, tops)
	s.Places = nil
	for _, p := range places {
		s.Places = append(s.Places, filepath.Join(p.dir, p.File))
		if taken := p.inTheWay(); taken != nil && !t.Force {
			return s, fmt.Errorf("%s already holds %s, so nothing was changed; --force moves that aside and restores",
				p.dir, text.Line(strings.Join(taken, ", "), 100))
		}
	}
	if err := os.MkdirAll(t.State, 0o700); err != nil {
		return s, err
	}
	release, err := t.Hold()
	if err != nil {
		return s, err
	}
	defer func() {
		for _, p := range places {
			p.unstage()
		}
		_ = release()
	}()
	if err := t.stage(ctx, archive, m, places); err != nil {
		return s, fmt.Errorf("%w\nNothing was changed", err)
	}
	aside := asidePrefix + time.Now().Format("20060102-150405.000")
	for _, p := range places {
		if p.inTheWay() != nil {
			s.Replaced = append(s.Replaced, filepath.Join(p.dir, aside))
		}
		if err := p.moveIn(aside); err != nil {
			return s, fmt.Errorf("%w; what was there before is in %s", err, strings.Join(s.Replaced, " and "))
		}
	}
	return s, nil
}

func (t Target) places(m manifest, tops [][]string) (places []*place) {
	for i, r := range m.Roots {
		places = append(places, &place{root: r, dir: t.dirFor(r, m.Home), names: tops[i]})
	}
	return places
}

// dirFor keeps what was in the home folder at the same place in the new one.
// Anything else goes into the state folder, as its old path may mean nothing here.
func (t Target) dirFor(r root, oldHome string) string {
	if r.Name == stateRoot {
		return t.State
	}
	for _, old := range slices.Backward(r.spellings()) { // as it was configured, before where that led
		rel, err := filepath.Rel(oldHome, old)
		here := filepath.Join(t.Home, rel)
		switch {
		case err != nil, !filepath.IsLocal(rel), disk.Within(t.State, here):
		case r.File == "":
			return here
		case filepath.Base(here) == r.File:
			return filepath.Dir(here)
		}
	}
	return filepath.Join(t.State, "restored", r.Name)
}

// inTheWay returns what must be moved aside. Of a state folder that is all of
// it, since an old database's log must not meet the restored one.
func (p *place) inTheWay() (names []string) {
	entries, _ := os.ReadDir(p.dir)
	for _, entry := range entries {
		name := entry.Name()
		replaced := slices.Contains(p.names, name) || slices.Contains(p.names, databaseOf(name))
		if replaced || p.Name == stateRoot && !isLocal(stateRoot, name) {
			names = append(names, name)
		}
	}
	return names
}

func (t Target) stage(ctx context.Context, archive string, m manifest, places []*place) error {
	for _, p := range places {
		beside := p.dir
		if disk.Within(t.State, p.dir) {
			beside = t.State // its own folder may yet be moved aside
		}
		if err := os.MkdirAll(beside, 0o700); err != nil {
			return err
		}
		dir, err := os.MkdirTemp(beside, stagePrefix)
		if err == nil {
			p.staged, err = os.OpenRoot(dir)
		}
		if err != nil {
			return err
		}
	}
	r, err := open(archive)
	if err != nil {
		return err
	}
	defer r.file.Close()
	moves := t.moves(m, places)
	err = r.each(ctx, func(root int, name string, h *tar.Header, content io.Reader) (err error) {
		if root >= len(places) {
			return errors.New("the archive changed while it was read")
		}
		p := places[root]
		h.Linkname = moves.apply(h.Linkname)
		if slices.Contains(m.Configs, filepath.Join(p.Path, name)) {
			if content, err = moves.rewrite(content); err != nil {
				return err
			}
		}
		return p.unpack(name, h, content)
	})
	if old := m.Roots[0].spellings(); err == nil && !slices.Contains(old, t.State) {
		err = t.Moved(ctx, places[0].staged.Name(), old)
	}
	return err
}

// unpack cannot write outside the stage, even through a link that the archive has made.
func (p *place) unpack(name string, h *tar.Header, content io.Reader) error {
	mode := fs.FileMode(h.Mode).Perm()
	switch h.Typeflag {
	case tar.TypeDir:
		return errors.Join(p.staged.Mkdir(name, 0o700), p.staged.Chmod(name, mode|0o700))
	case tar.TypeSymlink:
		return p.staged.Symlink(h.Linkname, name)
	}
	f, err := p.staged.OpenFile(name, os.O_CREATE|os.O_EXCL|os.O_WRONLY, 0o600)
	if err != nil {
		return err
	}
	_, err = io.Copy(f, content)
	return errors.Join(err, f.Chmod(mode), f.Sync(), f.Close(), p.staged.Chtimes(name, h.ModTime, h.ModTime))
}

func (p *place) moveIn(aside string) error {
	if err := os.MkdirAll(p.dir, 0o700); err != nil {
		return err
	}
	for _, name := range p.inTheWay() {
		if err := os.MkdirAll(filepath.Join(p.dir, aside), 0o700); err != nil {
			return err
		}
		if err := os.Rename(filepath.Join(p.dir, name), filepath.Join(p.dir, aside, name)); err != nil {
			return err
		}
	}
	for _, name := range p.names {
		if err := os.Rename(filepath.Join(p.staged.Name(), name), filepath.Join(p.dir, name)); err != nil {
			return err
		}
	}
	return syncDir(p.dir)
}

func (p *place) unstage() {
	if p.staged != nil {
		_ = p.staged.Close()
		_ = os.RemoveAll(p.staged.Name())
	}
}
