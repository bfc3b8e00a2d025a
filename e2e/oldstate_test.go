package e2e

import (
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"pinza/internal/channel/telegram/telegramtest"
	. "pinza/internal/model/modeltest"
)

// The folders in testdata/states were made by earlier versions, and are never
// made again. After a change to what is stored, add one:
//
//	go test ./e2e -run OldState -save-state schema-15
var saveState = flag.String("save-state", "", "add a state folder of this version to testdata/states, under this name")

// oldConfig has nothing expire or fire, however old the folder gets.
const oldConfig = `{
  gateway: { auth: { token: "` + token + `" } },
  models: { providers: { lab: { baseUrl: "${MODEL_URL}/v1" } } },
  agents: { defaults: { model: "lab/mock", skipBootstrap: true } },
  channels: { telegram: { botToken: "${BOT_TOKEN}", apiRoot: "${TELEGRAM_URL}", streaming: "off", rateLimit: false } },
  commands: { ownerAllowFrom: ["telegram:111"] },
  tools: { exec: { mode: "ask", approvalTimeoutSeconds: 2000000000 } },
  council: { members: ["lab/m-1", "lab/m-2"], chair: "lab/m-1" },
  cron: { enabled: false },
}
`

func newOldHome(t *testing.T) *chatHome {
	h := &chatHome{home: bareHome(t), tg: telegramtest.NewServer(t)}
	h.bot = h.tg.AddBot("pinza_bot")
	h.env = append(h.env, "MODEL_URL="+h.model.URL, "TELEGRAM_URL="+h.tg.URL, "BOT_TOKEN="+h.bot.Token)
	return h
}

// liveALittle leaves something of every kind in the state folder.
func (h *chatHome) liveALittle() {
	h.write(".pinza/pinza.json", oldConfig)
	h.model.Then(Say("Mucho gusto, 小安."))
	h.say("Me llamo Ana")
	h.remember("I live in Lima")
	h.remember("I moved to Quito")
	h.remember("The fig tree was planted in May")
	h.runJob(h.addJob("--name", "water", "--every", "3650d", "--text", "Water the fig tree", "--no-deliver"))
	h.write("tides/SKILL.md", skillFile("tides", "metadata: {pinza: {permissions: {network: true}}}", "Tell the tides."))
	h.ok("skills", "install", "./tides")
	h.ok("skills", "grant", "tides")
	h.model.Script(memberSays)
	h.ok("council", "Which server?", "--no-questions")
	h.ok("council", "Which disk?")
	always, _ := h.asks(Use("exec", "command", "touch a"))
	h.approves(always, "--always")
	h.asks(Use("exec", "command", "mkdir waiting"))

	g := h.gateway()
	h.ok("pairing", "approve", pairingCode.FindString(h.ask(letter{From: memberID, Text: "hi"}).Text))
	h.refuseSends("unsent", 1<<30, telegramtest.Fault{Code: 502})
	h.model.Then(Say("unsent"), Hang())
	h.bot.Write(letter{From: memberID, Text: "first"})
	h.eventually("a reply waits", func() bool { return h.count(`SELECT count(*) FROM outbox WHERE text = 'unsent'`) == 1 })
	h.bot.Write(letter{From: memberID, Text: "unanswered"})
	h.eventually("a turn runs", func() bool { return h.model.Latest().Has("unanswered") })
	g.stop()
}

func saveOldState(t *testing.T) {
	h := newOldHome(t)
	h.dir = "/tmp/ana" // what is stored names its home
	must(t, os.Mkdir(h.dir, 0o700))
	t.Cleanup(func() { os.RemoveAll(h.dir) })
	h.env = append(h.env, "HOME="+h.dir, "PATH=/usr/bin:/bin")
	h.liveALittle()
	sh(t, ".", `mkdir -p testdata/states; set -C; tar -C "$1" --owner 0 --group 0 --numeric-owner --exclude .pinza/bundled --exclude .pinza/bin \
		--exclude .pinza/logs --exclude .pinza/tmp --exclude pinza.lock -cz .pinza > "testdata/states/$2.tar.gz"`, h.dir, *saveState)
}

func TestOldStateFoldersOpenWhole(t *testing.T) {
	if *saveState != "" {
		saveOldState(t)
	}
	saved, _ := filepath.Glob("testdata/states/*.tar.gz")
	equal(t, len(saved) > 0, true)
	for _, path := range saved {
		t.Run(filepath.Base(path), func(t *testing.T) {
			h := newOldHome(t)
			sh(t, ".", `tar -xzf "$1" -C "$2"`, path, h.dir)
			h.model.Then(Say("answered at last"))
			h.gateway()
			h.hasOldRecords()
			h.goesOn()
		})
	}
}

func (h *chatHome) hasOldRecords() {
	equal(h, h.run("config", "validate").stderr, "")
	equal(h, h.lite(ownDB, `SELECT * FROM pragma_integrity_check`), "ok")
	has(h, h.ok("sessions", "show", "main"), "Me llamo Ana", "Mucho gusto, 小安.")
	has(h, h.bestMemory("fig tree", "--layer", "fact").Text, "planted in May")
	has(h, h.bestMemory("Where do I live?", "--layer", "fact").Text, "Quito")
	has(h, h.ok("cron", "runs", "--id", "water", "--json"), `"ok"`, "Water the fig tree")
	has(h, h.ok("approvals"), "mkdir waiting", "touch")
	has(h, h.ok("skills", "verify", "tides"), "passes")
	has(h, h.ok("skills", "grant", "tides", "--show"), "may use: the network")
	has(h, h.ok("council", "show", h.oldCouncil("Which server?")), "my review, number 2", "my synthesis")
}

func (h *home) oldCouncil(question string) string {
	var list struct {
		Councils []struct{ ID, Question string }
	}
	h.json(&list, "council", "list")
	for _, c := range list.Councils {
		if c.Question == question {
			return c.ID
		}
	}
	h.Fatalf("no council asked %q", question)
	return ""
}

// goesOn finishes what was left half done.
func (h *chatHome) goesOn() {
	h.await(memberID, 2)
	equal(h, h.transcriptOf(memberID), "unsent|answered at last")
	equal(h, h.ask(letter{ID: 1000, From: memberID, Text: "am I still paired?"}).Text, "answered at last")

	lacks(h, h.use(Use("exec", "command", "touch b")), "approval")
	equal(h, fmt.Sprint(h.exists(workspace+"b"), h.model.Latest().Has("Me llamo Ana")), "true true")
	equal(h, strings.TrimSpace(h.runJob("water").Output), "Water the fig tree")
	h.model.Script(memberSays)
	has(h, h.ok("council", "answer", h.oldCouncil("Which disk?"), "300 euros"), "my synthesis")
}
