// Package pokedex shows a Pokémon, from PokeAPI and with no model.
package pokedex

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"math/rand/v2"
	"net/http"
	"slices"
	"strconv"
	"strings"

	"pinza/internal/config"
	"pinza/internal/export"
	"pinza/internal/fetch"
	"pinza/internal/lang"
	"pinza/internal/media"
	"pinza/internal/pack"
	"pinza/internal/store"
	"pinza/internal/text"
)

// Services are its entries of `services`.
type Services struct {
	API     pack.Service `key:"pokeapi"`
	Artwork struct {
		BaseURL config.URL `key:"baseUrl"`
	} `key:"artwork"`
}

// A Dex looks Pokémon up.
type Dex struct {
	Services
	DB     *store.DB
	Images media.Folder
	Locks  *pack.Locks
	Policy fetch.Policy // for the artwork, whose address the API chooses

	client *http.Client
}

// A Card is a Pokémon in the reader's language.
type Card struct {
	Number int      `json:"number"`
	Name   string   `json:"name"`
	Types  []string `json:"types"`
	Entry  string   `json:"entry"`
	Image  string   `json:"image"` // a file; empty if it could not be had
}

// Commands returns `pinza pokemon …`.
func (d Dex) Commands() pack.Set {
	run := func(do func(Dex, context.Context, *pack.Call) (species, error)) func(context.Context, *pack.Call) (pack.Result, error) {
		return func(ctx context.Context, call *pack.Call) (pack.Result, error) {
			d := d // each call has a client of its own
			d.client = fetch.NewClient(d.Policy.Allowing(d.base(), d.artwork()))
			defer d.client.CloseIdleConnections()
			s, err := do(d, ctx, call)
			return show(call, s), err
		}
	}
	return pack.Set{
		{Name: "pokemon random", Help: "Show a Pokémon that this chat has not had yet", Access: pack.Anyone, Run: run(Dex.random)},
		{Name: "pokemon get", Args: "NAME-OR-NUMBER...", Help: "Show a Pokémon", Access: pack.Anyone, Run: run(Dex.named)},
	}
}

var (
	unknown     = lang.Phrase{EN: "There is no Pokémon “%s”.", ES: "No existe el Pokémon «%s»."}
	didYouMean  = lang.Phrase{EN: "There is no Pokémon “%s”. Did you mean %s?", ES: "No existe el Pokémon «%s». ¿Quisiste decir %s?"}
	unavailable = lang.Phrase{EN: "PokeAPI failed (%s), and I have nothing stored to show.", ES: "PokeAPI falló (%s), y no tengo nada guardado que mostrar."}
	noImage     = lang.Phrase{EN: "(The artwork could not be fetched.)", ES: "(No se pudo obtener la ilustración.)"}
)

func (d Dex) named(ctx context.Context, call *pack.Call) (species, error) {
	asked := text.Line(call.Arg(0), 60)
	number, err := strconv.Atoi(strings.TrimPrefix(asked, "#"))
	if err != nil {
		if number = numberOf(asked); number == 0 {
			number = d.roster(ctx)[keyOf(asked)]
		}
	}
	if number <= 0 {
		if like := suggest(asked); like != nil {
			return species{}, didYouMean.Err(pack.Plain(asked), strings.Join(like, ", "))
		}
		return species{}, unknown.Err(pack.Plain(asked))
	}
	s, err := d.species(ctx, number)
	if number > bundledSpecies && pack.Status(err) == http.StatusNotFound {
		return s, unknown.Err(pack.Plain(asked))
	}
	if err != nil {
		return s, unavailable.Err(pack.FaultOf(err).In(call.Language))
	}
	return s, nil
}

// random draws without replacement. A draw counts only once it can be shown.
func (d Dex) random(ctx context.Context, call *pack.Call) (species, error) {
	chat := call.Chat.Channel + ":" + call.Chat.Chat
	release, err := d.Locks.Hold(ctx, "pokemon "+chat)
	if err != nil {
		return species{}, err
	}
	defer release()
	seen, err := d.numbers(ctx, `SELECT number FROM pokedex_seen WHERE chat = ? ORDER BY 1`, chat)
	if err != nil {
		return species{}, err
	}
	all := slices.Collect(maps.Values(d.roster(ctx)))
	if draw(all, seen) == 0 {
		seen = nil
	}
	s, failure := d.species(ctx, draw(all, seen))
	if failure != nil {
		stored, _ := d.numbers(ctx, `SELECT number FROM pokedex`)
		number := draw(stored, seen)
		if number == 0 {
			return s, unavailable.Err(pack.FaultOf(failure).In(call.Language))
		}
		if s, err = d.species(ctx, number); err != nil {
			return s, err
		}
	}
	return s, d.DB.Write(func(tx *store.Tx) error {
		if len(seen) == 0 { // a new round
			if err := tx.Exec(`DELETE FROM pokedex_seen WHERE chat = ?`, chat); err != nil {
				return err
			}
		}
		return tx.Exec(`INSERT INTO pokedex_seen VALUES (?, ?)`, chat, s.Number)
	})
}

func (d Dex) numbers(ctx context.Context, query string, args ...any) ([]int, error) {
	return store.All(ctx, d.DB, func(row store.Row, n *int) error { return row.Scan(n) }, query, args...)
}

// draw returns a number that is not among the sorted seen ones, or 0.
func draw(numbers, seen []int) int {
	open := slices.DeleteFunc(slices.Clone(numbers), func(n int) bool { _, found := slices.BinarySearch(seen, n); return found })
	if len(open) == 0 {
		return 0
	}
	return open[rand.IntN(len(open))]
}

func show(call *pack.Call, s species) pack.Result {
	l := string(call.Language)
	c := Card{Number: s.Number, Name: cmp.Or(s.Names[l], s.Names["en"]), Entry: cmp.Or(s.Entries[l], s.Entries["en"]), Image: s.Image}
	for _, t := range s.Types {
		if name := spanishTypes[t]; call.Language == lang.Spanish && name != "" {
			t = name
		}
		c.Types = append(c.Types, pack.Title(t))
	}
	types := strings.Join(c.Types, " / ")
	result := pack.Result{Data: c, Text: fmt.Sprintf("**#%03d %s**\n%s\n\n%s", c.Number, pack.Plain(c.Name), pack.Plain(types), pack.Plain(c.Entry))}
	if c.Image == "" {
		result.Text += "\n" + call.Say(noImage)
	} else {
		result.Files = []string{c.Image}
	}
	return result
}

// Exported returns the species that have been shown, as they go to Postgres.
func Exported() []export.Table {
	return []export.Table{{Name: "pokedex", Columns: []export.Column{
		{Name: "number", Type: export.Integer, Key: true},
		{Name: "name", Type: export.Text, From: "species ->> '$.names.en'"},
		{Name: "types", Type: export.JSON, From: "species -> 'types'"},
		{Name: "entries", Type: export.JSON, From: "species -> 'entries'"},
		{Name: "fetched_at", Type: export.Time},
	}}}
}
