package news

import (
	"cmp"
	_ "embed"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/andybalholm/cascadia"

	"pinza/internal/browser"
	"pinza/internal/config"
	"pinza/internal/json5"
	"pinza/internal/lang"
	"pinza/internal/skill"
	"pinza/internal/text"
)

//go:embed editions.json5
var bundledEditions string

// Config is the `news` block.
type Config struct {
	Editions      map[string]Edition `key:"editions"`
	RetentionDays int                `key:"retentionDays" min:"1" max:"36500"` // 0: 30
	Timeout       config.Seconds     `key:"timeoutSeconds" min:"1"`            // of one source; 0: 40
}

// An Edition is a set of outlets that are read together. One with a bundled
// edition's name changes only what it sets.
type Edition struct {
	Title       string            `key:"title"`
	Titles      map[string]string `key:"titles"`   // by the reader's language, where it has no title
	Language    string            `key:"language"` // empty: the reader's
	Model       string            `key:"model"`
	Cache       skill.Window      `key:"cache"`                             // 0: 2h
	Profile     string            `key:"profile"`                           // the browser's; empty: news
	MaxAgeHours int               `key:"maxAgeHours" min:"1" max:"1000000"` // 0: 36
	Sources     []Source          `key:"sources"`
	// Mend changes, adds or drops single sources, by name.
	Mend map[string]Mend `key:"mend"`

	name string
}

// A Source is an outlet.
type Source struct {
	Name string `key:"name"`
	Mend
}

// Mend is all that is said of a source but its name. Its routes are tried in this order.
type Mend struct {
	Perspective string  `key:"perspective"`
	Feed        Address `key:"feed"`
	Sitemap     Address `key:"sitemap"`
	Page        Address `key:"page"`
	Selector    string  `key:"selector"` // of the page's headlines; it adds to what is found without it
	Enabled     *bool   `key:"enabled"`
}

// An Address is a web address. Unlike a config.URL, it keeps its closing slash.
type Address string

// UnmarshalText checks the address.
func (a *Address) UnmarshalText(data []byte) error {
	*a = Address(data)
	return new(config.URL).UnmarshalText(data)
}

// Validate implements config.Validator.
func (m Mend) Validate() error {
	if _, err := cascadia.ParseGroup(cmp.Or(m.Selector, "a")); err != nil {
		return fmt.Errorf("selector: %w", err)
	}
	return nil
}

// Validate implements config.Validator.
func (s Source) Validate() error {
	if strings.TrimSpace(s.Name) == "" || s.routes() == nil {
		return errors.New("a source needs a name, and a feed, a sitemap or a page")
	}
	return s.Mend.Validate()
}

// Validate implements config.Validator.
func (e Edition) Validate() error {
	seen := map[string]bool{}
	for _, s := range e.Sources {
		if seen[s.Name] {
			return fmt.Errorf("two sources are named %q", s.Name)
		}
		seen[s.Name] = true
	}
	return browser.CheckName(cmp.Or(e.Profile, "news"))
}

// A route is one way to a source's headlines.
type route struct{ kind, address string }

func (m Mend) routes() (routes []route) {
	for _, r := range []route{{"feed", string(m.Feed)}, {"sitemap", string(m.Sitemap)}, {"page", string(m.Page)}} {
		if r.address != "" {
			routes = append(routes, r)
		}
	}
	return routes
}

var noEdition = lang.Phrase{EN: "There is no news edition %q with sources. There are: %s.", ES: "No hay una edición de noticias %q con fuentes. Hay: %s.", ZH: "没有带来源的新闻版本 %q。现有：%s。"}

// edition returns the owner's settings over the bundled ones, with every default filled in.
func (c Config) edition(name string) (Edition, error) {
	var bundled map[string]Edition
	root, err := json5.Parse("editions.json5", bundledEditions)
	if err == nil {
		err = new(config.Document).Decode(root, "", &bundled)
	}
	if err != nil {
		return Edition{}, err
	}
	if _, exact := c.Editions[name]; !exact && bundled[text.Fold(name)].Sources != nil {
		name = text.Fold(name) // México
	}
	own, base := c.Editions[name], bundled[name]
	e := Edition{
		name: name, Title: cmp.Or(own.Title, base.Title), Titles: base.Titles, Language: cmp.Or(own.Language, base.Language), Model: own.Model,
		Cache: cmp.Or(own.Cache, base.Cache, skill.Window(2*time.Hour)), Profile: cmp.Or(own.Profile, base.Profile, "news"),
		MaxAgeHours: cmp.Or(own.MaxAgeHours, base.MaxAgeHours, 36), Sources: base.Sources,
	}
	if own.Titles != nil {
		e.Title, e.Titles = own.Title, own.Titles
	}
	if own.Sources != nil {
		e.Sources = slices.Clone(own.Sources)
	}
	e.mend(own.Mend)
	if len(e.Sources) == 0 {
		maps.Copy(bundled, c.Editions)
		return e, noEdition.Err(name, strings.Join(slices.Sorted(maps.Keys(bundled)), ", "))
	}
	return e, nil
}

func (e *Edition) mend(changes map[string]Mend) {
	for _, name := range slices.Sorted(maps.Keys(changes)) {
		i := slices.IndexFunc(e.Sources, func(s Source) bool { return text.Fold(s.Name) == text.Fold(name) })
		if i < 0 {
			i, e.Sources = len(e.Sources), append(e.Sources, Source{Name: name})
		}
		m, s := changes[name], &e.Sources[i]
		s.Mend = Mend{cmp.Or(m.Perspective, s.Perspective), cmp.Or(m.Feed, s.Feed), cmp.Or(m.Sitemap, s.Sitemap),
			cmp.Or(m.Page, s.Page), cmp.Or(m.Selector, s.Selector), cmp.Or(m.Enabled, s.Enabled)}
	}
	e.Sources = slices.DeleteFunc(e.Sources, func(s Source) bool { return s.routes() == nil || s.Enabled != nil && !*s.Enabled })
}

// addresses returns all that the owner wrote, always in one order. These may be
// private; what a feed or a page leads to may not.
func (c Config) addresses() (all []string) {
	for _, e := range c.Editions {
		mends := slices.Collect(maps.Values(e.Mend))
		for _, s := range e.Sources {
			mends = append(mends, s.Mend)
		}
		for _, m := range mends {
			for _, r := range m.routes() {
				all = append(all, r.address)
			}
		}
	}
	slices.Sort(all)
	return all
}
