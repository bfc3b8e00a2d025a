// Package kernel is the arithmetic of a transformer: products in int8 and the
// rest in float32, written once in Go and once for each family of processors.
package kernel

// Lanes divides the length of every vector that is given to a Set.
const Lanes = 8

// MixWidth is how many columns Mix makes.
const MixWidth = 32

// A Set is the kernels for one kind of processor. Those in assembly check no bounds.
type Set struct {
	Name string

	// GELU applies the activation function in place.
	GELU func(x []float32)
	// Softmax turns scores into weights in place.
	Softmax func(x []float32)
	// AddNorm sets x to the layer norm of x+y.
	AddNorm func(x, y, gain, bias []float32)
	// Mix sets dst[:MixWidth] to the sum of weights[i] * rows[i*stride:][:MixWidth].
	Mix func(dst, weights, rows []float32, stride int)

	// butterfly applies the Hadamard matrix of order 4 to elements stride apart.
	butterfly func(dst, src []float32, stride int)
	// quantize rounds src to ±127, XORs each byte with flip, and returns the size of a step.
	quantize func(dst []byte, src []float32, flip byte) float32
	// tile multiplies the tileRows rows of x by tilePanels panels.
	tile       func(dst []float32, stride int, x []byte, steps []float32, panels []byte)
	tilePanels int
	flip       byte // 0x80 if tile wants x unsigned
}

// Available returns the sets that this processor can run, the fastest first.
// Their integer products are identical, and the rest differs by rounding.
func Available() []Set { return append(accelerated(), portable()) }

// Quantize rounds src to signed bytes, and returns what one unit of them is worth.
func (s *Set) Quantize(dst []byte, src []float32) float32 {
	return s.quantize(dst[:len(src)], src, 0)
}
