// Package decks says which Pokémon TCG decks are winning: in Standard, from the
// Limitless API, and in Japan's City Leagues, from its pages.
package decks

import (
	"context"
	"net/http"
	"time"

	"pinza/internal/config"
	"pinza/internal/export"
	"pinza/internal/lang"
	"pinza/internal/media"
	"pinza/internal/pack"
	"pinza/internal/skill"
	"pinza/internal/store"
)

// The formats, which are never mixed.
const (
	standard = "standard"
	japan    = "japan"
)

const (
	period   = 30 * 24 * time.Hour // of a report, and of the one that it is compared with
	freshFor = 6 * time.Hour
	topCut   = 8
)

// Services are its entries of `services`.
type Services struct {
	Limitless struct {
		pack.Service
		APIKey   config.Secret `key:"apiKey"`
		Requests int           `key:"requestsPer5Minutes" min:"1"` // 0: 50
	} `key:"limitless"`
	CityLeagues struct {
		pack.Service
		Requests int `key:"requestsPerSecond" min:"1"` // 0: 1
	} `key:"cityLeagues"`
}

// An Analyst keeps the results of tournaments, and sums them up.
type Analyst struct {
	Services
	DB         *store.DB
	Client     *http.Client
	Background *pack.Background
	Reports    *skill.Cache
	Charts     media.Folder
}

// Commands returns `pinza decks …`.
func (a Analyst) Commands() pack.Set {
	return pack.Set{
		{Name: "decks report", Help: "Show the top Pokémon TCG decks of the last 30 days", Access: pack.Anyone, Run: a.report},
		{Name: "decks fetch", Help: "Fetch the tournaments that are not stored yet; it can be stopped and run again", Access: pack.Anyone, Run: a.fetchNow},
		{Name: "decks list", Args: "DECK...", Help: "Give a deck's best recent list", Access: pack.Anyone, Run: a.bestList},
	}
}

// A source is where one format's results come from.
type source interface {
	// tournaments passes on each page of those held since then, newest first, while visit wants more.
	tournaments(ctx context.Context, since time.Time, visit func([]tournament) (more bool, err error)) error
	results(ctx context.Context, t tournament) ([]entry, error)
}

type tournament struct {
	id, name string
	held     time.Time
}

// An entry is one player's result. A place of 0 is none.
type entry struct {
	deck, name         string
	place              int
	wins, losses, ties int
	list               string
}

func (a Analyst) formats() (on []string) {
	if a.Limitless.On() {
		on = append(on, standard)
	}
	if a.CityLeagues.On() {
		on = append(on, japan)
	}
	return on
}

var formatNames = map[string]lang.Phrase{standard: {EN: "Standard", ES: "Estándar"}, japan: {EN: "Japan, City Leagues", ES: "Japón, City Leagues"}}

// Exported returns the results, as they go to Postgres. They name no player.
func Exported() []export.Table {
	return []export.Table{
		{Name: "deck_tournaments", Columns: []export.Column{
			{Name: "id", Type: export.Text, Key: true},
			{Name: "format", Type: export.Text},
			{Name: "name", Type: export.Text},
			{Name: "held_at", Type: export.Time},
			{Name: "entries", Type: export.Integer},
		}},
		{Name: "deck_entries", Columns: []export.Column{
			{Name: "tournament", Type: export.Text, Key: true},
			{Name: "position", Type: export.Integer, Key: true},
			{Name: "deck", Type: export.Text},
			{Name: "name", Type: export.Text},
			{Name: "place", Type: export.Integer},
			{Name: "wins", Type: export.Integer},
			{Name: "losses", Type: export.Integer},
			{Name: "ties", Type: export.Integer},
		}},
	}
}
