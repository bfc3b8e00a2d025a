package decks

import (
	"context"
	"time"

	"pinza/internal/store"
)

const topDecks = 10

// Figures are one format's last 30 days.
type Figures struct {
	Format      string `json:"format"`
	Tournaments int    `json:"tournaments"`
	Entries     int    `json:"entries"`      // with a known deck
	Unknown     int    `json:"unknownDecks"` // entries without one, which count for nothing
	Before      int    `json:"entriesBefore"`
	Decks       []Deck `json:"decks"`
	Partial     bool   `json:"partial"`
	Coverage
}

// A Deck is one deck's figures. Rates are percentages, and nil where there is no data.
type Deck struct {
	ID      string   `json:"id"`
	Name    string   `json:"name"`
	Entries int      `json:"entries"`
	Share   float64  `json:"share"`
	Wins    int      `json:"wins"` // of tournaments
	TopCuts int      `json:"topCuts"`
	Matches int      `json:"matches"`
	WinRate *float64 `json:"winRate"`
	Change  *float64 `json:"change"` // in points of share, from the 30 days before
}

const inPeriod = ` FROM deck_tournaments t JOIN deck_entries e ON e.tournament = t.id WHERE format = ?1 AND held_at > ?2 AND held_at <= ?3 `

// count fills in the figures of the period that ends now.
func (a Analyst) count(ctx context.Context, f *Figures, now time.Time) error {
	start := now.Add(-period)
	recent := []any{f.Format, start.UnixMilli(), now.UnixMilli()}
	earlier := []any{f.Format, start.Add(-period).UnixMilli(), start.UnixMilli()}
	_, err := store.Get(ctx, a.DB, []any{&f.Tournaments, &f.Entries, &f.Unknown},
		`SELECT count(DISTINCT id), count(nullif(deck, '')), count(*) - count(nullif(deck, ''))`+inPeriod, recent...)
	if err != nil {
		return err
	}
	before := map[string]int{}
	err = store.Each(ctx, a.DB, func(row store.Row) error {
		var deck string
		var entries int
		err := row.Scan(&deck, &entries)
		before[deck], f.Before = entries, f.Before+entries
		return err
	}, `SELECT deck, count(*)`+inPeriod+`AND deck != '' GROUP BY deck`, earlier...)
	if err != nil {
		return err
	}
	f.Decks, err = store.All(ctx, a.DB, func(row store.Row, d *Deck) error {
		var won int
		err := row.Scan(&d.ID, &d.Name, &d.Entries, &d.Wins, &d.TopCuts, &won, &d.Matches)
		d.Share = percent(d.Entries, f.Entries)
		if d.Matches > 0 {
			d.WinRate = new(percent(won, d.Matches))
		}
		if f.Before > 0 {
			d.Change = new(d.Share - percent(before[d.ID], f.Before))
		}
		return err
	}, `SELECT deck, min(e.name), count(*), count(*) FILTER (WHERE place = 1), count(*) FILTER (WHERE place <= ?4), sum(wins), sum(wins + losses + ties)`+
		inPeriod+`AND deck NOT IN ('', 'other') GROUP BY deck ORDER BY 3 DESC, 4 DESC, 5 DESC, 1 LIMIT ?5`, append(recent, topCut, topDecks)...)
	return err
}

func percent(part, whole int) float64 { return 100 * float64(part) / float64(whole) }
