package remote

import (
	"context"
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"

	"pinza/internal/model"
	"pinza/internal/text"
)

type server func(inputs []string) ([][]float32, error)

func (s server) vectors(_ context.Context, inputs []string) ([][]float32, error) { return s(inputs) }
func (server) check(context.Context) error                                       { return nil }

func TestEveryCharacterReachesAServerWithAShortWindow(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 2))
	for range 200 {
		var sent, read strings.Builder
		for range 1 + r.IntN(1500) {
			sent.WriteString([]string{"word ", "上海", "ñ", "\n", "😀", "aaaaaaaaaa"}[r.IntN(6)])
		}
		limit, accepted := leastHalved+r.IntN(2000), 0
		e := &encoder{"s/m", server(func(inputs []string) (vectors [][]float32, _ error) {
			for _, input := range inputs {
				if vectors = append(vectors, []float32{1}); text.Len(input) > limit {
					return nil, &model.Error{Kind: model.Overflow}
				}
			}
			read.WriteString(strings.Join(inputs, ""))
			accepted += len(inputs)
			return vectors, nil
		})}
		got, err := e.Embed(t.Context(), []string{sent.String()})
		if err != nil || read.String() != sent.String() || max(1, len(got[0].Windows)) != accepted {
			t.Fatalf("with a limit of %d, %d of %d bytes were read: %v", limit, read.Len(), sent.Len(), err)
		}
	}
}

func TestAWrongAnswerIsAnError(t *testing.T) {
	for want, s := range map[string]server{
		"1 vectors for 2":  func([]string) ([][]float32, error) { return [][]float32{{1}}, nil },
		"differ in length": func([]string) ([][]float32, error) { return [][]float32{{1}, {1, 2}}, nil },
		"empty":            func([]string) ([][]float32, error) { return [][]float32{{}, {}}, nil },
		"overflow":         func([]string) ([][]float32, error) { return nil, &model.Error{Kind: model.Overflow} },
	} {
		_, err := (&encoder{"s/m", s}).Embed(t.Context(), []string{strings.Repeat("a", 100), "b"})
		if !strings.Contains(fmt.Sprint(err), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}
