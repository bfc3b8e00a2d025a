package kernel

import "golang.org/x/sys/cpu"

func accelerated() (sets []Set) {
	if !cpu.X86.HasAVX2 || !cpu.X86.HasFMA {
		return nil
	}
	avx2 := Set{Name: "avx2", GELU: geluAVX2, Softmax: softmaxAVX2, AddNorm: addNormAVX2, Mix: mixAVX2,
		butterfly: butterflyAVX2, quantize: quantizeAVX2, tile: tileAVX2, tilePanels: 1}
	if cpu.X86.HasAVX512VNNI {
		s := avx2
		s.Name, s.tile, s.tilePanels, s.flip = "avx512-vnni", tileAVX512, 4, 0x80
		sets = append(sets, s)
	}
	if cpu.X86.HasAVXVNNI {
		s := avx2
		s.Name, s.tile, s.flip = "avx-vnni", tileVNNI, 0x80
		sets = append(sets, s)
	}
	return append(sets, avx2)
}

//go:noescape
func geluAVX2(x []float32)

//go:noescape
func softmaxAVX2(x []float32)

//go:noescape
func addNormAVX2(x, y, gain, bias []float32)

//go:noescape
func mixAVX2(dst, weights, rows []float32, stride int)

//go:noescape
func butterflyAVX2(dst, src []float32, stride int)

//go:noescape
func quantizeAVX2(dst []byte, src []float32, flip byte) float32

//go:noescape
func tileAVX2(dst []float32, stride int, x []byte, steps []float32, panels []byte)

//go:noescape
func tileVNNI(dst []float32, stride int, x []byte, steps []float32, panels []byte)

//go:noescape
func tileAVX512(dst []float32, stride int, x []byte, steps []float32, panels []byte)
