#include "go_asm.h"
#include "textflag.h"

// In every tile, DI is dst and R8 its stride in bytes; SI is x, CX the length
// of one of its rows and R9 that of three; DX is the steps; BX is the panel,
// and R10 runs over its weights while R11 counts down the inputs.
#define BEGIN \
	MOVQ dst_base+0(FP), DI; \
	MOVQ stride+24(FP), R8; \
	SHLQ $2, R8; \
	MOVQ x_base+32(FP), SI; \
	MOVQ x_len+40(FP), CX; \
	SHRQ $2, CX; \
	LEAQ (CX)(CX*2), R9; \
	MOVQ steps_base+56(FP), DX; \
	MOVQ panels_base+80(FP), BX; \
	LEAQ const_panelHeader(BX), R10; \
	MOVQ CX, R11

#define NEXT(loop) \
	ADDQ $4, SI; \
	ADDQ $64, R10; \
	SUBQ $4, R11; \
	JNZ  loop

// The sums of row r are in Y(2r) and Y(2r+1).
#define START256(left, right) \
	VMOVDQA left, Y2; \
	VMOVDQA left, Y4; \
	VMOVDQA left, Y6; \
	VMOVDQA right, Y3; \
	VMOVDQA right, Y5; \
	VMOVDQA right, Y7

#define STORE256(sum, at) \
	VCVTDQ2PS   sum, sum; \
	VMULPS      Y8, sum, sum; \
	VMOVUPS     (const_biasesAt+at)(BX), Y9; \
	VFMADD231PS at(BX), sum, Y9; \
	VMOVUPS     Y9, at(DI)

#define STORE_ROW256(step, left, right) \
	VBROADCASTSS step(DX), Y8; \
	STORE256(left, 0); \
	STORE256(right, 32); \
	ADDQ         R8, DI

#define END256 \
	STORE_ROW256(0, Y0, Y1); \
	STORE_ROW256(4, Y2, Y3); \
	STORE_ROW256(8, Y4, Y5); \
	STORE_ROW256(12, Y6, Y7); \
	VZEROUPPER; \
	RET

// VPMADDUBSW wants one side unsigned, and saturates if that side uses all eight
// bits. So it gets the weights' magnitudes, and their signs move to the input.
#define SIGNED_DOT(weights, magnitudes, sum) \
	VPSIGNB    weights, Y12, Y13; \
	VPMADDUBSW Y13, magnitudes, Y13; \
	VPMADDWD   Y15, Y13, Y13; \
	VPADDD     Y13, sum, sum

#define ROW_AVX2(input, left, right) \
	VPBROADCASTD input, Y12; \
	SIGNED_DOT(Y8, Y10, left); \
	SIGNED_DOT(Y9, Y11, right)

TEXT ·tileAVX2(SB), NOSPLIT, $0-104
	BEGIN
	VPXOR    Y0, Y0, Y0
	VPXOR    Y1, Y1, Y1
	START256(Y0, Y1)
	VPCMPEQW Y15, Y15, Y15
	VPSRLW   $15, Y15, Y15 // ones

loop:
	VMOVDQU (R10), Y8
	VMOVDQU 32(R10), Y9
	VPABSB  Y8, Y10
	VPABSB  Y9, Y11
	ROW_AVX2((SI), Y0, Y1)
	ROW_AVX2((SI)(CX*1), Y2, Y3)
	ROW_AVX2((SI)(CX*2), Y4, Y5)
	ROW_AVX2((SI)(R9*1), Y6, Y7)
	NEXT(loop)
	END256

// VPDPBUSD Y(8+weights), Y12, Y(sum) in its VEX form. The assembler knows only
// the EVEX one, which needs AVX-512.
#define VEX_DOT(weights, sum) BYTE $0xC4; BYTE $0xC2; BYTE $0x1D; BYTE $0x50; BYTE $(0xC0|sum<<3|weights)

#define ROW_VNNI(input, left, right) \
	VPBROADCASTD input, Y12; \
	VEX_DOT(0, left); \
	VEX_DOT(1, right)

TEXT ·tileVNNI(SB), NOSPLIT, $0-104
	BEGIN
	VMOVDQU const_offsetsAt(BX), Y0
	VMOVDQU (const_offsetsAt+32)(BX), Y1
	START256(Y0, Y1)

loop:
	VMOVDQU (R10), Y8
	VMOVDQU 32(R10), Y9
	ROW_VNNI((SI), 0, 1)
	ROW_VNNI((SI)(CX*1), 2, 3)
	ROW_VNNI((SI)(CX*2), 4, 5)
	ROW_VNNI((SI)(R9*1), 6, 7)
	NEXT(loop)
	END256

// The sums of panel p are in Z(4p) to Z(4p+3), one for each row.
#define START512(offsets, a, b, c, d) \
	VMOVDQU32 offsets, a; \
	VMOVDQA32 a, b; \
	VMOVDQA32 a, c; \
	VMOVDQA32 a, d

#define PANEL512(weights, a, b, c, d) \
	VMOVDQU32 weights, Z20; \
	VPDPBUSD  Z20, Z16, a; \
	VPDPBUSD  Z20, Z17, b; \
	VPDPBUSD  Z20, Z18, c; \
	VPDPBUSD  Z20, Z19, d

#define STORE512(step, sum, to) \
	VCVTDQ2PS   sum, sum; \
	VMULPS.BCST step(DX), sum, sum; \
	VFMADD213PS Z21, Z20, sum; \
	VMOVUPS     sum, to

#define STORE_PANEL512(a, b, c, d) \
	VMOVUPS (BX), Z20; \
	VMOVUPS const_biasesAt(BX), Z21; \
	STORE512(0, a, (DI)); \
	STORE512(4, b, (DI)(R8*1)); \
	STORE512(8, c, (DI)(R8*2)); \
	STORE512(12, d, (DI)(R9*1)); \
	ADDQ    R12, BX; \
	ADDQ    $64, DI

TEXT ·tileAVX512(SB), NOSPLIT, $0-104
	BEGIN
	MOVQ panels_len+88(FP), R12
	SHRQ $2, R12           // one panel
	LEAQ (R12)(R12*2), R13 // three
	START512(const_offsetsAt(BX), Z0, Z1, Z2, Z3)
	START512(const_offsetsAt(BX)(R12*1), Z4, Z5, Z6, Z7)
	START512(const_offsetsAt(BX)(R12*2), Z8, Z9, Z10, Z11)
	START512(const_offsetsAt(BX)(R13*1), Z12, Z13, Z14, Z15)

loop:
	VPBROADCASTD (SI), Z16
	VPBROADCASTD (SI)(CX*1), Z17
	VPBROADCASTD (SI)(CX*2), Z18
	VPBROADCASTD (SI)(R9*1), Z19
	PANEL512((R10), Z0, Z1, Z2, Z3)
	PANEL512((R10)(R12*1), Z4, Z5, Z6, Z7)
	PANEL512((R10)(R12*2), Z8, Z9, Z10, Z11)
	PANEL512((R10)(R13*1), Z12, Z13, Z14, Z15)
	NEXT(loop)

	LEAQ (R8)(R8*2), R9
	STORE_PANEL512(Z0, Z1, Z2, Z3)
	STORE_PANEL512(Z4, Z5, Z6, Z7)
	STORE_PANEL512(Z8, Z9, Z10, Z11)
	STORE_PANEL512(Z12, Z13, Z14, Z15)
	VZEROUPPER
	RET
