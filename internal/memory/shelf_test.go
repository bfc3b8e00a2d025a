package memory

import (
	"fmt"
	"math/rand/v2"
	"reflect"
	"testing"
	"time"

	"pinza/internal/memory/cue"
)

func TestASearchOfAFewScopesFindsWhatOneOfAllRowsDoes(t *testing.T) {
	random, x, now := rand.New(rand.NewPCG(1, 2)), newIndex(), time.Date(2026, 3, 10, 12, 0, 0, 0, time.UTC)
	words := []string{"garden", "gardening", "ticket", "train", "dentist", "invoice", "recipe", "printer", "holiday", "school"}
	pick := func() string { return words[random.IntN(len(words))] }
	scope := func() string { return fmt.Sprint("chat", random.IntN(20)) }
	for row, in := uint32(1), scope(); row < 3000; row++ {
		if random.IntN(3) == 0 {
			in = scope()
		}
		x.put(row, &docRow{layer: string(Episode), scope: in, source: in, speaker: "Ana", time: now.Add(time.Duration(int(row)-3000) * time.Minute).UnixMilli(),
			importance: random.Float64(), cue: []byte(cue.Of(fmt.Sprint(pick(), " ", pick(), " item", random.IntN(500))))})
	}
	found := 0
	for range 200 {
		q := Query{Text: fmt.Sprint(pick(), " ", pick(), [...]string{"", " yesterday"}[random.IntN(2)]), View: View{scope(), scope()}, Limit: 20}
		var results [2][]Result
		for i := range results {
			r := x.newRanking(q, x.understand(q.Text, now), now)
			if r.sight.few == nil {
				t.Fatalf("%v is not a small part", q.View)
			} else if i == 1 {
				r.sight.few = nil
			}
			r.gather(q.Limit)
			results[i] = r.results(r.rank(), q)
		}
		if found += len(results[0]); !reflect.DeepEqual(results[0], results[1]) {
			t.Fatalf("%+v:\n%v\n%v", q, results[0], results[1])
		}
	}
	if found < 2000 {
		t.Errorf("only %d results were compared", found)
	}
}
