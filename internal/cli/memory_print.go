package cli

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"pinza/internal/gateway"
	"pinza/internal/memory"
	"pinza/internal/text"
)

func memoryRow(it memory.Item, second string) []string {
	said := it.Text
	if it.Speaker != "" {
		said = it.Speaker + ": " + said
	}
	if it.SupersededBy != "" {
		said = "(superseded) " + said
	}
	return []string{it.ID, second, string(it.Layer), string(it.Fidelity), it.Time.Local().Format(time.DateOnly), text.Line(said, 160)}
}

func printResults(found gateway.MemoryResults) {
	t := table{{"ID", "SCORE", "LAYER", "FIDELITY", "DATE", "TEXT"}}
	for _, r := range found.Results {
		t.add(memoryRow(r.Item, fmt.Sprintf("%.2f", r.Score))...)
	}
	t.printOr("No memory matches.")
}

func printMemoryPage(page memory.Page) {
	t := table{{"ID", "SCOPE", "LAYER", "FIDELITY", "DATE", "TEXT"}}
	for _, it := range page.Memories {
		t.add(memoryRow(it, it.Scope)...)
	}
	t.printOr("There are no such memories. `pinza memory add TEXT` stores one.")
	if page.Next != 0 {
		warnf("There are more: add --cursor %d", page.Next)
	}
}

func printEdges(graph gateway.MemoryEdges) {
	t := table{{"ID", "HOPS", "LAYER", "FIDELITY", "DATE", "TEXT"}}
	for _, e := range graph.Edges {
		t.add(memoryRow(e.Item, fmt.Sprint(e.Hops))...)
	}
	t.printOr("Nothing is connected to that name.")
}

func printMemory(r memory.Record) {
	printf("%s\n", r.Text)
	t := table{
		{"Layer:", string(r.Layer)}, {"Fidelity:", string(r.Fidelity)}, {"Time:", minute(r.Time)},
		{"Scope:", r.Scope}, {"Source:", r.Source}, {"Speaker:", r.Speaker},
		{"Importance:", fmt.Sprint(r.Importance)}, {"Confidence:", fmt.Sprintf("%.2f", r.Confidence)}, {"Uses:", fmt.Sprint(r.Uses)},
		{"Extracted from:", r.Origin}, {"Superseded by:", r.SupersededBy},
	}
	if r.Layer == memory.Procedure {
		t.add("Outcomes:", fmt.Sprintf("worked %d, failed %d", r.Successes, r.Failures))
	}
	if r.Untrusted {
		t.add("Untrusted:", "it comes from outside text")
	}
	for _, old := range r.History {
		t.add("Before:", old.ID+" "+text.Line(old.Text, 120))
	}
	t.printFilled()
}

func counted[K ~string](counts map[K]int) string {
	var parts []string
	for _, name := range slices.Sorted(maps.Keys(counts)) {
		parts = append(parts, fmt.Sprint(name, " ", counts[name]))
	}
	return strings.Join(parts, ", ")
}

func printMemoryStats(s memory.Stats) {
	t := table{
		{"Memories:", fmt.Sprintf("%d, of which %d superseded and %d embedded", s.Total, s.Superseded, s.Embedded)},
		{"Layers:", counted(s.Layers)}, {"Fidelity:", counted(s.Fidelities)}, {"Scopes:", counted(s.Scopes)},
		{"Size:", fmt.Sprintf("%d KiB at hand, %d KiB archived", s.Bytes.Hot>>10, s.Bytes.Archive>>10)},
	}
	if s.ToExtract > 0 {
		t.add("To extract:", fmt.Sprint(s.ToExtract, " lines"))
	}
	if c := s.Chroma; c.Error != "" {
		t.add("Chroma:", fmt.Sprintf("%s; searches go on without it, and %d changes wait", c.Error, c.Backlog))
	} else if c.Configured {
		t.add("Chroma:", fmt.Sprintf("up, and %d changes wait", c.Backlog))
	}
	t.printFilled()
}
