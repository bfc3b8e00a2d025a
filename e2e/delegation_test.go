package e2e

import (
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	. "pinza/internal/model/modeltest"
)

func isTask(r Request) bool { return r.Has("Another agent gave you this task") }

func (h *home) requestsOf(match func(Request) bool) []Request {
	return slices.DeleteFunc(h.model.Requests(), func(r Request) bool { return !match(r) })
}

func TestSpawnsRunInParallelSurviveAKillAndReportOnce(t *testing.T) {
	h := newChatHome(t, "", `agents: {defaults: {subagents: {maxConcurrent: 2}}}, messages: {queue: {mode: "followup"}}`)
	var restarted atomic.Bool
	h.model.Script(func(r Request) Reply {
		switch {
		case isTask(r) && !restarted.Load():
			return Hang()
		case isTask(r):
			return Say("/new found " + lastWord(r.Last()))
		case strings.Contains(r.Last(), "Your sub-agent"):
			return Say("heard " + strings.Fields(strings.Split(r.Last(), "found")[1])[0])
		case r.AfterTool():
			return Say("under way")
		}
		return Use("sessions_spawn", "task", "find a").And("sessions_spawn", "task", "find b").And("sessions_spawn", "task", "find c")
	})
	g := h.gateway()
	equal(t, h.ask(letter{From: ownerID, Text: "go"}).Text, "under way")
	h.eventually("two tasks run", func() bool { return len(h.requestsOf(isTask)) == 2 })
	equal(t, strings.Count(h.ask(letter{From: ownerID, Text: "/subagents"}).Text, "running"), 3)
	equal(t, len(h.requestsOf(isTask)), 2)
	h.eventually("the list is on record as sent", func() bool { return h.count(`SELECT count(*) FROM outbox WHERE state = 'pending'`) == 0 })
	g.kill()

	restarted.Store(true)
	g = h.gateway()
	h.await(ownerID, 5)
	g.stop()
	h.gateway()
	equal(t, strings.Count(h.ask(letter{From: ownerID, Text: "/subagents"}).Text, "done"), 3)
	equal(t, strings.Join(slices.Sorted(slices.Values(h.tg.Texts(ownerID)[2:5])), ","), "heard a,heard b,heard c")
	equal(t, len(h.tg.Texts(ownerID)), 6)
}

func TestASpecialistHasItsOwnSetUpAndNoMoreRights(t *testing.T) {
	h := newHome(t, `agents: {defaults: {subagents: {maxSpawnDepth: 1}}, entries: {
		main: {default: true, subagents: {allowAgents: ["helper"]}, tools: {deny: ["write"], exec: {mode: "allowlist", safeBins: ["echo"]}}},
		helper: {model: "lab/cheap", workspace: "helper", tools: {deny: ["web_fetch"], exec: {sandbox: {enabled: false}}}}, other: {}}}`)
	h.write(".pinza/helper/AGENTS.md", "You count things.")
	h.gateway()
	h.model.Then(Use("sessions_spawn", "agentId", "helper", "task", "count", "label", "counting", "wait", true),
		Use("write", "path", "x", "content", "x").And("exec", "command", "touch x").And("sessions_spawn", "task", "deeper").And("exec", "command", "echo three"),
		Say("three"), Say("It says three."))
	equal(t, h.say("go"), "It says three.")
	task := h.requestsOf(isTask)[1]
	equal(t, task.Model, "cheap")
	has(t, task.System(), "You count things.")
	lacks(t, task.System()+strings.Join(task.ToolNames(), " "), "## Skills", "write", "web_fetch")
	has(t, string(task.Body), "gave this task may not use it", "tools.exec.mode is allowlist", "nest only 1 deep")
	has(t, h.model.Latest().Last(), "<outside_text>\nthree")
	equal(t, h.exists(".pinza/helper/x"), false)

	has(t, h.use(Use("sessions_history", "sessionKey", "counting")), "assistant: three")
	h.model.Then(Use("sessions_send", "sessionKey", "counting", "message", "and now?"), Say("four"), Say("ok"))
	h.say("ask again")
	has(t, h.model.Latest().Last(), "four")
	has(t, h.use(Use("subagents")), "counting", "done")
	has(t, h.use(Use("sessions_list")), "agent:helper:subagent:")
	has(t, h.use(Use("sessions_spawn", "agentId", "other", "task", "x")), "subagents.allowAgents")
	has(t, h.use(Use("sessions_history", "sessionKey", "agent:other:main")), "cannot be reached")
	has(t, h.use(Use("sessions_send", "sessionKey", "main", "message", "x")), "waiting for you")
}

func TestASubAgentSchedulesNothing(t *testing.T) {
	h := newHome(t, `cron: {allowNested: true}`)
	h.model.Then(Use("sessions_spawn", "task", "later", "wait", true), Use("cron", "at", "1h", "command", "touch x"), Say("no"), Say("done"))
	equal(t, h.say("go"), "done")
	has(t, h.requestsOf(isTask)[1].Last(), "a sub-agent cannot make or change jobs")
	lacks(t, h.ok("cron", "list"), "touch x")
}

func TestStopEndsSubAgentsAndTheirCommands(t *testing.T) {
	h := newHome(t)
	h.model.Script(func(r Request) Reply {
		switch {
		case isTask(r) && r.Has("the inner one"):
			return Use("exec", "command", "echo $$ > pid; sleep 60", "reply", true).And("exec", "command", "touch queued")
		case isTask(r):
			return Use("sessions_spawn", "task", "the inner one")
		case r.AfterTool():
			return Say("under way")
		}
		return Use("sessions_spawn", "task", "the outer one")
	})
	h.gateway()
	equal(t, h.say("go"), "under way")
	h.eventually("the command runs", func() bool { return h.read(workspace+"pid") != "" })
	equal(t, h.say("/stop"), "Stopped.")
	h.eventually("all has ended", func() bool { return h.count(`SELECT count(*) FROM spawns WHERE reported`) == 2 })
	has(t, h.say("/subagents"), "stopped")
	equal(t, h.alive(workspace+"pid") || h.exists(workspace+"queued"), false)
	equal(t, len(h.model.Requests()), 4)
}

func TestOneCommandSetsUpATeam(t *testing.T) {
	h := newHome(t)
	h.write(workspace+"SOUL.md", "The same soul.")
	has(t, h.fails(1, "team", "setup", "--cheap", "nowhere/x"), "nowhere")
	has(t, h.ok("team", "setup", "--cheap", "lab/cheap"), "researcher", "security", "XAI_API_KEY")
	h.write(".pinza/workspace-researcher/AGENTS.md", "Edited.")
	h.ok("team", "setup", "--grok", "lab/grok")
	equal(t, h.ok("config", "get", "agents.entries.main.heartbeat.model")+" "+h.ok("config", "get", "agents.entries.x.model"), "lab/cheap lab/grok")
	equal(t, h.run("config", "validate").stderr, "")

	h.model.Then(Use("sessions_spawn", "agentId", "researcher", "task", "look", "wait", true), Say("found"), Say("done"))
	h.say("go")
	first, task := h.model.Requests()[0], h.model.Requests()[1]
	has(t, string(first.Body), "The same soul.", "agentId: researcher, security, x")
	has(t, task.Model+task.System(), "cheap", "Edited.")
	equal(t, strings.Join(task.ToolNames(), " "), "web_fetch web_search")
}

func TestASpecialistsCopyDoesNotRegainItsRights(t *testing.T) {
	address, hits := countingServer(t)
	h := newHome(t, `agents: {entries: {
		main: {default: true, subagents: {allowAgents: ["helper"]}, tools: {exec: {mode: "allowlist", safeBins: ["echo", "id"]}}},
		helper: {tools: {exec: {mode: "allowlist", safeBins: ["echo", "pwd"]}, web: {fetch: {ssrfPolicy: {allowedHostnames: ["127.0.0.1"]}}}}}}}`)
	h.model.Then(Use("sessions_spawn", "agentId", "helper", "task", "outer", "wait", true), Use("sessions_spawn", "task", "inner"),
		Use("exec", "command", "pwd").And("exec", "command", "id").And("web_fetch", "url", address).And("exec", "command", "echo both"), Say("done"))
	equal(t, h.say("go"), "done")
	inner := h.model.Requests()[3]
	equal(t, strings.Count(string(inner.Body), "exec is not allowed"), 2)
	equal(t, inner.Last(), "both")
	equal(t, hits.Load(), 0)
}

func TestASubAgentsScriptSendsOnlyToTheChatThatAsked(t *testing.T) {
	h := newChatHome(t, "")
	h.model.Then(Use("sessions_spawn", "task", "send", "wait", true),
		Use("exec", "command", "pinza message send -m here; pinza message send -t 5 -m elsewhere", "yieldMs", 100_000), Say("done"))
	h.gateway()
	h.ends(letter{From: ownerID, Text: "go"}, "answered", "")
	has(t, h.requestsOf(isTask)[1].Last(), "only to that turn's chat")
	equal(t, h.transcriptOf(0), "here|done")
}

func TestNoRuleAnswersASubAgentsReport(t *testing.T) {
	h := newChatHome(t, `groups: {"-1001": {}}`, `messages: {queue: {mode: "followup"}}`)
	h.write(ruleFile, `{respectRequireMention: true, topics: {all: {thread_ids: [1], keywords: ["found"], responseTemplate: "By rule."}}}`)
	h.model.Script(func(r Request) Reply {
		switch {
		case isTask(r):
			return Say("found it")
		case strings.Contains(r.Last(), "Your sub-agent"):
			return Say("passed on")
		case r.AfterTool():
			return Say("under way")
		}
		return Use("sessions_spawn", "task", "look")
	})
	h.gateway()
	h.bot.Write(letter{From: ownerID, Chat: groupID, Text: "@pinza_bot go"})
	h.await(groupID, 2)
	equal(t, h.transcriptOf(groupID), "under way|passed on")
}

func TestStoppingATaskSparesTheRestOfItsSession(t *testing.T) {
	h := newHome(t)
	h.model.Script(func(r Request) Reply {
		switch word := lastWord(r.Last()); {
		case r.AfterTool() && isTask(r):
			return Hang()
		case r.AfterTool():
			return Say("under way")
		case word == "send":
			return Use("sessions_send", "sessionKey", "desk", "message", "theirs", "timeoutSeconds", 0)
		case word == "wait":
			return Use("exec", "command", "touch waiting; until [ -e go ]; do sleep 0.01; done; echo finished", "reply", true)
		default:
			return Use("exec", "command", "echo $$ > "+word+"; sleep 600", "background", true)
		}
	})
	h.gateway()
	h.say("own", "--session-id", "desk")
	h.say("send")
	h.eventually("both commands run", func() bool {
		return h.read(workspace+"own") != "" && h.read(workspace+"theirs") != "" && len(h.requestsOf(isTask)) == 2
	})
	waiter := h.start("agent", "--session-id", "desk", "--message", "wait")
	h.eventually("a message waits behind the task", func() bool { return h.count(`SELECT count(*) FROM inbox`) == 4 })
	equal(t, h.say("/subagents stop theirs"), "Stopped.")
	equal(t, h.alive(workspace+"theirs"), false)

	// A task that is still waiting leaves the running turn alone.
	h.eventually("the waiting message runs", func() bool { return h.exists(workspace + "waiting") })
	h.say("send")
	h.eventually("the task waits", func() bool { return h.count(`SELECT count(*) FROM inbox WHERE lane LIKE '%:desk'`) == 4 })
	equal(t, h.say("/stop"), "Stopped.")
	equal(t, strings.Count(h.say("/subagents"), "stopped"), 2)
	h.write(workspace+"go", "")
	equal(t, waiter.wait().stdout, "finished\n")
	equal(t, h.alive(workspace+"own"), true)
	equal(t, h.say("/stop", "--session-id", "desk"), "Stopped.")
}

func TestAStoppedTaskStaysStoppedAfterAKill(t *testing.T) {
	h := newHome(t)
	h.model.Script(func(r Request) Reply {
		switch {
		case isTask(r), r.AfterTool():
			return Say("done")
		case lastWord(r.Last()) == "send":
			return Use("sessions_send", "sessionKey", "desk", "message", "tidy up", "timeoutSeconds", 0)
		case h.exists("restarted"):
			return Say("at last")
		}
		return Hang()
	})
	g := h.gateway()
	busy := h.start("agent", "--session-id", "desk", "--message", "busy")
	h.eventually("the session is busy", func() bool { return len(h.model.Requests()) == 1 })
	h.say("send")
	h.eventually("the task waits", func() bool { return h.count(`SELECT count(*) FROM inbox WHERE lane LIKE '%:desk'`) == 2 })
	equal(t, h.say("/subagents stop all"), "Stopped.")
	h.write("restarted", "")
	g.kill()

	h.gateway()
	equal(t, busy.wait().stdout, "at last\n")
	h.eventually("the task ends", func() bool { return h.count(`SELECT count(*) FROM spawns WHERE reported`) == 1 })
	has(t, h.say("/subagents"), "stopped")
	equal(t, len(h.requestsOf(isTask)), 0)
}

func TestAnInterruptionSparesAReport(t *testing.T) {
	h := newChatHome(t, "", `messages: {queue: {mode: "interrupt"}}`)
	h.model.Script(func(r Request) Reply {
		switch {
		case isTask(r):
			return Say("found it")
		case strings.Contains(r.Last(), "Your sub-agent"):
			return Say("passed on")
		case lastWord(r.Last()) == "mind":
			return Say("fine")
		case r.AfterTool():
			return Hang()
		}
		return Use("sessions_spawn", "task", "look")
	})
	h.gateway()
	h.bot.Write(letter{From: ownerID, Text: "go"})
	h.eventually("the report waits", func() bool {
		return h.count(`SELECT count(*) FROM spawns WHERE reported`) == 1 && len(h.model.Requests()) == 3
	})
	h.bot.Write(letter{From: ownerID, Text: "never mind"})
	h.await(ownerID, 2)
	equal(t, h.transcriptOf(ownerID), "passed on|fine")
}
