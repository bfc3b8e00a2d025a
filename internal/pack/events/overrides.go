package events

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"net/url"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"pinza/internal/disk"
	"pinza/internal/json5"
	"pinza/internal/lang"
	"pinza/internal/pack"
	"pinza/internal/text"
)

const (
	maxOverridesBytes = 4 << 20
	maxUndo           = 10
)

// An override is a shop's map link as a person gave it. In the file, a link
// alone will do.
type override struct {
	MapURL   string     `json:"mapUrl"`
	VenueID  string     `json:"venueId,omitempty"`
	By       string     `json:"by,omitempty"`
	At       string     `json:"at,omitempty"`
	Previous []override `json:"previous,omitempty"` // the latest first

	name string
}

// An overridesFile is edited in place, since people edit it too.
type overridesFile struct {
	source   string
	encoding text.Encoding
	entries  []override
}

func (j *job) readOverrides() (f overridesFile, err error) {
	data, err := disk.Read(j.Overrides, maxOverridesBytes)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return f, err
	}
	f.source, f.encoding = text.Decode(data)
	if strings.TrimSpace(f.source) == "" {
		f.source = "{\n}\n"
	}
	root, err := json5.Parse(filepath.Base(j.Overrides), f.source)
	if err != nil || root == nil {
		return f, err
	}
	if root.Kind != json5.Object {
		return f, root.Errorf("expected an object that maps each shop's name to its link")
	}
	for _, m := range root.Members {
		o := override{name: m.Key, MapURL: m.Value.Scalar()}
		if raw, _ := m.Value.MarshalJSON(); m.Value.Kind == json5.Object {
			_ = json.Unmarshal(raw, &o) // the link is checked next, and the rest is optional
		}
		if o.MapURL = strings.TrimSpace(o.MapURL); webAddress(o.MapURL) == nil {
			err = cmp.Or[error](err, m.Value.Errorf("%s: its mapUrl is not an http or https address", m.Key))
			continue // the other shops keep their links
		}
		f.entries = append(f.entries, o)
	}
	return f, err
}

// byShop returns the entries by the id of their shop.
func (f overridesFile) byShop(shops []Event) map[string]override {
	overrides := map[string]override{}
	for _, o := range f.entries {
		if o.VenueID != "" {
			overrides[o.VenueID] = o
		} else if found := matching(shops, o.name); len(found) == 1 {
			overrides[found[0].VenueID] = o
		}
	}
	return overrides
}

// set replaces an entry or, if it is nil, removes it.
func (j *job) set(f overridesFile, name string, o *override) (err error) {
	strict := json.Valid([]byte(f.source))
	if o == nil {
		f.source, err = json5.Unset(j.Overrides, f.source, []string{name})
	} else {
		var literal strings.Builder
		encoder := json.NewEncoder(&literal)
		encoder.SetEscapeHTML(false)
		_ = encoder.Encode(o)
		f.source, err = json5.Set(j.Overrides, f.source, []string{name}, strings.TrimSpace(literal.String()))
	}
	if err == nil && strict && !json.Valid([]byte(f.source)) {
		f.source, err = asJSON(f.source)
	}
	if err != nil {
		return err
	}
	return disk.Write(j.Overrides, f.encoding.Encode(f.source), 0o600)
}

// asJSON quotes a key or drops a comma that an edit left, so that other programs can read the file.
func asJSON(source string) (string, error) {
	root, err := json5.Parse("", source)
	if err != nil {
		return "", err
	}
	indented, err := json.MarshalIndent(root, "", "  ")
	return string(indented) + "\n", err
}

var (
	brokenFile = lang.Phrase{EN: "⚠️ The corrected map links cannot be read: %s", ES: "⚠️ No se pueden leer los mapas corregidos: %s"}
	ambiguous  = lang.Phrase{EN: "⚠️ The corrected map of “%s” is not used, as several shops have that name.", ES: "⚠️ No se usa el mapa corregido de «%s»: varias tiendas se llaman así."}
	notALink   = lang.Phrase{EN: "Send me the link to the right map, starting with https://.", ES: "Mándame el enlace del mapa correcto, empezando por https://."}
	notAMap    = lang.Phrase{EN: "That is not a link of Google Maps, Apple Maps, Waze or OpenStreetMap.", ES: "Ese no es un enlace de Google Maps, Apple Maps, Waze ni OpenStreetMap."}
	fixed      = lang.Phrase{EN: "Corrected the map of **%s**: %s", ES: "Corregí el mapa de **%s**: %s"}
	fixedAhead = lang.Phrase{EN: "No shop of that name is listed now; the link will hold once one is.", ES: "Ahora no aparece una tienda con ese nombre; el enlace valdrá cuando aparezca."}
	undone     = lang.Phrase{EN: "Took back the last correction of **%s**.", ES: "Deshice la última corrección de **%s**."}
	noFix      = lang.Phrase{EN: "The map of “%s” has no correction to take back.", ES: "El mapa de «%s» no tiene ninguna corrección que deshacer."}
)

// correct lays the people's links over the sources'. A broken file is a warning.
func (j *job) correct(ctx context.Context, events []Event, warnings []string) (_ []string, err error) {
	f, broken := j.readOverrides()
	if broken != nil {
		warnings = append(warnings, j.Say(brokenFile, pack.Plain(strings.ReplaceAll(broken.Error(), filepath.Dir(j.Overrides), ""))))
	}
	var shops []Event
	if slices.ContainsFunc(f.entries, func(o override) bool { return o.VenueID == "" }) {
		shops, err = j.shops(ctx)
	}
	for _, o := range f.entries {
		if o.VenueID == "" && len(matching(shops, o.name)) > 1 {
			warnings = append(warnings, j.Say(ambiguous, pack.Plain(o.name)))
		}
	}
	overrides := f.byShop(shops)
	for i, e := range events {
		events[i].MapURL = cmp.Or(overrides[e.VenueID].MapURL, e.MapURL)
	}
	return warnings, err
}

func webAddress(s string) *url.URL {
	u, err := url.Parse(s)
	if err != nil || u.Host == "" || u.Scheme != "http" && u.Scheme != "https" || len(s) > 1500 {
		return nil
	}
	return u
}

// mapSites are how the links of the known maps start. The double slash is the site's root alone.
var mapSites = []string{
	"maps.app.goo.gl/", "goo.gl/maps/", "google.com/maps/", "google.com.mx/maps/", "google.es/maps/", "maps.google.com/maps/", "maps.google.com//",
	"maps.apple.com/", "maps.apple/", "waze.com/", "ul.waze.com/", "openstreetmap.org/", "osm.org/",
}

// isMap keeps a member of a group from sending all the others anywhere.
func isMap(u *url.URL) bool {
	place := strings.TrimPrefix(u.Host, "www.") + path.Clean("/"+u.Path) + "/"
	return slices.ContainsFunc(mapSites, func(start string) bool { return strings.HasPrefix(place, start) })
}

// change edits the entry of the shop that the first argument names.
func (j *job) change(ctx context.Context, edit func(shop Event, old override) (*override, string, error)) (pack.Result, error) {
	_, _ = j.current(ctx) // a link can be corrected while the sources are down
	release, err := j.Locks.Hold(ctx, "events overrides")
	if err != nil {
		return pack.Result{}, err
	}
	defer release()
	f, broken := j.readOverrides()
	shops, err := j.shops(ctx)
	found, shop := matching(shops, j.Arg(0)), Event{Venue: text.Line(j.Arg(0), 100)}
	switch {
	case err != nil || broken != nil:
		return pack.Result{}, cmp.Or(err, broken)
	case len(found) > 1:
		result := j.which(found)
		result.Failed = true
		return result, nil
	case len(found) == 1:
		shop = found[0]
	case !j.Caller.Owner || shop.Venue == "":
		return pack.Result{}, noShop.Err(pack.Plain(shop.Venue))
	}
	old := f.entryFor(shop, shops)
	next, said, err := edit(shop, old)
	if err != nil {
		return pack.Result{}, err
	}
	return pack.Result{Text: said, Data: map[string]any{"venue": shop.Venue, "override": next}}, j.set(f, old.name, next)
}

// entryFor returns a shop's entry or, if it has none, an empty one with a name that is free.
func (f overridesFile) entryFor(shop Event, shops []Event) override {
	if o, known := f.byShop(shops)[shop.VenueID]; known {
		return o
	}
	i := slices.IndexFunc(f.entries, func(o override) bool { return text.Fold(o.name) == text.Fold(shop.Venue) })
	switch {
	case i < 0:
		return override{name: shop.Venue}
	case shop.VenueID == "": // it is not listed now
		return f.entries[i]
	}
	return override{name: shop.Venue + " " + shop.VenueID} // another branch has the name
}

func (j *job) fix(ctx context.Context) (pack.Result, error) {
	link := strings.TrimSpace(j.Arg(1))
	if u := webAddress(link); u == nil {
		return pack.Result{}, notALink.Err()
	} else if !j.Private && !isMap(u) {
		return pack.Result{}, notAMap.Err()
	}
	return j.change(ctx, func(shop Event, old override) (*override, string, error) {
		by := strings.TrimSpace(fmt.Sprintf("%s (%s:%s)", text.Line(j.Caller.Name, 64), j.Chat.Channel, j.Caller.ID))
		next := &override{MapURL: link, VenueID: shop.VenueID, By: by, At: j.Now.Format(time.RFC3339), Previous: old.Previous}
		if old.MapURL != "" && old.MapURL != link {
			old.Previous = nil
			next.Previous = append([]override{old}, next.Previous[:min(len(next.Previous), maxUndo)]...)
		}
		said := j.Say(fixed, pack.Plain(shop.Venue), pack.Link(j.Say(mapLabel), link))
		if shop.VenueID == "" {
			said += "\n" + j.Say(fixedAhead)
		}
		return next, said, nil
	})
}

func (j *job) undo(ctx context.Context) (pack.Result, error) {
	return j.change(ctx, func(shop Event, old override) (before *override, said string, err error) {
		if old.MapURL == "" {
			return nil, "", noFix.Err(pack.Plain(shop.Venue))
		}
		if len(old.Previous) > 0 {
			before = &old.Previous[0]
			before.Previous = old.Previous[1:]
		}
		return before, j.Say(undone, pack.Plain(shop.Venue)), nil
	})
}
