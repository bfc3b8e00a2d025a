package kernel

import (
	"encoding/binary"
	"math"
	"slices"
)

// A matrix is stored as panels of 16 outputs. A panel starts with each output's
// step, its bias, and what cancels the 128 added to an unsigned input. Then, for
// every four inputs, come the four weights of each output: the order in which
// the dot-product instructions of both amd64 and arm64 take them.
const (
	panelWidth  = 16
	biasesAt    = 4 * panelWidth
	offsetsAt   = 8 * panelWidth
	panelHeader = 12 * panelWidth
	tileRows    = 4
)

// A Matrix is a linear layer in int8. In is a multiple of 128, and Out of 64.
type Matrix struct {
	In, Out int
	Panels  []byte
}

func panelSize(in int) int { return panelHeader + in*panelWidth }

// PackedSize returns the length of a matrix's Panels.
func PackedSize(in, out int) int { return out / panelWidth * panelSize(in) }

// spreadGain is what spreading both sides of a product multiplies it by.
const spreadGain = 16

// spread mixes each element with 15 others, by a Hadamard matrix. A few
// activations of a transformer dwarf the rest, and would leave them only a
// couple of int8's levels; spreading flattens them. The matrix is orthogonal,
// so spreading the weights too leaves the product as it was.
func (s *Set) spread(dst, src []float32) {
	s.butterfly(dst, src, Lanes)
	s.butterfly(dst, dst, 4*Lanes)
}

// Pack quantizes a layer whose weights are a row for each output.
func (s *Set) Pack(weights, biases []float32) Matrix {
	m := Matrix{In: len(weights) / len(biases), Out: len(biases)}
	m.Panels = make([]byte, PackedSize(m.In, m.Out))
	spread, rounded := make([]float32, m.In), make([]byte, m.In)
	for out, bias := range biases {
		s.spread(spread, weights[out*m.In:][:m.In])
		step := s.Quantize(rounded, spread) / spreadGain
		var sum int32
		for _, w := range rounded {
			sum += int32(int8(w))
		}
		column := m.Panels[out/panelWidth*panelSize(m.In)+out%panelWidth*4:]
		binary.LittleEndian.PutUint32(column, math.Float32bits(step))
		binary.LittleEndian.PutUint32(column[biasesAt:], math.Float32bits(bias))
		binary.LittleEndian.PutUint32(column[offsetsAt:], uint32(-128*sum))
		for i := 0; i < m.In; i += 4 {
			copy(column[panelHeader+i*panelWidth:], rounded[i:i+4])
		}
	}
	return m
}

// Scratch is the working memory of Multiply. The zero value is ready.
type Scratch struct {
	spread, steps []float32
	rounded       []byte
}

// PaddedRows returns how many rows Multiply writes when it is given n.
func PaddedRows(n int) int { return (n + tileRows - 1) / tileRows * tileRows }

// Multiply applies m to each row of x. Each is rounded with a step of its own,
// so its result does not depend on the others.
func (s *Set) Multiply(dst, x []float32, m Matrix, w *Scratch) {
	rows := len(x) / m.In
	padded := PaddedRows(rows)
	w.spread = resize(w.spread, m.In)
	w.steps = resize(w.steps, padded)
	w.rounded = resize(w.rounded, padded*m.In)
	for r := range rows {
		s.spread(w.spread, x[r*m.In:][:m.In])
		w.steps[r] = s.quantize(w.rounded[r*m.In:][:m.In], w.spread, s.flip)
	}
	clear(w.steps[rows:])
	dst = dst[:padded*m.Out]
	// The weights are outermost, so that each is fetched from memory once.
	for out, size := 0, panelSize(m.In); out < m.Out; out += s.tilePanels * panelWidth {
		panels := m.Panels[out/panelWidth*size:][:s.tilePanels*size]
		for r := 0; r < padded; r += tileRows {
			s.tile(dst[r*m.Out+out:], m.Out, w.rounded[r*m.In:][:tileRows*m.In], w.steps[r:], panels)
		}
	}
}

func resize[T any](s []T, n int) []T { return slices.Grow(s[:0], n)[:n] }
