package skill

import (
	"cmp"
	"slices"
	"strings"

	"pinza/internal/json5"
)

// namespaces are the names that OpenClaw has had, newest first. The first that
// a file uses counts, and they are never merged.
var namespaces = []string{"openclaw", "clawdbot", "clawdis", "moltbot"}

// gateFields are the top-level fields in which authors put gates, rightly or not.
var gateFields = append([]string{"metadata", "requires", "os"}, namespaces...)

// readGates takes the gates from wherever the author put them, and warns of
// any that it leaves.
func (m *Manifest) readGates(top *json5.Node) {
	var holders []*json5.Node
	for _, parent := range []string{"metadata", ""} {
		for _, name := range append(slices.Clip(namespaces), "") {
			for _, holder := range children(children([]*json5.Node{top}, parent), name) {
				if holder.Is(json5.Object) && (name != "" || hasGate(holder)) {
					holders = append(holders, holder)
				}
			}
		}
	}
	var used *json5.Node
	if len(holders) > 0 {
		used = holders[0]
		m.readHolder(used)
	}
	m.warnOfOtherGates(top, used, "")
}

// children returns the values under key, in any case, in each of parents. An
// empty key returns the parents.
func children(parents []*json5.Node, key string) (found []*json5.Node) {
	if key == "" {
		return parents
	}
	for _, parent := range parents {
		for _, member := range parent.Members {
			if sameKey(member.Key, key) {
				found = append(found, member.Value)
			}
		}
	}
	return found
}

func sameKey(written, key string) bool {
	return strings.EqualFold(strings.NewReplacer("_", "", "-", "").Replace(written), key)
}

func hasGate(n *json5.Node) bool {
	return slices.ContainsFunc(n.Members, func(m json5.Member) bool { return sameKey(m.Key, "requires") || sameKey(m.Key, "os") })
}

func (m *Manifest) warnOfOtherGates(n, used *json5.Node, path string) {
	if n == used {
		return
	}
	if hasGate(n) {
		m.warnf("the requirements under %s are not applied; they belong under metadata.openclaw", cmp.Or(path, "the top level"))
	}
	for _, member := range n.Members {
		m.warnOfOtherGates(member.Value, used, strings.TrimPrefix(path+"."+member.Key, "."))
	}
}

func (m *Manifest) readHolder(holder *json5.Node) {
	for _, member := range holder.Members {
		switch key, value := member.Key, member.Value; {
		case sameKey(key, "always"):
			m.Always = m.flag(key, value.Scalar(), false)
		case sameKey(key, "emoji"):
			m.Emoji = value.Scalar()
		case sameKey(key, "homepage"):
			m.Homepage = cmp.Or(m.Homepage, value.Scalar())
		case sameKey(key, "skillKey"):
			m.Key = value.Scalar()
		case sameKey(key, "primaryEnv"):
			m.PrimaryEnv = value.Scalar()
		case sameKey(key, "requires"):
			m.readRequires(value)
		default: // os, or a gate that lost its indentation
			m.readNeed(key, value)
		}
	}
}

func (m *Manifest) readRequires(requires *json5.Node) {
	if requires.Kind != json5.Object && requires.Kind != json5.Null {
		m.warnf("requires is not applied: it must hold bins, anyBins, env or config")
	}
	for _, member := range requires.Members {
		if !m.readNeed(member.Key, member.Value) {
			m.warnf("requires.%s is not a gate that Pinza can check", member.Key)
		}
	}
}

// readNeed reports whether key names a gate.
func (m *Manifest) readNeed(key string, value *json5.Node) bool {
	needs := map[string]*[]string{"bins": &m.Requires.Bins, "bin": &m.Requires.Bins, "anyBins": &m.Requires.AnyBins,
		"env": &m.Requires.Env, "config": &m.Requires.Config, "os": &m.Requires.OS}
	for name, list := range needs {
		if !sameKey(key, name) {
			continue
		}
		for _, item := range append([]*json5.Node{value}, value.Items...) {
			if item.Kind == json5.Object {
				m.warnf("%s is not applied in full: it must be a list of names", key)
			}
			for name := range strings.SplitSeq(item.Scalar(), ",") {
				name = strings.Trim(name, " “”‘’")
				if name != "" {
					*list = append(*list, name)
				}
			}
		}
		return true
	}
	return false
}
