package memory

import (
	"iter"
	"slices"
)

// A shelf is the index's account of one scope.
type shelf struct {
	rows     []uint32 // in order, with any that have since gone
	sittings int
	oldest   int64 // the time from which it has something to recall
}

// shelve lists a row under its scope, whose number it returns.
func (x *index) shelve(row uint32, scope string, settled int64) uint32 {
	if x.scopes[scope] == 0 {
		x.scopes[scope] = uint32(len(x.shelves))
		x.shelves = append(x.shelves, shelf{oldest: settled})
	}
	s := &x.shelves[x.scopes[scope]]
	s.rows, s.oldest = inserted(s.rows, row), min(s.oldest, settled)
	return x.scopes[scope]
}

// A sight is the part of the index that a view reads.
type sight struct {
	scopes   []bool // by number
	sittings int
	// few has the rows of each scope, if they are a small part of all. A search then
	// looks at no others, so that one chat does not pay for what the rest have said.
	few [][]uint32
}

func (x *index) sight(v View) sight {
	s, rows := sight{scopes: make([]bool, len(x.shelves))}, 0
	for scope, n := range x.scopes {
		if s.scopes[n] = v.reads(scope); s.scopes[n] {
			s.few = append(s.few, x.shelves[n].rows)
			s.sittings, rows = s.sittings+x.shelves[n].sittings, rows+len(x.shelves[n].rows)
		}
	}
	if rows > x.live/4 {
		s.few = nil
	}
	return s
}

// among returns at least those of an ordered list of rows that are in sight.
func (s *sight) among(rows []uint32) []uint32 {
	if s.few == nil {
		return rows
	}
	var common []uint32
	for _, own := range s.few {
		for rest := rows; len(own) > 0 && len(rest) > 0; {
			switch {
			case own[0] < rest[0]:
				own = from(own, rest[0])
			case own[0] > rest[0]:
				rest = from(rest, own[0])
			default:
				common, own, rest = append(common, own[0]), own[1:], rest[1:]
			}
		}
	}
	return common
}

// spans yields stretches of rows, from one to before another, that hold all
// those in sight of the first n.
func (s *sight) spans(n int) iter.Seq2[uint32, uint32] {
	return func(yield func(start, end uint32) bool) {
		if s.few == nil {
			yield(0, uint32(n))
		}
		for _, rows := range s.few {
			for i := 0; i < len(rows); i++ {
				start := rows[i]
				for i+1 < len(rows) && rows[i+1] == rows[i]+1 {
					i++
				}
				if !yield(start, rows[i]+1) {
					return
				}
			}
		}
	}
}

// from drops what comes before row. It looks near the start first, where that most often ends.
func from(rows []uint32, row uint32) []uint32 {
	end := 2
	for end < len(rows) && rows[end-1] < row {
		end *= 2
	}
	i, _ := slices.BinarySearch(rows[:min(end, len(rows))], row)
	return rows[i:]
}

// inserted adds a row to an ordered list, unless it is there.
func inserted(rows []uint32, row uint32) []uint32 {
	if len(rows) == 0 || rows[len(rows)-1] < row {
		return append(rows, row)
	}
	if i, has := slices.BinarySearch(rows, row); !has {
		return slices.Insert(rows, i, row)
	}
	return rows
}
