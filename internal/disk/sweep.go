package disk

import (
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"time"
)

// Sweep removes the files below dir that were last written before a time, and
// the folders that this leaves empty. It follows no links, and skips what it cannot remove.
func Sweep(dir string, before time.Time) (files int, bytes int64) {
	root, err := os.OpenRoot(dir) // a script may swap a folder for a link meanwhile
	if err != nil {
		return 0, 0
	}
	defer root.Close()
	var folders []string
	_ = fs.WalkDir(root.FS(), ".", func(name string, entry fs.DirEntry, unreadable error) error {
		if unreadable != nil {
			return fs.SkipDir
		}
		switch info, _ := entry.Info(); {
		case info == nil || !info.ModTime().Before(before):
		case entry.IsDir() && filepath.Dir(name) != ".": // those at the top may be in use
			folders = append(folders, name)
		case !entry.IsDir() && root.Remove(name) == nil:
			files, bytes = files+1, bytes+info.Size()
		}
		return nil
	})
	for _, name := range slices.Backward(folders) {
		_ = root.Remove(name) // only if it is empty
	}
	return files, bytes
}
