package memory

import (
	"context"
	"fmt"
	"slices"

	"pinza/internal/store"
)

const (
	maxHops   = 3
	maxSeeds  = 12
	maxFanOut = 24 // of the edges at an entity that say nothing of the query
	maxWalked = 400
)

func (x *index) connect(seq uint32, subject, object int64) {
	if subject == 0 {
		return
	}
	x.ends[seq] = [2]int64{subject, object}
	x.edges[subject] = append(x.edges[subject], seq)
	x.edges[object] = append(x.edges[object], seq)
}

// A step is a triple, and the way to it from one that the query matches.
type step struct {
	row  uint32
	from *step
	path mask // the query's terms along the way
}

// walk goes out from the triples that match the query. A triple that adds to
// the terms on its path answers a question in several hops, as "Luis works at
// Acme" does after "Ana's brother is Luis"; the whole path then counts as its context.
func (r *ranking) walk(matches []uint32) {
	var frontier []*step
	for _, row := range matches {
		if _, isTriple := r.ends[row]; isTriple && len(frontier) < maxSeeds && r.docs[row].state&superseded == 0 {
			frontier = append(frontier, &step{row: row, path: r.masks[row]})
		}
	}
	seen := map[uint32]mask{}
	for hop := 1; hop < maxHops && len(seen) < maxWalked; hop++ {
		var next []*step
		for _, from := range frontier {
			for _, row := range r.neighbours(from.row) {
				s := &step{row, from, from.path | r.masks[row]}
				if before, again := seen[row]; again && before|s.path == before || len(seen) >= maxWalked {
					continue
				}
				seen[row] |= s.path
				next = append(next, s)
				r.reach(s)
			}
		}
		frontier = next
	}
}

func (r *ranking) reach(s *step) {
	if c := r.candidate(s.row); s.path == s.from.path {
		c.near |= s.path
		return
	}
	for on := s; on != nil; on = on.from {
		if c := r.candidate(on.row); r.weigh(s.path) > r.weigh(c.path) {
			c.path = s.path
		}
	}
}

// neighbours returns the current triples that share an entity with one. All
// that is said of the user shares that one, and is no closer for it.
func (r *ranking) neighbours(of uint32) (rows []uint32) {
	for _, entity := range r.ends[of] {
		idle := 0
		for _, row := range slices.Backward(r.edges[entity]) {
			if entity == r.self || row == of || !r.visible(row) || r.docs[row].state&superseded != 0 || len(rows) >= maxWalked {
				continue
			}
			if r.masks[row]&^r.masks[of] == 0 {
				idle++
				if idle > maxFanOut {
					continue
				}
			}
			rows = append(rows, row)
		}
	}
	return rows
}

// An Edge is a fact or a link near an entity.
type Edge struct {
	Item
	Hops int `json:"hops"` // 1 if it names the entity, or an alias of it
}

// Neighbourhood returns up to limit current triples within some hops of an entity, the nearest first.
func (s *Store) Neighbourhood(ctx context.Context, v View, entity string, hops, limit int) ([]Edge, error) {
	if hops < 1 || hops > 6 {
		return nil, fmt.Errorf("the graph is walked for 1 to 6 hops, not %d", hops)
	}
	db, err := s.read(ctx)
	if err != nil {
		return nil, err
	}
	edges, seen := []Edge{}, map[uint32]bool{}
	for hop, frontier := 1, []int64{node(entity)}; hop <= hops && frontier != nil && len(edges) < limit; {
		var rows []uint32
		if err := s.withIndex(ctx, func(x *index) error {
			rows = x.edgesAt(frontier, x.sight(v).scopes, seen, limit-len(edges))
			return nil
		}); err != nil {
			return nil, err
		}
		found, err := items(ctx, db, `WHERE `+amongRows, store.JSON{V: rows})
		if err != nil {
			return nil, err
		}
		var aliases, farther []int64
		for _, it := range found {
			edges = append(edges, Edge{it, hop})
			if isAlias(it.Relation) {
				aliases = append(aliases, it.subject, it.object)
			}
		}
		for _, e := range edges {
			if e.Hops == hop {
				farther = append(farther, e.subject, e.object)
			}
		}
		frontier = aliases
		if aliases == nil { // another name for an entity is no farther away
			hop, frontier = hop+1, farther
		}
	}
	return edges, nil
}

func (x *index) edgesAt(entities []int64, visible []bool, seen map[uint32]bool, limit int) (rows []uint32) {
	for _, entity := range entities {
		for _, row := range x.edges[entity] {
			if d := &x.docs[row]; visible[d.scope] && d.state&superseded == 0 && !seen[row] && len(rows) < limit {
				rows, seen[row] = append(rows, row), true
			}
		}
	}
	return rows
}
