package gateway

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"pinza/internal/agent"
	"pinza/internal/chat"
	"pinza/internal/delegate"
	"pinza/internal/dispatch"
	"pinza/internal/pack"
	"pinza/internal/prompt"
	"pinza/internal/sandbox"
	"pinza/internal/tool"
	"pinza/internal/tool/mcp"
)

// delegationTools returns the tools with which an agent has others work.
func (g *Gateway) delegationTools(s *settings, as agentSettings) []*tool.Tool {
	lead := delegate.Lead{Crew: &g.crew, Config: as.Subagents, Agent: as.id, CodingTool: dispatch.CodingTool}
	for _, each := range s.agents {
		lead.Agents = append(lead.Agents, each.id)
	}
	tools := append(lead.Tools(), g.codingTool(s, as), g.buildTool(as))
	if len(s.Council.Members) > 0 {
		tools = append(tools, inChat{&g.councils, s.Council}.tool(func() *agent.Agent { return g.live.Load().Agents[as.id] }))
	}
	return tools
}

func (g *Gateway) openCrew() {
	g.councils.DB = g.db
	g.crew.DB, g.crew.Log, g.crew.Submit, g.crew.Halt = g.db, g.log, g.dispatcher.Submit, g.dispatcher.Halt
	g.crew.Limit = func() int { return cmp.Or(g.live.Load().settings.Agents.Defaults.Subagents.MaxConcurrent, 8) }
}

// specialist returns an agent as it works for others: with the short prompt, and
// with nothing that any of them lacks.
func (g *Gateway) specialist(live *assembly, own *agent.Agent, spawn *chat.Spawn) (*agent.Agent, error) {
	s := live.settings
	as := s.settingsOf(own.ID)
	var limits []tool.Policy
	for _, id := range spawn.Callers {
		if !s.hasAgent(id) {
			return nil, fmt.Errorf("the agent %s, which gave this task, no longer exists", id)
		}
		caller := s.settingsOf(id).Tools
		as.Tools, limits = as.Tools.within(caller), append(limits, tool.Policy{s.Tools.Rules, caller.Rules})
	}
	if spawn.NoShell {
		limits = append(limits, tool.Policy{{Deny: []string{"group:runtime", "cron"}}})
	}
	a := *own
	if a.Tools, a.Reach = g.toolBox(live, as, limits...), g.reach(s, as); a.Config.PromptMode != prompt.None {
		a.Config.PromptMode = prompt.Minimal
	}
	return &a, nil
}

// within returns the stricter of each setting.
func (t toolSettings) within(caller toolSettings) toolSettings {
	common := func(a, b []string) []string {
		return slices.DeleteFunc(slices.Clone(a), func(item string) bool { return !slices.Contains(b, item) })
	}
	on := func(setting *bool) bool { return setting == nil || *setting }
	strictness := func(mode string) int { return slices.Index([]string{"auto", "ask", "allowlist", "deny"}, mode) }

	t.Grant, t.AskBefore = common(t.Grant, caller.Grant), slices.Concat(t.AskBefore, caller.AskBefore)
	if strictness(caller.Exec.Mode) >= 0 {
		t.Exec.SafeBins, t.Exec.Allowlist = caller.Exec.SafeBins, caller.Exec.Allowlist
	}
	if strictness(caller.Exec.Mode) > strictness(t.Exec.Mode) {
		t.Exec.Mode = caller.Exec.Mode
	}
	if own, theirs := t.Exec.Sandbox, caller.Exec.Sandbox; !theirs.Off() {
		t.Exec.Sandbox = sandbox.Config{With: theirs.With, Network: new(on(own.Network) && on(theirs.Network)),
			Read: common(own.Read, theirs.Read), Write: common(own.Write, theirs.Write), Env: common(own.Env, theirs.Env)}
	}
	if on(caller.FS.WorkspaceOnly) {
		t.FS.WorkspaceOnly = nil
		t.FS.AllowRead, t.FS.AllowWrite = common(t.FS.AllowRead, slices.Concat(caller.FS.AllowRead, caller.FS.AllowWrite)), common(t.FS.AllowWrite, caller.FS.AllowWrite)
	}
	t.Web.Fetch.Policy, t.Exec.PathPrepend, t.Exec.Host = caller.Web.Fetch.Policy, caller.Exec.PathPrepend, caller.Exec.Host
	t.Web.Fetch.Enabled, t.Web.Search.Enabled = new(on(t.Web.Fetch.Enabled) && on(caller.Web.Fetch.Enabled)), new(on(t.Web.Search.Enabled) && on(caller.Web.Search.Enabled))
	return t
}

func (g *Gateway) mcpSource(s *settings) mcp.Source {
	env := s.doc.Env.ForCommands()
	for name := range env {
		if !sandbox.IsPlain(name) && !strings.HasSuffix(strings.ToUpper(name), "_PROXY") {
			delete(env, name)
		}
	}
	return mcp.Source{Config: s.MCP, Pool: &g.mcp, Env: env, Media: g.media()}
}

func (g *Gateway) mcpCommands() pack.Set {
	return pack.Set{{Name: "mcp list", Help: "Start the MCP servers, and list their tools", Run: func(ctx context.Context, _ *pack.Call) (r pack.Result, _ error) {
		type server struct {
			Name  string   `json:"name"`
			Tools []string `json:"tools"`
			Error string   `json:"error,omitempty"`
		}
		source, servers := g.mcpSource(g.live.Load().settings), []server{}
		for _, name := range source.Names() {
			tools, err := source.ToolsOf(ctx, name)
			each := server{Name: name, Tools: []string{}}
			for _, t := range tools {
				each.Tools = append(each.Tools, t.Name)
			}
			if err != nil {
				each.Error, r.Failed = err.Error(), true
			}
			servers, r.Text = append(servers, each), r.Text+name+": "+pack.Plain(cmp.Or(each.Error, strings.Join(each.Tools, ", ")))+"\n"
		}
		r.Text, r.Data = cmp.Or(strings.TrimSpace(r.Text), "No server is set up under mcp.servers."), map[string][]server{"servers": servers}
		return r, nil
	}}}
}
