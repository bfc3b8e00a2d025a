package e2e

import (
	"fmt"
	"strings"
	"sync/atomic"
	"testing"

	. "pinza/internal/model/modeltest"
)

const fiveMembers = `council: {members: ["lab/m-1", "lab/m-2", "lab/m-3", "lab/m-4", "lab/m-5"], chair: "lab/chair-1"},
	tools: {web: {fetch: {ssrfPolicy: {allowedHostnames: ["127.0.0.1"]}}}}`

func phaseOf(r Request) string {
	for words, phase := range map[string]string{"Do not answer yet": "doubts", "Review these answers": "review", "You are the chair": "synthesis"} {
		if r.Has(words) {
			return phase
		}
	}
	return "answer"
}

func (h *home) inPhase(phase string) []Request {
	return h.requestsOf(func(r Request) bool { return phaseOf(r) == phase })
}

// memberSays is a member who does its part, and signs it.
func memberSays(r Request) Reply {
	if phaseOf(r) == "doubts" {
		return Say("Assumptions:\n- It is for a home.\n\n1. What is the budget?\n2. Is it " + map[bool]string{true: "loud", false: "on all day"}[r.Model == "m-1"] + "?")
	}
	return Say(fmt.Sprintf("As Claude, and %s: my %s, number %s.", r.Model, phaseOf(r), r.Model[len(r.Model)-1:]))
}

func TestACouncilInEachModeAsksWaitsAndSurvivesAKill(t *testing.T) {
	for mode, asked := range map[string]string{"deliberate": "Dissent", "research": "reports conflict", "brainstorm": "Group the ideas"} {
		t.Run(mode, func(t *testing.T) {
			page, _ := countingServer(t)
			h := newChatHome(t, "", fiveMembers)
			var killed atomic.Bool
			h.model.Script(func(r Request) Reply {
				switch phase := phaseOf(r); {
				case r.Model == "m-5" && phase == "answer":
					return Refuse(400, "no")
				case phase == "review" && !killed.Load():
					return Hang()
				case phase == "answer" && len(r.Tools) > 0 && !r.AfterTool():
					return Use("web_fetch", "url", page+"/opened").And("exec", "command", "touch ran")
				case phase == "synthesis":
					return Say("Conclusion. See " + page + "/opened and [a page](https://example.invalid/invented).")
				}
				return memberSays(r)
			})
			g := h.gateway()
			questions := h.ask(letter{From: ownerID, Text: "/council " + mode + " Which server?"}).Text
			has(t, questions, "1. What is the budget?", "2. Is it on all day?", "3. Is it loud?", "It is for a home.")
			equal(t, strings.Count(questions, "budget"), 1)
			g.stop()

			g = h.gateway()
			h.bot.Write(letter{From: ownerID, Text: "300 euros"})
			h.eventually("the reviews are asked for", func() bool { return len(h.inPhase("review")) == 4 })
			answers := len(h.inPhase("answer"))
			g.kill()
			killed.Store(true)
			h.gateway()
			conclusion := h.await(ownerID, 2)[1].Text
			has(t, conclusion, "Conclusion.", "Absent: lab/m-5 (bad_request)", "chaired by lab/chair-1", "tokens")
			equal(t, fmt.Sprint(len(h.inPhase("doubts")), len(h.inPhase("answer"))), fmt.Sprint(5, answers))
			has(t, string(h.inPhase("answer")[0].Body), "300 euros")

			for _, r := range h.inPhase("review") {
				equal(t, strings.Count(r.Last(), "my answer"), 3)
				lacks(t, r.Last(), "number "+r.Model[2:], "m-", "Claude")
			}
			synthesis := h.inPhase("synthesis")[0].Last()
			has(t, synthesis, asked, "my answer, number 1", "my review, number 4")
			lacks(t, synthesis, "m-1", "m-4")
			if mode == "research" {
				has(t, conclusion, page+"/opened and a page [unverified].", "Pages that were opened")
				equal(t, h.exists(workspace+"ran"), false)
			}
			var list struct{ Councils []struct{ ID string } }
			h.json(&list, "council", "list")
			has(t, h.ok("council", "show", list.Councils[0].ID), "(lab/m-2)", "my review, number 2", "300 euros")
		})
	}
}

func TestACouncilFromTheShellAndAsATool(t *testing.T) {
	h := newHome(t, fiveMembers, `council: {quorum: 4}`)
	var down atomic.Bool
	h.model.Script(func(r Request) Reply {
		switch {
		case r.Model == "mock":
			return Use("council", "question", "Tea?", "noQuestions", true)
		case r.Model == "chair-1", down.Load() && r.Model > "m-3":
			return Refuse(400, "no")
		}
		return memberSays(r)
	})
	h.gateway()
	var report struct {
		ID, Synthesis, Chair string
		Questions, Absent    []string
	}
	h.json(&report, "council", "Which server?")
	equal(t, fmt.Sprint(len(report.Questions), report.Synthesis), "3")
	down.Store(true)
	has(t, h.fails(1, "council", "answer", report.ID, "300 euros"), "no quorum: 3 of the 4", "lab/m-4", "lab/m-5")
	down.Store(false)
	report.Questions = nil
	h.json(&report, "council", "resume", report.ID)
	has(t, report.Synthesis, "my synthesis")
	equal(t, fmt.Sprint(report.Chair, report.Absent, report.Questions, len(h.inPhase("answer"))), "lab/m-1[lab/chair-1] [] 7")

	has(t, h.ok("council", "--no-questions", "--mode", "brainstorm", "Names?"), "my synthesis", "Assumed:\n- It is for a home.")
	has(t, h.say("ask the council"), "my synthesis")
	has(t, h.fails(2, "council", "--mode", "duel", "x"), "--mode is one of")
	has(t, h.say("/council brainstorm\n¿Qué nombre?"), "el consejo pregunta")
	has(t, h.say("/council go"), "presidido por")
	has(t, h.model.Latest().Last(), "Question: ¿Qué nombre?", "Group the ideas")
	has(t, h.say("/council Coffee?"), "What is the budget?")
	has(t, h.say("/council cancel"), "cancelled")
	h.json(&report, "council", "Milk?")
	has(t, h.ok("council", "cancel", report.ID), "is cancelled")
	has(t, h.fails(1, "council", "cancel", report.ID), "is not waiting")
}

func TestASubAgentsCouncilHasOnlyItsCallersTools(t *testing.T) {
	h := newHome(t, fiveMembers, `agents: {entries: {main: {default: true, subagents: {allowAgents: ["helper"]}, tools: {deny: ["web_fetch"]}}, helper: {}}}`)
	h.model.Script(func(r Request) Reply {
		switch {
		case r.Model != "mock":
			return memberSays(r)
		case isTask(r):
			return Use("council", "question", "Tea?", "mode", "research")
		case r.AfterTool():
			return Say(r.Last())
		}
		return Use("sessions_spawn", "agentId", "helper", "task", "ask", "wait", true)
	})
	has(t, h.say("go"), "my synthesis")
	for _, r := range h.requestsOf(func(r Request) bool { return r.Has("Research it") }) {
		equal(t, strings.Join(r.ToolNames(), " "), "web_search")
	}
}
