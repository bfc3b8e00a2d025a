package kernel

import "golang.org/x/sys/cpu"

func accelerated() (sets []Set) {
	neon := Set{Name: "neon", GELU: geluNEON, Softmax: softmaxNEON, AddNorm: addNormNEON, Mix: mixNEON,
		butterfly: butterflyNEON, quantize: quantizeNEON, tile: tileNEON, tilePanels: 1}
	if cpu.ARM64.HasASIMDDP {
		s := neon
		s.Name, s.tile = "neon-dotprod", tileDot
		sets = append(sets, s)
	}
	return append(sets, neon)
}

//go:noescape
func geluNEON(x []float32)

//go:noescape
func softmaxNEON(x []float32)

//go:noescape
func addNormNEON(x, y, gain, bias []float32)

//go:noescape
func mixNEON(dst, weights, rows []float32, stride int)

//go:noescape
func butterflyNEON(dst, src []float32, stride int)

//go:noescape
func quantizeNEON(dst []byte, src []float32, flip byte) float32

//go:noescape
func tileNEON(dst []float32, stride int, x []byte, steps []float32, panels []byte)

//go:noescape
func tileDot(dst []float32, stride int, x []byte, steps []float32, panels []byte)
