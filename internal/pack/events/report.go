package events

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"pinza/internal/lang"
	"pinza/internal/pack"
	"pinza/internal/store"
	"pinza/internal/text"
)

var (
	heading   = lang.Phrase{EN: "**Pokémon TCG events** · %s", ES: "**Eventos de Pokémon TCG** · %s"}
	none      = lang.Phrase{EN: "None is listed.", ES: "No hay ninguno anunciado."}
	mapLabel  = lang.Phrase{EN: "map", ES: "mapa"}
	wrongDay  = lang.Phrase{EN: "“%s” is not a day such as 2027-01-31, 31/1, Saturday or tomorrow.", ES: "«%s» no es un día como 2027-01-31, 31/1, sábado o mañana."}
	wrongType = lang.Phrase{EN: "The type is challenge, cup, prerelease or league.", ES: "El tipo es challenge, cup, prerelease o league."}
	wrongDays = lang.Phrase{EN: "The days are a number from 1 to 366.", ES: "Los días son un número de 1 a 366."}

	typeNames = map[string]lang.Phrase{"cup": {EN: "🏆 League Cup"}, "challenge": {EN: "🏅 League Challenge"},
		"prerelease": {EN: "🎁 Prerelease"}, "league": {EN: "League", ES: "Liga"}}
)

func (j *job) report(ctx context.Context) (pack.Result, error) {
	from, days, err := j.span()
	kind := typeOf(j.Flags["type"])
	if err != nil || kind == "" && j.Flags["type"] != "" {
		return pack.Result{}, cmp.Or(err, wrongType.Err())
	}
	warnings, err := j.current(ctx)
	if err != nil {
		return pack.Result{}, err
	}
	events, err := j.between(ctx, from, from.AddDate(0, 0, days))
	if err != nil {
		return pack.Result{}, err
	}
	events = slices.DeleteFunc(events, func(e Event) bool { return kind != "" && e.Type != kind })
	if warnings, err = j.correct(ctx, events, warnings); err != nil {
		return pack.Result{}, err
	}
	period := pack.Date(j.Language, from)
	if days > 1 {
		period += " – " + pack.Date(j.Language, from.AddDate(0, 0, days-1))
	}
	parts := []string{j.Say(heading, period), j.byDay(events, true)}
	return pack.Result{Text: withWarnings(parts, warnings), Data: map[string]any{"events": events, "warnings": append([]string{}, warnings...)}}, nil
}

func withWarnings(parts, warnings []string) string {
	return strings.TrimSpace(strings.Join(append(parts, strings.Join(warnings, "\n")), "\n\n"))
}

// span returns the days that the flags ask for.
func (j *job) span() (from time.Time, days int, err error) {
	if days, err = strconv.Atoi(cmp.Or(j.Flags["days"], "7")); err != nil || days < 1 || days > 366 {
		return from, 0, wrongDays.Err()
	}
	switch {
	case j.Flags["fecha"] != "":
		day, ok := dayOf(j.Flags["fecha"], j.today)
		if !ok {
			return from, 0, wrongDay.Err(pack.Plain(text.Line(j.Flags["fecha"], 40)))
		}
		return day, 1, nil
	case j.Has("hoy"):
		return j.today, 1, nil
	}
	return j.today, days, nil
}

func (j *job) between(ctx context.Context, from, to time.Time) ([]Event, error) {
	events, err := store.All(ctx, j.DB, j.scan,
		`SELECT event FROM tcg_events WHERE start_at >= ? AND start_at < ? ORDER BY start_at, id`, from.UnixMilli(), to.UnixMilli())
	return append([]Event{}, events...), err
}

// scan reads an event, on the area's clock.
func (j *job) scan(row store.Row, e *Event) error {
	err := row.Scan(store.JSON{V: e})
	e.Start = e.Start.In(j.zone)
	return err
}

func (j *job) byDay(events []Event, withVenue bool) string {
	var b strings.Builder
	var last string
	for _, e := range events {
		if day := pack.Day(j.Language, e.Start); day != last {
			last = day
			fmt.Fprintf(&b, "\n\n**%s**", day)
		}
		details := j.Say(typeNames[e.Type])
		if e.Cost != "" {
			details += " · " + j.cost(e.Cost)
		}
		if withVenue {
			details = pack.Plain(e.Venue) + "\n   " + details + " · " + pack.Link(j.Say(mapLabel), e.MapURL)
		}
		fmt.Fprintf(&b, "\n%s %s", e.Start.Format("15:04"), details)
	}
	return cmp.Or(strings.TrimSpace(b.String()), j.Say(none))
}

var (
	free  = lang.Phrase{EN: "free", ES: "gratis"}
	entry = lang.Phrase{EN: "entry %s", ES: "entrada %s"}
)

// cost labels a bare number, whose currency no source gives.
func (j *job) cost(given string) string {
	switch amount, err := strconv.ParseFloat(given, 64); {
	case err != nil:
		return pack.Plain(text.Line(given, 40))
	case amount == 0:
		return j.Say(free)
	}
	return j.Say(entry, given)
}
