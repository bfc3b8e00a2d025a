package e2e

import (
	"fmt"
	"strings"
	"sync"
	"testing"

	"pinza/internal/model/modeltest"
)

// pricedModel costs a cent for each thousand tokens out, and a tenth of that in.
const pricedModel = `models: {providers: {lab: {models: [{id: "mock", maxTokens: 1000, cost: {input: 1, output: 10, cacheRead: 0.1}}]}}}`

// atMidday keeps the day, by which spending is counted, from ending in mid-test.
var atMidday = fmt.Sprintf(`agents: {defaults: {userTimezone: %q}}`, middayZone())

// billAll has the model use as much as each request allows.
func (h *home) billAll() {
	h.model.Script(func(r modeltest.Request) modeltest.Reply {
		return modeltest.Reply{Chunks: []string{"from " + r.Path}, Input: len(r.Body) / 5, Output: r.MaxTokens}
	})
}

func TestEveryCallerStopsAtTheDailyCap(t *testing.T) {
	h := newChatHome(t, "", atMidday, pricedModel, `budget: {dailyUsd: 0.2}, council: {members: ["lab/mock", "lab/mock"]}`)
	h.billAll()
	g := h.gateway()
	job := h.addJob("--message", "Write the digest", "--no-deliver")
	h.runJob(job)
	h.say("hello")
	h.say("/compact")
	var callers sync.WaitGroup
	for i := range 50 {
		callers.Go(func() { g.post(from(fmt.Sprint("user", i), "hi")) })
	}
	callers.Wait()
	var usage struct{ Total struct{ CostUSD float64 } }
	if h.json(&usage, "usage"); usage.Total.CostUSD < 0.19 || usage.Total.CostUSD > 0.2 {
		t.Errorf("spent $%f", usage.Total.CostUSD)
	}
	equal(t, h.count(`SELECT count(DISTINCT purpose || job) FROM usage`), 3)

	g.stop()
	h.gateway()
	calls := len(h.model.Requests())
	has(t, h.fails(1, "agent", "--message", "more"), "Today's budget ($0.2)")
	equal(t, h.runJob(job).Status, "skipped")
	has(t, h.fails(1, "council", "--no-questions", "Tea?"), "budget")
	equal(t, h.runJob(h.addJob("--command", "echo free", "--no-deliver")).Output, "free")
	has(t, h.ask(letter{From: ownerID, Text: "/usage"}).Text+h.transcriptOf(ownerID), "By job:", job, "/ $0.2")
	equal(t, len(h.model.Requests()), calls)
	equal(t, strings.Count(h.transcriptOf(ownerID), "Over 80%"), 1)
	lacks(t, h.transcriptOf(ownerID), "no room") // they were told in the replies

	// With a free local model, that answers.
	h.reconfigure("", atMidday, pricedModel, `budget: {dailyUsd: 0.19}, agents: {defaults: {models: {"ollama/mock": {}}}}`,
		`council: {members: ["lab/mock", "ollama/mock"]}`)
	for range 2 {
		equal(t, h.say("more"), "from /api/chat")
	}
	has(t, h.ok("council", "--no-questions", "Tea?"), "spoke in place of: lab/mock (ollama/mock).")
	h.ask(letter{From: ownerID, Text: "/whoami"})
	equal(t, strings.Count(h.transcriptOf(ownerID), "ollama/mock answers until midnight"), 1)
}

func TestAJobAtTheCapTellsTheOwnerOnce(t *testing.T) {
	h := newChatHome(t, "", atMidday, `agents: {entries: {main: {default: true}, thrifty: {budget: {dailyTokens: 100}}}}`)
	job := h.addJob("--agent", "thrifty", "--message", "Write the digest")
	for range 2 {
		has(t, h.runJob(job).Reason, "budget")
	}
	equal(t, h.say("hi"), "ok")
	equal(t, h.count(`SELECT count(*) FROM outbox WHERE channel = 'telegram' AND text LIKE '%budget (thrifty: 100 tokens)%'`), 1)
	equal(t, len(h.model.Requests()), 1)
}

func TestACallThatACrashCutOffStaysSpent(t *testing.T) {
	h := newHome(t, atMidday, pricedModel, `budget: {dailyUsd: 0.02}`)
	h.model.Then(modeltest.Hang())
	p := h.start("agent", "--message", "hi")
	h.eventually("the model is called", func() bool { return len(h.model.Requests()) == 1 })
	p.kill()
	has(t, h.fails(1, "agent", "--message", "hi", "--session-id", "other"), "budget")
}

func TestUsageIsBrokenDown(t *testing.T) {
	h := newHome(t, atMidday, pricedModel)
	h.skill(workspace+"skills", "poems", "description: Poems.", "Rhyme.")
	h.model.Then(modeltest.Reply{Chunks: []string{"ok"}, Input: 10_000, Cached: 9000, Output: 100})
	h.say("/poems about rain")
	job := h.addJob("--message", "Write the digest", "--model", "lab/other")
	h.runJob(job)
	has(t, strings.Join(strings.Fields(h.ok("usage")), " "), "total 2 20000 18000 200 $0.0029 + unknown $0.0081", "agent main 2",
		"model lab/mock 1 10000 9000 100 $0.0029 $0.0081", "skill poems 1", "job "+job+" 1 10000 9000 100 unknown")
	has(t, h.ok("usage", "--json", "--days", "7"), `"costUsd":null,"unpricedCalls":1`)
	has(t, h.say("/usage"), "the cache saved $0.0081", "1 calls of unknown price")

	h.env = append(h.env, "OPENAI_API_KEY=unused")
	h.configure(`budget: {dailyUsd: 1}, agents: {defaults: {model: "openai/new"}}`)
	r := h.run("config", "validate")
	has(t, r.stdout+r.stderr, "openai/new has no cost")
}

func TestWithNoChatTheWarningIsShownInTheTerminal(t *testing.T) {
	h := newHome(t, atMidday, `budget: {dailyTokens: 100000}`)
	h.model.Then(modeltest.Reply{Chunks: []string{"ok"}, Input: 81_000})
	shown := h.run("agent", "--message", "one").stderr + h.run("agent", "--message", "/whoami").stderr
	has(t, shown, "Notice, from", "Over 80%")
}
