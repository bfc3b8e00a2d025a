package gateway

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"

	"pinza/internal/chat"
	"pinza/internal/config"
	"pinza/internal/control"
	"pinza/internal/openclaw"
	"pinza/internal/sandbox"
	"pinza/internal/scan"
	"pinza/internal/schedule"
	"pinza/internal/session"
	"pinza/internal/setup"
	"pinza/internal/skill"
	"pinza/internal/store"
)

// ImportOpenClaw brings another state folder over. Like Restore, it refuses to
// work under a running gateway, which would at once take the bot and run the jobs.
func ImportOpenClaw(ctx context.Context, o openclaw.Options) (_ openclaw.Report, err error) {
	o.Check = importedAgents
	im, err := openclaw.Begin(ctx, o)
	if err != nil {
		return openclaw.Report{}, err
	}
	err = runImport(ctx, im)
	return im.Report, errors.Join(err, im.Close())
}

func runImport(ctx context.Context, im *openclaw.Import) error {
	if im.DryRun {
		if err := im.Files(ctx); err != nil {
			return err
		}
		return im.Records(ctx, openclaw.Nowhere{})
	}
	if err := importFiles(ctx, im); err != nil {
		return err
	}
	return importRecords(ctx, im)
}

func importedAgents(doc *config.Document) (agents []openclaw.Agent, err error) {
	s, err := decodeSettings(doc)
	if err != nil {
		return nil, err
	}
	(&Gateway{}).assemble(s) // for its warnings
	for _, as := range s.agents {
		agents = append(agents, openclaw.Agent{ID: as.id, Workspace: as.Workspace, ExecMode: as.Tools.Exec.Mode})
	}
	return agents, nil
}

func importFiles(ctx context.Context, im *openclaw.Import) error {
	if err := os.MkdirAll(im.State, 0o700); err != nil {
		return err
	}
	host, err := control.Acquire(im.State)
	if errors.Is(err, control.ErrHeld) {
		return fmt.Errorf("%w; stop Pinza's gateway and watchdog first", err)
	}
	if err != nil {
		return err
	}
	return errors.Join(im.Files(ctx), host.Release())
}

func importRecords(ctx context.Context, im *openclaw.Import) error {
	g, err := Open(ctx, setup.State(im.State))
	if err != nil {
		return err
	}
	g.vetSkills(ctx, &im.Report)
	return errors.Join(im.Records(ctx, importHome{g}), g.Close(ctx))
}

// importHome implements openclaw.Home.
type importHome struct{ *Gateway }

func (h importHome) AddJob(job schedule.Job) error {
	_, err := h.scheduler.Add(job)
	return err
}

func (h importHome) Pair(at chat.Address, sender string) error {
	return h.dispatcher.Pairings.Add(at, sender)
}

func (h importHome) AddSession(s session.Imported, force bool) (saved bool, err error) {
	err = h.db.Write(func(tx *store.Tx) (err error) {
		saved, err = s.Save(tx, force)
		return err
	})
	return saved, err
}

// vetSkills scans every agent's skills, and says what each needs before it works here.
func (g *Gateway) vetSkills(ctx context.Context, r *openclaw.Report) {
	live, seen := g.live.Load(), map[string]bool{}
	for _, id := range live.IDs() {
		flag := ""
		if id != live.Default {
			flag = " --agent " + id
		}
		catalog := live.Agents[id].Skills.Catalog()
		for _, s := range catalog.All {
			if s.Source != skill.Bundled && s.Folder() != "" && !seen[s.Folder()] && (s.Eligible || !inUseElsewhere(live, s)) {
				seen[s.Folder()] = true
				g.vetSkill(ctx, r, catalog, s, sandbox.Quote(s.Name)+flag)
			}
		}
		for _, name := range live.settings.settingsOf(id).Skills {
			if catalog.Known(name) == nil {
				r.Notef(openclaw.Left, "`pinza skills search "+sandbox.Quote(name)+"` may find it.", "The skill %s, which %s lists, and which is not in OpenClaw's folder.", name, id)
			}
		}
	}
}

func inUseElsewhere(live *assembly, s *skill.Skill) bool {
	return slices.ContainsFunc(live.IDs(), func(id string) bool {
		return slices.ContainsFunc(live.Agents[id].Skills.Catalog().InUse, func(other *skill.Skill) bool { return other.Folder() == s.Folder() })
	})
}

// vetSkill takes named as the commands that it suggests would.
func (g *Gateway) vetSkill(ctx context.Context, r *openclaw.Report, catalog *skill.Catalog, s *skill.Skill, named string) {
	found, err := g.scanSkill(ctx, SkillRequest{Name: s.Folder()})
	switch wanted := catalog.GrantOf(s).Wanted(); {
	case len(found.Quarantined) > 0 || s.Quarantined:
		var why []string
		for _, f := range found.Findings {
			if f.Severity == scan.Critical {
				why = append(why, f.String())
			}
		}
		r.Notef(openclaw.Warning, "If you have read it and trust it: `pinza skills trust "+named+"`.",
			"The skill %s is quarantined: %s.", s.Name, cmp.Or(strings.Join(why[:min(len(why), 3)], "; "), s.Reason))
	case s.Disabled:
	case !s.Eligible:
		r.Notef(openclaw.ToDo, "", "The skill %s is not in use: %s.", s.Name, s.Reason)
	case !wanted.IsZero():
		r.Notef(openclaw.ToDo, "Allow that: `pinza skills grant "+named+"`.", "In the sandbox, the skill %s seems to need: %s.", s.Name, wanted)
	}
	if err != nil {
		r.Notef(openclaw.Warning, "", "The skill %s could not be scanned: %v.", s.Name, err)
	}
}
