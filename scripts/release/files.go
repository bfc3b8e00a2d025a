package main

import (
	"archive/tar"
	"bytes"
	"compress/gzip"
	"errors"
	"maps"
	"path"
	"slices"
	"time"
)

// files are contents by path.
type files map[string][]byte

// under returns a copy in which each path has the prefix.
func (f files) under(prefix string) files {
	moved := files{}
	for name, data := range f {
		moved[prefix+name] = data
	}
	return moved
}

// tarball returns the files and their folders, owned by root.
func (f files) tarball(modified time.Time) ([]byte, error) {
	entries := maps.Clone(f)
	for name := range f {
		for i, c := range name {
			if c == '/' {
				entries[name[:i+1]] = nil
			}
		}
	}
	var out bytes.Buffer
	compressed := gzip.NewWriter(&out)
	w := tar.NewWriter(compressed)
	for _, name := range slices.Sorted(maps.Keys(entries)) {
		data := entries[name]
		header := tar.Header{Name: name, Size: int64(len(data)), Mode: 0o644, ModTime: modified, Uname: "root", Gname: "root", Format: tar.FormatGNU}
		if dir, base := path.Split(name); base == "" || base == "pinza" && path.Base(dir) != "completions" { // a folder, or the program
			header.Mode = 0o755
		}
		if err := w.WriteHeader(&header); err != nil {
			return nil, err
		}
		if _, err := w.Write(data); err != nil {
			return nil, err
		}
	}
	err := errors.Join(w.Close(), compressed.Close())
	return out.Bytes(), err
}
