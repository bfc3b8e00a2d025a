// Package watchdog guards a gateway from outside it. Each pass checks basic
// health (tier 1) and services (tier 2), repairs with the smallest step that
// works, and only when that fails asks a coding agent why (tier 3).
package watchdog

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"runtime/debug"
	"slices"
	"sync"
	"time"

	"pinza/internal/lang"
)

// The tiers.
const (
	Basic = iota + 1
	Services
	Diagnosis
)

// A Check is how one thing is doing.
type Check struct {
	Name   string `json:"name"`
	Tier   int    `json:"tier"`
	OK     bool   `json:"ok"`
	Detail string `json:"detail,omitempty"`
	// Steps are what may repair it, the smallest first.
	Steps      []Step `json:"steps,omitempty"`
	RepairedBy Step   `json:"repairedBy,omitempty"`
	// Intended means that the owner made it fail, so there is no cause to look for.
	Intended bool `json:"-"`
}

// Result returns a check that has passed unless err says why not.
func Result(name string, tier int, err error, steps ...Step) Check {
	if err != nil {
		return Check{Name: name, Tier: tier, Detail: err.Error(), Steps: steps}
	}
	return Check{Name: name, Tier: tier, OK: true}
}

// A Step is a way to repair.
type Step string

// The steps.
const (
	RestartPart    Step = "restart it"
	RunFix         Step = "run its fix"
	ClearCaches    Step = "clear caches"
	WakeGateway    Step = "resume the gateway"
	RestartGateway Step = "restart the gateway"
)

// A Host is what the watchdog needs of the installation that it guards.
type Host interface {
	// Settings returns the configuration as it is now.
	Settings() (Config, lang.Code)
	// Env returns the environment of the user's commands.
	Env() []string
	// Redact removes secrets from a text.
	Redact(string) string
	// Checks returns the gateway's own check first and, if it answers, those of
	// its parts; or, unless only is empty, just that one. Deep ones may be slow.
	Checks(ctx context.Context, only string, deep bool) []Check
	// Repair takes any step but RunFix.
	Repair(ctx context.Context, check string, step Step) error
	// Tell sends the owner a text by the first route that works, trying the
	// failing checks' channels last. The key is the same if it is tried again.
	Tell(ctx context.Context, key, text string, failing []string) error
	// Logs returns the end of the gateway's log.
	Logs() string
	// Diagnose has the coding agent look into a brief, and returns its finding.
	Diagnose(ctx context.Context, agent, brief string) (string, error)
	// Remember keeps what was learnt of an incident in procedural memory.
	Remember(ctx context.Context, in Incident) error
}

// GatewayCheck names the check on which those of the gateway's parts depend.
const GatewayCheck = "gateway"

// A Watchdog guards one state folder.
type Watchdog struct {
	Host
	State string // the folder
	Log   *slog.Logger

	journal    journal
	diagnosing sync.WaitGroup
	untold     string // why the owner could not be told, as last logged
}

// deepInterval is how often the checks that read whole databases run.
const deepInterval = 24 * time.Hour

// Run makes passes until ctx ends.
func (w *Watchdog) Run(ctx context.Context) error {
	// Whoever asks whether one is running holds the lock too, for a moment.
	starting, cancel := context.WithTimeoutCause(ctx, time.Second, fmt.Errorf("a watchdog is already guarding %s", w.State))
	defer cancel()
	release, err := lock(starting, w.path("guard.lock"))
	if err != nil {
		return err
	}
	defer release()
	defer w.diagnosing.Wait()
	w.Log.Info("watchdog ready", "state", w.State)
	var deepAt time.Time
	for {
		deep := time.Since(deepAt) > deepInterval
		if deep {
			deepAt = time.Now()
		}
		if _, err := w.pass(ctx, deep, func(Check) {}); err != nil && ctx.Err() == nil {
			w.Log.Error("a pass failed", "error", err)
		}
		debug.FreeOSMemory()
		config, _ := w.Settings()
		select {
		case <-ctx.Done():
			return nil
		case <-time.After(config.interval()):
		}
	}
}

// Once makes one pass, waits for its diagnosis if it starts one, and returns how things stand then.
func (w *Watchdog) Once(ctx context.Context) ([]Check, error) {
	var diagnosis []Check
	checks, err := w.pass(ctx, true, func(c Check) { diagnosis = append(diagnosis, c) })
	w.diagnosing.Wait()
	return append(checks, diagnosis...), err
}

// Look runs the checks, and repairs, records and sends nothing.
func (w *Watchdog) Look(ctx context.Context) []Check { return w.checks(ctx, "", true) }

func (w *Watchdog) pass(ctx context.Context, deep bool, diagnosed func(Check)) (checks []Check, err error) {
	err = w.withJournal(ctx, func() {
		checks = w.checks(ctx, "", deep)
		for i := 0; i < len(checks) && ctx.Err() == nil; i++ {
			if checks[i].OK {
				continue
			}
			checks[i] = w.attend(ctx, checks[i], failing(checks))
			if by := checks[i].RepairedBy; by == RestartGateway || by == WakeGateway {
				checks = merge(checks[:i+1], w.checks(ctx, "", deep)) // its parts are new, or can be seen now
			}
		}
		if ctx.Err() == nil {
			w.conclude(checks)
			w.report(ctx, failing(checks))
			w.startDiagnosis(ctx, checks, diagnosed)
		}
	})
	return checks, errors.Join(err, context.Cause(ctx))
}

func failing(checks []Check) (names []string) {
	for _, c := range checks {
		if !c.OK {
			names = append(names, c.Name)
		}
	}
	return names
}

func find(checks []Check, name string) (Check, bool) {
	if i := slices.IndexFunc(checks, func(c Check) bool { return c.Name == name }); i >= 0 {
		return checks[i], true
	}
	return Check{}, false
}

func merge(done, fresh []Check) []Check {
	for _, c := range fresh {
		if _, listed := find(done, c.Name); !listed {
			done = append(done, c)
		}
	}
	return done
}
