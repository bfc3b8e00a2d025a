package gateway

import (
	"context"
	"errors"
	"net/http"
	"path/filepath"
	"time"

	"pinza/internal/control"
	"pinza/internal/disk"
	"pinza/internal/export/pgsync"
	"pinza/internal/schedule"
)

// SyncPostgres brings the export up to date.
const SyncPostgres control.Op[struct{}, SyncReport] = "sync.postgres"

type postgresSettings struct {
	pgsync.Config
	Every schedule.Interval `key:"every"` // 0: only when asked
}

// A SyncReport says what was copied, and why the rest was not.
type SyncReport struct {
	pgsync.Report
	Error string `json:"error,omitempty"`
}

// decodePostgres anchors the user's files, and keeps Pinza's own out of them,
// since those hold keys.
func (s *settings) decodePostgres() (err error) {
	state := disk.Real(filepath.Dir(s.doc.Path))
	for name, file := range s.Postgres.Files {
		file.Path = disk.Abs(filepath.Dir(s.doc.Path), file.Path)
		s.Postgres.Files[name] = file
		own, _ := filepath.Match("pinza.db*", filepath.Base(disk.Real(file.Path)))
		if own && disk.Within(state, disk.Real(file.Path)) || disk.Within(filepath.Join(state, "whatsapp"), disk.Real(file.Path)) {
			err = errors.Join(err, s.doc.Root.Get("postgres", "sqlite", name).Errorf("postgres.sqlite.%s is one of Pinza's own databases, which hold secrets", name))
		}
	}
	return err
}

func (g *Gateway) postgresOperations(mux *http.ServeMux) {
	SyncPostgres.Handle(mux, func(ctx context.Context, _ struct{}) (SyncReport, error) {
		report, err := g.syncPostgres(ctx)
		if err != nil && len(report.Tables) > 0 {
			return SyncReport{report, err.Error()}, nil
		}
		return SyncReport{Report: report}, err
	})
}

func (g *Gateway) syncPostgres(ctx context.Context) (pgsync.Report, error) {
	s := g.live.Load().settings
	return g.syncer.Sync(ctx, pgsync.Options{Config: s.Postgres.Config, DB: g.db, Path: g.state.Path("pinza.db"),
		Tables: exportedTables(), Apart: g.exportedMemories(), Secrets: s.doc.SecretValues()})
}

func (g *Gateway) pingPostgres(ctx context.Context) error {
	return pgsync.Ping(ctx, g.live.Load().settings.Postgres.Config)
}

func (g *Gateway) postgresJobs(live *assembly) []builtin {
	c := live.settings.Postgres
	if c.Every == 0 || !c.URL.IsSet() {
		return nil
	}
	return []builtin{{ID: "postgres-sync", Every: time.Duration(c.Every), Run: func(ctx context.Context) (string, error) {
		_, err := g.syncPostgres(ctx)
		return "", err
	}}}
}

// startJobs sets the clock going.
func (g *Gateway) startJobs() {
	if !g.live.Load().settings.Postgres.URL.IsSet() {
		pgsync.Untrack(g.db)
	}
	g.scheduler.Start()
}
