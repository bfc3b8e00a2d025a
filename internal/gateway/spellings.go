package gateway

import (
	"strings"

	"pinza/internal/config"
	"pinza/internal/json5"
)

// renamed maps OpenClaw's other spellings to the ones that settings reads.
var renamed = [][2]string{
	{"agent.model", "agents.defaults.model"},
	{"agent.models", "agents.defaults.models"},
	{"agent.workspace", "agents.defaults.workspace"},
	{"agent.userTimezone", "agents.defaults.userTimezone"},
	{"agent.thinkingDefault", "agents.defaults.thinkingDefault"},
	{"agent.timeoutSeconds", "agents.defaults.timeoutSeconds"},
	{"agent.skipBootstrap", "agents.defaults.skipBootstrap"},
	{"agent.bootstrapMaxChars", "agents.defaults.bootstrapMaxChars"},
	{"agent.hooks", "agents.defaults.hooks"},
	{"agent.heartbeat", "agents.defaults.heartbeat"},
	{"agent.tools", "tools"},
	{"identity", "agents.defaults.identity"},
	{"routing.bindings", "bindings"},
	{"routing.groupChat", "messages.groupChat"},
	{"telegram", "channels.telegram"},
	{"whatsapp", "channels.whatsapp"},
	{"channels.telegram.streamMode", "channels.telegram.streaming"},
	{"agents.defaults.memorySearch", "memory.search"},
	{"routing.queue", "messages.queue"},
	{"gateway.token", "gateway.auth.token"},
	{"plugins.entries.brave.config.webSearch", "tools.web.search.brave"},
	{"plugins.entries.searxng.config.webSearch", "tools.web.search.searxng"},
}

// renamedTools is the same for a `tools` block, the global one or an agent's.
var renamedTools = [][2]string{
	{"bash", "exec"},
	{"exec.timeoutSec", "exec.timeoutSeconds"},
	{"web.search.apiKey", "web.search.brave.apiKey"},
}

// modernize rewrites the document's tree, and not its file, in today's spellings.
func modernize(doc *config.Document) error {
	root := doc.Root
	for _, bookkeeping := range []string{"$schema", "meta", "wizard"} {
		root.Take(bookkeeping)
	}
	for _, names := range renamed {
		config.Move(root, names[0], names[1])
	}
	err := keyAgentList(root.Get("agents"))
	modernizeTools(root.Get("tools"))
	for _, m := range root.Get("agents", "entries").Fields() {
		modernizeTools(m.Value.Get("tools"))
	}
	for _, m := range root.Get("models", "providers").Fields() {
		respell(m.Value.Get("api"), "openai", "openai-completions")
	}
	mode := root.Get("messages", "queue", "mode")
	for _, old := range []string{"queue", "steer-backlog", "steer+backlog"} {
		respell(mode, old, "steer")
	}
	return err
}

func respell(n *json5.Node, old, present string) {
	if n.Scalar() == old {
		n.Text = present
	}
}

// keyAgentList turns agents.list into agents.entries.
func keyAgentList(agents *json5.Node) error {
	list := agents.Take("list")
	if list == nil {
		return nil
	}
	if list.Kind != json5.Array {
		return list.Errorf("agents.list: expected a list, found %s", list.Kind)
	}
	entries := &json5.Node{Kind: json5.Object, File: list.File, Line: list.Line}
	marked := false
	for _, item := range list.Items {
		id := item.Take("id").Scalar()
		if id == "" {
			return item.Errorf("agents.list: each agent needs an id")
		}
		marked = marked || item.Get("default").Truthy()
		entries.Members = append(entries.Members, json5.Member{Key: id, Value: item})
	}
	if !marked && len(list.Items) > 0 {
		list.Items[0].Put("default", &json5.Node{Kind: json5.Bool, Text: "true"})
	}
	agents.Put("entries", config.Merge(entries, agents.Get("entries")))
	return nil
}

func modernizeTools(tools *json5.Node) {
	for _, names := range renamedTools {
		config.Move(tools, names[0], names[1])
	}
	exec := tools.Get("exec")
	security, ask := exec.Take("security"), exec.Take("ask")
	// Asking always, or on a miss, is stricter than the list alone; an unknown
	// security stays as it is, to be reported as a wrong mode.
	mode := security
	asks, level := strings.ToLower(ask.Scalar()), strings.ToLower(security.Scalar())
	if level != "deny" && (asks == "always" || asks == "on-miss" && level != "full") {
		mode, ask.Text = ask, "ask"
	}
	if mode != nil && exec.Get("mode") == nil {
		exec.Put("mode", mode)
	}
}
