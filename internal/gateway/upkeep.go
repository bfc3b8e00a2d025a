package gateway

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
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
	for _, job := range []struct{ key, cron, agent string }{
		{"backup", s.Backup.Cron, ""},
		{"audit", s.Audit.Cron, s.Audit.Agent},
		{"scout", s.Scout.Cron, s.Scout.Agent},
	} {
		if job.cron != "" {
			when := schedule.Schedule{Kind: schedule.Cron, Expr: job.cron}
			if _, wrong := when.Next(time.Now(), time.UTC, 1); wrong != nil {
				err = errors.Join(err, s.doc.Root.Get(job.key, "cron").Errorf("%s.cron: %v", job.key, wrong))
			}
		}
		if job.agent != "" && !s.hasAgent(strings.ToLower(job.agent)) {
			err = errors.Join(err, s.doc.Root.Get(job.key, "agent").Errorf("%s.agent: there is no agent %q", job.key, job.agent))
		}
	}
	if s.Scout.Enabled && len(s.Scout.Feeds)+len(s.Scout.Searches) == 0 {
		s.doc.Warnf(s.doc.Root.Get("scout"), "the scout has nowhere to look until scout.feeds or scout.searches is set")
	}
	return err
}

func (g *Gateway) upkeepJobs(live *assembly) []builtin {
	s := live.settings
	jobs := []builtin{{ID: "retention", Cron: "47 4 * * *", Run: func(context.Context) (string, error) { return "", g.retain(time.Now()) }}}
	if s.Backup.On() {
		jobs = append(jobs, builtin{ID: "backup", Cron: cmp.Or(s.Backup.Cron, "30 3 * * *"), Timeout: 6 * time.Hour, Run: g.scheduledBackup})
	}
	if !isOff(s.Audit.Enabled) {
		jobs = append(jobs, builtin{ID: auditJob, Cron: cmp.Or(s.Audit.Cron, "13 9 * * *"), Run: g.dailyAudit})
	}
	if s.Scout.Enabled {
		jobs = append(jobs, builtin{ID: scoutJob, Cron: cmp.Or(s.Scout.Cron, "23 10 * * *"), Run: g.dailyScout})
	}
	return jobs
}

// scheduledBackup fails if files are missing, since that is how the owner hears of it.
func (g *Gateway) scheduledBackup(ctx context.Context) (string, error) {
	made, err := g.createBackup(ctx, "")
	if err == nil && made.Skipped != nil {
		err = fmt.Errorf("%s lacks %d files that could not be read: %.300s", made.Path, len(made.Skipped), strings.Join(made.Skipped, "; "))
	}
	return "", err
}

// retain applies the limits that no part applies as it works.
func (g *Gateway) retain(now time.Time) (err error) {
	limits := g.live.Load().settings.Retention
	before := func(days int) time.Time {
		if days == 0 {
			return time.Time{}
		}
		return now.AddDate(0, 0, -days)
	}
	mediaDays := *cmp.Or(limits.Media, new(90))
	files, bytes := 0, int64(0)
	for dir, days := range map[string]int{"media": mediaDays, "tool-output": 7, "tmp": 7, "cache": 90, "workshop/held": 30} {
		n, size := disk.Sweep(g.state.Path(dir), before(days))
		files += n
		bytes += size
	}
	copies, _ := filepath.Glob(g.state.Path("pinza.db.v*.backup"))
	for _, path := range copies {
		if info, absent := os.Stat(path); absent == nil && info.ModTime().Before(before(30)) {
			err = errors.Join(err, os.Remove(path))
		}
	}
	mailbox.Inbox{DB: g.db}.Prune(now)
	err = errors.Join(err, model.Ledger{DB: g.db}.Prune(before(*cmp.Or(limits.Usage, new(400)))))
	for more := true; more && err == nil; {
		err = g.db.Write(func(tx *store.Tx) (err error) {
			more, err = session.Prune(tx, before(*cmp.Or(limits.Sessions, new(365))))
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
