package schedule

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"pinza/internal/chat"
	"pinza/internal/config"
	"pinza/internal/mailbox"
	"pinza/internal/store"
)

// A rig is a scheduler on a real database and a fake clock, and its Host.
type rig struct {
	*Scheduler
	t     *testing.T
	path  string
	setup *Setup
	do    func(context.Context, Work) (Result, error)

	mu   sync.Mutex
	done []string // the time and the step of each attempt
}

func inBubble(t *testing.T, test func(*rig)) {
	t.Parallel()
	synctest.Test(t, func(t *testing.T) {
		r := &rig{t: t, path: filepath.Join(t.TempDir(), "db"), setup: &Setup{Zone: time.UTC}}
		r.do = func(context.Context, Work) (Result, error) { return Result{Text: "out"}, nil }
		r.open()
		defer r.crash()
		test(r)
	})
}

func (r *rig) must(err error) {
	r.t.Helper()
	if err != nil {
		r.t.Fatal(err)
	}
}

func (r *rig) open() {
	log := slog.New(slog.DiscardHandler)
	db, err := store.Open(context.Background(), r.path, log)
	r.must(err)
	r.Scheduler = New(db, r, log)
}

// crash gives nothing time to finish.
func (r *rig) crash() {
	ended, end := context.WithCancel(context.Background())
	end()
	r.Close(ended)
	r.must(r.db.Close())
}

func (r *rig) downFor(d time.Duration) {
	r.crash()
	time.Sleep(d)
	r.open()
	r.Start()
}

func (r *rig) Setup() *Setup                       { return r.setup }
func (r *rig) Check(*Job, Task) error              { return nil }
func (r *rig) Abandon(Work)                        {}
func (r *rig) Posted(Work, Result, mailbox.Letter) {}
func (r *rig) Send(mailbox.Letter)                 {}
func (r *rig) Alert(text string) mailbox.Letter {
	return mailbox.Letter{To: chat.Address{Chat: "alerts"}, Text: text}
}

func (r *rig) Do(ctx context.Context, w Work) (Result, error) {
	r.mu.Lock()
	r.done = append(r.done, strings.TrimSpace(time.Now().In(r.setup.Zone).Format("02T15:04:05 ")+w.Name))
	r.mu.Unlock()
	return r.do(ctx, w)
}

func (r *rig) Letters(w Work, result Result) ([]mailbox.Letter, error) {
	return []mailbox.Letter{{To: chat.Address{Chat: w.Delivery.To}, Text: result.Text}}, nil
}

func (r *rig) add(when When) Entry {
	s, err := when.Schedule()
	r.must(err)
	e, err := r.Add(Job{Enabled: true, Schedule: s, Task: Task{Payload: ShellLine("work")}})
	r.must(err)
	return e
}

func (r *rig) strings(query string, args ...any) []string {
	synctest.Wait()
	all, err := store.All(context.Background(), r.db, func(row store.Row, s *string) error { return row.Scan(s) }, query, args...)
	r.must(err)
	return all
}

func (r *rig) sent(to string) []string {
	return r.strings(`SELECT text FROM outbox WHERE chat = ? ORDER BY id`, to)
}

func (r *rig) expect(got []string, want string) {
	r.t.Helper()
	if strings.Join(got, ", ") != want {
		r.t.Errorf("got %s, want %s", strings.Join(got, ", "), want)
	}
}

func (r *rig) expectRuns(want string) {
	r.t.Helper()
	r.expect(r.strings(`SELECT status || iif(slots > 1, ' ×' || slots, '') FROM job_runs ORDER BY id`), want)
}

func (r *rig) attempts() []string {
	synctest.Wait()
	r.mu.Lock()
	defer r.mu.Unlock()
	return slices.Clone(r.done)
}

func work(ctx context.Context, d time.Duration) error {
	select {
	case <-ctx.Done():
		return context.Cause(ctx)
	case <-time.After(d):
		return nil
	}
}

// declareExample loads the pipelines that the manual shows.
func (r *rig) declareExample() {
	path, err := filepath.Abs("../../examples/homelab/pipelines.json5")
	r.must(err)
	main := filepath.Join(r.t.TempDir(), "pinza.json")
	r.must(os.WriteFile(main, fmt.Appendf(nil, `{cron: {files: %q}}`, path), 0o600))
	doc, err := config.Load(main)
	r.must(errors.Join(err, doc.Embed("cron", "files", "jobs")))
	r.setup.Declared, err = DecodeJobs(doc, doc.Root.Get("cron", "jobs"), "cron.jobs")
	if r.must(err); doc.Warnings != nil {
		r.t.Fatal(doc.Warnings)
	}
}

func TestAMonthOfReportsAcrossAClockChangeAndRestarts(t *testing.T) {
	inBubble(t, func(r *rig) {
		zone := zoneNamed(t, "America/New_York")
		start := time.Date(2027, 3, 1, 0, 0, 0, 0, zone)
		time.Sleep(time.Until(start))
		r.setup.Zone = zone
		r.declareExample()
		r.do = func(ctx context.Context, w Work) (Result, error) {
			if w.Job.ID == "fetch" && w.Name == "maker" {
				return Result{}, errors.New("the source is dead")
			}
			run, _ := r.Run(context.Background(), w.Run)
			return Result{Text: run.Slot.In(zone).Format("01-02 15:04")}, work(ctx, time.Duration(len(w.Name))*10*time.Second)
		}
		r.Start()
		random, cutOff := rand.New(rand.NewPCG(7, 7)), 0
		var want []string
		for day := 1; day <= 31; day++ {
			for _, hour := range []int{7, 8, 17, 18} {
				// Somewhere from just before the slot to the end of its last step.
				time.Sleep(time.Until(time.Date(2027, 3, day, hour, 0, random.IntN(220)-20, 0, zone)))
				if random.IntN(3) > 0 {
					cutOff += len(r.strings(`SELECT job FROM job_runs WHERE status = 'running'`))
					r.downFor(time.Duration(random.IntN(1800)) * time.Second)
				}
				if hour%10 == 8 {
					want = append(want, fmt.Sprintf("03-%02d %02d:00", day, hour))
				}
			}
		}
		time.Sleep(2 * time.Hour)
		groups := r.strings(`SELECT DISTINCT chat FROM outbox WHERE chat != 'alerts'`)
		if len(groups) != 4 || cutOff < 20 {
			t.Errorf("reports went to %v, and %d runs were cut off", groups, cutOff)
		}
		for _, group := range groups {
			r.expect(r.sent(group), strings.Join(want, ", "))
		}
		r.expect(r.strings(`SELECT job || ' ' || status || ' ' || count(*) FROM job_runs GROUP BY job, status`), "fetch error 62, send ok 62")
		r.expect(r.strings(`SELECT count(*) FROM job_runs, json_each(steps) WHERE job = 'fetch' AND value ->> 'status' = 'ok'`), fmt.Sprint(3*62))
		r.expect(r.strings(`SELECT count(*) FROM outbox WHERE chat = 'alerts'`), "1")
	})
}

func TestDowntimeGivesOneCatchUpInOrder(t *testing.T) {
	inBubble(t, func(r *rig) {
		r.add(When{Cron: "0 8 * * *"})
		first := r.add(When{Cron: "0 7 * * *"})
		r.do = func(ctx context.Context, w Work) (Result, error) {
			return Result{Text: fmt.Sprint(w.Job.ID == first.ID)}, work(ctx, time.Minute)
		}
		r.downFor(3*24*time.Hour - 12*time.Hour)
		time.Sleep(time.Hour)
		r.expect(r.attempts(), "03T12:00:00, 03T12:01:00")
		r.expect(r.sent(""), "true, false")
		r.expectRuns("skipped ×2, ok, skipped ×2, ok")
	})
}

func TestADueSlotSurvivesListAndEdit(t *testing.T) {
	inBubble(t, func(r *rig) {
		e, off := r.add(When{Every: "1h"}), r.add(When{Every: "1h"})
		time.Sleep(61 * time.Minute)
		_, err := r.List(r.t.Context(), Filter{})
		r.must(err)
		e.Name, e.Schedule = "renamed", Schedule{Kind: Cron, Expr: "@daily"}
		_, err = r.Edit(e.Job)
		r.must(err)
		_, err = r.Enable(off.ID, false)
		r.must(err)
		r.Start()
		time.Sleep(5 * time.Hour)
		r.expectRuns("skipped, ok")
	})
}

func TestNoOverlapAndNoBlindRerun(t *testing.T) {
	inBubble(t, func(r *rig) {
		r.do = func(ctx context.Context, _ Work) (Result, error) { return Result{}, work(ctx, 35*time.Minute) }
		r.add(When{Every: "10m"})
		r.Start()
		time.Sleep(51 * time.Minute)
		r.downFor(time.Minute)
		r.expect(r.attempts(), "01T00:10:00, 01T00:50:00")
		r.expectRuns("ok, skipped ×3, error")
	})
}

func TestFailuresBackOffAndAlertOnce(t *testing.T) {
	inBubble(t, func(r *rig) {
		r.do = func(context.Context, Work) (Result, error) { return Result{}, errors.New("boom") }
		r.add(When{Every: "1m"})
		r.Start()
		time.Sleep(3 * time.Hour)
		r.expect(r.attempts(), "01T00:01:00, 01T00:02:00, 01T00:03:00, 01T00:08:00, 01T00:23:00, 01T01:23:00, 01T02:23:00")
		r.expect(r.strings(`SELECT sum(slots) FROM job_runs`), "180")
		if alerts := r.sent("alerts"); len(alerts) != 1 || !strings.Contains(alerts[0], "boom") {
			t.Errorf("alerts: %q", alerts)
		}
	})
}

func TestOneShots(t *testing.T) {
	inBubble(t, func(r *rig) {
		good, bad := r.add(When{At: "1m"}), r.add(When{At: "2m"})
		r.do = func(_ context.Context, w Work) (Result, error) {
			if w.Job.ID == good.ID {
				return Result{}, nil
			}
			return Result{}, errors.New("boom")
		}
		r.Start()
		time.Sleep(24 * time.Hour)
		r.expect(r.attempts(), "01T00:01:00, 01T00:02:00, 01T00:02:30, 01T00:03:30, 01T00:08:30")
		r.expect(r.strings(`SELECT id FROM jobs WHERE next_at IS NULL`), bad.ID)
		r.expect(r.strings(`SELECT count(*) FROM jobs`), "1")
	})
}

func TestSlotsFollowTheOwnersZone(t *testing.T) {
	inBubble(t, func(r *rig) {
		r.add(When{Cron: "0 9 * * *"})
		r.setup = &Setup{Zone: zoneNamed(t, "Asia/Shanghai")}
		r.Start()
		time.Sleep(12 * time.Hour)
		r.Restart()
		time.Sleep(24 * time.Hour)
		r.expect(r.attempts(), "01T09:00:00, 02T09:00:00")
		if h, err := r.Health(r.t.Context()); err != nil || !h.Running || h.Stalled || h.Jobs != 1 {
			t.Errorf("health is %+v, %v", h, err)
		}
	})
}

func TestAnIdleDayOfHeartbeatsIsOneRecord(t *testing.T) {
	inBubble(t, func(r *rig) {
		r.setup.Declared = Heartbeat{}.Jobs("main")
		r.do = func(context.Context, Work) (Result, error) { return Result{Skipped: "empty", Routine: true}, nil }
		r.Start()
		time.Sleep(24 * time.Hour)
		r.expectRuns("skipped ×48")
	})
}

func TestASchedulerThatCannotWorkIsStalledUntilRestarted(t *testing.T) {
	inBubble(t, func(r *rig) {
		stalled := func(after time.Duration) []string {
			time.Sleep(after)
			h, err := r.Health(context.Background())
			r.must(err)
			return []string{fmt.Sprint(h.Stalled)}
		}
		r.Start()
		r.add(When{Every: "30d"})
		r.expect(stalled(24*time.Hour), "false") // sleeping is no stall
		r.stopLoop()
		r.expect(stalled(4*glance), "true")
		r.Restart()
		r.expect(stalled(30*24*time.Hour), "false")
		r.expectRuns("ok")
	})
}

func TestARestartThatDoesNotHelpIsNoProgress(t *testing.T) {
	inBubble(t, func(r *rig) {
		r.Start()
		r.add(When{Every: "1h"})
		r.must(r.db.Write(func(tx *store.Tx) error {
			return tx.Exec(`CREATE TRIGGER broken BEFORE INSERT ON job_runs BEGIN SELECT raise(ABORT, 'broken'); END`)
		}))
		time.Sleep(time.Hour + 5*glance)
		r.Restart()
		time.Sleep(time.Second)
		if h, err := r.Health(r.t.Context()); err != nil || !h.Stalled || h.Overdue() < 5*glance {
			t.Errorf("health is %+v, %v", h, err)
		}
	})
}
