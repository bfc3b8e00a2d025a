package skill

import (
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"path/filepath"
	"sync"

	"pinza/internal/disk"
	"pinza/internal/sandbox"
)

// A Record is what the owner has decided about one skill.
type Record struct {
	// Granted holds while the skill's Digest is this one.
	Granted sandbox.Permissions `json:"granted,omitzero"`
	Digest  string              `json:"digest,omitempty"`
	// Quarantine is the finding that keeps it out of use.
	Quarantine string `json:"quarantine,omitempty"`
	// Trusted is the Digest for which the owner overrode a quarantine.
	Trusted string `json:"trusted,omitempty"`
	// Files are the SHA-256 of each file as it was installed.
	Files map[string]string `json:"files,omitempty"`
}

// GrantedTo returns what is granted to the skill as it now is in its folder: nothing, once it has changed.
func (r Record) GrantedTo(dir string) sandbox.Permissions {
	// An update leaves no digest, and a skill that cannot be read has none either.
	if r.Granted.IsZero() || r.Digest == "" || r.Digest != Digest(dir) {
		return sandbox.Permissions{}
	}
	return r.Granted
}

// Trust keeps the records, in a file that no command can reach.
type Trust struct {
	Path string
	mu   sync.Mutex
}

// key stays the same when the state folder, or the home, moves.
func (t *Trust) key(dir string) string {
	for _, base := range [][2]string{{"", filepath.Dir(t.Path)}, {"~", disk.Abs("/", "~")}} {
		if rel, err := filepath.Rel(disk.Real(base[1]), dir); err == nil && filepath.IsLocal(rel) {
			return filepath.Join(base[0], rel)
		}
	}
	return dir
}

func (t *Trust) read() (map[string]Record, error) {
	records := map[string]Record{}
	data, err := disk.Read(t.Path, 64<<20)
	if err == nil {
		err = json.Unmarshal(data, &records)
	}
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, fmt.Errorf("%s cannot be read; mend it, or delete it and scan and grant again: %w", t.Path, err)
	}
	return records, nil
}

// Of returns the record of the skill in a folder.
func (t *Trust) Of(dir string) (Record, error) {
	records, err := t.read()
	return records[t.key(disk.Real(dir))], err
}

// Change edits the record of the skill in a folder.
func (t *Trust) Change(dir string, change func(*Record)) error {
	t.mu.Lock()
	defer t.mu.Unlock()
	records, err := t.read()
	if err != nil {
		return err
	}
	key := t.key(disk.Real(dir))
	record := records[key]
	change(&record)
	records[key] = record
	if record.Granted.IsZero() && record.Quarantine+record.Trusted == "" && record.Files == nil {
		delete(records, key)
	}
	data, err := json.MarshalIndent(records, "", " ")
	if err != nil {
		return err
	}
	return disk.Write(t.Path, data, 0o600)
}

// loadRecords gives each skill its record. If they cannot be read, no skill from
// elsewhere is used, since any of them may have been quarantined.
func (s *scan) loadRecords() {
	t := s.library.Trust
	if t == nil || s.stamps.Add(t.Path) == nil {
		return
	}
	records, err := t.read()
	for _, skill := range s.skills {
		if skill.folder == "" {
			continue
		}
		if err != nil && isForeign(skill.folder) {
			skill.Fault = err.Error()
		}
		skill.record = records[t.key(skill.folder)]
		skill.record.Files, skill.Quarantined = nil, skill.record.Quarantine != ""
	}
}
