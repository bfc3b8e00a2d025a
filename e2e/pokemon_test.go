package e2e

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"

	"pinza/internal/channel/channeltest"
)

// pokeAPI replays eight species, and returns the settings that lead to it.
func pokeAPI(t testing.TB) (*site, string) {
	s := newSite(t)
	var list []object
	for each := range strings.FieldsSeq("6-charizard 25-pikachu 29-nidoran-f 122-mr-mime 386-deoxys 669-flabebe 772-type-null 984-great-tusk") {
		number, name, _ := strings.Cut(each, "-")
		list = append(list, object{"name": name, "url": s.replay(t, "/pokemon-species/"+number+"/", "pokeapi/pokemon-species-"+each+".json")})
		s.replay(t, "/pokemon/"+number+"/", "pokeapi/pokemon-"+strings.Replace(each, "deoxys", "deoxys-normal", 1)+".json")
		s.serve("/art/"+number+".png", string(channeltest.PNG())+number)
	}
	s.serve("/pokemon-species/", asJSON(object{"results": list}))
	return s, fmt.Sprintf(`services: {pokeapi: {baseUrl: %q}, artwork: {baseUrl: "%[1]s/art"}}`, s.URL)
}

func asJSON(v any) string {
	data, _ := json.Marshal(v)
	return string(data)
}

func TestAPokemonComesAsOnePictureWithNoModel(t *testing.T) {
	s, services := pokeAPI(t)
	h := newChatHome(t, "", services, enable("pokemon-dia"), `language: "es"`)
	h.gateway()
	drawn := map[string]bool{}
	for i := range 8 {
		card := h.ask(letter{From: memberID, Text: []string{"Pokémon del día", "¡sorpréndeme!"}[i%2]})
		drawn[card.Text] = true
		equal(t, card.Photo, true)
	}
	equal(t, len(drawn), 8)
	equal(t, drawn[h.ask(letter{From: memberID, Text: "sorprendeme"}).Text], true)
	asked := s.visited("")
	equal(t, asked, 1+3*8)

	for message, want := range map[string]string{
		"PIKACHU": "#025 Pikachu\nEléctrico\n\n", "háblame de mr mime": "#122 Mr. Mime\nPsíquico / Hada", "nidoran♀": "#029 Nidoran♀", "Deoxys": "#386 Deoxys\nPsíquico",
		"flabebe": "#669 Flabébé", "Código Cero": "#772 Código Cero", "type: null": "#772", "/pokemon_dia get 006": "#006 Charizard\nFuego / Volador",
		"colmilargo": "#984 Colmilargo\nTierra / Lucha\n\nThis creature resembles",
	} {
		card := h.ask(letter{From: memberID, Text: message})
		has(t, card.Text, want)
		equal(t, strings.HasSuffix(string(card.File.Data), strings.TrimLeft(want[1:4], "0")), true)
	}
	equal(t, s.visited(""), asked)
	has(t, h.ask(letter{From: memberID, Text: "Nidoran♂"}).Text, "PokeAPI falló (HTTP 404)")
	has(t, h.ask(letter{From: memberID, Text: "nidoran"}).Text, "Nidoran♀, Nidoran♂")
	equal(t, len(h.tg.Posted(memberID)), 20)
	equal(t, len(h.model.Requests()), 0)
	equal(t, h.turn("háblame de Napoleón").ModelCalls, 1)
}

func TestPokemonFromTheShellSurvivesAFailingService(t *testing.T) {
	s, services := pokeAPI(t)
	h := newHome(t, services)
	var card struct {
		Number             int
		Name, Entry, Image string
		Types              []string
	}
	s.serve("/art/122.png", "<html>Too many requests")
	has(t, h.ok("pokemon", "get", "Mr.", "Mime"), "Psychic / Fairy", "artwork could not be fetched")
	s.serve("/art/122.png", string(channeltest.PNG()))
	h.json(&card, "pokemon", "get", "#122")
	equal(t, h.read(strings.TrimPrefix(card.Image, h.dir)), string(channeltest.PNG()))
	lacks(t, card.Entry, "\n", "\f")
	has(t, h.fails(1, "pokemon", "get", "pikachoo"), "Did you mean Pikachu")
	has(t, h.fails(1, "pokemon", "get", "9999"), "There is no Pokémon")

	for number := range strings.FieldsSeq("6 25 29 122 386 669 772 984") {
		s.serve("/pokemon-species/"+number+"/", "<html>Maintenance")
	}
	has(t, h.fails(1, "pokemon", "get", "pikachu"), "unreadable answer", "nothing stored")
	h.json(&card, "pokemon", "random")
	equal(t, card.Name, "Mr. Mime")
}
