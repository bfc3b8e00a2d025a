package e2e

import (
	"fmt"
	"os"
	"strings"
	"testing"
)

func TestSetChangesOnlyItsValue(t *testing.T) {
	const before = "\ufeff// mine\r\n{\r\n\tgateway: { port: 1234 /* keep */, auth: { token: '${TOKEN}' } },\r\n\tfuture: [1, 2,], // unknown\r\n}\r\n"
	h := bareHome(t)
	h.env = append(h.env, "TOKEN=the-real-secret")
	h.write("dotfiles/pinza.json", before)
	must(t, os.Chmod(h.path("dotfiles/pinza.json"), 0o640))
	must(t, os.Mkdir(h.path(".pinza"), 0o700))
	must(t, os.Symlink(h.path("dotfiles/pinza.json"), h.path(".pinza/pinza.json")))

	equal(t, h.run("config", "set", "gateway.port", "4321"), result{})
	after := strings.Replace(before, "1234", "4321", 1)
	equal(t, h.read("dotfiles/pinza.json"), after)
	info, err := os.Stat(h.path("dotfiles/pinza.json"))
	must(t, err)
	equal(t, info.Mode().Perm(), 0o640)

	h.ok("config", "set", "language", "es")
	equal(t, h.read("dotfiles/pinza.json"), strings.Replace(after, "unknown\r\n", "unknown\r\n\tlanguage: \"es\",\r\n", 1))
	h.ok("config", "unset", "language")
	equal(t, h.read("dotfiles/pinza.json"), after)
	has(t, h.run("config", "unset", "language").stderr, "language is not in", "nothing was changed")
	has(t, h.fails(1, "config", "set", "budget.dailyUsd", "Infinity"), "Infinity is not a finite number")

	equal(t, h.ok("config", "get", "gateway.auth.token"), "the-real-secret")
	equal(t, h.ok("config", "get", "gateway.auth", "--raw", "--json"), `{"token":"${TOKEN}"}`)
	has(t, h.fails(1, "config", "get", "nope"), "not set")
	has(t, h.fails(1, "config", "set", "gateway.port", "http"), "pinza.json:3: gateway.port: expected a number", "Nothing was changed")
	has(t, h.run("config", "set", "gateway.PORT", "-1").stderr, "did you mean port?")
}

func TestSetFollowsIncludes(t *testing.T) {
	h := newHome(t, `language: "es"`)
	main := h.read(".pinza/pinza.json")
	h.ok("config", "set", "language", `"zh"`, "--json")
	h.ok("config", "set", `agents.defaults.models["ollama/qwen3.5:9b"].alias`, "q")
	equal(t, h.read(".pinza/part1.json"), `{language: "zh"}`)
	equal(t, h.read(".pinza/pinza.json"), main)
	has(t, h.say("/model q"), "ollama/qwen3.5:9b")
}

func TestAnUnparseableConfigIsNeverSavedOver(t *testing.T) {
	const broken = "{\n  language: 'es',\n  gateway: { port 1 }\n}"
	h := bareHome(t)
	h.write(".pinza/pinza.json", broken)
	for _, args := range [][]string{{"config", "set", "language", "en"}, {"config", "validate"}, {"agent", "-m", "hi"}, {"gateway", "--port", "0"}} {
		has(t, h.fails(1, args...), "pinza.json:3: expected a colon")
	}
	equal(t, h.read(".pinza/pinza.json"), broken)
}

func TestTheGatewayReloadsAndKeepsTheLastGoodConfig(t *testing.T) {
	h := newHome(t)
	g := h.gateway()
	h.ok("config", "set", "agents.defaults.model", "lab/second")
	g.post(from("ana", "hi"))
	equal(t, h.model.Latest().Model, "second")

	for edit, fault := range map[string]string{"{ half typed": "pinza.json:1", "": "no token", `{$include: "part0.json", language: 5}`: "not one of en"} {
		h.write(".pinza/pinza.json", edit)
		h.eventually("it is noticed unasked", func() bool { return strings.Contains(g.stderr.String(), fault) })
		equal(t, g.post(from("ana", "hi")).text(), "ok")
		has(t, h.ok("status"), "last good", fault)
	}

	h.write(".pinza/pinza.json", "{ still broken")
	g.kill()
	g = h.gateway()
	equal(t, g.post(from("ana", "hi")).text(), "ok")
	equal(t, h.model.Latest().Model, "second")

	h.configure(`retiredKey: true, gateway: {auth: {token: "a-new-token"}}`)
	equal(t, g.post(from("ana", "hi")).status, 401)
	equal(t, g.post(from("ana", "hi"), "Authorization", "Bearer a-new-token").text(), "ok")
	lacks(t, h.ok("status"), "last good")
	g.stop() // so that all of its log has been read
	equal(t, strings.Count(g.stderr.String(), "retiredKey has no effect"), 1)
}

func TestAgentsInBothSpellings(t *testing.T) {
	for name, agents := range map[string]string{
		"entries": `defaults: {systemAgent: {agentId: "home"}}, entries: {work: {model: "ollama/w", tools: {exec: {timeoutSeconds: 5}}, workspace: "~/office"}, home: {}}`,
		"list":    `list: [{id: "work", model: {primary: "ollama/w"}, tools: {exec: {timeoutSec: 5}}, workspace: "~/office"}, {id: "home", default: true}]`,
	} {
		t.Run(name, func(t *testing.T) {
			h := newHome(t, "agents: {"+agents+"}", `models: {providers: {lab: {api: "openai"}}}`)
			equal(t, h.run("config", "validate").stderr, "")
			equal(t, h.ok("config", "get", "agents.entries.work.tools.exec.timeoutSeconds"), "5")
			h.say("for the default one")
			has(t, h.model.Latest().System(), h.path(".pinza/workspace-home"), "model=lab/mock")
			h.say("for work", "--agent", "work")
			has(t, h.model.Latest().System(), h.path("office"), "model=ollama/w")
			equal(t, len(h.model.Latest().Messages), 2)
			has(t, h.fails(1, "agent", "-m", "hi", "--agent", "nope"), "home, work")
		})
	}
}

func TestSecretsComeFromAnywhere(t *testing.T) {
	h := newHome(t)
	h.env = append(h.env, "FROM_PROCESS=key-process")
	h.write(".pinza/.env", "export FROM_FILE = \"key-dotenv\" # note\r\nFROM_PROCESS=loses\r\n")
	h.write("vault.json", `{"a/b": {"key": "key-pointer"}}`)
	h.write("single", "key-single\n")
	h.write("bin/vault", "#!/bin/sh\ngrep -q '\"ids\":\\[\"lab\"\\]' && echo '{\"protocolVersion\":1,\"values\":{\"lab\":\"key-exec\"}}'")
	sources := fmt.Sprintf(`env: {vars: {INLINE: "key-inline"}}, secrets: {providers: {v: {source: "file", path: "~/vault.json"},
		s: {source: "file", path: "~/single", mode: "singleValue"}, x: {source: "exec", command: %q, passEnv: ["PATH"]}}}`, h.path("bin/vault"))
	for value, want := range map[string]string{
		`"${FROM_PROCESS}"`: "key-process", `"${FROM_FILE}"`: "key-dotenv", `"${INLINE}"`: "key-inline", `"$${LITERAL}"`: "${LITERAL}",
		`{source: "env", id: "FROM_FILE"}`:                 "key-dotenv",
		`{source: "file", provider: "v", id: "/a~1b/key"}`: "key-pointer",
		`{source: "file", provider: "s", id: "value"}`:     "key-single",
		`{source: "exec", provider: "x", id: "lab"}`:       "key-exec",
	} {
		h.configure(sources, "models: {providers: {lab: {apiKey: "+value+"}}}")
		h.say("hi")
		equal(t, h.model.Latest().Header.Get("Authorization"), "Bearer "+want)
	}
	h.configure(`models: {providers: {lab: {apiKey: "${UNSET}"}}}`)
	has(t, h.fails(1, "agent", "-m", "hi"), "UNSET is not set")
}

func TestOpenClawsSampleValidates(t *testing.T) {
	sample, err := os.ReadFile(shared(t, "openclaw/openclaw.json"))
	must(t, err)
	h := bareHome(t)
	h.write(".pinza/pinza.json", string(sample))
	r := h.run("config", "validate")
	equal(t, r.code, 0)
	equal(t, strings.Count(r.stderr, "update has no effect"), 1)
	equal(t, h.read(".pinza/pinza.json"), string(sample))
}
