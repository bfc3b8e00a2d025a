package gateway

import (
	"cmp"
	"errors"
	"log/slog"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"pinza/internal/access"
	"pinza/internal/acp"
	"pinza/internal/agent"
	"pinza/internal/browser"
	"pinza/internal/config"
	"pinza/internal/council"
	"pinza/internal/delegate"
	"pinza/internal/disk"
	"pinza/internal/dispatch"
	"pinza/internal/json5"
	"pinza/internal/lang"
	"pinza/internal/model"
	"pinza/internal/responder"
	"pinza/internal/schedule"
	"pinza/internal/server"
	"pinza/internal/setup"
	"pinza/internal/skill"
	"pinza/internal/tool"
	"pinza/internal/tool/files"
	"pinza/internal/tool/mcp"
	"pinza/internal/tool/shell"
	"pinza/internal/tool/web"
	"pinza/internal/tool/xsearch"
)

// settings is the whole configuration: each feature's own type, at its key.
type settings struct {
	packSettings
	upkeepSettings
	Language lang.Code          `key:"language"`
	Gateway  server.Config      `key:"gateway"`
	Models   model.Config       `key:"models"`
	Tools    toolSettings       `key:"tools"`
	Skills   skill.Config       `key:"skills"`
	Browser  browser.Config     `key:"browser"`
	Memory   memorySettings     `key:"memory"`
	Cron     schedule.Config    `key:"cron"`
	Hooks    server.HooksConfig `key:"hooks"`
	Budget   model.BudgetConfig `key:"budget"`
	Postgres postgresSettings   `key:"postgres"`
	Council  council.Config     `key:"council"`
	MCP      mcp.Config         `key:"mcp"`
	ACP      acp.Config         `key:"acp"`
	Agents   struct {
		Defaults struct {
			agent.Config
			Models      map[string]model.Tuning `key:"models"`
			Hooks       responder.Hooks         `key:"hooks"`
			Budget      model.Cap               `key:"budget"` // of each agent
			Heartbeat   schedule.Heartbeat      `key:"heartbeat"`
			Subagents   delegate.Config         `key:"subagents"`
			SystemAgent struct {
				AgentID string `key:"agentId"`
			} `key:"systemAgent"`
		} `key:"defaults"`
		Entries *json5.Node `key:"entries"` // each is decoded over the defaults
	} `key:"agents"`
	Messages struct {
		Queue     dispatch.QueueConfig `key:"queue"`
		GroupChat access.GroupChat     `key:"groupChat"`
	} `key:"messages"`
	Channels *json5.Node          `key:"channels"` // each decodes its own
	Bindings []access.Binding     `key:"bindings"`
	Session  access.SessionConfig `key:"session"`
	Commands struct {
		Owners []string `key:"ownerAllowFrom"`
	} `key:"commands"`
	Services services `key:"services"`
	Logging  struct {
		Level string `key:"level" enum:"trace,debug,info,warn,error,fatal,silent"`
	} `key:"logging"`

	doc          *config.Document
	agents       []agentSettings
	accounts     []account
	jobs         []schedule.Job
	defaultAgent string
}

// services are the outside services' addresses. An empty one is the service's own.
type services struct {
	packServices
	ClawHub  service `key:"clawhub"`
	GitHub   service `key:"github"`
	Codeload service `key:"codeload"`
}

type service struct {
	BaseURL config.URL `key:"baseUrl"`
}

type toolSettings struct {
	tool.Rules
	XSearch xsearch.Config `key:"x_search"`
	Exec    shell.Config   `key:"exec"`
	FS      files.Config   `key:"fs"`
	Web     web.Config     `key:"web"`
}

type agentSettings struct {
	agent.Config
	Tools     toolSettings       `key:"tools"`
	Default   bool               `key:"default"`
	GroupChat access.GroupChat   `key:"groupChat"`
	Hooks     responder.Hooks    `key:"hooks"`
	Heartbeat schedule.Heartbeat `key:"heartbeat"`
	Budget    model.Cap          `key:"budget"`
	Subagents delegate.Config    `key:"subagents"`

	id string
}

// decodeSettings reads a loaded document, and reports all of its faults.
func decodeSettings(doc *config.Document) (*settings, error) {
	s := &settings{doc: doc}
	err := errors.Join(modernize(doc), doc.Embed("cron", "files", "jobs"), doc.Decode(doc.Root, "", s))
	if err = errors.Join(err, s.decodeAgents(), s.decodeChannels(), s.decodeJobs(), s.decodePostgres(), s.checkUpkeep()); err != nil {
		return nil, err
	}
	auth := &s.Gateway.Auth
	if !auth.Token.IsSet() {
		auth.Token = config.PlainSecret(setup.TokenFrom(doc.Env.Get))
	}
	if !auth.Password.IsSet() {
		auth.Password = config.PlainSecret(doc.Env.Get("OPENCLAW_GATEWAY_PASSWORD"))
	}
	if auth.Mode == "none" || auth.Mode == "trusted-proxy" {
		doc.Warnf(doc.Root.Get("gateway", "auth", "mode"), "gateway.auth.mode %q has no effect in Pinza, which always asks for the token", auth.Mode)
	}
	for i, dir := range s.Skills.Load.ExtraDirs {
		s.Skills.Load.ExtraDirs[i] = disk.Abs(filepath.Dir(doc.Path), dir)
	}
	return s, nil
}

func (s *settings) decodeAgents() error {
	entries := s.Agents.Entries
	if entries != nil && entries.Kind != json5.Object {
		return entries.Errorf("agents.entries: expected an object, found %s", entries.Kind)
	}
	members := []json5.Member{{Key: "main"}}
	if entries != nil && len(entries.Members) > 0 {
		members = entries.Members
	}
	var errs []error
	for _, m := range members {
		a, err := s.decodeAgent(m)
		if a.Default && s.defaultAgent == "" || len(members) == 1 {
			s.defaultAgent = a.id
		}
		s.agents = append(s.agents, a)
		errs = append(errs, err)
	}
	named := strings.ToLower(s.Agents.Defaults.SystemAgent.AgentID)
	s.defaultAgent = cmp.Or(named, s.defaultAgent)
	if s.defaultAgent == "" && s.hasAgent("main") {
		s.defaultAgent = "main"
	}
	if named != "" && !s.hasAgent(named) {
		errs = append(errs, s.doc.Root.Get("agents", "defaults", "systemAgent").Errorf("agents.defaults.systemAgent.agentId: there is no agent %q", named))
	}
	for i := range s.agents {
		s.agents[i].Workspace = s.workspaceOf(s.agents[i])
	}
	return errors.Join(errs...)
}

func (s *settings) hasAgent(id string) bool {
	return slices.ContainsFunc(s.agents, func(a agentSettings) bool { return a.id == id })
}

func (s *settings) decodeAgent(m json5.Member) (agentSettings, error) {
	defaults, key := &s.Agents.Defaults, "agents.entries."+m.Key
	a := agentSettings{
		id: strings.ToLower(m.Key), Tools: s.Tools, GroupChat: s.Messages.GroupChat,
		Config: defaults.Config, Hooks: defaults.Hooks, Heartbeat: defaults.Heartbeat, Budget: defaults.Budget, Subagents: defaults.Subagents,
	}
	a.Workspace = ""             // see workspaceOf
	a.Tools.Rules = tool.Rules{} // its own apply on top of the global ones
	if m.Value.Get("model") != nil {
		a.Model.Fallbacks = nil // an agent with its own model has only the fallbacks that it lists
	}
	switch {
	case !isID(a.id):
		return a, m.Value.Errorf("%s: an agent's id has only letters, digits, - and _", key)
	case s.hasAgent(a.id):
		return a, m.Value.Errorf("%s: another agent has this id", key)
	}
	return a, s.doc.Decode(m.Value, key, &a)
}

func (s *settings) workspaceOf(a agentSettings) string {
	state, common := filepath.Dir(s.doc.Path), s.Agents.Defaults.Workspace
	lone := disk.Abs(state, cmp.Or(common, "workspace"))
	own := filepath.Join(state, "workspace-"+a.id)
	if common != "" {
		own = filepath.Join(lone, a.id)
	}
	switch {
	case a.Workspace != "":
		return disk.Abs(state, a.Workspace)
	case len(s.agents) == 1:
		return lone
	case a.id == s.defaultAgent && !exists(own) && exists(filepath.Join(lone, "AGENTS.md")):
		return lone // a second agent must not cost the first its memory
	}
	return own
}

func exists(path string) bool {
	_, err := os.Stat(path)
	return err == nil
}

// isSet reports whether a skill's gate on a configuration key is met.
func (s *settings) isSet(key string) bool {
	if key == "browser.enabled" {
		return s.Browser.On()
	}
	keys, _ := config.SplitKey(key)
	return keys != nil && s.doc.Root.Get(keys...).Truthy()
}

func (s *settings) logLevel() slog.Level {
	switch s.Logging.Level {
	case "trace", "debug":
		return slog.LevelDebug
	case "warn":
		return slog.LevelWarn
	case "error", "fatal", "silent":
		return slog.LevelError
	}
	return slog.LevelInfo
}
