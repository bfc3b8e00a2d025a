package watchdog

import (
	"cmp"
	"context"
	"errors"
	"time"

	"pinza/internal/text"
)

const (
	repairWindow  = time.Hour // in which maxRepairs counts
	repairTimeout = 2 * time.Minute
	// A check with this many incidents in the window is flapping. Its next one
	// ends only once it has passed for a while, so that the owner is not flooded.
	flapping = 3
	steady   = 15 * time.Minute
)

// attend opens a failing check's incident, alerts the owner, and repairs it if
// that is due. It returns how the check stands then.
func (w *Watchdog) attend(ctx context.Context, c Check, failing []string) Check {
	in := w.journal.open(c.Name)
	if in == nil {
		// One failure may be a dropped packet, or a gateway that is just restarting.
		if c = w.await(ctx, c, time.Second); c.OK || ctx.Err() != nil {
			return c
		}
		in = w.journal.add(c)
		w.Log.Warn("a check fails", "check", c.Name, "detail", c.Detail)
	}
	in.Latest, in.Passing = c.Detail, time.Time{}
	w.report(ctx, failing)
	config, _ := w.Settings()
	if len(c.Steps) == 0 || !w.journal.mayRepair(in, config) {
		return c
	}
	in.Repairs = append(in.Repairs[max(len(in.Repairs)-maxRepairsKept, 0):], Repair{At: time.Now()})
	repair := &in.Repairs[len(in.Repairs)-1]
	for i, step := range c.Steps {
		repair.Tried = append(repair.Tried, string(step)+": not finished")
		w.save() // first, so that a repair which kills the watchdog still counts
		err := w.take(ctx, config, c.Name, step)
		if err == nil {
			if c = w.await(ctx, c, config.Patience()); !c.OK {
				err = errors.New("it still fails")
			}
		}
		if err == nil {
			w.Log.Info("repaired", "check", c.Name, "step", string(step))
			c.RepairedBy, in.RepairedBy = step, step
			repair.Tried[i] = string(step)
			break
		}
		repair.Tried[i] = string(step) + ": " + text.Line(w.Redact(err.Error()), 300)
		w.Log.Warn("a repair failed", "check", c.Name, "step", string(step), "error", err)
	}
	return c
}

func (w *Watchdog) take(ctx context.Context, config Config, check string, step Step) error {
	ctx, cancel := context.WithTimeoutCause(ctx, repairTimeout, errors.New("it did not finish in "+repairTimeout.String()))
	defer cancel()
	if step == RunFix {
		return Shell(ctx, config.Checks[check].Fix, w.Env(), "")
	}
	return w.Repair(ctx, check, step)
}

// await runs one check until it passes, or patience is spent.
func (w *Watchdog) await(ctx context.Context, c Check, patience time.Duration) Check {
	deadline := time.Now().Add(patience)
	for pause := 100 * time.Millisecond; !c.OK && time.Now().Before(deadline); pause *= 2 {
		select {
		case <-ctx.Done():
			return c
		case <-time.After(min(pause, time.Until(deadline))):
		}
		checks := w.checks(ctx, c.Name, false)
		if now, found := find(checks, c.Name); found {
			c = now
		} else if gateway, _ := find(checks, GatewayCheck); gateway.OK { // such as a browser that was stopped
			c = Result(c.Name, c.Tier, nil)
		}
	}
	return c
}

// mayRepair applies the cap to all of a check's incidents, and the back-off to this one.
func (j *journal) mayRepair(in *Incident, config Config) bool {
	recent := 0
	for _, other := range j.Incidents {
		for _, r := range other.Repairs {
			if other.Check == in.Check && time.Since(r.At).Abs() < repairWindow {
				recent++
			}
		}
	}
	if n := len(in.Repairs); n > 0 && time.Since(in.Repairs[n-1].At).Abs() < config.backoff(n) {
		return false
	}
	return recent < config.maxRepairs()
}

// conclude ends the incidents whose checks pass, or no longer exist.
func (w *Watchdog) conclude(checks []Check) {
	gateway, _ := find(checks, GatewayCheck)
	for _, in := range w.journal.Incidents {
		c, found := find(checks, in.Check)
		if !found {
			c = gateway // its parts cannot be seen while it is down
		}
		if !in.Ended.IsZero() || !c.OK {
			continue
		}
		in.Passing = cmp.Or(in.Passing, time.Now())
		if w.journal.recent(in.Check) <= flapping || time.Since(in.Passing) > steady {
			in.Ended = in.Passing
			w.Log.Info("a check passes again", "check", in.Check)
		}
	}
}
