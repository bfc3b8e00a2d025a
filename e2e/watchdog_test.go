package e2e

import (
	"bufio"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"pinza/internal/channel/telegram/telegramtest"
	"pinza/internal/control"
	. "pinza/internal/model/modeltest"
)

type incident struct {
	Check, EndedAt, RepairedBy, Finding string
	Repairs                             []struct{ Tried []string }
	Alerted, Cleared                    bool
}

func (h *home) incidents() []incident {
	h.Helper()
	var report struct{ Incidents []incident }
	h.json(&report, "watchdog", "incidents")
	return report.Incidents
}

// failingChecks names those that a pass leaves failing, and checks its exit code.
func failingChecks(t *testing.T, r result) string {
	t.Helper()
	var report struct {
		Checks []struct {
			Name string
			Tier int
			OK   bool
		}
	}
	if err := json.Unmarshal([]byte(r.stdout), &report); err != nil {
		t.Fatal(r)
	}
	var names []string
	for _, c := range report.Checks {
		if !c.OK {
			names = append(names, fmt.Sprint(c.Tier, ":", c.Name))
		}
	}
	equal(t, r.code, min(len(names), 1))
	return strings.Join(names, " ")
}

func (h *home) pass(flags ...string) string {
	h.Helper()
	return failingChecks(h.T, h.run(append([]string{"watchdog", "check", "--json"}, flags...)...))
}

func (h *home) holder() int {
	var owner struct{ PID int }
	_ = json.Unmarshal([]byte(h.read(".pinza/pinza.lock")), &owner)
	return owner.PID
}

// adoptGateways ends, with the test, a gateway that its watchdog has started.
func (h *home) adoptGateways() {
	h.Cleanup(func() {
		if pid := h.holder(); pid > 0 && control.Signal(h.path(".pinza"), syscall.SIGKILL) == nil {
			h.eventually("the gateway has gone", func() bool { return !control.Held(h.path(".pinza")) })
		}
	})
}

// alerts returns the signs that start the watchdog's messages in a text, such as "⚠️✅".
func alerts(s string) string {
	return strings.Join(regexp.MustCompile("⚠️|✅|🔎").FindAllString(s, -1), "")
}

func TestWatchdogRestartsAKilledGateway(t *testing.T) {
	h := newChatHome(t, "", `watchdog: {intervalSeconds: 1, timeoutSeconds: 60}`)
	h.adoptGateways()
	g := h.gateway()
	h.awaitHealth("up")
	equal(t, h.pass(), "")
	guard := h.start("watchdog")
	h.eventually("it is on guard", func() bool { return strings.Contains(guard.stderr.String(), "watchdog ready") })
	has(t, h.fails(1, "watchdog"), "already guarding")

	g.kill()
	h.await(ownerID, 2)
	has(t, h.transcriptOf(ownerID), "gateway is failing", "not running", "I restarted the gateway")
	equal(t, g.do("GET", "/readyz", nil).status, http.StatusOK) // on the port that it had
	equal(t, h.pass(), "")
	equal(t, alerts(h.transcriptOf(ownerID)), "⚠️✅")
	equal(t, len(h.incidents()), 1)
	equal(t, len(h.model.Requests()), 0)
	equal(t, h.ask(letter{From: ownerID, Text: "hi"}).Text, "ok")
}

func TestWatchdogResumesAFrozenGateway(t *testing.T) {
	h := newChatHome(t, "", `language: "es", watchdog: {timeoutSeconds: 3}`)
	h.adoptGateways()
	g := h.gateway()
	h.awaitHealth("up")
	must(t, g.Process.Signal(syscall.SIGSTOP))
	equal(t, h.pass("--dry-run"), "1:gateway")
	equal(t, len(h.incidents()), 0)
	h.eventually("a pass has repaired it", func() bool { return h.pass() == "" })
	has(t, h.transcriptOf(ownerID), "gateway está fallando", "gateway vuelve a funcionar")
	first := h.incidents()[len(h.incidents())-1]
	has(t, first.Repairs[0].Tried[0], "resume the gateway")
}

func TestWatchdogGoesOnToRestartAGatewayThatIsTooLarge(t *testing.T) {
	h := newHome(t, `watchdog: {maxMemoryMb: 1, timeoutSeconds: 3, notify: {command: "cat >> ~/alerts"}}`)
	h.adoptGateways()
	g := h.gateway()
	has(t, h.pass(), "1:gateway-memory")
	g.wait()
	equal(t, h.holder() != g.Process.Pid && h.holder() > 0, true)
	has(t, h.read("alerts"), "maxMemoryMb")
}

func TestWatchdogRestartsOnlyAStuckPoller(t *testing.T) {
	var told buffer
	other := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) { _, _ = io.Copy(&told, r.Body) }))
	defer other.Close()
	h := newChatHome(t, "", fmt.Sprintf(`watchdog: {stallSeconds: 3, timeoutSeconds: 3, backoffSeconds: 1, maxRepairs: 2, notify: {url: %q}}`, other.URL))
	release, stuck := make(chan struct{}), atomic.Bool{}
	defer close(release)
	stuck.Store(true)
	h.tg.Intercept(func(c telegramtest.Call) *telegramtest.Fault {
		if c.Method == "getUpdates" && stuck.Load() {
			<-release
		}
		return nil
	})
	g := h.gateway()
	restarts := func() int { return strings.Count(g.stderr.String(), `"restarting a part" part=channel:telegram`) }
	h.eventually("it was restarted twice", func() bool { return h.pass() == "2:channel:telegram" && restarts() == 2 })
	h.reconfigure("", fmt.Sprintf(`watchdog: {stallSeconds: 3, backoffSeconds: 1, maxRepairs: 2, notify: {url: %q}}`, other.URL))
	equal(t, h.pass(), "2:channel:telegram")
	equal(t, restarts(), 2)
	equal(t, alerts(told.String()), "⚠️")

	stuck.Store(false)
	h.bot.Write(letter{From: ownerID, Text: "hi"})
	h.reconfigure("", fmt.Sprintf(`watchdog: {stallSeconds: 3, backoffSeconds: 1, maxRepairs: 9, notify: {url: %q}}`, other.URL))
	h.eventually("a restart has helped", func() bool { return h.pass() == "" })
	equal(t, h.await(ownerID, 1)[0].Text, "ok")
	equal(t, alerts(told.String()), "⚠️✅")
	equal(t, h.holder(), g.Process.Pid)
}

func TestWatchdogRestartsOnlyAStalledScheduler(t *testing.T) {
	h := newHome(t, `watchdog: {stallSeconds: 1, timeoutSeconds: 60, notify: {command: "cat >> ~/alerts"}}`)
	id := h.addJob("--text", "hello", "--no-deliver")
	makeOverdue := func() {
		h.lite(ownDB, fmt.Sprintf(`UPDATE jobs SET next_at = %d WHERE id = '%s'`, time.Now().Add(-time.Hour).UnixMilli(), id))
	}
	makeOverdue()
	letFilesAge() // a reload would wake the scheduler
	g := h.gateway()
	h.awaitRun(id)

	makeOverdue() // behind its back, so that it sleeps through the slot
	h.eventually("a pass has repaired it", func() bool { return h.pass() == "" && h.exists("alerts") })
	has(t, h.read("alerts"), "scheduler is failing", "has not been started", "I restarted it")
	equal(t, alerts(h.read("alerts")), "⚠️✅")
	equal(t, h.count(`SELECT count(*) FROM job_runs WHERE job = ? AND status != 'skipped'`, id), 2)
	equal(t, h.holder(), g.Process.Pid)
}

func TestWatchdogAlertsOverWhatsApp(t *testing.T) {
	h := newLinkedHome(t, "")
	h.link(h.whatsapp.Scan)
	h.ok("config", "set", "watchdog", `{timeoutSeconds: 60, checks: {script: {command: "test ! -e ~/broken"}}}`)
	h.adoptGateways()
	g := h.serve()
	pass := func() string { return failingChecks(t, h.startTrusting("watchdog", "check", "--json").wait()) }

	// With no route named, the owner's chat with themselves gets it, once there is a gateway again.
	g.kill()
	equal(t, pass(), "")
	has(t, h.sent(1).Text(), "gateway is failing")
	has(t, h.sent(2).Text(), "I restarted the gateway")
	equal(t, h.sent(1).To, h.whatsapp.Owner.LID)

	h.ok("config", "set", "watchdog.notify", `{channel: "whatsapp", to: "+5215512345678"}`)
	h.write("broken", "")
	equal(t, pass(), "2:script")
	has(t, h.sent(3).Text(), "script is failing")
	equal(t, h.sent(3).To, h.ana.LID)
	equal(t, len(h.whatsapp.Sent()), 3)
}

func TestWatchdogJudgesAPaidProviderByItsCalls(t *testing.T) {
	h := bareHome(t)
	// The scripted model is the proxy too, and so answers for a name that is not at home.
	h.env = append(h.env, "HTTP_PROXY="+h.model.URL)
	h.configure(`models: {providers: {lab: {baseUrl: "http://api.paid.invalid/v1", apiKey: "sk-test"}}},
		watchdog: {timeoutSeconds: 60, notify: {command: "cat >> ~/alerts"}}`)
	g := h.gateway()
	h.model.Then(Refuse(http.StatusUnauthorized, "the key was revoked"))
	for range 3 {
		equal(t, h.pass(), "")
		h.fails(1, "agent", "--message", "hi")
	}
	g.stop() // so that every call is on record
	h.gateway()
	equal(t, h.pass(), "2:model:lab")
	has(t, h.read("alerts"), "last three calls failed")
	equal(t, len(h.model.Requests()), 3) // a check spends nothing

	h.model.Then(Say("ok"))
	h.say("hi")
	h.eventually("it passes again", func() bool { return h.pass() == "" })
	equal(t, alerts(h.read("alerts")), "⚠️✅")
}

func TestAnOwnCheckAddsToTheBuiltInOneOfItsName(t *testing.T) {
	h := newHome(t, `watchdog: {timeoutSeconds: 60, notify: {command: "cat >> ~/alerts"}, checks: {disk: {command: "test ! -e ~/broken"}}}`)
	h.gateway()
	h.write("broken", "")
	equal(t, h.pass(), "2:disk")
	h.configure(`watchdog: {minFreeMb: 999999999999, maxRepairs: 0, notify: {command: "cat >> ~/alerts"}, checks: {disk: {command: "true"}}}`)
	equal(t, h.pass(), "1:disk")
	equal(t, alerts(h.read("alerts")), "⚠️")
}

func TestWatchdogReportsADeadModelServerAndRunsFixes(t *testing.T) {
	h := bareHome(t)
	listener, err := net.Listen("tcp", unusedAddress(t))
	must(t, err)
	server := &httptest.Server{Listener: listener, Config: &http.Server{Handler: http.NotFoundHandler()}}
	server.Start()
	defer server.Close()
	flaky := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		if !h.exists("nas-up") {
			w.WriteHeader(http.StatusBadGateway)
		}
	}))
	defer flaky.Close()
	h.configure(fmt.Sprintf(`models: {providers: {lab: {baseUrl: "%s/v1"}}}, watchdog: {timeoutSeconds: 60, backoffSeconds: 3600, notify: {command: "test ! -e ~/mute && cat >> ~/alerts"}, checks: {
		"model:lab": {fix: "echo tried >> ~/fixes; echo no such unit; exit 5"}, nas: {http: %q, fix: "touch ~/nas-up"},
		port: {tcp: %q}, script: {command: "test ! -e ~/broken"}}}`, server.URL, flaky.URL, strings.TrimPrefix(server.URL, "http://")))
	h.gateway()
	equal(t, h.pass(), "")
	has(t, h.read("alerts"), "502 Bad Gateway", "nas works again", "I ran its fix")

	server.Close()
	h.write("broken", "")
	h.write("mute", "")
	equal(t, h.pass(), "2:model:lab 2:port 2:script")
	has(t, h.ok("watchdog", "incidents"), "run its fix: exit status 5: no such unit", "has not been delivered")
	must(t, errors.Join(os.Remove(h.path("mute")), os.Remove(h.path("broken"))))
	for range 2 {
		equal(t, h.pass(), "2:model:lab 2:port")
	}
	equal(t, alerts(h.read("alerts")), "⚠️✅⚠️⚠️⚠️✅")
	equal(t, h.read("fixes"), "tried\n")
	has(t, h.fails(1, "config", "set", "watchdog.checks.both", `{tcp: "a:1", command: "true"}`), "one of http, tcp and command")
}

func TestWatchdogFallsQuietAboutACheckThatFlaps(t *testing.T) {
	h := newHome(t, `watchdog: {notify: {command: "cat >> ~/alerts"}, checks: {script: {command: "test ! -e ~/broken"}}}`)
	h.gateway()
	for range 6 {
		h.write("broken", "")
		equal(t, h.pass(), "2:script")
		must(t, os.Remove(h.path("broken")))
		equal(t, h.pass(), "")
	}
	equal(t, alerts(h.read("alerts")), "⚠️✅⚠️✅⚠️✅⚠️")
}

func TestWatchdogSeesStoresAndTheOutbox(t *testing.T) {
	dead := unusedAddress(t)
	h := newChatHome(t, "", fmt.Sprintf(`postgres: {url: "postgres://pinza:sesame-sesame@%s/db"}, memory: {chroma: {url: "http://%[1]s"}},
		watchdog: {stallSeconds: 1, maxRepairs: 0, notify: {command: "cat >> ~/alerts"}}`, dead))
	h.tg.Intercept(func(c telegramtest.Call) *telegramtest.Fault {
		switch c.Method {
		case "sendMessage":
			return &telegramtest.Fault{Code: http.StatusBadGateway, Description: "Bad Gateway"}
		case "getUpdates":
			c.Params["timeout"] = json.Number("0") // so that the channel keeps making progress
		}
		return nil
	})
	h.gateway()
	h.bot.Write(letter{From: memberID, Text: "hi"})
	h.eventually("all three fail", func() bool { return h.pass() == "2:outbox 2:postgres 2:chroma" })
	has(t, h.read("alerts"), "wait for telegram: 1", "Chroma does not answer")
	lacks(t, h.read("alerts"), "sesame")
}

func TestWatchdogAsksACodingAgentOnce(t *testing.T) {
	h := newChatHome(t, "", coderSettings(t), `watchdog: {diagnose: {agent: "coder", maxPerDay: 1}, checks: {
		nas: {command: "echo mend me with password=hunter2hunter2 `+token+`; false", fix: "false"}, later: {command: "test ! -e ~/broken"}}}`)
	h.gateway()
	h.awaitHealth("up")
	check := h.start("watchdog", "check", "--json")
	question := h.await(ownerID, 2)[1]
	has(t, question.Text, "the coding agent coder asks")
	h.tg.Press(question, ownerID, "Deny")
	equal(t, failingChecks(t, check.wait()), "2:nas")
	has(t, h.read("coder.log"), `nas`, "run its fix: exit status 1", "gateway ready")
	lacks(t, h.read("coder.log")+h.transcriptOf(ownerID)+h.read(".pinza/watchdog/incidents.json"), token, "hunter2")
	has(t, h.transcriptOf(ownerID), "diagnosis of nas", "Changed: false.")
	has(t, h.bestMemory("repair nas", "--layer", "procedure").Text, "diagnosis: ", "Changed: false.")

	h.write("broken", "") // another incident, past the day's cap
	equal(t, h.pass(), "2:later 2:nas")
	equal(t, strings.Count(h.read("coder.log"), "could not repair"), 1)
	equal(t, alerts(h.transcriptOf(ownerID)), "⚠️🔎⚠️")
	equal(t, len(h.model.Requests()), 0)
}

func TestWatchdogDiagnosesAGatewayThatWillNotStart(t *testing.T) {
	h := newHome(t, coderSettings(t), `watchdog: {diagnose: {agent: "coder"}, notify: {command: "cat >> ~/alerts"}}`)
	h.gateway().stop()
	h.write(".pinza/pinza.db", strings.Repeat("not a database ", 500))
	equal(t, h.pass(), "1:gateway")
	has(t, h.read("coder.log"), "it ended at once", "not a database")
	equal(t, alerts(h.read("alerts")), "⚠️🔎")
}

// A mounted home has a mount namespace of its own, in which its commands run.
type mounted struct {
	*home
	holder string // the process that keeps the namespace
}

// mount runs a script that mounts things, in the home folder.
func (h *home) mount(script string) mounted {
	mount := exec.Command("unshare", "--user", "--map-root-user", "--mount", "sh", "-c", script+" && echo ready && exec cat")
	mount.Dir = h.dir
	keep, _ := mount.StdinPipe()
	out, _ := mount.StdoutPipe()
	if err := mount.Start(); err != nil {
		h.Skip("this test needs unshare: ", err)
	}
	h.Cleanup(func() {
		_ = keep.Close()
		_ = mount.Wait()
	})
	if line, _ := bufio.NewReader(out).ReadString('\n'); line != "ready\n" {
		h.Skip("this test needs a mount namespace")
	}
	return mounted{h, fmt.Sprint(mount.Process.Pid)}
}

func (m mounted) start(args ...string) *process {
	p := m.command(args...)
	p.Path, _ = exec.LookPath("nsenter")
	p.Args = append([]string{"nsenter", "--target", m.holder, "--user", "--mount", "--preserve-credentials"}, p.Args...)
	must(m.T, p.Start())
	return p
}

func (m mounted) pass() string {
	return failingChecks(m.T, m.start("watchdog", "check", "--json").wait())
}

func TestWatchdogReportsAMachineThatIsOutOfMemory(t *testing.T) {
	h := newHome(t, `watchdog: {timeoutSeconds: 60, notify: {command: "cat >> ~/alerts"}}`)
	available := func(kB int) { // in place, since the mount holds on to the file
		must(t, os.WriteFile(h.path("meminfo"), fmt.Appendf(nil, "MemTotal:  8000000 kB\nMemFree:    20000 kB\nMemAvailable:   %d kB\n", kB), 0o644))
	}
	available(4_000_000)
	m := h.mount("mount --bind meminfo /proc/meminfo")
	g := h.gateway()
	equal(t, m.pass(), "")
	available(51_200)
	for range 2 {
		equal(t, m.pass(), "1:memory")
	}
	available(4_000_000)
	equal(t, m.pass(), "")
	has(t, h.read("alerts"), "only 50 MiB of the machine's memory")
	equal(t, alerts(h.read("alerts")), "⚠️✅")
	equal(t, h.holder(), g.Process.Pid)
}

func TestWatchdogReportsAFullDiskAndNothingIsLost(t *testing.T) {
	h := newChatHome(t, "", `watchdog: {timeoutSeconds: 4, backoffSeconds: 3600}`)
	d := h.mount("cp -a .pinza saved && mount -t tmpfs -o size=12m,mode=700 tmpfs .pinza && cp -a saved/. .pinza")
	g := d.start("gateway", "--port", "0")
	hold := make(chan struct{})
	h.model.Script(func(r Request) Reply { return Reply{Chunks: []string{"re " + lastWord(r.Last())}, Hold: hold} })
	h.bot.Write(letter{From: memberID, Text: "before"})
	h.eventually("the first message is being answered", func() bool { return len(h.model.Requests()) == 1 })
	equal(t, d.pass(), "")

	filler := "/proc/" + d.holder + "/root" + h.path(".pinza/filler")
	equal(t, errors.Is(os.WriteFile(filler, make([]byte, 13<<20), 0o600), syscall.ENOSPC), true)
	close(hold)
	h.bot.Write(letter{From: memberID, Text: "during"})
	h.eventually("the gateway meets the full disk", func() bool { return strings.Contains(g.stderr.String(), "check the disk") })
	for range 2 {
		has(t, d.pass(), "1:disk")
	}
	equal(t, strings.Count(h.transcriptOf(ownerID), "disk is failing"), 1)

	must(t, os.Remove(filler))
	h.await(memberID, 2)
	equal(t, h.transcriptOf(memberID), "re before|re during")
	h.eventually("all is well", func() bool { return d.pass() == "" })
	equal(t, strings.Count(h.transcriptOf(ownerID), "disk works again"), 1)
}

// BenchmarkIdleWatchdog watches one for five minutes, at its usual pace.
func BenchmarkIdleWatchdog(b *testing.B) {
	dir, tg := b.TempDir(), telegramtest.NewServer(b)
	must(b, os.WriteFile(dir+"/pinza.json", fmt.Appendf(nil, `{agents: {defaults: {model: "lab/mock"}}, models: {providers: {lab: {baseUrl: "%s/v1"}}},
		channels: {telegram: {botToken: %q, apiRoot: %q}}}`, NewServer(b).URL, tg.AddBot("bot").Token, tg.URL), 0o600))
	start := func(args ...string) int {
		cmd := exec.Command(binary, args...)
		cmd.Env = []string{"HOME=" + dir, "PINZA_STATE_DIR=" + dir}
		must(b, cmd.Start())
		b.Cleanup(func() { _, _ = cmd.Process.Kill(), cmd.Wait() })
		time.Sleep(5 * time.Second)
		return cmd.Process.Pid
	}
	start("gateway", "--port", "0")
	pid := start("watchdog")
	spent := func() (ns float64) {
		threads, _ := filepath.Glob(fmt.Sprintf("/proc/%d/task/*/schedstat", pid))
		for _, thread := range threads {
			var n float64
			data, _ := os.ReadFile(thread)
			_, _ = fmt.Sscan(string(data), &n)
			ns += n
		}
		return ns
	}
	const watch = 5 * time.Minute
	before, most := spent(), 0.0
	for end := time.Now().Add(watch); time.Now().Before(end); time.Sleep(time.Second) {
		var kB float64
		status, _ := os.ReadFile(fmt.Sprintf("/proc/%d/status", pid))
		_, after, _ := strings.Cut(string(status), "RssAnon:")
		_, _ = fmt.Sscan(after, &kB)
		most = max(most, kB/1024)
	}
	b.ReportMetric(most, "MiB-anonymous")
	b.ReportMetric((spent()-before)/float64(watch)*100, "%-of-a-core")
}

func TestWatchdogEndsAFrozenBrowser(t *testing.T) {
	s := clubSite(t)
	h := newHome(t, withBrowser(t, s), `watchdog: {timeoutSeconds: 3, notify: {command: "cat >> ~/alerts"}}`)
	h.adoptGateways()
	h.gateway()
	h.use(browse("action", "navigate", "url", s.URL))
	frozen := h.browsers()[0].PID
	must(t, syscall.Kill(frozen, syscall.SIGSTOP))
	h.eventually("a pass has repaired it", func() bool { return h.pass() == "" })
	has(t, h.read("alerts"), "browser is failing", "browser works again")
	lacks(t, h.use(browse("action", "navigate", "url", s.URL)), "Error")
	equal(t, h.browsers()[0].PID != frozen, true)
}
