package skill

import (
	"cmp"
	"slices"
	"sync"

	"pinza/internal/disk"
)

// A Skill is a manifest at a place, and the verdict on it.
type Skill struct {
	Manifest
	Location    string `json:"location"`
	Source      string `json:"source"`
	Eligible    bool   `json:"eligible"`
	Reason      string `json:"reason"` // why it is not in use
	Disabled    bool   `json:"disabled"`
	Missing     Needs  `json:"missing"`
	Command     string `json:"command,omitempty"` // without the slash
	Quarantined bool   `json:"quarantined"`

	folder string // with links followed
	record Record
}

// A Library is one agent's view of the skills on disk. It reads nothing until
// it is first asked.
type Library struct {
	Roots    []Root // highest first
	Config   *Config
	Only     []string // the agent's list; nil is all, and empty none
	Reserved []string // slash commands that are taken
	Path     []string
	Getenv   func(string) string
	IsSet    func(key string) bool // whether a configuration key is truthy
	// IndexFile, unless empty, keeps what was read for the next process.
	IndexFile string
	Prepare   func() // if not nil, runs before the first scan
	Settle    func() // if not nil, runs before every look
	Trust     *Trust // nil: nothing is granted or quarantined

	mu      sync.Mutex
	stamps  *disk.Stamps
	files   map[string]indexed
	catalog *Catalog
}

// Catalog returns the skills as they are now. Only changed files are read again.
func (l *Library) Catalog() *Catalog {
	if l.Settle != nil {
		l.Settle()
	}
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.catalog == nil && l.Prepare != nil {
		l.Prepare()
	}
	if l.catalog == nil {
		l.files = readIndex(l.IndexFile, l.Config)
	}
	if l.catalog == nil || l.stamps.Changed() {
		s := &scan{library: l, stamps: &disk.Stamps{}, files: map[string]indexed{},
			visited: map[string]bool{}, programs: map[string]bool{}}
		l.catalog = s.run()
		if s.reread > 0 || len(s.files) != len(l.files) {
			writeIndex(l.IndexFile, l.Config, s.files)
		}
		l.stamps, l.files = s.stamps, s.files
	}
	return l.catalog
}

func (s *scan) run() *Catalog {
	for _, root := range s.library.Roots {
		s.walkRoot(root)
	}
	s.loadRecords()
	c := &Catalog{library: s.library, All: s.skills}
	winners := map[string]*Skill{}
	for _, skill := range s.skills {
		winner := winners[skill.Name]
		if winner == nil && skill.Fault == "" && !skill.Quarantined {
			winners[skill.Name] = skill
		}
		s.judge(skill, winner)
		if skill.Eligible {
			c.InUse = append(c.InUse, skill)
		}
	}
	slices.SortStableFunc(c.All, func(a, b *Skill) int { return cmp.Compare(a.Name, b.Name) })
	c.index()
	return c
}
