package openclaw

import (
	"encoding/json"
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"pinza/internal/disk"
)

const ledgerName = "imported.json"

// A ledger is what earlier runs brought over.
type ledger struct {
	Source string `json:"source"`
	// Done has, for each thing, a digest of what the source held.
	Done map[string]string `json:"done"`
}

func readLedger(state string) (ledger, error) {
	l, path := ledger{Done: map[string]string{}}, filepath.Join(state, ledgerName)
	if !exists(path) {
		return l, nil
	}
	data, err := disk.Read(path, 1<<30)
	if err == nil {
		err = json.Unmarshal(data, &l)
	}
	if err != nil || l.Done == nil {
		return l, fmt.Errorf("%s is damaged; delete it, and import with --force", path)
	}
	return l, nil
}

func (im *Import) saveLedger() error {
	if !im.started {
		return nil
	}
	data, _ := json.Marshal(im.ledger) // strings always encode
	return disk.Write(im.to(ledgerName), data, 0o600)
}

// first reports whether a thing is new to the ledger, and enters it.
func (l ledger) first(kind, name string) bool {
	known := l.has(kind, name)
	l.Done[kind+":"+name] = "done"
	return !known
}

func (l ledger) has(kind, name string) bool { return l.Done[kind+":"+name] != "" }

func (l ledger) forget(kinds ...string) {
	maps.DeleteFunc(l.Done, func(key, _ string) bool {
		kind, _, _ := strings.Cut(key, ":")
		return slices.Contains(kinds, kind)
	})
}

// once does what no earlier run has done, and counts it.
func (im *Import) once(kind, name string, do func() error) error {
	if !im.ledger.has(kind, name) {
		if err := do(); err != nil {
			return err
		}
	}
	im.Report.count(kind, im.ledger.first(kind, name))
	return nil
}
