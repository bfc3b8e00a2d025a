package openclaw

import (
	"bytes"
	"context"
	"fmt"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"pinza/internal/config"
	"pinza/internal/disk"
	"pinza/internal/json5"
)

const pinzaConfig = "pinza.json"

// configFiles maps the configuration, its includes and its .env to their new names.
func (im *Import) configFiles() map[string]string {
	files := map[string]string{}
	for _, path := range im.config.Files.Paths() {
		if rel, err := filepath.Rel(im.Source, path); err == nil && filepath.IsLocal(rel) && exists(path) {
			files[rel] = rel
		}
	}
	files[configName(im.Source)] = pinzaConfig
	return files
}

// copyConfig copies the files as they were written, with comments and ${VAR} references.
func (im *Import) copyConfig(context.Context) error {
	for from, to := range im.configFiles() {
		data, err := disk.Read(im.from(from), config.MaxFileBytes) // through a link, as the copy will be edited
		if err != nil {
			return err
		}
		f := file{data: im.paths.mendFile(data), mode: 0o600}
		im.visited[from], f.mended = true, !bytes.Equal(f.data, data)
		before := im.ledger.Done["file:"+to]
		if err := im.place(kindConfig, to, f); err != nil {
			return err
		}
		if im.ledger.Done["file:"+to] != before { // so the edits are made again
			im.ledger.forget(kindKeys)
			if to != ".env" {
				im.ledger.forget(kindAllowed, kindSettings)
			}
		} else if f.data, err = disk.Read(im.to(to), config.MaxFileBytes); err != nil {
			continue
		}
		if im.DryRun {
			if err := f.put(filepath.Join(im.configDir(), to)); err != nil {
				return err
			}
		}
	}
	return nil
}

// configDir is where the new configuration is read and edited.
func (im *Import) configDir() string {
	if im.DryRun {
		return filepath.Join(im.temp, "state")
	}
	return im.State
}

func (im *Import) inState(s string) string { return strings.ReplaceAll(s, im.configDir(), im.State) }

func (im *Import) loadConfig() (*config.Document, error) {
	doc, err := config.Load(filepath.Join(im.configDir(), pinzaConfig))
	if err == nil {
		im.agents, err = im.Check(doc)
	}
	if err != nil {
		return nil, fmt.Errorf("the configuration has values that Pinza cannot use; mend them in its copy, and import again:\n%s", im.inState(err.Error()))
	}
	im.Report.Agents = nil
	for i, a := range im.agents {
		im.agents[i].Workspace = im.inState(a.Workspace)
		im.Report.Agents = append(im.Report.Agents, a.ID)
	}
	return doc, nil
}

// adaptConfig adds the settings that OpenClaw keeps in its databases, and takes
// out those that would be warned of by every command.
func (im *Import) adaptConfig(ctx context.Context) error {
	doc, err := im.loadConfig()
	if err != nil {
		return err
	}
	defer im.recordAdapted(im.untouchedConfig())
	for _, step := range []func(context.Context, *config.Document) error{im.addKeys, im.addApprovals, im.dropIdleKeys} {
		if err := step(ctx, doc); err != nil {
			return err
		}
	}
	if doc, err = im.loadConfig(); err != nil {
		return err
	}
	for _, warning := range doc.Warnings {
		do := ""
		if strings.HasSuffix(warning, " is not set") {
			do = "Add it to " + im.to(".env") + ", if OpenClaw had it from its service or your shell."
		}
		im.Report.Notef(ToDo, do, "%s", im.inState(warning))
	}
	return nil
}

// untouchedConfig returns the files that the owner has not edited in Pinza.
func (im *Import) untouchedConfig() (files []string) {
	for _, rel := range im.configFiles() {
		f, _ := readFile(im.to(rel))
		if digest, _ := f.digest(); im.isOurs(rel, digest, f) {
			files = append(files, rel)
		}
	}
	return files
}

// recordAdapted lets a later run tell our edits from the owner's.
func (im *Import) recordAdapted(files []string) {
	for _, rel := range files {
		f, _ := readFile(im.to(rel))
		im.ledger.Done["adapted:"+rel], _ = f.digest()
	}
}

func (im *Import) edit(keys []string, literal string) error {
	_, err := config.Edit(filepath.Join(im.configDir(), pinzaConfig), config.Change{Keys: keys, Literal: literal}, func(doc *config.Document) error {
		_, err := im.Check(doc)
		return err
	})
	return err
}

// agentKeys returns where a document has an agent's own settings, or nil.
func agentKeys(doc *config.Document, id string) []string {
	agents := doc.Raw.Get("agents")
	for _, m := range agents.Get("entries").Fields() {
		if strings.EqualFold(m.Key, id) {
			return []string{"agents", "entries", m.Key}
		}
	}
	if list := agents.Get("list"); list != nil {
		if i := slices.IndexFunc(list.Items, func(n *json5.Node) bool { return strings.EqualFold(n.Get("id").Scalar(), id) }); i >= 0 {
			return []string{"agents", "list", strconv.Itoa(i)}
		}
	}
	return nil
}

func (im *Import) dropIdleKeys(_ context.Context, doc *config.Document) error {
	if !im.ledger.first(kindSettings, "idle") {
		return nil
	}
	var dropped []string
	idle := regexp.MustCompile(`: (\S+) has no effect in Pinza$`)
	for _, warning := range doc.Warnings {
		match := idle.FindStringSubmatch(warning)
		if match == nil {
			continue
		}
		keys, _ := config.SplitKey(match[1])
		if len(keys) > 3 && keys[0] == "agents" && keys[1] == "entries" {
			keys = append(agentKeys(doc, keys[2]), keys[3:]...)
		}
		// One that cannot be taken out is still warned of.
		if keys == nil || doc.Raw.Get(keys...) == nil || slices.Contains(dropped, match[1]) || im.edit(keys, "") != nil {
			continue
		}
		dropped = append(dropped, match[1])
		if len(keys) == 2 && keys[0] == "channels" && keys[1] != "defaults" {
			im.Report.Notef(Left, "Pinza has Telegram, WhatsApp, the terminal and the web.", "The %s channel.", keys[1])
		}
	}
	if dropped != nil {
		im.Report.Notef(Left, "", "Settings that have no effect in Pinza: %s.", strings.Join(dropped, ", "))
	}
	return nil
}
