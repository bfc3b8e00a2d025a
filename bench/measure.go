package main

import (
	"fmt"
	"math"
	"os"
	"slices"
	"sync/atomic"
	"time"

	"golang.org/x/sync/errgroup"
)

const (
	binarySize = iota
	startToReady
	idleMemory
	idleAnonymous
	requestSize
	turnOverhead
	turnRate
	turnCPU
	survivors
	dropped
)

var figureNames = [...]string{"Binary, MiB", "Start to ready, ms", "Idle RSS, MiB", "Of that, anonymous", `Request for "hi", bytes`,
	"One turn, median ms", "Turns a second", "CPU a turn, ms", "Of 10 chats, answered once after kill -9", "Of 20 rapid messages, dropped"}

type figures [len(figureNames)]float64

const (
	starts       = 7
	singleTurns  = 60
	parallelism  = 32
	turnsPerChat = 5 // few enough that nobody summarises
	loadTime     = 2 * time.Second
)

// measure takes every figure once, from a fresh home. Those that take no timing
// are left out unless it is the first round.
func measure(s subject, c conditions, first bool) (f figures, err error) {
	f[survivors], f[dropped] = math.NaN(), math.NaN()
	info, err := os.Stat(s.binary)
	if err != nil {
		return f, err
	}
	f[binarySize] = float64(info.Size()) / (1 << 20)
	if s.slow {
		f[binarySize] = math.NaN() // it is a script, in a folder of packages
	}
	r, err := newRig(s, c)
	if err != nil {
		return f, err
	}
	defer r.close()

	var took []float64
	for range starts { // the first also sets the home up, and the median leaves it out
		r.stop()
		elapsed, err := r.start()
		if err != nil {
			return f, err
		}
		took = append(took, milliseconds(elapsed))
		if s.slow {
			break
		}
	}
	f[startToReady] = median(took)

	if err := s.turn(r, 1, "hi"); err != nil {
		return f, err
	}
	f[requestSize] = float64(r.model.lastSize.Load())
	time.Sleep(time.Second)
	for figure, field := range map[int]string{idleMemory: "VmRSS:", idleAnonymous: "RssAnon:"} {
		if f[figure], err = r.memoryMiB(field); err != nil {
			return f, err
		}
	}
	if err := s.turn(r, 1, c.message); err != nil { // what loads on first use does so now
		return f, err
	}
	time.Sleep(c.warmUp)
	if f[turnOverhead], err = oneAtATime(r); err != nil {
		return f, err
	}
	if f[turnRate], f[turnCPU], err = manyAtOnce(r); err == nil && first && s.hasTelegram {
		f[dropped] = droppedOfRapid(r)
		f[survivors], err = answeredAfterKill(r)
	}
	return f, err
}

func oneAtATime(r *rig) (float64, error) {
	var took []float64
	for i := range singleTurns {
		time.Sleep(5 * time.Millisecond) // a turn does not pay for the end of the last
		start := time.Now()
		if err := r.turn(r, int64(100+i/turnsPerChat), r.message); err != nil {
			return 0, err
		}
		took = append(took, milliseconds(time.Since(start)))
	}
	return median(took), nil
}

func manyAtOnce(r *rig) (rate, cpu float64, err error) {
	var turns, chats atomic.Int64
	var clients errgroup.Group
	calls := r.model.calls.Load()
	cpuBefore, err := r.cpuTime()
	if err != nil {
		return 0, 0, err
	}
	start := time.Now()
	for range parallelism {
		clients.Go(func() error {
			for i, chat := 0, int64(0); time.Since(start) < loadTime; i++ {
				if i%turnsPerChat == 0 {
					chat = 1000 + chats.Add(1)
				}
				if err := r.turn(r, chat, r.message); err != nil {
					return err
				}
				turns.Add(1)
			}
			return nil
		})
	}
	if err := clients.Wait(); err != nil {
		return 0, 0, err
	}
	elapsed, n := time.Since(start), turns.Load()
	if calls = r.model.calls.Load() - calls; calls < n {
		return 0, 0, fmt.Errorf("%d turns made only %d model calls", n, calls)
	}
	cpuAfter, err := r.cpuTime()
	return float64(n) / elapsed.Seconds(), milliseconds(cpuAfter-cpuBefore) / float64(n), err
}

func milliseconds(d time.Duration) float64 { return d.Seconds() * 1000 }

func median(values []float64) float64 { return slices.Sorted(slices.Values(values))[len(values)/2] }
