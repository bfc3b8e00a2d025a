package openclaw

import (
	"bytes"
	"context"
	"crypto/rand"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"time"

	"pinza/internal/disk"
	"pinza/internal/workspace"
)

// maxMendedBytes is the size past which a file is taken for data, and copied as it is.
const maxMendedBytes = 4 << 20

// A file is what is to stand at a path: a link, the bytes of data, or those of origin.
type file struct {
	link     string
	data     []byte
	origin   string
	mode     fs.FileMode
	modified time.Time // memory dates its notes by it
	mended   bool
}

func readFile(path string) (f file, err error) {
	info, err := os.Lstat(path)
	if err != nil {
		return f, err
	}
	f.mode, f.modified = info.Mode().Perm(), info.ModTime()
	switch {
	case info.Mode()&fs.ModeSymlink != 0:
		f.link, err = os.Readlink(path)
	case info.Size() > maxMendedBytes && info.Mode().IsRegular():
		f.origin = path
	default:
		f.data, err = disk.Read(path, maxMendedBytes)
	}
	return f, err
}

func (f file) writeTo(w io.Writer) error {
	if f.origin == "" {
		_, err := w.Write(f.data)
		return err
	}
	source, err := os.Open(f.origin)
	if err != nil {
		return err
	}
	defer source.Close()
	_, err = io.Copy(w, source)
	return err
}

func (f file) digest() (string, error) {
	h := sha256.New()
	h.Write([]byte(f.link + "\x00"))
	err := f.writeTo(h)
	return fmt.Sprintf("%x", h.Sum(nil)[:12]), err
}

// put writes the file whole or not at all.
func (f file) put(path string) error {
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return err
	}
	temp := filepath.Join(filepath.Dir(path), ".pinza-"+rand.Text())
	err := f.create(temp)
	if err == nil {
		err = os.Rename(temp, path)
	}
	if err != nil {
		_ = os.Remove(temp)
		return fmt.Errorf("write %s: %w", path, err)
	}
	return nil
}

func (f file) create(path string) error {
	if f.link != "" {
		return os.Symlink(f.link, path)
	}
	out, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
	if err != nil {
		return err
	}
	return errors.Join(f.writeTo(out), out.Chmod(f.mode), out.Close(), os.Chtimes(path, time.Time{}, f.modified))
}

// copyTree copies a file or a folder of the source. It follows no link.
func (im *Import) copyTree(ctx context.Context, from, to string) error {
	if im.visited[from] || !exists(im.from(from)) {
		return nil
	}
	return filepath.WalkDir(im.from(from), func(path string, entry fs.DirEntry, err error) error {
		below, _ := filepath.Rel(im.from(from), path)
		source, target := filepath.Join(from, below), filepath.Join(to, below)
		var f file
		switch {
		case ctx.Err() != nil:
			return context.Cause(ctx)
		case err != nil:
		case entry.IsDir() && im.visited[source]:
			return fs.SkipDir
		case entry.IsDir():
			im.visited[source] = true
			return im.makeFolder(target)
		case im.visited[source], entry.Type()&(fs.ModeSocket|fs.ModeNamedPipe|fs.ModeDevice) != 0:
			return nil
		default:
			f, err = im.load(source)
		}
		if err != nil {
			im.Report.Notef(Left, mendAndRepeat, "%s cannot be read: %v", path, err)
			return nil
		}
		im.visited[source] = true
		return im.place(kindOf(target), target, f)
	})
}

// makeFolder matters for an empty one, which git or a script may count on.
func (im *Import) makeFolder(rel string) error {
	if im.DryRun || im.leadsBack(im.to(rel)) || !im.ledger.first("folder", rel) || exists(im.to(rel)) {
		return nil
	}
	return os.MkdirAll(im.to(rel), 0o700)
}

func (im *Import) leadsBack(path string) bool { return disk.Within(im.ledger.Source, disk.Real(path)) }

func kindOf(rel string) string {
	switch name := filepath.Base(rel); {
	case name == "SKILL.md":
		return kindSkills
	case name == workspace.Memory, strings.Contains(rel, "/memory/") && filepath.Ext(name) == ".md":
		return kindMemory
	}
	return kindFiles
}

// load reads a file of the source, and mends its paths.
func (im *Import) load(rel string) (file, error) {
	f, err := readFile(im.from(rel))
	switch {
	case err != nil:
	case f.link != "":
		f.link = im.mendLink(rel, f.link)
	case !strings.Contains(rel, "/.git/") && !strings.Contains(rel, "/node_modules/"):
		mended := im.paths.mendFile(f.data)
		f.data, f.mended = mended, !bytes.Equal(mended, f.data)
		im.noteStrays(rel, string(f.data))
	}
	return f, err
}

// mendLink keeps a link on its target, or on the copy of it.
func (im *Import) mendLink(rel, link string) string {
	if filepath.IsAbs(link) {
		return im.paths.mend(link)
	}
	target := filepath.Join(im.ledger.Source, filepath.Dir(rel), link)
	if mended := im.paths.mend(target); mended == target {
		return target
	}
	return link
}

// place puts a file into the state folder. It replaces only what an import or
// set-up wrote and nobody has changed, unless it is forced to.
func (im *Import) place(kind, rel string, f file) error {
	return im.placeAs("file:"+rel, kind, rel, f)
}

func (im *Import) placeAs(key, kind, rel string, f file) error {
	path := im.to(rel)
	digest, err := f.digest()
	if err != nil {
		im.Report.Notef(Left, mendAndRepeat, "%s cannot be read: %v", f.origin, err)
		return nil
	}
	if im.leadsBack(filepath.Dir(path)) {
		return fmt.Errorf("%s leads into %s, which is never written to; remove that link", filepath.Dir(path), im.Source)
	}
	if im.ledger.Done[key] == digest {
		im.Report.count(kind, false)
		return nil
	}
	standing, unreadable := readFile(path)
	present, _ := standing.digest()
	replaceable := unreadable == nil && (present == digest || present == im.ledger.Done[key] || im.isOurs(rel, present, standing))
	switch {
	case !exists(path), replaceable:
	case !im.Force:
		im.Report.Notef(Left, "Merge them by hand, or import with --force, which keeps a copy.", "%s differs from OpenClaw's, and was kept.", path)
		return nil
	default:
		err = im.setAside(rel)
	}
	if err == nil && !im.DryRun {
		err = f.put(path)
	}
	if err != nil {
		return err
	}
	im.ledger.Done[key] = digest
	if f.mended {
		im.Report.Mended = append(im.Report.Mended, rel)
	}
	im.Report.count(kind, true)
	return nil
}

func (im *Import) isOurs(rel, digest string, f file) bool {
	return digest == im.ledger.Done["file:"+rel] || digest == im.ledger.Done["adapted:"+rel] ||
		workspace.IsStarter(filepath.Base(rel), f.data) || rel == pinzaConfig && IsBlank(im.State)
}

func (im *Import) setAside(rel string) error {
	im.Report.Aside = im.aside
	if im.DryRun {
		return nil
	}
	kept := filepath.Join(im.aside, rel)
	if err := os.MkdirAll(filepath.Dir(kept), 0o700); err != nil {
		return err
	}
	return os.Rename(im.to(rel), kept)
}
