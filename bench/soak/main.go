// Command soak keeps a gateway under load and under faults, and checks that
// nothing is lost and that what it uses levels off. It needs Linux.
//
// In each round every session has five turns, half of the sessions over
// Telegram and half over HTTP, while jobs fire and memories are recalled. The
// model and Telegram fail now and then throughout. Kills come in the first
// third only: a restart would hide a leak, so one process serves the rest.
package main

import (
	"errors"
	"flag"
	"fmt"
	"io"
	"log"
	"math/rand/v2"
	"os"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"golang.org/x/sync/errgroup"
)

const (
	turnsPerRound = 5 // of each session
	parallelism   = 64
	// patience is how long a turn may take, with a restart and retries, before it counts as lost.
	patience = 5 * time.Minute
)

type options struct {
	binary, encoder        string
	turns, sessions, kills int
	faults                 float64
	episodes               bool
}

func main() {
	var o options
	flag.StringVar(&o.binary, "pinza", "./pinza", "the program")
	flag.StringVar(&o.encoder, "encoder", "", "a cache `folder` in which Pinza has its encoder; if empty, recall goes by words")
	flag.IntVar(&o.turns, "turns", 100_000, "how many turns")
	flag.IntVar(&o.sessions, "sessions", 500, "how many sessions")
	flag.IntVar(&o.kills, "kills", 8, "how often the gateway is killed in each round of the first third")
	flag.Float64Var(&o.faults, "faults", 0.015, "the share of model calls and sends that fail")
	flag.BoolVar(&o.episodes, "episodes", true, "keep every line as a memory, as Pinza does by default; their index grows with them")
	flag.Parse()
	if o.sessions < 2 || o.turns < o.sessions*turnsPerRound {
		log.Fatalf("a run needs two sessions, and %d turns for each", turnsPerRound)
	}
	home, err := os.MkdirTemp("", "pinza-soak")
	if err != nil {
		log.Fatal(err)
	}
	if err := run(o, home, os.Stdout); err != nil {
		log.Fatalf("%v\nThe state is kept in %s", err, home)
	}
	_ = os.RemoveAll(home)
}

// A soak is one run.
type soak struct {
	options
	*gateway
	services *services
	events   tally
	lastTurn atomic.Int64
}

func run(o options, home string, out io.Writer) (err error) {
	s := &soak{options: o}
	s.services = newServices(o.faults, &s.events)
	defer s.services.close()
	if s.gateway, err = startGateway(o, home, s.services.URL); err != nil {
		return err
	}
	defer s.kill()

	rounds := o.turns / (o.sessions * turnsPerRound)
	var calm []sample
	printHeading(out)
	for i := range rounds {
		kills := 0
		if i < max(rounds/3, 1) {
			kills = o.kills
		}
		m, err := s.measure(kills)
		if err != nil {
			return err
		}
		m.print(out, s.lastTurn.Load(), kills)
		if kills == 0 {
			calm = append(calm, m)
		}
	}
	err = errors.Join(s.audit(), o.levelOff(out, calm))
	s.events.print(out)
	return err
}

// round returns how long each turn took.
func (s *soak) round(kills int) ([]time.Duration, error) {
	first, turns := s.lastTurn.Load(), s.sessions*turnsPerRound
	fatal := rand.Perm(turns)[:min(kills, turns)]
	var mu sync.Mutex
	var took []time.Duration
	var clients errgroup.Group
	clients.SetLimit(parallelism)
	for _, session := range rand.Perm(s.sessions) {
		clients.Go(func() error {
			for range turnsPerRound {
				id, start := s.lastTurn.Add(1), time.Now()
				if slices.Contains(fatal, int(id-first-1)) {
					s.events.add("kills")
					if err := s.restart(); err != nil {
						return err
					}
				}
				if err := s.turn(session+1, id); err != nil {
					return fmt.Errorf("turn %d of session %d: %w", id, session+1, err)
				}
				mu.Lock()
				took = append(took, time.Since(start))
				mu.Unlock()
			}
			return nil
		})
	}
	err := clients.Wait()
	return took, err
}

// turn returns once the sender has the answer, or knows why there is none.
func (s *soak) turn(session int, id int64) error {
	ask := s.ask
	if session%2 == 0 {
		ask = s.services.ask
	}
	reply, err := ask(session, id, message(id))
	switch {
	case err != nil:
		return err
	case reply == answerTo(id):
		s.events.add("turns answered")
	case s.services.refusals(id) >= attempts:
		s.events.add("turns failed, with the sender told")
	default:
		return fmt.Errorf("the reply was %q", reply)
	}
	return nil
}
