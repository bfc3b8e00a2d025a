package decks

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"time"

	"pinza/internal/pack"
)

const maxPages = 100 // of a listing, in case a server ignores the page

type limitless struct {
	*pacer
	base string
}

func (a Analyst) limitless(ctx context.Context) (limitless, error) {
	p := &pacer{limit: cmp.Or(a.Limitless.Requests, 50), window: 5 * time.Minute, client: a.Client, header: http.Header{},
		save: func(p *pacer) error { return pack.Note(a.DB, "limitless", p) }}
	if key, _ := a.Limitless.APIKey.Reveal(); key != "" {
		p.header.Set("X-Access-Key", key)
	}
	_, err := pack.Recall(ctx, a.DB, "limitless", p)
	return limitless{p, a.Limitless.Base("https://play.limitlesstcg.com/api")}, err
}

func (l limitless) decode(ctx context.Context, route string, v any) error {
	body, err := l.get(ctx, l.base+route)
	if err == nil && json.Unmarshal(body, v) != nil {
		return pack.ErrGarbled
	}
	return err
}

func (l limitless) tournaments(ctx context.Context, since time.Time, visit func([]tournament) (bool, error)) error {
	for page, last := 1, ""; page <= maxPages; page++ {
		var rows []struct {
			ID, Game, Format, Name string
			Date                   time.Time
		}
		err := l.decode(ctx, fmt.Sprint("/tournaments?game=PTCG&format=STANDARD&limit=500&page=", page), &rows)
		if err != nil || len(rows) == 0 || rows[0].ID == last {
			return err
		}
		var found []tournament
		for _, r := range rows {
			if r.Game == "PTCG" && r.Format == "STANDARD" && !r.Date.Before(since) {
				found = append(found, tournament{r.ID, r.Name, r.Date})
			}
		}
		if more, err := visit(found); err != nil || !more || rows[len(rows)-1].Date.Before(since) {
			return err
		}
		last = rows[0].ID
	}
	return nil
}

type standing struct {
	Player   string
	Placing  int
	Record   struct{ Wins, Losses, Ties int }
	Deck     struct{ ID, Name string }
	Decklist struct{ Pokemon, Trainer, Energy []card }
}

type card struct {
	Count     int
	Name, Set string
	Number    any
}

type pairing struct {
	Player1, Player2 string
	Winner           any // a player; 0 is a tie, and -1 a loss for both
}

// results gives none while a tournament has no winner.
func (l limitless) results(ctx context.Context, t tournament) ([]entry, error) {
	var standings []standing
	route := "/tournaments/" + url.PathEscape(t.id)
	if err := l.decode(ctx, route+"/standings", &standings); err != nil || !slices.ContainsFunc(standings, func(s standing) bool { return s.Placing == 1 }) {
		return nil, err
	}
	entries, byPlayer := make([]entry, len(standings)), map[string]*entry{}
	for i, s := range standings {
		entries[i] = entry{s.Deck.ID, s.Deck.Name, s.Placing, s.Record.Wins, s.Record.Losses, s.Record.Ties, s.list()}
		byPlayer[s.Player] = &entries[i]
	}
	// A record counts a bye as a win. Only the newer period has a win rate, and only known decks.
	if time.Since(t.held) > period+time.Hour || !slices.ContainsFunc(entries, func(e entry) bool { return e.deck != "" }) {
		return entries, nil
	}
	var pairings []pairing
	if err := l.decode(ctx, route+"/pairings", &pairings); err != nil && pack.Status(err) != http.StatusNotFound {
		return nil, err
	}
	if len(pairings) > 0 {
		recount(byPlayer, pairings)
	}
	return entries, nil
}

// recount replaces the records with the matches that were really played.
func recount(players map[string]*entry, pairings []pairing) {
	for _, e := range players {
		e.wins, e.losses, e.ties = 0, 0, 0
	}
	for _, p := range pairings {
		for _, player := range []string{p.Player1, p.Player2} {
			switch e := players[player]; {
			case e == nil, p.Player1 == "", p.Player2 == "", p.Winner == nil, p.Winner == "":
			case p.Winner == player:
				e.wins++
			case p.Winner == 0.0:
				e.ties++
			default:
				e.losses++
			}
		}
	}
}

// list writes the cards in the form that Pokémon TCG Live imports.
func (s standing) list() string {
	var sections []string
	for i, cards := range [][]card{s.Decklist.Pokemon, s.Decklist.Trainer, s.Decklist.Energy} {
		total, lines := 0, ""
		for _, c := range cards {
			total += c.Count
			lines += "\n" + strings.Join(strings.Fields(fmt.Sprint(c.Count, " ", c.Name, " ", c.Set, " ", cmp.Or[any](c.Number, ""))), " ")
		}
		if total > 0 {
			sections = append(sections, fmt.Sprintf("%s: %d%s", []string{"Pokémon", "Trainer", "Energy"}[i], total, lines))
		}
	}
	return strings.Join(sections, "\n\n")
}
