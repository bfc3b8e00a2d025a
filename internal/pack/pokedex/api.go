package pokedex

import (
	"cmp"
	"context"
	"fmt"
	"net/http"
	"os"
	"path"
	"strconv"
	"strings"
	"time"

	"pinza/internal/pack"
	"pinza/internal/store"
)

const (
	patience    = 15 * time.Second
	listFresh   = 30 * 24 * time.Hour
	artworkHome = "https://raw.githubusercontent.com/PokeAPI/sprites/master/sprites/pokemon/other/official-artwork"
)

// A species is what is kept of PokeAPI's answers. Its texts are by language.
type species struct {
	Number  int               `json:"number"`
	Names   map[string]string `json:"names"`
	Entries map[string]string `json:"entries"`
	Types   []string          `json:"types"`
	Artwork string            `json:"artwork"`
	Image   string            `json:"image"` // the artwork, on this machine
}

type resource struct{ Name, URL string }

func (r resource) number() int {
	n, _ := strconv.Atoi(path.Base(r.URL))
	return n
}

func (d Dex) base() string    { return d.API.Base("https://pokeapi.co/api/v2") }
func (d Dex) artwork() string { return cmp.Or(string(d.Artwork.BaseURL), artworkHome) }

func (d Dex) get(ctx context.Context, route string, v any) error {
	if !d.API.On() {
		return pack.ErrOff
	}
	ctx, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	return pack.GetJSON(ctx, d.client, d.base()+route, v)
}

// species asks PokeAPI only for what it has never had. A missing image is no error.
func (d Dex) species(ctx context.Context, number int) (s species, err error) {
	known, err := store.Get(ctx, d.DB, []any{store.JSON{V: &s}}, `SELECT species FROM pokedex WHERE number = ?`, number)
	if _, missing := os.Stat(s.Image); err != nil || missing == nil {
		return s, err
	}
	if !known {
		if s, err = d.fetch(ctx, number); err != nil {
			return s, err
		}
	}
	s.Image = d.download(ctx, s)
	return s, d.DB.Write(func(tx *store.Tx) error {
		return tx.Exec(`INSERT OR REPLACE INTO pokedex VALUES (?, ?, ?)`, number, store.JSON{V: s}, time.Now().UnixMilli())
	})
}

func (d Dex) fetch(ctx context.Context, number int) (species, error) {
	type translated struct {
		Language resource
		Name     string
		Text     string `json:"flavor_text"`
	}
	var a struct {
		Names     []translated
		Entries   []translated `json:"flavor_text_entries"`
		Varieties []struct {
			Default bool `json:"is_default"`
			Pokemon resource
		}
	}
	s := species{Number: number, Names: map[string]string{}, Entries: map[string]string{}}
	err := d.get(ctx, fmt.Sprintf("/pokemon-species/%d/", number), &a)
	for _, each := range append(a.Names, a.Entries...) { // the newest game's entry comes last
		switch l := each.Language.Name; {
		case l != "en" && l != "es":
		case each.Text == "":
			s.Names[l] = each.Name
		default:
			s.Entries[l] = strings.Join(strings.Fields(strings.NewReplacer("\u00ad\n", "", "POKéMON", "Pokémon").Replace(each.Text)), " ")
		}
	}
	for _, v := range a.Varieties {
		if v.Default && err == nil && s.Names["en"] != "" {
			return s, d.fetchForm(ctx, v.Pokemon.number(), &s)
		}
	}
	return s, cmp.Or(err, pack.ErrGarbled)
}

// fetchForm adds what belongs to the species' usual form, such as deoxys-normal.
func (d Dex) fetchForm(ctx context.Context, form int, s *species) error {
	var a struct {
		Types   []struct{ Type resource }
		Sprites struct {
			Other map[string]struct {
				Front string `json:"front_default"`
			}
		}
	}
	if err := d.get(ctx, fmt.Sprintf("/pokemon/%d/", form), &a); err != nil || len(a.Types) == 0 {
		return cmp.Or(err, pack.ErrGarbled)
	}
	for _, t := range a.Types {
		s.Types = append(s.Types, t.Type.Name)
	}
	s.Artwork = a.Sprites.Other["official-artwork"].Front
	return nil
}

// download returns the artwork's file, or "".
func (d Dex) download(ctx context.Context, s species) string {
	ctx, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	address := strings.Replace(s.Artwork, artworkHome, d.artwork(), 1)
	r, err := pack.Get(ctx, d.client, address, nil)
	if err != nil || !strings.HasPrefix(http.DetectContentType(r.Body), "image/") {
		return ""
	}
	file, err := d.Images.SaveFile(keyOf(s.Names["en"])+".png", r.Body)
	if err != nil {
		return ""
	}
	return file.Path
}

// roster returns the number of every species by its key: PokeAPI's list, which
// grows with each game, or else the bundled one.
func (d Dex) roster(ctx context.Context) map[string]int {
	roster := map[string]int{}
	if at, _ := pack.Recall(ctx, d.DB, "pokedex", &roster); time.Since(at) > listFresh {
		var a struct{ Results []resource }
		if d.get(ctx, "/pokemon-species/?limit=100000", &a) == nil && len(a.Results) > 0 {
			for _, r := range a.Results {
				roster[keyOf(r.Name)] = r.number()
			}
			_ = pack.Note(d.DB, "pokedex", roster) // it is asked for again next time
		}
	}
	if len(roster) == 0 {
		for _, n := range names()[:bundledSpecies] {
			roster[n.key] = n.number
		}
	}
	return roster
}
