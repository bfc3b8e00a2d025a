package workshop

import (
	"bytes"
	"crypto/sha256"
	"encoding/gob"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"pinza/internal/disk"
	"pinza/internal/filetree"
	"pinza/internal/sandbox"
)

// A guard watches one folder of skills. The kernel cannot close a part of a
// writable workspace, so the guard keeps a copy of what is approved, and puts it
// back. While no command runs, whatever changes there is the owner's doing.
type guard struct {
	Base, Top string // Top is below Base, which no command can replace
	Agent     string
	Digest    string // of the copy

	file     string // of the copy; with ".open", it says that a command may be running
	stamps   map[string]stamp
	commands int
	own      []string   // the folders of those commands' skills
	made     []Proposal // since the last one ended
}

func (s *Shop) guardOf(base, top string) *guard {
	key := fmt.Sprintf("%x", sha256.Sum256([]byte(base+"\x00"+top)))[:16]
	if s.guards == nil {
		s.guards = map[string]*guard{}
	}
	if s.guards[key] == nil {
		s.guards[key] = &guard{Base: base, Top: top, file: filepath.Join(s.Dir, "approved", key)}
	}
	return s.guards[key]
}

// approve takes the folder as it is now for the approved version.
func (g *guard) approve() error {
	if unchanged(g.stamps) {
		return nil
	}
	now, err := look(g.Base, g.Top)
	if err != nil {
		return err
	}
	if g.Digest == "" {
		if kept, err := g.approved(); err == nil {
			g.Digest = kept.Digest()
		}
	}
	if err := g.keep(now.files); err != nil {
		return err
	}
	g.stamps = now.stamps
	return nil
}

func (g *guard) keep(files filetree.Tree) error {
	digest := files.Digest()
	if digest == g.Digest {
		return nil
	}
	var packed bytes.Buffer
	if err := errors.Join(gob.NewEncoder(&packed).Encode(files), disk.Write(g.file, packed.Bytes(), 0o600)); err != nil {
		return err
	}
	g.Digest = digest
	return nil
}

func (g *guard) approved() (files filetree.Tree, err error) {
	data, err := os.ReadFile(g.file)
	if err == nil {
		err = gob.NewDecoder(bytes.NewReader(data)).Decode(&files)
	}
	return files, err
}

func (g *guard) open(agent, own string) error {
	g.Agent = agent
	if g.commands == 0 {
		marker, _ := json.Marshal(g)
		if err := g.approve(); err != nil {
			return err
		}
		if err := os.WriteFile(g.file+".open", marker, 0o600); err != nil {
			return err
		}
	}
	g.commands++
	g.own = append(g.own, own)
	return nil
}

func (g *guard) close(own string) {
	i := slices.Index(g.own, own)
	g.own = slices.Delete(g.own, i, i+1)
	g.commands--
	if g.commands == 0 {
		_ = os.Remove(g.file + ".open")
	}
}

// recover finishes the watches that were open when Pinza was killed.
func (s *Shop) recover() {
	markers, _ := filepath.Glob(filepath.Join(s.Dir, "approved", "*.open"))
	for _, marker := range markers {
		var was guard
		if data, err := os.ReadFile(marker); err == nil && json.Unmarshal(data, &was) == nil {
			// The marker may have come along with a copy of the state folder.
			if g := s.guardOf(was.Base, was.Top); g.file+".open" == marker {
				g.Agent = was.Agent
				s.restore(g, true)
			}
		}
		_ = os.Remove(marker)
	}
}

// restore makes proposals of what has changed, and puts the approved files back.
func (s *Shop) restore(g *guard, tidy bool) {
	if unchanged(g.stamps) {
		return
	}
	if err := s.restoreChanged(g, tidy); err != nil {
		s.Log.Error("a command's changes to skills could not be put back", "folder", filepath.Join(g.Base, g.Top), "error", err)
	}
}

func (s *Shop) restoreChanged(g *guard, tidy bool) error {
	now, unread := look(g.Base, g.Top)
	approved, err := g.approved()
	if now == nil || err != nil {
		return errors.Join(unread, err)
	}
	bySkill := map[string][]string{}
	for _, name := range differing(approved, now.files) {
		f, exists := now.files[name]
		report := isPage(name) && !strings.EqualFold(path.Base(name), "SKILL.md") && f.Link == ""
		switch own := slices.DeleteFunc(slices.Clone(g.own), func(dir string) bool { return dir == "" }); {
		case !report || !sandbox.Within(own, filepath.Join(g.Base, name)):
			dir := skillFolder(g.Top, name, func(dir string) bool {
				return len(approved[dir+"/SKILL.md"].Data)+len(now.files[dir+"/SKILL.md"].Data) > 0
			})
			bySkill[dir] = append(bySkill[dir], name)
		case exists: // a skill's scripts may write pages of their own
			approved[name] = f
		default:
			delete(approved, name)
		}
	}
	g.stamps = nil
	if len(bySkill) == 0 {
		g.stamps = now.stamps
	}
	errs := []error{unread, g.keep(approved)}
	for dir, names := range bySkill {
		errs = append(errs, s.withdraw(g, dir, names, approved, now.files, tidy))
	}
	return errors.Join(errs...)
}

// withdraw moves one skill's changes into a proposal.
func (s *Shop) withdraw(g *guard, dir string, names []string, approved, now filetree.Tree, tidy bool) error {
	root, err := os.OpenRoot(g.Base)
	if err != nil {
		return err
	}
	defer root.Close()
	changed, removed := filetree.Tree{}, []string{}
	var errs []error
	for _, name := range names { // what was added goes first, as it may be in the way
		rest, inside := strings.CutPrefix(name, dir+"/")
		if f, exists := now[name]; exists && inside {
			changed[rest] = f
		} else if inside {
			removed = append(removed, rest)
		}
		if _, was := approved[name]; !was {
			errs = append(errs, root.Remove(name))
			for parent := path.Dir(name); tidy && len(parent) > len(g.Top) && root.Remove(parent) == nil; {
				parent = path.Dir(parent)
			}
		}
	}
	for _, name := range names {
		if f, was := approved[name]; was {
			errs = append(errs, f.Put(root, name))
		}
	}
	if len(changed)+len(removed) > 0 {
		p, err := s.amend(g.Agent, filepath.Join(g.Base, dir), changed, removed)
		errs = append(errs, err)
		g.made = append(slices.DeleteFunc(g.made, func(old Proposal) bool { return old.Target == p.Target }), p)
		s.Log.Info("a change to a skill during a command became a proposal", "skill", p.Name, "proposal", p.ID)
	}
	return errors.Join(errs...)
}

func differing(a, b filetree.Tree) (names []string) {
	for name, f := range a {
		if other, ok := b[name]; !ok || !other.Equal(f) {
			names = append(names, name)
		}
	}
	for name := range b {
		if _, ok := a[name]; !ok {
			names = append(names, name)
		}
	}
	slices.Sort(names)
	return names
}

// skillFolder returns the folder of the skill that a file below top belongs to:
// the outermost that is one, or else the first below top.
func skillFolder(top, name string, isSkill func(dir string) bool) string {
	rest, below := strings.CutPrefix(name, top+"/")
	parts := strings.Split(rest, "/")
	if !below || len(parts) == 1 || isSkill(top) {
		return top
	}
	for n := 1; n < len(parts); n++ {
		if dir := path.Join(top, path.Join(parts[:n]...)); isSkill(dir) {
			return dir
		}
	}
	return path.Join(top, parts[0])
}
