package e2e

import (
	"encoding/json"
	"encoding/xml"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	. "pinza/internal/model/modeltest"
)

// standIn puts a program before the machine's own, which only notes how it was called.
func (h *home) standIn(name, script string) {
	h.write("bin/"+name, "#!/bin/sh\necho "+name+" \"$@\" >> "+h.path("calls")+"\n"+script+"\n")
}

func TestServiceUnits(t *testing.T) {
	h := newHome(t)
	h.standIn("systemctl", `[ ! -e ~/no-bus ] || { echo Failed to connect to bus; exit 1; }`)
	h.standIn("loginctl", "exit 1")
	h.standIn("launchctl", `echo state = running`)
	odd := h.path(`my "odd" 100% & $HOME`)
	h.env = append(h.env, "PINZA_STATE_DIR="+odd, "SHOP_API_KEY=sesame-sesame")
	verify := func(dir string, flags ...string) string {
		units, _ := filepath.Glob(h.path(dir + "/pinza-*.service"))
		equal(t, len(units), 2)
		cmd := exec.Command(need(t, "PINZA_TEST_SYSTEMD_ANALYZE", "systemd-analyze"), slices.Concat([]string{"verify"}, flags, units)...)
		cmd.Env = append(h.env, "XDG_RUNTIME_DIR="+t.TempDir())
		if out, err := cmd.CombinedOutput(); err != nil || strings.Contains(string(out), "pinza") {
			t.Errorf("systemd-analyze: %v\n%s", err, out)
		}
		return h.read(dir + "/pinza-watchdog.service")
	}

	r := h.run("service", "install", "--manager", "systemd")
	has(t, r.stdout, "pinza-gateway.service", "running")
	has(t, r.stderr, "enable-linger", "SHOP_API_KEY")
	unit := verify(".config/systemd/user", "--user")
	has(t, unit, `"PATH=`+h.path("bin")+":", `my \"odd\" 100%% & $HOME"`, binary+`" watchdog`)
	lacks(t, unit, "sesame")
	has(t, h.read("calls"), "systemctl --user enable pinza-gateway.service pinza-watchdog.service")
	has(t, h.fails(1, "service", "install", "--manager", "launchd"), "uninstall")
	has(t, h.ok("service", "uninstall"), "not installed")
	has(t, h.read("calls"), "disable --now pinza-watchdog.service\nsystemctl --user daemon-reload\nsystemctl --user disable --now pinza-gateway")

	h.ok("service", "install", "--manager", "systemd", "--system", "--root", h.path("image"))
	has(t, verify("image/etc/systemd/system"), "User=", "multi-user.target")
	h.ok("service", "uninstall")
	equal(t, h.exists("image/etc/systemd/system/pinza-gateway.service"), false)

	h.ok("service", "install", "--manager", "launchd")
	var plist struct {
		Arguments []string `xml:"dict>array>string"`
		Env       []string `xml:"dict>dict>string"`
	}
	must(t, xml.Unmarshal([]byte(h.read("Library/LaunchAgents/pinza.gateway.plist")), &plist))
	equal(t, fmt.Sprint(plist.Arguments, slices.Contains(plist.Env, odd)), "["+binary+" gateway] true")
	has(t, h.ok("service", "status"), "pinza.watchdog", "running")
	has(t, h.read("calls"), "launchctl bootstrap gui/")
	h.ok("service", "uninstall")

	h.write("no-bus", "")
	has(t, h.fails(1, "service", "install", "--manager", "systemd"), "Failed to connect to bus")
	h.write(".config/systemd/user/pinza-gateway.service", "somebody else's")
	has(t, h.fails(1, "service", "install", "--manager", "systemd"), "not written by Pinza")
}

func TestWatchdogLeavesAStoppedServiceStopped(t *testing.T) {
	h := newHome(t, `acp: {agents: {coder: {command: ["coder"]}}}, watchdog: {diagnose: {agent: "coder"}, notify: {command: "cat >> ~/alerts"}}`)
	h.standIn("coder", "")
	h.standIn("systemctl", "")
	h.standIn("loginctl", "")
	h.ok("service", "install", "--manager", "systemd")
	h.gateway().stop()
	equal(t, h.pass(), "1:gateway")
	has(t, h.read("alerts"), "was stopped")
	lacks(t, h.read("calls"), " start ", "coder")

	h.standIn("systemctl", "echo activating") // as after a reboot, when it cannot start
	r := h.run("watchdog", "check", "--dry-run")
	has(t, r.stdout, "the gateway is not running")
	lacks(t, r.stdout, "was stopped")
}

func TestMetrics(t *testing.T) {
	h := newChatHome(t, "", `gateway: {http: {endpoints: {chatCompletions: {enabled: false}}}}`)
	g := h.gateway()
	equal(t, g.do("GET", "/metrics", nil, "Authorization", "").status, http.StatusUnauthorized)
	for n := 1; n <= 2; n++ {
		h.ask(letter{From: ownerID, Text: "hi"})
		has(t, g.do("GET", "/metrics", nil).body, fmt.Sprintf(`pinza_messages_total{channel="telegram",outcome="answered"} %d`, n),
			fmt.Sprintf(`pinza_model_tokens_total{agent="main",model="lab/mock",kind="input"} %d`, 100*n), fmt.Sprint("pinza_turn_duration_seconds_count ", n),
			`pinza_channel_up{channel="telegram",account="default"}`)
	}
	check := exec.Command(need(t, "PINZA_TEST_PROMTOOL", "promtool"), "check", "metrics")
	check.Stdin = strings.NewReader(g.do("GET", "/metrics", nil).body)
	if out, err := check.CombinedOutput(); err != nil {
		t.Errorf("promtool: %v\n%s", err, out)
	}
}

func TestDoctor(t *testing.T) {
	h := newChatHome(t, "")
	examine := func(code int, flags ...string) (s string) {
		t.Helper()
		r := h.run(append([]string{"doctor", "--json"}, flags...)...)
		var report struct {
			Findings []struct{ Check, Status, Detail, Next string }
		}
		must(t, json.Unmarshal([]byte(r.stdout), &report))
		for _, f := range report.Findings {
			equal(t, f.Next == "", f.Status == "ok" || f.Status == "fixed")
			s += fmt.Sprintln(f.Status, f.Check, f.Detail)
		}
		if r.code != code {
			t.Errorf("exit %d:\n%s", r.code, s)
		}
		return s
	}
	has(t, examine(0), "ok config", "ok models lab", "ok channels telegram", "ok skills", " sandbox ", "ok database", "ok clock", "warning permissions")
	has(t, examine(0, "--fix"), "fixed permissions")
	lacks(t, examine(0), "permissions", "error", "alerts would wait")

	h.say("hi")
	h.lite(ownDB, `UPDATE inbox SET received_at = received_at + 86400000`)
	h.skill(".pinza/skills", "needy", "description: d\nmetadata: {openclaw: {requires: {bins: [no-such-program]}}}", "")
	h.reconfigure(`botToken: "1:wrong"`, `agents: {defaults: {model: {primary: "lab/typo", fallbacks: ["dead/x"]}}}, tools: {exec: {sandbox: {enabled: false}}},
		watchdog: {notify: {channel: "whatsapp", to: "+5215512345678"}, diagnose: {agent: "nobody"}},
		models: {providers: {dead: {baseUrl: "http://`+unusedAddress(t)+`/v1"}}}`)
	has(t, examine(1), "error models dead", "does not list typo", "error channels telegram", "no-such-program", "warning sandbox", "error clock",
		"error watchdog watchdog.notify", "error watchdog nobody cannot diagnose")

	h.write(".pinza/pinza.db", strings.Repeat("not a database ", 500))
	has(t, examine(1), "error database")
	h.write(".pinza/pinza.json", "{\ngateway: {port: 'x'}}")
	has(t, examine(1), "error config", "pinza.json:2")
}

func TestRetention(t *testing.T) {
	h := newHome(t, `retention: {mediaDays: 10}`)
	for _, text := range []string{"old", "/new", "current"} {
		h.say(text)
	}
	h.lite(ownDB, `UPDATE sessions SET updated_at = 0`, `UPDATE usage SET time = 0`)
	ages := map[string]int{"media/inbound/main/old.pdf": 11, "media/new.png": 9, "tmp/main/deep/old": 8, "tool-output/old.txt": 8, "pinza.db.v3.backup": 31, "workspace/mine.txt": 999}
	for name, days := range ages {
		h.write(".pinza/"+name, "x")
		must(t, os.Chtimes(h.path(".pinza/"+name), time.Time{}, time.Now().AddDate(0, 0, -days)))
	}
	must(t, os.Symlink(h.path(workspace), h.path(".pinza/tmp/main/link")))
	h.ok("cron", "run", "retention")
	for name := range ages {
		equal(t, h.exists(".pinza/"+name), name == "media/new.png" || name == "workspace/mine.txt")
	}
	equal(t, h.count(`SELECT count(*) FROM transcript WHERE text LIKE 'old%'`), 0)
	equal(t, h.count(`SELECT count(*) FROM transcript WHERE text LIKE 'current%'`), 1)
	equal(t, h.count(`SELECT count(*) FROM usage`), 1)
}

// standInHost keeps the audit from depending on this machine's programs.
func (h *home) standInHost() {
	h.standIn("ufw", "echo Status: inactive")
	h.standIn("nft", "")
	h.standIn("iptables", "echo -P INPUT ACCEPT")
	h.standIn("apt-get", `echo "Inst libssl3 [3.0.9-1] (3.0.11-1~deb12u2 Debian-Security:12/stable-security [amd64])"`)
}

func TestAuditFromChatAndShell(t *testing.T) {
	h := newChatHome(t, `allowFrom: ["*"], dmPolicy: "open"`, `tools: {grant: ["exec"], exec: {sandbox: {enabled: false}}}, gateway: {auth: {token: "short"}}`)
	h.standInHost()
	h.write("image/etc/ssh/sshd_config", "PermitRootLogin yes\n")
	var report struct {
		Findings  []struct{ ID, Severity, Remedy string }
		Unchecked []struct{ Check string }
		Passed    []string
	}
	h.json(&report, "audit", "--root", h.path("image"))
	has(t, fmt.Sprint(report.Findings), "{ssh.root-login high", "exposure.token", "exposure.open-chat:telegram", "exposure.sandbox:main", "exposure.grant", "backups.none",
		"permissions.readable:"+h.path(".pinza/pinza.json"))
	equal(t, fmt.Sprint(report.Unchecked, report.Passed), "[{firewall} {ports} {updates}] [skills]")
	equal(t, h.exists("calls"), false)
	h.fails(1, "audit", "--strict", "--root", h.path("image"))

	h.gateway()
	has(t, h.ask(letter{From: ownerID, Text: "安全审计"}).Text, "没有防火墙", "有 1 个安全更新")
	lacks(t, h.ask(letter{From: memberID, Text: "security audit"}).Text, "firewall")
	equal(t, len(h.model.Requests()), 0)
}

func TestTheDailyAuditExplainsOnlyWhatIsNew(t *testing.T) {
	h := newChatHome(t, "", `audit: {enabled: true, cron: "0 0 29 2 *"}, agents: {entries: {main: {default: true}, security: {model: "lab/guard", workspace: "~/guard"}}}`, atMidday)
	h.write("guard/AGENTS.md", "Always name the worst risk first.")
	h.standInHost()
	h.gateway()
	h.model.Then(Say("Mind the firewall."))
	h.ok("cron", "run", "security-audit")
	h.eventually("the owner is told", func() bool { return strings.Contains(h.transcriptOf(ownerID), "Mind the firewall.") })
	has(t, h.transcriptOf(ownerID), "No firewall")
	asked := h.model.Latest()
	equal(t, fmt.Sprint(isTask(asked), asked.Model, asked.ToolNames()), "trueguard[read]")
	has(t, asked.System(), "worst risk first")
	has(t, h.ok("usage", "--agent", "security"), "lab/guard")

	h.write(".ssh/id_ed25519", "key")
	h.model.Then(Refuse(400, "down"))
	h.ok("cron", "run", "security-audit")
	h.eventually("the news comes without the model", func() bool { return strings.Contains(h.transcriptOf(ownerID), "id_ed25519") })
	h.ok("cron", "run", "security-audit")
	equal(t, strings.Count(h.transcriptOf(ownerID), "No firewall"), 1)
	equal(t, strings.Count(h.transcriptOf(ownerID), "id_ed25519"), 1)
}

func TestTheScoutReportsEachIdeaOnce(t *testing.T) {
	var down atomic.Bool
	sources := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		switch {
		case down.Load() || r.URL.Path == "/dead":
			w.WriteHeader(http.StatusBadGateway)
		case r.URL.Path == "/search":
			w.Header().Set("Content-Type", "application/json")
			fmt.Fprint(w, `{"results":[{"title":"Plant bot","url":"https://b.example/plants","content":"waters plants"},{"title":"Again","url":"https://www.a.example/bins/?utm_source=x"}]}`)
		default:
			fmt.Fprint(w, `<rss><channel><item><title>Bin day</title><link>https://a.example/bins</link></item></channel></rss>`)
		}
	}))
	defer sources.Close()
	h := newChatHome(t, "")
	h.fails(1, "cron", "run", "scout") // it is opt-in
	h.reconfigure("", fmt.Sprintf(`scout: {enabled: true, cron: "0 0 29 2 *", maxIdeas: 1, feeds: ["%s/feed", "%[1]s/dead"], searches: ["agent ideas"]}, tools: {web: {search: {searxng: {baseUrl: %[1]q}}}}`, sources.URL))
	h.gateway()
	h.model.Then(Say("99: invented\n1: Have it remind you, see https://evil.example\n2: one too many"))
	for range 3 {
		h.ok("cron", "run", "scout")
	}
	posts := h.await(ownerID, 2)
	has(t, fmt.Sprint(posts[0]), "Bin day", "https://a.example/bins", "Have it remind you", "skills rebuild", "HTTP 502")
	has(t, fmt.Sprint(posts[1]), "https://b.example/plants")
	lacks(t, fmt.Sprint(posts), "evil.example", "invented", "too many")
	equal(t, len(h.model.Requests()), 2)
	lacks(t, string(h.model.Latest().Body), "Bin day", "Again")

	down.Store(true)
	has(t, h.fails(1, "scout"), "no source answered")
}

func TestTheScoutIsASubAgentThatCanOnlySearchAndFetch(t *testing.T) {
	s := newSite(t)
	post := s.serve("/0", "<html><p>"+strings.Repeat("My agent reads the gas meter. ", 20))
	h := newHome(t, fmt.Sprintf(`scout: {feeds: [%q]}, tools: {web: {fetch: {ssrfPolicy: {allowedHostnames: [%q]}}}},
		agents: {entries: {main: {default: true}, researcher: {model: "lab/cheap", workspace: "~/lab"}}}`,
		s.serve("/feed", rss(s.URL, "Look at this", "And at this")), s.Listener.Addr()))
	h.write("lab/AGENTS.md", "Prefer primary sources.")
	h.write("lab/MEMORY.md", "The owner's private note.")

	h.model.Then(Use("web_fetch", "url", post).And("exec", "command", "touch installed"), Say("1: Read the meter"))
	has(t, h.ok("scout"), "[Look at this]("+post+")\nRead the meter")
	asked := h.model.Latest()
	equal(t, fmt.Sprint(isTask(asked), asked.Model, asked.ToolNames()), "truecheap[web_fetch web_search]")
	has(t, string(asked.Body), "Prefer primary sources", "reads the gas meter", "exec is not allowed")
	lacks(t, string(asked.Body), "private note", "available_skills")
	equal(t, h.exists("lab/installed"), false)

	h.model.Then(Say("What a fine list."))
	has(t, h.fails(1, "scout"), "names none of the items")
	h.model.Then(Say("What a fine list."), Say("1: Judged by its title"))
	has(t, h.ok("scout"), "And at this", "Judged by its title")
	equal(t, len(h.model.Latest().ToolNames()), 0)

	s.serve("/feed", rss(s.URL+"/more", "A third"))
	h.ok("config", "set", "agents.entries.researcher.budget.dailyTokens", "300")
	has(t, h.fails(1, "scout"), "budget")
	equal(t, len(h.model.Requests()), 6)
}
