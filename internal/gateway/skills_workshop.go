package gateway

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"os"
	"path/filepath"

	"pinza/internal/control"
	"pinza/internal/disk"
	"pinza/internal/filetree"
	"pinza/internal/sandbox"
	"pinza/internal/scan"
	"pinza/internal/skill"
	"pinza/internal/skill/workshop"
)

// What a command can ask about proposals.
const (
	Proposals       control.Op[Target, ProposalsReport]       = "workshop.list"
	InspectProposal control.Op[ProposalRequest, ProposalView] = "workshop.inspect"
	ApplyProposal   control.Op[ProposalRequest, ProposalView] = "workshop.apply"
	RejectProposal  control.Op[ProposalRequest, ProposalView] = "workshop.reject"
)

// A ProposalRequest names a proposal.
type ProposalRequest struct {
	ID, Reason string
	Force      bool // apply it in spite of a critical finding
}

// A ProposalsReport lists proposals, without their files.
type ProposalsReport struct {
	Proposals []workshop.Proposal `json:"proposals"`
}

// A ProposalView is a proposal with all that the owner judges it by.
type ProposalView struct {
	workshop.Proposal
	Changes     []filetree.Change   `json:"changes"`
	Findings    []scan.Finding      `json:"findings"`
	Permissions sandbox.Permissions `json:"permissions"` // that applying it grants
}

func (g *Gateway) workshopOperations(mux *http.ServeMux) {
	Proposals.Handle(mux, func(_ context.Context, t Target) (ProposalsReport, error) {
		r := ProposalsReport{[]workshop.Proposal{}}
		agent, err := g.agentFilter(t.Agent)
		if err != nil {
			return r, err
		}
		for _, p := range g.workshop.List() {
			if agent == "" || p.Agent == agent {
				p.Files, p.Base = nil, ""
				r.Proposals = append(r.Proposals, p)
			}
		}
		return r, nil
	})
	InspectProposal.Handle(mux, func(_ context.Context, req ProposalRequest) (ProposalView, error) {
		p, err := g.workshop.Find(req.ID)
		if err != nil {
			return ProposalView{}, err
		}
		return g.viewOf(p)
	})
	ApplyProposal.Handle(mux, g.applyProposal)
	RejectProposal.Handle(mux, func(_ context.Context, req ProposalRequest) (view ProposalView, err error) {
		view.Proposal, err = g.workshop.Decide(req.ID, func(workshop.Proposal) (string, string, error) { return workshop.Rejected, req.Reason, nil })
		view.Files = nil
		return view, err
	})
}

func (g *Gateway) viewOf(p workshop.Proposal) (ProposalView, error) {
	current, proposed, err := p.Versions()
	if p.Status == workshop.Applied { // what it replaced is gone
		current, proposed = nil, p.Files
	}
	view := ProposalView{p, filetree.Compare(current, proposed), scan.Tree(proposed),
		skill.WantedBy(proposed, skill.ManifestOf(p.Name, proposed), g.live.Load().settings.doc.Env.Get)}
	record, _ := g.trust.Of(p.Target) // if it cannot be read, applying says so
	view.Permissions = view.Permissions.And(record.GrantedTo(p.Target))
	view.Files, view.Base = nil, ""
	return view, errors.Join(err, p.Files.CheckLinks())
}

func (g *Gateway) applyProposal(_ context.Context, req ProposalRequest) (view ProposalView, err error) {
	decided, err := g.workshop.Decide(req.ID, func(p workshop.Proposal) (status, reason string, err error) {
		if p.Status == workshop.Stale {
			return "", "", fmt.Errorf("proposal %s is stale: the skill %s has changed since. Reject it, and ask the agent again", p.ID, p.Name)
		}
		a, err := g.live.Load().Agent(p.Agent)
		if err != nil {
			return "", "", err
		}
		if view, err = g.viewOf(p); err != nil {
			return "", "", err
		}
		if worst := scan.Worst(view.Findings); worst != "" && !req.Force {
			return workshop.Quarantined, worst, fmt.Errorf("proposal %s is quarantined: %s. If you have read it and trust it, add --force", p.ID, worst)
		}
		dir := p.Target
		if workspace := disk.Real(a.Files.Dir); !disk.Within(workspace, dir) { // the copy there takes its place
			dir = filepath.Join(workspace, "skills", p.Name)
			if _, absent := os.Lstat(dir); absent == nil {
				return "", "", fmt.Errorf("proposal %s would go to %s, where there is another skill", p.ID, dir)
			}
		}
		if err := p.Write(dir); err != nil {
			return "", "", err
		}
		return workshop.Applied, "", g.trust.Change(dir, func(r *skill.Record) {
			r.Granted, r.Digest = view.Permissions, skill.Digest(dir)
			if req.Force {
				r.Quarantine, r.Trusted = "", r.Digest
			}
		})
	})
	view.Status = cmp.Or(decided.Status, view.Status)
	return view, err
}
