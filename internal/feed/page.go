package feed

import (
	"cmp"
	"encoding/json"
	"net/url"
	"strings"

	"github.com/andybalholm/cascadia"
	"golang.org/x/net/html"

	"pinza/internal/fetch"
	"pinza/internal/text"
)

// Headlines finds the stories on a front page. Sites change their markup, so
// several signs count: a heading, a class that says "title", an address that
// reads like an article's, structured data, and a selector if one is given.
func Headlines(page *fetch.Page, selector string) []Item {
	doc, err := html.Parse(strings.NewReader(page.Body))
	if err != nil {
		return nil
	}
	f := finder{base: page.URL, seen: map[string]int{}}
	if chosen, err := cascadia.ParseGroup(selector); err == nil && selector != "" {
		for _, n := range cascadia.QueryAll(doc, chosen) {
			f.add(Item{Title: fetch.TextOf(n), URL: resolve(f.base, fetch.Attr(linkOf(n), "href"))}, byChoice)
		}
	}
	f.walk(doc, false)
	return f.items
}

// How sure a sign is. Of several links to one story, the surest gives the title.
const (
	byAddress = iota
	byData
	byMarkup
	byChoice
)

type finder struct {
	base  *url.URL
	items []Item
	sure  []int
	seen  map[string]int
}

func (f *finder) add(item Item, sure int) {
	item.Title = line(item.Title, maxTitle)
	item.URL, _, _ = strings.Cut(item.URL, "#")
	if item.Title == "" || item.URL == "" || item.URL == f.base.String() {
		return
	}
	i, seen := f.seen[item.URL]
	if !seen {
		f.seen[item.URL] = len(f.items)
		f.items = append(f.items, item)
		f.sure = append(f.sure, sure)
		return
	}
	if sure > f.sure[i] {
		f.items[i].Title, f.sure[i] = item.Title, sure
	}
	f.items[i].Published = cmp.Or(f.items[i].Published, item.Published)
}

func (f *finder) walk(parent *html.Node, inTitle bool) {
	for n := range parent.ChildNodes() {
		switch {
		case n.Type != html.ElementNode, among("nav footer", n.Data), among("navigation contentinfo", fetch.Attr(n, "role")):
		case n.Data == "script" && fetch.Attr(n, "type") == "application/ld+json" && n.FirstChild != nil:
			var data any
			_ = json.Unmarshal([]byte(n.FirstChild.Data), &data)
			f.structured(data)
		case n.Data == "a":
			f.link(n, inTitle)
		default:
			f.walk(n, isTitle(n) || inTitle && among("span strong b em", n.Data))
		}
	}
}

func (f *finder) link(a *html.Node, inTitle bool) {
	u, err := f.base.Parse(fetch.Attr(a, "href"))
	if err != nil || site(u) != site(f.base) {
		return
	}
	item := Item{Title: fetch.TextOf(a), URL: resolve(f.base, fetch.Attr(a, "href"))}
	titled := inTitle || isTitle(a)
	for n := range a.Descendants() {
		if isTitle(n) && isSentence(fetch.TextOf(n)) {
			item.Title, titled = fetch.TextOf(n), true
			break
		}
	}
	switch {
	case !isSentence(item.Title), listing().MatchString(u.Path):
	case titled:
		f.add(item, byMarkup)
	case slugTitle(item.URL) != "" || numbered().MatchString(u.RequestURI()):
		f.add(item, byAddress)
	}
}

var (
	listing  = pattern(`/(tags?|hub|topics?|temas?|authors?|autor(es)?|newsletters?|about|info-pages)/`)
	numbered = pattern(`\d{5}|/20\d\d/\d\d?/`)
)

// isSentence tells a headline from the name of a section, and from a paragraph.
func isSentence(s string) bool { return len(text.Words(s)) >= 4 && text.Len(s) <= maxTitle }

func isTitle(n *html.Node) bool {
	names := strings.ToLower(fetch.Attr(n, "class") + fetch.Attr(n, "data-testid") + fetch.Attr(n, "itemprop"))
	return n.Type == html.ElementNode && (among("h1 h2 h3 h4", n.Data) ||
		strings.Contains(names, "headline") || strings.Contains(names, "title") || strings.Contains(names, "titul"))
}

// structured reads schema.org's articles and lists.
func (f *finder) structured(data any) {
	switch data := data.(type) {
	case []any:
		for _, each := range data {
			f.structured(each)
		}
	case map[string]any:
		field := func(name string) string { s, _ := data[name].(string); return s }
		title := field("headline")
		if field("@type") == "ListItem" {
			title = field("name")
		}
		if isSentence(title) {
			f.add(Item{Title: titleText(title), URL: resolve(f.base, field("url")), Published: ParseDate(field("datePublished"))}, byData)
		}
		for _, name := range []string{"@graph", "mainEntity", "itemListElement", "item", "hasPart"} {
			f.structured(data[name])
		}
	}
}

// site returns the end of a host's name, so that its subdomains count as its own.
func site(u *url.URL) string {
	labels := strings.Split(u.Hostname(), ".")
	keep := 2
	if len(labels) > 2 && len(labels[len(labels)-1]) == 2 && len(labels[len(labels)-2]) <= 3 { // as in com.mx
		keep = 3
	}
	return strings.Join(labels[max(len(labels)-keep, 0):], ".")
}

// linkOf returns the link that is an element, is in it or is around it.
func linkOf(n *html.Node) *html.Node {
	for inner := range n.Descendants() {
		if inner.Data == "a" && n.Data != "a" {
			return inner
		}
	}
	for n.Data != "a" && n.Parent != nil {
		n = n.Parent
	}
	return n
}
