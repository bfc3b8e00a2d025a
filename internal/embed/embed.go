// Package embed turns texts into vectors that are close when their meanings
// are, and keeps such vectors. The encoders are in the packages below it.
package embed

import (
	"context"
	"errors"
	"fmt"
	"math"
)

// MaxTextBytes bounds one text.
const MaxTextBytes = 1 << 20

// An Encoder is a model that embeds. It is safe for concurrent use.
type Encoder interface {
	// ID names the model's space. Vectors of different spaces cannot be compared.
	ID() string
	// Embed returns an embedding for each text.
	Embed(ctx context.Context, texts []string) ([]Embedding, error)
	// Check reports what would make Embed fail, as far as it can tell cheaply.
	Check(ctx context.Context) error
}

// Why there is no encoder, when nothing is broken.
var (
	ErrOff     = errors.New("the encoder is switched off in memory.search")
	ErrMissing = errors.New("the encoder is not downloaded; `pinza models pull` gets it")
)

// Absent is the Encoder that stands where there is none, and says why.
type Absent struct{ Why error }

// ID implements Encoder.
func (Absent) ID() string { return "" }

// Embed implements Encoder.
func (a Absent) Embed(context.Context, []string) ([]Embedding, error) { return nil, a.Why }

// Check implements Encoder.
func (a Absent) Check(context.Context) error { return a.Why }

// CheckSize refuses texts that are over the limit.
func CheckSize(texts ...string) error {
	for _, text := range texts {
		if len(text) > MaxTextBytes {
			return fmt.Errorf("a text has %d bytes; the encoder's limit is %d", len(text), MaxTextBytes)
		}
	}
	return nil
}

// A Vector has length one, so the dot product of two is their cosine.
type Vector []float32

// Dot returns the dot product with a vector of the same space.
func (v Vector) Dot(w Vector) float32 {
	var a, b, c, d float32 // four sums, so that no addition waits for the last
	for w = w[:len(v)]; len(v) >= 4 && len(w) >= 4; v, w = v[4:], w[4:] {
		a, b, c, d = a+v[0]*w[0], b+v[1]*w[1], c+v[2]*w[2], d+v[3]*w[3]
	}
	for i, x := range v {
		a += x * w[i]
	}
	return a + b + c + d
}

// Unit scales x to length one, in place.
func Unit(x []float32) Vector {
	if length := float32(math.Sqrt(float64(Vector(x).Dot(x)))); length > 0 {
		for i := range x {
			x[i] /= length
		}
	}
	return x
}

// An Embedding is the meaning of a text. A text that is longer than its model
// can read is split into windows.
type Embedding struct {
	Vector  Vector   `json:"vector"`            // of the whole text
	Windows []Vector `json:"windows,omitempty"` // in order; nil if the text fits one
}

// Join makes an embedding of a text's windows, each weighted by its size.
func Join(windows []Vector, sizes []int) Embedding {
	if len(windows) == 1 {
		return Embedding{Vector: windows[0]}
	}
	sum := make([]float32, len(windows[0]))
	for w, window := range windows {
		for i, x := range window {
			sum[i] += x * float32(sizes[w])
		}
	}
	return Embedding{Unit(sum), windows}
}
