package e2e

import (
	"fmt"
	"strings"
	"testing"

	. "pinza/internal/model/modeltest"
)

const smallWindow = `agents: {defaults: {contextTokens: 4000}}`

var filler = strings.Repeat("some words to fill the window with ", 50)

func summarising(r Request) bool { return strings.Contains(r.System(), "You keep notes") }

func TestStandingRulesOutliveTheirSummary(t *testing.T) {
	h := newHome(t, smallWindow)
	h.model.Script(func(r Request) Reply {
		if summarising(r) {
			return Say("They chatted.")
		}
		return Reply{Chunks: []string{"noted"}, NoUsage: true} // so it goes by the estimate
	})
	rules := []string{"Delete nothing until I approve.", "No borres ningún correo.", "未经我同意不要发送邮件。"}
	h.say("Look at my inbox. " + strings.Join(rules, " "))
	g := h.gateway()
	for i := range 20 {
		h.say(fmt.Sprint(i, filler))
	}
	g.stop()
	h.say("after a restart")

	last := h.model.Latest()
	has(t, string(last.Messages[1].Content), append(rules, "They chatted.")...)
	equal(t, last.Has("Look at my inbox"), false)
	for _, r := range h.model.Requests() {
		if len(r.Body) > 4000*4 {
			t.Errorf("a request has %d bytes", len(r.Body))
		}
	}
	has(t, h.say("/usage"), "(estimated)")
	has(t, h.ok("sessions", "show", "main"), "Look at my inbox")
}

func TestCompactionFollowsTheServersCount(t *testing.T) {
	h := newHome(t, smallWindow)
	h.model.Then(Reply{Chunks: []string{"ok"}, Input: 3900}, Say("the summary"), Say("answer"))
	h.say("short, but not to this tokenizer")
	equal(t, h.say("next"), "answer")
	has(t, h.model.Latest().Last(), "the summary", "next")
}

func TestAFullPromptDoesNotSummariseEveryTurn(t *testing.T) {
	h := newHome(t, smallWindow)
	h.write(workspace+"AGENTS.md", strings.Repeat("word ", 1700))
	for range 3 {
		equal(t, h.turn("go").ModelCalls, 1)
	}
}

func TestACutInsideATurnKeepsCallsWithResults(t *testing.T) {
	h := newHome(t, smallWindow)
	steps := 0
	h.model.Script(func(r Request) Reply {
		if summarising(r) {
			return Say("progress so far")
		} else if steps++; steps > 12 {
			return Say("finished")
		}
		return Use("exec", "command", fmt.Sprint("seq ", 200+steps)).And("exec", "command", fmt.Sprint("seq ", 300+steps))
	})
	equal(t, h.say("count the sheep"), "finished") // the server checks every request's pairs
	has(t, string(h.model.Latest().Messages[1].Content), "progress so far", "count the sheep")
}

func TestAFailedSummaryLosesNoHistory(t *testing.T) {
	for name, failure := range map[string]Reply{"refused": Refuse(400, "no"), "empty": {}} {
		t.Run(name, func(t *testing.T) {
			h := newHome(t, smallWindow)
			h.model.Script(func(r Request) Reply {
				if summarising(r) {
					return failure
				}
				return Say("ok")
			})
			h.say("the very first message")
			has(t, h.fails(1, "agent", "-m", "/compact"), "could not summarise")
			var r result
			for i := 0; r.code == 0 && i < 20; i++ {
				if r = h.run("agent", "-m", filler); r.code == 0 && !h.model.Latest().Has("the very first message") {
					t.Fatal("history was dropped")
				}
			}
			has(t, r.stderr, "could not summarise", "/new")
			h.say("/new")
			equal(t, h.say("fresh"), "ok")
		})
	}
}

func TestASmallSummariserWorksInPieces(t *testing.T) {
	h := newHome(t, `agents: {defaults: {compaction: {model: "lab/tiny"}}}`)
	var seen strings.Builder
	h.model.Script(func(r Request) Reply {
		switch {
		case r.Model != "tiny":
			return Say("ok")
		case len(r.Body) > 3000:
			return Refuse(400, "request exceeds the available context size")
		}
		seen.WriteString(r.Last())
		return Say("running notes")
	})
	for i := range 5 {
		h.say(fmt.Sprint("topic", i, " ", filler))
	}
	has(t, h.say("/compact keep the topics"), "Summarised")
	has(t, h.model.Latest().System(), "keep the topics")
	has(t, seen.String(), "topic0", "topic4", "running notes")
	h.say("next")
	equal(t, len(h.model.Latest().Messages), 2)
}

func TestAnOverflowErrorCompactsAndRetries(t *testing.T) {
	h := newHome(t)
	h.say(filler)
	h.model.Then(Refuse(400, "This model's maximum context length is 2048 tokens"), Say("a summary"), Say("fits now"))
	equal(t, h.say("more"), "fits now")
}

func TestWhatCannotFitIsSaidAndForgotten(t *testing.T) {
	h := newHome(t, `agents: {defaults: {model: "ollama/mock"}}`)
	h.say(strings.Repeat("word ", 7000))
	sent := h.model.Latest()
	equal(t, sent.Options.NumCtx, 16384)
	has(t, string(sent.Body), `"truncate":false`)

	has(t, h.fails(1, "agent", "-m", strings.Repeat("word ", 20_000)), "does not fit", "contextWindow")
	equal(t, len(h.model.Requests()), 1)
	equal(t, h.say("short"), "ok")
	equal(t, len(h.model.Latest().Messages), 4)
}
