package minilm

import (
	"fmt"
	"unsafe"

	"pinza/internal/embed/minilm/kernel"
)

// The model's shape. Its files are pinned by digest, so this cannot vary.
const (
	width     = 384
	wideWidth = 1536
	depth     = 12
	headWidth = kernel.MixWidth
	wordCount = 250_037
	maxTokens = 128 // in a window, with its start and end
)

// weights are all of the network but the table of words.
type weights struct {
	positions []float32
	norm      norm
	layers    [depth]layer
}

type layer struct {
	query, key, value, attended, widen, narrow kernel.Matrix
	attentionNorm, outputNorm                  norm
}

type norm struct{ gain, bias []float32 }

// A tensorSource gives tensors by the names that they were published with.
type tensorSource interface {
	floats(name string, n int) []float32
	matrix(name string, in, out int) kernel.Matrix
}

// readWeights asks for each tensor in a fixed order, which is thereby the
// order in which they are converted, stored and mapped.
func readWeights(s tensorSource) *weights {
	readNorm := func(name string) norm {
		return norm{s.floats(name+".LayerNorm.weight", width), s.floats(name+".LayerNorm.bias", width)}
	}
	w := &weights{positions: s.floats(positionsName, maxTokens*width), norm: readNorm("embeddings")}
	for i := range w.layers {
		name := fmt.Sprintf("encoder.layer.%d.", i)
		w.layers[i] = layer{
			query:         s.matrix(name+"attention.self.query", width, width),
			key:           s.matrix(name+"attention.self.key", width, width),
			value:         s.matrix(name+"attention.self.value", width, width),
			attended:      s.matrix(name+"attention.output.dense", width, width),
			attentionNorm: readNorm(name + "attention.output"),
			widen:         s.matrix(name+"intermediate.dense", width, wideWidth),
			narrow:        s.matrix(name+"output.dense", wideWidth, width),
			outputNorm:    readNorm(name + "output"),
		}
	}
	return w
}

// A mapping is the tensors of a converted file that are yet to be taken.
type mapping []byte

func (m *mapping) take(size int) []byte {
	taken := (*m)[:size]
	*m = (*m)[size:]
	return taken
}

func (m *mapping) floats(_ string, n int) []float32 {
	return unsafe.Slice((*float32)(unsafe.Pointer(&m.take(4 * n)[0])), n)
}

func (m *mapping) matrix(_ string, in, out int) kernel.Matrix {
	return kernel.Matrix{In: in, Out: out, Panels: m.take(kernel.PackedSize(in, out))}
}

// bytesOf returns the memory of x. Both file formats are little-endian, like
// every processor that Pinza is built for.
func bytesOf(x []float32) []byte { return unsafe.Slice((*byte)(unsafe.Pointer(&x[0])), 4*len(x)) }
