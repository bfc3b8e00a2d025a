package backup

import (
	"archive/tar"
	"compress/gzip"
	"context"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"hash"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"pinza/internal/disk"
)

// A reader goes through an archive once, and checks it on the way.
type reader struct {
	manifest
	file   *os.File
	zipped *gzip.Reader
	tar    *tar.Reader
	sum    hash.Hash
}

func open(archive string) (*reader, error) {
	f, err := os.OpenFile(archive, disk.ReadFlags, 0)
	if err != nil {
		return nil, err
	}
	r := &reader{file: f, sum: sha256.New()}
	if err := r.readManifest(); err != nil {
		_ = f.Close()
		return nil, fmt.Errorf("%s is not a whole Pinza backup: %w", archive, err)
	}
	return r, nil
}

func isBackup(file string) bool {
	r, err := open(file)
	return err == nil && r.file.Close() == nil
}

func (r *reader) readManifest() (err error) {
	if r.zipped, err = gzip.NewReader(r.file); err != nil {
		return err
	}
	r.tar = tar.NewReader(r.zipped)
	h, err := r.tar.Next()
	if err != nil {
		return err
	}
	if h.Name != manifestName || h.Size > 1<<20 {
		return errors.New("it has no manifest")
	}
	sumHeader(r.sum, h)
	data, err := io.ReadAll(io.TeeReader(r.tar, r.sum))
	switch err = errors.Join(err, json.Unmarshal(data, &r.manifest)); {
	case err != nil:
		return err
	case r.Format > format:
		return fmt.Errorf("Pinza %s made it, and only a newer Pinza than this can read it", r.Version)
	case len(r.Roots) == 0 || r.Roots[0].Name != stateRoot,
		slices.ContainsFunc(r.Roots, func(r root) bool {
			return !filepath.IsAbs(r.Path) || !filepath.IsLocal(r.Name) || strings.Contains(r.Name+r.File, "/")
		}):
		return errors.New("its manifest is wrong")
	}
	return nil
}

// each visits every entry with its root's number and its name in that root.
// Only if it returns nil was the archive whole.
func (r *reader) each(ctx context.Context, visit func(root int, name string, h *tar.Header, content io.Reader) error) error {
	for ctx.Err() == nil {
		h, err := r.tar.Next()
		switch {
		case errors.Is(err, io.EOF):
			return io.ErrUnexpectedEOF
		case err != nil:
			return err
		case h.Name == checksumName:
			return r.finish()
		}
		sumHeader(r.sum, h)
		rootName, name, _ := strings.Cut(h.Name, "/")
		i := slices.IndexFunc(r.Roots, func(r root) bool { return r.Name == rootName })
		ordinary := h.Typeflag == tar.TypeReg || h.Typeflag == tar.TypeDir || h.Typeflag == tar.TypeSymlink
		if i < 0 || !ordinary || !filepath.IsLocal(name) || name != filepath.Clean(name) {
			return fmt.Errorf("it holds %q, which no backup does", h.Name)
		}
		content := io.TeeReader(r.tar, r.sum)
		if err := visit(i, name, h, content); err != nil {
			return err
		}
		if _, err := io.Copy(io.Discard, content); err != nil {
			return err
		}
	}
	return context.Cause(ctx)
}

func (r *reader) finish() error {
	stored, err := io.ReadAll(io.LimitReader(r.tar, 100))
	if err == nil && string(stored) != fmt.Sprintf("%x\n", r.sum.Sum(nil)) {
		return errors.New("its checksum is wrong")
	}
	_, rest := io.Copy(io.Discard, r.zipped) // to gzip's own checksum
	return errors.Join(err, rest)
}

// Verify reads a whole archive, and changes nothing.
func Verify(ctx context.Context, archive string) (Summary, error) {
	s, _, _, err := verify(ctx, archive)
	return s, err
}

// verify also returns the manifest, and the names at the top of each root.
func verify(ctx context.Context, archive string) (s Summary, m manifest, tops [][]string, err error) {
	r, err := open(archive)
	if err != nil {
		return s, m, nil, err
	}
	defer r.file.Close()
	s, tops = Summary{Path: archive, Created: r.Created}, make([][]string, len(r.Roots))
	for _, root := range r.Roots {
		s.Places = append(s.Places, root.whole())
	}
	err = r.each(ctx, func(root int, name string, h *tar.Header, _ io.Reader) error {
		if !strings.Contains(name, "/") {
			tops[root] = append(tops[root], name)
		}
		if h.Typeflag == tar.TypeReg {
			s.Files++
			s.Bytes += h.Size
		}
		return nil
	})
	if err != nil {
		err = fmt.Errorf("%s is cut short or damaged: %w", archive, err)
	}
	return s, r.manifest, tops, err
}
