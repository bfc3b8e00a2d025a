package gateway

import (
	"cmp"
	"context"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"pinza/internal/agent"
	"pinza/internal/config"
	"pinza/internal/control"
	"pinza/internal/disk"
	"pinza/internal/filetree"
	"pinza/internal/sandbox"
	"pinza/internal/scan"
	"pinza/internal/skill"
)

// What a command can ask about how far a skill is trusted.
const (
	ScanSkill   control.Op[SkillRequest, ScanReport]  = "skills.scan"
	TrustSkill  control.Op[SkillRequest, GrantReport] = "skills.trust"
	GrantSkill  control.Op[GrantRequest, GrantReport] = "skills.grant"
	EnableSkill control.Op[EnableRequest, struct{}]   = "skills.enable"
)

func (g *Gateway) trustOperations(mux *http.ServeMux) {
	ScanSkill.Handle(mux, g.scanSkill)
	TrustSkill.Handle(mux, g.trustSkill)
	GrantSkill.Handle(mux, g.grantSkill)
	EnableSkill.Handle(mux, g.enableSkill)
}

// An EnableRequest switches a skill on or off, for every agent.
type EnableRequest struct {
	SkillRequest
	On bool
}

func (g *Gateway) enableSkill(_ context.Context, req EnableRequest) (struct{}, error) {
	a, s, err := g.findSkill(req.SkillRequest)
	if err == nil {
		_, err = EditConfig(g.state, config.Change{Keys: []string{"skills", "entries", a.Skills.Config.KeyOf(s), "enabled"}, Literal: fmt.Sprint(req.On)})
	}
	return struct{}{}, err
}

// A SkillRequest names a skill. A scan also takes a path, which starts at Dir.
type SkillRequest struct{ Agent, Name, Dir string }

// findSkill looks among the named agent's skills or, if none is named, among everyone's.
func (g *Gateway) findSkill(req SkillRequest) (*agent.Agent, *skill.Skill, error) {
	live := g.live.Load()
	ids := []string{req.Agent}
	if req.Agent == "" {
		ids = slices.DeleteFunc(append([]string{live.Default}, live.IDs()...), func(id string) bool { return id == "" })
	}
	for _, id := range ids {
		a, err := live.Agent(id)
		if err != nil {
			return nil, nil, err
		}
		catalog := a.Skills.Catalog()
		isMeant := func(s *skill.Skill) bool {
			return s.Folder() != "" && (s.Folder() == req.Name || s.Quarantined && s.Name == req.Name)
		}
		if i := slices.IndexFunc(catalog.All, isMeant); i >= 0 {
			return a, catalog.All[i], nil
		}
		if s := catalog.Known(req.Name); s != nil && s.Folder() != "" {
			return a, s, nil
		}
	}
	return nil, nil, fmt.Errorf("there is no skill %q; `pinza skills list` lists them", req.Name)
}

// A ScanReport is what a scan found.
type ScanReport struct {
	Path        string         `json:"path"`
	Critical    bool           `json:"critical"`
	Quarantined []string       `json:"quarantined"` // the skills that it put out of use
	Findings    []scan.Finding `json:"findings"`
}

func (g *Gateway) scanSkill(_ context.Context, req SkillRequest) (r ScanReport, err error) {
	r = ScanReport{Path: disk.Real(disk.Abs(req.Dir, req.Name)), Quarantined: []string{}}
	var files filetree.Tree
	switch info, absent := os.Stat(r.Path); {
	case absent != nil:
		_, s, unknown := g.findSkill(req)
		if unknown != nil {
			return r, fmt.Errorf("%s is neither a path nor a skill", req.Name)
		}
		r.Path = s.Folder()
		files, err = skill.Files(r.Path)
	case info.IsDir():
		files, err = skill.Files(r.Path)
	default:
		files, err = treeOfFile(r.Path)
		r.Path = filepath.Dir(r.Path)
	}
	if err != nil {
		return r, err
	}
	r.Findings = scan.Tree(files)
	for _, f := range r.Findings {
		if f.Severity != scan.Critical {
			continue
		}
		r.Critical = true
		if err := g.quarantine(&r, f); err != nil {
			return r, err
		}
	}
	return r, nil
}

// treeOfFile returns what a ZIP archive holds, or any other file alone.
func treeOfFile(path string) (filetree.Tree, error) {
	data, err := disk.Read(path, filetree.MaxBytes)
	if err != nil {
		return nil, err
	}
	if strings.EqualFold(filepath.Ext(path), ".zip") {
		return filetree.Unzip(data)
	}
	return filetree.Tree{filepath.Base(path): {Data: data}}, nil
}

// quarantine puts the skill that a finding is in out of use, unless the owner
// has overridden that for its present content.
func (g *Gateway) quarantine(r *ScanReport, f scan.Finding) error {
	file := filepath.Join(r.Path, f.File)
	for _, a := range g.live.Load().Agents {
		grant := a.Skills.Catalog().Holding(file)
		if grant == nil || grant.Fixed || slices.Contains(r.Quarantined, grant.Skill) {
			continue
		}
		f.File, _ = filepath.Rel(grant.Dir, file)
		return g.trust.Change(grant.Dir, func(record *skill.Record) {
			if record.Trusted == "" || record.Trusted != skill.Digest(grant.Dir) {
				record.Quarantine = f.String()
				r.Quarantined = append(r.Quarantined, grant.Skill)
			}
		})
	}
	return nil
}

func (g *Gateway) trustSkill(ctx context.Context, req SkillRequest) (GrantReport, error) {
	_, s, err := g.findSkill(req)
	if err != nil {
		return GrantReport{}, err
	}
	if !s.Quarantined {
		return GrantReport{}, fmt.Errorf("%s is not quarantined", s.Name)
	}
	if err := g.trust.Change(s.Folder(), func(r *skill.Record) { r.Quarantine, r.Trusted = "", skill.Digest(s.Folder()) }); err != nil {
		return GrantReport{}, err
	}
	req.Name = s.Folder()
	return g.grantSkill(ctx, GrantRequest{SkillRequest: req, Show: true})
}

// A GrantRequest adds to a skill's permissions: those given, or else those proposed.
type GrantRequest struct {
	SkillRequest
	sandbox.Permissions
	Show   bool // change nothing
	Revoke bool
}

// A GrantReport is what a skill's commands have, and what they seem to need as well.
type GrantReport struct {
	Name     string              `json:"name"`
	Granted  sandbox.Permissions `json:"granted"`
	Proposed sandbox.Permissions `json:"proposed"`
}

func (g *Gateway) grantSkill(_ context.Context, req GrantRequest) (GrantReport, error) {
	a, s, err := g.findSkill(req.SkillRequest)
	if err != nil {
		return GrantReport{}, err
	}
	if !req.Show {
		if err := g.changeGrant(a, s, req); err != nil {
			return GrantReport{}, err
		}
		req.Name = s.Folder()
		if a, s, err = g.findSkill(req.SkillRequest); err != nil {
			return GrantReport{}, err
		}
	}
	grant := a.Skills.Catalog().GrantOf(s)
	return GrantReport{s.Name, grant.Declared.And(grant.Given), grant.Wanted()}, nil
}

func (g *Gateway) changeGrant(a *agent.Agent, s *skill.Skill, req GrantRequest) error {
	if s.Quarantined && !req.Revoke {
		return fmt.Errorf("%s is %s", s.Name, s.Reason)
	}
	for _, paths := range [][]string{req.Read, req.Write} {
		for i, path := range paths {
			paths[i] = disk.Abs(cmp.Or(req.Dir, "/"), path)
			if a.Reach.Bounds.Open(paths[i:i+1], s.Folder(), true) == nil {
				return fmt.Errorf("%s holds or leads to Pinza's own files, which no skill can be given", path)
			}
		}
	}
	if req.IsZero() {
		req.Permissions = a.Skills.Catalog().GrantOf(s).Wanted()
	}
	digest := skill.Digest(s.Folder())
	if digest == "" {
		return fmt.Errorf("%s cannot be read, or is too large for a skill", s.Folder())
	}
	return g.trust.Change(s.Folder(), func(r *skill.Record) {
		if r.Digest != digest || req.Revoke {
			r.Granted = sandbox.Permissions{}
		}
		r.Digest = digest
		if !req.Revoke {
			r.Granted = r.Granted.And(req.Permissions)
		}
	})
}
