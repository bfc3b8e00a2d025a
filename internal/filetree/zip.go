package filetree

import (
	"archive/zip"
	"bytes"
	"fmt"
	"io"
	"io/fs"
	"path"
	"path/filepath"
	"strings"
	"unicode"
)

// Unzip reads a ZIP archive. An entry that would leave the folder refuses all of it.
func Unzip(data []byte) (Tree, error) {
	archive, err := zip.NewReader(bytes.NewReader(data), int64(len(data)))
	if archive == nil {
		return nil, fmt.Errorf("it is not a ZIP archive: %w", err)
	}
	var b budget
	for _, entry := range archive.File { // before anything is unpacked; the reader holds each to its size
		if err := b.take(entry.Name, int64(entry.UncompressedSize64)); err != nil {
			return nil, err
		}
	}
	t := Tree{}
	for _, entry := range archive.File {
		slashed := strings.ReplaceAll(entry.Name, `\`, "/")
		name := path.Clean(slashed)
		switch _, twice := t[name]; {
		case !filepath.IsLocal(slashed), strings.ContainsFunc(name, unicode.IsControl):
			return nil, fmt.Errorf("the entry %q would leave the folder", entry.Name)
		case strings.HasSuffix(slashed, "/"), strings.HasPrefix(name, "__MACOSX/"):
		case twice:
			return nil, fmt.Errorf("it holds %s twice", name)
		default:
			if t[name], err = unzipFile(entry); err != nil {
				return nil, fmt.Errorf("%s: %w", name, err)
			}
		}
	}
	return t, nil
}

func unzipFile(entry *zip.File) (File, error) {
	r, err := entry.Open()
	if err != nil {
		return File{}, err
	}
	defer r.Close()
	data, err := io.ReadAll(r)
	if entry.Mode()&fs.ModeSymlink != 0 {
		return File{Link: string(data)}, err
	}
	return File{Data: data, Executable: entry.Mode()&0o100 != 0}, err
}
