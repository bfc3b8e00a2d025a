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
	s.shipped = files.Only(func(name string, _ filetree.File) bool { return !isBookkeeping(name) })
	s.data = filetree.Tree{}
	// Another client may have installed it, or replaced it since.
	matches := e.TreeSum != "" && e.TreeSum == treeSum(s.shipped) || e.Fingerprint != "" && e.Fingerprint == fingerprint(s.shipped)
	if err != nil || matches && (record.Files == nil || e.TreeSum == "") {
		return s, err
	}
	if record.Files == nil {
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
		err = errors.Join(err, failure)
		if s.edits != nil {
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
		if err != nil {
			r.Status, r.Error = Failed, err.Error()
		}
		r.Name = cmp.Or(r.Name, path.Base(e.key))
		r.Dir, r.Previous = e.dir, e.version()
		reports = append(reports, r)
	}
	return reports, nil
}

func (in *Installer) update(ctx context.Context, e installed, req Request) (r Report, err error) {
	l, err := in.readLock()
	switch {
	case err != nil:
		return r, err
	case string(l.Skills[e.key]["pinned"]) == "true" && !req.Force:
		return Report{Status: Current, Version: e.version(), Warnings: []string{"it is pinned in the lock file"}}, nil
	case e.Registry != "" && strings.TrimRight(e.Registry, "/") != in.Registry.URL:
		return r, fmt.Errorf("it came from %s, and the registry is now %s", e.Registry, in.Registry.URL)
	}
	p, err := in.fetch(ctx, e.source(), req)
	if err != nil {
		return r, err
	}
	err = in.AsOwner(func() (err error) {
		r, err = in.replace(e, p, req)
		return err
	})
	return r, err
}

// replace puts a parcel in an installed skill's place, if it differs and no edit is lost.
func (in *Installer) replace(e installed, p *parcel, req Request) (Report, error) {
	now, err := in.inspect(e)
	if err != nil {
		return Report{}, err
	}
	record, _ := in.Trust.Of(e.dir) // inspect has read it
	sameVersion := p.version != "" && p.version == e.version()
	sameFiles := maps.EqualFunc(p.files, record.Files, func(f filetree.File, sum string) bool { return f.Sum() == sum })
	if (sameVersion || sameFiles) && (!req.Force || now.edits == nil) {
		return Report{Status: Current, Version: p.version}, nil
	}
	offer := Report{Status: Available, Version: p.version, Changes: filetree.Compare(now.shipped, p.files), Findings: scan.Tree(p.files)}
	if now.edits != nil && !req.Force {
		return offer, fmt.Errorf("you have edited it (%s); --force replaces your edits", strings.Join(now.edits, ", "))
	}
	if req.DryRun {
		return offer, nil
	}
	r, err := in.place(p, e.key, now.data, sandbox.Permissions{})
	if err != nil {
		return offer, err
	}
	r.Status = cmp.Or(r.Status, Updated)
	r.Changes = offer.Changes
	r.Proposed = r.Proposed.And(record.Granted)
	// With no digest the old grant does not hold, and is only proposed again.
	return r, in.Trust.Change(e.dir, func(fresh *skill.Record) { fresh.Granted, fresh.Digest = record.Granted, "" })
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
func (in *Installer) Verify(ctx context.Context, req Request) (Verdict, error) {
	e, missing := in.find(req.Source)
	v := Verdict{Name: req.Source, Version: req.Version, Installed: missing == nil, Problems: []string{}}
	from := e.source()
	var shipped filetree.Tree // nil unless this version is the installed one
	if v.Installed {
		now, err := in.inspect(e)
		if err != nil {
			return v, err
		}
		v.Problems = append(v.Problems, now.edits...)
		if req.Tag == "" {
			v.Version = cmp.Or(req.Version, e.version())
		}
		if v.Version == e.version() {
			shipped = now.shipped
		}
	} else {
		var err error
		if from, err = parseSource(req.Source, req.Dir, in.GitHub); err != nil || from.kind != fromRegistry {
			return v, missing
		}
	}
	var err error
	if from.kind == fromRegistry {
		err = in.Registry.attest(ctx, &v, from, shipped, req)
	} else if req.Card {
		err = errors.New("only a skill from the registry has a card")
	}
	v.OK = len(v.Problems) == 0
	return v, err
}

// attest adds the registry's word to a verdict, and compares the files with it if there are any.
func (r Registry) attest(ctx context.Context, v *Verdict, from source, files filetree.Tree, req Request) error {
	raw, envelope, err := r.verify(ctx, from, v.Version, req.Tag)
	v.Registry = raw
	switch {
	case err != nil && len(v.Problems) == 0:
		return err
	case err != nil:
		v.Problems = append(v.Problems, "the registry could not be asked: "+err.Error())
	case !envelope.OK:
		v.Problems = append(v.Problems, "the registry's verdict is "+cmp.Or(envelope.Decision, "fail")+": "+strings.Join(envelope.Reasons, ", "))
	}
	if differing := envelope.differences(files); files != nil && differing != nil {
		v.Problems = append(v.Problems, "not as the registry attests: "+strings.Join(differing, ", "))
	}
	if !req.Card {
		return nil
	}
	v.Card, err = r.card(ctx, from, v.Version)
	return err
}

// Remove deletes an installed skill. With Force it also deletes edits, or a
// skill that the owner wrote.
func (in *Installer) Remove(req Request) (Report, error) {
	e, err := in.find(req.Source)
	if err != nil {
		e = installed{key: req.Source, dir: filepath.Join(in.skillsDir(), req.Source)}
		if !ValidName(e.key) || !isFile(filepath.Join(e.dir, "SKILL.md")) {
			return Report{}, err
		}
		if !req.Force {
			return Report{}, fmt.Errorf("%s was not installed from anywhere, so this may be its only copy; --force deletes it", e.dir)
		}
	}
	return Report{Name: path.Base(e.key), Status: Removed, Dir: e.dir}, in.AsOwner(func() error { return in.remove(e, req.Force) })
}

func (in *Installer) remove(e installed, force bool) error {
	l, err := in.readLock()
	if err != nil {
		return err
	}
	if !force {
		now, err := in.inspect(e)
		if err != nil {
			return fmt.Errorf("it could not be checked for edits of yours; --force deletes it anyway: %w", err)
		}
		if now.edits != nil {
			return fmt.Errorf("you have edited it (%s); --force deletes it anyway", strings.Join(now.edits, ", "))
		}
	}
	gone := filepath.Join(in.skillsDir(), ".pinza-"+rand.Text())
	if err := os.Rename(e.dir, gone); err != nil {
		return err
	}
	forget := func(r *skill.Record) { *r = skill.Record{} }
	return errors.Join(os.RemoveAll(gone), in.relock(l, e.key, origin{}, nil), in.Trust.Change(e.dir, forget))
}

func isFile(file string) bool {
	info, err := os.Stat(file)
	return err == nil && info.Mode().IsRegular()
}
