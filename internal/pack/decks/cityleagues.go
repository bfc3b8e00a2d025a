package decks

import (
	"bytes"
	"cmp"
	"context"
	"fmt"
	"path"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/andybalholm/cascadia"
	"golang.org/x/net/html"

	"pinza/internal/fetch"
	"pinza/internal/pack"
)

type cityLeagues struct {
	*pacer
	base string
}

func (a Analyst) cityLeagues() source {
	p := &pacer{limit: cmp.Or(a.CityLeagues.Requests, 1), window: time.Second, client: a.Client}
	return cityLeagues{p, a.CityLeagues.Base("https://limitlesstcg.com") + "/tournaments/jp"}
}

// page refuses one without the table, as an error page is.
func (c cityLeagues) page(ctx context.Context, route, table string) (*html.Node, error) {
	body, err := c.get(ctx, c.base+route)
	if err != nil {
		return nil, err
	}
	doc, err := html.Parse(bytes.NewReader(body))
	if err != nil || all(doc, table) == nil {
		return nil, pack.ErrGarbled
	}
	return doc, nil
}

func (c cityLeagues) tournaments(ctx context.Context, since time.Time, visit func([]tournament) (bool, error)) error {
	for page := 1; page <= maxPages; page++ {
		doc, err := c.page(ctx, fmt.Sprint("?show=100&page=", page), "table.completed-tournaments")
		if err != nil {
			return err
		}
		var found []tournament
		reached := false
		for _, row := range all(doc, "table.completed-tournaments tr[data-date]") {
			held, err := time.Parse(time.RFC3339, fetch.Attr(row, "data-date")+"T12:00:00+09:00")
			number, _ := strconv.Atoi(path.Base(attribute(row, `a[href*="/tournaments/jp/"]`, "href")))
			reached = err == nil && held.Before(since)
			if err == nil && number > 0 && !reached {
				found = append(found, tournament{fmt.Sprint("jp-", number), "City League " + fetch.Attr(row, "data-city"), held})
			}
		}
		current, _ := strconv.Atoi(attribute(doc, "ul.pagination", "data-current"))
		last, _ := strconv.Atoi(attribute(doc, "ul.pagination", "data-max"))
		if more, err := visit(found); err != nil || !more || reached || page >= last || current != page {
			return err
		}
	}
	return nil
}

// results names a deck by its icons, in alphabetical order, since the pages show them in either.
func (c cityLeagues) results(ctx context.Context, t tournament) (entries []entry, err error) {
	doc, err := c.page(ctx, "/"+strings.TrimPrefix(t.id, "jp-"), "table.data-table")
	if err != nil {
		return nil, err
	}
	for _, cell := range all(doc, "table.data-table tr > td:first-child:not(:empty)") {
		var icons []string
		for _, icon := range all(cell.Parent, "img.pokemon[alt]") {
			icons = append(icons, fetch.Attr(icon, "alt"))
		}
		slices.Sort(icons)
		e := entry{deck: strings.Join(icons, " "), name: pack.Title(strings.ReplaceAll(strings.Join(icons, " / "), "-", " "))}
		if link := attribute(cell.Parent, `a[href*="/decks/list/"]`, "href"); link != "" {
			e.list = "https://limitlesstcg.com" + link[strings.Index(link, "/decks/list/"):]
		}
		if e.place, err = strconv.Atoi(strings.TrimSpace(cell.FirstChild.Data)); err == nil {
			entries = append(entries, e)
		}
	}
	return entries, nil
}

func all(n *html.Node, selector string) []*html.Node {
	return cascadia.MustCompile(selector).MatchAll(n)
}

// attribute reads the first element that a selector matches, n itself included.
func attribute(n *html.Node, selector, name string) string {
	if found := cascadia.MustCompile(selector).MatchFirst(n); found != nil {
		return fetch.Attr(found, name)
	}
	return ""
}
