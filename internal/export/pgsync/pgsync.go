// Package pgsync copies tables from SQLite to Postgres. Each table goes in one
// transaction together with its cursor, so a sync that is cut off leaves the
// table as it was, and the next one starts from there.
package pgsync

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"sync"

	"pinza/internal/config"
	"pinza/internal/export"
	"pinza/internal/store"
)

// Config is the `postgres` block.
type Config struct {
	URL     config.Secret    `key:"url"`
	Schema  string           `key:"schema"` // empty: pinza
	Include []export.Consent `key:"include" enum:"messages,memories"`
	Files   map[string]File  `key:"sqlite"` // by the prefix of their tables' names
}

// A File is a SQLite database of the user's.
type File struct {
	Path   string   `key:"path"`
	Tables []string `key:"tables"` // nil: all
}

// UnmarshalText takes a lone path.
func (f *File) UnmarshalText(path []byte) error {
	*f = File{Path: string(path)}
	return nil
}

// Options are what one sync works with.
type Options struct {
	Config
	DB      *store.DB
	Path    string // of DB
	Tables  []export.Table
	Apart   []Apart
	Secrets []string // are blanked wherever they appear
}

// A Report says what a sync did.
type Report struct {
	Schema string        `json:"schema"`
	Tables []TableReport `json:"tables"`
}

// A TableReport counts the rows that changed in Postgres.
type TableReport struct {
	Name    string `json:"name"`
	Written int64  `json:"written"`
	Deleted int64  `json:"deleted"`
	Whole   bool   `json:"whole"` // every row was read
	Error   string `json:"error,omitempty"`
}

// A Syncer runs one sync at a time. The zero value is ready.
type Syncer struct{ syncing sync.Mutex }

// Sync brings Postgres up to date. A table that fails does not hold back the others.
func (s *Syncer) Sync(ctx context.Context, o Options) (Report, error) {
	s.syncing.Lock()
	defer s.syncing.Unlock()
	return run(ctx, o)
}

// A session is one sync.
type session struct {
	Options
	pg     *postgres
	report Report
	faults []error
}

func run(ctx context.Context, o Options) (Report, error) {
	s := &session{Options: o, report: Report{Schema: cmp.Or(o.Schema, "pinza"), Tables: []TableReport{}}}
	var err error
	if s.pg, err = connect(ctx, o.Config); err != nil {
		return s.report, err
	}
	defer s.pg.close(ctx)
	if err := s.pg.prepare(ctx, s.report.Schema); err != nil {
		return s.report, fmt.Errorf("prepare the schema %s in Postgres: %w", s.report.Schema, err)
	}
	s.faults = append(s.faults, s.syncOwn(ctx))
	for _, a := range o.Apart {
		s.syncApart(ctx, a)
	}
	for _, name := range slices.Sorted(maps.Keys(o.Files)) {
		if err := s.syncFile(ctx, name, o.Files[name]); err != nil {
			s.faults = append(s.faults, fmt.Errorf("postgres.sqlite.%s: %s: %w", name, o.Files[name].Path, err))
		}
	}
	return s.report, cmp.Or(context.Cause(ctx), errors.Join(s.faults...))
}

// each syncs a table with do and notes the result, unless the connection is lost.
func (s *session) each(name string, do func(*TableReport) error) {
	if s.pg.IsClosed() {
		return
	}
	r := TableReport{Name: name}
	err := errors.New("another table has this name")
	if !slices.ContainsFunc(s.report.Tables, func(t TableReport) bool { return t.Name == name }) {
		err = do(&r)
	}
	if err != nil {
		if s.pg.IsClosed() {
			err = fmt.Errorf("the connection to Postgres was lost, and the next sync goes on from here: %w", err)
		}
		r = TableReport{Name: name, Error: err.Error()}
		s.faults = append(s.faults, fmt.Errorf("table %s: %w", name, err))
	}
	s.report.Tables = append(s.report.Tables, r)
}

// Ping reports whether Postgres takes a connection.
func Ping(ctx context.Context, c Config) error {
	pg, err := connect(ctx, c)
	if err == nil {
		pg.close(ctx)
	}
	return err
}
