package router

import (
	"context"
	"errors"
	"fmt"
	"hash/crc32"
	"log/slog"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"pinza/internal/embed"
	"pinza/internal/skill"
	"pinza/internal/store"
)

// precomputed gives each text a random vector as long as the built-in encoder's,
// and after the first time only looks it up.
type precomputed struct{ vectors sync.Map }

func (*precomputed) ID() string                  { return "precomputed" }
func (*precomputed) Check(context.Context) error { return nil }

func (p *precomputed) Embed(_ context.Context, texts []string) (embeddings []embed.Embedding, _ error) {
	for _, text := range texts {
		v, known := p.vectors.Load(text)
		if !known {
			random, x := rand.New(rand.NewPCG(uint64(crc32.ChecksumIEEE([]byte(text))), 0)), make([]float32, 384)
			for i := range x {
				x[i] = float32(random.NormFloat64())
			}
			v, _ = p.vectors.LoadOrStore(text, embed.Unit(x))
		}
		embeddings = append(embeddings, embed.Embedding{Vector: v.(embed.Vector)})
	}
	return embeddings, nil
}

// babble returns n made-up words, some far commoner than others, as real ones are.
func babble(random *rand.Rand, n int) string {
	const consonants, vowels = "bcdfglmnprst", "aeiou"
	zipf, words := rand.NewZipf(random, 1.1, 20, 5000), make([]string, n)
	for i := range words {
		for id := zipf.Uint64()*37 + 3600; id > 0; id /= 60 {
			words[i] += string(consonants[id%12]) + string(vowels[id/12%5])
		}
	}
	return strings.Join(words, " ")
}

// generated returns skills that each have a description, a NOT-for clause,
// two examples and a command with a trigger.
func generated(b *testing.B, random *rand.Rand, count int) *skill.Catalog {
	const manifest = "---\ndescription: \"%s. NOT for: %s.\"\nmetadata: {pinza: {examples: [%s, %s], commands: {go: {run: [echo], triggers: [%s]}}}}\n---\n"
	root := b.TempDir()
	for i := range count {
		folder := filepath.Join(root, fmt.Sprint(babble(random, 1), "-", i))
		content := fmt.Appendf(nil, manifest, babble(random, 25), babble(random, 3), babble(random, 6), babble(random, 6), babble(random, 2))
		if err := errors.Join(os.Mkdir(folder, 0o700), os.WriteFile(filepath.Join(folder, "SKILL.md"), content, 0o600)); err != nil {
			b.Fatal(err)
		}
	}
	catalog := (&skill.Library{Roots: []skill.Root{{Dir: root}}, Config: &skill.Config{}}).Catalog()
	if len(catalog.InUse) != count {
		b.Fatalf("%d of %d skills are in use", len(catalog.InUse), count)
	}
	return catalog
}

func routerWith(b *testing.B, encoder embed.Encoder) *Router {
	log := slog.New(slog.DiscardHandler)
	db, err := store.Open(b.Context(), filepath.Join(b.TempDir(), "db"), log)
	if err != nil {
		b.Fatal(err)
	}
	index := &embed.Index{DB: db, Log: log, Encoder: func() embed.Encoder { return encoder }}
	b.Cleanup(func() { index.Close(); db.Close() })
	return &Router{Vectors: func() *embed.Index { return index }, Collection: "skills"}
}

// BenchmarkRoute times a message of 12 subject words, once the index is built.
func BenchmarkRoute(b *testing.B) {
	for _, count := range []int{400, 4000} {
		random := rand.New(rand.NewPCG(1, 2))
		catalog, messages := generated(b, random, count), make([]string, 32)
		for i := range messages {
			messages[i] = "Could you find " + babble(random, 12) + " for me?"
		}
		for _, by := range []string{ByKeywords, ByMeaning} {
			b.Run(fmt.Sprint(by, "/", count), func(b *testing.B) {
				r := routerWith(b, map[string]embed.Encoder{ByKeywords: embed.Absent{Why: embed.ErrOff}, ByMeaning: &precomputed{}}[by])
				route := func(i int) {
					req := Request{Text: messages[i%len(messages)], Catalog: catalog, Patience: time.Minute}
					if got := r.Route(b.Context(), req); got.By != by || len(got.Skills) == 0 {
						b.Fatalf("%+v", got)
					}
				}
				for i := range messages {
					route(i)
				}
				b.ReportAllocs()
				for i := 0; b.Loop(); i++ {
					route(i)
				}
			})
		}
	}
}
