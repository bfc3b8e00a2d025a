package kernel

import (
	"encoding/binary"
	"math"
	"slices"
)

const (
	normEpsilon = 1e-12
	leastPeak   = 1e-30 // keeps a row of zeros from dividing by zero
)

func portable() Set {
	return Set{Name: "portable", GELU: gelu, Softmax: softmax, AddNorm: addNorm, Mix: mix,
		butterfly: butterfly, quantize: quantize, tile: tile, tilePanels: 1}
}

func gelu(x []float32) {
	for i, v := range x {
		x[i] = v / 2 * float32(1+math.Erf(float64(v)/math.Sqrt2))
	}
}

func softmax(x []float32) {
	var sum float32
	top := slices.Max(x)
	for i, v := range x {
		x[i] = float32(math.Exp(float64(v - top)))
		sum += x[i]
	}
	for i := range x {
		x[i] /= sum
	}
}

func addNorm(x, y, gain, bias []float32) {
	var sum, squares float32
	for i := range x {
		x[i] += y[i]
		sum += x[i]
	}
	n := float32(len(x))
	for i := range x {
		x[i] -= sum / n
		squares += x[i] * x[i]
	}
	scale := float32(1 / math.Sqrt(float64(squares/n)+normEpsilon))
	for i := range x {
		x[i] = x[i]*scale*gain[i] + bias[i]
	}
}

func mix(dst, weights, rows []float32, stride int) {
	var sums [MixWidth]float32
	for i, weight := range weights {
		for j, v := range (*[MixWidth]float32)(rows[i*stride:]) {
			sums[j] += weight * v
		}
	}
	copy(dst, sums[:])
}

func butterfly(dst, src []float32, stride int) {
	for block := 0; block < len(src); block += 4 * stride {
		for i := block; i < block+stride; i++ {
			a, b, c, d := src[i], src[i+stride], src[i+2*stride], src[i+3*stride]
			a, b, c, d = a+b, a-b, c+d, c-d
			dst[i], dst[i+stride], dst[i+2*stride], dst[i+3*stride] = a+c, b+d, a-c, b-d
		}
	}
}

func quantize(dst []byte, src []float32, flip byte) float32 {
	peak := float32(leastPeak)
	for _, v := range src {
		peak = max(peak, v, -v)
	}
	scale := 127 / peak
	for i, v := range src {
		dst[i] = byte(int8(math.RoundToEven(float64(v*scale)))) ^ flip
	}
	return peak / 127
}

func tile(dst []float32, stride int, x []byte, steps []float32, panel []byte) {
	in := len(x) / tileRows
	for r := range tileRows {
		var sums [panelWidth]int32
		for i := 0; i < in; i += 4 {
			v := (*[4]byte)(x[r*in+i:])
			a, b, c, d := int32(int8(v[0])), int32(int8(v[1])), int32(int8(v[2])), int32(int8(v[3]))
			w := (*[4 * panelWidth]byte)(panel[panelHeader+i*panelWidth:])
			for j := range sums {
				sums[j] += a*int32(int8(w[4*j])) + b*int32(int8(w[4*j+1])) + c*int32(int8(w[4*j+2])) + d*int32(int8(w[4*j+3]))
			}
		}
		for j, sum := range sums {
			dst[r*stride+j] = float32(sum)*steps[r]*floatAt(panel[4*j:]) + floatAt(panel[biasesAt+4*j:])
		}
	}
}

func floatAt(b []byte) float32 { return math.Float32frombits(binary.LittleEndian.Uint32(b)) }
