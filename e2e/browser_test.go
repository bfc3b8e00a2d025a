package e2e

import (
	"bytes"
	"fmt"
	"net/http"
	"os/exec"
	"regexp"
	"strings"
	"syscall"
	"testing"

	. "pinza/internal/model/modeltest"
)

// clubSite has a login, and a form behind it.
func clubSite(t *testing.T) *site {
	s := newSite(t)
	s.handle("/", func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Content-Type", "text/html; charset=utf-8")
		if r.FormValue("password") == "s3cret" {
			http.SetCookie(w, &http.Cookie{Name: "who", Value: r.FormValue("user")})
			http.Redirect(w, r, "/", http.StatusSeeOther)
		} else if who, err := r.Cookie("who"); err != nil {
			fmt.Fprint(w, `<title>Club</title><h1>Log in</h1><form method=post><label>User <input name=user value=old></label>
				<label>Password <input name=password type=password></label><button>Enter</button></form><p hidden>unseen`)
		} else {
			fmt.Fprintf(w, `<title>Club</title><p>Hello, <b>%s</b><form action=/join onsubmit="return confirm('Sure?')"><label>Town <select name=town><option>León<option value=mid>Mérida</select></label>
				<label>Day <input type=date name=day></label><label><input type=checkbox name=deck> I bring a deck</label><button>Join</button></form>
				<a href=/rules target=_blank>Rules</a>`, who.Value)
		}
	})
	s.serve("/join", `<html><script>setTimeout(() => document.body.append("You are " + "in"), 600)</script><body>`)
	s.serve("/rules", `<html><title>Rules</title><table><tr><td>Rounds<td>4</table><iframe srcdoc="<button>Inside</button>"></iframe>
		<input aria-label=Name onkeyup="document.title = 'Signed ' + this.value"><button>Sign</button>
		<div style="position: fixed; inset: 0">Cookies? <span onclick="this.parentNode.remove()">Accept</span></div>`)
	return s
}

func browse(arguments ...any) Reply { return Use("browser", arguments...) }

// refOf finds the reference of a control in a snapshot.
func refOf(snapshot, name string) string {
	if m := regexp.MustCompile(`\[(e\d+)\] \w+ "` + name + `"`).FindStringSubmatch(snapshot); m != nil {
		return m[1]
	}
	return "no " + name
}

type browserStatus struct {
	Profile   string
	PID, Tabs int
	OK        bool
}

func (h *home) browsers() []browserStatus {
	var report struct{ Browsers []browserStatus }
	h.json(&report, "browser", "status")
	return report.Browsers
}

func (h *home) logIn(s *site, user string) string {
	page := h.use(browse("action", "navigate", "url", s.URL))
	h.use(browse("action", "type", "ref", refOf(page, "User"), "text", user))
	return h.use(browse("action", "type", "ref", refOf(page, "Password"), "text", "s3cret", "submit", true))
}

func TestAnAgentLogsInSubmitsAFormAndSendsAScreenshot(t *testing.T) {
	club := clubSite(t)
	h := newChatHome(t, "", withBrowser(t, club), `browser: {maxTabs: 2}, tools: {grant: ["browser"]}`)
	g := h.gateway()
	equal(t, len(h.browsers()), 0)

	steps, pages := [][]any{
		{"navigate", "", "url", club.URL}, {"type", "User", "text", "ana"}, {"type", "Password", "text", "s3cret"}, {"click", "Enter"},
		{"select", "Town", "text", "merida"}, {"type", "Day", "text", "2027-01-31"}, {"click", "I bring a deck"}, {"click", "Join"},
		{"wait", "", "text", "you are in"}, {"screenshot", "", "send", true},
	}, []string{}
	h.model.Script(func(r Request) Reply {
		step := steps[len(pages)]
		pages = append(pages, r.Last())
		return browse(append([]any{"action", step[0], "ref", refOf(r.Last(), step[1].(string))}, step[2:]...)...)
	})
	shot := h.ask(letter{From: ownerID, Text: "Log in to the club's site, fill in the form and take a screenshot"})
	equal(t, shot.Photo, true)
	equal(t, bytes.HasPrefix(shot.File.Data, []byte("\x89PNG")), true)
	equal(t, club.visited("/join?town=mid&day=2027-01-31&deck=on"), 1)
	all := strings.Join(pages, "\n")
	has(t, all, "Take refs from the latest page only", "# Log in", `textbox "User" = "ana"`, "Hello, ana", "options: León | Mérida", `"I bring a deck" checked`, "dialog was accepted: Sure?")
	lacks(t, all, "unseen", "s3cret", "Error")
	h.model.Script(func(Request) Reply { return Say("ok") })

	page := h.use(browse("action", "back"))
	page = h.use(browse("action", "act", "request", object{"kind": "click", "ref": refOf(page, "Rules")}))
	has(t, page, "Tab 2: Rules", "| Rounds | 4", `button "Inside"`)
	has(t, h.use(browse("action", "click", "ref", refOf(page, "Sign"))), "covers it")
	lacks(t, h.use(browse("action", "click", "ref", refOf(page, "Accept"))), "Cookies?", "Error")
	has(t, h.use(browse("action", "type", "ref", refOf(page, "Name"), "text", "ana")), "Tab 2: Signed ana")
	has(t, h.use(browse("action", "click", "ref", "e999")), "has no element")
	has(t, h.use(browse("action", "focus", "tab", 1)), "Hello, ana")
	h.use(browse("action", "open", "url", club.URL))
	tabs := h.use(browse("action", "tabs"))
	has(t, tabs, "Tab 1", "Tab 3 is the current one")
	lacks(t, tabs, "Tab 2")

	has(t, h.use(browse("action", "navigate", "url", club.URL, "profile", "other")), "# Log in")
	has(t, h.use(browse("action", "navigate", "url", club.URL, "profile", "../x")), "cannot name a browser profile")
	equal(t, h.ok("browser", "stop"), "Closed 2.")
	has(t, h.use(browse("action", "navigate", "url", club.URL)), "Hello, ana")
	h.model.Then(browse("action", "navigate", "url", club.URL, "profile", "main"), Say("done"))
	h.ask(letter{From: memberID, Text: "go"})
	has(t, h.model.Latest().Last(), "# Log in")
	g.stop()
	h.eventually("no browser process is left", func() bool { return h.browserProcesses() == 0 })
}

func TestEveryRequestOfAPageObeysTheAddressRules(t *testing.T) {
	open, private := newSite(t), newSite(t)
	private.serve("/*", "private")
	open.serve("/", fmt.Sprintf(`<html><body><img src=%[1]q><iframe src=%[1]q></iframe><script>
		fetch(%[1]q).catch(() => {}).then(() => new Worker(URL.createObjectURL(new Blob(['fetch(%[1]q).finally(() => postMessage(0))']))).onmessage = () =>
			new WebSocket(%[1]q.replace("http", "ws")).onclose = () => document.body.append("all " + "tried"))</script>`, private.URL))
	open.handle("/away", func(w http.ResponseWriter, r *http.Request) { http.Redirect(w, r, private.URL, http.StatusFound) })
	open.serve("/wall", `<html><title>Pardon Our Interruption</title><script src="/_Incapsula_Resource"></script>`)
	open.serve("/app", `<html><div id=app>Loading</div><script>setTimeout(() => app.innerHTML = "<h1>Prices</h1><p>" + "A booster costs five. ".repeat(20), 500)</script>`)
	h := newHome(t, withBrowser(t, open))
	g := h.gateway()

	h.use(browse("action", "navigate", "url", open.URL))
	has(t, h.use(browse("action", "wait", "text", "all tried")), "Tab 1")
	for _, address := range []string{private.URL, open.URL + "/away", strings.Replace(private.URL, "http", "https", 1)} {
		has(t, h.use(browse("action", "navigate", "url", address)), "Error", "is a private address")
	}
	has(t, h.use(browse("action", "navigate", "url", "file://"+h.path(".pinza/pinza.json"))), "not an http or https address")
	equal(t, private.visited(""), 0)

	has(t, h.use(browse("action", "navigate", "url", open.URL+"/wall")), "bot wall")
	has(t, h.use(Use("web_fetch", "url", open.URL+"/wall")), "Error", "bot wall")
	has(t, h.use(Use("web_fetch", "url", open.URL+"/app")), "A booster costs five.")

	g.kill()
	h.eventually("the browsers end with a gateway that was killed", func() bool { return h.browserProcesses() == 0 })
}

func TestTheBrowserRecoversFromACrashAndClosesWhenIdle(t *testing.T) {
	club := clubSite(t)
	settings := withBrowser(t, club)
	h := newHome(t, settings)
	h.gateway()
	h.use(browse("action", "navigate", "url", club.URL))
	running := h.browsers()[0]
	equal(t, running, browserStatus{"main", running.PID, 1, true})
	must(t, syscall.Kill(running.PID, syscall.SIGKILL))
	h.eventually("the crash is cleared up", func() bool { return len(h.browsers()) == 0 && h.browserProcesses() == 0 })

	h.configure(settings, `browser: {idleSeconds: 1}`)
	has(t, h.use(browse("action", "navigate", "url", club.URL)), "# Log in")
	h.eventually("the idle browser has closed", func() bool { return h.browserProcesses() == 0 })

	h.configure(`browser: {executablePath: "/no/such/chromium"}`)
	has(t, h.use(browse("action", "navigate", "url", club.URL)), "browser.executablePath")
}

func TestARunningBrowserIsAttachedTo(t *testing.T) {
	club, private := clubSite(t), newSite(t)
	settings := withBrowser(t, club)
	h := newHome(t, settings)
	var output buffer
	theirs := exec.Command(chromium(t), "--headless", "--no-sandbox", "--disable-gpu", "--remote-debugging-port=0",
		"--user-data-dir="+h.path("theirs"), "--proxy-server="+newSite(t).URL, "about:blank")
	theirs.Env, theirs.Stderr, theirs.SysProcAttr = h.env, &output, &syscall.SysProcAttr{Setpgid: true}
	must(t, theirs.Start())
	t.Cleanup(func() {
		_ = syscall.Kill(-theirs.Process.Pid, syscall.SIGKILL)
		_ = theirs.Wait()
	})
	listening := regexp.MustCompile(`ws://(\S+?)/`)
	h.eventually("their browser listens", func() bool { return listening.MatchString(output.String()) })
	h.configure(settings, fmt.Sprintf(`browser: {cdpUrl: "http://%s"}`, listening.FindStringSubmatch(output.String())[1]))
	h.gateway()

	has(t, h.logIn(club, "bo"), "Hello, bo")
	has(t, h.use(browse("action", "navigate", "url", private.URL)), "is a private address")
	has(t, h.use(browse("action", "navigate", "url", club.URL, "profile", "other")), "# Log in")
	h.ok("browser", "stop")
	has(t, h.use(browse("action", "navigate", "url", club.URL)), "Hello, bo")
	equal(t, h.browsers()[0].PID, 0)
}
