package gateway

import (
	"context"
	"encoding/json"
	"errors"
	"log/slog"
	"os"
	"path/filepath"
	"strings"

	"pinza/internal/backup"
	"pinza/internal/control"
	"pinza/internal/disk"
	"pinza/internal/mailbox"
	"pinza/internal/session"
	"pinza/internal/setup"
	"pinza/internal/store"
)

func (g *Gateway) createBackup(ctx context.Context, path string) (backup.Summary, error) {
	return Backup(ctx, g.state, path)
}

// Backup writes an archive to path or, if that is empty, among the scheduled
// ones. It needs no gateway and no valid configuration, and disturbs neither.
func Backup(ctx context.Context, state setup.State, path string) (backup.Summary, error) {
	if !exists(state.Config()) {
		return backup.Summary{}, errors.New("there is nothing to back up in " + string(state))
	}
	g, sources := &Gateway{state: state}, disk.Stamps{}
	s, broken := g.read(state.Config(), &sources)
	if broken != nil {
		s, _ = g.read(g.lastGoodPath(), new(disk.Stamps))
	}
	home, _ := os.UserHomeDir()
	plan := backup.Plan{Version: Version(), Home: home, State: string(state)}
	plan.Configs = append(sources.Paths(), g.lastGoodPath(), state.Path("skill-trust.json"))
	var c backup.Config
	if s != nil {
		c, plan.Others = s.Backup, g.folders(s)
	}
	plan.Skip = c.Folder(string(state))
	if path == "" {
		return c.Rotate(ctx, plan)
	}
	return backup.Create(ctx, plan, path)
}

// folders returns the workspaces and the skills, with those that are only linked to.
func (g *Gateway) folders(s *settings) (dirs []string) {
	for _, as := range s.agents {
		dirs = append(dirs, as.Workspace)
		for _, root := range g.skillRoots(s, as) {
			entries, _ := os.ReadDir(root.Dir)
			for _, entry := range entries {
				if entry.Type()&os.ModeSymlink != 0 && root.FollowLinks {
					dirs = append(dirs, filepath.Join(root.Dir, entry.Name()))
				}
			}
			dirs = append(dirs, root.Dir)
		}
	}
	return dirs
}

// Restore brings an archive back into a state folder that no process is using.
func Restore(ctx context.Context, state setup.State, path string, force bool) (backup.Summary, error) {
	home, _ := os.UserHomeDir()
	return backup.Restore(ctx, path, backup.Target{Home: home, State: string(state), Force: force,
		Hold: func() (func() error, error) {
			host, err := control.Acquire(string(state))
			if err != nil {
				return nil, errors.New(err.Error() + "; stop the gateway and the watchdog first")
			}
			return host.Release, nil
		},
		Moved: func(ctx context.Context, staged string, from []string) error {
			return moveMedia(ctx, filepath.Join(staged, "pinza.db"), from, string(state))
		}})
}

// moveMedia lets stored messages find their attachments in the new state folder.
func moveMedia(ctx context.Context, database string, from []string, to string) error {
	if !exists(database) {
		return nil
	}
	db, err := store.Open(ctx, database, slog.New(slog.DiscardHandler))
	if err != nil {
		return err
	}
	spelt := func(state string) string {
		quoted, _ := json.Marshal(filepath.Join(state, "media") + "/")
		return strings.TrimSuffix(string(quoted), `"`)
	}
	return errors.Join(db.Write(func(tx *store.Tx) (err error) {
		for _, old := range from {
			err = errors.Join(err, mailbox.MoveFiles(tx, spelt(old), spelt(to)), session.MoveFiles(tx, spelt(old), spelt(to)))
		}
		return err
	}), db.Close())
}
