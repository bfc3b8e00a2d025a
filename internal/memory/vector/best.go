package vector

import (
	"cmp"
	"math"
	"slices"
)

// Best keeps the n rows with the highest scores; of equal ones, the last rows.
type Best struct {
	n    int
	kept []scored
	bar  float32 // what scores less cannot be among them
}

type scored struct {
	row   uint32
	score float32
}

// NewBest returns an empty selection.
func NewBest(n int) *Best { return &Best{n: n, bar: -math.MaxFloat32} }

// Wants reports whether a score is worth adding.
func (b *Best) Wants(score float32) bool { return score >= b.bar }

// Add offers a row.
func (b *Best) Add(row uint32, score float32) {
	if b.kept = append(b.kept, scored{row, score}); len(b.kept) >= 2*b.n {
		b.trim()
	}
}

func (b *Best) trim() {
	slices.SortFunc(b.kept, func(x, y scored) int { return cmp.Or(cmp.Compare(y.score, x.score), cmp.Compare(y.row, x.row)) })
	if len(b.kept) >= b.n {
		b.kept, b.bar = b.kept[:b.n], b.kept[b.n-1].score
	}
}

// Rows returns the rows, the best first.
func (b *Best) Rows() []uint32 {
	b.trim()
	rows := make([]uint32, len(b.kept))
	for i, s := range b.kept {
		rows[i] = s.row
	}
	return rows
}
