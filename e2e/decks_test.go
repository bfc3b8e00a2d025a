package e2e

import (
	"bytes"
	"cmp"
	"fmt"
	"image"
	"maps"
	"math"
	"math/rand/v2"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"
)

// A tally is what the generator knows of a deck, counted as it plays.
type tally struct{ entries, before, wins, top, won, played int }

// A season is generated tournaments, served as Limitless would.
type season struct {
	*site
	random          *rand.Rand
	standard, japan map[string]*tally
}

var archetypes = strings.Split("dragapult dusknoir,gardevoir,charizard pidgeot,gholdengo,ogerpon raging-bolt,froslass grimmsnarl,crustle kangaskhan-mega,"+
	"lucario-mega,zoroark,alakazam dudunsparce,dipplin thwackey,ceruledge,other,", ",")

// newSeason holds count tournaments of each format in the last 64 days.
func newSeason(t testing.TB, count int) *season {
	s := &season{site: newSite(t), random: rand.New(rand.NewPCG(9, 9)), standard: map[string]*tally{}, japan: map[string]*tally{}}
	for _, deck := range archetypes {
		s.standard[deck], s.japan[deck] = &tally{}, &tally{}
	}
	list := []object{{"id": "soon", "game": "PTCG", "format": "STANDARD", "date": time.Now().Add(time.Hour)}, {"id": "pocket", "game": "POCKET", "format": nil, "date": time.Now()}}
	var rows []string
	for i := range count {
		age := 3 + i*62/count
		if age == 30 || age == 60 { // which period these are in depends on the hour
			age--
		}
		held := time.Now().AddDate(0, 0, -age)
		list = append(list, object{"id": fmt.Sprint("t", i), "game": "PTCG", "format": "STANDARD", "name": fmt.Sprint("Open ", i), "date": held})
		s.play(fmt.Sprint("t", i), age)
		rows = append(rows, fmt.Sprintf(`<tr data-date=%s data-city=Ōsaka><td><a href="https://limitless.example/tournaments/jp/%d">x</a>`, held.In(time.FixedZone("", 9*3600)).Format(time.DateOnly), i+1))
		s.playInJapan(i+1, age)
	}
	s.handle("/api/tournaments", func(w http.ResponseWriter, r *http.Request) { fmt.Fprint(w, asJSON(pageOf(list, r))) })
	s.handle("/tournaments/jp", func(w http.ResponseWriter, r *http.Request) {
		fmt.Fprintf(w, `<table class="completed-tournaments">%s</table><ul class=pagination data-current=%s data-max=%d></ul>`, strings.Join(pageOf(rows, r), ""), r.FormValue("page"), count/25+1)
	})
	return s
}

func pageOf[T any](rows []T, r *http.Request) []T {
	page, _ := strconv.Atoi(r.FormValue("page"))
	return rows[min((page-1)*25, len(rows)):min(page*25, len(rows))]
}

// enter draws a deck, and returns where its results are to be counted.
func (s *season) enter(tallies map[string]*tally, age int) (string, *tally) {
	deck := archetypes[min(s.random.IntN(len(archetypes)+4), s.random.IntN(len(archetypes)+4))%len(archetypes)]
	if age < 30 {
		tallies[deck].entries++
		return deck, tallies[deck]
	} else if age < 60 {
		tallies[deck].before++
	}
	return deck, &tally{}
}

func (t *tally) finish(place int) {
	if place == 1 {
		t.wins++
	}
	if place <= 8 {
		t.top++
	}
}

func (s *season) play(id string, age int) {
	size := 9 + s.random.IntN(50)
	standings, tallies, records := make([]object, size), make([]*tally, size), make([]map[string]int, size)
	for i := range size {
		var deck string
		deck, tallies[i] = s.enter(s.standard, age)
		records[i] = map[string]int{}
		standings[i] = object{"player": fmt.Sprint("p", i), "placing": i + 1, "record": records[i], "deck": nil, "decklist": nil}
		if deck != "" {
			standings[i]["deck"] = object{"id": deck, "name": strings.ToUpper(deck[:1]) + deck[1:]}
			standings[i]["decklist"] = object{"pokemon": []object{{"count": 4, "name": fmt.Sprint("Card of place ", i+1), "set": "TWM", "number": "130"}}}
		}
		if i == size-1 {
			standings[i]["placing"] = nil
		}
		tallies[i].finish(i + 1)
	}
	var pairings []object
	for range 4 {
		for pair := range slices.Chunk(s.random.Perm(size), 2) {
			a, b := pair[0], pair[len(pair)-1]
			p := object{"player1": fmt.Sprint("p", a), "player2": fmt.Sprint("p", b), "winner": fmt.Sprint("p", a)}
			pairings = append(pairings, p)
			if a == b {
				p["player2"] = ""
				records[a]["wins"]++
				continue
			}
			switch luck := s.random.IntN(20); {
			case luck == 0:
				p["winner"] = ""
				continue
			case luck == 1:
				p["winner"] = -1
			case luck < 5:
				p["winner"] = 0
				records[a]["ties"]++
				records[b]["ties"]++
			default:
				tallies[a].won++
				records[a]["wins"]++
				records[b]["losses"]++
			}
			tallies[a].played++
			tallies[b].played++
		}
	}
	s.serve("/api/tournaments/"+id+"/standings", asJSON(standings))
	s.serve("/api/tournaments/"+id+"/pairings", asJSON(pairings))
}

func (s *season) playInJapan(number, age int) {
	var rows strings.Builder
	for place := 1; place <= 16; place++ {
		deck, tally := s.enter(s.japan, age)
		tally.finish(place)
		icons := strings.Fields(deck)
		s.random.Shuffle(len(icons), func(i, j int) { icons[i], icons[j] = icons[j], icons[i] })
		fmt.Fprintf(&rows, "<tr><td>%d<td>name<td>", place)
		for _, icon := range icons {
			fmt.Fprintf(&rows, "<img class=pokemon alt=%s>", icon)
		}
	}
	s.serve(fmt.Sprint("/tournaments/jp/", number), `<table class="data-table"><tr><th>#`+rows.String())
}

func decksAt(s *site) string {
	return fmt.Sprintf(`services: {limitless: {baseUrl: "%s/api", requestsPer5Minutes: 100000}, cityLeagues: {baseUrl: %[1]q, requestsPerSecond: 100000}}`, s.URL)
}

type deckFigures struct {
	Entries, UnknownDecks int
	Partial               bool
	Decks                 []struct {
		ID                     string
		Wins, TopCuts          int
		Share, WinRate, Change float64
	}
}

func (f deckFigures) mustEqual(t *testing.T, tallies map[string]*tally) {
	var now, before float64
	ranked := slices.DeleteFunc(slices.Sorted(maps.Keys(tallies)), func(deck string) bool { return deck == "" })
	for _, deck := range ranked {
		now, before = now+float64(tallies[deck].entries), before+float64(tallies[deck].before)
	}
	ranked = slices.DeleteFunc(ranked, func(deck string) bool { return deck == "other" })
	slices.SortStableFunc(ranked, func(a, b string) int {
		return cmp.Or(tallies[b].entries-tallies[a].entries, tallies[b].wins-tallies[a].wins, tallies[b].top-tallies[a].top)
	})
	equal(t, fmt.Sprint(f.Entries, f.UnknownDecks, len(f.Decks), f.Partial), fmt.Sprint(now, tallies[""].entries, 10, false))
	for i, got := range f.Decks {
		want := tallies[ranked[i]]
		share, rate := 100*float64(want.entries)/now, 100*float64(want.won)/float64(max(want.played, 1))
		if got.ID != ranked[i] || got.Wins != want.wins || got.TopCuts != want.top ||
			math.Abs(got.Share-share)+math.Abs(got.WinRate-rate)+math.Abs(got.Change-share+100*float64(want.before)/before) > 1e-9 {
			t.Errorf("got %+v, want %s with %+v", got, ranked[i], *want)
		}
	}
}

func TestDeckFiguresEqualASeparateCount(t *testing.T) {
	s := newSeason(t, 40)
	held := s.pages["/api/tournaments/t5/standings"]
	s.hang("/api/tournaments/t5/standings")
	h := newChatHome(t, "", decksAt(s.site), enable("tcg-deck-analyst"))
	g := h.gateway()
	h.ask(letter{From: ownerID, Text: "/tcg_deck_analyst update"})
	h.eventually("the fetch is stuck", func() bool { return s.visited("t5/standings") == 1 })
	has(t, h.ok("decks", "report"), "Partial data: 5 of 3")
	g.kill()

	s.handle("/api/tournaments/t5/standings", held)
	h.ok("decks", "fetch")
	equal(t, s.visited("t4/standings")+s.visited("soon")+s.visited("pocket")+s.visited("t39/"), 1)
	var report struct{ Formats []deckFigures }
	h.json(&report, "decks", "report")
	report.Formats[0].mustEqual(t, s.standard)
	report.Formats[1].mustEqual(t, s.japan)
	asked := s.visited("")
	h.ok("decks", "fetch")
	equal(t, s.visited("")-asked, 2)

	h.gateway()
	s.serve("/api/tournaments", "<html>Back soon")
	h.ok("decks", "fetch")
	for i, trigger := range []string{"¿Qué decks ganan?", "meta", "top decks", "reporte de meta"} {
		h.bot.Write(letter{From: memberID, Text: trigger})
		sent := h.await(memberID, 2*i+2)[2*i:]
		has(t, sent[0].Text+sent[1].Text, "Estándar", "Japón", "1. ", "Método", "La última descarga falló", "Los datos son del")
		chart := append(sent[0].File.Data, sent[1].File.Data...)
		_, _, err := image.DecodeConfig(bytes.NewReader(chart))
		must(t, err)
	}
	has(t, h.ask(letter{From: memberID, Text: "decklist de gardevior"}).Text, "Gardevoir\nLugar 1 en Open ", "Pokémon: 4\n4 Card of place 1 TWM 130")
	has(t, h.fails(1, "decks", "list", "magikarp"), "no list of")
	equal(t, len(h.model.Requests()), 0)
}

func TestRealLimitlessAnswers(t *testing.T) {
	s, day := newSite(t), time.Now().AddDate(0, 0, -3).Format(time.DateOnly)
	h := newHome(t, decksAt(s))
	equal(t, h.run("decks", "fetch").code, 1)
	has(t, h.run("decks", "report").stdout, "No results are stored", "HTTP 404")

	s.serve("/api/tournaments", strings.ReplaceAll(captured(t, "limitless/tournaments.json"), "2026-06-12", day))
	s.replay(t, "/api/tournaments/6a0b39da13f957d6d4b4acba/standings", "limitless/standings.doc-example.json")
	s.serve("/tournaments/jp", strings.ReplaceAll(captured(t, "limitless/jp-listing.excerpt.html"), "2026-10-27", day))
	s.replay(t, "/tournaments/jp/5150", "limitless/jp-event-5150.excerpt.html")
	h.ok("decks", "fetch")
	has(t, h.ok("decks", "report"), "**Lost Zone Box** 100.0%\n    🏆 1 · top 8: 1 · win rate 86.7%", "top finishes: 12", "**Kangaskhan Mega / Talonflame** 8.3%\n    🏆 1", "MEDIA:")
	has(t, h.ok("decks", "list", "talonflame"), "https://limitlesstcg.com/decks/list/jp/76771")
}
