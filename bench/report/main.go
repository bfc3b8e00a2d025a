// Report times how long Pinza and OpenClaw take to answer four kinds of message
// with the same model on Ollama. Run all three in a loopback-only network
// namespace: the model decides what the gateways' tools do.
package main

import (
	"flag"
	"fmt"
	"log"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"time"
)

// The skill that is asked for, and the trigger that Pinza is given for it.
const (
	skillName = "city-news"
	trigger   = "headlines"
)

// The fact is in a note of last year, which neither puts in its prompt unasked.
const (
	noteFile = "memory/2025-03-09.md"
	note     = "# Notes\n\n- The spare key to the storage room is in the blue teapot.\n"
)

type bench struct {
	model    *meter
	skills   string
	patience time.Duration
}

func main() {
	pinza := flag.String("pinza", "", "Pinza's binary")
	openClaw := flag.String("openclaw", "", "OpenClaw's program, with node on the PATH")
	url := flag.String("url", "http://127.0.0.1:11434", "Ollama's address")
	model := flag.String("model", "granite:latest", "the model's id")
	skills := flag.String("skills", "bench/skills/testdata/skills", "a folder of skills, "+skillName+" among them")
	request := flag.String("request", "Give me the local headlines", "the paraphrase")
	only := flag.String("only", "", "a regular expression on the rows' names")
	patience := flag.Duration("patience", 30*time.Minute, "the longest wait for one answer")
	flag.Parse()
	if *pinza == "" && *openClaw == "" {
		log.Fatal("give -pinza, -openclaw or both")
	}
	m, err := newMeter(*url, *model)
	if err != nil {
		log.Fatal(err)
	}
	b := bench{model: m, skills: *skills, patience: *patience}
	fmt.Println("| | Turn | Model calls | Prompt tokens | Prefill, s | Answer, s | Right |\n|---|---|---|---|---|---|---|")
	report, err := exec.Command("sh", filepath.Join(b.skills, skillName, "report.sh")).Output()
	if err != nil {
		log.Fatal(err)
	}
	whole := strings.TrimSpace(string(report))
	for _, s := range subjects(*pinza, *openClaw, []question{{"paraphrase", *request, whole}, {"hi", "hi", ""},
		{"fact", "Where is the spare key to the storage room?", "teapot"}, {"trigger", trigger, whole}}) {
		if s.program == "" || !regexp.MustCompile(*only).MatchString(s.name) {
			continue
		}
		if err := b.measure(s); err != nil {
			log.Fatalf("%s: %v", s.name, err)
		}
	}
}

// measure asks twice, each time in a new session. The first turn finds the
// model loaded and its prompt cache empty; the warm one finds what that left.
func (b bench) measure(s subject) error {
	if err := b.model.reload(); err != nil {
		return err
	}
	g, err := b.start(s)
	if err != nil {
		return err
	}
	defer g.stop()
	for _, turn := range []string{"first", "warm"} {
		b.model.take()
		start := time.Now()
		reply, err := g.ask(turn, s.request)
		if err != nil {
			return err
		}
		elapsed, calls := time.Since(start), b.model.take()
		var sum call
		for _, c := range calls {
			sum.PromptTokens += c.PromptTokens
			sum.Prefill += c.Prefill
		}
		fmt.Printf("| %s | %s | %d | %d | %.1f | %.3f | %t |\n", s.name, turn, len(calls), sum.PromptTokens,
			sum.Prefill.Seconds(), elapsed.Seconds(), strings.Contains(reply, s.wanted))
		log.Printf("reply: %q", reply)
		// Only a call that found the cache empty has processed every token it counts.
		if turn == "first" && len(calls) > 0 {
			log.Printf("prefill: %.0f tokens a second over %d", float64(calls[0].PromptTokens)/calls[0].Prefill.Seconds(), calls[0].PromptTokens)
		}
	}
	return nil
}
