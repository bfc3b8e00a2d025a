package news

import (
	"fmt"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"path/filepath"
	"runtime/metrics"
	"slices"
	"strings"
	"testing"
	"time"

	"pinza/internal/pack"
	"pinza/internal/store"
)

func TestBundledEditions(t *testing.T) {
	for name, want := range map[string]struct{ sources, pages int }{"mexico": {6, 6}, "intl": {8, 8}, "maker": {6, 0}} {
		e, err := Config{}.edition(name)
		pages := len(slices.DeleteFunc(slices.Clone(e.Sources), func(s Source) bool { return s.Page == "" }))
		if err != nil || len(e.Sources) != want.sources || pages != want.pages {
			t.Errorf("%s: %d sources, %d with a page: %v", name, len(e.Sources), pages, err)
		}
	}
}

func TestCitations(t *testing.T) {
	numbered := []Headline{{id: 1, Source: "A"}, {id: 2, Source: "B"}, {id: 3, Source: "C", Title: "EU packaging rules worry small shops"}}
	for answer, want := range map[string]string{
		"- Rain fell all day (A) [1]\n- EU packaging rules worry small shops (C) [3]": "Rain fell all day:AC",
		"- Small shops fear the packaging rules [2]":                                  "Small shops fear the packaging rules:C",
		"1. **Rain** fell all day [1, 3].":                                            "Rain fell all day.:AC",
		"- Rain fell all day.\n  [1-2]":                                               "Rain fell all day.:AB",
		"全国多地下雨【2】":                                                                   "全国多地下雨:B",
		"- Rain fell all day [0][4][3-99999999999]":                                   "Rain fell all day:C",
		"- Rain fell all day [1]\n- Rain fell again today [1]\n[2]":                   "Rain fell all day:A",
		"- In [2026] nothing is cited\n- Nor is it here":                              "",
	} {
		var got strings.Builder
		for _, it := range cited(answer, numbered) {
			got.WriteString(it.text + ":")
			for _, h := range it.cites {
				got.WriteString(h.Source)
			}
		}
		if got.String() != want {
			t.Errorf("%q gave %q, want %q", answer, got.String(), want)
		}
	}
}

// BenchmarkFetch fetches feeds of 60 articles, each from a host of its own that
// takes from 50 ms to a second.
func BenchmarkFetch(b *testing.B) {
	var feed strings.Builder
	feed.WriteString("<rss>")
	for i := range 60 {
		fmt.Fprintf(&feed, "<item><title>Story %d</title><link>/%[1]d</link><content:encoded><![CDATA[%s]]></content:encoded></item>", i, strings.Repeat("<p>Some words of an article.", 60))
	}
	for _, feeds := range []int{20, 200} {
		b.Run(fmt.Sprint(feeds), func(b *testing.B) {
			var e Edition
			for i := range feeds {
				server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
					time.Sleep(time.Duration(i%20+1) * 50 * time.Millisecond)
					fmt.Fprint(w, feed.String())
				}))
				defer server.Close()
				e.Sources = append(e.Sources, Source{fmt.Sprint(i), Mend{Feed: Address(server.URL)}})
			}
			db, err := store.Open(b.Context(), filepath.Join(b.TempDir(), "db"), slog.Default())
			if err != nil {
				b.Fatal(err)
			}
			defer db.Close()
			commands := Desk{Config: Config{Editions: map[string]Edition{"e": e}}, DB: db, Locks: new(pack.Locks)}.Commands()
			peak := watchHeap()
			for b.Loop() {
				call := &pack.Call{Request: pack.Request{Command: "news fetch", Args: []string{"e"}}, Now: time.Now()}
				call.Caller.Owner = true
				if result, err := commands.Run(b.Context(), call); err != nil || strings.Count(result.Text, "✓") != feeds {
					b.Fatal(result.Text, err)
				}
			}
			b.ReportMetric(float64(peak())/(1<<20), "peak-heap-MiB")
		})
	}
}

func watchHeap() (peak func() uint64) {
	result := make(chan uint64)
	go func() {
		var most uint64
		for sample := []metrics.Sample{{Name: "/memory/classes/heap/objects:bytes"}}; ; {
			metrics.Read(sample)
			most = max(most, sample[0].Value.Uint64())
			select {
			case result <- most:
				return
			case <-time.After(2 * time.Millisecond):
			}
		}
	}()
	return func() uint64 { return <-result }
}
