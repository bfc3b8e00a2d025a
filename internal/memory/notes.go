package memory

import (
	"context"
	"errors"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"time"

	"pinza/internal/disk"
	"pinza/internal/store"
	"pinza/internal/text"
)

// MaxFileBytes is the largest Markdown file that is indexed or imported.
const MaxFileBytes = 16 << 20

// notes follows MEMORY.md and the Markdown under memory/. They are the user's,
// and are never written to.
type notes struct {
	mu        sync.Mutex
	workspace string // as last indexed
	stamps    disk.Stamps
}

// syncNotes indexes the files that have changed, at the cost of a stat for each if none has.
func (s *Store) syncNotes(ctx context.Context) error {
	n, settings := &s.notes, s.Settings()
	n.mu.Lock()
	defer n.mu.Unlock()
	if n.workspace == settings.Workspace && !n.stamps.Changed() {
		return nil
	}
	n.workspace, n.stamps = "", disk.Stamps{}
	versions := n.list(settings.Workspace)
	if len(versions) > 0 || s.Exists() {
		if err := s.indexNotes(ctx, settings, versions); err != nil {
			return err
		}
	}
	n.workspace = settings.Workspace
	return nil
}

func isNote(name string) bool {
	return strings.EqualFold(name, "MEMORY.md") || filepath.IsLocal(name) && strings.HasPrefix(name, "memory/") && strings.EqualFold(filepath.Ext(name), ".md")
}

// list returns the version of each file, by its path in the workspace.
func (n *notes) list(workspace string) map[string]string {
	versions := map[string]string{}
	n.stamps.Add(workspace)
	entries, _ := os.ReadDir(workspace)
	for _, entry := range entries {
		if isNote(entry.Name()) {
			versions[entry.Name()] = n.stamps.Version(filepath.Join(workspace, entry.Name()))
		}
	}
	_ = fs.WalkDir(os.DirFS(workspace), "memory", func(name string, entry fs.DirEntry, unreadable error) error {
		if path := filepath.Join(workspace, name); unreadable != nil || entry.IsDir() {
			n.stamps.Add(path)
		} else if isNote(name) {
			versions[name] = n.stamps.Version(path)
		}
		return nil
	})
	return versions
}

func (s *Store) indexNotes(ctx context.Context, settings Settings, versions map[string]string) error {
	db, err := s.open(ctx)
	if err != nil {
		return err
	}
	changed := maps.Clone(versions)
	err = store.Each(ctx, db, func(row store.Row) error {
		var name, indexed string
		err := row.Scan(&name, &indexed)
		if version, present := versions[name]; !present {
			changed[name] = ""
		} else if version == indexed {
			delete(changed, name)
		}
		return err
	}, `SELECT name, value FROM marks WHERE kind = ?`, markFile)
	if err != nil || len(changed) == 0 {
		return err
	}
	defer s.soon()
	return s.write(ctx, func(e *edit) error {
		for name, version := range changed {
			found, unreadable := readNote(settings, name)
			if unreadable != nil && !errors.Is(unreadable, fs.ErrNotExist) {
				s.Log.Warn("a memory file is not indexed", "error", unreadable)
			}
			if _, present := versions[name]; present && version == "" {
				version = "changing"
			}
			if err := errors.Join(e.replacePassages(name, found), e.mark(markFile, name, version)); err != nil {
				return err
			}
		}
		return nil
	})
}

func readNote(settings Settings, name string) ([]Item, error) {
	path := filepath.Join(settings.Workspace, name)
	info, err := os.Stat(path)
	if err != nil {
		return nil, err
	}
	data, err := disk.Read(path, MaxFileBytes)
	return passages(text.Clean(data), fromFile+name, dayOf(name, settings.Zone, info.ModTime())), err
}

// dayOf returns noon of the day in a name such as 2026-03-01.md, or else otherwise.
func dayOf(name string, zone *time.Location, otherwise time.Time) time.Time {
	if day, err := time.ParseInLocation(time.DateOnly, text.Head(filepath.Base(name), len(time.DateOnly)), zone); err == nil {
		return day.Add(12 * time.Hour)
	}
	return otherwise
}

// replacePassages makes a file's passages these. Those that stay keep their vectors.
func (e *edit) replacePassages(name string, found []Item) error {
	stored, err := items(e.ctx, e.Tx, `WHERE layer = 'vector' AND source = ?`, fromFile+name)
	if err != nil {
		return err
	}
	gone := map[string]*Item{}
	for i := range stored {
		gone[stored[i].ID] = &stored[i]
	}
	for _, it := range found {
		old := gone[it.ID]
		delete(gone, it.ID)
		forgotten, err := mark(e.ctx, e.Tx, markForgotten, passageID(it.Text))
		switch {
		case err != nil:
		case old != nil && old.Line != it.Line:
			old.Line = it.Line
			err = e.update(old)
		case old == nil && forgotten == "" && it.complete(time.Now()) == nil:
			err = e.insert(&it)
		}
		if err != nil {
			return err
		}
	}
	for _, it := range gone {
		err = errors.Join(err, e.delete(it))
	}
	return err
}
