// Step 1 of residue.cuh: from float64 to residues. It reads each entry as an integer, and takes the fields apart itself.
#include "residue.cuh"

constexpr int kMantissaBits = 52, kExponentBias = 1023;

struct Convert {
  const Word *entries;
  Int row_stride, depth_stride, rows, depth;
  Residues to;
  Int magnitude_shift;  // a magnitude is a scaled entry over 2 to this power; 0 if none are wanted

  DEVICE Word entry(Int row, Int k) const { return row < rows && k < depth ? entries[row * row_stride + k * depth_stride] : 0; }
};

DEVICE int biased_exponent(Word entry) { return int(entry >> kMantissaBits) & 0x7ff; }

// A sum of squares, as sum x 4^(exponent - kExponentBias). Float32 is precise enough, but lacks the range.
struct alignas(8) Squares {
  int exponent;
  float sum;

  static DEVICE Squares of(Word entry) {
    const float leading = __uint_as_float(0x3f800000 | (unsigned(entry >> 29) & 0x7fffff));
    return {biased_exponent(entry), entry << 1 ? leading * leading : 0};
  }

  DEVICE float sum_at(int larger_exponent) const {
    return sum * __uint_as_float(greater(127 + 2 * (exponent - larger_exponent), 0) << 23);
  }

  DEVICE Squares operator+(Squares other) const {
    const int larger = greater(exponent, other.exponent);
    return {larger, sum_at(larger) + other.sum_at(larger)};
  }

  // Returns the largest scale that keeps the sum under 1.4 x 2^101. M / 2 is 2.8% more, which covers all rounding.
  DEVICE Int scale() const {
    constexpr int kWidestExponent = 400;
    if (sum == 0) return kZeroRow;
    if (exponent < kExponentBias - kWidestExponent || exponent > kExponentBias + kWidestExponent) return kUnfitRow;
    const int log2_floor = int(__float_as_uint(sum * (1 / 1.4f)) >> 23) - 127;
    return (100 - log2_floor) / 2 - (exponent - kExponentBias);
  }
};

constexpr int kScaleRows = 8, kScaleThreads = 512;

// A block finds the scales of 8 rows. A warp reads 8 x 4 entries at a time, which fills its sectors in either layout.
KERNEL(residue_scales, kScaleThreads, 2, const Convert p) {
  constexpr int kPerRow = kScaleThreads / kScaleRows;
  SHARED(Squares[kPerRow][kScaleRows], shares);
  const int own_row = threadIdx.x % kScaleRows, share = threadIdx.x / kScaleRows;
  const Int row = Int(blockIdx.x) * kScaleRows + own_row;
  Squares squares{0, 0};
#pragma unroll 1
  for (int from = share; from < int(p.depth); from += 8 * kPerRow) {
#pragma unroll
    for (int i = 0; i < 8; i++) squares = squares + Squares::of(p.entry(row, from + i * kPerRow));
  }
  shares[share][own_row] = squares;
  __syncthreads();
  if (share > 0) return;
#pragma unroll 4
  for (int other = 1; other < kPerRow; other++) squares = squares + shares[other][own_row];
  p.to.scales[row] = squares.scale();
}

// Returns the size of entry x 2^scale, rounded to an integer. It is below 2^51, and 0 in a row that has no scale.
DEVICE Word scaled_size(Word entry, int scale) {
  constexpr Word kLeadingOne = Word(1) << kMantissaBits;
  const int dropped_bits = lesser(kExponentBias + kMantissaBits - biased_exponent(entry) - scale, 64);
  return (((entry % kLeadingOne + kLeadingOne) >> (dropped_bits - 1)) + 1) >> 1;
}

// Adding this makes every scaled entry positive.
constexpr Word kResidueOffset = Word(1) << 51;

// Returns the residue of value - kResidueOffset. That is the residue of the sum of the value's bytes, each times the
// residue of its place, which two instructions give.
template <unsigned MODULUS> DEVICE unsigned residue_of(Word value) {
  constexpr unsigned kPlace1 = 256 % MODULUS, kPlace2 = kPlace1 * kPlace1 % MODULUS, kPlace3 = kPlace2 * kPlace1 % MODULUS;
  constexpr unsigned kPlace4 = kPlace2 * kPlace2 % MODULUS, kPlace5 = kPlace4 * kPlace1 % MODULUS;
  constexpr unsigned kPlace6 = kPlace4 * kPlace2 % MODULUS;
  constexpr unsigned kLowPlaces = 1 | kPlace1 << 8 | kPlace2 << 16 | kPlace3 << 24;
  constexpr unsigned kHighPlaces = kPlace4 | kPlace5 << 8 | kPlace6 << 16;
  constexpr unsigned kLessOffset = MODULUS - kResidueOffset % MODULUS;
  constexpr unsigned kReciprocal = (Word(1) << 32) / MODULUS + 1;  // gives exact quotients of numbers below 2^24
  const unsigned sum = __dp4a(unsigned(value), kLowPlaces, __dp4a(unsigned(value >> 32), kHighPlaces, kLessOffset));
  return sum - __umulhi(sum, kReciprocal) * MODULUS;
}

template <class Byte> DEVICE Chunk chunk_of(Byte byte) {
  Chunk chunk{};
#pragma unroll
  for (int i = 0; i < 16; i++) chunk.words[i / 4] += byte(i) << i % 4 * 8;
  return chunk;
}

// A block converts one slice of 64 rows, and a thread one chunk. Any order of the inner dimension gives the same product,
// so a chunk takes every fourth entry, and a warp again reads 8 x 4 entries at a time.
KERNEL(residue_convert, kResidueThreads, 3, const Convert p) {
  const Int row = Int(blockIdx.x) * (kResidueThreads / kChunksPerRow) + threadIdx.x / kChunksPerRow, slice = blockIdx.y;
  const int place = threadIdx.x % kChunksPerRow, scale = p.to.scales[row];
  Word values[16];
  const Chunk magnitudes = chunk_of([&](int i) {
    const Word entry = p.entry(row, slice * kResidueSlice + i * kChunksPerRow + place), size = scaled_size(entry, scale);
    values[i] = entry >> 63 ? kResidueOffset - size : kResidueOffset + size;
    return unsigned(lesser<Word>(size >> p.magnitude_shift, 255));
  });
  if (p.magnitude_shift) p.to.at(kMagnitudePlane, slice, row)[place] = magnitudes;
#define STORE_PLANE(plane, modulus) \
  p.to.at(plane, slice, row)[place] = chunk_of([&](int i) { return residue_of<modulus>(values[i]); });
  MODULI(STORE_PLANE)
#undef STORE_PLANE
}
