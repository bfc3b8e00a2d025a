package e2e

import (
	"crypto/rand"
	"fmt"
	"net/http"
	"net/http/httptest"
	"regexp"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	. "pinza/internal/model/modeltest"
)

// fresh asks in a session of its own, and returns the message as the model got it.
func (h *home) fresh(text string) string {
	h.Helper()
	h.model.Then(Say("ok"))
	h.say(text, "--session-id", rand.Text())
	return h.model.Latest().Last()
}

// does has the model answer a message with calls, and returns the last one's result.
func (h *home) does(text string, calls Reply) string {
	h.Helper()
	h.model.Then(calls, Say("done"))
	h.say(text, "--session-id", rand.Text())
	return h.model.Latest().Last()
}

// memoryScenes show each layer at work through chat alone. index is run
// where the background work would have been done by then.
func memoryScenes(h *home, index func()) {
	t := h.T
	h.does("I live in Lima", Use("memory_remember", "text", "I live in Lima"))
	h.does("I moved", Use("memory_fact", "entity", "user", "relation", "moved to", "value", "Quito"))
	h.does("note my dentist", Use("memory_remember", "text", "The dentist is Dr. Okafor"))
	h.does("note that", Use("memory_remember", "text", "My daughter is allergic to peanuts"))
	h.does("note these", Use("memory_fact", "entity", "Ana", "relation", "brother", "value", "Luis", "link", true).
		And("memory_fact", "entity", "Luis", "relation", "alias", "value", "Lucho").
		And("memory_fact", "entity", "Lucho", "relation", "works at", "value", "Acme").
		And("memory_fact", "entity", "Marta", "relation", "works at", "value", "Initech"))
	tuesday := time.Now().AddDate(0, 0, -1)
	for tuesday.Weekday() != time.Tuesday {
		tuesday = tuesday.AddDate(0, 0, -1)
	}
	h.does("two things", Use("memory_event", "text", "The boiler was repaired", "date", tuesday.Format(time.DateOnly)).
		And("memory_event", "text", "The roof leaked", "date", tuesday.AddDate(0, 0, -2).Format(time.DateOnly)))
	h.does("convert the scanned invoice", Use("exec", "command", "false scan.pdf").And("exec", "command", "true --ocr scan.pdf"))
	index()

	got := h.fresh("Where do I live?")
	has(t, got, "Quito")
	lacks(t, got, "Lima")
	id := regexp.MustCompile(`\((\w+), [^)]*\) The dentist`).FindStringSubmatch(h.fresh("Who is my dentist?"))[1]
	has(t, h.does("no, it changed", Use("memory_correct", "id", id, "text", "The dentist is Dr. Varga")), "Corrected")
	index()
	got = h.fresh("Who is my dentist?")
	has(t, got, "Varga")
	lacks(t, got, "Okafor")

	has(t, h.fresh("¿A qué alimento tiene alergia mi hija?"), "peanuts")
	has(t, h.fresh("我女儿对什么过敏？"), "peanuts")

	got = h.fresh("What happened last Tuesday?")
	has(t, got, "boiler")
	lacks(t, got, "roof")

	has(t, h.fresh("convert another scanned invoice"), "FAILED 1 of 1 times; do not suggest it again) convert the scanned invoice → false scan.pdf",
		"worked 1 of 1 times) convert the scanned invoice → true --ocr scan.pdf")
	h.does("again", Use("exec", "command", "true --ocr scan.pdf"))
	has(t, h.fresh("convert a scanned invoice"), "worked 2 of 2 times")

	got = h.fresh("Where does Ana's brother work?")
	has(t, got, "Ana brother Luis", "Lucho works at Acme")
	lacks(t, got, "Initech")

	for _, unrelated := range []string{"hi", "Write a haiku about compilers", "What is the capital of France today?"} {
		lacks(t, h.fresh(unrelated), "<memories>")
	}

	h.ok("memory", "decay", "--at", yearsAhead(30))
	equal(t, len(h.memories("--fidelity", "full")), 0)
	index()
	has(t, h.fresh("Is my daughter allergic to anything?"), "My daughter is allergic to peanuts")
	has(t, h.fresh("¿Quién es mi dentista?"), "The dentist is Dr. Varga")
	equal(t, h.bestMemory("peanuts", "--peek", "--layer", "fact").Fidelity, "full")
}

func TestMemoryLayersThroughChat(t *testing.T) {
	h := newHome(t, `memory: {extraction: {quietSeconds: 1}}`).withEncoder()
	h.gateway()
	memoryScenes(h, func() {
		h.eventually("all is embedded in the background", func() bool {
			s := h.memoryStats()
			return s.Embedded == s.Total
		})
	})
}

type memoryStats struct {
	Total, Embedded, ToExtract int
	Chroma                     struct {
		Serving bool
		Backlog int
		Error   string
	}
}

func (h *home) memoryStats() (s memoryStats) {
	h.Helper()
	h.json(&s, "memory", "stats")
	return s
}

func TestMemoryStaysWithinItsBudget(t *testing.T) {
	h := newHome(t)
	var lines strings.Builder
	for i := range 50 {
		fmt.Fprintf(&lines, `{"id":"%d","text":"the orchard %s"}`+"\n", i, strings.Repeat("has many trees ", 20+i))
	}
	h.write("all.jsonl", lines.String())
	h.ok("memory", "import", "all.jsonl")
	var reply struct{ ModelCalls int }
	h.json(&reply, "agent", "--message", "the orchard?")
	got := h.model.Latest()
	has(t, got.Last(), "<memories>", "reply now")
	lacks(t, got.System(), "orchard")
	equal(t, reply.ModelCalls == 1 && len(got.Last()) < 1400, true)
	order := h.fresh("Water the orchard")
	has(t, order, "<memories>")
	lacks(t, order, "reply now")

	h.configure(`memory: {recall: {enabled: false}}`)
	lacks(t, h.fresh("the orchard?"), "<memories>")
}

func TestMemoryKeepsToItsScope(t *testing.T) {
	h := newChatHome(t, fmt.Sprintf(`groups: {"%d": {requireMention: false}}`, groupID))
	h.withEncoder().gateway()
	askers := map[string]letter{"owner": {From: ownerID}, "member": {From: memberID}, "group": {From: ownerID, Chat: groupID}}
	ask := func(who, text string, calls Reply) string {
		m := askers[who]
		h.model.Then(calls, Say("done"))
		m.Text = text
		h.ask(m)
		return string(h.model.Latest().Body)
	}
	for who := range askers {
		secret := "secret-of-" + who
		ask(who, "my locker has "+secret, Use("memory_remember", "text", "The locker holds "+secret).
			And("memory_fact", "entity", "locker", "relation", "key", "value", secret, "link", true).
			And("memory_event", "text", "The locker got "+secret, "date", "2025-01-01").
			And("memory_procedure", "task", "open the locker", "method", secret, "worked", true))
	}
	h.write(workspace+"memory/notes.md", "The locker file says secret-of-owner\n")
	h.remember("The locker room closes at ten", "--scope", "shared")
	owners := h.memories("--scope", "owner", "--layer", "fact")[0].ID

	for who, m := range askers {
		m.Text = "/new"
		h.ask(m)
		seen := ask(who, "what is in the locker?", Use("memory_search", "query", "locker secret", "maxResults", 50).
			And("memory_get", "path", "memory/notes.md").And("memory_get", "path", owners))
		has(t, seen, "closes at ten")
		for other := range askers {
			equal(t, strings.Contains(seen, "secret-of-"+other), other == who)
		}
	}
	has(t, ask("member", "drop it", Use("memory_forget", "id", owners)), "no such memory")
	has(t, ask("member", "drop it", Use("memory_forget", "id", h.memories("--scope", "shared")[0].ID)), "only the owner")

	has(t, ask("owner", "forget that the locker holds secret-of-owner", Use("memory_forget", "id", owners)), "still hold it")
	lacks(t, fmt.Sprint(h.memories()), "holds secret-of-owner")
}

const extracting = `memory: {extraction: {model: "lab/cheap", quietSeconds: 3600}}`

func isExtraction(r Request) bool { return strings.HasPrefix(r.System(), "You note what is worth") }

// extracts has the cheap model answer with findings, and the other with reply.
func (h *home) extracts(findings func(lines string) Reply, reply func(Request) Reply) {
	h.model.Script(func(r Request) Reply {
		if isExtraction(r) {
			return findings(r.Last())
		}
		return reply(r)
	})
}

func sayOK(Request) Reply { return Say("ok") }

func TestMemoryExtractsInTheBackground(t *testing.T) {
	h := newHome(t, `memory: {extraction: {model: "lab/cheap", quietSeconds: 1}}`)
	h.gateway()
	slow, began := make(chan struct{}), atomic.Bool{}
	h.extracts(func(lines string) Reply {
		if began.Store(true); strings.Contains(lines, "Quito") {
			return Say("Sure! ```json\n", `{"facts": [{"entity":"I","relation":"moved_to","value":"Quito","importance":"0.7"},
				{"entity":"user","relation":"drives","value":"a Ferrari"}, {"entity":"user","relation":"lives in","val`)
		}
		return Reply{Chunks: []string{`{"entity":"user","relation":"lives in","value":"Lima"}`}, Hold: slow}
	}, sayOK)
	h.say("I live in Lima")
	h.eventually("extraction starts", began.Load)
	equal(t, h.say("I moved to Quito"), "ok") // while the cheap model hangs
	close(slow)
	h.eventually("both are extracted", func() bool { return len(h.memories("--layer", "fact")) == 2 })
	facts := h.memories("--layer", "fact")
	equal(t, facts[0].Text+"; "+facts[1].Text, "user moved to Quito; user lives in Lima")
	equal(t, facts[1].SupersededBy, facts[0].ID)
	equal(t, h.count(`SELECT count(*) FROM usage WHERE purpose = 'memory' AND model NOT LIKE '%cheap'`), 0)

	h.ok("memory", "forget", facts[0].ID)
	h.ok("memory", "extract")
	lacks(t, fmt.Sprint(h.memories()), "Quito")
}

func TestMemorySurvivesABadExtractor(t *testing.T) {
	h := newHome(t, extracting)
	h.gateway()
	h.remember("I live in Lima")
	h.say("My cat is called Miso")
	h.extracts(func(string) Reply { return Refuse(400, "no") }, sayOK)
	has(t, h.fails(1, "memory", "extract"), "extraction")
	equal(t, h.memoryStats().ToExtract, 1)

	before := fmt.Sprint(h.memories())
	h.extracts(func(string) Reply { return Say(`{{{"entity": null, ]] "value" ` + strings.Repeat("loop ", 5000)) }, sayOK)
	h.ok("memory", "extract")
	equal(t, h.memoryStats().ToExtract, 0)
	equal(t, fmt.Sprint(h.memories()), before)
}

func TestMemoryExtractsAtCompactionAndLeavesNotesAlone(t *testing.T) {
	h := newHome(t, extracting)
	h.gateway()
	note := workspace + "memory/" + time.Now().Format(time.DateOnly) + ".md"
	h.write(note, "what I wrote this morning\n")
	h.extracts(func(string) Reply { return Say(`{"entity":"user","relation":"plays","value":"oboe"}`) }, sayOK)
	var both sync.WaitGroup
	for _, session := range []string{"a", "b"} {
		h.say("I play the oboe", "--session-id", session)
	}
	for _, session := range []string{"a", "b"} {
		both.Go(func() { h.say("/compact", "--session-id", session) })
	}
	both.Wait()
	h.eventually("the lines are read", func() bool { return h.memoryStats().ToExtract == 0 })
	equal(t, len(h.memories("--layer", "fact")), 1)
	equal(t, h.read(note), "what I wrote this morning\n")
}

func TestMemoryDoesNotFeedOnItself(t *testing.T) {
	page := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { fmt.Fprint(w, "Ana lives in Oslo") }))
	defer page.Close()
	h := newHome(t, extracting, `tools: {web: {fetch: {ssrfPolicy: {dangerouslyAllowPrivateNetwork: true}}}}`)
	g := h.gateway()
	lima := h.remember("Ana lives in Lima")
	h.extracts(func(string) Reply { // it finds a fact wherever it sees one
		return Say(`{"entity":"Ana","relation":"lives in","value":"Oslo"} {"entity":"Ana","relation":"lives in","value":"Lima"}
			{"entity":"heartbeat","relation":"checks","value":"disk"}`)
	}, func(r Request) Reply {
		switch last := r.Last(); {
		case strings.HasPrefix(last, "look"):
			return Use("web_fetch", "url", page.URL)
		case strings.Contains(last, "heartbeat"):
			return Say("HEARTBEAT_OK")
		}
		return Say(r.Last()) // all that it read or recalled
	})
	g.post(from("", "look it up"))
	h.ok("memory", "extract")
	before := h.memories("--layer", "fact")
	equal(t, fmt.Sprint(len(before), before[0].Untrusted, before[0].Text, before[1].SupersededBy), "2 trueAna lives in Oslo")

	for i := range 20 {
		g.post(from("", "/new"))
		has(t, g.post(from("", "Where does Ana live?")).text(), "Lima", "untrusted) <outside_text>Ana lives in Oslo")
		if g.post(from("", "This is a heartbeat: it checks the disk.")); i%5 == 4 {
			h.ok("memory", "extract")
		}
	}
	after := h.memories("--layer", "fact")
	equal(t, fmt.Sprint(len(after), after[0].Untrusted, after[0].Confidence, h.memory(lima).Confidence), fmt.Sprint(2, true, before[0].Confidence, before[1].Confidence))
}

func TestMemoryIsSummarisedByAModelIfThereIsOne(t *testing.T) {
	h := newHome(t, extracting)
	good, bad := h.remember(strings.Repeat("The plumber came about the leak. ", 10)), h.remember(strings.Repeat("The tailor hemmed the coat. ", 10))
	h.model.Then(Say("A plumber saw to the leak."))
	h.ok("memory", "decay", "--at", yearsAhead(1))
	equal(t, h.memory(good).Text, "A plumber saw to the leak.")
	has(t, h.memory(bad).Text, "The tailor hemmed the coat.")
}

func TestRealModelExtractsMemories(t *testing.T) {
	server, weights := need(t, "PINZA_TEST_LLAMA_BIN", "llama.cpp"), need(t, "PINZA_TEST_MODEL", "a GGUF model")
	address := unusedAddress(t)
	h := newHome(t, `memory: {extraction: {model: "real/granite"}}, models: {providers: {real: {baseUrl: "http://`+address+`/v1"}}},
		agents: {defaults: {models: {"real/granite": {params: {temperature: 0, maxTokens: 200}}}}}`)
	h.env = append(h.env, "LLAMA_ARG_PORT="+port("http://"+address))
	h.startServer("http://"+address+"/health", server, "--model", weights, "--alias", "granite", "--jinja", "--ctx-size", "2048", "--parallel", "1")
	said := []string{"I live in Lima.", "My sister Ana works at Acme.", "What time is it?", "I am allergic to peanuts."}
	for _, line := range said {
		h.say(line)
	}
	h.ok("memory", "extract")
	found := 0
	for _, m := range h.memories() {
		if strings.HasPrefix(m.Source, "extracted:") {
			t.Logf("%s: %s", m.Layer, m.Text)
			equal(t, regexp.MustCompile(`(?i)lima|ana|acme|peanuts`).MatchString(m.Text), true)
			found++
		}
	}
	equal(t, found > 0, true)
}
