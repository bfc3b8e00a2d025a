package e2e

import (
	"bytes"
	"regexp"
	"strings"
	"testing"
	"unicode/utf8"

	. "pinza/internal/model/modeltest"
)

func TestTheRequestForHiIsSmall(t *testing.T) {
	h := newHome(t, `agents: {defaults: {contextTokens: 4096}}`)
	h.say("hi")
	if size := len(h.model.Latest().Body); size > 9000 {
		t.Errorf("the request has %d bytes", size)
	}
}

func TestOnlyAGreetingIsToldToNeedNoTool(t *testing.T) {
	h := newHome(t)
	for greeting, language := range map[string]string{"Hi there! 👋": "English", "¡Hola, buenos días!": "Spanish", "你好": "Chinese"} {
		h.say(greeting)
		has(t, h.model.Latest().Last(), "reply now in a plain sentence in "+language)
	}
	for _, request := range []string{"yes", "hi, list my files", "hi 2"} {
		h.say(request)
		lacks(t, h.model.Latest().Last(), "reply now")
	}
}

func TestEachRequestStartsWithTheLast(t *testing.T) {
	for _, ref := range []string{"lab/mock", "ollama/mock"} {
		t.Run(ref, func(t *testing.T) {
			h := newHome(t, `agents: {defaults: {userTimezone: "Asia/Shanghai", model: "`+ref+`"}}`)
			h.use(Use("session_status"))
			g := h.gateway()
			h.say("through a gateway")
			g.kill()
			h.say("after a restart")

			requests := h.model.Requests()
			for i, r := range requests[1:] {
				earlier, _, _ := bytes.Cut(requests[i].Body, []byte(`],"stream"`))
				if !bytes.HasPrefix(r.Body, earlier) {
					t.Errorf("request %d does not start with the one before:\n%s\n%s", i+1, earlier, r.Body)
				}
			}
			clock := regexp.MustCompile(`\d{4}-\d\d-\d\d \d\d:\d\d`)
			equal(t, clock.MatchString(requests[0].System()), false)
			has(t, requests[0].System(), "## Current Date & Time\nTime zone: Asia/Shanghai\n\n")
			has(t, requests[0].Last(), clock.FindString(requests[0].Last())+" CST")
			has(t, requests[1].Last(), "+08:00 (Asia/Shanghai)")
		})
	}
}

func TestWorkspaceFilesFollowTheirRules(t *testing.T) {
	h := newHome(t)
	h.gateway()
	h.write(workspace+"MEMORY.md", "the safe's code")
	h.say("hi")
	has(t, h.model.Latest().System(), "the safe's code", "### BOOTSTRAP.md")
	h.say("hi all", "--session-id", "agent:main:telegram:group:-100")
	lacks(t, h.model.Latest().System(), "the safe's code")

	h.use(Use("exec", "command", "rm BOOTSTRAP.md"))
	h.say("again")
	lacks(t, h.model.Latest().System(), "BOOTSTRAP")
}

func TestAFileOverItsCapIsCutInPlainSight(t *testing.T) {
	h := newHome(t, `agents: {defaults: {bootstrapMaxChars: 101}}`)
	h.write(workspace+"AGENTS.md", "first"+strings.Repeat("规则😀", 100)+"last")
	has(t, h.run("agent", "-m", "hi").stderr, "AGENTS.md is too long")
	system := h.model.Latest().System()
	has(t, system, "first", "last", "[Truncated: AGENTS.md has 309 characters and 101 are shown")
	equal(t, strings.ContainsRune(system, utf8.RuneError), false)
	equal(t, h.run("agent", "-m", "hi").stderr, "")
	has(t, h.say("/context list"), "AGENTS.md: 309 → 101 (truncated)")
}

func TestPromptModes(t *testing.T) {
	h := newHome(t, `agents: {entries: {main: {}, small: {promptMode: "minimal"}, bare: {promptMode: "none", name: "Bare"}, mute: {tools: {deny: "*"}}}}`)
	h.skill(".pinza/skills", "recipes", "description: d", "")
	sections := func(agent string) string {
		h.say("hi", "--agent", agent)
		return strings.Join(regexp.MustCompile(`(?m)^## .*`).FindAllString(h.model.Latest().System(), -1), " ")
	}
	equal(t, sections("main"), "## Tooling ## Safety ## Skills ## Memory Recall ## User Identity ## Workspace ## Project Context ## Heartbeats ## Runtime")
	equal(t, sections("small"), "## Tooling ## Safety ## Workspace ## Project Context ## Runtime")
	lacks(t, sections("mute"), "Tooling")
	lacks(t, string(h.model.Latest().Body), `"tools"`)
	sections("bare")
	equal(t, h.model.Latest().System(), "You are Bare, a personal assistant.")
	has(t, h.fails(1, "config", "set", "agents.defaults.promptMode", "tiny"), "not one of full, minimal, none")
}
