package embed

import (
	"context"
	"fmt"
	"log/slog"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"pinza/internal/store"
)

// A counter's dimensions are how often each of its letters occurs. A slash ends a window.
type counter struct {
	id, letters string
	hold        chan struct{} // if not nil, texts that start with # wait for it
	embedded    atomic.Int32
}

func (c *counter) ID() string                  { return c.id }
func (c *counter) Check(context.Context) error { return nil }

func (c *counter) Embed(ctx context.Context, texts []string) (embeddings []Embedding, _ error) {
	if c.hold != nil && strings.HasPrefix(texts[0], "#") {
		select {
		case <-c.hold:
		case <-ctx.Done():
			return nil, ctx.Err()
		}
	}
	for _, text := range texts {
		var windows []Vector
		var sizes []int
		for window := range strings.SplitSeq(text, "/") {
			var counts []float32
			for _, letter := range c.letters {
				counts = append(counts, float32(strings.Count(window, string(letter))))
			}
			windows, sizes = append(windows, Unit(counts)), append(sizes, len(window))
		}
		embeddings = append(embeddings, Join(windows, sizes))
	}
	c.embedded.Add(int32(len(texts)))
	return embeddings, nil
}

type testIndex struct {
	*Index
	t       *testing.T
	encoder atomic.Pointer[Encoder]
}

func newIndex(t *testing.T, e Encoder) *testIndex {
	log := slog.New(slog.DiscardHandler)
	db, err := store.Open(t.Context(), filepath.Join(t.TempDir(), "db"), log)
	if err != nil {
		t.Fatal(err)
	}
	x := &testIndex{t: t}
	x.Index = &Index{DB: db, Log: log, Encoder: func() Encoder { return *x.encoder.Load() }}
	x.use(e)
	t.Cleanup(func() { x.Close(); db.Close() })
	return x
}

func (x *testIndex) use(e Encoder) { x.encoder.Store(&e) }

func (x *testIndex) sync(texts map[string]string) {
	if err := x.Sync(x.t.Context(), "c", texts); err != nil {
		x.t.Fatal(err)
	}
}

// holds checks the collection's vectors in a counter's space.
func (x *testIndex) holds(c *counter, want string) {
	x.t.Helper()
	vectors, err := x.Await(x.t.Context(), "c", c.id, len(c.letters))
	if got := fmt.Sprintf("%.1v", vectors); got != want || err != nil {
		x.t.Errorf("it holds %s (%v), want %s", got, err, want)
	}
}

func TestSpacesAreNeverMixed(t *testing.T) {
	old := &counter{id: "old", letters: "ab"}
	x := newIndex(t, old)
	x.sync(map[string]string{"A": "# aa", "B": "# bb"})
	x.holds(old, "map[A:[1 0] B:[0 1]]")

	// Against the old vectors, this model's queries would find the wrong text.
	swapped := &counter{id: "new", letters: "ba", hold: make(chan struct{})}
	x.use(swapped)
	impatient, cancel := context.WithTimeout(t.Context(), 50*time.Millisecond)
	defer cancel()
	if vectors, err := x.Await(impatient, "c", "new", 2); err == nil {
		t.Errorf("got %v before the new model had embedded anything", vectors)
	}
	close(swapped.hold)
	x.holds(swapped, "map[A:[0 1] B:[1 0]]")

	longer := &counter{id: "new", letters: "cba"}
	x.use(longer)
	x.holds(longer, "map[A:[0 0 1] B:[0 1 0]]")
}

func TestOnlyWhatChangedIsEmbeddedAgain(t *testing.T) {
	c, texts := &counter{id: "m", letters: "ab"}, map[string]string{}
	for i := range 100 {
		texts[fmt.Sprint(i)] = "b"
	}
	x := newIndex(t, c)
	x.sync(texts)
	<-x.Refresh()
	x.sync(map[string]string{"1": "b", "2": "bbbb/a"})
	<-x.Refresh()
	if n := c.embedded.Load(); n != 101 {
		t.Errorf("%d texts were embedded", n)
	}
	x.holds(c, "map[1:[0 1] 2:[0.7 0.7]]")
}

func TestATextThatChangesWhileItIsEmbeddedGetsItsOwnVector(t *testing.T) {
	c := &counter{id: "m", letters: "ab", hold: make(chan struct{})}
	x := newIndex(t, c)
	x.sync(map[string]string{"k": "# a"})
	x.sync(map[string]string{"k": "# b"})
	close(c.hold)
	<-x.Refresh()
	x.holds(c, "map[k:[0 1]]")
}

func TestCloseStopsARefresh(t *testing.T) {
	x := newIndex(t, &counter{id: "m", letters: "a", hold: make(chan struct{})})
	x.sync(map[string]string{"k": "# a"})
	x.Close()
	if all, pending, err := x.Count(t.Context(), "m"); all != 1 || pending != 1 || err != nil {
		t.Error(all, pending, err)
	}
}
