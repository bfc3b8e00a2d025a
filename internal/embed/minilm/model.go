package minilm

import (
	"context"
	"runtime"
	"slices"
	"sync"
	"syscall"

	"golang.org/x/sync/errgroup"

	"pinza/internal/embed"
	"pinza/internal/embed/minilm/kernel"
	"pinza/internal/embed/minilm/unigram"
)

const (
	// maxPasses bounds the memory of a machine with many cores, at 2 MiB for each.
	maxPasses = 16
	// leastLastWindow is how far back a last window reaches, since a scrap would mean little.
	leastLastWindow = 32
)

// A model is the network, loaded.
type model struct {
	*weights
	file      *file
	mapped    []byte
	tokenizer *unigram.Tokenizer
	kernels   kernel.Set

	// cores is taken for one pass at a time, first come first served, so a
	// query does not wait for the whole of someone else's batch.
	cores  chan struct{}
	passes sync.Pool
}

func load(path string, kernels kernel.Set) (*model, error) {
	f, err := openFile(path)
	if err != nil {
		return nil, err
	}
	m := &model{file: f, kernels: kernels, cores: make(chan struct{}, min(runtime.GOMAXPROCS(0), maxPasses))}
	if m.mapped, err = f.mapBody(); err != nil {
		_ = f.Close()
		return nil, err
	}
	body := mapping(m.mapped[headerSize:])
	m.weights = readWeights(&body)
	m.tokenizer = unigram.Open(body)
	return m, nil
}

func (m *model) close() {
	_ = syscall.Munmap(m.mapped)
	_ = m.file.Close()
}

// windows splits a text into what the network can read at once.
func (m *model) windows(text string) (windows [][]int32) {
	ids := m.tokenizer.Encode(text)
	for from := 0; from < len(ids) || windows == nil; from += maxTokens - 2 {
		to := min(len(ids), from+maxTokens-2)
		inner := ids[max(0, min(from, to-leastLastWindow)):to]
		windows = append(windows, slices.Concat([]int32{unigram.Start}, inner, []int32{unigram.End}))
	}
	return windows
}

func (m *model) embed(ctx context.Context, texts []string) ([]embed.Embedding, error) {
	split := make([][][]int32, len(texts))
	for i, text := range texts {
		split[i] = m.windows(text)
	}
	vectors, err := m.runAll(ctx, slices.Concat(split...))
	if err != nil {
		return nil, err
	}
	embeddings := make([]embed.Embedding, len(texts))
	for i, windows := range split {
		var sizes []int
		for _, ids := range windows {
			sizes = append(sizes, len(ids))
		}
		n := len(windows)
		embeddings[i], vectors = embed.Join(vectors[:n:n], sizes), vectors[n:]
	}
	return embeddings, nil
}

// runAll deals windows out to the cores, as many at a time as fill a pass.
func (m *model) runAll(ctx context.Context, windows [][]int32) ([]embed.Vector, error) {
	vectors := make([]embed.Vector, len(windows))
	group, running := errgroup.WithContext(ctx)
	for next := 0; next < len(windows) && running.Err() == nil; {
		from := next
		for tokens := 0; next < len(windows) && tokens+len(windows[next]) <= maxTokens; next++ {
			tokens += len(windows[next])
		}
		share := windows[from:next]
		m.cores <- struct{}{}
		group.Go(func() error {
			defer func() { <-m.cores }()
			p, _ := m.passes.Get().(*pass)
			if p == nil {
				p = &pass{Set: m.kernels}
			}
			defer m.passes.Put(p)
			return p.run(m, share, vectors[from:])
		})
	}
	if err := group.Wait(); err != nil {
		return nil, err
	}
	return vectors, context.Cause(ctx)
}
