package e2e

import (
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"

	"pinza/internal/channel/telegram/telegramtest"
	"pinza/internal/channel/whatsapp/whatsapptest"
	"pinza/internal/export/pgsync/pgtest"
	. "pinza/internal/model/modeltest"
)

// A homelab is examples/homelab, with nothing changed but where the services are.
type homelab struct {
	*linkedHome
	forum   *chatHome
	bots    []*telegramtest.Bot // main's, healer's and vision's
	pg      *pgtest.Cluster
	sources *site
}

func labGroup(n int) string { return fmt.Sprintf("12036300000000000%d@g.us", n) }

func newHomelab(t *testing.T) *homelab {
	postgres := need(t, "PINZA_TEST_POSTGRES_BIN", "PostgreSQL")
	h := &homelab{linkedHome: &linkedHome{home: bareHome(t), whatsapp: whatsapptest.NewServer(t, "5215500000001")}, sources: newSite(t)}
	h.ana, h.forum = h.whatsapp.AddPerson("5215512345678", "Ana"), &chatHome{home: h.home, tg: telegramtest.NewServer(t)}
	var err error
	h.pg, err = pgtest.New(postgres)
	must(t, err)
	t.Cleanup(h.pg.Close)

	must(t, os.CopyFS(h.path(".pinza"), os.DirFS("../examples/homelab")))
	env := map[string]string{"GATEWAY_TOKEN": token, "OLLAMA_URL": h.model.URL, "DATABASE_URL": h.pg.URL, "NAS_URL": h.sources.serve("/nas", "ok")}
	for _, name := range []string{"main", "healer", "vision"} {
		h.bots = append(h.bots, h.forum.tg.AddBot(name+"_bot"))
		env[strings.ToUpper(name)+"_BOT_TOKEN"] = h.bots[len(h.bots)-1].Token
	}
	var filled strings.Builder
	for line := range strings.Lines(h.read(".pinza/env.example")) {
		if name, _, ok := strings.Cut(line, "="); ok {
			fmt.Fprintf(&filled, "%s='%s'\n", name, env[name])
		}
	}
	h.write(".pinza/.env", filled.String())
	for _, program := range []string{"sudo", "claude-agent-acp"} {
		h.write("bin/"+program, "#!/bin/sh\nexit 1\n")
	}
	h.useLocalServices()
	return h
}

func (h *homelab) useLocalServices() {
	s := h.sources
	s.serve(pokedataRoute, asJSON(cdmxListings()))
	_, pokemon := pokeAPI(h.T)
	parts := []string{pokemon, eventsAt(s), weatherAt(s), decksAt(newSeason(h.T, 4).site), fmt.Sprintf(
		`channels: {whatsapp: {apiRoot: %q, rateLimit: false}, telegram: {apiRoot: %q, rateLimit: false, streaming: "off"}}`, h.whatsapp.URL, h.forum.tg.URL)}
	for name, title := range map[string]string{"mexico": "Sismo sacude Oaxaca", "intl": "Summit ends in Geneva", "maker": "A robot folds socks"} {
		s.serve("/"+name+"/0", "<article><p>"+strings.Repeat(title+", according to witnesses. ", 30)+"</p></article>")
		parts = append(parts, edition(name, "", source(name, "feed", s.serve("/"+name, rss(s.URL+"/"+name, title)))))
	}
	h.write(".pinza/example.json", h.read(".pinza/pinza.json"))
	names := []string{"example.json"}
	for i, part := range parts {
		names = append(names, fmt.Sprint("local", i, ".json"))
		h.write(".pinza/"+names[i+1], "{"+part+"}")
	}
	h.write(".pinza/pinza.json", asJSON(object{"$include": names}))
}

// heard returns what a WhatsApp group has been sent.
func (h *homelab) heard(group int) (texts string) {
	for _, sent := range h.whatsapp.Sent() {
		if sent.To.String() == labGroup(group) {
			texts += sent.Text() + "\n"
		}
	}
	return texts
}

func (h *homelab) askGroup(group int, text string) whatsapptest.Sent {
	h.Helper()
	n := len(h.whatsapp.Sent())
	h.ana.WriteIn(labGroup(group), whatsapptest.Text(text))
	reply := h.sent(n + 1)
	equal(h, reply.To.String(), labGroup(group))
	return reply
}

// modelsFor names the models that were told of something, in order of name.
func (h *homelab) modelsFor(text string) string {
	var names []string
	for _, r := range h.requestsOf(func(r Request) bool { return r.Has(text) }) {
		names = append(names, r.Model)
	}
	return strings.Join(slices.Compact(slices.Sorted(slices.Values(names))), " ")
}

func TestHomelab(t *testing.T) {
	h := newHomelab(t)
	has(t, h.ok("team", "setup", "--cheap", "ollama/qwen3.5:9b"), "researcher", "security")
	checked := h.run("config", "validate")
	equal(t, fmt.Sprint(checked.code, checked.stderr), "0")
	h.link(h.whatsapp.Scan)
	h.serve()
	h.pipelines()
	h.groups()
	h.forumRules()
	h.specialists()
	h.guard()
}

func (h *homelab) pipelines() {
	has(h, h.ok("cron", "list"), "0 7,17 * * *", "0 8,18 * * *")
	h.model.Then(Say("- Lo principal del día. [1]"))
	for _, job := range []string{"fetch", "send", "decks", "pokemon"} {
		if run := h.runJob(job); run.Status != "ok" {
			h.Fatalf("%s: %+v", job, run)
		}
	}
	h.sent(6)
	for i, name := range []string{"mexico", "intl", "maker"} {
		has(h, h.heard(i+1), "Lo principal del día.", "/"+name+"/0")
	}
	has(h, h.heard(4), "THUNDER EMPIRE", "Estándar", "#")
	equal(h, h.modelsFor("Sismo")+" "+h.modelsFor("Geneva")+" "+h.modelsFor("socks"), "gemma4:26b gemma4:e4b gemma4:e4b")
	equal(h, len(h.model.Requests()), 3)
	synced, err := h.pg.SQL(`SELECT count(*), bool_and(body LIKE '%witnesses%'), (SELECT count(*) > 0 FROM pinza.tcg_events) FROM pinza.news_headlines`)
	must(h.T, err)
	equal(h, synced, "3|t|t")
}

func (h *homelab) groups() {
	for i, trigger := range []string{"noticias", "noticias internacionales", "noticias maker"} {
		has(h, h.askGroup(i+1, trigger).Text(), "Lo principal del día.")
	}
	has(h, h.askGroup(4, "eventos en CDMX").Text(), "TAO GAMES")
	has(h, h.askGroup(4, "meta").Text(), "Estándar")
	equal(h, h.askGroup(4, "pokémon del día").Message.GetImageMessage() != nil, true)
	equal(h, len(h.model.Requests()), 3)
}

func (h *homelab) forumRules() {
	const forum = -1001000000001
	h.model.Then(Say("Prueba con un reloj de sol."))
	for i, c := range []struct {
		topic           int64
		text, bot, want string
	}{
		{155, "¡SOS, se cayó Plex!", "healer_bot", "[Healer] ¿Te ayudo, Ana?"},
		{156, "Estoy sin ideas", "vision_bot", "[Vision] Prueba con un reloj de sol."},
		{157, "@healer_bot ¿qué hago?", "healer_bot", "reloj de sol"},
	} {
		h.forum.tg.Write(letter{From: strangerID, Name: "Ana", Chat: forum, Topic: c.topic, Text: c.text}, h.bots...)
		posted := h.forum.await(forum, i+1)[i]
		equal(h, fmt.Sprint(posted.Bot, posted.Topic), fmt.Sprint(c.bot, c.topic))
		has(h, posted.Text, c.want)
	}
	has(h, h.model.Latest().System(), "Cuidas el servidor")
}

func (h *homelab) specialists() {
	h.model.Script(func(r Request) Reply {
		switch {
		case isTask(r):
			return Say("ZFS")
		case r.AfterTool():
			return Say(r.Last())
		}
		return Use("sessions_spawn", "task", "compara", "agentId", "researcher", "wait", true)
	})
	has(h, h.say("investiga"), "ZFS")
	has(h, h.requestsOf(isTask)[0].System(), "# Researcher")

	h.model.Script(memberSays)
	has(h, h.ok("council", "¿Cambio el NAS?", "--no-questions"), "my synthesis")
	equal(h, h.modelsFor("¿Cambio el NAS?"), "gemma4:26b gemma4:e4b qwen3.5:9b")
}

func (h *homelab) guard() {
	h.adoptGateways()
	equal(h, h.pass(), "")
	h.sources.refuse("/nas", 503)
	equal(h, h.pass(), "2:nas 3:diagnosis") // the coding agent here only fails
	alert := h.forum.await(ownerID, 1)[0]
	has(h, alert.Bot+alert.Text, "healer_bot", "nas")
}
