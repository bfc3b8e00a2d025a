package e2e

import "testing"

func TestChatCommandsNeedNoModel(t *testing.T) {
	h := newHome(t, `tools: {deny: ["web_*"]}`)
	h.skill(".pinza/skills", "recipes", "description: d", "")
	for command, want := range map[string][]string{
		"/help":           {"/new", "/reset", "/stop", "/status", "/model", "/think", "/compact", "/usage", "/whoami", "/tools", "/skill", "/context"},
		"/STATUS":         {"lab/mock", "agent:main:main", "32768"},
		"／whoami":         {"owner", "cli"},
		"/tools":          {"- exec:", "tool_search:\n- ls"},
		"/skill":          {"/skill_creator"},
		"/model":          {"lab/mock"},
		"/compact":        {"nothing"},
		"/context list":   {"AGENTS.md: 120 → 120", "MEMORY.md: missing", "Skills: ", "Tool schemas: "},
		"/context detail": {"- recipes: ", "- exec: "},
	} {
		has(t, h.say(command), want...)
	}
	for command, want := range map[string]string{"/nope": "no command /nope", "/model nope": "provider/id", "/think hard": "off, minimal", "/skill nope": "no skill nope"} {
		has(t, h.fails(1, "agent", "-m", command), want)
	}
	equal(t, len(h.model.Requests()), 0)
	equal(t, h.say("/etc/hosts is what?"), "ok")
}

func TestNewStartsAfreshAndKeepsTheOld(t *testing.T) {
	h := newHome(t)
	for _, command := range []string{"/new", "/reset"} {
		h.say("remember pineapple")
		h.say(command)
		h.say("hi")
		equal(t, h.model.Latest().Has("pineapple"), false)
	}
	equal(t, h.count("SELECT count(*) FROM transcript WHERE text LIKE '%pineapple%'"), 2)
	h.say("/new ollama/other good morning")
	equal(t, h.model.Latest().Model, "other")
	has(t, h.model.Latest().Last(), "good morning")
	lacks(t, h.model.Latest().Last(), "/new", "ollama")
}

func TestModelAndThinkLastForTheSessionOrOneMessage(t *testing.T) {
	h := newHome(t, `agents: {defaults: {models: {"ollama/big:9b": {alias: "big", params: {temperature: 0.2}}}, modelPolicy: {allow: ["big", "lab/*"]}}}`)
	equal(t, h.say("/model BIG"), "Model: ollama/big:9b")
	equal(t, h.say("/think off"), "Thinking: off")
	h.say("hi")
	has(t, string(h.model.Latest().Body), `"model":"big:9b"`, `"think":false`, `"temperature":0.2`)

	h.say("/model lab/org/other just this once")
	equal(t, h.model.Latest().Model, "org/other")
	h.say("/think high just this once")
	has(t, string(h.model.Latest().Body), `"model":"big:9b"`, `"think":"high"`)
	h.say("elsewhere", "--session-id", "other")
	equal(t, h.model.Latest().Model, "mock")

	has(t, h.fails(1, "agent", "-m", "/model ollama/costly"), "modelPolicy.allow")
	equal(t, h.say("/model default"), "Model: lab/mock")
}

func TestPinzaSpeaksTheUsersLanguage(t *testing.T) {
	h := newHome(t)
	h.say("你好，今天天气怎么样？")
	equal(t, h.say("/new"), "已开始新对话。")
	h.say("hola, ¿cómo estás?")
	equal(t, h.say("/new"), "Conversación nueva.")
	h.configure(`language: "zh-CN"`)
	equal(t, h.say("/new"), "已开始新对话。")
}

func TestSessionsAreListedAndShown(t *testing.T) {
	h := newHome(t)
	h.say("first", "--session-id", "work")
	h.say("second")
	var list struct {
		Sessions []struct {
			Key     string
			Entries int
		}
	}
	h.json(&list, "sessions")
	equal(t, len(list.Sessions), 2)
	equal(t, list.Sessions[0].Key, "agent:main:main")
	equal(t, list.Sessions[1].Entries, 2)
	has(t, h.ok("sessions", "show", "work"), "first", "assistant: ok")
	has(t, h.fails(1, "sessions", "show", "nope"), "no session")
}
