package server

import (
	"cmp"
	"fmt"
	"maps"
	"net/http"
	"slices"
	"strconv"
	"strings"
)

// A Metric is a family of samples, in Prometheus's sense.
type Metric struct {
	Name, Type, Help string
	Samples          Samples
}

// Samples are values by what follows the metric's name: a suffix, and Labels.
type Samples map[string]float64

var labelValue = strings.NewReplacer(`\`, `\\`, `"`, `\"`, "\n", `\n`)

// Labels spells names and values, given in turn.
func Labels(pairs ...string) string {
	var labels []string
	for pair := range slices.Chunk(pairs, 2) {
		labels = append(labels, pair[0]+`="`+labelValue.Replace(strings.ToValidUTF8(pair[1], "\ufffd"))+`"`)
	}
	return "{" + strings.Join(labels, ",") + "}"
}

// Observe adds a value to a histogram with the given upper bounds.
func (s Samples) Observe(value float64, bounds ...float64) {
	for _, bound := range bounds {
		key := "_bucket" + Labels("le", strconv.FormatFloat(bound, 'f', -1, 64))
		s[key] += 0 // an empty bucket is listed too
		if value <= bound {
			s[key]++
		}
	}
	s["_bucket"+Labels("le", "+Inf")]++
	s["_count"]++
	s["_sum"] += value
}

// byBound puts a histogram's buckets in the order that the format asks for.
func byBound(a, b string) int {
	bound := func(key string) float64 {
		le, _ := strconv.ParseFloat(strings.TrimSuffix(strings.TrimPrefix(key, `_bucket{le="`), `"}`), 64)
		return le
	}
	return cmp.Or(cmp.Compare(bound(a), bound(b)), cmp.Compare(a, b))
}

func (a api) metrics(w http.ResponseWriter, r *http.Request) {
	metrics, err := a.Metrics(r.Context())
	if err != nil {
		fail(w, &apiError{http.StatusServiceUnavailable, "unavailable", err.Error()})
		return
	}
	w.Header().Set("Content-Type", "text/plain; version=0.0.4; charset=utf-8")
	for _, m := range metrics {
		fmt.Fprintf(w, "# HELP %s %s\n# TYPE %[1]s %[3]s\n", m.Name, m.Help, m.Type)
		for _, key := range slices.SortedFunc(maps.Keys(m.Samples), byBound) {
			fmt.Fprintf(w, "%s%s %s\n", m.Name, key, strconv.FormatFloat(m.Samples[key], 'f', -1, 64))
		}
	}
}
