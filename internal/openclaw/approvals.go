package openclaw

import (
	"cmp"
	"context"
	"encoding/json"
	"slices"
	"strings"

	"pinza/internal/config"
	"pinza/internal/json5"
	"pinza/internal/tool/shell"
)

// An execPolicy is one block of OpenClaw's exec approvals.
type execPolicy struct {
	Security, Ask string
	Allowlist     []allowed
}

type allowed struct {
	Pattern    string `json:"pattern"`
	ArgPattern string `json:"argPattern,omitempty"`
	Source     string `json:"source,omitempty"`
}

// UnmarshalJSON also takes a pattern alone, as the first releases wrote it.
func (a *allowed) UnmarshalJSON(data []byte) error {
	type fields allowed
	if json.Unmarshal(data, &a.Pattern) == nil {
		return nil
	}
	return json.Unmarshal(data, (*fields)(a))
}

// over fills what the policy leaves open from a more general one.
func (p execPolicy) over(general execPolicy) execPolicy {
	return execPolicy{cmp.Or(p.Security, general.Security), cmp.Or(p.Ask, general.Ask), slices.Concat(general.Allowlist, p.Allowlist)}
}

// mode returns the stricter of the policy and the configuration's mode, as OpenClaw applies both.
func (p execPolicy) mode(configured string) string {
	own := "full"
	switch {
	case p.Security == "deny":
		own = "deny"
	case p.Ask == "always", p.Security == "allowlist" && p.Ask != "off":
		own = "ask"
	case p.Security == "allowlist":
		own = "allowlist"
	}
	if order := []string{"full", "auto", "ask", "allowlist", "deny"}; slices.Index(order, own) > max(slices.Index(order, configured), 0) {
		return own
	}
	return configured
}

// addApprovals turns exec approvals into each agent's tools.exec.
func (im *Import) addApprovals(ctx context.Context, doc *config.Document) error {
	var approvals struct {
		Defaults execPolicy
		Agents   map[string]execPolicy
	}
	err := im.readDocument(ctx, im.shared, "exec_approvals_config", `SELECT raw_json FROM exec_approvals_config`, "exec-approvals.json", &approvals)
	for _, a := range im.agents {
		policy := approvals.Agents["*"].over(approvals.Defaults)
		if a.ID == "main" {
			policy = approvals.Agents["default"].over(policy)
		}
		policy = approvals.Agents[a.ID].over(policy)
		err = cmp.Or(err, im.applyPolicy(doc, a, policy))
	}
	return err
}

func (im *Import) applyPolicy(doc *config.Document, a Agent, policy execPolicy) (err error) {
	key := func(name string) []string { return append(agentKeys(doc, a.ID), "tools", "exec", name) }
	if mode := policy.mode(a.ExecMode); mode != a.ExecMode {
		err = im.once(kindSettings, a.ID+":"+mode, func() error { return im.edit(key("mode"), json5.Quote(mode)) })
	}
	var list []any
	if present := doc.Raw.Get(key("allowlist")...); present != nil {
		for _, item := range present.Items {
			list = append(list, item)
		}
	}
	for _, entry := range im.allowlist(a.ID, policy) {
		err = cmp.Or(err, im.once(kindAllowed, a.ID+":"+entry.Pattern+" "+entry.ArgPattern, func() error {
			list = append(list, entry)
			literal, _ := json.Marshal(list) // it came from JSON
			return im.edit(key("allowlist"), string(literal))
		}))
	}
	return err
}

func (im *Import) allowlist(agent string, p execPolicy) (list []allowed) {
	if p.Ask == "always" { // Pinza would not ask about what is listed
		return nil
	}
	for _, a := range p.Allowlist {
		entry := allowed{Pattern: im.paths.mend(a.Pattern), ArgPattern: im.paths.mend(a.ArgPattern)}
		invalid := shell.Allowed{Pattern: entry.Pattern, ArgPattern: entry.ArgPattern}.Validate()
		switch {
		case a.Source == "allow-always" || strings.HasPrefix(a.Pattern, "=") || strings.HasPrefix(a.ArgPattern, "sha256:"):
			im.Report.Notef(Left, "You will be asked once more.", `The commands of %s that you answered with "always allow", which OpenClaw keeps as digests.`, agent)
		case invalid != nil:
			im.Report.Notef(Left, "Add it to tools.exec.allowlist in Go's syntax.", "The allowed command %s: %v", a.Pattern, invalid)
		case a.Pattern != "" && !slices.Contains(list, entry):
			list = append(list, entry)
		}
	}
	return list
}
