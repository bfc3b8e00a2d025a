#include "textflag.h"
#include "constants.h"

#define CONSTANT(name, y) VBROADCASTSS table<>+name(SB), y

// A pass over a vector has its index in AX and its length in CX.
#define NEXT(loop) \
	ADDQ $8, AX; \
	CMPQ AX, CX; \
	JLT  loop

// ACROSS leaves op of all the lanes of Y0 in each of them.
#define ACROSS(op) \
	VPERM2F128 $1, Y0, Y0, Y1; \
	op         Y1, Y0, Y0; \
	VPERMILPS  $0x4E, Y0, Y1; \
	op         Y1, Y0, Y0; \
	VPERMILPS  $0xB1, Y0, Y1; \
	op         Y1, Y0, Y0

// An AND with this gives the absolute value.
#define NO_SIGN(y) \
	VPCMPEQD y, y, y; \
	VPSRLD   $1, y, y

TEXT ·geluAVX2(SB), NOSPLIT, $0-24
	MOVQ   x_base+0(FP), SI
	MOVQ   x_len+8(FP), CX
	VXORPS Y5, Y5, Y5
	NO_SIGN(Y6)
	CONSTANT(ERF_LIMIT, Y7)
	CONSTANT(HALF, Y8)
	CONSTANT(ONE, Y9)
	CONSTANT(ERF1, Y10)
	CONSTANT(ERF2, Y11)
	CONSTANT(ERF3, Y12)
	CONSTANT(ERF4, Y13)
	CONSTANT(ERF5, Y14)
	CONSTANT(ERF6, Y15)
	XORQ   AX, AX

loop:
	VMOVUPS      (SI)(AX*4), Y0
	VANDPS       Y6, Y0, Y1
	VMINPS       Y7, Y1, Y1
	VMOVAPS      Y15, Y2
	VFMADD213PS  Y14, Y1, Y2
	VFMADD213PS  Y13, Y1, Y2
	VFMADD213PS  Y12, Y1, Y2
	VFMADD213PS  Y11, Y1, Y2
	VFMADD213PS  Y10, Y1, Y2
	VFMADD213PS  Y9, Y1, Y2
	VMULPS       Y2, Y2, Y2
	VMULPS       Y2, Y2, Y2
	VMULPS       Y2, Y2, Y2
	VMULPS       Y2, Y2, Y2
	VDIVPS       Y2, Y1, Y1
	VMAXPS       Y5, Y0, Y0
	VFNMADD231PS Y8, Y1, Y0
	VMOVUPS      Y0, (SI)(AX*4)
	NEXT(loop)
	VZEROUPPER
	RET

TEXT ·softmaxAVX2(SB), NOSPLIT, $0-24
	MOVQ    x_base+0(FP), SI
	MOVQ    x_len+8(FP), CX
	CONSTANT(LOG2E, Y7)
	CONSTANT(EXP_FLOOR, Y8)
	CONSTANT(ONE, Y9)
	CONSTANT(EXP1, Y10)
	CONSTANT(EXP2, Y11)
	CONSTANT(EXP3, Y12)
	CONSTANT(EXP4, Y13)
	CONSTANT(EXP5, Y14)
	VMOVUPS (SI), Y0
	XORQ    AX, AX

top:
	VMAXPS  (SI)(AX*4), Y0, Y0
	NEXT(top)
	ACROSS(VMAXPS)
	VMOVAPS Y0, Y6
	VXORPS  Y0, Y0, Y0
	XORQ    AX, AX

exp:
	VMOVUPS     (SI)(AX*4), Y1
	VSUBPS      Y6, Y1, Y1
	VMULPS      Y7, Y1, Y1
	VMAXPS      Y8, Y1, Y1
	VCVTPS2DQ   Y1, Y2         // the whole part goes to the exponent
	VCVTDQ2PS   Y2, Y3
	VSUBPS      Y3, Y1, Y1
	VMOVAPS     Y14, Y3
	VFMADD213PS Y13, Y1, Y3
	VFMADD213PS Y12, Y1, Y3
	VFMADD213PS Y11, Y1, Y3
	VFMADD213PS Y10, Y1, Y3
	VFMADD213PS Y9, Y1, Y3
	VPSLLD      $23, Y2, Y2
	VPADDD      Y2, Y3, Y3
	VMOVUPS     Y3, (SI)(AX*4)
	VADDPS      Y3, Y0, Y0
	NEXT(exp)
	ACROSS(VADDPS)
	VDIVPS      Y0, Y9, Y0
	XORQ        AX, AX

share:
	VMULPS  (SI)(AX*4), Y0, Y1
	VMOVUPS Y1, (SI)(AX*4)
	NEXT(share)
	VZEROUPPER
	RET

TEXT ·addNormAVX2(SB), NOSPLIT, $0-96
	MOVQ         x_base+0(FP), DI
	MOVQ         x_len+8(FP), CX
	MOVQ         y_base+24(FP), SI
	MOVQ         gain_base+48(FP), BX
	MOVQ         bias_base+72(FP), DX
	VXORPS       Y0, Y0, Y0
	VCVTSI2SSQ   CX, X0, X4
	VBROADCASTSS X4, Y4
	XORQ         AX, AX

add:
	VMOVUPS (DI)(AX*4), Y1
	VADDPS  (SI)(AX*4), Y1, Y1
	VMOVUPS Y1, (DI)(AX*4)
	VADDPS  Y1, Y0, Y0
	NEXT(add)
	ACROSS(VADDPS)
	VDIVPS  Y4, Y0, Y5         // the mean
	VXORPS  Y0, Y0, Y0
	XORQ    AX, AX

centre:
	VMOVUPS     (DI)(AX*4), Y1
	VSUBPS      Y5, Y1, Y1
	VMOVUPS     Y1, (DI)(AX*4)
	VFMADD231PS Y1, Y1, Y0
	NEXT(centre)
	ACROSS(VADDPS)
	VDIVPS      Y4, Y0, Y0
	CONSTANT(EPSILON, Y1)
	VADDPS      Y1, Y0, Y0
	VSQRTPS     Y0, Y0
	CONSTANT(ONE, Y1)
	VDIVPS      Y0, Y1, Y0
	XORQ        AX, AX

scale:
	VMULPS      (DI)(AX*4), Y0, Y1
	VMOVUPS     (DX)(AX*4), Y2
	VFMADD231PS (BX)(AX*4), Y1, Y2
	VMOVUPS     Y2, (DI)(AX*4)
	NEXT(scale)
	VZEROUPPER
	RET

TEXT ·mixAVX2(SB), NOSPLIT, $0-80
	MOVQ   dst_base+0(FP), DI
	MOVQ   weights_base+24(FP), BX
	MOVQ   weights_len+32(FP), CX
	MOVQ   rows_base+48(FP), SI
	MOVQ   stride+72(FP), DX
	VXORPS Y0, Y0, Y0
	VXORPS Y1, Y1, Y1
	VXORPS Y2, Y2, Y2
	VXORPS Y3, Y3, Y3

loop:
	VBROADCASTSS (BX), Y4
	VFMADD231PS  (SI), Y4, Y0
	VFMADD231PS  32(SI), Y4, Y1
	VFMADD231PS  64(SI), Y4, Y2
	VFMADD231PS  96(SI), Y4, Y3
	ADDQ         $4, BX
	LEAQ         (SI)(DX*4), SI
	DECQ         CX
	JNZ          loop
	VMOVUPS      Y0, (DI)
	VMOVUPS      Y1, 32(DI)
	VMOVUPS      Y2, 64(DI)
	VMOVUPS      Y3, 96(DI)
	VZEROUPPER
	RET

TEXT ·butterflyAVX2(SB), NOSPLIT, $0-56
	MOVQ dst_base+0(FP), DI
	MOVQ src_base+24(FP), SI
	MOVQ src_len+32(FP), CX
	MOVQ stride+48(FP), DX
	LEAQ (SI)(CX*4), CX
	SHLQ $2, DX
	LEAQ (DX)(DX*2), BX

block:
	MOVQ DX, AX

loop:
	VMOVUPS (SI), Y0
	VMOVUPS (SI)(DX*1), Y1
	VMOVUPS (SI)(DX*2), Y2
	VMOVUPS (SI)(BX*1), Y3
	VADDPS  Y1, Y0, Y4
	VSUBPS  Y1, Y0, Y5
	VADDPS  Y3, Y2, Y6
	VSUBPS  Y3, Y2, Y7
	VADDPS  Y6, Y4, Y0
	VADDPS  Y7, Y5, Y1
	VSUBPS  Y6, Y4, Y2
	VSUBPS  Y7, Y5, Y3
	VMOVUPS Y0, (DI)
	VMOVUPS Y1, (DI)(DX*1)
	VMOVUPS Y2, (DI)(DX*2)
	VMOVUPS Y3, (DI)(BX*1)
	ADDQ    $32, SI
	ADDQ    $32, DI
	SUBQ    $32, AX
	JNZ     loop
	ADDQ    BX, SI
	ADDQ    BX, DI
	CMPQ    SI, CX
	JCS     block
	VZEROUPPER
	RET

TEXT ·quantizeAVX2(SB), NOSPLIT, $0-60
	MOVQ         dst_base+0(FP), DI
	MOVQ         src_base+24(FP), SI
	MOVQ         src_len+32(FP), CX
	MOVBLZX      flip+48(FP), AX
	VMOVD        AX, X5
	VPBROADCASTB X5, X5
	NO_SIGN(Y6)
	CONSTANT(LEAST_PEAK, Y0)
	XORQ         AX, AX

peak:
	VANDPS (SI)(AX*4), Y6, Y1
	VMAXPS Y1, Y0, Y0
	NEXT(peak)
	ACROSS(VMAXPS)
	CONSTANT(LEVELS, Y1)
	VDIVPS Y0, Y1, Y2
	VDIVSS X1, X0, X0
	VMOVSS X0, ret+56(FP)
	XORQ   AX, AX

round:
	VMULPS       (SI)(AX*4), Y2, Y0
	VCVTPS2DQ    Y0, Y0
	VEXTRACTI128 $1, Y0, X1
	VPACKSSDW    X1, X0, X0
	VPACKSSWB    X0, X0, X0
	VPXOR        X5, X0, X0
	VMOVQ        X0, (DI)(AX*1)
	NEXT(round)
	VZEROUPPER
	RET
