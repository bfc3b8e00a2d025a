package e2e

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"pinza/internal/chat"
	"pinza/internal/control"
	engine "pinza/internal/gateway"
	"pinza/internal/pack"
	"pinza/internal/setup"
)

var everyBundledSkill = enable("mexico-noticias", "intl-noticias", "maker-noticias", "cdmx-tcg-events", "pokemon-dia", "tcg-deck-analyst")

func TestParaphrasesFindTheRightBundledSkill(t *testing.T) {
	for _, c := range []struct {
		file    string
		encoder bool
		least   int // percent
	}{{"bundled_messages", true, 90}, {"bundled_messages", false, 85}, {"bundled_messages_unseen", true, 80}, {"bundled_messages_unseen", false, 55}} {
		t.Run(fmt.Sprint(c.file, " encoder=", c.encoder), func(t *testing.T) {
			h := newHome(t, everyBundledSkill)
			if c.encoder {
				h.withEncoder()
			}
			data, err := os.ReadFile("testdata/" + c.file + ".tsv")
			must(t, err)
			var wants, messages []string
			for line := range strings.Lines(string(data)) {
				if want, message, ok := strings.Cut(line, "\t"); ok {
					wants, messages = append(wants, want), append(messages, message)
				}
			}
			p := h.command("skills", "route", "--batch")
			p.Stdin = strings.NewReader(strings.Join(messages, ""))
			must(t, p.Start())
			routes, first, requests := json.NewDecoder(strings.NewReader(p.wait().stdout)), 0, 0
			for i, want := range wants {
				var route struct {
					Decision string
					Skills   []struct{ Name string }
				}
				must(t, routes.Decode(&route))
				switch got := route.Skills[0].Name; {
				case route.Decision == "run" && got != want:
					t.Errorf("%q runs %s", messages[i], got)
				case want == "-" && route.Decision == "load", want != "-" && got != want:
					t.Logf("%q: %s %s, want %s", messages[i], route.Decision, got, want)
				case got == want:
					first++
				}
				if want != "-" {
					requests++
				}
			}
			if t.Logf("%d of %d first", first, requests); 100*first < c.least*requests {
				t.Fail()
			}
		})
	}
}

func TestThePacksDataReachesPostgres(t *testing.T) {
	s := newSeason(t, 2)
	s.replay(t, "/wttr/*", "wttr/j1.json")
	s.serve(pokedataRoute, asJSON(cdmxListings()))
	_, pokemon := pokeAPI(t)
	h := newSyncHome(t, "")
	h.configure(fmt.Sprintf("postgres: {url: %q}", h.pg.URL), decksAt(s.site), weatherAt(s.site), eventsAt(s.site), pokemon,
		edition("mine", "", source("Paper", "feed", s.serve("/rss", rss("https://x.example", "A headline")))))
	for _, command := range []string{"news fetch mine", "weather Lima", "pokemon get 6", "events fetch", "decks fetch", "sync postgres"} {
		h.ok(strings.Fields(command)...)
	}
	for query, want := range map[string]string{
		"title FROM pinza.news_headlines WHERE published_at > now() - interval '1 hour'":                  "A headline",
		"temperature FROM pinza.weather_reports":                                                          "9",
		"name || (types ->> 1) FROM pinza.pokedex":                                                        "Charizardflying",
		"venue FROM pinza.tcg_events WHERE type = 'cup'":                                                  "DRAGÓN NORTE",
		"count(*) FROM pinza.deck_entries JOIN pinza.deck_tournaments ON id = tournament WHERE place = 1": "4",
	} {
		equal(t, strings.TrimSpace(h.psql("SELECT "+query)), want)
	}
}

// BenchmarkCachedAnswer times a message from its arrival to its stored reply.
func BenchmarkCachedAnswer(b *testing.B) {
	s, state := newSeason(b, 600), b.TempDir()
	s.replay(b, "/wttr/*", "wttr/j1.json")
	var rows []object
	for i := range 400 {
		rows = append(rows, listed(fmt.Sprint("SHOP NUMBER ", i%60), fmt.Sprint(i%60), "nonpremier TCG", "", inMexico(i/9, 18)))
	}
	s.serve(pokedataRoute, asJSON(rows))
	_, pokemon := pokeAPI(b)
	var parts []string
	for i, part := range []string{everyBundledSkill, decksAt(s.site), weatherAt(s.site), eventsAt(s.site), pokemon, `agents: {defaults: {model: "none/none"}}`,
		edition("mexico", "", source("Paper", "feed", s.serve("/rss", rss("https://x.example", "A headline"))))} {
		parts = append(parts, fmt.Sprintf(`"%d.json"`, i))
		must(b, os.WriteFile(filepath.Join(state, fmt.Sprint(i, ".json")), []byte("{"+part+"}"), 0o600))
	}
	must(b, os.WriteFile(filepath.Join(state, "pinza.json"), []byte("{$include: ["+strings.Join(parts, ",")+"]}"), 0o600))
	g, err := engine.Open(b.Context(), setup.State(state))
	must(b, err)
	defer g.Close(b.Context())
	owner, err := control.Find(state)
	must(b, err)
	_, err = engine.Pack.Call(b.Context(), owner, engine.PackRequest{Request: pack.Request{Command: "decks fetch"}}, nil)
	must(b, err)
	sent := 0
	for _, message := range []string{"weather in Lima", "pikachu", "eventos en CDMX", "dónde queda shop numbr 7", "meta", "decklist de gardevoir", "noticias"} {
		say := func(b *testing.B) {
			sent++
			reply, err := engine.Chat.Call(b.Context(), owner, engine.ChatRequest{Target: engine.Target{Session: message}, ID: fmt.Sprint(sent), Text: message}, nil)
			if err != nil || reply.Outcome != chat.Answered {
				b.Fatal(reply, err)
			}
		}
		b.Run(message, func(b *testing.B) {
			say(b)
			for b.Loop() {
				say(b)
			}
		})
	}
}
