package gateway

import (
	"slices"

	"pinza/internal/backup"
	"pinza/internal/pack/audit"
)

func (g *Gateway) auditor(s *settings) audit.Auditor {
	return audit.Auditor{
		Record:    g.state.Path("audit.json"),
		Own:       func() audit.Installation { return g.installation(s) },
		Explainer: consultant{g: g, job: auditJob, named: s.Audit.Agent, usual: "security"},
	}
}

// powerfulTools reach the machine, so it matters if tools.grant gives them to others.
var powerfulTools = []string{"*", "exec", "bash", "write", "edit", "group:runtime", "group:fs", "group:openclaw"}

// installation describes Pinza itself to the audit.
func (g *Gateway) installation(s *settings) audit.Installation {
	last := backup.Last(string(g.state))
	token, _ := s.Gateway.Secret().Reveal()
	own := audit.Installation{
		Private:        privatePaths(g.state),
		LastBackup:     last.Created,
		LastBackupPath: last.Path,
		Public:         s.Gateway.Public(),
		TokenLength:    len(token),
		AnyOwner:       slices.Contains(s.Commands.Owners, "*"),
	}
	own.Changed, own.ChangedErr = g.changedSkills()
	for _, a := range s.accounts {
		if slices.Contains(a.AllowFrom, "*") {
			own.OpenChats = append(own.OpenChats, a.Address.String())
		}
	}
	for _, as := range s.agents {
		if as.Tools.Exec.Sandbox.Off() && as.Tools.Exec.Mode != "deny" {
			own.Unconfined = append(own.Unconfined, as.id)
		}
		for _, granted := range slices.Concat(s.Tools.Grant, as.Tools.Grant) {
			if slices.Contains(powerfulTools, granted) {
				own.Granted = append(own.Granted, as.id+": "+granted)
			}
		}
	}
	return own
}
