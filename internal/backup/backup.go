// Package backup puts an installation into one archive while it runs, and
// brings it back on any machine.
//
// The archive is a gzipped tar: a manifest, then the files of each root under
// its name, then a checksum of all that. Any tar can unpack it.
package backup

import (
	"archive/tar"
	"fmt"
	"hash"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"time"
)

const (
	format       = 1
	manifestName = "manifest.json"
	checksumName = "checksum"
	stateRoot    = "state"
)

// A manifest says where the files were.
type manifest struct {
	Format  int       `json:"format"`
	Version string    `json:"version"`
	Created time.Time `json:"created"`
	Home    string    `json:"home"`
	Roots   []root    `json:"roots"` // the state folder first
	// Configs are the files in which paths are changed to the new places.
	Configs []string `json:"configs"`
}

// A root is a folder, or one file in it.
type root struct {
	Name    string   `json:"name"`
	Path    string   `json:"path"` // with links followed
	File    string   `json:"file,omitempty"`
	Aliases []string `json:"aliases,omitempty"` // other paths that led to it
}

// whole returns the path of the folder, or of the one file.
func (r root) whole() string { return filepath.Join(r.Path, r.File) }

// spellings returns every path that led to it.
func (r root) spellings() []string { return append([]string{r.whole()}, r.Aliases...) }

// A Summary describes an archive that was made or restored.
type Summary struct {
	Path    string    `json:"path"`
	Created time.Time `json:"createdAt"`
	Files   int       `json:"files"`
	Bytes   int64     `json:"bytes"` // of those files
	Places  []string  `json:"places"`
	// Skipped are the files that could not be read, and Replaced the folders
	// that now hold what was there before.
	Skipped  []string `json:"skipped,omitempty"`
	Replaced []string `json:"replaced,omitempty"`
}

// local are the parts of a state folder that are made again, or belong to one machine.
var local = []string{"logs", "cache", "tmp", "bin", "bundled", "tool-output", "browser", "backups", "watchdog", "workshop/approved", "workshop/held",
	"pinza.lock", "pinza.sock", "gateway.json", "service.json", lastName, "*.backup", "*.backup.partial", "memory/*.backup"}

// What a restore leaves or works in, in any root.
const (
	asidePrefix = "before-restore-"
	stagePrefix = ".pinza-"
)

func isLocal(rootName, name string) bool {
	if strings.HasPrefix(name, asidePrefix) || strings.HasPrefix(path.Base(name), stagePrefix) {
		return true
	}
	return rootName == stateRoot && slices.ContainsFunc(local, func(pattern string) bool {
		matched, _ := path.Match(pattern, name)
		return matched
	})
}

// databaseOf returns the database whose journal a file would be by its name, or "".
func databaseOf(file string) string {
	for _, suffix := range []string{"-wal", "-shm", "-journal"} {
		if database, ok := strings.CutSuffix(file, suffix); ok {
			return database
		}
	}
	return ""
}

// sumHeader adds to the checksum all that is restored of an entry beside its content.
func sumHeader(sum hash.Hash, h *tar.Header) {
	fmt.Fprintf(sum, "%q %c %o %d %q\n", h.Name, h.Typeflag, h.Mode, h.Size, h.Linkname)
}
