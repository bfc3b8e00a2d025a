package workshop

import (
	"errors"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"golang.org/x/sys/unix"

	"pinza/internal/filetree"
	"pinza/internal/skill"
)

// maxGuardedBytes is the largest file that is watched. One that grows past it counts as removed.
const maxGuardedBytes = 8 << 20

func isPage(name string) bool { return strings.EqualFold(path.Ext(name), ".md") }

// A stamp changes with any change to a file, and no command can set it back.
type stamp struct {
	inode   uint64
	changed unix.Timespec
}

func stampOf(file string) stamp {
	var stat unix.Stat_t
	if unix.Lstat(file, &stat) != nil {
		return stamp{}
	}
	return stamp{stat.Ino, stat.Ctim}
}

// A survey is the instructions and code in a folder of skills.
type survey struct {
	root   *os.Root
	top    string
	files  filetree.Tree
	stamps map[string]stamp // by absolute path; nil if they cannot be relied on
	young  bool
}

// look surveys top, which is below base. It follows no link, so one that has
// taken a folder's place is a change like any other.
func look(base, top string) (*survey, error) {
	root, err := os.OpenRoot(base)
	if err != nil {
		return nil, err
	}
	defer root.Close()
	s := &survey{root: root, top: top, files: filetree.Tree{}, stamps: map[string]stamp{}}
	first, _, _ := strings.Cut(top, "/")
	err = s.visit(first, false)
	if s.young {
		s.stamps = nil
	}
	return s, err
}

func (s *survey) visit(name string, inSkill bool) error {
	info, err := s.root.Lstat(name)
	leads := strings.HasPrefix(s.top+"/", name+"/")
	if err == nil && !leads && !info.IsDir() && (!skill.IsCode(name, info.Mode()) && !isPage(name) || info.Size() > maxGuardedBytes) {
		return nil
	}
	s.note(name)
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return nil
	case err != nil:
		return err
	case info.IsDir() && leads && name != s.top:
		next, _, _ := strings.Cut(s.top[len(name)+1:], "/")
		return s.visit(name+"/"+next, false)
	case info.IsDir():
		return s.visitFolder(name, info, inSkill)
	case info.Mode().IsRegular() || info.Mode()&fs.ModeSymlink != 0:
		if f, err := filetree.ReadFile(s.root, name, info); err == nil { // no skill is loaded from what cannot be read
			s.files[name] = f
		}
	}
	return nil
}

func (s *survey) visitFolder(name string, info fs.FileInfo, inSkill bool) error {
	if info.Mode().Perm()&0o700 != 0o700 { // a command could hide its work that way
		_ = s.root.Chmod(name, info.Mode().Perm()|0o700)
	}
	entries, err := fs.ReadDir(s.root.FS(), name)
	if errors.Is(err, fs.ErrPermission) {
		return nil
	}
	inSkill = inSkill || slices.ContainsFunc(entries, func(e fs.DirEntry) bool { return e.Name() == "SKILL.md" })
	for _, entry := range entries {
		if !skill.IsInstalled(entry.Name()) || !inSkill && entry.Name()[0] != '.' && entry.Name() != "node_modules" {
			err = errors.Join(err, s.visit(path.Join(name, entry.Name()), inSkill))
		}
	}
	return err
}

func (s *survey) note(name string) {
	file := filepath.Join(s.root.Name(), name)
	st := stampOf(file)
	s.stamps[file] = st
	// A second change within one tick of the file system's clock leaves no trace.
	tick := 20 * time.Millisecond
	if st.changed.Nsec == 0 {
		tick = 2 * time.Second
	}
	s.young = s.young || time.Since(time.Unix(st.changed.Unix())) < tick
}

func unchanged(stamps map[string]stamp) bool {
	for file, st := range stamps {
		if stampOf(file) != st {
			return false
		}
	}
	return stamps != nil
}
