package events

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"pinza/internal/fetch"
	"pinza/internal/pack"
	"pinza/internal/text"
)

// typeOf reads the kind of event from either source's words, or a user's.
func typeOf(words string) string {
	s := strings.Join(text.Words(words), "")
	for _, kind := range [][2]string{{"prerelease", "prelanzamiento"}, {"challenge", "desafio"}, {"cup", "copa"}, {"league", "liga"}} {
		if strings.Contains(s, kind[0]) || strings.Contains(s, kind[1]) {
			return kind[0]
		}
	}
	if strings.Contains(s, "nonpremiertcg") || strings.Contains(s, "friendl") {
		return "league"
	}
	return ""
}

func isCancelled(status string) bool { return strings.HasPrefix(strings.ToLower(status), "cancel") }

func pointOf(latitude, longitude string) point {
	lat, _ := strconv.ParseFloat(latitude, 64)
	lon, _ := strconv.ParseFloat(longitude, 64)
	return point{lat, lon}
}

func (j *job) near(p point) bool { return j.centre.kmTo(p) <= j.radius }

// pokedata asks for the whole country, as its own filters are unreliable.
func (j *job) pokedata(ctx context.Context) (listings []listing, err error) {
	var rows []struct {
		GUID, Type, Product, Name, When, Shop, League, Latitude, Longitude, Cost, Status string

		Address string `json:"street_address"`
		Link    string `json:"pokemon_url"`
	}
	if err := pack.GetJSON(ctx, j.Client, j.Pokedata.Base("https://pokedata.ovh/events")+"/api/_tcg/_country/"+j.country, &rows); err != nil || rows == nil {
		return nil, cmp.Or(err, pack.ErrGarbled)
	}
	readable := len(rows) == 0
	for _, r := range rows {
		l := listing{Event: Event{ID: r.GUID, Venue: r.Shop, Type: typeOf(r.Type), Name: r.Name, Cost: r.Cost, Address: r.Address, VenueID: r.League},
			Place: pointOf(r.Latitude, r.Longitude), Cancelled: isCancelled(r.Status)}
		// A tournament, whose link ends in its number, is on the shop's clock. The rest are in UTC.
		zone, link := time.UTC, strings.TrimSuffix(r.Link, "/")
		l.Number = link[strings.LastIndex(link, "/")+1:]
		if l.Number != "" {
			zone = j.zone
		}
		if l.Start, err = time.ParseInLocation(time.DateTime, r.When, zone); err != nil {
			continue
		}
		readable = true
		if l.Type != "" && (r.Product == "" || r.Product == "tcg") && j.near(l.Place) {
			listings = append(listings, l)
		}
	}
	if !readable {
		return nil, pack.ErrGarbled
	}
	return listings, nil
}

type locatorAnswer struct {
	Data struct {
		EventList *struct {
			List []struct {
				EventTypeName string
				Events        locatorEvent
			}
		}
	}
}

type locatorEvent struct {
	GUID, Name, Admission, Status string

	Activity string `json:"Activity_type"`
	Number   string `json:"Display_id"`
	Start    string `json:"Start_date"`
	Products struct{ List []string }
	Address  struct {
		Name, Latitude, Longitude, Timezone string
		Full                                string `json:"Full_address"`
	}
	ActivityGroup struct {
		League string `json:"Display_Id"`
	}
}

// locator lets the official page make its own request, whose tokens change with every release.
func (j *job) locator(ctx context.Context) (listings []listing, err error) {
	base, profile := j.Locator.Base("https://events.pokemon.com/EventLocator"), j.Browser
	profile.Policy = profile.Policy.Allowing(base)
	body, err := profile.Capture(ctx, fmt.Sprintf("%s/?locale=en-US&range=%.0f&iskm=true&startdate=%s&latitude=%g&longitude=%g",
		base, min(j.radius+1, 200), j.today.Format(time.DateOnly), j.centre.Latitude, j.centre.Longitude), "DataActionGetEventList")
	var a locatorAnswer
	if err != nil || json.Unmarshal(body, &a) != nil || a.Data.EventList == nil {
		if (&fetch.Page{HTML: true, Body: string(body)}).Walled() {
			err = fetch.ErrWall
		}
		return nil, cmp.Or(err, pack.ErrGarbled)
	}
	for _, row := range a.Data.EventList.List {
		e := row.Events
		l := listing{Official: true, Number: e.Number, Place: pointOf(e.Address.Latitude, e.Address.Longitude), Cancelled: isCancelled(e.Status),
			Event: Event{ID: e.GUID, Venue: e.Address.Name, Type: typeOf(row.EventTypeName), Name: e.Name, Cost: e.Admission, Address: e.Address.Full,
				VenueID: strings.TrimPrefix(e.ActivityGroup.League, "L")}}
		if l.Start, err = e.start(j.zone); err == nil && l.Type != "" && slices.Contains(e.Products.List, "tcg") && j.near(l.Place) {
			listings = append(listings, l)
		}
	}
	return listings, nil
}

// start minds that every time ends in Z, though a tournament's is the shop's.
func (e locatorEvent) start(zone *time.Location) (time.Time, error) {
	if e.Activity == "play_session" {
		zone = time.UTC
	} else if own, err := time.LoadLocation(e.Address.Timezone); err == nil && e.Address.Timezone != "" {
		zone = own
	}
	return time.ParseInLocation("2006-01-02T15:04:05", strings.TrimSuffix(e.Start, "Z"), zone)
}
