package skill

import (
	"encoding/json"
	"fmt"
	"os"

	"pinza/internal/disk"
)

// minIndexed is the number of skills below which reading them is as quick as
// reading an index of them.
const minIndexed = 20

// An indexed skill is a manifest, and the version of the file that it came from.
type indexed struct {
	Version  string
	Manifest Manifest
	Fault    string // the manifest's own JSON leaves these two out
	Size     int
}

func (i indexed) manifest() Manifest {
	i.Manifest.Fault, i.Manifest.Size = i.Fault, i.Size
	return i.Manifest
}

// An index file is only a cache: if it is missing or unreadable, the skills are read.
type index struct {
	Reader string // another build, or another limit, may read a file differently
	Files  map[string]indexed
}

func reader(c *Config) string {
	self, _ := os.Executable()
	return fmt.Sprint(new(disk.Stamps).Version(self), "/", c.Limits.MaxFileBytes)
}

func readIndex(path string, c *Config) map[string]indexed {
	var x index
	if data, err := os.ReadFile(path); err != nil || json.Unmarshal(data, &x) != nil || x.Reader != reader(c) {
		return nil
	}
	return x.Files
}

func writeIndex(path string, c *Config, files map[string]indexed) {
	if path == "" || len(files) < minIndexed {
		return
	}
	if data, err := json.Marshal(index{reader(c), files}); err == nil {
		_ = disk.Write(path, data, 0o600)
	}
}
