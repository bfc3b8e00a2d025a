package e2e

import (
	"fmt"
	"strings"
	"sync"
	"testing"

	"pinza/internal/channel/channeltest"
	. "pinza/internal/model/modeltest"
)

const shopsSkill = `description: Card shops and their events
metadata:
  pinza:
    commands:
      lookup:
        description: One shop's address
        run: [sh, "{baseDir}/args.sh", "{shop}", --radius, "{km}"]
        params: { shop: { required: true }, km: { type: integer } }
        triggers: ["where is {shop}", "{shop}在哪里"]
      list:
        run: [sh, args.sh, "--type={type}", "{town}"]
        params: { type: { enum: [cup, league] }, town: { valuesFrom: towns.txt } }
        triggers: ["próximos eventos", "{type} in {town}"]
      digest: { run: [sh, count.sh], output: summarize, cache: 24h, triggers: [digest] }
      broken: { run: [sh, -c, "echo half; echo no such table >&2; exit 3"], cache: 24h }
      empty: { run: ["true"] }
      slow: { run: [sleep, "600"], timeoutSeconds: 1 }
      quiet: { run: [touch, quiet-ran], output: silent }`

const shops = workspace + "skills/shops/"

func shopsHome(t *testing.T, settings ...string) *home {
	h := newHome(t, settings...)
	h.skill(workspace+"skills", "shops", shopsSkill, "Keep digests short.")
	h.write(shops+"args.sh", `printf '[%s]' "$@" ran`)
	h.write(shops+"count.sh", "echo run >> count; echo raw data")
	h.write(shops+"towns.txt", "\ufeffMérida\r\nSan Luis\r\n")
	return h
}

func TestATriggerNeedsNoModel(t *testing.T) {
	h := shopsHome(t)
	h.gateway()
	for message, want := range map[string]string{
		"¡PROXIMOS   Eventos!":                "[ran]",
		"Pinza, próximos eventos":             "[ran]",
		"Where is Tao & Co; $(touch x)?":      "[Tao & Co; $(touch x)][ran]",
		"where is {km} {baseDir}":             "[{km} {baseDir}][ran]",
		"龙之屋在哪里？":                             "[龙之屋][ran]",
		"CUP in merida":                       "[--type=cup][Mérida][ran]",
		"/shops lookup Tao":                   "[Tao][ran]",
		`/shops lookup "Tao Games" 5`:         "[Tao Games][--radius][5][ran]",
		"/shops lookup km=5 Tao Games":        "[Tao Games][--radius][5][ran]",
		"/skill shops list town=\"san luis\"": "[San Luis][ran]",
		"/shops where is Tao":                 "[Tao][ran]",
	} {
		equal(t, h.turn(message), turnReport{want, "shops", 0})
	}
	equal(t, len(h.model.Requests()), 0)
	for _, message := range []string{"no quiero próximos eventos", "próximos eventos de ayer", "cup in Paris", "where is --help", "where is", "where is Tao? And my keys?"} {
		equal(t, h.turn(message).Reply, "ok")
	}
	equal(t, h.model.Latest().Has("[San Luis][ran]"), true)

	for message, want := range map[string]string{"/shops lookup": "needs a value for shop", "/shops lookup -rf": "cannot start with a dash",
		"/shops lookup Tao far": `km cannot be "far"`, "/shops list draft": "it takes: cup, league"} {
		has(t, h.fails(1, "agent", "-m", message), want)
	}
}

func TestAParaphraseTakesOneCall(t *testing.T) {
	h := shopsHome(t)
	h.model.Then(Use("skill_run", "skill", "shops", "command", "lookup", "args", object{"shop": "Tao", "km": 5}))
	equal(t, h.turn("address of the card shop Tao?"), turnReport{"[Tao][--radius][5][ran]", "shops", 1})
	has(t, h.model.Latest().Last(), "Keep digests short.", "- `lookup`: ", `args: {"shop": "<text>", "km": "<integer, optional>"}`)
	has(t, fmt.Sprint(h.model.Latest().ToolNames()), "skill_run")

	has(t, h.use(Use("skill_run", "skill", "shops", "command", "lookup", "args", object{"shop": "--all"})), "cannot start with a dash")
	has(t, h.use(Use("skill_run", "skill", "shops", "command", "nope")), "it has: broken, digest")
}

func TestACommandBelongsToTheSkillInUse(t *testing.T) {
	h := shopsHome(t)
	lookup := Use("skill_run", "command", "lookup", "args", object{"shop": "Tao", "km": 5})
	has(t, h.use(lookup), "there is no skill")
	h.model.Then(lookup)
	equal(t, h.turn("address of the card shop Tao?"), turnReport{"[Tao][--radius][5][ran]", "shops", 1})
	h.model.Then(lookup)
	equal(t, h.turn("I would like to see that very same thing one more time, if it is no trouble at all"), turnReport{"[Tao][--radius][5][ran]", "shops", 1})
}

func TestASummaryIsWrittenOnceAndShared(t *testing.T) {
	h := shopsHome(t, fmt.Sprintf(`agents: {defaults: {userTimezone: %q}}`, middayZone()))
	hold := make(chan struct{})
	h.model.Then(Refuse(400, "no"), Reply{Chunks: []string{"A short digest."}, Hold: hold})
	has(t, h.fails(1, "agent", "-m", "digest"), "shops failed")

	g := h.gateway()
	var askers sync.WaitGroup
	for i := range 5 {
		askers.Go(func() { equal(t, g.post(from(fmt.Sprint(i), "digest")).text(), "A short digest.") })
	}
	h.eventually("all have asked", func() bool { return h.count("SELECT count(*) FROM inbox") == 6 })
	close(hold)
	askers.Wait()
	g.stop()
	equal(t, h.turn("digest"), turnReport{"A short digest.", "shops", 0})
	equal(t, h.read(shops+"count"), "run\nrun\n")

	equal(t, len(h.model.Requests()), 2)
	sent := h.model.Latest()
	has(t, sent.System()+sent.Last(), "Keep digests short.", "raw data")
	equal(t, len(sent.Tools), 0)
}

func TestAFailedCommandIsToldTruly(t *testing.T) {
	h := shopsHome(t)
	for command, want := range map[string]string{
		"broken": "shops failed: exit status 3: ", "empty": "nothing to show", "slow": "took too long",
	} {
		has(t, h.fails(1, "agent", "-m", "/shops "+command), want)
	}
	equal(t, h.count("SELECT count(*) FROM cached_replies"), 0)
	h.model.Then(Use("skill_run", "skill", "shops", "command", "broken"), Say("an invented report"))
	has(t, h.fails(1, "agent", "-m", "go"), "shops failed")

	equal(t, h.turn("/shops quiet").Reply, "")
	equal(t, h.exists(shops+"quiet-ran"), true)
}

func TestDeclaredCommandsObeyThePolicy(t *testing.T) {
	h := shopsHome(t)
	for settings, allowed := range map[string]bool{
		`deny: ["exec"]`: false, `deny: ["skill_run"]`: false, `profile: "minimal"`: false, `exec: {mode: "deny"}`: false,
		`deny: ["exec"], alsoAllow: ["skill_run"]`: true,
	} {
		h.configure("tools: {" + settings + "}")
		r := h.run("agent", "-m", "where is Tao")
		equal(t, r.stdout == "[Tao][ran]\n", allowed)
		equal(t, strings.Contains(r.stderr, "not allowed"), !allowed)
	}
}

func TestTheOwnerDeclaresForASkill(t *testing.T) {
	h := newHome(t, `skills: {entries: {plain: {commands: {hi: {run: ["echo", "hola"], triggers: ["saluda"]}}}}}`)
	h.skill(".pinza/skills", "plain", "description: Not edited", "")
	equal(t, h.turn("Saluda."), turnReport{"hola", "plain", 0})
	has(t, h.ok("skills", "info", "plain"), `on "saluda"`)
	has(t, h.fails(1, "config", "set", "skills.entries.plain.commands.hi.run", "echo hola"), "not a line for a shell")

	h.skill(".pinza/skills", "faulty", `description: d
metadata: {pinza: {commands: {a: {run: [sh, -c, "echo {x}"], params: {x: {}}}, b: {run: [echo], triggers: ["{y}"]}, c: {run: [echo, fine]}}}}`, "")
	has(t, h.ok("skills", "check"), "{x} would be run as code", "{y}, which is not in params")
	equal(t, h.say("/faulty"), "fine")
}

func TestTriggersInAGroupObeyItsRules(t *testing.T) {
	h := newChatHome(t, fmt.Sprintf(`groups: {"%d": {topics: {"9": {skills: []}}}}`, groupID))
	h.skill(workspace+"skills", "board", `description: The notice board
metadata: {pinza: {commands: {
  show: {run: [sh, show.sh], triggers: [board]},
  post: {run: [pinza, message, send, -m, "sent by the script"], output: silent, triggers: [post it]},
  fail: {run: [cat, /no/such/private/path], triggers: [break]}}}}`, "")
	h.write(workspace+"skills/board/map.png", string(channeltest.PNG()))
	h.write(workspace+"skills/board/show.sh", "echo Two notices; echo MEDIA:map.png")
	h.gateway()
	from := func(sender, topic int64, text string) letter {
		return letter{From: sender, Chat: groupID, Topic: topic, Text: text}
	}
	h.ends(from(memberID, 7, "board"), "ignored", "not mentioned")
	h.ends(from(strangerID, 7, "@pinza_bot board"), "refused", "groupAllowFrom")
	for _, text := range []string{"Board? @pinza_bot", "@pinza_bot post it"} {
		h.ends(from(memberID, 7, text), "answered", "")
	}
	h.ends(from(memberID, 7, "@pinza_bot break"), "failed", "")
	equal(t, len(h.model.Requests()), 0)
	h.ends(from(memberID, 9, "@pinza_bot board"), "answered", "")
	equal(t, h.transcriptOf(groupID), "Two notices|sent by the script|board failed. Try again later.|ok")
	equal(t, h.tg.Posted(groupID)[0].Photo, true)
}

func TestATriggerIsNotSteeredIntoARunningTurn(t *testing.T) {
	h := shopsHome(t)
	h.model.Then(Use("exec", "command", "touch started; until [ -e go ]; do sleep 0.01; done", "yieldMs", 100_000), Say("done"))
	h.gateway()
	first := h.start("agent", "-m", "work")
	h.eventually("the tool runs", func() bool { return h.exists(workspace + "started") })
	second := h.start("agent", "-m", "where is Tao")
	h.eventually("the trigger waits", func() bool { return h.count("SELECT count(*) FROM inbox") == 2 })
	h.write(workspace+"go", "")
	equal(t, first.wait().stdout+second.wait().stdout, "done\n[Tao][ran]\n")
}
