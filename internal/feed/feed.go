// Package feed finds headlines in what outlets really publish: RSS, RDF, Atom,
// news sitemaps and front pages, however badly they are formed.
package feed

import (
	"cmp"
	"encoding/xml"
	"errors"
	"html"
	"io"
	"net/url"
	"slices"
	"strings"
	"time"

	"pinza/internal/text"
)

const (
	maxEntries    = 50_000 // what a sitemap may hold, by its standard
	maxFieldBytes = 1 << 20
)

// ErrNotFeed refuses a document of another kind, which is most often an HTML page.
var ErrNotFeed = errors.New("it is not a feed or a sitemap")

// An Item is one headline. Its texts are plain.
type Item struct {
	Title, URL string
	Summary    string
	Content    string    // the whole article, where the feed has it
	Published  time.Time // zero if unknown
}

// A Feed is the items of a document, in its order.
type Feed struct {
	Items []Item
	Index bool // it lists other sitemaps, and not articles
}

// entryOf names the element that holds an item, for each kind of root.
var entryOf = map[string]string{"rss": "item", "rdf": "item", "channel": "item", "feed": "entry", "urlset": "url", "sitemapindex": "sitemap"}

// Parse reads a feed or a sitemap that came from base. A broken entry costs only itself.
func Parse(data []byte, base *url.URL, contentType string) (feed Feed, err error) {
	p := &parser{base: base}
	p.resume(decode(data, contentType))
	root, err := p.next()
	p.entry = entryOf[localName(root.Name)]
	if err != nil || p.entry == "" {
		return feed, ErrNotFeed
	}
	feed.Index = p.entry == "sitemap"
	p.base = p.rebase(root)
	for len(feed.Items) < maxEntries {
		start, err := p.next()
		if err == nil && localName(start.Name) == p.entry {
			var item Item
			item, err = p.item(start)
			if item.Title != "" {
				feed.Items = append(feed.Items, item)
			}
		}
		if err != nil && !p.skipToEntry() {
			break
		}
	}
	return feed, nil
}

type parser struct {
	rest    string // what the decoder was given
	decoder *xml.Decoder
	entry   string
	base    *url.URL
}

func (p *parser) resume(s string) {
	p.rest, p.decoder = s, xml.NewDecoder(strings.NewReader(s))
	p.decoder.Strict, p.decoder.Entity = false, xml.HTMLEntity
	p.decoder.CharsetReader = func(_ string, decoded io.Reader) (io.Reader, error) { return decoded, nil }
}

func (p *parser) skipToEntry() bool {
	rest := p.rest[min(max(int(p.decoder.InputOffset()), 1), len(p.rest)):]
	i := strings.Index(rest, "<"+p.entry)
	if i >= 0 {
		p.resume(rest[i:])
	}
	return i >= 0
}

// next returns the next element that opens. Raw tokens need not nest properly.
func (p *parser) next() (xml.StartElement, error) {
	for {
		token, err := p.decoder.RawToken()
		if start, ok := token.(xml.StartElement); ok || err != nil {
			return start, err
		}
	}
}

func localName(name xml.Name) string { return strings.ToLower(name.Local) }

func attribute(e xml.StartElement, name string) string {
	if i := slices.IndexFunc(e.Attr, func(a xml.Attr) bool { return localName(a.Name) == name }); i >= 0 {
		return strings.TrimSpace(e.Attr[i].Value)
	}
	return ""
}

func (p *parser) rebase(e xml.StartElement) *url.URL {
	if base, err := p.base.Parse(attribute(e, "base")); err == nil {
		return base
	}
	return p.base
}

// item reads an entry to its end. With an error, it returns what it had read.
func (p *parser) item(start xml.StartElement) (Item, error) {
	f := fields{"about": attribute(start, "about")}
	for {
		token, err := p.decoder.RawToken()
		switch t := token.(type) {
		case xml.EndElement:
			if localName(t.Name) == p.entry {
				return f.item(p.rebase(start), p.entry), nil
			}
		case xml.StartElement:
			if localName(t.Name) != "news" { // a sitemap's fields are inside it
				var value string
				value, err = p.content(t)
				f.add(t, value)
			}
		}
		if err != nil {
			return f.item(p.rebase(start), p.entry), err
		}
	}
}

var errUnclosed = errors.New("an element is not closed")

// content returns what an element holds. Markup inside it is kept as HTML.
func (p *parser) content(start xml.StartElement) (string, error) {
	var b strings.Builder
	escape := attribute(start, "type") == "xhtml"
	for {
		token, err := p.decoder.RawToken()
		if _, closes := token.(xml.EndElement); b.Len() > maxFieldBytes && !closes && err == nil {
			continue
		}
		switch t := token.(type) {
		case nil:
			return b.String(), err
		case xml.CharData:
			if escape {
				t = []byte(html.EscapeString(string(t)))
			}
			b.WriteString(text.Head(string(t), maxFieldBytes))
		case xml.StartElement:
			b.WriteString("<" + t.Name.Local + ">")
		case xml.EndElement:
			if strings.EqualFold(t.Name.Local, start.Name.Local) {
				return strings.TrimSpace(b.String()), nil
			}
			if localName(t.Name) == p.entry {
				return b.String(), errUnclosed
			}
			b.WriteString("</" + t.Name.Local + ">")
		}
	}
}

// fields are an entry's elements by local name, the first of each.
type fields map[string]string

func (f fields) add(e xml.StartElement, value string) {
	name := localName(e.Name)
	switch rel := attribute(e, "rel"); {
	case slices.Contains([]string{"media", "itunes", "image", "video"}, e.Name.Space):
		return // these describe a picture, under the same names
	case name == "link" && rel != "" && rel != "alternate", name == "guid" && attribute(e, "ispermalink") == "false":
		return
	case name == "link":
		value = cmp.Or(attribute(e, "href"), value)
	case attribute(e, "type") == "text":
		value = html.EscapeString(value)
	}
	f[name] = cmp.Or(f[name], value)
}

func (f fields) item(base *url.URL, entry string) Item {
	item := Item{
		Title:   titleText(f["title"]),
		URL:     resolve(base, cmp.Or(f["origlink"], f["link"], f["loc"])),
		Content: Text(cmp.Or(f["encoded"], f["content"])),
	}
	if id := cmp.Or(f["guid"], f["about"], f["id"]); item.URL == "" && strings.HasPrefix(id, "http") {
		item.URL = resolve(base, id)
	}
	summary := Text(cmp.Or(f["description"], f["summary"]))
	summary = entity().ReplaceAllStringFunc(summary, html.UnescapeString) // some outlets escape it once too often
	item.Summary = line(cmp.Or(summary, item.Content), maxSummary)
	for _, name := range []string{"pubdate", "published", "publication_date", "date", "issued", "updated", "modified", "lastmod"} {
		if item.Published.IsZero() && f[name] != "" {
			item.Published = ParseDate(f[name])
		}
	}
	switch {
	case item.Title != "":
	case entry == "sitemap":
		item.Title = item.URL
	case entry == "url":
		item.Title = slugTitle(item.URL)
	default: // RSS 0.92 lets a description stand alone
		item.Title = line(item.Summary, 120)
	}
	return item
}

// resolve returns an absolute web address, or "".
func resolve(base *url.URL, link string) string {
	u, err := base.Parse(strings.TrimSpace(link))
	if link == "" || err != nil || u.Host == "" || u.Scheme != "http" && u.Scheme != "https" || len(link) > 2000 {
		return ""
	}
	return u.String()
}
