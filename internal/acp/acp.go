// Package acp hands a task to a coding agent on this machine, over the Agent
// Client Protocol.
package acp

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"os/exec"
	"slices"
	"strings"
	"time"

	"pinza/internal/chat"
	"pinza/internal/config"
)

// Config is the `acp` block.
type Config struct {
	Enabled *bool            `key:"enabled"`                    // nil: true
	Backend string           `key:"backend" enum:"direct,acpx"` // for the agents that have no command
	Default string           `key:"defaultAgent"`
	Allowed []string         `key:"allowedAgents"` // empty: all
	Agents  map[string]Agent `key:"agents"`
	Timeout config.Seconds   `key:"timeoutSeconds" min:"1"` // 0: an hour
}

// An Agent is a program that speaks the protocol on its standard input and output.
type Agent struct {
	Command []string                 `key:"command"`
	Env     map[string]config.Secret `key:"env"`
	Dir     string                   `key:"cwd"`
}

// wellKnown are the agents that need no configuration.
var wellKnown = map[string][]string{"claude": {"claude-agent-acp"}, "codex": {"codex-acp"}, "gemini": {"gemini", "--acp"}}

// Names returns the agents that can be used here.
func (c Config) Names() []string {
	names := slices.Concat(slices.Collect(maps.Keys(c.Agents)), c.Allowed, strings.Fields(c.Default))
	for name, command := range wellKnown {
		if _, err := exec.LookPath(command[0]); err == nil || c.Backend == "acpx" {
			names = append(names, name)
		}
	}
	return slices.DeleteFunc(slices.Compact(slices.Sorted(slices.Values(names))), func(name string) bool {
		return c.Enabled != nil && !*c.Enabled || len(c.Allowed) > 0 && !slices.Contains(c.Allowed, name)
	})
}

// ErrNoAgent means that no coding agent is set up.
var ErrNoAgent = errors.New(`no coding agent is set up; add one with: pinza config set acp.agents.claude.command '["claude-agent-acp"]'`)

// Pick returns the name of an agent: the one asked for, the default, or the only one.
func (c Config) Pick(name string) (string, error) {
	names := c.Names()
	name = cmp.Or(name, c.Default)
	switch {
	case len(names) == 0:
		return "", ErrNoAgent
	case name == "" && len(names) == 1:
		return names[0], nil
	case !slices.Contains(names, name):
		return "", fmt.Errorf("name one of the coding agents: %s", strings.Join(names, ", "))
	}
	return name, nil
}

// A Task is one job for a coding agent. It may read in Dir; all else is asked for.
type Task struct {
	Agent  string
	Prompt string
	Dir    string
	// Scratch means that Dir is the agent's own, so that it may write there too.
	Scratch bool
	// Cautious puts an agent that is set to act unasked back into a mode that asks.
	Cautious bool
	Env      map[string]string
	// Permit asks the owner about an action. If it is nil, the answer is no.
	Permit func(ctx context.Context, action string) bool
	Emit   func(chat.Event) // nil if nobody watches
}

// Run returns what the agent said last. When ctx ends, the agent is told to
// stop, and then it and all that it started are killed.
func (c Config) Run(ctx context.Context, task Task) (answer string, err error) {
	if task.Agent, err = c.Pick(task.Agent); err != nil {
		return "", err
	}
	timeout := cmp.Or(c.Timeout.Duration(), time.Hour)
	ctx, cancel := context.WithTimeoutCause(ctx, timeout, fmt.Errorf("it took more than %s (acp.timeoutSeconds)", timeout))
	defer cancel()
	agent := c.Agents[task.Agent]
	if task.Env = maps.Clone(task.Env); task.Env == nil {
		task.Env = map[string]string{}
	}
	for name, secret := range agent.Env {
		if task.Env[name], err = secret.Reveal(); err != nil {
			return "", fmt.Errorf("acp.agents.%s.env.%s: %w", task.Agent, name, err)
		}
	}
	s := &session{Task: task, ctx: ctx, calls: map[string]toolCall{}}
	switch {
	case agent.Command != nil:
		err = s.direct(agent.Command)
	case c.Backend == "acpx":
		err = s.throughAcpx()
	case wellKnown[task.Agent] != nil:
		err = s.direct(wellKnown[task.Agent])
	default:
		err = fmt.Errorf("acp.agents.%s.command is not set", task.Agent)
	}
	if err = cmp.Or(context.Cause(ctx), err); err != nil {
		return s.answer(), fmt.Errorf("%s: %w", task.Agent, err)
	}
	return s.answer(), nil
}
