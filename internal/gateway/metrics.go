package gateway

import (
	"context"
	"errors"
	"maps"
	"os"
	"runtime"
	"runtime/metrics"
	"sync"
	"syscall"
	"time"

	"pinza/internal/backup"
	"pinza/internal/channel"
	"pinza/internal/mailbox"
	"pinza/internal/model"
	"pinza/internal/server"
	"pinza/internal/watchdog"
)

// counters follow the database's rows from one scrape to the next, so a turn
// pays nothing for them, and the pruning of old rows does not take them back.
type counters struct {
	mu                          sync.Mutex
	lastMessage, lastCall       int64
	messages, turns             server.Samples
	calls, tokens, usd, seconds server.Samples
}

func (c *counters) advance(ctx context.Context, g *Gateway) ([]server.Metric, error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.messages == nil {
		for _, s := range []*server.Samples{&c.messages, &c.turns, &c.calls, &c.tokens, &c.usd, &c.seconds} {
			*s = server.Samples{}
		}
	}
	var errs [3]error
	var tallies []model.Tally
	errs[0] = g.db.Flush()
	c.lastMessage, errs[1] = mailbox.Inbox{DB: g.db}.Ended(ctx, c.lastMessage, func(channel, outcome string, took time.Duration) {
		c.messages[server.Labels("channel", channel, "outcome", outcome)]++
		if outcome == "answered" {
			c.turns.Observe(took.Seconds(), 0.01, 0.1, 0.5, 1, 2.5, 5, 10, 30, 60, 300)
		}
	})
	tallies, c.lastCall, errs[2] = model.Ledger{DB: g.db}.Since(ctx, c.lastCall)
	for _, t := range tallies {
		of := []string{"agent", t.Agent, "model", t.Model}
		result := "ok"
		if t.Failed {
			result = "error"
		}
		c.calls[server.Labels(append(of, "result", result)...)] += float64(t.Calls)
		c.usd[server.Labels(of...)] += t.USD
		c.seconds[server.Labels(of...)] += t.Seconds
		for kind, n := range map[string]int{"input": t.Input, "output": t.Output, "cached": t.Cached} {
			c.tokens[server.Labels(append(of, "kind", kind)...)] += float64(n)
		}
	}
	counter := func(name, help string, s server.Samples) server.Metric {
		return server.Metric{Name: name, Type: "counter", Help: help, Samples: maps.Clone(s)}
	}
	return []server.Metric{
		counter("pinza_messages_total", "Messages that have ended.", c.messages),
		{Name: "pinza_turn_duration_seconds", Type: "histogram", Help: "From a message's arrival to its answer.", Samples: maps.Clone(c.turns)},
		counter("pinza_model_calls_total", "Calls to models.", c.calls),
		counter("pinza_model_tokens_total", "Tokens; input includes cached.", c.tokens),
		counter("pinza_model_cost_usd_total", "What calls cost, where the price is known.", c.usd),
		counter("pinza_model_call_seconds_total", "Time spent in calls.", c.seconds),
	}, errors.Join(errs[:]...)
}

// Metrics implements server.Backend.
func (g *Gateway) Metrics(ctx context.Context) ([]server.Metric, error) {
	all, err := g.counters.advance(ctx, g)
	gauges := func(name, help string, s server.Samples) {
		all = append(all, server.Metric{Name: name, Type: "gauge", Help: help, Samples: s})
	}
	gauge := func(name, help string, value float64) { gauges(name, help, server.Samples{"": value}) }
	up, progress, waiting, open := server.Samples{}, server.Samples{}, server.Samples{}, 0.0
	for _, h := range g.courier.Health() {
		of := server.Labels("channel", h.Channel, "account", h.Account)
		progress[of] = float64(max(h.Progress.Unix(), 0))
		up[of], waiting[of] = 0, 0
		if h.State == channel.Up {
			up[of] = 1
		}
	}
	backlogs, outboxErr := mailbox.Outbox{DB: g.db}.Backlogs(ctx)
	for _, b := range backlogs {
		waiting[server.Labels("channel", b.Account.Channel, "account", b.Account.Account)] = float64(b.Letters)
	}
	incidents, _ := watchdog.Incidents(string(g.state)) // the watchdog reports a damaged record
	for _, in := range incidents {
		if in.Ended.IsZero() {
			open++
		}
	}
	jobs, jobsErr := g.scheduler.Health(ctx)
	gauges("pinza_build_info", "The version, as a label.", server.Samples{server.Labels("version", Version()): 1})
	gauges("pinza_channel_up", "Whether an account is connected.", up)
	gauges("pinza_channel_progress_timestamp_seconds", "An account's last sign of life.", progress)
	gauges("pinza_outbox_pending", "Messages that wait to be sent.", waiting)
	gauge("pinza_inbox_pending", "Messages that wait for an answer.", float64(g.dispatcher.Pending()))
	gauge("pinza_jobs_running", "Runs under way.", float64(jobs.Active))
	gauge("pinza_jobs_failing", "Jobs whose last run failed.", float64(len(jobs.Failing)))
	gauge("pinza_incidents_open", "The watchdog's incidents that have not ended.", open)
	gauge("pinza_backup_timestamp_seconds", "When the last backup was made; 0 if none was.", float64(max(backup.Last(string(g.state)).Created.Unix(), 0)))
	if info, err := os.Stat(g.state.Path("pinza.db")); err == nil {
		gauge("pinza_database_bytes", "The size of pinza.db.", float64(info.Size()))
	}
	gauge("pinza_memory_bytes", "Memory that the Go runtime holds.", float64(heldMemory()))
	gauge("go_goroutines", "Goroutines.", float64(runtime.NumGoroutine()))
	gauge("process_start_time_seconds", "When the gateway started.", float64(g.started.Unix()))
	var usage syscall.Rusage
	if syscall.Getrusage(syscall.RUSAGE_SELF, &usage) == nil {
		all = append(all, server.Metric{Name: "process_cpu_seconds_total", Type: "counter", Help: "Processor time.",
			Samples: server.Samples{"": time.Duration(usage.Utime.Nano() + usage.Stime.Nano()).Seconds()}})
	}
	return all, errors.Join(err, outboxErr, jobsErr)
}

func heldMemory() int64 {
	samples := []metrics.Sample{{Name: "/memory/classes/total:bytes"}, {Name: "/memory/classes/heap/released:bytes"}}
	metrics.Read(samples)
	return int64(samples[0].Value.Uint64() - samples[1].Value.Uint64())
}
