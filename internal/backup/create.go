package backup

import (
	"archive/tar"
	"bytes"
	"compress/gzip"
	"context"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"hash"
	"io"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"pinza/internal/disk"
	"pinza/internal/store"
)

// A Plan is what to back up.
type Plan struct {
	Version     string
	Home, State string
	Others      []string // folders and files, which may be absent or inside the state folder
	Configs     []string // the configuration's files, which are backed up too
	Skip        string   // the folder of earlier backups
}

func (p Plan) manifest() manifest {
	m := manifest{Format: format, Version: p.Version, Created: time.Now(), Home: p.Home}
	m.Roots = []root{{Name: stateRoot, Path: disk.Real(p.State), Aliases: []string{p.State}}}
	others := slices.Concat(p.Others, p.Configs)
	slices.SortFunc(others, func(a, b string) int { return strings.Compare(disk.Real(a), disk.Real(b)) }) // a folder before what is in it
	for _, other := range others {
		r := root{Name: fmt.Sprint("other-", len(m.Roots)), Path: disk.Real(other), Aliases: []string{other}}
		info, err := os.Stat(r.Path)
		if err != nil || slices.ContainsFunc(m.Roots, func(in root) bool { return disk.Within(in.whole(), r.Path) }) {
			continue
		}
		if !info.IsDir() {
			r.Path, r.File = filepath.Dir(r.Path), filepath.Base(r.Path)
		}
		m.Roots = append(m.Roots, r)
	}
	for _, config := range p.Configs {
		m.Configs = append(m.Configs, disk.Real(config))
	}
	return m
}

// Create writes an archive that only its owner can read. It appears whole or
// not at all, and replaces nothing but an earlier backup.
func Create(ctx context.Context, p Plan, target string) (Summary, error) {
	if _, err := os.Lstat(target); err == nil && !isBackup(target) {
		return Summary{}, fmt.Errorf("%s exists, and is not a backup; name another file", target)
	}
	if err := os.MkdirAll(filepath.Dir(target), 0o700); err != nil {
		return Summary{}, err
	}
	temp, err := os.MkdirTemp(filepath.Dir(target), stagePrefix)
	if err != nil {
		return Summary{}, err
	}
	defer os.RemoveAll(temp)
	f, err := os.OpenFile(filepath.Join(temp, "archive"), os.O_CREATE|os.O_WRONLY, 0o600)
	if err != nil {
		return Summary{}, err
	}
	m, zipped := p.manifest(), gzip.NewWriter(f)
	w := &writer{
		ctx: ctx, tar: tar.NewWriter(zipped), sum: sha256.New(), temp: temp,
		skip:    []string{disk.Real(target), disk.Real(p.Skip), m.Roots[0].Path},
		summary: Summary{Path: target, Created: m.Created},
	}
	if err := errors.Join(w.all(m), zipped.Close(), f.Sync(), f.Close()); err != nil {
		return Summary{}, fmt.Errorf("write %s: %w", target, err)
	}
	if err := errors.Join(os.Rename(f.Name(), target), syncDir(filepath.Dir(target))); err != nil {
		return Summary{}, err
	}
	noteLast(p.State, w.summary)
	return w.summary, nil
}

func syncDir(dir string) error {
	f, err := os.Open(dir)
	if err != nil {
		return err
	}
	return errors.Join(f.Sync(), f.Close())
}

type writer struct {
	ctx     context.Context
	tar     *tar.Writer
	sum     hash.Hash
	temp    string
	skip    []string
	summary Summary
}

func (w *writer) all(m manifest) error {
	data, _ := json.MarshalIndent(m, "", "  ") // of text and a time
	if err := w.note(manifestName, data); err != nil {
		return err
	}
	for _, r := range m.Roots {
		w.summary.Places = append(w.summary.Places, r.whole())
		if err := w.root(r); err != nil {
			return err
		}
	}
	return errors.Join(w.note(checksumName, fmt.Appendf(nil, "%x\n", w.sum.Sum(nil))), w.tar.Close())
}

// note adds a file of the archive's own.
func (w *writer) note(name string, data []byte) error {
	return w.put(&tar.Header{Name: name, Mode: 0o600, Size: int64(len(data)), ModTime: w.summary.Created}, bytes.NewReader(data))
}

func (w *writer) put(h *tar.Header, content io.Reader) error {
	if h.Typeflag == 0 {
		h.Typeflag = tar.TypeReg
	}
	sumHeader(w.sum, h)
	err := w.tar.WriteHeader(h)
	if err == nil && h.Size > 0 {
		_, err = io.CopyN(io.MultiWriter(w.tar, w.sum), content, h.Size)
	}
	return err
}

// An unreadable file is left out and reported; any other failure ends the backup.
type unreadable struct{ error }

func (w *writer) root(r root) error {
	databases := map[string]bool{}
	return filepath.WalkDir(r.whole(), func(file string, entry fs.DirEntry, err error) error {
		name, _ := filepath.Rel(r.Path, file)
		switch {
		case w.ctx.Err() != nil:
			return context.Cause(w.ctx)
		case err != nil:
			err = unreadable{err}
		case name == ".":
		case isLocal(r.Name, name), slices.Contains(w.skip, file), databases[databaseOf(file)]:
			if entry.IsDir() {
				return fs.SkipDir
			}
		default:
			databases[file], err = w.entry(file, path.Join(r.Name, name), entry)
		}
		u, ok := errors.AsType[unreadable](err)
		if !ok {
			return err
		}
		if !errors.Is(u.error, fs.ErrNotExist) { // one that has just gone is no loss
			w.summary.Skipped = append(w.summary.Skipped, u.Error())
		}
		return nil
	})
}

func (w *writer) entry(file, name string, entry fs.DirEntry) (isDatabase bool, _ error) {
	info, err := entry.Info()
	if err != nil {
		return false, unreadable{err}
	}
	h := &tar.Header{Name: name, Mode: int64(info.Mode().Perm()), ModTime: info.ModTime()}
	switch {
	case info.IsDir():
		h.Typeflag = tar.TypeDir
	case info.Mode()&fs.ModeSymlink != 0:
		h.Typeflag = tar.TypeSymlink
		if h.Linkname, err = os.Readlink(file); err != nil {
			return false, unreadable{err}
		}
	case info.Mode().IsRegular():
		return w.file(file, h)
	default:
		return false, nil // a socket or a pipe
	}
	return false, w.put(h, nil)
}

// smallFile is the size up to which a file is read in one go, so that it cannot shrink halfway.
const smallFile = 8 << 20

// file stores a database as one of its commits left it, whoever is writing to it.
func (w *writer) file(file string, h *tar.Header) (isDatabase bool, _ error) {
	f, err := os.OpenFile(file, disk.ReadFlags, 0)
	if err != nil {
		return false, unreadable{err}
	}
	defer f.Close()
	if isDatabase = store.IsDatabase(f); isDatabase {
		snapshot := filepath.Join(w.temp, "snapshot")
		defer os.Remove(snapshot)
		if err := store.Snapshot(w.ctx, file, snapshot); err != nil {
			if path.Dir(h.Name) == stateRoot { // without it, this would be no backup
				return true, fmt.Errorf("copy %s: %w", file, err)
			}
			return true, unreadable{fmt.Errorf("%s: %w", file, err)}
		}
		if f, err = os.Open(snapshot); err != nil {
			return true, err
		}
		defer f.Close()
	}
	info, err := f.Stat()
	if err != nil {
		return isDatabase, unreadable{err}
	}
	var content io.Reader = f
	if h.Size = info.Size(); h.Size <= smallFile {
		data, err := io.ReadAll(io.LimitReader(f, 2*smallFile))
		if err != nil {
			return isDatabase, unreadable{err}
		}
		h.Size, content = int64(len(data)), bytes.NewReader(data)
	}
	w.summary.Files++
	w.summary.Bytes += h.Size
	if err := w.put(h, content); err != nil {
		return isDatabase, fmt.Errorf("%s: %w", file, err)
	}
	return isDatabase, nil
}
