package workshop

import (
	"cmp"
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"pinza/internal/disk"
	"pinza/internal/filetree"
	"pinza/internal/skill"
)

// The states of a proposal.
const (
	Pending     = "pending"
	Applied     = "applied"
	Rejected    = "rejected"
	Quarantined = "quarantined" // it waits too, but the scan found something critical
	Stale       = "stale"       // the skill has changed since
)

// decidedLife is how long a proposal is kept once it no longer waits.
const decidedLife = 90 * 24 * time.Hour

// A Proposal is a change to one skill. It never changes itself: more work on it
// makes a new one, so the owner applies exactly what they inspected.
type Proposal struct {
	ID      string    `json:"id"`
	Name    string    `json:"name"`
	Status  string    `json:"status"`
	Agent   string    `json:"agent"`
	Target  string    `json:"target"` // the skill's folder, which may not exist yet
	Created time.Time `json:"createdAt"`
	Reason  string    `json:"reason,omitempty"`
	// Replaces are the ids that it had before more work was added.
	Replaces []string `json:"replaces,omitempty"`

	Base    string        `json:"base,omitempty"` // the digest of what it changes
	Files   filetree.Tree `json:"files,omitempty"`
	Removed []string      `json:"removed,omitempty"`
}

func (p Proposal) waits() bool { return p.Status == Pending || p.Status == Quarantined }

func (p Proposal) notice() string {
	return fmt.Sprintf("The change to the skill %s is saved as proposal %s, and is not live. Tell the user to review it with "+
		"`pinza skills workshop inspect %[2]s`, and then `apply` it.", p.Name, p.ID)
}

// current returns the skill as it is now, which is nothing if it is new.
func (p Proposal) current() (filetree.Tree, error) {
	files, err := skill.Files(p.Target)
	if errors.Is(err, fs.ErrNotExist) {
		return filetree.Tree{}, nil
	}
	return files, err
}

// base leaves out the skill's data, whose changes make nothing stale.
func (p Proposal) base() string {
	files, _ := p.current()
	return files.Only(func(name string, f filetree.File) bool {
		_, replaced := p.Files[name]
		return replaced || skill.IsCode(name, f.Mode())
	}).Digest()
}

// Versions returns the skill as it is, and as it would be.
func (p Proposal) Versions() (current, proposed filetree.Tree, err error) {
	if current, err = p.current(); err != nil {
		return nil, nil, err
	}
	proposed = current.Only(func(name string, _ filetree.File) bool { return !slices.Contains(p.Removed, name) })
	maps.Copy(proposed, p.Files)
	return current, proposed, nil
}

func (s *Shop) fileOf(id string) string { return filepath.Join(s.Dir, "proposals", id+".json") }

func (s *Shop) save(p Proposal) error {
	data, err := json.Marshal(p)
	if err != nil {
		return err
	}
	return disk.Write(s.fileOf(p.ID), data, 0o600)
}

// all returns the proposals, the newest first, and notes which have gone stale.
func (s *Shop) all() (proposals []Proposal) {
	files, _ := filepath.Glob(s.fileOf("*"))
	for _, file := range files {
		var p Proposal
		data, err := os.ReadFile(file)
		err = errors.Join(err, json.Unmarshal(data, &p))
		switch {
		case err != nil:
			s.Log.Warn("a proposal cannot be read", "file", file, "error", err)
			continue
		case !p.waits() && time.Since(p.Created) > decidedLife:
			_ = os.Remove(file)
			continue
		case p.waits() && p.base() != p.Base:
			p.Status = Stale
		}
		proposals = append(proposals, p)
	}
	slices.SortFunc(proposals, func(a, b Proposal) int { return b.Created.Compare(a.Created) })
	return proposals
}

// pendingFor returns an agent's waiting proposal for a skill, and how many wait in all.
func (s *Shop) pendingFor(agent, target string) (found Proposal, waiting int) {
	for _, p := range s.all() {
		if !p.waits() {
			continue
		}
		waiting++
		if p.Agent == agent && p.Target == target && found.ID == "" {
			found = p
		}
	}
	return found, waiting
}

// amend adds to the waiting proposal for a skill, or starts one.
func (s *Shop) amend(agent, target string, changed filetree.Tree, removed []string) (Proposal, error) {
	earlier, _ := s.pendingFor(agent, target)
	p := Proposal{ID: strings.ToLower(rand.Text()[:6]), Name: filepath.Base(target), Status: Pending, Agent: agent, Target: target, Created: time.Now()}
	p.Files = earlier.Files.Only(func(name string, _ filetree.File) bool { return !slices.Contains(removed, name) })
	maps.Copy(p.Files, changed)
	p.Removed = slices.DeleteFunc(slices.Concat(earlier.Removed, removed), func(name string) bool { _, back := changed[name]; return back })
	p.Base = p.base()
	if earlier.ID != "" {
		p.Replaces = append(earlier.Replaces, earlier.ID)
	}
	if err := s.save(p); err != nil || earlier.ID == "" {
		return p, err
	}
	return p, os.Remove(s.fileOf(earlier.ID))
}

// Submit proposes whole files for a skill, as when one was built elsewhere.
func (s *Shop) Submit(agent, target string, files filetree.Tree) (Proposal, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.amend(agent, disk.Real(target), files, nil)
}

// List returns the proposals, the newest first.
func (s *Shop) List() []Proposal {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.settle()
	return s.all()
}

// Find returns the proposal with an id. For a skill's name it is the waiting one, or else the newest.
func (s *Shop) Find(id string) (Proposal, error) { return find(s.List(), id) }

func find(all []Proposal, id string) (Proposal, error) {
	if i := slices.IndexFunc(all, func(p Proposal) bool { return strings.EqualFold(p.ID, id) || p.Name == id && p.waits() }); i >= 0 {
		return all[i], nil
	}
	for _, p := range all {
		if p.Name == id {
			return p, nil
		}
		if slices.Contains(p.Replaces, strings.ToLower(id)) {
			return Proposal{}, fmt.Errorf("proposal %s was added to, and is now %s; `pinza skills workshop inspect %[2]s` shows it", id, p.ID)
		}
	}
	return Proposal{}, fmt.Errorf("there is no proposal %q; `pinza skills workshop list` lists them", id)
}

// Decide gives a proposal the status that decide returns, even with an error.
func (s *Shop) Decide(id string, decide func(Proposal) (status, reason string, err error)) (p Proposal, err error) {
	err = s.AsOwner(func() error {
		if p, err = find(s.all(), id); err != nil {
			return err
		}
		if p.Status == Applied || p.Status == Rejected {
			return fmt.Errorf("proposal %s has already been %s", p.ID, p.Status)
		}
		status, reason, err := decide(p)
		p.Status, p.Reason = cmp.Or(status, p.Status), reason
		return errors.Join(err, s.save(p))
	})
	return p, err
}

// Write puts the proposed version into a folder. SKILL.md goes last, so that a
// new skill is not used before it is whole.
func (p Proposal) Write(dir string) error {
	_, files, err := p.Versions()
	if err != nil {
		return err
	}
	if dir == p.Target {
		files = maps.Clone(p.Files)
	}
	isMain := func(name string, _ filetree.File) bool { return name == "SKILL.md" }
	isOther := func(name string, f filetree.File) bool { return !isMain(name, f) }
	for _, part := range []filetree.Tree{files.Only(isOther), files.Only(isMain)} {
		if err := part.Write(dir); err != nil {
			return err
		}
	}
	for _, name := range p.Removed {
		if removal := os.Remove(filepath.Join(dir, name)); !errors.Is(removal, fs.ErrNotExist) {
			err = errors.Join(err, removal)
		}
		for parent := filepath.Dir(name); os.Remove(filepath.Join(dir, parent)) == nil && parent != "."; { // only if it is empty
			parent = filepath.Dir(parent)
		}
	}
	return err
}
