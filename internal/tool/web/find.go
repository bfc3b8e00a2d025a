package web

import (
	"cmp"
	"context"
	"fmt"
)

// A Hit is one result of a search.
type Hit = hit

// Find searches the past month for a program, which wants the results themselves.
func (c SearchConfig) Find(ctx context.Context, getenv func(string) string, words string) ([]Hit, error) {
	_, search := c.engine(getenv)
	if search == nil || c.Enabled != nil && !*c.Enabled {
		return nil, fmt.Errorf("tools.web.search is off, or its provider %q is unknown", c.Provider)
	}
	ctx, cancel := context.WithTimeout(ctx, cmp.Or(c.Timeout, 30).Duration())
	defer cancel()
	return search(ctx, query{Query: words, Count: 10, Freshness: "month"})
}
