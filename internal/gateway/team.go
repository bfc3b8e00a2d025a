package gateway

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"pinza/internal/config"
	"pinza/internal/disk"
	"pinza/internal/json5"
	"pinza/internal/pack"
	"pinza/internal/setup"
)

func (g *Gateway) teamCommands() pack.Set {
	return pack.Set{{Name: "team setup", Help: "Add a researcher, an agent for X and a security auditor, which you can then edit", Run: g.setUpTeam, Flags: []pack.Flag{
		{Name: "main", Help: "the model for conversation (default: as it is)"},
		{Name: "cheap", Help: "the model for heartbeats, upkeep and research (default: the main one)"},
		{Name: "grok", Help: "the xAI model for X (default: the preset's, if there is a key)"},
	}}}
}

// setUpTeam adds what is missing, and leaves alone what the owner has set.
func (g *Gateway) setUpTeam(_ context.Context, call *pack.Call) (pack.Result, error) {
	live := g.live.Load()
	lead, err := live.Agent(call.Agent)
	if err != nil {
		return pack.Result{}, err
	}
	for _, ref := range call.Flags {
		if _, err := live.models.Resolve(ref); err != nil && ref != "" {
			return pack.Result{}, err
		}
	}
	e := teamEdit{state: g.state, root: live.settings.doc.Root}
	own, cheap := "agents.entries."+lead.ID, call.Flags["cheap"]
	grok := cmp.Or(call.Flags["grok"], live.grokModel(live.settings.settingsOf(lead.ID)))
	// With more agents, these two would otherwise change their meaning.
	e.add(own+".workspace", quoted(homeRelative(g.state, lead.Files.Dir)))
	if live.settings.Agents.Defaults.SystemAgent.AgentID == "" && lead.ID == live.Default {
		e.add(own+".default", "true")
	}
	e.set(own+".model.primary", own+".model", quoted(call.Flags["main"]))
	e.add(own+".heartbeat", "{}") // so that the specialists have none
	for _, key := range []string{own + ".heartbeat.model", "agents.defaults.compaction.model", "memory.extraction.model"} {
		e.set(key, key, quoted(cheap))
	}
	var members, notes []string
	for _, s := range setup.Team() {
		model := map[string]string{"researcher": cheap, "x": grok}[s.ID]
		if s.ID == "x" && grok == "" {
			notes = append(notes, "The agent for X was left out: set XAI_API_KEY, or give --grok, and run this again.")
			continue
		}
		e.add("agents.entries."+s.ID, s.Entry(quoted(model)))
		members = append(members, s.ID)
	}
	allowed := slices.Compact(slices.Sorted(slices.Values(append(members, live.settings.settingsOf(lead.ID).Subagents.Allow...))))
	e.set(own+".subagents.allowAgents", own+".subagents.allowAgents", `["`+strings.Join(allowed, `", "`)+`"]`)
	if e.err != nil {
		return pack.Result{}, e.err
	}
	return g.instructTeam(members, notes)
}

func (g *Gateway) instructTeam(members, notes []string) (pack.Result, error) {
	live, files := g.current(), map[string]string{}
	lines := []string{"The team is set up. Its models and tools are under agents.entries, and its instructions are in:"}
	for _, s := range setup.Team() {
		a := live.Agents[s.ID]
		if a == nil || !slices.Contains(members, s.ID) {
			continue
		}
		files[s.ID] = filepath.Join(a.Files.Dir, "AGENTS.md")
		lines = append(lines, "- "+s.ID+": `"+files[s.ID]+"`")
		if !exists(files[s.ID]) {
			if err := disk.Write(files[s.ID], []byte(s.Instructions), 0o644); err != nil {
				return pack.Result{}, err
			}
		}
	}
	return pack.Result{Text: strings.Join(append(lines, notes...), "\n"), Data: map[string]map[string]string{"instructions": files}}, nil
}

func quoted(s string) string {
	if s == "" {
		return ""
	}
	return json5.Quote(s)
}

// homeRelative spells a folder so that it still holds if the state folder moves.
func homeRelative(state setup.State, dir string) string {
	if rel, err := filepath.Rel(string(state), dir); err == nil && filepath.IsLocal(rel) {
		return rel
	}
	return dir
}

// A teamEdit makes changes to the configuration until one fails.
type teamEdit struct {
	state setup.State
	root  *json5.Node
	err   error
}

// set changes a key, or short if the key's parent is not an object. An empty literal changes nothing.
func (e *teamEdit) set(key, short, literal string) {
	keys := strings.Split(key, ".")
	if !e.root.Get(keys[:len(keys)-1]...).Is(json5.Object) {
		keys = strings.Split(short, ".")
	}
	if e.err == nil && literal != "" {
		if _, err := EditConfig(e.state, config.Change{Keys: keys, Literal: literal}); err != nil {
			e.err = errors.Join(fmt.Errorf("%s could not be set", key), err)
		}
	}
}

func (e *teamEdit) add(key, literal string) {
	if e.root.Get(strings.Split(key, ".")...) == nil {
		e.set(key, key, literal)
	}
}
