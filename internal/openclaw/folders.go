package openclaw

import (
	"context"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"pinza/internal/disk"
	"pinza/internal/json5"
	"pinza/internal/workspace"
)

// isMachinery reports whether a name at the top of the source is OpenClaw's own
// business, or one that Pinza has a use for.
func isMachinery(name string) bool {
	stem, _, _ := strings.Cut(strings.TrimPrefix(name, "."), ".")
	return slices.Contains(strings.Fields(`openclaw clawdbot pinza imported agents state cron credentials identity devices
		exec-approvals config-journal-fingerprint update-check bin browser bundled cache completions logs media tmp npm
		delivery-queue subagents tasks locks memory telegram whatsapp responder workshop skill-workshop plugin-skills`), stem)
}

// copyFolders copies the workspaces, the skills, and whatever else the configuration names.
func (im *Import) copyFolders(ctx context.Context) error {
	if err := im.readChecklists(ctx); err != nil {
		return err
	}
	wanted := im.namedBySettings(im.config.Root, "")
	for _, name := range im.list(".") {
		isWorkspace := strings.HasPrefix(name, "workspace") && !strings.Contains(name, "attestation")
		if isWorkspace || slices.Contains([]string{"skills", ".clawhub", ".clawdhub"}, name) {
			wanted = append(wanted, name)
		}
	}
	for _, rel := range wanted {
		if err := im.copyTree(ctx, rel, rel); err != nil {
			return err
		}
	}
	return nil
}

// namedBySettings returns what the values below n name in the source.
func (im *Import) namedBySettings(n *json5.Node, key string) (named []string) {
	for _, m := range n.Members {
		named = append(named, im.namedBySettings(m.Value, m.Key)...)
	}
	for _, item := range n.Items {
		named = append(named, im.namedBySettings(item, key)...)
	}
	isFolder := key == "workspace" || key == "extraDirs"
	if n.Kind != json5.String || !isFolder && key != "tokenFile" && key != "path" && key != "command" {
		return named
	}
	rel, err := filepath.Rel(im.State, disk.Abs(im.State, im.paths.mend(n.Text)))
	if err != nil || !filepath.IsLocal(rel) || rel == "." {
		return named
	}
	if info, err := os.Stat(im.from(rel)); err == nil && info.IsDir() == isFolder {
		return append(named, rel)
	}
	return named
}

// copyNamed copies the owner's other files and folders that mended paths lead to.
func (im *Import) copyNamed(ctx context.Context) error {
	for known := -1; known != len(im.paths.named); { // each may name more
		known = len(im.paths.named)
		for _, name := range slices.Sorted(maps.Keys(im.paths.named)) {
			if im.visited[name] || !exists(im.from(name)) || slices.Contains([]string{"agents", "logs", "tmp", "cache"}, name) {
				continue
			}
			if isMachinery(name) {
				im.Report.Notef(Left, "If a script needs files from there, copy them to "+im.to(name)+".", "The rest of %s, which a path that was mended led into.", im.from(name))
				continue
			}
			im.Report.Notef(ToDo, "If a skill needs it: `pinza skills grant NAME --read "+im.to(name)+"`.",
				"%s came over since something names it. Your jobs can use it there, and it is closed to sandboxed commands.", im.to(name))
			if err := im.copyTree(ctx, name, name); err != nil {
				return err
			}
		}
	}
	return nil
}

// ownWorkspace returns an agent's workspace relative to the state folder, or ""
// if it lies elsewhere, where OpenClaw uses it too.
func (im *Import) ownWorkspace(a Agent) string {
	rel, err := filepath.Rel(im.State, a.Workspace)
	if err != nil || !filepath.IsLocal(rel) || !disk.Within(im.ledger.Source, disk.Real(im.from(rel))) {
		return ""
	}
	return rel
}

// furnish gives each workspace what OpenClaw keeps outside it.
func (im *Import) furnish(ctx context.Context) error {
	for _, a := range im.agents {
		dir := im.ownWorkspace(a)
		applied := filepath.Join("agents", a.ID, "agent", "workshop-skills")
		if dir == "" {
			im.noteShared(a, applied)
			continue
		}
		for _, name := range im.list(applied) {
			if target := filepath.Join(dir, "skills", name); !exists(im.from(target)) { // which would have hidden it
				if err := im.copyTree(ctx, filepath.Join(applied, name), target); err != nil {
					return err
				}
			}
		}
		if err := im.placeChecklist(a.ID, dir); err != nil {
			return err
		}
		// Set-up's own would have an agent that has a name ask for one.
		bootstrap := filepath.Join(dir, workspace.Bootstrap)
		if im.DryRun || !im.visited[dir] || im.visited[bootstrap] {
			continue
		}
		if f, _ := readFile(im.to(bootstrap)); workspace.IsStarter(workspace.Bootstrap, f.data) {
			if err := os.Remove(im.to(bootstrap)); err != nil {
				return err
			}
		}
	}
	return nil
}

func (im *Import) noteShared(a Agent, applied string) {
	im.Report.Notef(Warning, "To keep the two apart, copy it, and set the agent's workspace to the copy.",
		"The workspace of %s, %s, is not inside OpenClaw's folder. It was neither copied nor changed, and Pinza will work in it.", a.ID, disk.Real(a.Workspace))
	if len(im.list(applied)) > 0 {
		im.Report.Notef(Left, "Copy them into "+filepath.Join(a.Workspace, "skills")+".", "The workshop's skills in %s.", im.from(applied))
	}
	if im.scratch[a.ID] != "" {
		im.Report.Notef(Left, "Save what `openclaw cron scratch ID` prints as HEARTBEAT.md in the workspace.", "The heartbeat checklist of %s.", a.ID)
	}
}
