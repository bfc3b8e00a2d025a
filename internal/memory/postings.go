package memory

import (
	"slices"

	"pinza/internal/memory/cue"
)

// postings lists the rows that have each term. Most terms are numbers and names
// that only one row has, and a list for each would be half of the index.
type postings struct {
	once map[cue.Term]uint32
	many map[cue.Term][]uint32 // in order
}

func (p postings) of(term cue.Term) []uint32 {
	if row, ok := p.once[term]; ok {
		return []uint32{row}
	}
	return p.many[term]
}

// add reports whether the term is new.
func (p postings) add(term cue.Term, row uint32) bool {
	rows, listed := p.many[term]
	if !listed {
		only, known := p.once[term]
		if !known || only == row {
			p.once[term] = row
			return !known
		}
		delete(p.once, term)
		rows = []uint32{only}
	}
	p.many[term] = inserted(rows, row)
	return false
}

// trim gives back the room that the lists have grown beyond their rows.
func (p postings) trim() {
	for term, rows := range p.many {
		if cap(rows)-len(rows) > 16 {
			p.many[term] = slices.Clone(rows)
		}
	}
}
