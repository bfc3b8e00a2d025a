package gateway

import (
	"context"
	"slices"
	"time"
)

// A builtin is recurring work of Pinza's own. It is a job like any other, with
// a record of each run and one catch-up, so it must be safe to repeat.
type builtin struct {
	ID      string
	Cron    string // in the owner's zone; empty: Every
	Every   time.Duration
	Timeout time.Duration // 0: half an hour
	// Run returns what to tell the owner, which is usually nothing.
	Run func(context.Context) (string, error)
}

// builtins returns those that a configuration turns on.
func (g *Gateway) builtins(live *assembly) []builtin {
	return slices.Concat(
		g.postgresJobs(live),
		g.memoryJobs(live),
		g.upkeepJobs(live),
	)
}
