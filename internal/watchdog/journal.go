package watchdog

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"sync"
	"syscall"
	"time"

	"pinza/internal/disk"
)

// An Incident is one check's failure, from its start to its end.
type Incident struct {
	ID         int       `json:"id"`
	Check      string    `json:"check"`
	Tier       int       `json:"tier"`
	Detail     string    `json:"detail"` // at its start
	Latest     string    `json:"latest"`
	Started    time.Time `json:"startedAt"`
	Ended      time.Time `json:"endedAt,omitzero"`
	Passing    time.Time `json:"passingSince,omitzero"`
	Repairs    []Repair  `json:"repairs,omitempty"`
	RepairedBy Step      `json:"repairedBy,omitempty"`
	Diagnosed  time.Time `json:"diagnosedAt,omitzero"` // when it was asked for
	Finding    string    `json:"finding,omitempty"`

	// What has been done about telling the owner, and the agent's memory.
	Alerted    bool `json:"alerted"`
	Cleared    bool `json:"cleared"`
	Explained  bool `json:"explained,omitempty"`
	Remembered bool `json:"remembered,omitempty"`
}

// A Repair is one round of steps, each with how it went.
type Repair struct {
	At    time.Time `json:"at"`
	Tried []string  `json:"tried"`
}

const (
	maxIncidents   = 200
	maxRepairsKept = 20
	// spareBytes of blanks follow the JSON, so that it can grow in place on a full disk.
	spareBytes = 16 << 10
)

// A journal is the incidents, oldest first. It is a file and not a table, since
// it is most needed when the database is not to be had.
type journal struct {
	Incidents []*Incident `json:"incidents"`

	mu      sync.Mutex
	stamps  disk.Stamps
	saved   []byte // nil until it has been read
	unsaved bool
}

func pathIn(state, name string) string { return filepath.Join(state, "watchdog", name) }

func (w *Watchdog) path(name string) string { return pathIn(w.State, name) }

const journalFile = "incidents.json"

// Incidents returns those of a state folder, the newest first.
func Incidents(state string) ([]*Incident, error) {
	j := journal{Incidents: []*Incident{}}
	err := j.read(pathIn(state, journalFile))
	slices.Reverse(j.Incidents)
	return j.Incidents, err
}

func (j *journal) read(path string) error {
	j.stamps, j.saved = disk.Stamps{}, []byte{}
	j.stamps.Add(path)
	data, err := disk.Read(path, 64<<20)
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	if err != nil {
		return err
	}
	var stored journal
	if err := json.Unmarshal(data, &stored); err != nil {
		return &fs.PathError{Op: "read", Path: path, Err: err}
	}
	present := slices.DeleteFunc(stored.Incidents, func(in *Incident) bool { return in == nil })
	j.Incidents = append(j.Incidents[:0], present...)
	j.saved = bytes.TrimSpace(data)
	return nil
}

// withJournal runs work while no other pass does, in this process or another.
func (w *Watchdog) withJournal(ctx context.Context, work func()) error {
	release, err := lock(ctx, w.path("pass.lock"))
	if err != nil {
		return err
	}
	defer release()
	w.journal.mu.Lock()
	defer w.journal.mu.Unlock()
	if j := &w.journal; j.saved == nil || j.stamps.Changed() && !j.unsaved {
		if err := j.read(w.path(journalFile)); err != nil {
			w.Log.Error("the record of incidents is damaged, and starts afresh", "error", err)
		}
	}
	work()
	w.save()
	return nil
}

func (w *Watchdog) save() {
	j, path := &w.journal, w.path(journalFile)
	data, _ := json.Marshal(j) // of text, numbers and times
	if bytes.Equal(data, j.saved) {
		return
	}
	err := disk.Write(path, append(slices.Clip(data), bytes.Repeat([]byte(" "), spareBytes)...), 0o600)
	if err != nil {
		err = overwrite(path, data)
	}
	if err == nil {
		j.saved = data
	} else if !j.unsaved {
		w.Log.Error("the record of incidents could not be saved", "error", err)
	}
	j.unsaved = err != nil
}

// overwrite takes no new room on the disk.
func overwrite(path string, data []byte) error {
	f, err := os.OpenFile(path, os.O_WRONLY, 0)
	if err != nil {
		return err
	}
	defer f.Close()
	info, err := f.Stat()
	if err != nil {
		return err
	}
	if info.Size() < int64(len(data)) {
		return syscall.ENOSPC
	}
	_, err = f.Write(append(slices.Clip(data), bytes.Repeat([]byte(" "), int(info.Size())-len(data))...))
	return errors.Join(err, f.Sync())
}

func (j *journal) open(check string) *Incident {
	if i := slices.IndexFunc(j.Incidents, func(in *Incident) bool { return in.Check == check && in.Ended.IsZero() }); i >= 0 {
		return j.Incidents[i]
	}
	return nil
}

func (j *journal) add(c Check) *Incident {
	in := &Incident{ID: 1, Check: c.Name, Tier: c.Tier, Detail: c.Detail, Started: time.Now()}
	if n := len(j.Incidents); n > 0 {
		in.ID = j.Incidents[n-1].ID + 1
	}
	j.Incidents = slices.DeleteFunc(j.Incidents, func(old *Incident) bool { return old.ID <= in.ID-maxIncidents && !old.Ended.IsZero() })
	j.Incidents = append(j.Incidents, in)
	return in
}

func (j *journal) recent(check string) (n int) {
	for _, in := range j.Incidents {
		if in.Check == check && time.Since(in.Started).Abs() < repairWindow {
			n++
		}
	}
	return n
}

// lock waits for a file's lock, which the kernel frees however the process ends.
func lock(ctx context.Context, path string) (release func(), err error) {
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return nil, err
	}
	f, err := os.OpenFile(path, os.O_CREATE|os.O_RDWR, 0o600)
	if err != nil {
		return nil, err
	}
	for err == nil {
		err = syscall.Flock(int(f.Fd()), syscall.LOCK_EX|syscall.LOCK_NB)
		if err == nil {
			return func() { _ = f.Close() }, nil
		}
		if errors.Is(err, syscall.EWOULDBLOCK) {
			time.Sleep(100 * time.Millisecond)
			err = context.Cause(ctx)
		}
	}
	_ = f.Close()
	return nil, err
}

// Guarding reports whether a watchdog is running for a state folder.
func Guarding(state string) bool {
	f, err := os.Open(pathIn(state, "guard.lock"))
	if err != nil {
		return false
	}
	defer f.Close()
	return syscall.Flock(int(f.Fd()), syscall.LOCK_SH|syscall.LOCK_NB) != nil
}
