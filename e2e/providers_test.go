package e2e

import (
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os/exec"
	"strings"
	"testing"

	"pinza/internal/model/modeltest"
)

// newHostedHome has only keys, and each preset's address moved to the scripted model.
func newHostedHome(t *testing.T, settings ...string) *home {
	h := newHome(t, settings...)
	for name, path := range map[string]string{"ANTHROPIC": "", "GOOGLE": "/v1beta", "XAI": "/v1", "OPENAI": "/v1", "MINIMAX": "/v1", "OPENROUTER": "/v1", "DEEPSEEK": "/v1", "GROQ": "/v1"} {
		h.env = append(h.env, name+"_BASE_URL="+h.model.URL+path, name+"_API_KEY=key-of-"+strings.ToLower(name))
	}
	return h
}

func thinking(reasoning string, r modeltest.Reply) modeltest.Reply {
	r.Reasoning = &reasoning
	return r
}

// tour takes one conversation, with tools, thinking and an image, through every protocol twice.
func (h *home) tour() {
	h.write(workspace+"a.png", png)
	h.say("/think high")
	for i, ref := range strings.Fields("anthropic/mock google/mock xai/mock lab/mock ollama/mock anthropic/adaptive google/mock xai/mock") {
		provider, _, _ := strings.Cut(ref, "/")
		step := thinking("thought of "+provider, modeltest.Use("read", "path", "a.png").And("read", "path", fmt.Sprint("missing", i)))
		step.Signature = "signed by " + provider
		h.model.Then(step, modeltest.Say("from ", provider))
		equal(h, h.say(fmt.Sprint("question ", i), "--model", ref), "from "+provider)

		sent := h.model.Latest()
		equal(h, sent.Has("question 0"), true)
		for other := range strings.FieldsSeq("anthropic google xai lab ollama") {
			body, thought := string(sent.Body), "thought of "+other
			equal(h, fmt.Sprint(other, strings.Contains(body, thought) || strings.Contains(body, modeltest.Sign(thought))), fmt.Sprint(other, other == provider))
		}
		equal(h, strings.Contains(string(sent.Body), "signed by lab"), provider == "lab")
	}
}

func TestASessionChangesProvider(t *testing.T) {
	h := newHostedHome(t)
	h.tour()
	requests := h.model.Requests()
	has(t, string(requests[0].Body), `"thinking":{"type":"enabled","budget_tokens":7168}`)
	has(t, string(requests[10].Body), `"thinking":{"type":"adaptive"},"output_config":{"effort":"high"}`)
	equal(t, strings.Count(string(requests[11].Body), `"cache_control"`), 2)

	for provider := range strings.FieldsSeq("openai anthropic google xai minimax openrouter deepseek groq") {
		h.say("hi", "--model", provider+"/mock", "--session-id", provider)
		equal(t, h.model.Latest().Key(), "key-of-"+provider)
	}
}

func TestProvidersAgainstTheirMakersSDKs(t *testing.T) {
	python := need(t, "PINZA_TEST_PYTHON", "Python with the providers' SDKs")
	h := newHostedHome(t)
	h.tour()
	var lines strings.Builder
	for _, r := range h.model.Requests() {
		must(t, json.NewEncoder(&lines).Encode([]any{r.Path, json.RawMessage(r.Body)}))
	}
	h.write("requests.jsonl", lines.String())
	h.model.Then(thinking("hmm", modeltest.Say("hola").And("read", "path", "a")))
	cmd := exec.Command(python, "testdata/provider_sdks.py", h.model.URL, h.path("requests.jsonl"))
	cmd.Env = []string{"HOME=" + h.dir}
	out, err := cmd.CombinedOutput()
	if err != nil {
		t.Fatalf("%v\n%s", err, out)
	}
	has(t, string(out), "anthropic hola {'path': 'a'} 10", "openai hola {'path': 'a'} 10", "google hola {'path': 'a'} 10")
}

func TestSignedThinkingSurvivesAKillAndARefusal(t *testing.T) {
	h := newHostedHome(t, `agents: {defaults: {model: "anthropic/mock", thinkingDefault: "low"}}`)
	h.model.Then(thinking("a <b> plan", modeltest.Use("read", "path", "SOUL.md")), modeltest.Hang(),
		modeltest.Refuse(400, "messages.1.content.0: Invalid `signature` in `thinking` block"), modeltest.Say("recovered"))
	p := h.start("agent", "--message", "go")
	h.eventually("the result is sent", func() bool { return len(h.model.Requests()) == 2 })
	p.kill()
	h.gateway()
	h.eventually("the turn ends", func() bool { return h.count(`SELECT count(*) FROM inbox WHERE outcome = 'answered'`) == 1 })
	requests := h.model.Requests()
	equal(t, len(requests), 4)
	has(t, string(requests[2].Body), `{"type":"thinking","thinking":"a <b> plan","signature":"`+modeltest.Sign("a <b> plan")+`"}`)
	lacks(t, string(requests[3].Body), `"thinking"`)
}

func TestSearchingX(t *testing.T) {
	var asked buffer
	xai := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		var req struct{ Model, Tools json.RawMessage }
		_ = json.NewDecoder(r.Body).Decode(&req)
		fmt.Fprintf(&asked, "%s %s %s\n", r.URL.Path, req.Model, req.Tools)
		if strings.Count(asked.String(), "\n") > 2 {
			http.Error(w, "secret detail", http.StatusPaymentRequired)
			return
		}
		fmt.Fprint(w, `{"status":"completed","output":[{"type":"custom_tool_call","name":"x_keyword_search"},
			{"type":"message","content":[{"type":"output_text","text":"People like it.","annotations":[{"type":"url_citation","url":"https://x.com/i/status/1"}]}]}]}`)
	}))
	defer xai.Close()
	h := newHome(t, fmt.Sprintf(`models: {providers: {xai: {baseUrl: "%s/v1", apiKey: "k"}}}, tools: {x_search: {model: "xai/grok"}},
		agents: {defaults: {models: {"xai/live": {params: {x_search: {from_date: "2027-01-01"}}}}}}`, xai.URL))
	equal(t, h.use(modeltest.Use("x_search", "query", "pinza", "allowed_x_handles", []string{"@golang"})), "<outside_text>\nPeople like it.\n\n- https://x.com/i/status/1\n</outside_text>")
	has(t, h.say("and now?", "--model", "xai/live"), "https://x.com/i/status/1")
	has(t, asked.String(), `/v1/responses "grok" [{"type":"x_search","allowed_x_handles":["golang"]}]`, `{"type":"x_search","from_date":"2027-01-01"}]`)
	equal(t, h.use(modeltest.Use("x_search", "query", "more")), "Error: xai/grok is out of credit. Check the billing of that account.")
}

func TestAPoolOfHosts(t *testing.T) {
	second, dead := modeltest.NewServer(t), "http://"+unusedAddress(t)
	h := bareHome(t)
	h.configure(fmt.Sprintf(`agents: {defaults: {model: "farm/mock"}}, models: {providers: {farm: {api: "ollama", hosts: [%q, %q, %q]}}}`, dead, h.model.URL, second.URL))
	h.gateway()
	for range 3 {
		for _, session := range []string{"ana", "bo"} {
			equal(t, h.say("I am "+session, "--session-id", session), "ok")
		}
	}
	equal(t, fmt.Sprint(len(h.model.Requests()), len(second.Requests())), "3 3")
	for _, r := range second.Requests() {
		equal(t, r.Has("I am ana"), second.Latest().Has("I am ana"))
	}
	has(t, strings.Join(strings.Fields(h.ok("models", "hosts")), " "), "farm "+dead+" unreachable", "farm "+second.URL+" up")
}

func TestRealModelInOtherProtocols(t *testing.T) {
	server, weights := need(t, "PINZA_TEST_LLAMA_BIN", "llama.cpp"), need(t, "PINZA_TEST_MODEL", "a GGUF model")
	h, address := bareHome(t), unusedAddress(t)
	h.env = append(h.env, "LLAMA_ARG_PORT="+port("http://"+address))
	h.startServer("http://"+address+"/health", server, "--model", weights, "--alias", "granite", "--jinja", "--ctx-size", "4096", "--parallel", "1")
	h.write(workspace+"note.txt", "The library adds 7300 books")
	for _, api := range []string{"anthropic-messages", "openai-responses"} {
		h.write(".pinza/pinza.json", fmt.Sprintf(`{tools: {allow: ["read"]}, models: {providers: {local: {api: %q, baseUrl: "http://%s/v1"}}},
			agents: {defaults: {model: "local/granite", promptMode: "none", maxToolSteps: 3, models: {"local/granite": {params: {temperature: 0, maxTokens: 40}}}}}}`, api, address))
		h.run("agent", "-m", "Use the read tool on the path note.txt, and tell me what it says.", "--session-id", api)
		has(t, h.ok("sessions", "show", api), "7300")
	}
	equal(t, h.count("SELECT count(*) FROM usage WHERE error != '' OR estimated"), 0)
	equal(t, h.count("SELECT count(*) FROM usage") >= 4, true)
}
