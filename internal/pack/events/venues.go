package events

import (
	"context"
	"slices"
	"strings"

	"pinza/internal/lang"
	"pinza/internal/pack"
	"pinza/internal/store"
	"pinza/internal/text"
)

const maxNext = 6

var (
	noShop    = lang.Phrase{EN: "I know no shop called “%s”.", ES: "No conozco ninguna tienda llamada «%s»."}
	whichShop = lang.Phrase{EN: "Which one do you mean?", ES: "¿Cuál de estas?"}
	nextUp    = lang.Phrase{EN: "Next events:", ES: "Próximos eventos:"}
)

// shops returns the latest event of each shop that has had one this last year.
func (j *job) shops(ctx context.Context) ([]Event, error) {
	return store.All(ctx, j.DB, func(row store.Row, e *Event) error { return row.Scan(store.JSON{V: e}, new(int64)) },
		`SELECT event, max(start_at) FROM tcg_events WHERE start_at > ? GROUP BY substr(id, 1, instr(id, '/')) ORDER BY id`, j.today.AddDate(-1, 0, 0).UnixMilli())
}

// fillers are what people say before a shop's name.
var fillers = []string{"el", "la", "los", "las", "the", "tienda"}

// matching returns the shops that a name may mean.
func matching(shops []Event, name string) (found []Event) {
	names := func(i int) []string { return append([]string{shops[i].Venue}, shops[i].Aliases...) }
	for _, i := range pack.Closest(name, len(shops), names) {
		found = append(found, shops[i])
	}
	if found == nil {
		found = branches(shops, name)
	}
	if first, rest, _ := strings.Cut(text.Fold(name), " "); found == nil && slices.Contains(fillers, first) {
		return matching(shops, rest)
	}
	return found
}

// branches also reads the address, for "tao games roma". The first word must be the shop's own.
func branches(shops []Event, name string) (found []Event) {
	withAddress := func(i int) []string { return []string{shops[i].Venue + " " + shops[i].Address} }
	for _, i := range pack.Closest(name, len(shops), withAddress) {
		if first := text.Words(name)[0]; text.NewPhrase(shops[i].Venue).Has(text.Phrase(first)) {
			found = append(found, shops[i])
		}
	}
	return found
}

// which asks which of several shops is meant.
func (j *job) which(shops []Event) pack.Result {
	lines := []string{j.Say(whichShop)}
	var matches []map[string]string
	for _, s := range shops[:min(len(shops), 10)] {
		lines = append(lines, "• **"+pack.Plain(s.Venue)+"**, "+pack.Plain(s.Address))
		matches = append(matches, map[string]string{"venue": s.Venue, "address": s.Address})
	}
	return pack.Result{Text: strings.Join(lines, "\n"), Data: map[string]any{"matches": matches}}
}

func (j *job) lookup(ctx context.Context) (pack.Result, error) {
	warnings, err := j.current(ctx)
	if err != nil {
		return pack.Result{}, err
	}
	shops, err := j.shops(ctx)
	found := matching(shops, j.Arg(0))
	switch {
	case err != nil:
		return pack.Result{}, err
	case len(found) == 0:
		return pack.Result{}, noShop.Err(pack.Plain(text.Line(j.Arg(0), 60)))
	case len(found) > 1:
		return j.which(found), nil
	}
	// An event's id starts with its venue's and a slash, and 0 is the character after that.
	next, err := store.All(ctx, j.DB, j.scan, `SELECT event FROM tcg_events WHERE id > ?1 || '/' AND id < ?1 || '0' AND start_at >= ?2
		ORDER BY start_at LIMIT ?3`, found[0].VenueID, j.today.UnixMilli(), maxNext)
	if err != nil {
		return pack.Result{}, err
	}
	all := slices.Concat(found, next)
	warnings, err = j.correct(ctx, all, warnings)
	shop := all[0]
	parts := []string{"**" + pack.Plain(shop.Venue) + "**\n" + pack.Plain(shop.Address) + "\n" + pack.Link(j.Say(mapLabel), shop.MapURL), j.Say(nextUp), j.byDay(next, false)}
	return pack.Result{Text: withWarnings(parts, warnings),
		Data: map[string]any{"venue": shop.Venue, "address": shop.Address, "mapUrl": shop.MapURL, "events": all[1:]}}, err
}
