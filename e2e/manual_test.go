package e2e

import (
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"pinza/internal/channel/channeltest"
	"pinza/internal/channel/telegram/telegramtest"
	"pinza/internal/channel/whatsapp/whatsapptest"
)

// These tests type the manual's command lines into a shell. Its configuration
// samples, flags and links are checked in internal/cli.

// notTyped are the commands that are left to other tests, by how they start.
var notTyped = map[string]string{
	"pinza models pull":            "it downloads 480 MB; the encoder's tests run it against a local mirror",
	"pinza models embed":           "it needs that download",
	"pinza sync postgres":          "it needs PostgreSQL, as TestHomelab has",
	"pinza cron run fetch":         "it is a job of examples/homelab, which TestHomelab runs",
	"pinza cron run send":          "likewise",
	"pinza weather":                "it needs a service's saved answers, as the weather's tests have",
	"pinza scout":                  "it needs feeds to choose from, as its own test has",
	"pinza watchdog":               "it runs until it is stopped, and what it finds depends on the machine",
	"pinza auto-responder --hook":  "it needs a group's message on standard input, as the responder's tests give it",
	"pinza cron runs --id webhook": "it needs a webhook to have come, as in the tests of jobs",
	"pinza audit":                  "what it finds, and so its exit code, depends on the machine",
}

// printed is what a command must print, beside exiting with 0.
var printed = map[string]string{
	"pinza agent":           "Tao Games, on Sunday",
	"pinza backup create":   "Backed up",
	"pinza backup restore":  "Restored",
	"pinza backup verify":   "Verified",
	"pinza channels login":  "+" + readersPhone,
	"pinza channels logout": "not linked any more",
	"pinza cron add":        "Next",
	"pinza dashboard":       "/signin?ticket=",
	"pinza import openclaw": "Never run both",
	"pinza message send":    "Sent.",
	"pinza pairing approve": "may now write",
	"pinza pairing revoke":  "Revoked",
	"pinza service install": "running",
	"pinza skills grant":    "may use",
	"pinza skills install":  "tides 1.0.0 is installed",
	"pinza skills route":    "events",
	"pinza skills search":   "@ana/tides",
	"pinza team setup":      "researcher",
}

func byStart(table map[string]string, line string) string {
	for start, value := range table {
		if strings.HasPrefix(line, start) {
			return value
		}
	}
	return ""
}

var (
	codeBlock  = regexp.MustCompile("(?ms)^```(\\w*)\n(.*?)^```$")
	callsPinza = regexp.MustCompile(`(^|\| |&& )pinza( |$)`)
)

// manualPages returns each page by its path in the repository.
func manualPages(t *testing.T) map[string]string {
	pages := map[string]string{}
	for _, pattern := range []string{"README.md", "docs/*.md", "examples/*/README.md"} {
		paths, _ := filepath.Glob("../" + pattern)
		equal(t, len(paths) > 0, true)
		for _, path := range paths {
			data, err := os.ReadFile(path)
			must(t, err)
			pages[strings.TrimPrefix(path, "../")] = string(data)
		}
	}
	return pages
}

// A typing is a command line, and what the manual shows below it.
type typing struct{ line, shown string }

func typingsOf(page string) (all []typing) {
	for _, block := range codeBlock.FindAllStringSubmatch(page, -1) {
		switch language, code := block[1], block[2]; language {
		case "console":
			for _, exchange := range strings.Split("\n"+code, "\n$ ")[1:] {
				line, shown, _ := strings.Cut(exchange, "\n")
				all = append(all, typing{line, strings.TrimSpace(shown)})
			}
		case "sh", "":
			for line := range strings.Lines(code) {
				line, _, _ = strings.Cut(line, " # ")
				all = append(all, typing{line: strings.TrimSpace(line)})
			}
		}
	}
	return slices.DeleteFunc(all, func(t typing) bool { return !callsPinza.MatchString(t.line) })
}

// A reader follows one page. Every service that they reach is the test's own.
type reader struct {
	*chatHome
	whatsapp *whatsapptest.Server
	serving  bool
}

const readersPhone = "5215512345678"

func newReader(t *testing.T, page string) *reader {
	if strings.Contains(page, "\npinza import openclaw") {
		r := &reader{chatHome: newSwitcher(t, false).chatHome}
		r.install(binary)
		return r
	}
	h := &chatHome{home: bareHome(t), tg: telegramtest.NewServer(t)}
	h.bot = h.tg.AddBot("pinza_bot")
	r := &reader{chatHome: h}
	registry, sources := newRegistry(t), newSite(t)
	registry.publish("tides", release{"SKILL.md": skillFile("tides", "", "Steps.")})
	settings := []string{
		fmt.Sprintf(`services: {clawhub: {baseUrl: %q}, github: {baseUrl: %[1]q}, codeload: {baseUrl: %[1]q}}`, registry.URL),
		fmt.Sprintf(`channels: {telegram: {apiRoot: %q, rateLimit: false}}`, h.tg.URL),
		edition("mexico", "", source("A paper", "feed", sources.serve("/feed", rss(sources.URL+"/feed", "Sismo sacude Oaxaca")))),
	}
	if !strings.Contains(page, "\npinza config set channels.telegram.botToken") {
		settings = append(settings, fmt.Sprintf(`channels: {telegram: {botToken: %q}}`, h.bot.Token))
	}
	program := binary
	if strings.Contains(page, "\npinza channels login") {
		r.whatsapp = whatsapptest.NewServer(t, readersPhone)
		settings = append(settings, fmt.Sprintf(`channels: {whatsapp: {apiRoot: %q}}`, r.whatsapp.URL))
		var err error
		program, err = trustingBinary() // the real one trusts only WhatsApp's own certificate
		must(t, err)
	}
	h.configure(settings...)
	r.install(program)
	r.saveSamples(page)
	return r
}

func (r *reader) install(program string) {
	r.standIn("systemctl", "")
	r.standIn("loginctl", "")
	r.standIn("launchctl", "echo state = running")
	must(r.T, os.Symlink(program, r.path("bin/pinza")))
}

// saveSamples puts a page's own files, and those that its commands name, where they belong.
func (r *reader) saveSamples(page string) {
	r.write("chart.png", string(channeltest.PNG()))
	r.write("bin/python3", "#!/bin/sh\necho Tao Games, on Sunday\n")
	r.skill(workspace+"skills", "NAME", "description: A skill to grant things to.", "Run `curl example.org`.")
	for _, block := range codeBlock.FindAllStringSubmatch(page, -1) {
		switch language, sample := block[1], block[2]; {
		case language == "markdown" && strings.HasPrefix(sample, "---\nname: events\n"):
			r.write(workspace+"skills/events/SKILL.md", sample)
		case language == "json" && strings.HasPrefix(sample, `{ "topics"`):
			r.write(ruleFile, sample)
		}
	}
}

func (r *reader) shell(line string) *process {
	p := r.command()
	p.Path, p.Args = "/bin/sh", []string{"sh", "-c", line}
	must(r.T, p.Start())
	return p
}

// serve leaves a gateway running, on a port that is free.
func (r *reader) serve(line string) {
	if r.serving {
		return
	}
	r.serving = true
	p := r.shell("exec " + line + " --port 0")
	r.eventually("the gateway is ready", func() bool {
		if strings.Contains(p.stderr.String(), "pinza: ") {
			r.Fatalf("%s: %s", line, p.stderr.String())
		}
		return readyLine.MatchString(p.stderr.String())
	})
}

var (
	sampleToken = regexp.MustCompile(`123456:\S+`)
	linkingCode = regexp.MustCompile(`(https://wa\.me/\S+)\n|linked already`)
)

// prepare does what the page leaves to its reader, and returns the line with their own values in it.
func (r *reader) prepare(line string) string {
	switch {
	case strings.HasPrefix(line, "pinza pairing approve"):
		r.serve("pinza gateway")
		offer := r.ask(letter{From: memberID, Text: "hi"}).Text
		code := pairingCode.FindString(offer)
		return strings.Replace(pairingCode.ReplaceAllString(line, code), "CODE", code, 1)
	case strings.HasPrefix(line, "pinza dashboard"), strings.HasPrefix(line, "pinza doctor"):
		r.serve("pinza gateway") // as the service would
		r.eventually("the channels have started", func() bool { return !strings.Contains(r.health(), "starting") })
	case strings.HasPrefix(line, "pinza backup create"):
		r.say("Something to keep.")
	case strings.HasPrefix(line, "pinza backup restore"): // on another machine
		must(r.T, os.RemoveAll(r.path(".pinza")))
	}
	return sampleToken.ReplaceAllString(line, r.bot.Token)
}

func (r *reader) enter(line string) result {
	p := r.shell(r.prepare(line))
	if strings.HasPrefix(line, "pinza channels login") {
		var shown []string
		r.eventually("a code is shown", func() bool {
			shown = linkingCode.FindStringSubmatch(p.stderr.String() + p.stdout.String())
			return shown != nil
		})
		if shown[1] != "" {
			r.whatsapp.Scan(shown[1])
		}
	}
	return p.wait()
}

func (r *reader) check(typed typing, got result) {
	r.Helper()
	if got.code != 0 {
		r.Errorf("%s: exit %d\n%s%s", typed.line, got.code, got.stdout, got.stderr)
	}
	has(r, got.stdout, byStart(printed, typed.line), typed.shown)
}

func TestTheManualsCommandLinesRun(t *testing.T) {
	t.Parallel()
	for path, page := range manualPages(t) {
		typings := typingsOf(page)
		if len(typings) == 0 {
			continue
		}
		t.Run(path, func(t *testing.T) {
			r := newReader(t, page)
			for _, typed := range typings {
				if reason := byStart(notTyped, typed.line); reason != "" {
					t.Logf("%s is not run: %s", typed.line, reason)
				} else if strings.HasPrefix(typed.line, "pinza gateway") {
					r.serve(typed.line)
				} else {
					r.check(typed, r.enter(typed.line))
				}
			}
		})
	}
}

// The commands in the manual's prose and tables are run too, if they are whole
// once their optional parts are dropped, and no code block has them already.
func TestTheCommandsInTheManualsProseRun(t *testing.T) {
	mention, optional := regexp.MustCompile("`(pinza [^`]+)`"), regexp.MustCompile(` \[[^]]*\]`)
	whole := regexp.MustCompile(`^pinza( [a-z-]+)+$`)
	commands := map[string]bool{}
	var typed []typing
	for _, page := range manualPages(t) {
		typed = append(typed, typingsOf(page)...)
		for _, m := range mention.FindAllStringSubmatch(codeBlock.ReplaceAllString(page, ""), -1) {
			commands[optional.ReplaceAllString(m[1], "")] = true
		}
	}
	maps.DeleteFunc(commands, func(line string, _ bool) bool {
		return !whole.MatchString(line) || byStart(notTyped, line) != "" ||
			slices.ContainsFunc(typed, func(t typing) bool { return strings.Contains(t.line, line) })
	})
	equal(t, len(commands) > 15, true)

	r := newReader(t, "")
	r.serve("pinza gateway")
	for _, line := range slices.Sorted(maps.Keys(commands)) {
		got := r.enter(line)
		if got.code == 2 && regexp.MustCompile(`^pinza: [a-z ]+ (needs|takes) [A-Za]`).MatchString(got.stderr) {
			continue // the prose only names it
		}
		r.check(typing{line: line}, got)
	}
}
