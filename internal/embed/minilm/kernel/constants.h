// The constants of the float kernels, by their offset in the table.
//
// GELU(x) is max(x,0) - |x|/2 * erfc(|x|/√2), and erfc(t/√2) is within 3e-7 of
// (1 + ERF1*t + ... + ERF6*t^6)^-16 (Abramowitz and Stegun, 7.1.28).
//
// 2^f, for |f| up to 1/2, is 1 + EXP1*f + ... + EXP5*f^5. EXP_FLOOR keeps the
// powers clear of denormal numbers, which are slow.
#define ONE 0
#define HALF 4
#define LEVELS 8
#define LEAST_PEAK 12
#define EPSILON 16
#define ERF_LIMIT 20
#define ERF1 24
#define ERF2 28
#define ERF3 32
#define ERF4 36
#define ERF5 40
#define ERF6 44
#define LOG2E 48
#define EXP_FLOOR 52
#define EXP1 56
#define EXP2 60
#define EXP3 64
#define EXP4 68
#define EXP5 72

DATA table<>+ONE(SB)/4, $(1.0)
DATA table<>+HALF(SB)/4, $(0.5)
DATA table<>+LEVELS(SB)/4, $(127.0)
DATA table<>+LEAST_PEAK(SB)/4, $(1e-30)
DATA table<>+EPSILON(SB)/4, $(1e-12)
DATA table<>+ERF_LIMIT(SB)/4, $(6.0)
DATA table<>+ERF1(SB)/4, $(0.049867347)
DATA table<>+ERF2(SB)/4, $(0.0211410061)
DATA table<>+ERF3(SB)/4, $(0.00327762632)
DATA table<>+ERF4(SB)/4, $(3.8003575e-05)
DATA table<>+ERF5(SB)/4, $(4.88906356e-05)
DATA table<>+ERF6(SB)/4, $(5.382975e-06)
DATA table<>+LOG2E(SB)/4, $(1.44269504)
DATA table<>+EXP_FLOOR(SB)/4, $(-80.0)
DATA table<>+EXP1(SB)/4, $(0.693147181)
DATA table<>+EXP2(SB)/4, $(0.240226507)
DATA table<>+EXP3(SB)/4, $(0.0555041087)
DATA table<>+EXP4(SB)/4, $(0.00961812911)
DATA table<>+EXP5(SB)/4, $(0.00133335581)
GLOBL table<>(SB), RODATA|NOPTR, $76
