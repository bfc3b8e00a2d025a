package events

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"pinza/internal/text"
)

// sameSlot is how far apart two listings of one session may start.
const sameSlot = 2 * time.Hour

// trust ranks a numbered tournament above a standing slot, and then the official source first.
func (l listing) trust() (rank int) {
	if l.Number != "" {
		rank += 2
	}
	if l.Official {
		rank++
	}
	return rank
}

// sameVenue goes by league, since two shops may share a shopping centre.
func (l listing) sameVenue(o listing) bool {
	if l.VenueID != "" && o.VenueID != "" {
		return l.VenueID == o.VenueID
	}
	if l.Place.kmTo(o.Place) > 0.3 {
		return false
	}
	a, b := text.NewPhrase(l.Venue), text.NewPhrase(o.Venue)
	return a.Has(b) || b.Has(a)
}

func (l listing) sameSession(o listing) bool {
	switch apart := l.Start.Sub(o.Start).Abs(); {
	case l.Number != "" && l.Number == o.Number, l.ID != "" && l.ID == o.ID && (l.Number != "" || apart < 12*time.Hour):
		return true
	case apart > sameSlot || !l.sameVenue(o):
		return false
	case l.Number != "" && o.Number != "":
		return apart == 0 && l.Type == o.Type
	}
	// A tournament on a league night takes that night's place.
	return l.Type == o.Type || l.isSlot() && !o.Cancelled || o.isSlot() && !l.Cancelled
}

func (l listing) isSlot() bool { return l.Number == "" && l.Type == "league" }

// merge returns each session once, as its most trusted listing tells it.
func merge(listings []listing) (events []Event) {
	slices.SortStableFunc(listings, func(a, b listing) int { return cmp.Or(cmp.Compare(b.trust(), a.trust()), a.Start.Compare(b.Start)) })
	var shops []listing
	shopOf, sessions := make([]int, len(listings)), []int{}
	for i, l := range listings {
		if shopOf[i] = slices.IndexFunc(shops, l.sameVenue); shopOf[i] < 0 {
			shopOf[i], shops = len(shops), append(shops, l)
		}
		if shop := &shops[shopOf[i]]; l.Venue != shop.Venue && !slices.Contains(shop.Aliases, l.Venue) {
			shop.Aliases = append(shop.Aliases, l.Venue)
		}
		if k := slices.IndexFunc(sessions, func(k int) bool { return listings[k].sameSession(l) }); k < 0 {
			sessions = append(sessions, i)
		} else if kept := &listings[sessions[k]]; kept.Type == l.Type {
			kept.Cost, kept.Name = cmp.Or(kept.Cost, l.Cost), cmp.Or(kept.Name, l.Name)
			kept.Cancelled = kept.Cancelled || l.Cancelled && l.Number == kept.Number
		}
	}
	for _, i := range sessions {
		if !listings[i].Cancelled {
			events = append(events, listings[i].at(shops[shopOf[i]]))
		}
	}
	return events
}

// at returns the listing's event, under the one name and id that its shop goes by.
func (l listing) at(shop listing) Event {
	e := l.Event
	e.Venue, e.Aliases = shop.Venue, shop.Aliases
	e.VenueID = cmp.Or(shop.VenueID, strings.Join(text.Words(shop.Venue), "-"))
	e.MapURL = l.mapURL()
	e.ID = e.VenueID + "/" + e.Start.UTC().Format("20060102T1504") + "/" + e.Type
	return e
}
