package audit

import (
	"errors"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"pinza/internal/text"
)

// An Installation is what the audit needs to know of Pinza itself.
type Installation struct {
	Private        []string // paths that hold keys or conversations
	LastBackup     time.Time
	LastBackupPath string
	Public         bool // other machines can reach the gateway
	TokenLength    int
	AnyOwner       bool
	OpenChats      []string            // accounts that anyone may write to
	Unconfined     []string            // agents whose commands have no sandbox
	Granted        []string            // powerful tools that people other than the owner have
	Changed        map[string][]string // how installed skills differ, by folder
	ChangedErr     error
}

const (
	oldBackup   = 7 * 24 * time.Hour
	strongToken = 20
)

func (in *inspection) backups() error {
	info, absent := os.Stat(in.own.LastBackupPath)
	switch age := in.now.Sub(in.own.LastBackup); {
	case in.own.LastBackup.IsZero():
		in.found(noBackup, "")
	case age > oldBackup:
		in.found(staleBackup, "", int(age.Hours()/24))
	case absent != nil:
		return errors.New("the last backup is no longer at " + in.own.LastBackupPath)
	case info.Mode().Perm()&0o077 != 0:
		in.found(readable, in.own.LastBackupPath)
	}
	return nil
}

func (in *inspection) permissions() (err error) {
	test := func(path, shown string, forbidden fs.FileMode, w weakness) {
		if info, failure := os.Stat(path); failure == nil && info.Mode().Perm()&forbidden != 0 {
			in.found(w, shown)
		} else if failure != nil && !errors.Is(failure, fs.ErrNotExist) {
			err = errors.Join(err, failure)
		}
	}
	for _, path := range in.own.Private {
		test(path, path, 0o077, readable)
	}
	for _, pattern := range []string{filepath.Join(in.Home, ".ssh", "id_*"), "/etc/ssh/ssh_host_*_key", "/etc/shadow"} {
		names, _ := fs.Glob(os.DirFS(in.Root), strings.TrimPrefix(pattern, "/"))
		for _, name := range slices.DeleteFunc(names, func(name string) bool { return strings.HasSuffix(name, ".pub") }) {
			test(in.path(name), "/"+name, 0o007, readable) // a group such as shadow may read some
		}
	}
	for _, name := range []string{filepath.Join(in.Home, ".ssh"), filepath.Join(in.Home, ".ssh", "authorized_keys"), "/etc/passwd", "/etc/sudoers", sshdConfig} {
		test(in.path(name), name, 0o002, writable)
	}
	return err
}

func (in *inspection) exposure() error {
	own := in.own
	if own.Public {
		in.found(publicGateway, "")
	}
	if own.TokenLength > 0 && own.TokenLength < strongToken {
		in.found(weakToken, "")
	}
	if own.AnyOwner {
		in.found(anyOwner, "")
	}
	for _, account := range own.OpenChats {
		in.found(openChat, account)
	}
	for _, agent := range own.Unconfined {
		in.found(unconfined, agent)
	}
	for _, grant := range own.Granted {
		in.found(granted, grant)
	}
	return nil
}

func (in *inspection) skills() error {
	for _, dir := range slices.Sorted(maps.Keys(in.own.Changed)) {
		if edits := in.own.Changed[dir]; len(edits) > 0 {
			in.found(changedSkill, dir, text.Line(strings.Join(edits, ", "), 150))
		}
	}
	return in.own.ChangedErr
}
