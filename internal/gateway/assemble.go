package gateway

import (
	"cmp"
	"errors"
	"os"
	"path/filepath"
	"runtime"
	"slices"

	"pinza/internal/agent"
	"pinza/internal/chat"
	"pinza/internal/disk"
	"pinza/internal/dispatch"
	"pinza/internal/media"
	"pinza/internal/model"
	"pinza/internal/prompt"
	"pinza/internal/schedule"
	"pinza/internal/skill"
	"pinza/internal/skill/router"
	"pinza/internal/tool"
	"pinza/internal/workspace"
)

// An assembly is all that one version of the configuration is made into. It
// owns no goroutine and no file, so a reload only swaps a pointer.
type assembly struct {
	dispatch.Setup
	settings *settings
	models   *model.Pool
	jobs     func() *schedule.Setup
}

func (g *Gateway) assemble(s *settings) *assembly {
	a := &assembly{settings: s, Setup: dispatch.Setup{
		Agents: map[string]*agent.Agent{}, Default: s.defaultAgent, Language: s.Language, Queue: s.Messages.Queue,
		Access: s.accessRules(), Responder: byRule{g, s},
	}}
	a.models = g.pool(s)
	a.jobs = g.jobSetup(a)
	a.Councils = inChat{&g.councils, s.Council}
	a.Crew = &g.crew
	a.CodingAgents = s.ACP.Names
	a.Specialist = func(own *agent.Agent, spawn *chat.Spawn) (*agent.Agent, error) { return g.specialist(a, own, spawn) }
	host, _ := os.Hostname()
	for _, as := range s.agents {
		a.Agents[as.id] = &agent.Agent{
			ID: as.id, Config: as.Config, Models: a.models, Owners: s.Commands.Owners, Log: g.log,
			Files:        &workspace.Workspace{Dir: as.Workspace, Bare: as.SkipBootstrap},
			Skills:       g.library(s, as),
			Router:       &router.Router{Vectors: g.vectors, Collection: "skills/" + as.id},
			Memory:       g.memory(as.id),
			Tools:        g.toolBox(a, as),
			Reach:        g.reach(s, as),
			ApprovalLife: cmp.Or(as.Tools.Exec.ApprovalTimeout, 1800).Duration(),
			Learns:       s.Skills.Workshop.Autonomous.Mode != "off",
			Runtime:      prompt.Runtime{Host: host, OS: runtime.GOOS + "/" + runtime.GOARCH, Go: runtime.Version()},
			Builtins:     g.inProcess(s),
		}
		a.warnOfModels(as)
	}
	return a
}

// warnOfModels warns and does not fail, since a gateway with no usable model
// still runs commands.
func (a *assembly) warnOfModels(as agentSettings) {
	doc := a.settings.doc
	for _, name := range append([]string{as.Model.Primary, as.Compaction.Model}, as.Model.Fallbacks...) {
		e, unusable := errors.AsType[*model.Error](a.models.Check(name))
		if name == "" || !unusable {
			continue
		}
		if warning := "model " + e.Model + ": " + e.Detail; !slices.Contains(doc.Warnings, warning) {
			doc.Warnings = append(doc.Warnings, warning)
		}
	}
}

func (g *Gateway) skillRoots(s *settings, as agentSettings) []skill.Root {
	roots := []skill.Root{
		{Source: "workspace", Dir: filepath.Join(as.Workspace, "skills")},
		{Source: "project", Dir: filepath.Join(as.Workspace, ".agents", "skills")},
		{Source: "personal", Dir: disk.Abs("/", "~/.agents/skills"), FollowLinks: true},
		{Source: "managed", Dir: g.state.Path("skills"), FollowLinks: true},
		{Source: skill.Bundled, Dir: g.bundledDir()},
	}
	for _, dir := range s.Skills.Load.ExtraDirs {
		roots = append(roots, skill.Root{Source: "extra", Dir: dir})
	}
	return roots
}

func (g *Gateway) library(s *settings, as agentSettings) *skill.Library {
	return &skill.Library{
		Trust: &g.trust, Settle: g.workshop.Settle,
		IndexFile: g.state.Path("cache", "skills-"+as.id+".json"),
		Roots:     g.skillRoots(s, as), Config: &s.Skills, Only: as.Skills, Reserved: dispatch.CommandNames(),
		Path: as.Tools.Exec.Path(s.doc.Env.Get("PATH")), Getenv: s.doc.Env.Get, IsSet: s.isSet, Prepare: g.unpackSkills,
	}
}

// toolBox returns an agent's tools. limits are the policies of those it works for.
func (g *Gateway) toolBox(a *assembly, as agentSettings, limits ...tool.Policy) *tool.Box {
	s := a.settings
	sh := g.shell(s, as)
	tools := slices.Concat(
		g.reach(s, as).Tools(),
		sh.Tools(),
		g.webTools(s, as),
		g.memory(as.id).Tools(g.locateForgotten),
		[]*tool.Tool{agent.StatusTool(), agent.CommandTool(sh, &g.replies), agent.SearchTool()},
		[]*tool.Tool{g.cronTool(as.id)},
		a.xSearchTools(as),
		g.delegationTools(s, as),
	)
	if len(s.accounts) > 0 {
		tools = append(tools, dispatch.MessageTool())
	}
	policy := tool.Policy{s.Tools.Rules, as.Tools.Rules}
	setup := tool.Setup{Policy: policy, Limits: limits, Spill: tool.Spill{Dir: g.spillDir(), Log: g.log}}
	if len(s.MCP.Names()) > 0 {
		setup.Source = g.mcpSource(s)
	}
	return tool.NewBox(setup, policy.Share(tools)...)
}

func (g *Gateway) spillDir() string    { return g.state.Path("tool-output") }
func (g *Gateway) bundledDir() string  { return g.state.Path("bundled") }
func (g *Gateway) media() media.Folder { return media.Folder(g.state.Path("media")) }
