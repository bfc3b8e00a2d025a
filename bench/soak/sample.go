package main

import (
	"errors"
	"fmt"
	"io"
	"maps"
	"net/http"
	"os"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"
)

// gauges are what is measured of a round. Each has levelled off if it grew by
// no more than its slack from one late stretch of rounds to the next. Goroutines
// and descriptors swing with the connections that are kept open.
var gauges = [...]struct {
	name  string
	slack float64
}{{"anonymous MiB", 5}, {"goroutines", 60}, {"descriptors", 30}, {"CPU ms a turn", 1}, {"median ms", unjudged}}

// indexMiB is what the two memories of a turn add to the index of memories:
// docs/memory.md has 320 MiB for a million. That alone may go on growing.
const indexMiB = 2 * 320.0 / 1e6

// unjudged marks the wall clock, which also measures what else the machine does.
const unjudged = -1

type sample [len(gauges)]float64

// measure runs a round, and looks at the gateway when it is over.
func (s *soak) measure(kills int) (sample, error) {
	before, err := s.request(http.MethodGet, "/metrics", "", "")
	if err != nil {
		return sample{}, err
	}
	took, err := s.round(kills)
	if err != nil {
		return sample{}, err
	}
	s.client.CloseIdleConnections()
	time.Sleep(200 * time.Millisecond)
	proc := fmt.Sprint("/proc/", s.process.Process.Pid)
	after, err1 := s.request(http.MethodGet, "/metrics", "", "")
	status, err2 := os.ReadFile(proc + "/status")
	files, err3 := os.ReadDir(proc + "/fd")
	slices.Sort(took)
	cpu := field(after, "process_cpu_seconds_total") - field(before, "process_cpu_seconds_total")
	if kills > 0 {
		cpu = 0 // several processes shared it
	}
	return sample{field(status, "RssAnon:") / 1024, field(after, "go_goroutines"), float64(len(files)),
		cpu * 1000 / float64(len(took)), took[len(took)/2].Seconds() * 1000}, errors.Join(err1, err2, err3)
}

// field returns the number after a line's first word.
func field(text []byte, name string) (value float64) {
	for line := range strings.Lines(string(text)) {
		if words := strings.Fields(line); len(words) > 1 && words[0] == name {
			value, _ = strconv.ParseFloat(words[1], 64)
		}
	}
	return value
}

func printHeading(out io.Writer) {
	fmt.Fprintf(out, "%8s %6s", "turns", "kills")
	for _, g := range gauges {
		fmt.Fprintf(out, " %14s", g.name)
	}
	fmt.Fprintln(out)
}

func (m sample) print(out io.Writer, turns int64, kills int) {
	fmt.Fprintf(out, "%8d %6d", turns, kills)
	for _, value := range m {
		fmt.Fprintf(out, " %14.1f", value)
	}
	fmt.Fprintln(out)
}

// levelOff compares the middle third of a process's rounds with the last. The
// first is left out, since caches are still filling.
func (o options) levelOff(out io.Writer, rounds []sample) (err error) {
	third := len(rounds) / 3
	if third < 3 || o.turns < 10_000 {
		fmt.Fprintln(out, "\nThe run is too short to tell what levels off.")
		return nil
	}
	fmt.Fprintf(out, "\nMedians of the last %d rounds but %[1]d, and of the last %[1]d:\n", third)
	for i, g := range gauges {
		median := func(rounds []sample) float64 {
			return slices.SortedFunc(slices.Values(rounds), func(a, b sample) int { return int(1000 * (a[i] - b[i])) })[third/2][i]
		}
		middle := median(rounds[len(rounds)-2*third:][:third])
		last := median(rounds[len(rounds)-third:])
		fmt.Fprintf(out, "%-14s %8.1f %8.1f", g.name, middle, last)
		if i == 0 && o.episodes {
			index := indexMiB * float64(third*o.sessions*turnsPerRound)
			fmt.Fprintf(out, "   the index of memories may grow by %.1f", index)
			g.slack += index
		}
		fmt.Fprintln(out)
		if g.slack != unjudged && last > middle+g.slack {
			err = errors.Join(err, fmt.Errorf("%s did not level off", g.name))
		}
	}
	return err
}

// A tally counts events by name.
type tally struct {
	mu     sync.Mutex
	counts map[string]int
}

func (t *tally) add(name string) { t.addN(name, 1) }

func (t *tally) addN(name string, n int) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.counts == nil {
		t.counts = map[string]int{}
	}
	t.counts[name] += n
}

func (t *tally) print(out io.Writer) {
	t.mu.Lock()
	defer t.mu.Unlock()
	fmt.Fprintln(out)
	for _, name := range slices.Sorted(maps.Keys(t.counts)) {
		fmt.Fprintf(out, "%8d %s\n", t.counts[name], name)
	}
}
