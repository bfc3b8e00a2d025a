package e2e

import (
	"encoding/json"
	"fmt"
	"regexp"
	"strings"
	"testing"
	"time"

	. "pinza/internal/model/modeltest"
)

const pokedataRoute = "/api/_tcg/_country/MX"

var testsBegan = time.Now()

// inMexico returns an hour of a day from now, in Mexico City. Its days stay the same if midnight passes.
func inMexico(days, hour int) time.Time {
	now := testsBegan.In(time.FixedZone("", -6*3600))
	return time.Date(now.Year(), now.Month(), now.Day()+days, hour, 0, 0, 0, now.Location())
}

// listed is a row of pokedata. One without a number is in UTC.
func listed(shop, league, kind, number string, start time.Time) object {
	if number == "" {
		start = start.UTC()
	}
	return object{"guid": fmt.Sprint(league, number, start.Unix()), "shop": shop, "league": league, "type": kind, "when": start.Format(time.DateTime), "cost": "150",
		"latitude": "19.4" + league, "longitude": "-99.15", "street_address": "CALLE " + league, "pokemon_url": "https://pokemon.example/tournaments/" + number + "/"}
}

func cdmxListings() []object {
	far, video := listed("LEJOS", "7", "League Cup", "26-9", inMexico(2, 11)), listed("TAO GAMES", "1", "League Cup", "26-8", inMexico(4, 11))
	far["latitude"], video["product"] = "25.6", "vg"
	return []object{
		listed("TAO GAMES", "1", "League Challenge", "26-1", inMexico(1, 19)), listed("TAO GAMES Y CAFÉ", "1", "nonpremier TCG", "", inMexico(1, 18)),
		listed("THUNDER EMPIRE", "2", "nonpremier TCG", "", inMexico(2, 19)), listed("DRAGÓN NORTE", "3", "League Cup", "26-2", inMexico(20, 10)),
		listed("DRAGÓN SUR", "4", "Pre Release", "26-3", inMexico(3, 12)), far, video,
	}
}

type tcgEvent struct{ Venue, Start, Type, MapURL string }

func (h *home) tcgEvents(flags ...string) (lines string) {
	var report struct{ Events []tcgEvent }
	h.json(&report, append([]string{"events", "report"}, flags...)...)
	for _, e := range report.Events {
		lines += fmt.Sprintln(e.Start, e.Type, e.Venue)
	}
	return lines
}

func eventsAt(s *site) string {
	return fmt.Sprintf(`services: {pokedata: {baseUrl: %q}, locator: {baseUrl: "%[1]s/locator", enabled: false}}`, s.URL)
}

func TestEventsFromChat(t *testing.T) {
	s := newSite(t)
	s.serve(pokedataRoute, asJSON(cdmxListings()))
	h := newChatHome(t, "", eventsAt(s), enable("cdmx-tcg-events"), `language: "es"`)
	h.gateway()
	say := func(text string) string { return h.ask(letter{From: memberID, Text: text}).HTML }

	week := say("Eventos en CDMX")
	has(t, week, "19:00 TAO GAMES\n   🏅 League Challenge · entrada 150 · ", `query=19.41%2C-99.15">mapa`, "19:00 THUNDER EMPIRE\n   Liga", "Prerelease")
	lacks(t, week, "CAFÉ", "LEJOS", "Cup", "⚠️")
	equal(t, say("torneos esta semana"), week)
	has(t, say("¿Hay cups pronto?"), "DRAGÓN NORTE")
	day := say("eventos del " + strings.Fields("domingo lunes martes miercoles jueves viernes sabado")[inMexico(2, 0).Weekday()])
	has(t, day, "THUNDER")
	lacks(t, day, "TAO")
	has(t, say("¿Dónde queda tao gaems?"), "TAO GAMES</b>\nCALLE 1", "19:00 🏅 League Challenge")
	has(t, say("donde queda el dragon"), "¿Cuál", "DRAGÓN NORTE", "DRAGÓN SUR")
	has(t, say("dónde queda Francia"), "No conozco")
	equal(t, len(h.model.Requests()), 0)
	equal(t, s.visited(""), 1)

	h.model.Then(Say("¿Me pasas el enlace?"), Use("skill_run", "command", "fix", "args", object{"shop": "thunder empire", "url": "https://maps.app.goo.gl/right"}))
	say("corrige el mapa de Thunder Empire, está mal")
	has(t, h.model.Latest().Last(), "ask for the right link")
	has(t, say("https://maps.app.goo.gl/right"), "Corregí el mapa de <b>THUNDER EMPIRE")
	has(t, h.read(".pinza/venue_overrides.json"), "telegram:222")
	has(t, say("/cdmx_tcg_events fix thunder https://google.com/maps/../url?q=x"), "no es un enlace de Google Maps")
	has(t, h.ok("events", "fetch"), "5 registros")
	has(t, say("eventos en cdmx"), "goo.gl/right")
	has(t, say("/cdmx_tcg_events undo thunder"), "Deshice")
	equal(t, say("eventos en cdmx"), week)
}

func TestEventsKeepTheirDataAndTheirCorrections(t *testing.T) {
	s, file := newSite(t), ".pinza/venue_overrides.json"
	h := newHome(t, eventsAt(s))
	has(t, h.fails(1, "events", "report"), "none stored", "HTTP 404")
	s.serve(pokedataRoute, asJSON(cdmxListings()))
	h.ok("events", "fetch")
	equal(t, h.tcgEvents("--date", inMexico(2, 0).Format(time.DateOnly)), inMexico(2, 19).Format(time.RFC3339)+" league THUNDER EMPIRE\n")
	equal(t, h.tcgEvents("--type", "challenge"), inMexico(1, 19).Format(time.RFC3339)+" challenge TAO GAMES\n")
	lacks(t, h.tcgEvents("--hoy"), "THUNDER")
	has(t, h.fails(1, "events", "report", "--fecha", "31/2"), "is not a day")

	for _, broken := range []string{"<b>Fatal error</b>", "[]", "null", `[{"error": "x"}]`} {
		s.serve(pokedataRoute, broken)
		equal(t, h.run("events", "fetch").code, 1)
		has(t, h.ok("events", "report"), "THUNDER", "unreadable answer. Its data is from")
	}
	h.configure(fmt.Sprintf(`services: {pokedata: {baseUrl: "%s/moved"}, locator: {enabled: false}}`, s.URL))
	has(t, h.ok("events", "report"), "THUNDER", "HTTP 404. Its data is from")
	h.configure(eventsAt(s))
	h.ok("events", "venues", "fix", "Thunder Empire", "https://a.example/1")
	h.ok("events", "venues", "fix", "dragon sur", "https://a.example/2")
	h.ok("events", "venues", "fix", "Thunder Empire", "https://a.example/3")
	h.ok("events", "venues", "undo", "dragon sur")
	h.ok("events", "venues", "undo", "thunder")
	equal(t, json.Valid([]byte(h.read(file))), true)
	renamed := cdmxListings()[1:]
	renamed[1]["shop"] = "IMPERIO DEL TRUENO"
	s.serve(pokedataRoute, asJSON(renamed))
	h.ok("events", "fetch")
	has(t, h.ok("events", "lookup", "imperio"), "https://a.example/1")
	lacks(t, h.tcgEvents(), "challenge")

	h.write(file, "\ufeff{\r\n  // mine\r\n  \"dragon sur\": \"https://a.example/hand\",\r\n}\r\n")
	h.ok("events", "venues", "fix", "tao", "https://a.example/4")
	has(t, h.read(file), "// mine")
	has(t, h.ok("events", "report"), "a.example/hand", "a.example/4")
	h.write(file, `{"tao": "no link", "dragon": "https://a.example/which", "dragon sur": "https://a.example/hand"}`)
	has(t, h.ok("events", "report"), "tao: its mapUrl is not", "“dragon” is not used", "a.example/hand")
	h.write(file, "{oops")
	has(t, h.ok("events", "report"), "DRAGÓN SUR", "venue\\_overrides.json:1")
	h.fails(1, "events", "venues", "fix", "tao", "https://a.example/5")
	equal(t, h.read(file), "{oops")
}

func TestAPackSaysWhenItsServicesAreSwitchedOff(t *testing.T) {
	off := strings.Join([]string{"wttr", "openMeteo", "pokeapi", "pokedata", "locator", "limitless", "cityLeagues", ""}, ": {enabled: false},")
	h := newHome(t, "services: {"+off+"}")
	for _, command := range []string{"weather Lima", "pokemon random", "events report", "events fetch", "decks report", "decks fetch"} {
		has(t, h.fails(1, strings.Fields(command)...), "switched off")
	}
}

// nextYears moves a capture's dates ahead by 28 years, after which weekdays and clock changes repeat.
func nextYears(capture string) string {
	return regexp.MustCompile(`"2026-(\d\d-\d\d)`).ReplaceAllString(capture, `"2054-$1`)
}

func TestRealListingsOfOneSessionAppearOnce(t *testing.T) {
	s := newSite(t)
	s.serve("/api/_tcg/_country/US", nextYears(captured(t, "pokedata/table-locals-san-antonio.excerpt.json")))
	s.serve("/api/_tcg/_country/PT", nextYears(captured(t, "pokedata/v1-country-PT.excerpt.json")))
	h := newHome(t, eventsAt(s), `events: {country: "us", latitude: 29.5, longitude: -98.5, timezone: "America/Chicago"}`)
	equal(t, h.tcgEvents("--date", "2054-09-16")+h.tcgEvents("--date", "2054-09-17")+h.tcgEvents("--date", "2054-09-18"),
		"2054-09-16T19:30:00-05:00 league CP COLLECTIBLES\n2054-09-18T19:30:00-05:00 league THE POKEHIVE WONDERLAND MALL\n")
	h.configure(eventsAt(s), `events: {country: "PT", latitude: 38.72, longitude: -9.14, timezone: "Europe/Lisbon"}`)
	equal(t, h.tcgEvents("--date", "2054-11-18"), "2054-11-18T19:00:00Z league VERSUS GAMECENTER\n")
}

func TestTheLocatorIsReadInTheBrowserAndMerged(t *testing.T) {
	s := newSite(t)
	s.serve("/locator/", `<html><script>fetch("screenservices/DataActionGetEventList", {method: "POST"})</script>`)
	s.serve("/locator/screenservices/DataActionGetEventList", nextYears(captured(t, "pokemon-locator/event-list-madrid.excerpt.json")))
	cup, other := listed("ARTE NUEVE", "6244251", "League Cup", "26-11-021118", time.Date(2054, 11, 15, 10, 0, 0, 0, time.UTC)), listed("OTRA", "5", "nonpremier TCG", "", time.Date(2054, 11, 15, 17, 0, 0, 0, time.UTC))
	cup["latitude"], cup["longitude"], other["latitude"], other["longitude"] = "40.43", "-3.67", "40.4", "-3.7"
	s.serve("/api/_tcg/_country/ES", asJSON([]object{cup, other}))
	h := newHome(t, eventsAt(s), withBrowser(t), `services: {locator: {enabled: true}}, events: {country: "ES", latitude: 40.41, longitude: -3.7, timezone: "Europe/Madrid"}`)
	h.gateway()
	equal(t, h.tcgEvents("--date", "2054-11-15"), "2054-11-15T10:30:00+01:00 cup ARTE 9\n2054-11-15T18:00:00+01:00 league OTRA\n")
	equal(t, h.tcgEvents("--date", "2054-11-19")+h.tcgEvents("--date", "2054-11-22"), "2054-11-22T10:30:00+01:00 league MADAKIBA\n")
	has(t, h.ok("events", "lookup", "arte nueve"), "FRANCISCO SILVELA")

	s.serve("/locator/screenservices/DataActionGetEventList", "<html><title>Pardon Our Interruption</title>")
	s.serve("/api/_tcg/_country/ES", asJSON([]object{other}))
	has(t, h.ok("events", "fetch"), "events.pokemon.com: blocks bots. Its data is from")
	lacks(t, h.tcgEvents("--date", "2054-11-15"), "cup")
	has(t, h.tcgEvents("--date", "2054-11-22"), "MADAKIBA")
}
