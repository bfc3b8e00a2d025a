package tool

import (
	"context"
	"encoding/json"
	"errors"
	"path"
	"slices"
	"strings"
)

// Rules are one level of the `tools` block: the global one, or an agent's.
// A pattern is a tool's name, a glob or group:NAME, in any case.
type Rules struct {
	Profile   string   `key:"profile" enum:"minimal,coding,messaging,full"`
	Allow     []string `key:"allow"`     // empty: whatever the profile has
	AlsoAllow []string `key:"alsoAllow"` // adds to the profile
	Deny      []string `key:"deny"`      // always wins
	Grant     []string `key:"grant"`     // tools that people other than the owner get in full
	Pin       []string `key:"pin"`       // rare tools to offer in every request
	// AskBefore names the tools and the commands that wait for the owner's approval.
	AskBefore []string `key:"askBefore"`
}

// Validate implements config.Validator.
func (r Rules) Validate() error {
	if len(r.Allow) > 0 && len(r.AlsoAllow) > 0 {
		return errors.New("allow replaces the profile's tools and alsoAllow adds to them; set only one")
	}
	return nil
}

// A Policy is the global rules and then an agent's. A tool must pass both,
// except that the agent's profile replaces the global one.
type Policy []Rules

// refusal names the setting that forbids t, or is empty if none does.
func (p Policy) refusal(t *Tool) string {
	if t.Follows != "" && !p.names(t) {
		return p.refusal(&Tool{Name: t.Follows, Group: t.Group})
	}
	profile, added := "", false
	for _, r := range p {
		switch {
		case t.matches(r.Deny):
			return "tools.deny"
		case len(r.Allow) > 0 && !t.matches(r.Allow):
			return "tools.allow"
		case r.Profile != "":
			profile = r.Profile
		}
		added = added || t.matches(r.AlsoAllow)
	}
	if !added && !t.matches(profileTools(profile)) {
		return "tools.profile"
	}
	return ""
}

func (p Policy) names(t *Tool) bool {
	return slices.ContainsFunc(p, func(r Rules) bool {
		return slices.ContainsFunc(slices.Concat(r.Allow, r.AlsoAllow, r.Deny), func(name string) bool { return canonical(name) == t.Name })
	})
}

func (p Policy) denies(t *Tool) bool {
	return slices.ContainsFunc(p, func(r Rules) bool { return t.matches(r.Deny) })
}

// AskBefore returns what any level asks about.
func (p Policy) AskBefore() (all []string) {
	for _, r := range p {
		all = append(all, r.AskBefore...)
	}
	return all
}

func (p Policy) pins(t *Tool) bool {
	return slices.ContainsFunc(p, func(r Rules) bool { return t.matches(r.Pin) })
}

// Share settles what people other than the owner get of each tool: all of one
// that is granted, and else its narrow form if it has one.
func (p Policy) Share(tools []*Tool) []*Tool {
	for _, t := range tools {
		if slices.ContainsFunc(p, func(r Rules) bool { return t.matches(r.Grant) }) {
			t.Public = true
		} else if full, narrow := t.Run, t.Guest; narrow != nil {
			t.Public = true
			t.Run = func(ctx context.Context, scope *Scope, args json.RawMessage) Result {
				if scope.Caller.Owner {
					return full(ctx, scope, args)
				}
				return narrow(ctx, scope, args)
			}
		}
	}
	return tools
}

func profileTools(profile string) []string {
	switch profile {
	case "minimal":
		return []string{"session_status"}
	case "messaging":
		return []string{"group:messaging", "session_status", "sessions_list", "sessions_history", "sessions_send"}
	case "coding":
		return []string{"group:fs", "group:runtime", "group:web", "group:sessions", "group:memory", "cron"}
	}
	return []string{"*"}
}

func (t *Tool) matches(patterns []string) bool {
	return slices.ContainsFunc(patterns, func(pattern string) bool {
		pattern = canonical(pattern)
		matched, _ := path.Match(pattern, t.Name)
		return matched || pattern == "group:"+t.Group || pattern == "group:openclaw"
	})
}

// canonical returns the name that Pinza knows a tool by.
func canonical(name string) string {
	name = strings.ToLower(strings.TrimSpace(name))
	if name == "bash" {
		return "exec"
	}
	return name
}
