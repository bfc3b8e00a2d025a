package tool

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"runtime/debug"
	"slices"
	"strings"

	"pinza/internal/chat"
	"pinza/internal/model"
)

// A Box holds one agent's tools. It is the only way to run them, so its policy
// holds for every caller.
type Box struct {
	tools  []*Tool
	policy Policy
	limits []Policy
	spill  Spill
	source Source

	offeredToOwner, offeredToOthers []model.ToolSpec
}

// A Source has tools that are known only once it is asked. They are all rare.
type Source interface {
	// Tools returns them all or, given a name, at least the one that has it.
	Tools(ctx context.Context, named string) ([]*Tool, error)
}

// A Setup is what a box is made with.
type Setup struct {
	Policy Policy
	Limits []Policy // that a tool must pass as well
	Spill  Spill
	Source Source // nil if there is none
}

// NewBox returns a box of tools, which it offers in the given order.
func NewBox(s Setup, tools ...*Tool) *Box {
	b := &Box{policy: s.Policy, limits: s.Limits, spill: s.Spill, source: s.Source}
	b.tools = append(slices.Clip(tools), b.searchTool(), b.callTool())
	b.offeredToOwner, b.offeredToOthers = b.offer(chat.Caller{Owner: true}), b.offer(chat.Caller{})
	return b
}

// refusal says why the caller may not use t, or is empty.
func (b *Box) refusal(t *Tool, caller chat.Caller) string {
	switch {
	case t.Group == finderGroup && !b.policy.denies(t):
		return "" // they reach only what is allowed
	case !caller.Owner && !t.Public:
		return "it is for the owner only"
	case caller.Tools != "" && !t.matches(strings.Split(caller.Tools, ",")):
		return "it is not among this task's tools"
	}
	if setting := b.policy.refusal(t); setting != "" {
		return "it is denied by " + setting
	}
	if slices.ContainsFunc(b.limits, func(p Policy) bool { return p.refusal(t) != "" }) {
		return "the agent that gave this task may not use it"
	}
	return ""
}

func named(tools []*Tool, name string) *Tool {
	name = canonical(name)
	if i := slices.IndexFunc(tools, func(t *Tool) bool { return t.Name == name }); i >= 0 {
		return tools[i]
	}
	return nil
}

// Usable returns the caller's tools: those that are offered, and those that
// must be searched for.
func (b *Box) Usable(caller chat.Caller) (offered, rare []*Tool) {
	for _, t := range b.tools {
		switch {
		case b.refusal(t, caller) != "", t.Group == finderGroup && rare == nil && (b.source == nil || caller.Tools != ""):
		case t.Rare && !b.policy.pins(t):
			rare = append(rare, t)
		default:
			offered = append(offered, t)
		}
	}
	return offered, rare
}

func (b *Box) offer(caller chat.Caller) (specs []model.ToolSpec) {
	offered, _ := b.Usable(caller)
	for _, t := range offered {
		specs = append(specs, t.spec())
	}
	return specs
}

func (t *Tool) spec() model.ToolSpec {
	var schema bytes.Buffer
	_ = json.Compact(&schema, []byte(t.Schema)) // a test checks every schema
	return model.ToolSpec{Name: t.Name, Description: t.Description, Parameters: schema.Bytes()}
}

// Offered returns the tools to put in the caller's requests. It never varies.
func (b *Box) Offered(caller chat.Caller) []model.ToolSpec {
	if caller.Tools != "" {
		return b.offer(caller)
	}
	if caller.Owner {
		return b.offeredToOwner
	}
	return b.offeredToOthers
}

// ReadOnly reports whether a call may run beside others that are.
func (b *Box) ReadOnly(call chat.Call) bool {
	t := named(b.tools, call.Name)
	if t == nil || t.ReadOnly == nil {
		return false
	}
	args, err := t.normalize(call.Args)
	return err == nil && t.ReadOnly(args)
}

// Run checks a call, runs it, and fits its result into the scope's room.
func (b *Box) Run(ctx context.Context, scope *Scope, call chat.Call) (result Result) {
	defer func() {
		if cause := recover(); cause != nil {
			b.spill.Log.Error("a tool panicked", "tool", call.Name, "cause", fmt.Sprint(cause), "stack", string(debug.Stack()))
			result = Errorf("%s failed with an internal error.", call.Name)
		}
	}()
	result = b.run(ctx, scope, call)
	result.Text = strings.ToValidUTF8(result.Text, "\ufffd")
	if !result.Reply {
		result.Text = b.Fit(result, scope)
	}
	return result
}

func (b *Box) run(ctx context.Context, scope *Scope, call chat.Call) Result {
	t := named(b.tools, call.Name)
	if t == nil {
		more, err := b.sourced(ctx, canonical(call.Name))
		if t = named(more, call.Name); t == nil && err != nil && scope.Caller.Owner {
			return Errorf("%v.", err)
		}
	}
	if t == nil {
		return b.unknown(ctx, scope, call.Name)
	}
	if why := b.refusal(t, scope.Caller); why != "" {
		return Errorf("%s is not allowed: %s.", t.Name, why)
	}
	args, err := t.normalize(call.Args)
	if err != nil {
		return Errorf("%v.", err)
	}
	var result Result
	need := &Need{Shown: t.Name + " " + string(args), Why: ByPolicy, Always: []string{"tool " + t.Name}}
	if t.Group != finderGroup && t.matches(b.policy.AskBefore()) && !scope.Approves(need) {
		result = need.Result()
	} else {
		result = t.Run(ctx, scope, args)
	}
	if result.Need != nil && result.Need.Call.Name == "" {
		result.Need.Call = chat.Call{Name: t.Name, Args: string(args)}
	}
	return result
}

func (b *Box) sourced(ctx context.Context, name string) ([]*Tool, error) {
	if b.source == nil {
		return nil, nil
	}
	tools, err := b.source.Tools(ctx, name)
	return b.policy.Share(tools), err
}

// unknown answers a call to no tool. Small models call a skill as if it were
// one, and what they need then is its instructions.
func (b *Box) unknown(ctx context.Context, scope *Scope, name string) Result {
	if _, _, ok := scope.Skills.Instructions(name); ok && named(b.tools, "read") != nil {
		args, _ := json.Marshal(map[string]string{"path": name})
		return b.run(ctx, scope, chat.Call{Name: "read", Args: string(args)})
	}
	var names []string
	for _, spec := range b.Offered(scope.Caller) {
		names = append(names, spec.Name)
	}
	return Errorf("there is no tool named %q. The tools are: %s.", name, strings.Join(names, ", "))
}

// Stop ends what a session's tools left running, for one message or for all if
// that is empty, and returns how much that was.
func (b *Box) Stop(session, message string) (stopped int) {
	for _, t := range b.tools {
		if t.Stop != nil {
			stopped += t.Stop(session, message)
		}
	}
	return stopped
}
