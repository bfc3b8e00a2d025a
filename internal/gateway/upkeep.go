package gateway

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"time"

	"pinza/internal/backup"
	"pinza/internal/disk"
	"pinza/internal/mailbox"
	"pinza/internal/model"
	"pinza/internal/pack/audit"
	"pinza/internal/pack/scout"
	"pinza/internal/schedule"
	"pinza/internal/session"
	"pinza/internal/setup"
	"pinza/internal/store"
	"pinza/internal/watchdog"
)

// upkeepSettings are the blocks of what keeps an unattended machine well.
type upkeepSettings struct {
	Watchdog  watchdog.Config `key:"watchdog"`
	Backup    backup.Config   `key:"backup"`
	Audit     audit.Config    `key:"audit"`
	Scout     scout.Config    `key:"scout"`
	Retention struct {
		// In days. 0 is for ever.
		Media    *int `key:"mediaDays" min:"0" max:"36500"`
		Sessions *int `key:"sessionDays" min:"0" max:"36500"`
		Usage    *int `key:"usageDays" min:"0" max:"36500"`
	} `key:"retention"`
}

// checkUpkeep finds the faults that would otherwise show only at night.
func (s *settings) checkUpkeep() (err error) {
	for key, job := range map[string][2]string{"backup": {s.Backup.Cron}, "audit": {s.Audit.Cron, s.Audit.Agent}, "scout": {s.Scout.Cron, s.Scout.Agent}} {
		if job[0] != "" {
			if _, wrong := (schedule.Schedule{Kind: schedule.Cron, Expr: job[0]}).Next(time.Now(), time.UTC, 1); wrong != nil {
				err = errors.Join(err, s.doc.Root.Get(key, "cron").Errorf("%s.cron: %v", key, wrong))
			}
		}
		if job[1] != "" && !s.hasAgent(job[1]) {
			err = errors.Join(err, s.doc.Root.Get(key, "agent").Errorf("%s.agent: there is no agent %q", key, job[1]))
		}
	}
	return err
}

func (g *Gateway) upkeepJobs(live *assembly) []builtin {
	s := live.settings
	jobs := []builtin{{ID: "retention", Cron: "47 4 * * *", Run: func(context.Context) (string, error) { return "", g.retain(time.Now()) }}}
	if s.Backup.On() {
		jobs = append(jobs, builtin{ID: "backup", Cron: cmp.Or(s.Backup.Cron, "30 3 * * *"), Timeout: 6 * time.Hour, Run: func(ctx context.Context) (string, error) {
			made, err := g.createBackup(ctx, "")
			return "", cmp.Or(err, failIf(made.Skipped != nil, "%s lacks %d files that could not be read: %.300s", made.Path, len(made.Skipped), fmt.Sprint(made.Skipped)))
		}})
	}
	if !isOff(s.Audit.Enabled) {
		jobs = append(jobs, builtin{ID: "security-audit", Cron: cmp.Or(s.Audit.Cron, "13 9 * * *"), Run: g.dailyAudit})
	}
	if s.Scout.Enabled {
		jobs = append(jobs, builtin{ID: "scout", Cron: cmp.Or(s.Scout.Cron, "23 10 * * *"), Run: g.dailyScout})
	}
	return jobs
}

// retain applies the limits that no part applies as it works.
func (g *Gateway) retain(now time.Time) (err error) {
	limits := g.live.Load().settings.Retention
	before := func(days *int, usual int) time.Time {
		if n := *cmp.Or(days, &usual); n > 0 {
			return now.AddDate(0, 0, -n)
		}
		return time.Time{}
	}
	files, bytes := 0, int64(0)
	for dir, cutoff := range map[string]time.Time{"media": before(limits.Media, 90), "tool-output": before(nil, 7), "tmp": before(nil, 7),
		"cache": before(nil, 90), "workshop/held": before(nil, 30)} {
		n, size := disk.Sweep(g.state.Path(dir), cutoff)
		files, bytes = files+n, bytes+size
	}
	copies, _ := filepath.Glob(g.state.Path("pinza.db.v*.backup"))
	for _, path := range copies {
		if info, absent := os.Stat(path); absent == nil && info.ModTime().Before(before(nil, 30)) {
			err = errors.Join(err, os.Remove(path))
		}
	}
	mailbox.Inbox{DB: g.db}.Prune(now)
	err = errors.Join(err, model.Ledger{DB: g.db}.Prune(before(limits.Usage, 400)))
	for more := true; more && err == nil; {
		err = g.db.Write(func(tx *store.Tx) (err error) {
			more, err = session.Prune(tx, before(limits.Sessions, 365))
			return err
		})
	}
	g.log.Info("retention applied", "files", files, "bytes", bytes)
	return err
}

// clearCaches frees what can be made again, or is only there to be looked at, on a disk that is full.
func clearCaches(state setup.State) {
	for _, dir := range []string{"cache", "tool-output", "tmp"} {
		disk.Sweep(state.Path(dir), time.Now().Add(-time.Hour)) // a turn may be using what is newer
	}
	older, _ := filepath.Glob(state.Path("logs", "*.1"))
	for _, path := range older {
		_ = os.Remove(path) // the check that follows says whether that was enough
	}
}
