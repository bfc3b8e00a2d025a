package e2e

import (
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

// searchBatch asks each question of `memory search --batch`.
func (h *home) searchBatch(questions []string, flags ...string) (all [][]memoryItem) {
	h.Helper()
	p := h.command(append([]string{"memory", "search", "--batch"}, flags...)...)
	p.Stdin = strings.NewReader(strings.Join(questions, "\n") + "\n")
	must(h.T, p.Start())
	for line := range strings.Lines(p.wait().stdout) {
		var found struct{ Results []memoryItem }
		must(h.T, json.Unmarshal([]byte(line), &found))
		all = append(all, found.Results)
	}
	if len(all) != len(questions) {
		h.Fatalf("%d answers to %d questions\n%s", len(all), len(questions), p.stderr.String())
	}
	return all
}

// TestMemoryRecallOnLoCoMo runs the conversation that the ranking was not
// fitted to. PINZA_TEST_LOCOMO names others, such as "26 30 41 42 43".
func TestMemoryRecallOnLoCoMo(t *testing.T) {
	data := shared(t, "locomo")
	for mode, floor := range map[string]float64{"keywords": 0.78, "encoder": 0.79} {
		t.Run(mode, func(t *testing.T) {
			conversations := strings.Fields(cmp.Or(os.Getenv("PINZA_TEST_LOCOMO"), "42"))
			h := newHome(t, "agents: {entries: {c"+strings.Join(conversations, ": {}, c")+": {}}}")
			if mode == "encoder" {
				h.withEncoder()
			}
			recalls := map[string][]float64{}
			for _, n := range conversations {
				h.recallOn(filepath.Join(data, "conv-"+n), "c"+n, recalls)
			}
			for _, part := range slices.Sorted(maps.Keys(recalls)) {
				t.Logf("%s: recall@10 %.3f over %d questions", part, mean(recalls[part]), len(recalls[part]))
			}
			if mean(recalls["all"]) < floor {
				t.Errorf("that is below %.2f", floor)
			}
		})
	}
}

func (h *home) recallOn(conversation, agent string, recalls map[string][]float64) {
	h.ok("memory", "import", conversation+".turns.jsonl", "--agent", agent)
	type question struct {
		Question string
		Evidence []string
		Category int
	}
	var questions []question
	var texts []string
	data, err := os.ReadFile(conversation + ".questions.jsonl")
	must(h.T, err)
	for line := range strings.Lines(string(data)) {
		var q question
		must(h.T, json.Unmarshal([]byte(line), &q))
		questions, texts = append(questions, q), append(texts, q.Question)
	}
	for i, results := range h.searchBatch(texts, "--max-results", "10", "--agent", agent) {
		found := 0.0
		for _, id := range questions[i].Evidence {
			if slices.ContainsFunc(results, func(m memoryItem) bool { return m.ID == id }) {
				found++
			}
		}
		for _, part := range []string{"all", filepath.Base(conversation), fmt.Sprint("category ", questions[i].Category)} {
			recalls[part] = append(recalls[part], found/float64(len(questions[i].Evidence)))
		}
	}
}

func mean(xs []float64) (m float64) {
	for _, x := range xs {
		m += x / float64(len(xs))
	}
	return m
}
