// Package openclaw brings an OpenClaw state folder over, from the SQLite layout
// or the older JSON one. It only reads the source, and it keeps a ledger, so
// that a later run adds what is new and brings back nothing that was removed.
package openclaw

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"syscall"
	"time"

	"pinza/internal/config"
	"pinza/internal/disk"
	"pinza/internal/json5"
	"pinza/internal/schedule"
)

// ErrOccupied means that Pinza has a configuration of its own.
var ErrOccupied = errors.New("there is a configuration already")

// An Agent is one of the imported configuration's, as Pinza understands it.
type Agent struct {
	ID, Workspace string
	ExecMode      string
}

// Options say what to import, and how.
type Options struct {
	Source, State string // absolute
	DryRun        bool
	// Force replaces what differs in State, and keeps the old files aside.
	Force bool
	// Check returns a configuration's agents, or its faults.
	Check func(*config.Document) ([]Agent, error)
}

// An Import is one run: Begin, Files, Records and Close, in that order.
type Import struct {
	Options
	Report Report

	temp      string // for copies of databases, and for a dry run's configuration
	aside     string // for what Force replaces
	ledger    ledger
	paths     *mender
	config    *config.Document // the source's
	shared    *database        // nil in the older layout
	agents    []Agent
	jobs      []schedule.Job
	scratch   map[string]string    // heartbeat checklists, by agent
	databases map[string]*database // by agent
	visited   map[string]bool      // in the source, relative to it
	started   bool                 // it holds the state folder, and may write there
}

// Locate returns the folder of the user's OpenClaw, whether or not it exists.
func Locate() string {
	if dir := os.Getenv("OPENCLAW_STATE_DIR"); dir != "" {
		return disk.Abs("", dir)
	}
	present, old := disk.Abs("/", "~/.openclaw"), disk.Abs("/", "~/.clawdbot")
	if !IsState(present) && IsState(old) {
		return old
	}
	return present
}

// IsState reports whether a folder holds OpenClaw's configuration.
func IsState(dir string) bool { return configName(dir) != "" }

func configName(dir string) string {
	for _, name := range []string{"openclaw.json", "clawdbot.json"} {
		if exists(filepath.Join(dir, name)) {
			return name
		}
	}
	return ""
}

// IsBlank reports whether Pinza's configuration is absent, or holds only the
// token that any command gives a new state folder.
func IsBlank(state string) bool {
	doc, err := config.Load(filepath.Join(state, pinzaConfig))
	if err != nil {
		return false
	}
	doc.Raw.Get("gateway", "auth").Take("token")
	return isHollow(doc.Raw)
}

func isHollow(n *json5.Node) bool {
	for _, m := range n.Members {
		if !isHollow(m.Value) {
			return false
		}
	}
	return n.Kind == json5.Object
}

func exists(path string) bool {
	_, err := os.Lstat(path)
	return err == nil
}

// Begin checks that the import can be made, and writes nothing to the state folder.
func Begin(ctx context.Context, o Options) (_ *Import, err error) {
	im := &Import{
		Options:   o,
		Report:    Report{Source: o.Source, State: o.State, DryRun: o.DryRun, Carried: []Tally{}, Notes: []Note{}},
		aside:     filepath.Join(o.State, "before-import-"+time.Now().Format("20060102-150405")),
		paths:     newMender(o.Source, o.State),
		databases: map[string]*database{},
		visited:   map[string]bool{},
	}
	source, state := disk.Real(o.Source), disk.Real(o.State)
	switch {
	case !IsState(o.Source):
		return nil, fmt.Errorf("%s has no openclaw.json; name OpenClaw's state folder, which is usually ~/.openclaw", o.Source)
	case disk.Within(source, state) || disk.Within(state, source):
		return nil, fmt.Errorf("%s and Pinza's folder, %s, must lie apart", o.Source, o.State)
	}
	if im.config, err = config.Load(im.from(configName(o.Source))); err != nil {
		return nil, err
	}
	if im.ledger, err = readLedger(o.State); err != nil {
		return nil, err
	}
	if im.ledger.Source != source {
		if !o.Force && !IsBlank(o.State) {
			return nil, fmt.Errorf("%w in %s; --force replaces what differs, and keeps the old files", ErrOccupied, o.State)
		}
		im.ledger = ledger{Source: source, Done: map[string]string{}}
	}
	if im.temp, err = os.MkdirTemp("", "pinza-import-"); err != nil {
		return nil, err
	}
	if im.shared, err = im.openDatabase(ctx, "state/openclaw.sqlite"); err != nil {
		return nil, errors.Join(err, os.RemoveAll(im.temp))
	}
	return im, nil
}

// Files brings over the configuration, the workspaces and the skills.
func (im *Import) Files(ctx context.Context) error {
	// First, so that a run that is cut off does not find the state occupied by itself.
	im.started = !im.DryRun
	if err := im.saveLedger(); err != nil {
		return err
	}
	for _, step := range []func(context.Context) error{
		im.copyConfig, im.copyFolders, im.adaptConfig, im.furnish, im.readJobs, im.copyNamed,
	} {
		if ctx.Err() != nil {
			return context.Cause(ctx)
		}
		if err := step(ctx); err != nil {
			return err
		}
	}
	if !im.DryRun {
		syscall.Sync() // once for all files, before the ledger says that they are there
	}
	return nil
}

// Records brings over the jobs, the pairings and the conversations.
func (im *Import) Records(ctx context.Context, home Home) error {
	for _, step := range []func(context.Context, Home) error{im.addJobs, im.addPairings, im.addSessions} {
		if err := step(ctx, home); err != nil {
			return err
		}
	}
	im.noteLeftovers(ctx)
	return nil
}

// Close records what was done, and removes the copies of the databases.
func (im *Import) Close() error {
	im.shared.close()
	for _, db := range im.databases {
		db.close()
	}
	return errors.Join(im.saveLedger(), os.RemoveAll(im.temp))
}

func (im *Import) from(rel string) string { return filepath.Join(im.Source, rel) }
func (im *Import) to(rel string) string   { return filepath.Join(im.State, rel) }

// list returns the names in a folder of the source, which may be absent.
func (im *Import) list(rel string) (names []string) {
	entries, _ := os.ReadDir(im.from(rel))
	for _, entry := range entries {
		names = append(names, entry.Name())
	}
	return names
}
