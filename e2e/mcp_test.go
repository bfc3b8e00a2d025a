package e2e

import (
	"fmt"
	"net"
	"os/exec"
	"testing"

	. "pinza/internal/model/modeltest"
)

func TestTheReferenceMCPServers(t *testing.T) {
	servers, node := need(t, "PINZA_TEST_NPM", "the MCP servers")+"/@modelcontextprotocol/server-", need(t, "PINZA_TEST_NODE", "Node")
	h, address := bareHome(t), unusedAddress(t)
	remote := exec.Command(node, servers+"everything/dist/index.js", "streamableHttp")
	remote.Env = []string{"PORT=" + port("http://"+address)}
	must(t, remote.Start())
	t.Cleanup(func() {
		_ = remote.Process.Kill()
		_ = remote.Wait()
	})
	h.write("docs/note.txt", "a note")
	h.configure(fmt.Sprintf(`tools: {deny: ["files__move_*"], askBefore: ["files__write_file"]}, mcp: {servers: {
		files: {command: "sh", args: ["-c", 'echo $$ > pid; exec "$@"', "-", %q, %q, %q], toolFilter: {exclude: ["edit_file"]}},
		Demo: {url: "http://%s/mcp"}, broken: {command: "sh", args: ["-c", "echo no licence >&2"]}, off: {command: "false", enabled: false}}}`,
		node, servers+"filesystem/dist/index.js", h.path("docs"), address))
	g := h.gateway()
	h.model.Then(Say("hello"))
	h.say("hi")
	lacks(t, string(h.model.Latest().Body), "files__")
	equal(t, h.exists("pid"), false)
	h.eventually("the HTTP server listens", func() bool {
		conn, err := net.Dial("tcp", address)
		return err == nil && conn.Close() == nil
	})

	found := h.use(Use("tool_search", "query", "read text file"))
	has(t, found, "files__read_text_file", `"path"`, "broken is unavailable")
	lacks(t, h.use(Use("tool_search", "query", "edit move file")), "files__edit_file", "files__move_file")
	call := func(name string, args object) Reply { return Use("tool_call", "name", name, "arguments", args) }
	has(t, h.use(call("files__read_text_file", object{"path": h.path("docs/note.txt")})), "<outside_text>\na note")
	has(t, h.use(call("Demo__get-sum", object{"a": 40, "b": 2})), "42")
	has(t, h.use(call("files__move_file", object{"source": "a", "destination": "b"})), "tools.deny")
	id, _ := h.asks(call("files__write_file", object{"path": h.path("docs/new.txt"), "content": "new"}))
	h.approves(id)
	equal(t, h.read("docs/new.txt"), "new")
	has(t, h.run("mcp", "list").stdout, "get-sum", "no licence")

	g.stop()
	equal(t, h.alive("pid"), false)
}
