package skill

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"pinza/internal/disk"
)

// Limits on the search for skills.
const (
	maxDepth   = 6
	maxFolders = 50_000 // in one root
)

// A Root is a folder in which skills are looked for.
type Root struct {
	Source string // names it in lists
	Dir    string
	// FollowLinks lets a link lead out of Dir. It is off where an agent writes.
	FollowLinks bool
}

// Bundled is the Source of the skills that come with Pinza.
const Bundled = "bundled"

// A scan is one pass over the roots.
type scan struct {
	library  *Library
	stamps   *disk.Stamps
	files    map[string]indexed // by path, for the next scan to reuse
	reread   int                // how many of them had changed
	skills   []*Skill
	visited  map[string]bool // folders, with links followed
	programs map[string]bool

	root     Root
	realRoot string
	folders  int
}

func (s *scan) walkRoot(root Root) {
	s.root, s.realRoot, s.folders = root, disk.Real(root.Dir), 0
	s.walk(root.Dir, s.realRoot, 0)
}

// walk looks for skills in dir, which is resolved once links are followed.
func (s *scan) walk(dir, resolved string, depth int) {
	if s.visited[resolved] || depth > maxDepth {
		return
	}
	s.folders++
	if s.folders > maxFolders {
		if s.folders == maxFolders+1 {
			s.reject(s.root.Dir, fmt.Sprintf("it has more than %d folders, and the rest were not searched", maxFolders))
		}
		return
	}
	if file := filepath.Join(dir, "SKILL.md"); s.stamps.Add(file) != nil {
		s.load(file, resolved)
		return
	}
	if info := s.stamps.Add(dir); info == nil || !info.IsDir() {
		return
	}
	entries, err := os.ReadDir(dir)
	if err != nil {
		s.reject(dir, err.Error())
	}
	if i := slices.IndexFunc(entries, func(e os.DirEntry) bool { return strings.EqualFold(e.Name(), "SKILL.md") }); i >= 0 {
		s.load(filepath.Join(dir, entries[i].Name()), resolved)
		return
	}
	if s.leavesRoot(resolved) {
		s.reject(dir, s.linkReason(resolved))
		return
	}
	s.visited[resolved] = true
	for _, entry := range entries {
		switch path := filepath.Join(dir, entry.Name()); {
		case strings.HasPrefix(entry.Name(), "."), entry.Name() == "node_modules":
		case entry.IsDir():
			s.walk(path, filepath.Join(resolved, entry.Name()), depth+1)
		case entry.Type()&os.ModeSymlink != 0 && s.stamps.Add(path) == nil:
			s.reject(path, "it is a link to nothing")
		case entry.Type()&os.ModeSymlink != 0:
			s.walk(path, disk.Real(path), depth+1)
		}
	}
}

func (s *scan) leavesRoot(resolved string) bool {
	return !s.root.FollowLinks && !disk.Within(s.realRoot, resolved) &&
		!slices.ContainsFunc(s.library.Config.Load.AllowSymlinkTargets, func(dir string) bool {
			return disk.Within(disk.Real(disk.Abs(s.root.Dir, dir)), resolved)
		})
}

func (s *scan) linkReason(resolved string) string {
	return fmt.Sprintf("it is a link to %s, outside its root; allow that in skills.load.allowSymlinkTargets", resolved)
}

// reject lists something that is in the way of a skill.
func (s *scan) reject(path, reason string) {
	s.skills = append(s.skills, &Skill{Manifest: Manifest{Name: filepath.Base(path), Fault: reason}, Location: path, Source: s.root.Source})
}

func (s *scan) load(file, realDir string) {
	folder := filepath.Base(filepath.Dir(file))
	skill := &Skill{Location: file, Source: s.root.Source, folder: realDir}
	s.skills = append(s.skills, skill)

	target := realDir
	if info, err := os.Lstat(file); err == nil && info.Mode()&os.ModeSymlink != 0 {
		target = disk.Real(file)
	}
	if s.leavesRoot(target) {
		skill.Manifest = Manifest{Name: folder, Fault: s.linkReason(target)}
		return
	}
	s.visited[realDir] = true
	known, version := s.library.files[file], s.stamps.Version(file)
	if version == "" || known.Version != version {
		m, _ := s.library.Config.read(file)
		known = indexed{version, m, m.Fault, m.Size}
		s.reread++
	}
	s.files[file], skill.Manifest = known, known.manifest()
}
