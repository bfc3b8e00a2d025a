package decks

import (
	"cmp"
	"context"
	"strings"
	"time"

	"pinza/internal/lang"
	"pinza/internal/pack"
	"pinza/internal/store"
	"pinza/internal/text"
)

var (
	noList  = lang.Phrase{EN: "I have no list of “%s” from the last 30 days.", ES: "No tengo ninguna lista de «%s» de los últimos 30 días."}
	placed  = lang.Phrase{EN: "**%s**\nPlace %d in %s, %s", ES: "**%s**\nLugar %d en %s, %s"}
	inJapan = lang.Phrase{EN: "(Japan)", ES: "(Japón)"}
	others  = lang.Phrase{EN: "Also: %s.", ES: "También: %s."}
)

// A List is a deck as one player built it.
type List struct {
	Deck       string    `json:"deck"`
	Format     string    `json:"format"`
	Tournament string    `json:"tournament"`
	Held       time.Time `json:"date"`
	Place      int       `json:"place"`
	Players    int       `json:"players"`
	List       string    `json:"list"` // its cards or, in Japan, its address
}

// bestLists takes each deck's finish that is highest for the size of its field. Standard
// goes before Japan, where the cards differ.
func (a Analyst) bestLists(ctx context.Context, since time.Time) ([]List, error) {
	return store.All(ctx, a.DB, func(row store.Row, l *List) error {
		return row.Scan(&l.Deck, &l.Format, &l.Tournament, store.Millis{T: &l.Held}, &l.Place, &l.Players, &l.List)
	}, `SELECT (SELECT e.name FROM deck_entries e WHERE e.tournament = b.tournament AND e.deck = b.deck), format, name, held_at, place, entries,
			(SELECT list FROM deck_lists l WHERE l.tournament = b.tournament AND l.deck = b.deck)
		FROM (SELECT deck, tournament, format, name, held_at, place, entries, 1.0 * place / entries AS finish,
			row_number() OVER (PARTITION BY format, deck ORDER BY 1.0 * place / entries, held_at DESC) AS rank
			FROM deck_lists JOIN deck_tournaments ON id = tournament WHERE held_at > ?) b
		WHERE rank = 1 ORDER BY format DESC, finish`, since.UnixMilli())
}

// matching takes each format by itself, so that a closer name in Japan does not
// hide a list that can be played here. The word Japan asks for Japan's alone.
func matching(lists []List, name string) (found []List) {
	for _, format := range []string{standard, japan} {
		names := func(i int) []string {
			switch l := lists[i]; {
			case l.Format != format:
				return nil
			case format == japan:
				return []string{l.Deck, l.Deck + " " + inJapan.EN, l.Deck + " " + inJapan.ES}
			default:
				return []string{l.Deck}
			}
		}
		for _, i := range pack.Closest(name, len(lists), names) {
			found = append(found, lists[i])
		}
	}
	return found
}

func (l List) label(call *pack.Call) string {
	if l.Format == japan {
		return pack.Plain(l.Deck) + " " + call.Say(inJapan)
	}
	return pack.Plain(l.Deck)
}

func (a Analyst) bestList(ctx context.Context, call *pack.Call) (pack.Result, error) {
	lists, err := cached(ctx, a, call, func([]Figures) ([]List, error) { return a.bestLists(ctx, call.Now.Add(-period)) })
	found := matching(lists, call.Arg(0))
	if err != nil || len(found) == 0 {
		return pack.Result{}, cmp.Or(err, noList.Err(pack.Plain(text.Line(call.Arg(0), 60))))
	}
	l := found[0]
	out := call.Say(placed, l.label(call), l.Place, pack.Plain(l.Tournament), pack.Date(call.Language, l.Held.In(call.Now.Location())))
	if l.Format == japan {
		out += "\n" + pack.Link("Limitless", l.List)
	} else {
		out += "\n```\n" + strings.ReplaceAll(l.List, "`", "'") + "\n```"
	}
	var more []string
	for _, other := range found[1:min(len(found), 6)] {
		more = append(more, other.label(call))
	}
	if more != nil {
		out += "\n" + call.Say(others, strings.Join(more, ", "))
	}
	return pack.Result{Text: out, Data: l}, nil
}
