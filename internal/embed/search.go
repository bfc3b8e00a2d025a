package embed

import (
	"cmp"
	"context"
	"database/sql"
	"encoding/binary"
	"errors"
	"math"
	"slices"
	"time"

	"pinza/internal/store"
	"pinza/internal/text"
)

// queryPatience is how long a search waits for its encoder before it uses keywords.
const queryPatience = 10 * time.Second

// How a match was found.
const (
	ByMeaning  = "meaning"  // its score is the cosine of its closest window
	ByKeywords = "keywords" // its score is the share of the query's words that it has
)

// A Match is one text of a collection.
type Match struct {
	Key   string  `json:"key"`
	Score float32 `json:"score"`
	By    string  `json:"by"`
}

// Results are the matches of a search, the best first.
type Results struct {
	Matches []Match `json:"matches"`
	// NoMeaning is why the query was not embedded, or "".
	NoMeaning string `json:"noMeaning,omitempty"`
}

// Search returns the best few of a collection. A query is compared only with
// vectors of its own space; the other texts are matched by keywords.
func (x *Index) Search(ctx context.Context, collection, query string, limit int) (Results, error) {
	r, encoder := Results{Matches: []Match{}}, x.Encoder()
	vector, err := embedQuery(ctx, encoder, query)
	if err != nil {
		r.NoMeaning = err.Error()
	}
	words, pending := slices.Compact(slices.Sorted(slices.Values(text.Words(query)))), false
	err = store.Each(ctx, x.DB, func(row store.Row) error {
		var key string
		var sameSpace bool
		var data sql.RawBytes
		if err := row.Scan(&key, &sameSpace, &data); err != nil {
			return err
		}
		if pending = pending || !sameSpace; sameSpace {
			r.Matches = append(r.Matches, Match{key, closest(vector, data), ByMeaning})
		} else if share := shareOf(words, string(data)); share > 0 {
			r.Matches = append(r.Matches, Match{key, share, ByKeywords})
		}
		return nil
	}, `SELECT key, sameSpace, iif(sameSpace, windows, text) FROM
		(SELECT *, ?3 > 0 AND model = ?2 AND dimensions = ?3 AS sameSpace FROM vectors WHERE collection = ?1)`,
		collection, encoder.ID(), len(vector))
	if err == nil && pending && vector != nil {
		err = x.catchUp(ctx, encoder.ID(), len(vector))
	}
	slices.SortFunc(r.Matches, func(a, b Match) int { return cmp.Or(cmp.Compare(b.Score, a.Score), cmp.Compare(a.Key, b.Key)) })
	r.Matches = r.Matches[:min(limit, len(r.Matches))]
	return r, err
}

func embedQuery(ctx context.Context, encoder Encoder, query string) (Vector, error) {
	ctx, cancel := context.WithTimeoutCause(ctx, queryPatience, errors.New("no answer in "+queryPatience.String()))
	defer cancel()
	embeddings, err := encoder.Embed(ctx, []string{query})
	if err != nil {
		return nil, err
	}
	return embeddings[0].Vector, nil
}

// catchUp starts a refresh. Vectors of another length are made pending first:
// their server has put a different model behind the same name.
func (x *Index) catchUp(ctx context.Context, model string, dimensions int) error {
	defer x.Refresh()
	const foreign = ` WHERE model = ? AND dimensions != ?`
	if found, err := store.Get(ctx, x.DB, []any{new(int)}, `SELECT 1 FROM vectors`+foreign+` LIMIT 1`, model, dimensions); !found {
		return err
	}
	return x.DB.Write(func(tx *store.Tx) error { return tx.Exec(`UPDATE vectors SET model = ''`+foreign, model, dimensions) })
}

func closest(query Vector, windows []byte) float32 {
	best := float32(-1)
	for ; len(windows) >= 4*len(query); windows = windows[4*len(query):] {
		var cosine float32
		for i, q := range query {
			cosine += q * math.Float32frombits(binary.LittleEndian.Uint32(windows[4*i:]))
		}
		best = max(best, cosine)
	}
	return best
}

// shareOf returns what share of words, which are sorted, s has.
func shareOf(words []string, s string) float32 {
	found := map[int]bool{}
	for _, word := range text.Words(s) {
		if i, wanted := slices.BinarySearch(words, word); wanted {
			found[i] = true
		}
	}
	return float32(len(found)) / float32(max(len(words), 1))
}
