// The NEON instructions that Go's assembler lacks, under their names in the Arm Architecture Reference Manual.
//
// Each works on the two 64-bit lanes of its registers. The arguments are register numbers in Go's order, with the
// destination last. An instruction is its opcode, with m in bits 16 to 20, n in bits 5 to 9 and d in bits 0 to 4.
#define ENCODE(opcode, m, n, d) WORD $((opcode) | (m)<<16 | (n)<<5 | (d))

#define FADD(m, n, d)  ENCODE(0x4e60d400, m, n, d) // d = n + m
#define FSUB(m, n, d)  ENCODE(0x4ee0d400, m, n, d) // d = n - m
#define FMUL(m, n, d)  ENCODE(0x6e60dc00, m, n, d) // d = n m
#define FDIV(m, n, d)  ENCODE(0x6e60fc00, m, n, d) // d = n / m
#define FMAX(m, n, d)  ENCODE(0x4e60f400, m, n, d) // d = the larger, or NaN if either is NaN
#define FCMGT(m, n, d) ENCODE(0x6ee0e400, m, n, d) // d = all ones if n > m, and otherwise 0
#define ANDNOT(m, n, d) ENCODE(0x4e601c00, m, n, d) // d = n &^ m; the manual's BIC, a name that Go has taken

#define FMUL_LANE0(m, n, d) ENCODE(0x4fc09000, m, n, d) // d = n m[0]; FMUL (by element)
#define FMLA_LANE0(m, n, d) ENCODE(0x4fc01000, m, n, d) // d += n m[0]; FMLA (by element)

#define FABS(n, d)       ENCODE(0x4ee0f800, 0, n, d) // d = |n|
#define FNEG(n, d)       ENCODE(0x6ee0f800, 0, n, d) // d = -n
#define FSQRT(n, d)      ENCODE(0x6ee1f800, 0, n, d) // d = the square root of n
#define FCMEQ_ZERO(n, d) ENCODE(0x4ee0d800, 0, n, d) // d = all ones if n = 0, and otherwise 0
#define FRINTN(n, d)     ENCODE(0x4e618800, 0, n, d) // d = the whole number nearest to n
#define FCVTNS(n, d)     ENCODE(0x4e61a800, 0, n, d) // d = the same as an int64, or 0 if n is NaN
#define SCVTF(n, d)      ENCODE(0x4e61d800, 0, n, d) // d = the int64 n as a float64
#define SSHR_52(n, d)    ENCODE(0x4f4c0400, 0, n, d) // d = the int64 n >> 52
#define FADDP(n, d)      ENCODE(0x7e70d800, 0, n, d) // d[0] = n[0] + n[1]
