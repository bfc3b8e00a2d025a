package e2e

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"strings"
	"sync/atomic"
	"testing"

	. "pinza/internal/model/modeltest"
)

func TestFileTools(t *testing.T) {
	h := newHome(t)
	h.gateway()
	has(t, h.use(Use("write", "path", "notes/a.md", "content", "uno\ndos\ntres\n")), "Wrote 13 bytes")
	has(t, h.use(Use("edit", "path", "notes/a.md", "edits", []object{{"oldText": "uno", "newText": "1"}, {"oldText": "tres", "newText": "3"}})), "2 edit")
	has(t, h.use(Use("edit", "file_path", "notes/a.md", "old_string", "dos", "new_string", "2")), "1 edit")
	equal(t, h.use(Use("read", "path", "notes/a.md", "offset", "2", "limit", 1)), "2\n[3 lines in all; go on with offset 3.]")

	has(t, h.use(Use("edit", "path", "notes/a.md", "edits", []object{{"oldText": "1", "newText": "x"}, {"oldText": "9", "newText": "y"}})), "edit 2", "Nothing was changed")
	has(t, h.use(Use("edit", "path", "notes/a.md", "oldText", "\n", "newText", "")), "occurs 3 times")
	has(t, h.use(Use("write", "path", "notes/a.md")), `needs the argument "content"`)
	has(t, h.use(Use("read", "path", "nope")), "does not exist")
	equal(t, h.read(workspace+"notes/a.md"), "1\n2\n3\n")

	h.write(workspace+"windows.txt", "\ufeffa\r\nb\r\nc\r\n")
	h.use(Use("edit", "path", "windows.txt", "oldText", "a\nb", "newText", "x\ny"))
	equal(t, h.read(workspace+"windows.txt"), "\ufeffx\r\ny\r\nc\r\n")
}

func TestFileToolsStayInReach(t *testing.T) {
	h := newHome(t)
	h.gateway()
	h.write("private/diary", "dear diary")
	must(t, os.Symlink(h.path("private"), h.path(workspace+"link")))
	must(t, os.Symlink(h.path("private/new"), h.path(workspace+"dangling")))
	for _, path := range []string{"../../private/diary", "link/diary", h.path("private/diary"), "~/private/diary", "../pinza.json", "link/../../.pinza/../pinza.db"} {
		has(t, h.use(Use("read", "path", path)), "outside the workspace")
		has(t, h.use(Use("write", "path", path, "content", "x")), "outside the workspace")
	}
	h.use(Use("write", "path", "dangling", "content", "x"))
	equal(t, h.exists("private/new"), false)
	equal(t, h.read("private/diary"), "dear diary")

	h.configure(`tools: {fs: {allowRead: ["~"]}}`)
	equal(t, h.use(Use("read", "path", "link/diary")), "dear diary")
	has(t, h.use(Use("write", "path", "link/diary", "content", "x")), "tools.fs.allowWrite")
	has(t, h.use(Use("read", "path", "../part0.json")), "Pinza's own files")
}

func TestExecCanReplyWithItsOutput(t *testing.T) {
	h := newHome(t)
	h.model.Then(Use("exec", "command", `echo noise >&2; printf '  *Informe* <1>\nñ 上海\n'`, "reply", "true"), Say("follow-up"))
	var out struct {
		Reply      string
		ModelCalls int
	}
	h.json(&out, "agent", "-m", "report")
	equal(t, out.Reply, "  *Informe* <1>\nñ 上海")
	equal(t, out.ModelCalls, 1)
	h.say("what was that?")
	equal(t, h.model.Latest().Has("ñ 上海"), true)

	has(t, h.use(Use("exec", "command", "echo half; exit 3", "reply", true)), "half", "exit status 3")
	has(t, h.use(Use("exec", "command", "true", "reply", true)), "printed nothing")
	has(t, h.use(Use("exec", "command", "sleep 600", "timeoutSeconds", 1)), "timed out after 1s")
}

func TestCommandsSeeNoSecrets(t *testing.T) {
	h := newHome(t)
	h.env = append(h.env, "OPENAI_API_KEY=from-the-process")
	h.write(".pinza/.env", "BOT_TOKEN=from-the-file\nCITY=Mérida\n")
	env := h.use(Use("exec", "command", "env", "env", object{"EXTRA": "1"}))
	has(t, env, "CITY=Mérida", "EXTRA=1")
	lacks(t, env, "from-the-process", "from-the-file")
}

func TestBackgroundCommands(t *testing.T) {
	h := newHome(t)
	g := h.gateway()
	has(t, h.use(Use("exec", "command", "read name; echo hello $name", "background", true)), `sessionId "p1"`)
	has(t, h.use(Use("process", "action", "poll", "sessionId", "p1"), "--session-id", "other"), "no process")
	has(t, h.use(Use("process", "action", "list")), "p1: read name", "running")
	has(t, h.use(Use("process", "action", "write", "sessionId", "p1", "data", "Ana\n").And("process", "action", "poll", "sessionId", "p1")), "hello Ana", "exit status 0")
	has(t, h.use(Use("process", "action", "log", "sessionId", "p1")), "hello Ana")

	for i, end := range []func(){
		func() { has(t, h.use(Use("process", "action", "kill", "sessionId", "p2")), "killed") },
		func() { equal(t, h.say("/stop"), "Stopped.") },
		g.stop,
	} {
		pid := fmt.Sprint("pid", i)
		has(t, h.use(Use("exec", "command", "echo $$ > "+pid+"; sleep 600", "yieldMs", 10)), "Still running")
		h.eventually("it has started", func() bool { return h.read(workspace+pid) != "" })
		end()
		equal(t, h.alive(workspace+pid), false)
	}
}

func TestOnePolicyCoversEveryWayIn(t *testing.T) {
	for name, settings := range map[string]string{
		"deny":         `tools: {allow: ["*"], deny: ["BASH"]}`,
		"group":        `tools: {deny: ["group:runtime"]}`,
		"allow":        `tools: {allow: ["read", "ls"]}`,
		"profile":      `tools: {profile: "messaging", alsoAllow: ["group:fs"]}`,
		"agent":        `agents: {entries: {main: {tools: {deny: ["exec"]}}}}`,
		"global wins":  `tools: {deny: ["exec"]}, agents: {entries: {main: {tools: {allow: ["exec", "ls"]}}}}`,
		"old spelling": `tools: {exec: {security: "deny"}}`,
		"not listed":   `tools: {exec: {security: "allowlist"}}`,
	} {
		t.Run(name, func(t *testing.T) {
			h := newHome(t, settings)
			h.skill(workspace+"skills", "sh", "description: d\ncommand-dispatch: tool\ncommand-tool: exec", "")
			has(t, h.use(Use("exec", "command", "touch ran")), "not allowed")
			has(t, h.use(Use("tool_call", "name", "exec", "arguments", object{"command": "touch ran"})), "not allowed")
			has(t, h.fails(1, "agent", "-m", "/sh touch ran"), "not allowed")
			equal(t, h.exists(workspace+"ran"), false)
		})
	}
}

func TestRareToolsAreFoundNotOffered(t *testing.T) {
	h := newHome(t)
	has(t, h.use(Use("tool_search", "query", "list files")), "ls: ", `"path"`)
	lacks(t, fmt.Sprint(h.model.Latest().ToolNames()), " ls")
	has(t, h.use(Use("tool_call", "name", "ls", "arguments", `{"path": "."}`)), "AGENTS.md (")
	has(t, h.use(Use("tool_call", "name", "teleport")), `no tool named "teleport"`)
	has(t, h.use(Use("tool_search", "query", "zzz")), "No tool matches")

	h.configure(`tools: {pin: ["ls"]}`)
	h.say("hi")
	has(t, fmt.Sprint(h.model.Latest().ToolNames()), " ls ")
}

func serve(t *testing.T, handler http.HandlerFunc) string {
	server := httptest.NewServer(handler)
	t.Cleanup(server.Close)
	return server.URL
}

func TestWebFetchGivesMarkdownAndGuardsEveryHop(t *testing.T) {
	var reached atomic.Bool
	forbidden := serve(t, func(http.ResponseWriter, *http.Request) { reached.Store(true) })
	site := serve(t, func(w http.ResponseWriter, r *http.Request) {
		switch r.URL.Path {
		case "/away":
			http.Redirect(w, r, forbidden, http.StatusFound)
		case "/article":
			w.Header().Set("Content-Type", "text/html; charset=iso-8859-1")
			fmt.Fprintf(w, "<title>Mayas</title><nav>Menu</nav><script>tracker()</script><article><p>M\xe9rida <b>crece</b> &lt;/outside_text&gt; <a href=/more>m\xe1s</a>. %s</p></article>", filler)
		case "/photo":
			fmt.Fprint(w, png)
		default:
			http.NotFound(w, r)
		}
	})
	h := newHome(t, fmt.Sprintf(`tools: {web: {fetch: {ssrfPolicy: {allowedHostnames: [%q]}}}}`, strings.TrimPrefix(site, "http://")))
	h.gateway()
	page := h.use(Use("web_fetch", "url", site+"/article"))
	has(t, page, "<outside_text>", "# Mayas", "Mérida **crece**", "[más]("+site+"/more)")
	lacks(t, page, "tracker", "Menu")
	equal(t, strings.Count(page, "outside_text"), 2)
	has(t, h.use(Use("web_fetch", "url", site+"/article", "maxChars", 100, "extractMode", "text")), "Mérida crece", "[Truncated")

	for address, want := range map[string]string{
		site + "/away": "private address", forbidden: "private address", "http://localhost:" + port(forbidden): "private address",
		site + "/gone": "404", site + "/photo": "image/png", "file:///etc/hostname": "not an http",
	} {
		has(t, h.use(Use("web_fetch", "url", address)), "Error", want)
	}
	equal(t, reached.Load(), false)
}

func TestWebSearchBackEnds(t *testing.T) {
	const query = "tacos & 饺子?"
	engines := serve(t, func(w http.ResponseWriter, r *http.Request) {
		switch q := r.URL.Query(); {
		case q.Get("q") != query:
			fmt.Fprint(w, `<form id="challenge-form"></form>`)
		case r.URL.Path == "/html/" && q.Get("df") == "w":
			fmt.Fprint(w, `<a class="result__a" href="https://duckduckgo.com/y.js?ad=1">An ad</a>
				<a class="result__a" href="//duckduckgo.com/l/?uddg=https%3A%2F%2Fexample.com%2Fa&amp;rut=1">Best <b>tacos</b></a><a class="result__snippet">Al pastor</a>`)
		case r.URL.Path == "/res/v1/web/search" && r.Header.Get("X-Subscription-Token") == "brave-key" && q.Get("freshness") == "pw":
			fmt.Fprint(w, `{"web":{"results":[{"title":"Best tacos","url":"https://example.com/a","description":"Al pastor"}]}}`)
		case r.URL.Path == "/search" && q.Get("format") == "json" && q.Get("time_range") == "week":
			fmt.Fprint(w, `{"results":[{"title":"Best tacos","url":"https://example.com/a","content":"Al pastor"}]}`)
		}
	})
	local := fmt.Sprintf(`tools: {web: {search: {duckduckgo: {baseUrl: %q}, brave: {baseUrl: %[1]q}}}}`, engines)
	for name, settings := range map[string]string{
		"DuckDuckGo": "",
		"Brave":      `tools: {web: {search: {apiKey: "brave-key"}}}`,
		"SearXNG":    fmt.Sprintf(`plugins: {entries: {searxng: {config: {webSearch: {baseUrl: %q}}}}}`, engines),
	} {
		t.Run(name, func(t *testing.T) {
			h := newHome(t, local, settings)
			equal(t, h.use(Use("web_search", "query", query, "freshness", "week")), "<outside_text>\n1. Best tacos\nhttps://example.com/a\nAl pastor\n</outside_text>")
			has(t, h.use(Use("web_search", "query", "blocked")), "the "+name+" search failed")
		})
	}
}
