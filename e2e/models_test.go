package e2e

import (
	"fmt"
	"testing"

	. "pinza/internal/model/modeltest"
)

const withFallback = `agents: {defaults: {model: {primary: "lab/mock", fallbacks: ["ollama/spare"]}}}`

// primaryFails has the primary model refuse, and returns how often it was called.
func (h *home) primaryFails(refusal Reply) (calls func() int) {
	h.model.Script(func(r Request) Reply {
		if r.Model == Name {
			return refusal
		}
		return Say("from the spare")
	})
	return func() (n int) {
		for _, r := range h.model.Requests() {
			if r.Model == Name {
				n++
			}
		}
		return n
	}
}

func TestFailuresFallBackAndCoolDown(t *testing.T) {
	limited := Refuse(429, "slow down")
	limited.RetryAfter = "3600"
	for name, c := range map[string]struct {
		refusal     Reply
		first, both int // calls to the primary after one turn, and after two
	}{
		"402 that mentions tokens": {Refuse(402, "requires more credits, or fewer max_tokens for this context length"), 1, 1},
		"403 for budget":           {Refuse(403, "Key budget limit exceeded"), 1, 1},
		"429 for an hour":          {limited, 1, 1},
		"503":                      {Refuse(503, "overloaded"), 2, 2},
		"broken stream":            {Reply{Chunks: []string{"half"}, Break: "EOF"}, 2, 2},
		"400 cools nothing":        {Refuse(400, "malformed"), 1, 2},
	} {
		t.Run(name, func(t *testing.T) {
			h := newHome(t, withFallback)
			calls := h.primaryFails(c.refusal)
			letFilesAge()
			h.gateway()
			r := h.run("agent", "-m", "one")
			equal(t, r.stdout, "from the spare\n")
			has(t, r.stderr, "lab/mock is unavailable")
			equal(t, calls(), c.first)
			h.say("two")
			equal(t, calls(), c.both)
			equal(t, h.count("SELECT count(*) FROM usage WHERE purpose = 'compaction'"), 0)
			equal(t, h.count("SELECT count(*) FROM usage"), c.both+2)
		})
	}
}

func TestAShortRetryAfterIsWaitedFor(t *testing.T) {
	h := newHome(t)
	limited := Refuse(429, "slow down")
	limited.RetryAfter = "0.2"
	h.model.Then(limited, Say("worth the wait"))
	var out struct {
		Reply      string
		ModelCalls int
	}
	h.json(&out, "agent", "-m", "hi")
	equal(t, fmt.Sprint(out), "{worth the wait 2}")
}

func TestAProvidersWordsGoToTheLogWithoutSecrets(t *testing.T) {
	h := newHome(t, `models: {providers: {lab: {apiKey: "sk-very-secret-key"}}}`)
	h.model.Then(Refuse(401, "provider-prose about sk-very-secret-key"))
	r := h.run("agent", "-m", "hi", "--json")
	equal(t, r.code, 1)
	has(t, r.stderr, "lab/mock refused the API key")
	lacks(t, r.stdout+r.stderr, "provider-prose")
	log := h.ok("logs")
	has(t, log, "provider-prose about [secret]", "outcome=failed")
	lacks(t, log, "sk-very-secret-key")
	has(t, h.ok("logs", "--json", "-n", "1"), `"msg":"turn"`)
}

func TestASilentServerTimesOut(t *testing.T) {
	h := newHome(t, `models: {providers: {lab: {timeoutSeconds: 1}}}`)
	h.model.Then(Hang())
	has(t, h.fails(1, "agent", "-m", "hi"), "stopped answering")
}

func TestUsageIsCountedAndPriced(t *testing.T) {
	h := newHome(t, atMidday, `models: {providers: {lab: {models: [{id: "mock", cost: {input: 2, output: 10}}]}}}`)
	h.model.Then(Reply{Chunks: []string{"ok"}, Input: 1000, Output: 500})
	h.say("one")
	h.say("two", "--model", "ollama/mock", "--session-id", "other")
	has(t, h.say("/usage"), "lab/mock: 1 calls, 1000 tokens in (0 cached), 500 out, $0.0070", "ollama/mock: 1 calls", "price unknown")
	has(t, h.ok("status"), "lab/mock: 1 calls", "not running")
}
