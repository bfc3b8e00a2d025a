package e2e

import (
	"bufio"
	"encoding/json"
	"fmt"
	"os/exec"
	"strings"
	"sync"
	"testing"

	. "pinza/internal/model/modeltest"
)

func TestEvenLoopbackNeedsTheToken(t *testing.T) {
	h := newHome(t, `gateway: {auth: {mode: "none"}}`)
	g := h.gateway()
	for _, headers := range [][]string{{"Authorization", ""}, {"Authorization", "Bearer "}, {"Authorization", "Bearer wrong"},
		{"Authorization", "", "X-Forwarded-For", "127.0.0.1", "X-Forwarded-User", "owner"}} {
		equal(t, g.post(from("ana", "hi"), headers...).status, 401)
		equal(t, g.do("GET", "/v1/models", nil, headers...).status, 401)
		equal(t, g.do("GET", "/healthz", nil, headers...).status, 200)
		equal(t, g.do("GET", "/readyz", nil, headers...).status, 200)
	}
	equal(t, h.count("SELECT count(*) FROM inbox"), 0)
	has(t, g.url, "http://127.0.0.1:")
}

func TestTheGatewayRefusesToStartUnprotected(t *testing.T) {
	h := bareHome(t)
	for config, want := range map[string]string{
		`{gateway: {bind: "lan"}}`:                                   "needs authentication",
		`{gateway: {bind: "lan", auth: {mode: "none", token: "t"}}}`: "needs authentication",
		`{gateway: {auth: {token: "${UNSET_TOKEN}"}}}`:               "UNSET_TOKEN is not set",
	} {
		h.write(".pinza/pinza.json", config)
		has(t, h.fails(1, "gateway", "--port", "0"), want)
	}
}

func TestAGatewayWithNoModelIsReadyAndSaysSo(t *testing.T) {
	h := bareHome(t)
	h.write(".pinza/pinza.json", "{} // mine")
	g := h.gateway()
	equal(t, g.do("GET", "/readyz", nil).status, 200)
	r := g.post(from("ana", "hi"), "Authorization", "Bearer "+h.ok("config", "get", "gateway.auth.token"))
	equal(t, r.status, 502)
	has(t, r.body, "No model is configured")
	has(t, h.read(".pinza/pinza.json"), "// mine")
}

func TestModelPicksTheAgentAndUserTheSession(t *testing.T) {
	h := newHome(t, `agents: {entries: {main: {}, chef: {model: "lab/chef"}}}`)
	g := h.gateway()
	has(t, g.do("GET", "/v1/models", nil).body, `"id":"pinza"`, `"id":"pinza/chef"`)
	for name, want := range map[string]string{"pinza": "mock", "openclaw/default": "mock", "pinza/chef": "chef", "openclaw:chef": "chef", "agent:chef": "chef"} {
		request := from(name, "hi")
		request["model"] = name
		equal(t, g.post(request).text(), "ok")
		equal(t, h.model.Latest().Model, want)
	}
	g.post(from("pinza", "second"))
	equal(t, len(h.model.Latest().Messages), 4)

	history := []object{{"role": "system", "content": "Rhyme."}, {"role": "user", "content": "a"}, {"role": "assistant", "content": "b"},
		{"role": "user", "content": []object{{"type": "text", "text": "c"}, {"type": "image_url", "image_url": object{"url": "data:image/png;base64,iVBORw0KGgpwaXhlbHM="}}}}}
	for range 2 { // with no user, nothing carries over
		g.post(object{"model": "pinza", "messages": history})
		equal(t, len(h.model.Latest().Messages), 4)
	}
	has(t, h.model.Latest().System(), "Rhyme.")
	has(t, h.model.Latest().Last(), "iVBORw0KGgpwaXhlbHM=")
}

func TestBadRequestsAreRefusedWithTheirCause(t *testing.T) {
	h := newHome(t)
	g := h.gateway()
	message := func(content string) string { return `{"messages":[{"role":"user","content":` + content + `}]}` }
	for body, want := range map[string]string{
		`{"messages":`:      "400 cannot be read",
		`{"messages":"hi"}`: "400 must be a list",
		`{"stream":"yes"}`:  "400 stream cannot be a JSON string",
		`{"messages":[` + strings.Repeat("{},", 1e5) + `{}]}`: "400 1 to 10000 messages",
		`{"messages":[]}`:                   "400 the last of them",
		message(`" "`):                      "400 empty",
		message(strings.Repeat("[", 1e5)):   "400 exceeded max depth",
		message(`[{"type":"input_audio"}]`): "400 text or image_url",
		message(`[{"type":"image_url","image_url":{"url":"http://example.com/a.png"}}]`): "400 data: URL",
		message(`"` + strings.Repeat("x", 1<<20+1) + `"`):                                "400 the limit is 1048576",
		`{"model":"gpt-5",` + message(`"hi"`)[1:]:                                        "404 Use pinza",
		`{"model":"pinza/nope",` + message(`"hi"`)[1:]:                                   "404 the agents are main",
	} {
		r := g.do("POST", "/v1/chat/completions", []byte(body))
		equal(t, fmt.Sprint(r.status), want[:3])
		has(t, r.body, want[4:], `"error"`)
	}
	equal(t, g.do("POST", "/v1/chat/completions", make([]byte, 21<<20), "Expect", "100-continue").status, 413)
	equal(t, len(h.model.Requests()), 0)

	h.configure(`gateway: {http: {endpoints: {chatCompletions: {enabled: false}}}}`)
	equal(t, g.post(from("ana", "hi")).status, 404)
}

func TestAnAnswerStreamsBeforeItEnds(t *testing.T) {
	h := newHome(t)
	hold := make(chan struct{})
	h.model.Then(Reply{Chunks: []string{"early words"}, Hold: hold})
	request := from("ana", "hi")
	request["stream"] = true
	body, _ := json.Marshal(request)
	resp, err := h.gateway().send("POST", "/v1/chat/completions", body)
	must(t, err)
	defer resp.Body.Close()
	first, err := bufio.NewReader(resp.Body).ReadString('\n')
	must(t, err)
	has(t, first, `"content":"early words"`)
	close(hold)
}

func TestSessionsRunInParallelAndEachInOrder(t *testing.T) {
	const users, each = 8, 20
	h := newHome(t)
	var arrived sync.WaitGroup
	arrived.Add(users)
	h.model.Script(func(r Request) Reply {
		if len(r.Messages) == 2 { // no first message is answered until all are here
			arrived.Done()
			arrived.Wait()
		}
		return Say(r.Last())
	})
	g := h.gateway()
	var clients sync.WaitGroup
	for i := range users * each {
		clients.Go(func() {
			has(t, g.post(from(fmt.Sprint(i%users), fmt.Sprintf("<%d>", i))).text(), fmt.Sprintf("<%d>", i))
		})
	}
	clients.Wait()
	equal(t, h.count("SELECT count(*) FROM transcript WHERE role = iif(seq % 2, 'assistant', 'user')"), 2*users*each)
	h.eventually("each reply is recorded as sent", func() bool { return h.count("SELECT count(*) FROM outbox WHERE state = 'sent'") == users*each })
}

func TestTheOfficialPythonClient(t *testing.T) {
	python := need(t, "PINZA_TEST_PYTHON", "a Python with the openai package")
	h := newHome(t)
	h.model.Then(Say("¡Hola, ", "世界!"), Use("session_status"), Say("It is ", "late."), Refuse(400, "no"))
	out, err := exec.Command(python, "testdata/openai_client.py", h.gateway().url+"/v1", token).CombinedOutput()
	if err != nil {
		t.Fatalf("%v\n%s", err, out)
	}
	equal(t, string(out), "pinza pinza/main\n¡Hola, 世界! stop 110\nIt is late. 220\nInternalServerError\nAuthenticationError\n")
	equal(t, len(h.model.Requests()), 4)
}
