// Package events says where to play the Pokémon card game, from pokedata.ovh
// and the official locator.
package events

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"net/http"
	"net/url"
	"strings"
	"time"

	"pinza/internal/browser"
	"pinza/internal/config"
	"pinza/internal/export"
	"pinza/internal/pack"
	"pinza/internal/store"
)

// Config is the `events` block. What it leaves out is Mexico City's.
type Config struct {
	Country   string      `key:"country"`
	Latitude  *float64    `key:"latitude" min:"-90" max:"90"`
	Longitude *float64    `key:"longitude" min:"-180" max:"180"`
	RadiusKm  float64     `key:"radiusKm" min:"0.1"`
	Timezone  config.Zone `key:"timezone"`
}

// Validate implements config.Validator.
func (c Config) Validate() error {
	switch {
	case c.Country != "" && (len(c.Country) != 2 || strings.Trim(strings.ToUpper(c.Country), "ABCDEFGHIJKLMNOPQRSTUVWXYZ") != ""):
		return errors.New("country is a code of two letters, such as MX")
	case (c.Latitude == nil) != (c.Longitude == nil):
		return errors.New("latitude and longitude go together")
	}
	return nil
}

// An area is where events are looked for.
type area struct {
	country string
	centre  point
	radius  float64
	zone    *time.Location
}

func (c Config) area() area {
	a := area{strings.ToUpper(cmp.Or(c.Country, "MX")), point{19.4326, -99.1332}, cmp.Or(c.RadiusKm, 40), c.Timezone.Location()}
	if c.Latitude != nil {
		a.centre = point{*c.Latitude, *c.Longitude}
	}
	if c.Timezone.Name() == "" && a.country == "MX" {
		a.zone, _ = time.LoadLocation("America/Mexico_City") // the zones are built in
	}
	return a
}

type point struct{ Latitude, Longitude float64 }

// kmTo is exact enough within a few hundred kilometres.
func (p point) kmTo(q point) float64 {
	const kmPerDegree = 111.2
	return kmPerDegree * math.Hypot(p.Latitude-q.Latitude, math.Remainder(p.Longitude-q.Longitude, 360)*math.Cos((p.Latitude+q.Latitude)*math.Pi/360))
}

// Services are its entries of `services`.
type Services struct {
	Pokedata pack.Service `key:"pokedata"`
	Locator  pack.Service `key:"locator"`
}

// A Calendar knows the events of one area.
type Calendar struct {
	Config Config
	Services
	DB        *store.DB
	Client    *http.Client
	Browser   browser.Profile
	Locks     *pack.Locks
	Overrides string // the file of corrected map links
}

// An Event is one session at one shop.
type Event struct {
	ID      string    `json:"id"`
	Venue   string    `json:"venue"`
	Start   time.Time `json:"start"`
	Type    string    `json:"type"` // cup, challenge, prerelease or league
	Name    string    `json:"name,omitempty"`
	Cost    string    `json:"cost,omitempty"`
	Address string    `json:"address"`
	MapURL  string    `json:"mapUrl"`
	VenueID string    `json:"venueId"`           // its league's number, which outlasts a change of name
	Aliases []string  `json:"aliases,omitempty"` // of the venue
}

// A listing is an event as one source tells it.
type listing struct {
	Event
	Number    string // of a sanctioned tournament; a standing league night has none
	Place     point
	Official  bool
	Cancelled bool
}

func (l listing) mapURL() string {
	query := l.Venue + ", " + l.Address
	if l.Place != (point{}) {
		query = fmt.Sprintf("%g,%g", l.Place.Latitude, l.Place.Longitude)
	}
	return "https://www.google.com/maps/search/?api=1&query=" + url.QueryEscape(query)
}

// Commands returns `pinza events …`.
func (c Calendar) Commands() pack.Set {
	return pack.Set{
		{Name: "events report", Help: "List the Pokémon TCG events of the week", Access: pack.Anyone, Run: c.with((*job).report), Flags: []pack.Flag{
			{Name: "hoy", Alias: "today", Switch: true, Help: "only today"},
			{Name: "fecha", Alias: "date", Help: "only this day: 2027-01-31, 31/1, a weekday or tomorrow"},
			{Name: "type", Help: "only challenge, cup, prerelease or league"},
			{Name: "days", Help: "the `number` of days to list (default 7)"},
		}},
		{Name: "events fetch", Help: "Fetch the events now", Access: pack.Anyone, Run: c.with((*job).fetchNow)},
		{Name: "events lookup", Args: "NAME...", Help: "Show a shop's address, map and next events", Access: pack.Anyone, Run: c.with((*job).lookup)},
		{Name: "events venues fix", Args: "NAME URL", Help: "Correct a shop's map link for good", Access: pack.Members, Run: c.with((*job).fix)},
		{Name: "events venues undo", Args: "NAME...", Help: "Take back the last correction of a shop's map link", Access: pack.Members, Run: c.with((*job).undo)},
	}
}

// A job is one command's work, on the area's clock.
type job struct {
	Calendar
	*pack.Call
	area
	today time.Time // its first moment
}

func (c Calendar) with(do func(*job, context.Context) (pack.Result, error)) func(context.Context, *pack.Call) (pack.Result, error) {
	return func(ctx context.Context, call *pack.Call) (pack.Result, error) {
		if !c.Pokedata.On() && !c.Locator.On() {
			return pack.Result{}, pack.ErrAllOff
		}
		j := &job{Calendar: c, Call: call, area: c.Config.area()}
		call.Now = call.Now.In(j.zone)
		j.today = time.Date(call.Now.Year(), call.Now.Month(), call.Now.Day(), 0, 0, 0, 0, j.zone)
		return do(j, ctx)
	}
}

// Exported returns the events, past and coming, as they go to Postgres.
func Exported() []export.Table {
	columns := []export.Column{{Name: "id", Type: export.Text, Key: true}, {Name: "start_at", Type: export.Time}, {Name: "venue_id", Type: export.Text, From: "event ->> 'venueId'"}}
	for _, field := range []string{"venue", "type", "name", "cost", "address"} {
		columns = append(columns, export.Column{Name: field, Type: export.Text, From: "event ->> '" + field + "'"})
	}
	return []export.Table{{Name: "tcg_events", Columns: columns}}
}
