#include "textflag.h"
#include "constants.h"
#include "neon_arm64.h"

#define CONSTANT(name, v) \
	MOVD  $table<>+name(SB), R9; \
	VLD1R (R9), [v.S4]

// A pass over the vector at R0, of length R1, runs in R2 while R3 counts down.
#define PASS \
	MOVD R0, R2; \
	MOVD R1, R3

#define NEXT(loop) \
	SUBS $4, R3; \
	BNE  loop

// ACROSS leaves a pairwise op of all the lanes of V0 in each of them.
#define ACROSS(op) \
	op(0, 0, 0); \
	op(0, 0, 0)

// One step of a polynomial in V1, whose value so far is in V3.
#define HORNER(coefficient) \
	VMOV coefficient.B16, V4.B16; \
	FMLA4(4, 3, 1); \
	VMOV V4.B16, V3.B16

TEXT ·geluNEON(SB), NOSPLIT, $0-24
	MOVD  x_base+0(FP), R2
	MOVD  x_len+8(FP), R3
	VMOVI $0, V5.B16
	CONSTANT(ERF_LIMIT, V7)
	CONSTANT(HALF, V8)
	CONSTANT(ONE, V9)
	CONSTANT(ERF1, V10)
	CONSTANT(ERF2, V11)
	CONSTANT(ERF3, V12)
	CONSTANT(ERF4, V13)
	CONSTANT(ERF5, V14)
	CONSTANT(ERF6, V15)

loop:
	VLD1   (R2), [V0.S4]
	FABS4(1, 0)
	FMIN4(1, 1, 7)
	VMOV   V15.B16, V3.B16
	HORNER(V14)
	HORNER(V13)
	HORNER(V12)
	HORNER(V11)
	HORNER(V10)
	HORNER(V9)
	FMUL4(3, 3, 3)
	FMUL4(3, 3, 3)
	FMUL4(3, 3, 3)
	FMUL4(3, 3, 3)
	FDIV4(1, 1, 3)
	FMAX4(0, 0, 5)
	FMLS4(0, 1, 8)
	VST1.P [V0.S4], 16(R2)
	NEXT(loop)
	RET

TEXT ·softmaxNEON(SB), NOSPLIT, $0-24
	MOVD x_base+0(FP), R0
	MOVD x_len+8(FP), R1
	CONSTANT(LOG2E, V7)
	CONSTANT(EXP_FLOOR, V8)
	CONSTANT(ONE, V9)
	CONSTANT(EXP1, V10)
	CONSTANT(EXP2, V11)
	CONSTANT(EXP3, V12)
	CONSTANT(EXP4, V13)
	CONSTANT(EXP5, V14)
	VLD1 (R0), [V0.S4]
	PASS

top:
	VLD1.P 16(R2), [V1.S4]
	FMAX4(0, 0, 1)
	NEXT(top)
	ACROSS(FMAXP4)
	VMOV   V0.B16, V6.B16
	VMOVI  $0, V0.B16
	PASS

exp:
	VLD1   (R2), [V1.S4]
	FSUB4(1, 1, 6)
	FMUL4(1, 1, 7)
	FMAX4(1, 1, 8)
	FCVTNS4(2, 1)                // the whole part goes to the exponent
	SCVTF4(3, 2)
	FSUB4(1, 1, 3)
	VMOV   V14.B16, V3.B16
	HORNER(V13)
	HORNER(V12)
	HORNER(V11)
	HORNER(V10)
	HORNER(V9)
	VSHL   $23, V2.S4, V2.S4
	VADD   V2.S4, V3.S4, V3.S4
	VST1.P [V3.S4], 16(R2)
	FADD4(0, 0, 3)
	NEXT(exp)
	ACROSS(FADDP4)
	FDIV4(0, 9, 0)
	PASS

share:
	VLD1   (R2), [V1.S4]
	FMUL4(1, 1, 0)
	VST1.P [V1.S4], 16(R2)
	NEXT(share)
	RET

TEXT ·addNormNEON(SB), NOSPLIT, $0-96
	MOVD  x_base+0(FP), R0
	MOVD  x_len+8(FP), R1
	MOVD  y_base+24(FP), R4
	MOVD  gain_base+48(FP), R5
	MOVD  bias_base+72(FP), R6
	VDUP  R1, V4.S4
	SCVTF4(4, 4)
	VMOVI $0, V0.B16
	PASS

add:
	VLD1   (R2), [V1.S4]
	VLD1.P 16(R4), [V2.S4]
	FADD4(1, 1, 2)
	VST1.P [V1.S4], 16(R2)
	FADD4(0, 0, 1)
	NEXT(add)
	ACROSS(FADDP4)
	FDIV4(5, 0, 4)         // the mean
	VMOVI  $0, V0.B16
	PASS

centre:
	VLD1   (R2), [V1.S4]
	FSUB4(1, 1, 5)
	VST1.P [V1.S4], 16(R2)
	FMLA4(0, 1, 1)
	NEXT(centre)
	ACROSS(FADDP4)
	FDIV4(0, 0, 4)
	CONSTANT(EPSILON, V1)
	FADD4(0, 0, 1)
	FSQRT4(0, 0)
	CONSTANT(ONE, V1)
	FDIV4(0, 1, 0)
	PASS

scale:
	VLD1   (R2), [V1.S4]
	VLD1.P 16(R5), [V2.S4]
	VLD1.P 16(R6), [V3.S4]
	FMUL4(1, 1, 0)
	FMLA4(3, 1, 2)
	VST1.P [V3.S4], 16(R2)
	NEXT(scale)
	RET

#define MIX_HALF(from, sum) \
	VLD1.P (from)(R4), [V16.S4, V17.S4, V18.S4, V19.S4]; \
	FMLA4(sum, 16, 8); \
	FMLA4(sum+1, 17, 8); \
	FMLA4(sum+2, 18, 8); \
	FMLA4(sum+3, 19, 8)

TEXT ·mixNEON(SB), NOSPLIT, $0-80
	MOVD  dst_base+0(FP), R0
	MOVD  weights_base+24(FP), R1
	MOVD  weights_len+32(FP), R2
	MOVD  rows_base+48(FP), R3
	MOVD  stride+72(FP), R4
	LSL   $2, R4
	ADD   $64, R3, R5
	VMOVI $0, V0.B16
	VMOVI $0, V1.B16
	VMOVI $0, V2.B16
	VMOVI $0, V3.B16
	VMOVI $0, V4.B16
	VMOVI $0, V5.B16
	VMOVI $0, V6.B16
	VMOVI $0, V7.B16

loop:
	VLD1R.P 4(R1), [V8.S4]
	MIX_HALF(R3, 0)
	MIX_HALF(R5, 4)
	SUBS    $1, R2
	BNE     loop
	VST1.P  [V0.S4, V1.S4, V2.S4, V3.S4], 64(R0)
	VST1    [V4.S4, V5.S4, V6.S4, V7.S4], (R0)
	RET

TEXT ·butterflyNEON(SB), NOSPLIT, $0-56
	MOVD dst_base+0(FP), R0
	MOVD src_base+24(FP), R1
	MOVD src_len+32(FP), R2
	MOVD stride+48(FP), R4
	ADD  R2<<2, R1, R2
	LSL  $2, R4
	ADD  R4<<1, R4, R5

block:
	LSR $2, R4, R3

loop:
	MOVD   R1, R6
	VLD1.P (R6)(R4), [V0.S4]
	VLD1.P (R6)(R4), [V1.S4]
	VLD1.P (R6)(R4), [V2.S4]
	VLD1   (R6), [V3.S4]
	FADD4(4, 0, 1)
	FSUB4(5, 0, 1)
	FADD4(6, 2, 3)
	FSUB4(7, 2, 3)
	FADD4(0, 4, 6)
	FADD4(1, 5, 7)
	FSUB4(2, 4, 6)
	FSUB4(3, 5, 7)
	MOVD   R0, R6
	VST1.P [V0.S4], (R6)(R4)
	VST1.P [V1.S4], (R6)(R4)
	VST1.P [V2.S4], (R6)(R4)
	VST1   [V3.S4], (R6)
	ADD    $16, R0
	ADD    $16, R1
	NEXT(loop)
	ADD    R5, R0
	ADD    R5, R1
	CMP    R2, R1
	BLO    block
	RET

TEXT ·quantizeNEON(SB), NOSPLIT, $0-60
	MOVD  dst_base+0(FP), R4
	MOVD  src_base+24(FP), R0
	MOVD  src_len+32(FP), R1
	MOVBU flip+48(FP), R5
	VDUP  R5, V5.B16
	CONSTANT(LEAST_PEAK, V0)
	PASS

peak:
	VLD1.P 16(R2), [V1.S4]
	FABS4(1, 1)
	FMAX4(0, 0, 1)
	NEXT(peak)
	ACROSS(FMAXP4)
	CONSTANT(LEVELS, V1)
	FDIV4(2, 1, 0)
	FDIV4(0, 0, 1)
	FMOVS  F0, ret+56(FP)
	PASS

round:
	VLD1.P 32(R2), [V0.S4, V1.S4]
	FMUL4(0, 0, 2)
	FMUL4(1, 1, 2)
	FCVTNS4(0, 0)
	FCVTNS4(1, 1)
	VUZP1  V1.H8, V0.H8, V0.H8
	VUZP1  V0.B16, V0.B16, V0.B16
	VEOR   V5.B16, V0.B16, V0.B16
	VST1.P [V0.B8], 8(R4)
	SUBS   $8, R3
	BNE    round
	RET
