// Package skills holds the skills that come with Pinza. They are declared like
// anyone's, and unpacked so that a model can read them like anyone's.
package skills

import (
	"bytes"
	"embed"
	"io/fs"
	"os"
	"path/filepath"

	"pinza/internal/disk"
)

//go:embed */*
var files embed.FS

// Read returns a file of a bundled skill, or "" if there is none.
func Read(name string) string {
	data, _ := files.ReadFile(name)
	return string(data)
}

// Unpack makes dir hold exactly the bundled skills, writing only what differs.
func Unpack(dir string) error {
	old, _ := os.ReadDir(dir)
	for _, entry := range old {
		if _, err := fs.Stat(files, entry.Name()); err != nil {
			if err := os.RemoveAll(filepath.Join(dir, entry.Name())); err != nil {
				return err
			}
		}
	}
	return fs.WalkDir(files, ".", func(name string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return err
		}
		want, err := files.ReadFile(name)
		path := filepath.Join(dir, name)
		if have, _ := os.ReadFile(path); err != nil || bytes.Equal(have, want) {
			return err
		}
		return disk.Write(path, want, 0o644)
	})
}
