package memory

import (
	"fmt"
	"math/rand/v2"
	"reflect"
	"testing"
	"time"

	"pinza/internal/memory/cue"
)

// chats is an index of many people's lines, a minute apart.
type chats struct {
	*index
	*rand.Rand
	count int
	now   time.Time
}

func newChats(count, lines int) chats {
	c := chats{newIndex(), rand.New(rand.NewPCG(1, 2)), count, time.Date(2026, 3, 10, 12, 0, 0, 0, time.UTC)}
	for row, in := 1, c.anyScope(); row <= lines; row++ {
		if c.IntN(3) == 0 {
			in = c.anyScope()
		}
		c.put(uint32(row), &docRow{layer: string(Episode), scope: in, source: in, speaker: "Ana", time: c.now.Add(time.Duration(row-lines) * time.Minute).UnixMilli(),
			importance: c.Float64(), cue: []byte(cue.Of(fmt.Sprint(c.anyWords(), " item", c.IntN(500))))})
	}
	return c
}

func (c chats) anyScope() string { return fmt.Sprint("chat", c.IntN(c.count)) }

func (c chats) anyWords() string {
	words := []string{"garden", "gardening", "ticket", "train", "dentist", "invoice", "recipe", "printer", "holiday", "school"}
	return words[c.IntN(len(words))] + " " + words[c.IntN(len(words))]
}

// search reports whether it could have looked at few rows, and does so only if told to.
func (c chats) search(q Query, narrow bool) (results []Result, few bool) {
	r := c.newRanking(q, c.understand(q.Text, c.now), c.now)
	if few = r.sight.few != nil; !narrow {
		r.sight.few = nil
	}
	r.gather(q.Limit)
	return r.results(r.rank(), q), few
}

func TestASearchOfAFewScopesFindsWhatOneOfAllRowsDoes(t *testing.T) {
	c, compared := newChats(20, 3000), 0
	for range 200 {
		q := Query{Text: c.anyWords() + [...]string{"", " yesterday"}[c.IntN(2)], View: View{c.anyScope(), c.anyScope()}, Limit: 20}
		got, few := c.search(q, true)
		want, _ := c.search(q, false)
		if !few || !reflect.DeepEqual(got, want) {
			t.Fatalf("%+v, few: %v\n got %v\nwant %v", q, few, got, want)
		}
		compared += len(got)
	}
	if compared < 2000 {
		t.Errorf("only %d results were compared", compared)
	}
}

func BenchmarkOneChatOfMany(b *testing.B) {
	c := newChats(500, 1_000_000)
	for name, narrow := range map[string]bool{"its rows": true, "all rows": false} {
		b.Run(name, func(b *testing.B) {
			for b.Loop() {
				c.search(Query{Text: c.anyWords(), View: View{c.anyScope()}, Limit: 20}, narrow)
			}
		})
	}
}
