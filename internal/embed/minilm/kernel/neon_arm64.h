// Instructions that the assembler lacks. Operands are register numbers in Arm's
// order, the destination first. Lanes are 32 bits wide unless it says otherwise.
#define OP(code, d, n, m) WORD $((code)|(m)<<16|(n)<<5|(d))

#define FADD4(d, n, m) OP(0x4E20D400, d, n, m)
#define FSUB4(d, n, m) OP(0x4EA0D400, d, n, m)
#define FMUL4(d, n, m) OP(0x6E20DC00, d, n, m)
#define FDIV4(d, n, m) OP(0x6E20FC00, d, n, m)
#define FMLA4(d, n, m) OP(0x4E20CC00, d, n, m)
#define FMLS4(d, n, m) OP(0x4EA0CC00, d, n, m)
#define FMAX4(d, n, m) OP(0x4E20F400, d, n, m)
#define FMIN4(d, n, m) OP(0x4EA0F400, d, n, m)
#define FADDP4(d, n, m) OP(0x6E20D400, d, n, m)
#define FMAXP4(d, n, m) OP(0x6E20F400, d, n, m)
#define FABS4(d, n) OP(0x4EA0F800, d, n, 0)
#define FSQRT4(d, n) OP(0x6EA1F800, d, n, 0)
#define SCVTF4(d, n) OP(0x4E21D800, d, n, 0)
#define FCVTNS4(d, n) OP(0x4E21A800, d, n, 0)

// SDOT d.4S, n.16B, m.4B[lane]
#define SDOT_LANE(d, n, m, lane) OP(0x4F80E000|(lane&1)<<21|(lane>>1)<<11, d, n, m)

// SMULL d.8H, n.8B, m.8B, and SMULL2 for the upper halves
#define SMULL_LOW(d, n, m) OP(0x0E20C000, d, n, m)
#define SMULL_HIGH(d, n, m) OP(0x4E20C000, d, n, m)

// ADDP d.8H, n.8H, m.8H
#define ADDP8(d, n, m) OP(0x4E60BC00, d, n, m)

// SADALP d.4S, n.8H
#define SADALP8(d, n) OP(0x4E606800, d, n, 0)
