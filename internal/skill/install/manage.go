package install

import (
	"cmp"
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"pinza/internal/filetree"
	"pinza/internal/sandbox"
	"pinza/internal/scan"
	"pinza/internal/skill"
)

// ErrNotInstalled means that no skill here has that name and an origin.
var ErrNotInstalled = errors.New("is not installed")

func (in *Installer) find(name string) (installed, error) {
	all, err := in.installed()
	for _, named := range []func(installed) bool{
		func(e installed) bool { return e.key == name || e.source().spec == name },
		func(e installed) bool { return path.Base(e.key) == name },
		func(e installed) bool {
			files, _ := skill.Files(e.dir)
			return skill.ManifestOf("", files).Name == name
		},
	} {
		if i := slices.IndexFunc(all, named); i >= 0 {
			return all[i], nil
		}
	}
	return installed{}, errors.Join(fmt.Errorf("%s %w in %s", name, ErrNotInstalled, in.skillsDir()), err)
}

// A state is an installed skill's files, sorted by whose they are.
type state struct {
	shipped filetree.Tree // those that came with it, and any code, as they are now
	data    filetree.Tree // what has been added since, and is not code
	edits   []string
}

func (in *Installer) inspect(e installed) (s state, err error) {
	record, err := in.Trust.Of(e.dir)
	if err != nil {
		return s, err
	}
	files, err := skill.Files(e.dir)
	s.shipped, s.data = files.Only(func(name string, _ filetree.File) bool { return !isBookkeeping(name) }), filetree.Tree{}
	// Another client may have installed it, or replaced it since.
	matches := e.TreeSum != "" && e.TreeSum == treeSum(s.shipped) || e.Fingerprint != "" && e.Fingerprint == fingerprint(s.shipped)
	if err != nil || matches && (record.Files == nil || e.TreeSum == "") {
		return s, err
	} else if record.Files == nil {
		s.edits = []string{"its files do not match the digest in its origin file"}
		return s, nil
	}
	for _, name := range slices.Sorted(maps.Keys(record.Files)) {
		if f, ok := s.shipped[name]; !ok && !inInstalledFolder(name) {
			s.edits = append(s.edits, name+" was removed")
		} else if ok && f.Sum() != record.Files[name] {
			s.edits = append(s.edits, name+" was changed")
		}
	}
	for _, name := range s.shipped.Names() {
		if f := s.shipped[name]; record.Files[name] == "" && isProgram(name, f) {
			s.edits = append(s.edits, name+" was added")
		} else if record.Files[name] == "" {
			s.data[name] = f
			delete(s.shipped, name)
		}
	}
	if matches {
		s.edits = nil
	}
	return s, nil
}

// Changed returns the installed skills whose files are not as they came, with how they differ.
func (in *Installer) Changed() (map[string][]string, error) {
	all, err := in.installed()
	changed := map[string][]string{}
	for _, e := range all {
		s, failure := in.inspect(e)
		if err = errors.Join(err, failure); s.edits != nil {
			changed[e.key] = s.edits
		}
	}
	return changed, err
}

// Update brings one skill up to date, or all if the request names none. Changed
// content loses its permissions until the owner grants them again.
func (in *Installer) Update(ctx context.Context, req Request) ([]Report, error) {
	all, err := in.installed()
	if req.Source != "" {
		all = make([]installed, 1)
		all[0], err = in.find(req.Source)
	}
	if err != nil {
		return nil, err
	}
	reports := []Report{}
	for _, e := range all {
		r, err := in.update(ctx, e, req)
		if r.Name, r.Dir, r.Previous = cmp.Or(r.Name, path.Base(e.key)), e.dir, e.version(); err != nil {
			r.Status, r.Error = "failed", err.Error()
		}
		reports = append(reports, r)
	}
	return reports, nil
}

func (in *Installer) update(ctx context.Context, e installed, req Request) (r Report, err error) {
	l, err := in.readLock()
	if err != nil {
		return r, err
	} else if string(l.Skills[e.key]["pinned"]) == "true" && !req.Force {
		return Report{Status: "current", Version: e.version(), Warnings: []string{"it is pinned in the lock file"}}, nil
	} else if e.Registry != "" && strings.TrimRight(e.Registry, "/") != in.Registry.URL {
		return r, fmt.Errorf("it came from %s, and the registry is now %s", e.Registry, in.Registry.URL)
	}
	p, err := in.fetch(ctx, e.source(), req)
	if err != nil {
		return r, err
	}
	err = in.AsOwner(func() error {
		now, err := in.inspect(e)
		record, _ := in.Trust.Of(e.dir) // inspect has read it
		r = Report{Status: "current", Version: p.version, Changes: filetree.Compare(now.shipped, p.files), Findings: scan.Tree(p.files)}
		same := p.version != "" && p.version == e.version() || maps.EqualFunc(p.files, record.Files, func(f filetree.File, sum string) bool { return f.Sum() == sum })
		switch {
		case err != nil:
			return err
		case same && (!req.Force || now.edits == nil):
			r.Changes, r.Findings = nil, nil
			return nil
		case now.edits != nil && !req.Force:
			return fmt.Errorf("you have edited it (%s); --force replaces your edits", strings.Join(now.edits, ", "))
		case req.DryRun:
			r.Status = "available"
			return nil
		}
		changes := r.Changes
		r, err = in.place(p, e.key, now.data, sandbox.Permissions{})
		r.Status, r.Changes, r.Proposed = cmp.Or(r.Status, "updated"), changes, r.Proposed.And(record.Granted)
		return errors.Join(err, in.Trust.Change(e.dir, func(fresh *skill.Record) { fresh.Granted, fresh.Digest = record.Granted, "" }))
	})
	return r, err
}

// A Verdict is the registry's word on a skill, and how its files here compare.
type Verdict struct {
	OK        bool            `json:"ok"`
	Name      string          `json:"name"`
	Version   string          `json:"version,omitempty"`
	Installed bool            `json:"installed"`
	Problems  []string        `json:"problems"`
	Registry  json.RawMessage `json:"registry,omitempty"` // its envelope, as it came
	Card      string          `json:"card,omitempty"`
}

// Verify checks a skill's installed files against their digests, and asks its registry.
func (in *Installer) Verify(ctx context.Context, req Request) (v Verdict, err error) {
	e, missing := in.find(req.Source)
	s, now := e.source(), state{}
	if v = (Verdict{Name: req.Source, Version: req.Version, Installed: missing == nil, Problems: []string{}}); !v.Installed {
		if s, err = parseSource(req.Source, req.Dir, in.GitHub); err != nil || s.kind != fromRegistry {
			return v, missing
		}
	} else if now, err = in.inspect(e); err != nil {
		return v, err
	} else if req.Tag == "" {
		v.Version = cmp.Or(req.Version, e.version())
	}
	if v.Problems = append(v.Problems, now.edits...); s.kind == fromRegistry {
		var envelope Envelope
		if v.Registry, envelope, err = in.Registry.verify(ctx, s, v.Version, req.Tag); err != nil && len(v.Problems) == 0 {
			return v, err
		} else if err != nil {
			v.Problems = append(v.Problems, "the registry could not be asked: "+err.Error())
		} else if !envelope.OK {
			v.Problems = append(v.Problems, "the registry's verdict is "+cmp.Or(envelope.Decision, "fail")+": "+strings.Join(envelope.Reasons, ", "))
		}
		if differing := envelope.differences(now.shipped); differing != nil && v.Installed && v.Version == e.version() {
			v.Problems = append(v.Problems, "not as the registry attests: "+strings.Join(differing, ", "))
		}
		if err = nil; req.Card {
			v.Card, err = in.Registry.card(ctx, s, v.Version)
		}
	} else if req.Card {
		err = errors.New("only a skill from the registry has a card")
	}
	v.OK = len(v.Problems) == 0
	return v, err
}

// Remove deletes an installed skill. With Force it also deletes edits, or a
// skill that the owner wrote.
func (in *Installer) Remove(req Request) (r Report, err error) {
	e, err := in.find(req.Source)
	if own := filepath.Join(in.skillsDir(), req.Source); err != nil && ValidName(req.Source) && isFile(filepath.Join(own, "SKILL.md")) {
		if e, err = (installed{key: req.Source, dir: own}), nil; !req.Force {
			return r, fmt.Errorf("%s was not installed from anywhere, so this may be its only copy; --force deletes it", own)
		}
	}
	if err != nil {
		return r, err
	}
	return Report{Name: path.Base(e.key), Status: "removed", Dir: e.dir}, in.AsOwner(func() error {
		l, err := in.readLock()
		if now, _ := in.inspect(e); err == nil && now.edits != nil && !req.Force {
			err = fmt.Errorf("you have edited it (%s); --force deletes it anyway", strings.Join(now.edits, ", "))
		}
		gone := filepath.Join(in.skillsDir(), ".pinza-"+rand.Text())
		if err != nil {
			return err
		} else if err := os.Rename(e.dir, gone); err != nil {
			return err
		}
		return errors.Join(os.RemoveAll(gone), in.relock(l, e.key, origin{}, nil), in.Trust.Change(e.dir, func(r *skill.Record) { *r = skill.Record{} }))
	})
}

func isFile(file string) bool {
	info, err := os.Stat(file)
	return err == nil && info.Mode().IsRegular()
}
