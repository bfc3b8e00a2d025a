// Package vector stores vectors in two sizes. A sketch has a bit for each
// dimension, so a million fit in memory and are compared in one pass; those
// that come close are then read from disk, at a byte for each dimension.
package vector

import (
	"encoding/binary"
	"iter"
	"math"
	"math/bits"
	"slices"

	"pinza/internal/embed"
)

// Packed is vectors of one length, each as a float32 step and then int8s.
type Packed []byte

const stepBytes = 4

// Pack rounds vectors to bytes.
func Pack(vectors ...embed.Vector) (p Packed) {
	for _, v := range vectors {
		step := max(slices.Max(v), -slices.Min(v), 1e-9) / 127
		p = binary.LittleEndian.AppendUint32(p, math.Float32bits(step))
		for _, x := range v {
			p = append(p, byte(int8(math.Round(float64(x/step)))))
		}
	}
	return p
}

func (p Packed) step() float32 { return math.Float32frombits(binary.LittleEndian.Uint32(p)) }

// First returns the first vector.
func (p Packed) First(dimensions int) embed.Vector {
	v := make(embed.Vector, dimensions)
	for i, b := range p[stepBytes:][:dimensions] {
		v[i] = float32(int8(b)) * p.step()
	}
	return v
}

// Closest returns the highest cosine between q and any of the vectors.
func (p Packed) Closest(q embed.Vector) float32 {
	best := float32(-1)
	for size := stepBytes + len(q); len(p) >= size; p = p[size:] {
		var sum float32
		for i, b := range p[stepBytes:size] {
			sum += q[i] * float32(int8(b))
		}
		best = max(best, sum*p.step())
	}
	return best
}

// Sketch returns the signs of v, in whole 64-bit words.
func Sketch(v embed.Vector) []byte {
	return bitsOf(v, func(x float32) bool { return x > 0 })
}

func bitsOf(v embed.Vector, set func(float32) bool) []byte {
	sketch := make([]byte, (len(v)+63)/64*8)
	for i, x := range v {
		if set(x) {
			sketch[i/8] |= 1 << (i % 8)
		}
	}
	return sketch
}

// A Probe is a query, ready to be compared with sketches.
type Probe struct {
	words      []probeWord
	dimensions int
}

// A wrong sign counts three times in the dimensions where the query is large.
type probeWord struct{ signs, large uint64 }

// NewProbe prepares q.
func NewProbe(q embed.Vector) Probe {
	sizes := make([]float32, len(q))
	for i, x := range q {
		sizes[i] = max(x, -x)
	}
	slices.Sort(sizes)
	signs := Sketch(q)
	large := bitsOf(q, func(x float32) bool { return max(x, -x) > sizes[len(q)*3/5] })
	p := Probe{dimensions: len(q)}
	for i := 0; i < len(signs); i += 8 {
		p.words = append(p.words, probeWord{binary.LittleEndian.Uint64(signs[i:]), binary.LittleEndian.Uint64(large[i:])})
	}
	return p
}

// Sketches is a table of sketches, by row.
type Sketches struct {
	Expect int // how many rows to make room for
	width  int // in words
	words  []uint64
}

// Put sets a row. The first sketch fixes the length of all.
func (s *Sketches) Put(row uint32, sketch []byte) bool {
	if s.width == 0 {
		s.width = len(sketch) / 8
		s.words = make([]uint64, 0, s.Expect*s.width)
	}
	if len(sketch) != s.width*8 {
		return false
	}
	if short := (int(row)+1)*s.width - len(s.words); short > 0 {
		s.words = append(s.words, make([]uint64, short)...)
	}
	for i := range s.width {
		s.words[int(row)*s.width+i] = binary.LittleEndian.Uint64(sketch[8*i:])
	}
	return true
}

// Empty reports whether no row was ever set.
func (s *Sketches) Empty() bool { return s.width == 0 }

func (p Probe) distance(sketch []uint64) (d int) {
	sketch = sketch[:len(p.words)]
	for i, w := range p.words {
		wrong := sketch[i] ^ w.signs
		d += bits.OnesCount64(wrong) + 2*bits.OnesCount64(wrong&w.large)
	}
	return d
}

// Cosine estimates the cosine between the query and a row: two vectors differ
// in a share of their signs that is their angle over π.
func (s *Sketches) Cosine(p Probe, row uint32) float32 {
	if len(p.words) != s.width {
		return 0
	}
	wrong := 0
	for i, w := range p.words {
		wrong += bits.OnesCount64(s.words[int(row)*s.width+i] ^ w.signs)
	}
	return float32(math.Cos(math.Pi * float64(wrong) / float64(p.dimensions)))
}

// Nearest returns the n closest rows that allow accepts, in no order. It looks
// only within spans, each from one row to before another.
func (s *Sketches) Nearest(p Probe, n int, spans iter.Seq2[uint32, uint32], allow func(row uint32) bool) []uint32 {
	if len(p.words) != s.width {
		return nil
	}
	best := NewBest(n)
	for start, end := range spans {
		for row, rest := start, s.words[min(int(start)*s.width, len(s.words)):]; row < end && len(rest) > 0; row, rest = row+1, rest[s.width:] {
			if score := -float32(p.distance(rest)); best.Wants(score) && allow(row) {
				best.Add(row, score)
			}
		}
	}
	return best.Rows()
}
