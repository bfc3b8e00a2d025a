package gateway

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"time"

	"pinza/internal/control"
	"pinza/internal/memory"
)

// What the owner can ask of an agent's memory.
const (
	MemoryAdd     control.Op[OfAgent[memory.Item], memory.Item]        = "memory.add"
	MemorySearch  control.Op[OfAgent[MemoryQuery], []MemoryResults]    = "memory.search"
	MemoryList    control.Op[OfAgent[memory.Filter], memory.Page]      = "memory.list"
	MemoryShow    control.Op[OfAgent[string], memory.Record]           = "memory.show"
	MemoryGraph   control.Op[OfAgent[GraphQuery], MemoryEdges]         = "memory.graph"
	MemoryCorrect control.Op[OfAgent[memory.Correction], memory.Item]  = "memory.correct"
	MemoryPromote control.Op[OfAgent[string], memory.Item]             = "memory.promote"
	MemoryForget  control.Op[OfAgent[string], memory.Forgotten]        = "memory.forget"
	MemoryDecay   control.Op[OfAgent[string], map[memory.Fidelity]int] = "memory.decay" // as of a time; empty: now
	MemoryExtract control.Op[OfAgent[struct{}], int]                   = "memory.extract"
	MemoryIndex   control.Op[OfAgent[bool], struct{}]                  = "memory.index" // true: afresh
	MemoryImport  control.Op[OfAgent[memory.Import], memory.Imported]  = "memory.import"
	MemoryExport  control.Op[OfAgent[uint32], memory.Export]           = "memory.export"
	MemoryStats   control.Op[OfAgent[struct{}], memory.Stats]          = "memory.stats"
)

// OfAgent is a request to one agent's memory. The empty name is the default agent.
type OfAgent[In any] struct {
	Agent string
	Args  In
}

// A MemoryQuery is some searches with the same options.
type MemoryQuery struct {
	Texts []string
	Scope string // empty: the owner's; "all": everybody's
	Layer memory.Layer
	Limit int
	Peek  bool // change nothing
}

// MemoryResults are those of one search.
type MemoryResults struct {
	Results []memory.Result `json:"results"`
}

// A GraphQuery asks for the neighbourhood of an entity.
type GraphQuery struct {
	Entity, Scope string
	Hops, Limit   int
}

// MemoryEdges are a part of the graph.
type MemoryEdges struct {
	Edges []memory.Edge `json:"edges"`
}

// embedPatience is how long a command waits for memories to be embedded. The
// rest is found by keywords until that is done.
const embedPatience = 20 * time.Second

func handleMemory[In, Out any](g *Gateway, mux *http.ServeMux, op control.Op[OfAgent[In], Out], run func(context.Context, *memory.Store, In) (Out, error)) {
	op.Handle(mux, func(ctx context.Context, req OfAgent[In]) (out Out, err error) {
		s, err := g.memoryOf(req.Agent)
		if err != nil {
			return out, err
		}
		return run(ctx, s, req.Args)
	})
}

func (g *Gateway) memoryOperations(mux *http.ServeMux) {
	type store = *memory.Store
	handleMemory(g, mux, MemoryAdd, addMemory)
	handleMemory(g, mux, MemorySearch, searchMemory)
	handleMemory(g, mux, MemoryList, func(ctx context.Context, s store, f memory.Filter) (memory.Page, error) { return s.List(ctx, f) })
	handleMemory(g, mux, MemoryImport, func(ctx context.Context, s store, in memory.Import) (memory.Imported, error) {
		return s.Import(ctx, in)
	})
	handleMemory(g, mux, MemoryExport, func(ctx context.Context, s store, after uint32) (memory.Export, error) { return s.Export(ctx, after) })
	handleMemory(g, mux, MemoryDecay, decayMemory)
	handleMemory(g, mux, MemoryShow, func(ctx context.Context, s store, id string) (memory.Record, error) { return s.Show(ctx, nil, id) })
	handleMemory(g, mux, MemoryPromote, func(ctx context.Context, s store, id string) (memory.Item, error) { return s.Promote(ctx, nil, id) })
	handleMemory(g, mux, MemoryStats, func(ctx context.Context, s store, _ struct{}) (memory.Stats, error) { return s.Stats(ctx) })
	handleMemory(g, mux, MemoryIndex, func(ctx context.Context, s store, afresh bool) (struct{}, error) {
		return struct{}{}, s.Reindex(ctx, afresh)
	})
	handleMemory(g, mux, MemoryCorrect, func(ctx context.Context, s store, c memory.Correction) (memory.Item, error) {
		c.Source = cmp.Or(c.Source, "owner")
		return s.Correct(ctx, nil, c)
	})
	handleMemory(g, mux, MemoryGraph, func(ctx context.Context, s store, q GraphQuery) (MemoryEdges, error) {
		edges, err := s.Neighbourhood(ctx, viewOf(q.Scope), q.Entity, q.Hops, min(cmp.Or(q.Limit, 200), memory.MaxResults))
		return MemoryEdges{edges}, err
	})
	handleMemory(g, mux, MemoryForget, func(ctx context.Context, s store, id string) (memory.Forgotten, error) {
		f, err := s.Forget(ctx, nil, id, false)
		if err == nil {
			err = g.locateForgotten(ctx, &f)
		}
		return f, err
	})
	handleMemory(g, mux, MemoryExtract, func(ctx context.Context, s store, _ struct{}) (int, error) {
		if s.Settings().Write == nil {
			return 0, errors.New("no model is named for it; run `pinza config set memory.extraction.model PROVIDER/MODEL`")
		}
		return s.Extract(ctx)
	})
}

func viewOf(scope string) memory.View {
	if scope == "all" {
		return nil
	}
	return memory.View{cmp.Or(scope, memory.Owner), memory.Shared}
}

// embedSoon gives the encoder and Chroma a moment to catch up, as a command's
// process may end before the background work starts. Their status shows a failure.
func embedSoon(ctx context.Context, s *memory.Store) {
	ctx, cancel := context.WithTimeout(ctx, embedPatience)
	defer cancel()
	s.Freshen(ctx)
}

func addMemory(ctx context.Context, s *memory.Store, it memory.Item) (memory.Item, error) {
	it.Source = cmp.Or(it.Source, "owner")
	it, err := s.Add(ctx, it)
	if err == nil {
		embedSoon(ctx, s)
	}
	return it, err
}

func searchMemory(ctx context.Context, s *memory.Store, q MemoryQuery) (all []MemoryResults, err error) {
	embedSoon(ctx, s)
	all = make([]MemoryResults, len(q.Texts))
	for i, text := range q.Texts {
		if all[i].Results, err = s.Search(ctx, memory.Query{Text: text, View: viewOf(q.Scope), Layer: q.Layer, Limit: q.Limit, Peek: q.Peek}); err != nil {
			return nil, err
		}
	}
	return all, nil
}

func decayMemory(ctx context.Context, s *memory.Store, asOf string) (map[memory.Fidelity]int, error) {
	at, err := memory.ParseTime(asOf, s.Settings().Zone)
	if err != nil {
		return nil, fmt.Errorf("--at: %w", err)
	}
	return s.Decay(ctx, cmp.Or(at, time.Now()))
}
