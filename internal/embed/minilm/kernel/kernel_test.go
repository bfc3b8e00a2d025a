package kernel

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"
)

type source struct{ *rand.Rand }

func (r source) floats(n int, deviation float64) []float32 {
	x := make([]float32, n)
	for i := range x {
		x[i] = float32(r.NormFloat64() * deviation)
	}
	return x
}

func eachSet(t *testing.T, test func(t *testing.T, s *Set, r source)) {
	for _, s := range Available() {
		t.Run(s.Name, func(t *testing.T) { test(t, &s, source{rand.New(rand.NewPCG(1, 2))}) })
	}
}

func near(t *testing.T, what string, got, want []float32, tolerance float64) {
	t.Helper()
	for i := range want {
		if g, w := float64(got[i]), float64(want[i]); !(math.Abs(g-w) <= tolerance*(1+math.Abs(w))) {
			t.Fatalf("%s: element %d of %d is %v, want %v", what, i, len(want), g, w)
		}
	}
}

func TestFloatKernelsMatchThePortableOnes(t *testing.T) {
	eachSet(t, func(t *testing.T, s *Set, r source) {
		for _, deviation := range []float64{0, 1e-3, 1, 4, 1e4} {
			for _, n := range []int{Lanes, 3 * Lanes, 384} {
				x, y, gain, bias := r.floats(n+Lanes, deviation), r.floats(n, deviation), r.floats(n, 1), r.floats(n, 1)
				for what, run := range map[string]func(*Set, []float32){
					"GELU":    func(s *Set, x []float32) { s.GELU(x) },
					"Softmax": func(s *Set, x []float32) { s.Softmax(x) },
					"AddNorm": func(s *Set, x []float32) { s.AddNorm(x, y, gain, bias) },
				} {
					got, want := slices.Clone(x), slices.Clone(x) // with a tail that must not change
					run(s, got[:n])
					run(new(portable()), want[:n])
					near(t, what, got, want, 1e-5)
				}
			}
		}
	})
}

func TestMixMatchesThePortableOne(t *testing.T) {
	eachSet(t, func(t *testing.T, s *Set, r source) {
		for _, n := range []int{1, 2, 7, 128} {
			weights, rows := r.floats(n, 1), r.floats(n*41, 1)
			got, want := make([]float32, MixWidth+1), make([]float32, MixWidth+1)
			s.Mix(got, weights, rows, 41)
			mix(want, weights, rows, 41)
			near(t, "Mix", got, want, 1e-5)
		}
	})
}

func TestEverySetPacksTheSameBytes(t *testing.T) {
	eachSet(t, func(t *testing.T, s *Set, r source) {
		weights, biases := r.floats(64*384, 1), r.floats(64, 1)
		clear(weights[:384])
		if !slices.Equal(s.Pack(weights, biases).Panels, new(portable()).Pack(weights, biases).Panels) {
			t.Error("the panels differ")
		}
	})
}

func TestMultiplyMatchesThePortableOne(t *testing.T) {
	eachSet(t, func(t *testing.T, s *Set, r source) {
		var scratch Scratch
		for _, shape := range [][3]int{{9, 1536, 64}, {1, 128, 64}, {4, 384, 192}, {7, 384, 128}} {
			rows, in, out := shape[0], shape[1], shape[2]
			x, weights := r.floats(rows*in, 1), r.floats(out*in, 0.05)
			// These spread to ±127 everywhere, where a narrow sum would overflow.
			for i := range in {
				spike := float32(1 - min(i%128/Lanes, 1))
				x[i], weights[i], weights[in+i] = spike, spike, -spike
			}
			m := s.Pack(weights, r.floats(out, 1))
			got, want := make([]float32, PaddedRows(rows)*out+1), make([]float32, PaddedRows(rows)*out+1)
			s.Multiply(got, x, m, &scratch)
			new(portable()).Multiply(want, x, m, new(Scratch))
			near(t, "Multiply", got, want, 1e-6)
		}
	})
}

func TestMultiplyStaysCloseToFloatDespiteAnOutlier(t *testing.T) {
	eachSet(t, func(t *testing.T, s *Set, r source) {
		const in, out = 384, 64
		x, weights, biases := r.floats(in, 1), r.floats(out*in, 0.05), r.floats(out, 1)
		x[77] = 60
		got, want := make([]float32, PaddedRows(1)*out), slices.Clone(biases)
		for i, w := range weights {
			want[i/in] += w * x[i%in]
		}
		s.Multiply(got, x, s.Pack(weights, biases), new(Scratch))
		near(t, "Multiply", got, want, 0.1)
	})
}
