// Package install brings skills from a registry, a repository or a folder. It
// runs nothing of theirs, and keeps the lock and origin files that OpenClaw does.
package install

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"maps"
	"os"
	"path"
	"path/filepath"
	"slices"

	"pinza/internal/filetree"
	"pinza/internal/sandbox"
	"pinza/internal/scan"
	"pinza/internal/skill"
)

// An Installer manages the skills of one workspace, or of the state folder.
type Installer struct {
	Home     string // holds skills/ and the lock file
	Registry Registry
	GitHub   string // where owner/repo is
	Trust    *skill.Trust
	Getenv   func(string) string
	// AsOwner runs a change to skills, one at a time.
	AsOwner func(func() error) error
}

// A Request names a skill, and says how to treat it.
type Request struct {
	Source    string
	Dir       string // where a relative path starts
	As        string
	Version   string
	Tag       string
	Force     bool // replace what is there, edits included
	Unscanned bool // go on though the registry's scan is pending
	DryRun    bool
	Card      bool
}

// A Status is what became of a skill.
type Status string

// The statuses.
const (
	Installed   Status = "installed"
	Updated     Status = "updated"
	Current     Status = "current"
	Available   Status = "available" // a dry run found an update
	Quarantined Status = "quarantined"
	Removed     Status = "removed"
	Failed      Status = "failed"
)

// A Report is what became of one skill.
type Report struct {
	Name        string            `json:"name"`
	Status      Status            `json:"status"`
	Dir         string            `json:"location,omitempty"`
	Version     string            `json:"version,omitempty"`
	Previous    string            `json:"previousVersion,omitempty"`
	Fingerprint string            `json:"fingerprint,omitempty"`
	Changes     []filetree.Change `json:"changes,omitempty"`
	Findings    []scan.Finding    `json:"findings"`
	// Granted is what its commands have, and Proposed what waits for `skills grant`.
	Granted  sandbox.Permissions `json:"granted"`
	Proposed sandbox.Permissions `json:"proposed"`
	Warnings []string            `json:"warnings,omitempty"`
	Error    string              `json:"error,omitempty"`
}

func (in *Installer) skillsDir() string { return filepath.Join(in.Home, "skills") }

// Install fetches, scans and places a skill. It gets the permissions that it declares.
func (in *Installer) Install(ctx context.Context, req Request) (r Report, err error) {
	s, err := parseSource(req.Source, req.Dir, in.GitHub)
	if err != nil {
		return r, err
	}
	p, err := in.fetch(ctx, s, req)
	if err != nil {
		return r, err
	}
	key, err := p.name(req.As)
	if err != nil {
		return r, err
	}
	all, _ := in.installed() // another's faulty origin does not matter here
	if i := slices.IndexFunc(all, func(e installed) bool { return e.key == "@"+p.owner+"/"+key }); i >= 0 {
		key = all[i].key
	}
	err = in.AsOwner(func() error {
		dir := filepath.Join(in.skillsDir(), key)
		if _, absent := os.Lstat(dir); absent == nil && !req.Force {
			return fmt.Errorf("%s exists already; `pinza skills update` updates it, --force replaces it, and --as gives this one another name", dir)
		}
		r, err = in.place(p, key, nil, p.declared())
		return err
	})
	r.Status = cmp.Or(r.Status, Installed)
	return r, err
}

func (p *parcel) manifest() skill.Manifest {
	return skill.ManifestOf(p.folder(), p.files)
}

// declared returns what a parcel declares. A skill that only names its key has
// not declared anything, and that is proposed.
func (p *parcel) declared() sandbox.Permissions {
	if m := p.manifest(); !m.Permissions.IsZero() {
		return skill.WantedBy(nil, m, nil)
	}
	return sandbox.Permissions{}
}

func (p *parcel) name(as string) (string, error) {
	if as != "" && !ValidName(as) {
		return "", fmt.Errorf("%q cannot name a folder: use up to 64 letters, digits, dots, - and _", as)
	}
	candidates := []string{as, p.manifest().Name, p.folder()}
	if p.kind == fromRegistry {
		candidates[1] = p.slug
	}
	if i := slices.IndexFunc(candidates, ValidName); i >= 0 {
		return candidates[i], nil
	}
	return "", errors.New("it has no name that can be a folder's; give one with --as")
}

// place puts a parcel in its folder in one step, together with kept, which is
// the data of the version before it.
func (in *Installer) place(p *parcel, key string, kept filetree.Tree, granted sandbox.Permissions) (Report, error) {
	dir, m := filepath.Join(in.skillsDir(), key), p.manifest()
	if m.Fault != "" {
		return Report{}, errors.New(m.Fault)
	}
	r := Report{Name: m.Name, Dir: dir, Version: p.version, Fingerprint: fingerprint(p.files), Findings: scan.Tree(p.files), Warnings: p.warnings}
	worst := scan.Worst(r.Findings)
	if worst == "" {
		r.Granted = granted
	} else {
		r.Status = Quarantined
	}
	r.Proposed = skill.WantedBy(p.files, m, in.Getenv).Beyond(r.Granted)
	record := skill.Record{Granted: r.Granted, Quarantine: worst, Files: map[string]string{}}
	for name, f := range p.files {
		record.Files[name] = f.Sum()
	}
	originFile, o := in.originOf(p, path.Base(key))
	files := filetree.Tree{originFile: jsonFile(o)}
	maps.Copy(files, kept)
	maps.Copy(files, p.files)

	l, err := in.readLock()
	if err != nil {
		return r, err
	}
	stage := filepath.Join(in.skillsDir(), ".pinza-"+rand.Text())
	defer os.RemoveAll(stage)
	if err := files.CheckLinks(); err != nil {
		return r, err
	}
	if err := os.MkdirAll(filepath.Dir(dir), 0o750); err != nil {
		return r, err
	}
	if err := files.Write(stage); err != nil {
		return r, err
	}
	// The record goes first: a crash must not leave the files without their quarantine.
	record.Digest = skill.Digest(stage)
	if err := in.Trust.Change(dir, func(old *skill.Record) { *old = record }); err != nil {
		return r, err
	}
	if err := swap(stage, dir); err != nil {
		return r, err
	}
	if kept != nil {
		keepInstalled(stage, dir)
	}
	return r, in.relock(l, key, o, p.verdict)
}

// swap leaves fresh at dir, and what was at dir, if anything, at fresh.
func swap(fresh, dir string) error {
	if _, absent := os.Lstat(dir); absent != nil {
		return os.Rename(fresh, dir)
	}
	if exchange(fresh, dir) == nil {
		return nil
	}
	if err := os.Rename(dir, fresh+"-old"); err != nil { // this file system cannot exchange
		return err
	}
	if err := os.Rename(fresh, dir); err != nil {
		return errors.Join(err, os.Rename(fresh+"-old", dir))
	}
	return os.Rename(fresh+"-old", fresh)
}

// keepInstalled moves over the packages that the owner installed for a skill.
func keepInstalled(old, dir string) {
	entries, _ := os.ReadDir(old)
	for _, entry := range entries {
		if name := entry.Name(); skill.IsInstalled(name) && name != "__pycache__" {
			_ = os.Rename(filepath.Join(old, name), filepath.Join(dir, name)) // unless the new version brings its own
		}
	}
}
