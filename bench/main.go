// Bench measures Pinza, and beside it OpenClaw and PicoClaw, in one run against a model
// that answers at once. See docs/performance.md.
package main

import (
	"flag"
	"fmt"
	"log"
	"os"
	"text/tabwriter"
)

func main() {
	pinzaPath := flag.String("pinza", "./pinza", "Pinza's binary")
	peerPath := flag.String("picoclaw", "", "PicoClaw's binary; if empty, Pinza is measured alone")
	openClawPath := flag.String("openclaw", "", "OpenClaw's program, with node on the PATH")
	rounds := flag.Int("rounds", 5, "how often each figure is taken; the median is reported")
	var c conditions
	flag.StringVar(&c.message, "message", "hi", "what each timed turn says")
	flag.IntVar(&c.skills, "skills", 0, "how many skills to add to each workspace")
	flag.StringVar(&c.encoder, "encoder", "", "a cache `folder` in which Pinza has its encoder")
	flag.DurationVar(&c.warmUp, "warm-up", 0, "a pause before the timed turns, for skills to be embedded")
	flag.Parse()

	subjects := []subject{pinzaOverHTTP(*pinzaPath), pinzaOverTelegram(*pinzaPath)}
	if *openClawPath != "" {
		subjects = append(subjects, openClaw(*openClawPath))
	}
	if *peerPath != "" {
		subjects = append(subjects, picoClaw(*peerPath))
	}
	results := make([][]figures, len(subjects))
	for round := range *rounds { // taking turns, so that a busy moment costs each the same
		for i, s := range subjects {
			if s.slow && round > 0 {
				continue
			}
			f, err := measure(s, c, round == 0)
			for try := 0; err != nil && try < 2; try++ { // a peer may drop a message
				log.Printf("%s: %v; taking the round again", s.name, err)
				f, err = measure(s, c, round == 0)
			}
			if err != nil {
				log.Fatalf("%s: %v", s.name, err)
			}
			log.Printf("%s: %.2f", s.name, f)
			results[i] = append(results[i], f)
		}
	}
	report(subjects, results, *peerPath != "")
}

func report(subjects []subject, results [][]figures, lastIsPeer bool) {
	w := tabwriter.NewWriter(os.Stdout, 0, 0, 3, ' ', 0)
	defer w.Flush()
	for _, s := range subjects {
		fmt.Fprint(w, "\t", s.name)
	}
	for figure, name := range figureNames {
		medians := make([]float64, len(subjects))
		for i, rounds := range results {
			var values []float64
			for _, f := range rounds {
				values = append(values, f[figure])
			}
			medians[i] = median(values)
			if figure >= survivors {
				medians[i] = values[0]
			}
		}
		fmt.Fprint(w, "\n", name)
		for i, value := range medians {
			fmt.Fprintf(w, "\t%.2f", value)
			if lastIsPeer && i < len(medians)-1 && figure < survivors {
				fmt.Fprintf(w, " (%.2f×)", value/medians[len(medians)-1])
			}
		}
	}
	fmt.Fprintln(w)
}
