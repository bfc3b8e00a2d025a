package e2e

import (
	"fmt"
	"os"
	"regexp"
	"strconv"
	"strings"
	"syscall"
	"testing"

	. "pinza/internal/model/modeltest"
)

// alive reports whether the process whose id is in the file still runs.
func (h *home) alive(pidFile string) bool {
	pid, err := strconv.Atoi(strings.TrimSpace(h.read(pidFile)))
	must(h.T, err)
	stat, _ := os.ReadFile(fmt.Sprintf("/proc/%d/stat", pid)) // a container may never reap it
	return syscall.Kill(pid, 0) == nil && !strings.Contains(string(stat), ") Z ")
}

func TestStopEndsTheToolAndItsQueuedCalls(t *testing.T) {
	h := newHome(t)
	h.model.Then(Use("exec", "command", `trap "" TERM; sleep 600 & echo $! > pid; wait`, "reply", true).
		And("exec", "command", "touch a").And("write", "path", "b", "content", "x").And("exec", "command", "touch c"), Say("later"))
	h.gateway()
	turn := h.start("agent", "-m", "go")
	h.eventually("the tool runs", func() bool { return h.read(workspace+"pid") != "" })
	waiting := h.start("agent", "-m", "/compact")
	h.eventually("another message waits", func() bool { return h.count("SELECT count(*) FROM inbox") == 2 })

	equal(t, h.say("/stop"), "Stopped.")
	has(t, turn.wait().stderr, "Stopped.")
	has(t, waiting.wait().stderr, "Stopped.")
	h.eventually("the tool's child is gone", func() bool { return !h.alive(workspace + "pid") })
	for _, name := range []string{"a", "b", "c"} {
		equal(t, h.exists(workspace+name), false)
	}
	equal(t, h.count("SELECT count(*) FROM inbox WHERE outcome = 'stopped'"), 2)
	equal(t, h.say("/stop"), "Nothing is running.")
	equal(t, h.say("again"), "later")
}

func TestMessagesThatArriveInMidTurn(t *testing.T) {
	for mode, want := range map[string][3]string{
		"steer":     {"saw one two three", "saw one two three", "saw one two three"},
		"followup":  {"saw one", "saw one two", "saw one two three"},
		"collect":   {"saw one", "saw one two three", "saw one two three"},
		"interrupt": {"Stopped.", "Stopped.", "saw one two three"},
	} {
		t.Run(mode, func(t *testing.T) {
			h := newHome(t, fmt.Sprintf(`messages: {queue: {mode: %q}}`, mode))
			h.model.Script(func(r Request) Reply {
				if len(r.Messages) == 2 {
					return Use("exec", "command", "touch started; until [ -e go ]; do sleep 0.01; done", "yieldMs", 100_000)
				} else if mode == "interrupt" && !r.Has("<three>") {
					return Hang()
				}
				words := regexp.MustCompile(`<(one|two|three)>`).FindAllString(string(r.Body), -1)
				return Say("saw ", strings.NewReplacer("<", "", ">", "").Replace(strings.Join(words, " ")))
			})
			g := h.gateway()
			var answers [3]chan string
			for i, word := range []string{"<one>", "<two>", "<three>"} {
				answers[i] = make(chan string, 1)
				go func() { answers[i] <- g.post(from("ana", word)).text() }()
				h.eventually("it is under way", func() bool {
					return h.count("SELECT count(*) FROM inbox") > i && h.exists(workspace+"started") && (mode != "interrupt" || len(h.model.Requests()) > i)
				})
			}
			h.ok("status") // by now the last one is in its lane
			h.write(workspace+"go", "")
			equal(t, [3]string{<-answers[0], <-answers[1], <-answers[2]}, want)
		})
	}
}

func TestReadOnlyCallsRunTogetherAndOthersInOrder(t *testing.T) {
	h := newHome(t)
	h.say("/status")
	must(t, syscall.Mkfifo(h.path(workspace+"a"), 0o600))
	must(t, syscall.Mkfifo(h.path(workspace+"b"), 0o600))
	h.model.Then(Use("exec", "command", "cat a", "yieldMs", 100_000).And("exec", "command", "cat b | head -1", "yieldMs", 100_000), Say("done"))
	p := h.start("agent", "-m", "go")
	for _, name := range []string{"b", "a"} { // the second has its reader while the first still waits
		h.eventually("cat opens "+name, func() bool {
			fd, err := syscall.Open(h.path(workspace+name), syscall.O_WRONLY|syscall.O_NONBLOCK|syscall.O_CLOEXEC, 0)
			if err == nil {
				_, _ = syscall.Write(fd, []byte("from "+name))
				syscall.Close(fd)
			}
			return err == nil
		})
	}
	equal(t, p.wait().stdout, "done\n")
	equal(t, h.model.Latest().Last(), "from b")

	equal(t, h.use(Use("exec", "command", "sleep 0.2; echo made > f").And("read", "path", "f")), "made\n")
}

func TestACallCutOffByTheOutputLimitIsNotRun(t *testing.T) {
	h := newHome(t)
	h.write(workspace+"notes.md", "precious")
	has(t, h.use(Reply{Calls: []Call{{Name: "write", Args: `{"path":"notes.md","content":"half`}}, Truncated: true}), "not run", "cut off")
	equal(t, h.read(workspace+"notes.md"), "precious")
	h.say("and now?", "--model", "ollama/mock")
}

func TestAnEmptyAnswerIsRetriedOnce(t *testing.T) {
	h := newHome(t)
	h.model.Then(Reply{}, Say("second try"))
	equal(t, h.say("one"), "second try")

	h.model.Then(Reply{})
	has(t, h.fails(1, "agent", "-m", "two"), "empty answer")
	equal(t, len(h.model.Requests()), 4)
	h.model.Then(Say("ok"))
	h.say("three")
	lacks(t, string(h.model.Latest().Body), "empty answer")
	equal(t, len(h.model.Latest().Messages), 4)
}

func TestRepetitionEndsTheTurn(t *testing.T) {
	for name, cycle := range map[string][]string{"one call": {"a"}, "two calls": {"a", "b"}} {
		t.Run(name, func(t *testing.T) {
			h := newHome(t)
			h.model.Script(func(r Request) Reply { return Use("exec", "command", "echo "+cycle[len(r.Messages)/2%len(cycle)]) })
			has(t, h.fails(1, "agent", "-m", "go"), "kept repeating")
			equal(t, len(h.model.Requests()), 4*len(cycle))
		})
	}
	t.Run("new results are progress", func(t *testing.T) {
		h := newHome(t, `agents: {defaults: {maxToolSteps: 7}}`)
		h.model.Then(Use("exec", "command", "echo x >> f; cat f"))
		has(t, h.fails(1, "agent", "-m", "go"), "after 7 steps")
	})
}

func TestATurnHasATimeLimit(t *testing.T) {
	h := newHome(t, `agents: {defaults: {timeoutSeconds: 1}}`)
	h.model.Then(Hang())
	has(t, h.fails(1, "agent", "-m", "go"), "timeoutSeconds")
}

func TestALongResultKeepsItsHeadAndTail(t *testing.T) {
	h := newHome(t)
	result := h.use(Use("exec", "command", "echo START; seq 300000; echo END"))
	has(t, result, "START", "END", "of 1988904 bytes are left out")
	if len(result) > 30_000 {
		t.Errorf("the result has %d bytes", len(result))
	}
	where := regexp.MustCompile(`lines (\d+)-\d+ of (\S+)\]`).FindStringSubmatch(result)
	has(t, h.use(Use("read", "path", where[2], "offset", 150_001, "limit", 1)), "150000\n")
}

func TestManyResultsShareTheWindow(t *testing.T) {
	h := newHome(t, `agents: {defaults: {contextTokens: 16000}}`)
	var calls Reply
	for i := range 40 {
		calls = calls.And("exec", "command", fmt.Sprintf("echo head%d; seq 3000; echo tail%[1]d", i))
	}
	has(t, h.use(calls), "head39", "tail39", "left out")
	if size := len(h.model.Latest().Body); size > 16000*3 {
		t.Errorf("the request has %d bytes", size)
	}
}

func TestSmallModelsHabitsAreUnderstood(t *testing.T) {
	const call = `{"name": "exec", "arguments": {"command": "touch ran"}}`
	for name, c := range map[string]struct {
		reply    Reply
		settings string
		ran      bool
		shown    string
	}{
		"bare JSON":     {Say(call[:9], call[9:]), "", true, "done"},
		"tagged":        {Say("<tool_", "call>\n"+call+"\n</tool_call>"), "", true, "done"},
		"fenced":        {Say("```json\n" + call + "\n```"), "", true, "done"},
		"in prose":      {Say("You could send " + call), "", false, "You could send " + call},
		"not offered":   {Say(call), `tools: {deny: ["exec"]}`, false, call},
		"under policy":  {Say(call), `tools: {exec: {mode: "deny"}}`, false, "done"},
		"unopened":      {Say("plan", "</th", "ink>", "Hi"), "", false, "Hi"},
		"split tags":    {Say("<thi", "nk>plan</", "think>\n\nHi"), "", false, "Hi"},
		"unclosed":      {Say("<think>plan<fi", "nal>Hi</final>"), "", false, "Hi"},
		"tag in a span": {Say("Close it with `</think>`."), "", false, "Close it with `</think>`."},
	} {
		t.Run(name, func(t *testing.T) {
			h := newHome(t, c.settings)
			h.model.Then(c.reply, Say("done"))
			request := from("ana", "go")
			request["stream"] = true
			equal(t, h.gateway().post(request).text(), c.shown)
			equal(t, h.exists(workspace+"ran"), c.ran)
			lacks(t, h.ok("sessions", "show", "openai-user:ana"), "plan")
		})
	}
}

func TestReasoningGoesBackWithItsCall(t *testing.T) {
	for _, reasoning := range []string{"I should look.", ""} {
		t.Run(strconv.Quote(reasoning), func(t *testing.T) {
			h := newHome(t)
			call := Use("session_status")
			call.Reasoning = &reasoning
			h.use(call)
			h.say("a later turn, in a new process")
			sent := h.model.Latest().Messages
			equal(t, len(sent), 6)
			if got := sent[2].Reasoning; got == nil || *got != reasoning {
				t.Errorf("reasoning_content is %v", got)
			}
			h.say("another provider", "--model", "ollama/mock")
			equal(t, h.model.Latest().Messages[2].Thinking, nil)
		})
	}
}

const png = "\x89PNG\r\n\x1a\npixels"

func TestImagesReachTheModel(t *testing.T) {
	h := newHome(t)
	h.write("photo", png)
	h.say("what is this?", "--image", "photo")
	has(t, h.model.Latest().Last(), "data:image/png;base64,iVBORw0KGgpwaXhlbHM=")
	h.say("and here?", "--model", "ollama/mock")
	equal(t, len(h.model.Latest().Messages[1].Images), 1)

	h.write(workspace+"chart.png", png+"2")
	has(t, h.use(Use("read", "path", "chart.png")), "data:image/png")

	h.write("notes", "plain text")
	has(t, h.fails(1, "agent", "-m", "look", "--image", "notes"), "not a PNG")
}

func TestAnImageDoesNotBlockABlindModel(t *testing.T) {
	h := newHome(t)
	h.model.Script(func(r Request) Reply {
		if r.Has("image_url") {
			return Refuse(500, "image input is not supported")
		}
		return Say("text only")
	})
	h.write("photo", png)
	r := h.run("agent", "-m", "what is this?", "--image", "photo")
	equal(t, r.stdout, "text only\n")
	has(t, r.stderr, "cannot see images")
	equal(t, h.say("ok then"), "text only")
}
