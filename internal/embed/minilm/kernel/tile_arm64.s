#include "go_asm.h"
#include "textflag.h"
#include "neon_arm64.h"

// R0 is dst and R1 its stride in bytes; R2 to R5 run over the rows of x while
// R6 counts down the inputs; R7 is the steps; R8 is the panel, and R9 runs over
// its weights. The sums of row r are in V(4r) to V(4r+3).
#define BEGIN \
	MOVD dst_base+0(FP), R0; \
	MOVD stride+24(FP), R1; \
	LSL  $2, R1; \
	MOVD x_base+32(FP), R2; \
	MOVD x_len+40(FP), R6; \
	LSR  $2, R6; \
	ADD  R6, R2, R3; \
	ADD  R6, R3, R4; \
	ADD  R6, R4, R5; \
	MOVD steps_base+56(FP), R7; \
	MOVD panels_base+80(FP), R8; \
	ADD  $const_panelHeader, R8, R9; \
	ZERO(V0, V1, V2, V3); \
	ZERO(V4, V5, V6, V7); \
	ZERO(V8, V9, V10, V11); \
	ZERO(V12, V13, V14, V15)

#define ZERO(a, b, c, d) \
	VMOVI $0, a.B16; \
	VMOVI $0, b.B16; \
	VMOVI $0, c.B16; \
	VMOVI $0, d.B16

#define WEIGHTS VLD1.P 64(R9), [V16.B16, V17.B16, V18.B16, V19.B16]

#define SCALE(sum, i) \
	SCVTF4(sum+i, sum+i); \
	FMUL4(sum+i, sum+i, 20); \
	FMLA4(24+i, sum+i, 16+i)

#define STORE_ROW(sum) \
	VLD1R.P 4(R7), [V20.S4]; \
	VLD1    (R8), [V24.S4, V25.S4, V26.S4, V27.S4]; \
	SCALE(sum, 0); \
	SCALE(sum, 1); \
	SCALE(sum, 2); \
	SCALE(sum, 3); \
	VST1    [V24.S4, V25.S4, V26.S4, V27.S4], (R0); \
	ADD     R1, R0

#define END \
	VLD1.P 64(R8), [V16.S4, V17.S4, V18.S4, V19.S4]; \
	STORE_ROW(0); \
	STORE_ROW(4); \
	STORE_ROW(8); \
	STORE_ROW(12); \
	RET

// What SDOT does, for processors without it. Two products of ±127 fit 16 bits.
#define WIDE_DOT(sum, weights, low, high) \
	SMULL_LOW(low, weights, 20); \
	SMULL_HIGH(high, weights, 20); \
	ADDP8(low, low, high); \
	SADALP8(sum, low)

#define ROW_NEON(input, sum) \
	VLD1R.P 4(input), [V20.S4]; \
	WIDE_DOT(sum, 16, 24, 25); \
	WIDE_DOT(sum+1, 17, 26, 27); \
	WIDE_DOT(sum+2, 18, 28, 29); \
	WIDE_DOT(sum+3, 19, 30, 31)

TEXT ·tileNEON(SB), NOSPLIT, $0-104
	BEGIN

loop:
	WEIGHTS
	ROW_NEON(R2, 0)
	ROW_NEON(R3, 4)
	ROW_NEON(R4, 8)
	ROW_NEON(R5, 12)
	SUBS $4, R6
	BNE  loop
	END

#define ROW_DOT(input, lane, sum) \
	SDOT_LANE(sum, 16, input, lane); \
	SDOT_LANE(sum+1, 17, input, lane); \
	SDOT_LANE(sum+2, 18, input, lane); \
	SDOT_LANE(sum+3, 19, input, lane)

#define LANE_DOT(lane) \
	WEIGHTS; \
	ROW_DOT(20, lane, 0); \
	ROW_DOT(21, lane, 4); \
	ROW_DOT(22, lane, 8); \
	ROW_DOT(23, lane, 12)

TEXT ·tileDot(SB), NOSPLIT, $0-104
	BEGIN

loop:
	VLD1.P 16(R2), [V20.B16]
	VLD1.P 16(R3), [V21.B16]
	VLD1.P 16(R4), [V22.B16]
	VLD1.P 16(R5), [V23.B16]
	LANE_DOT(0)
	LANE_DOT(1)
	LANE_DOT(2)
	LANE_DOT(3)
	SUBS   $16, R6
	BNE    loop
	END
