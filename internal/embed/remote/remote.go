// Package remote embeds on a model provider's server: Ollama, or any that has
// OpenAI's /embeddings.
package remote

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"pinza/internal/embed"
	"pinza/internal/model"
	"pinza/internal/text"
)

const (
	// windowTokens fits the 512 that most models read. A window that a server
	// finds too long is halved, down to leastHalved characters.
	windowTokens = 480
	leastHalved  = 16
	// batchSize is the most that Hugging Face's server takes by default.
	batchSize = 32
)

// A protocol is how one kind of server is asked.
type protocol interface {
	vectors(ctx context.Context, inputs []string) ([][]float32, error)
	check(ctx context.Context) error
}

type encoder struct {
	id     string
	server protocol
}

// New returns the encoder that is a model at an endpoint.
func New(endpoint model.Endpoint, name string) embed.Encoder {
	e := &encoder{endpoint.Name + "/" + name, openAI{endpoint, name}}
	if endpoint.Config.API == "ollama" {
		e.server = ollama{endpoint, name}
	}
	return e
}

func (e *encoder) ID() string { return e.id }

func (e *encoder) Check(ctx context.Context) error { return e.named(e.server.check(ctx)) }

func (e *encoder) named(err error) error {
	if err != nil {
		return fmt.Errorf("%s: %w", e.id, err)
	}
	return nil
}

// A window is a part of one of the texts.
type window struct {
	of     int
	text   string
	vector embed.Vector
}

func (e *encoder) Embed(ctx context.Context, texts []string) ([]embed.Embedding, error) {
	if err := embed.CheckSize(texts...); err != nil {
		return nil, err
	}
	var windows []window
	for i, s := range texts {
		windows = append(windows, split(i, s, windowTokens)...)
	}
	vectors := make([][]embed.Vector, len(texts))
	sizes := make([][]int, len(texts))
	dimensions := 0
	for batch := range slices.Chunk(windows, batchSize) {
		done, err := e.fill(ctx, batch)
		if err != nil {
			return nil, e.named(err)
		}
		for _, w := range done {
			if dimensions = cmp.Or(dimensions, len(w.vector)); len(w.vector) != dimensions || dimensions == 0 {
				return nil, e.named(errors.New("the server sent vectors that are empty or differ in length"))
			}
			vectors[w.of] = append(vectors[w.of], w.vector)
			sizes[w.of] = append(sizes[w.of], text.Tokens(w.text))
		}
	}
	embeddings := make([]embed.Embedding, len(texts))
	for i := range embeddings {
		embeddings[i] = embed.Join(vectors[i], sizes[i])
	}
	return embeddings, nil
}

// split cuts s into windows, after a space where there is one near the limit.
func split(of int, s string, tokens int) (windows []window) {
	for s = cmp.Or(s, " "); s != ""; { // servers refuse the empty string
		head := text.HeadTokens(s, tokens)
		if head != s && text.HeadTokens(s, tokens*3/2) == s { // a scrap at the end would mean little
			head = text.HeadTokens(s, text.Tokens(s)/2+1)
		}
		if space := strings.LastIndexAny(head, " \n"); len(head) < len(s) && space > len(head)*3/4 {
			head = head[:space+1]
		}
		windows, s = append(windows, window{of: of, text: head}), s[len(head):]
	}
	return windows
}

// fill returns the windows with their vectors, or smaller ones if it must.
func (e *encoder) fill(ctx context.Context, windows []window) ([]window, error) {
	inputs := make([]string, len(windows))
	for i, w := range windows {
		inputs[i] = w.text
	}
	vectors, err := e.server.vectors(ctx, inputs)
	switch {
	case tooLong(err) && len(windows) > 1:
		return e.fillHalves(ctx, windows)
	case tooLong(err) && text.Len(inputs[0]) >= leastHalved:
		return e.fillHalves(ctx, split(windows[0].of, inputs[0], text.Tokens(inputs[0])*3/4))
	case err != nil:
		return nil, err
	case len(vectors) != len(inputs):
		return nil, fmt.Errorf("the server sent %d vectors for %d texts", len(vectors), len(inputs))
	}
	for i, v := range vectors {
		windows[i].vector = embed.Unit(v)
	}
	return windows, nil
}

func (e *encoder) fillHalves(ctx context.Context, windows []window) ([]window, error) {
	first, err := e.fill(ctx, windows[:len(windows)/2])
	if err != nil {
		return nil, err
	}
	second, err := e.fill(ctx, windows[len(windows)/2:])
	return slices.Concat(first, second), err
}

func tooLong(err error) bool {
	e, _ := errors.AsType[*model.Error](err)
	// llama.cpp's server has its own words for it, under status 500.
	return e != nil && (e.Kind == model.Overflow || strings.Contains(e.Detail, "too large to process"))
}
