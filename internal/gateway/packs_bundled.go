package gateway

import (
	"slices"

	"pinza/internal/pack"
	"pinza/internal/pack/decks"
	"pinza/internal/pack/events"
	"pinza/internal/pack/news"
	"pinza/internal/pack/pokedex"
	"pinza/internal/pack/weather"
)

// packSettings are the packs' keys at the top of the configuration.
type packSettings struct {
	News    news.Config    `key:"news"`
	Events  events.Config  `key:"events"`
	Weather weather.Config `key:"weather"`
}

// packServices are the packs' entries of `services`.
type packServices struct {
	weatherServices
	pokedexServices
	eventsServices
	decksServices
}

// Aliases, since embedded types need names of their own.
type (
	weatherServices = weather.Services
	pokedexServices = pokedex.Services
	eventsServices  = events.Services
	decksServices   = decks.Services
)

// dataPacks returns the commands that answer from outside services.
func (g *Gateway) dataPacks(s *settings) pack.Set {
	policy, made := s.Tools.Web.Fetch.Policy, g.media().Made()
	return slices.Concat(
		news.Desk{Config: s.News, DB: g.db, Digests: &g.replies, Locks: &g.fetching, Browser: g.profile(s, "", policy)}.Commands(),
		weather.Station{Config: s.Weather, Services: s.Services.weatherServices, DB: g.db, Client: g.client}.Commands(),
		pokedex.Dex{Services: s.Services.pokedexServices, DB: g.db, Images: made, Locks: &g.fetching, Policy: policy}.Commands(),
		events.Calendar{Config: s.Events, Services: s.Services.eventsServices, DB: g.db, Client: g.client, Locks: &g.fetching,
			Browser: g.profile(s, "locator", policy), Overrides: g.state.Path("venue_overrides.json")}.Commands(),
		decks.Analyst{Services: s.Services.decksServices, DB: g.db, Client: g.client, Background: &g.background, Reports: &g.replies, Charts: made}.Commands(),
	)
}
