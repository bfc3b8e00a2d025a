package backup

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"os"
	"path/filepath"
	"strings"
	"time"

	"pinza/internal/disk"
)

// Config is the `backup` block. Setting any of it turns the scheduled backup on.
type Config struct {
	Enabled *bool  `key:"enabled"`
	Dir     string `key:"dir"`          // empty: backups, in the state folder
	Cron    string `key:"cron"`         // empty: each night
	Keep    int    `key:"keep" min:"1"` // 0: 7
}

// On reports whether backups are scheduled.
func (c Config) On() bool { return c != Config{} && (c.Enabled == nil || *c.Enabled) }

// Folder returns where they go.
func (c Config) Folder(state string) string { return disk.Abs(state, cmp.Or(c.Dir, "backups")) }

const namePattern = "pinza-20060102-150405.000.tar.gz"

// Rotate makes a backup, reads it back, and only then removes the oldest of those that it made.
func (c Config) Rotate(ctx context.Context, p Plan) (Summary, error) {
	dir := c.Folder(p.State)
	s, err := Create(ctx, p, filepath.Join(dir, time.Now().UTC().Format(namePattern)))
	if err == nil {
		_, err = Verify(ctx, s.Path)
	}
	if err != nil {
		return s, err
	}
	entries, err := os.ReadDir(dir)
	var older []string
	for _, entry := range entries {
		path := filepath.Join(dir, entry.Name())
		if _, other := time.Parse(namePattern, entry.Name()); other == nil && path != s.Path {
			older = append(older, path)
		} else if info, _ := entry.Info(); strings.HasPrefix(entry.Name(), stagePrefix) && info != nil && time.Since(info.ModTime()) > 24*time.Hour {
			_ = os.RemoveAll(path) // of a backup that was killed
		}
	}
	for _, path := range older[:max(len(older)+1-cmp.Or(c.Keep, 7), 0)] {
		err = errors.Join(err, os.Remove(path))
	}
	return s, err
}

const lastName = "last-backup.json"

func noteLast(state string, s Summary) {
	data, _ := json.Marshal(s)
	_ = disk.Write(filepath.Join(state, lastName), data, 0o600) // without it, the audit only asks for another
}

// Last returns the latest backup of a state folder. It is zero if there was none.
func Last(state string) (s Summary) {
	if data, err := os.ReadFile(filepath.Join(state, lastName)); err == nil {
		_ = json.Unmarshal(data, &s)
	}
	return s
}
