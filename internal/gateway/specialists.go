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
	"pinza/internal/tool/shell"
)

// delegationTools returns the tools with which an agent has others work.
func (g *Gateway) delegationTools(s *settings, as agentSettings) []*tool.Tool {
	lead := delegate.Lead{Crew: &g.crew, Config: as.Subagents, Agent: as.id, CodingTool: dispatch.CodingTool}
	for _, each := range s.agents {
		lead.Agents = append(lead.Agents, each.id)
	}
	tools := append(lead.Tools(), g.codingTool(s, as), g.buildTool(as))
	if len(s.Council.Members) > 0 {
		tools = append(tools, inChat{&g.councils, s.Council}.tool(g.agentFor))
	}
	return tools
}

// agentFor returns the agent that answers a message, within its callers' limits if it has any.
func (g *Gateway) agentFor(m chat.Message) (*agent.Agent, error) {
	live := g.live.Load()
	a, err := live.Agent(m.Agent)
	if err != nil || m.Spawn == nil {
		return a, err
	}
	return g.specialist(live, a, m.Spawn)
}

func (g *Gateway) openCrew() {
	g.councils.DB = g.db
	g.crew.DB, g.crew.Log = g.db, g.log
	g.crew.Submit, g.crew.Halt = g.dispatcher.Submit, g.dispatcher.Halt
	g.crew.Limit = func() int { return cmp.Or(g.live.Load().settings.Agents.Defaults.Subagents.MaxConcurrent, 8) }
}

// specialist returns an agent as it works for others: with the short prompt, and
// with nothing that any of them lacks.
func (g *Gateway) specialist(live *assembly, own *agent.Agent, spawn *chat.Spawn) (*agent.Agent, error) {
	s := live.settings
	as := s.settingsOf(own.ID)
	var limits []tool.Policy
	for _, id := range slices.Backward(spawn.Callers) { // the first caller has the last word
		if !s.hasAgent(id) {
			return nil, fmt.Errorf("the agent %s, which gave this task, no longer exists", id)
		}
		caller := s.settingsOf(id).Tools
		as.Tools = as.Tools.within(caller)
		limits = append(limits, tool.Policy{s.Tools.Rules, caller.Rules})
	}
	if spawn.NoShell {
		limits = append(limits, tool.Policy{{Deny: []string{"group:runtime", "cron"}}})
	}
	a := *own
	a.Tools, a.Reach = g.toolBox(live, as, limits...), g.reach(s, as)
	if a.Config.PromptMode != prompt.None {
		a.Config.PromptMode = prompt.Minimal
	}
	return &a, nil
}

// within returns the stricter of each setting. Where two cannot be compared, it is the caller's.
func (t toolSettings) within(caller toolSettings) toolSettings {
	t.Grant = inBoth(t.Grant, caller.Grant)
	t.AskBefore = slices.Concat(t.AskBefore, caller.AskBefore)
	t.Exec = execWithin(t.Exec, caller.Exec)
	if !isOff(caller.FS.WorkspaceOnly) {
		t.FS.WorkspaceOnly = nil
		t.FS.AllowRead = inBoth(t.FS.AllowRead, slices.Concat(caller.FS.AllowRead, caller.FS.AllowWrite))
		t.FS.AllowWrite = inBoth(t.FS.AllowWrite, caller.FS.AllowWrite)
	}
	t.Web.Fetch.Policy = caller.Web.Fetch.Policy
	t.Web.Fetch.Enabled = bothOn(t.Web.Fetch.Enabled, caller.Web.Fetch.Enabled)
	t.Web.Search.Enabled = bothOn(t.Web.Search.Enabled, caller.Web.Search.Enabled)
	return t
}

func execWithin(own, caller shell.Config) shell.Config {
	modes := []string{"auto", "ask", "allowlist", "deny"} // those that keep to a list, the mildest first
	ours, theirs := slices.Index(modes, own.Mode), slices.Index(modes, caller.Mode)
	switch {
	case theirs < 0:
	case ours < 0:
		own.SafeBins, own.Allowlist = caller.SafeBins, caller.Allowlist
	default:
		own.SafeBins = inBoth(own.SafeBins, caller.SafeBins)
		own.Allowlist = inBoth(own.Allowlist, caller.Allowlist)
	}
	if theirs > ours {
		own.Mode = caller.Mode
	}
	if caller.Host == "sandbox" || caller.Host == "node" {
		own.Host = caller.Host
	}
	own.PathPrepend = caller.PathPrepend
	if a, b := own.Sandbox, caller.Sandbox; !b.Off() {
		own.Sandbox = sandbox.Config{With: b.With, Network: bothOn(a.Network, b.Network),
			Read: inBoth(a.Read, b.Read), Write: inBoth(a.Write, b.Write), Env: inBoth(a.Env, b.Env)}
	}
	return own
}

func inBoth[T comparable](a, b []T) []T {
	return slices.DeleteFunc(slices.Clone(a), func(item T) bool { return !slices.Contains(b, item) })
}

func bothOn(a, b *bool) *bool { return new(!isOff(a) && !isOff(b)) }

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
			servers = append(servers, each)
			r.Text += name + ": " + pack.Plain(cmp.Or(each.Error, strings.Join(each.Tools, ", "))) + "\n"
		}
		r.Text = cmp.Or(strings.TrimSpace(r.Text), "No server is set up under mcp.servers.")
		r.Data = map[string][]server{"servers": servers}
		return r, nil
	}}}
}
