package openclaw

import (
	"fmt"
	"slices"
)

// The kinds of thing that are counted.
const (
	kindConfig   = "configuration files"
	kindFiles    = "workspace files"
	kindSkills   = "skills"
	kindMemory   = "memory files"
	kindKeys     = "model keys"
	kindAllowed  = "allowed commands"
	kindSettings = "settings"
	kindJobs     = "jobs"
	kindPairings = "pairings"
	kindSessions = "conversations"
)

// A Report says what came over, and what is left to do.
type Report struct {
	Source  string   `json:"source"`
	State   string   `json:"stateDir"`
	DryRun  bool     `json:"dryRun"`
	Agents  []string `json:"agents"`
	Carried []Tally  `json:"carried"`
	Mended  []string `json:"mended,omitempty"`   // files in which a path was changed
	Aside   string   `json:"replaced,omitempty"` // where the files that were replaced are
	Notes   []Note   `json:"notes"`
}

// A Tally counts things of one kind.
type Tally struct {
	Kind  string `json:"kind"`
	New   int    `json:"new"`
	Known int    `json:"already"` // an earlier run brought them
}

// A Level is how much a note asks of its reader.
type Level string

// The levels, from the most pressing.
const (
	Warning Level = "warning"
	ToDo    Level = "todo"
	Left    Level = "left" // it was not carried over
)

// A Note is one thing to know, and what to do about it.
type Note struct {
	Level Level  `json:"level"`
	What  string `json:"what"`
	Do    string `json:"do,omitempty"`
}

// Notef adds a note, once.
func (r *Report) Notef(level Level, do, format string, args ...any) {
	if note := (Note{level, fmt.Sprintf(format, args...), do}); !slices.Contains(r.Notes, note) {
		r.Notes = append(r.Notes, note)
	}
}

func (r *Report) count(kind string, isNew bool) {
	i := slices.IndexFunc(r.Carried, func(t Tally) bool { return t.Kind == kind })
	if i < 0 {
		i = len(r.Carried)
		r.Carried = append(r.Carried, Tally{Kind: kind})
	}
	if isNew {
		r.Carried[i].New++
	} else {
		r.Carried[i].Known++
	}
}
