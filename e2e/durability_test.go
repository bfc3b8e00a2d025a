package e2e

import (
	"database/sql"
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	. "pinza/internal/model/modeltest"
)

func TestKillDuringAToolNeverRerunsIt(t *testing.T) {
	h := newHome(t)
	h.model.Then(Use("exec", "command", "echo ran >> count; sleep 60").And("write", "path", "second", "content", "x"), Say("recovered"))
	g := h.gateway()
	go g.post(from("ana", "go"), "Idempotency-Key", "m1")
	h.eventually("the tool runs", func() bool { return h.read(workspace+"count") != "" })
	g.kill()

	g = h.gateway()
	equal(t, g.post(from("ana", "go"), "Idempotency-Key", "m1").text(), "recovered")
	equal(t, h.read(workspace+"count"), "ran\n")
	equal(t, h.exists(workspace+"second"), false)
	equal(t, strings.Count(string(h.model.Latest().Body), "Interrupted"), 2)
	equal(t, len(h.model.Requests()), 2)
}

func TestAReportMadeBeforeAKillIsNotLost(t *testing.T) {
	h := newHome(t)
	h.model.Then(Use("exec", "command", "echo the $((6*7))", "reply", true).And("exec", "command", "touch started; sleep 60"), Say("ok"))
	p := h.start("agent", "-m", "go")
	h.eventually("the second call runs", func() bool { return h.exists(workspace + "started") })
	p.kill()
	h.say("well?")
	equal(t, h.model.Requests()[1].Has("the 42"), true)
}

func TestAKilledCommandsTurnIsFinishedByTheNext(t *testing.T) {
	h := newHome(t)
	h.model.Then(Hang(), Say("first answer"), Say("second answer"))
	p := h.start("agent", "-m", "first")
	h.eventually("the model is called", func() bool { return len(h.model.Requests()) == 1 })
	p.kill()

	h.ok("status")
	equal(t, len(h.model.Requests()), 1) // looking starts nothing
	r := h.run("agent", "-m", "second")
	equal(t, r.stdout, "second answer\n")
	has(t, r.stderr, "earlier message", "first answer")
	lacks(t, h.run("agent", "-m", "third").stderr, "first answer")
}

func TestACommandOutlivesTheGatewayThatItCalled(t *testing.T) {
	h := newHome(t)
	h.model.Then(Hang(), Say("still here"))
	g := h.gateway()
	p := h.start("agent", "-m", "hello")
	h.eventually("the model is called", func() bool { return len(h.model.Requests()) == 1 })
	g.kill()
	equal(t, p.wait().stdout, "still here\n")
	equal(t, h.count("SELECT count(*) FROM inbox"), 1)
}

// Each message runs a tool and gets an answer, while the gateway is killed at
// seeded random moments. Clients repeat a request until it is answered.
func TestRandomKillsLoseNothingAndRepeatNothing(t *testing.T) {
	const users, each, kills = 4, 15, 25
	h := newHome(t, `messages: {queue: {mode: "followup"}}`)
	h.model.Script(func(r Request) Reply {
		var name string
		for _, m := range r.Messages {
			if _, after, ok := strings.Cut(string(m.Content), "name="); ok && m.Role == "user" {
				name = strings.Fields(after)[0]
			}
		}
		time.Sleep(5 * time.Millisecond)
		if r.AfterTool() {
			return Say("answer to ", name)
		}
		return Use("exec", "command", "echo "+name+" >> ran; sleep 0.01")
	})
	var mu sync.Mutex
	g := h.gateway()
	current := func() *gateway { mu.Lock(); defer mu.Unlock(); return g }
	restart := func() { // clients wait meanwhile, since another test may be given the old port
		mu.Lock()
		defer mu.Unlock()
		g.kill()
		g = h.gateway()
	}

	var clients sync.WaitGroup
	for user := range users {
		clients.Go(func() {
			for i := 0; i < each && !t.Failed(); {
				name := fmt.Sprintf("u%dm%d", user, i)
				if r := current().post(from(fmt.Sprint(user), "name="+name), "Idempotency-Key", name); r.status == 0 {
					time.Sleep(5 * time.Millisecond)
					continue
				} else if r.text() != "answer to "+name {
					t.Errorf("%s got %+v", name, r)
				}
				i++
			}
		})
	}
	random := rand.New(rand.NewPCG(1, 2))
	for i := range kills {
		if i%5 == 0 { // so that even a slow machine never reaches the limit of attempts
			want := min(h.count("SELECT count(*) FROM inbox"), users*each)
			h.eventually("some progress is made", func() bool { return h.count("SELECT count(*) FROM inbox WHERE id <= ? AND outcome IS NULL", want) == 0 })
		}
		time.Sleep(time.Duration(random.IntN(30_000)) * time.Microsecond)
		restart()
	}
	clients.Wait()

	equal(t, h.count("SELECT count(*) FROM inbox WHERE outcome = 'answered'"), users*each)
	equal(t, h.count("SELECT count(*) FROM outbox"), users*each)
	equal(t, h.count("SELECT count(*) FROM transcript"), 4*users*each)
	ran := map[string]bool{}
	for name := range strings.Lines(h.read(workspace + "ran")) {
		if ran[name] {
			t.Errorf("the tool ran twice for %s", name)
		}
		ran[name] = true
	}
}

func TestAMessageThatKeepsKillingPinzaIsGivenUp(t *testing.T) {
	h := newHome(t)
	h.model.Then(Hang())
	g := h.gateway()
	go g.post(from("ana", "poison"), "Idempotency-Key", "m1")
	for attempt := range 50 {
		h.eventually("the model is called", func() bool { return len(h.model.Requests()) > attempt })
		g.kill()
		g = h.gateway()
	}
	has(t, g.post(from("ana", "poison"), "Idempotency-Key", "m1").body, "gave up")
	h.model.Then(Say("fine"))
	equal(t, g.post(from("ana", "next")).text(), "fine")
}

func TestShutdownFinishesRunningTurns(t *testing.T) {
	h := newHome(t)
	hold := make(chan struct{})
	h.model.Then(Reply{Chunks: []string{"finished"}, Hold: hold})
	g := h.gateway()
	answer := make(chan response)
	go func() { answer <- g.post(from("ana", "hi")) }()
	h.eventually("the model is called", func() bool { return len(h.model.Requests()) == 1 })
	must(t, g.Process.Signal(syscall.SIGTERM))
	h.eventually("it is no longer ready", func() bool { return g.do("GET", "/readyz", nil).status == 503 })
	close(hold)
	equal(t, (<-answer).text(), "finished")
	equal(t, g.wait().code, 0)
}

func TestShutdownLeavesASlowTurnForTheNextStart(t *testing.T) {
	h := newHome(t)
	h.model.Then(Hang(), Say("after the restart"))
	g := h.gateway()
	answer := make(chan response)
	go func() { answer <- g.post(from("ana", "hi")) }()
	h.eventually("the model is called", func() bool { return len(h.model.Requests()) == 1 })
	g.stop()
	has(t, (<-answer).body, "is stored")

	h.gateway()
	h.eventually("it is answered unasked", func() bool { return h.count("SELECT count(*) FROM outbox WHERE text = 'after the restart'") == 1 })
}

func TestAGatewayUnderNohupOutlivesItsTerminal(t *testing.T) {
	h := newHome(t)
	p := h.command("gateway", "--port", "0")
	p.Path, p.Args = "/bin/sh", append([]string{"sh", "-c", `trap "" HUP; exec "$@"`, "sh"}, p.Args...)
	log, w, err := os.Pipe()
	must(t, err)
	p.Stderr = w
	must(t, p.Start())
	must(t, errors.Join(w.Close(), log.Close()))
	h.eventually("it is ready", func() bool { return strings.Contains(h.read(".pinza/logs/pinza.log"), "gateway ready") })
	must(t, p.Process.Signal(syscall.SIGHUP))
	equal(t, h.say("hi"), "ok")
	has(t, h.ok("status"), fmt.Sprint("process ", p.Process.Pid))
}

func TestOneGatewayOwnsAStateFolder(t *testing.T) {
	h := newHome(t)
	g := h.gateway()
	has(t, h.fails(1, "gateway", "--port", "0"), "already running", fmt.Sprint(g.Process.Pid))
}

func TestCommandsShareAStateFolderWithNoGateway(t *testing.T) {
	h := newHome(t)
	h.model.Script(func(r Request) Reply { return Say(r.Last()) })
	var running []*process
	for i := range 8 {
		running = append(running, h.start("agent", "-m", fmt.Sprint("message ", i), "--session-id", fmt.Sprint(i%3)))
	}
	for i, p := range running {
		has(t, p.wait().stdout, fmt.Sprint("message ", i))
	}
	equal(t, h.count("SELECT count(*) FROM transcript"), 16)
}

func TestALongStatePathWithOddCharactersWorks(t *testing.T) {
	h := bareHome(t)
	h.env = append(h.env, "OLLAMA_HOST="+h.model.URL, "PINZA_STATE_DIR="+h.path(strings.Repeat("mi carpeta 文件 ?#%&+/", 6)))
	equal(t, h.say("hi"), "ok")
	has(t, h.ok("sessions"), "agent:main:main")
}

func TestANewerDatabaseIsRefusedUntouched(t *testing.T) {
	h := newHome(t)
	h.say("hi")
	db, err := sql.Open("sqlite3", "file:"+h.path(".pinza/pinza.db"))
	must(t, err)
	_, err = db.Exec("PRAGMA user_version = 9999")
	must(t, err)
	must(t, db.Close())
	before := h.read(".pinza/pinza.db")
	has(t, h.fails(1, "agent", "-m", "hi"), "newer Pinza", "9999")
	equal(t, h.read(".pinza/pinza.db") == before, true)

	must(t, os.WriteFile(h.path(".pinza/pinza.db"), []byte(strings.Repeat("not a database", 100)), 0o600))
	has(t, h.fails(1, "status"), "pinza.db")
}
