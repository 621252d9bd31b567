// Step 3 of residue.cuh: from 13 residues to a float64.
//
// The number with the residues r_m is the sum of r_m W_m, less a multiple of M. The weight W_m is 1 modulo m, and 0 modulo
// the other moduli. The multiple is the sum of r_m W_m / M, rounded, for which 32 bits after the point are enough.
#include "residue.cuh"

// Numbers up to M are held in two words, as high x 2^kLowBits + low. That leaves room for the sums in both.
constexpr int kLowBits = 51;
constexpr Word kLowUnit = Word(1) << kLowBits;

using Constant = unsigned __int128;  // only the compiler computes with these

#define TIMES(plane, modulus) *modulus
constexpr Constant kAllModuli = Constant(1) MODULI(TIMES);
#undef TIMES
constexpr Word kAllModuliHigh = kAllModuli / kLowUnit, kAllModuliLow = kAllModuli % kLowUnit;

constexpr unsigned inverse_modulo(unsigned value, unsigned modulus) {
  unsigned inverse = 1;
  while (inverse * value % modulus != 1) inverse++;
  return inverse;
}

template <unsigned MODULUS> struct Weight {
  static constexpr Word kInverse = inverse_modulo(kAllModuli / MODULUS % MODULUS, MODULUS);
  static constexpr Word kHigh = kAllModuli / MODULUS * kInverse / kLowUnit, kLow = kAllModuli / MODULUS * kInverse % kLowUnit;
  static constexpr Word kFraction = (kInverse << 32) / MODULUS;  // W / M
};

// Returns (high x 2^kLowBits + low) x 2^exponent, rounded to the nearest float64. The result must be normal or 0.
DEVICE double assemble(Int high, Int low, int exponent) {
  const bool negative = high + (low >> kLowBits) < 0;
  if (negative) high = -high, low = -low;
  high += low >> kLowBits, low &= kLowUnit - 1;
  if (high == 0) high = low, low = 0, exponent -= kLowBits;
  if (high == 0) return 0;
  const int zeros = __clzll(high);
  const Word leading = Word(high) << zeros | Word(low) << (64 - kLowBits) >> (64 - zeros);
  const Word mantissa = ((leading >> 10) + 1) >> 1;  // its leading one adds 1 to the exponent
  const Word biased_exponent = 1022 + (63 - zeros) + kLowBits + exponent;
  return __longlong_as_double(Word(negative) << 63 | ((biased_exponent << 52) + mantissa));
}

// A block has one row of each thread of residue_multiply.
KERNEL(residue_reconstruct, kResidueThreads, 3, const ResidueProduct p) {
  const unsigned tile = blockIdx.x, r = blockIdx.y;
  const ResiduePlace place(p, tile);
  const Product &product = p.product;
  const Int row = place.row(r);
  if (row >= product.extent.rows || !place.warp_is_wanted(product) || product.rejected.holds(row, place.col(0))) return;

  Word residues[kModuli];
#pragma unroll
  for (int plane = 0; plane < kModuli; plane++) residues[plane] = residue_result(p, plane, tile, r);
  const Int first_col = product.first_col(row), row_scale = p.a.scales[row];
#pragma unroll 1
  for (int c = 0; c < 8; c++) {
    const Int col = place.col(c);
    if (col < first_col || col >= product.extent.cols) continue;
    Word high = 0, low = 0, fraction = Word(1) << 31;
#define ADD_WEIGHT(plane, modulus)                                                                    \
  {                                                                                                   \
    using W = Weight<modulus>;                                                                        \
    const Word residue = residues[plane] >> 8 * c & 0xff;                                             \
    high += residue * W::kHigh, low += residue * W::kLow, fraction += residue * W::kFraction;         \
  }
    MODULI(ADD_WEIGHT)
#undef ADD_WEIGHT
    const Word multiple = fraction >> 32;
    high -= multiple * kAllModuliHigh, low -= multiple * kAllModuliLow;
    product.store(0, row, col, assemble(high, low, -int(row_scale + p.b.scales[col])));
  }
}
