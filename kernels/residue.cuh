// A float64 product a b' from 13 products of bytes, by scheme II of Ozaki, Uchino and Imamura.
//
// Let M be the product of the 13 moduli below, about 2^102.5.
//
// 1. residue_convert.cu scales each row of a and b by a power of two, so that its norm is just under sqrt(M / 2). It rounds
//    the entries to integers, and stores their residue modulo each modulus as a byte.
// 2. residue_multiply.cu multiplies the residues of each modulus on the tensor cores. The sums are exact in 32 bits.
// 3. residue_reconstruct.cu joins the 13 results by the Chinese remainder theorem. No product of two scaled rows exceeds
//    M / 2 in size, so this is their exact product.
//
// The only errors are the rounding in step 1, about 2^-51 of the two rows' norms, and that of the result. None of the steps
// uses the float64 units, except to multiply the result by alpha and add it to the output.
#pragma once

#include "product.cuh"

constexpr int kModuli = 13;

#define MODULI(X) \
  X(0, 256) X(1, 255) X(2, 253) X(3, 251) X(4, 247) X(5, 241) X(6, 239) X(7, 233) X(8, 229) X(9, 227) X(10, 223) X(11, 217) X(12, 211)

// The bytes of one modulus form a plane. One more plane holds the entries' magnitudes, by which step 2 judges whether an
// error of that size is small enough.
constexpr int kMagnitudePlane = kModuli;

constexpr int kResidueTile = 128;  // the side of a block's part of the output
constexpr int kResidueSlice = 64;  // the depth that a block multiplies at once
constexpr int kResidueThreads = 256;

// Sixteen bytes, which one instruction moves.
struct alignas(16) Chunk {
  unsigned words[4];
};

constexpr int kChunksPerRow = kResidueSlice / sizeof(Chunk);

// A row's scale is the exponent of its power of two, or one of these.
constexpr Int kZeroRow = -(1 << 20);
constexpr Int kUnfitRow = -(1 << 21);  // it is not finite, or its products could leave the range of normal numbers

// An operand as bytes. Zeros pad it to whole tiles and slices.
struct Residues {
  Chunk *chunks;  // planes x slices x rows x kChunksPerRow
  Int *scales;    // for each row
  Int rows, slices;

  DEVICE Chunk *at(Int plane, Int slice, Int row) const {
    return chunks + ((plane * slices + slice) * rows + row) * kChunksPerRow;
  }
};

// Some consecutive tiles of a product's output, counted down the columns.
struct ResidueProduct {
  Product product;
  Residues a, b;
  Int least_magnitude;  // an entry is rejected if the product of its magnitudes is less; 0 if there are no magnitudes
  Int first_tile, tiles;
  Word *results;  // moduli x tiles x 8 x kResidueThreads: a word has the 8 residues of one row of a thread
};

// ResiduePlace says which entries of a tile a thread has. The 8 warps form a grid of 2 x 4, and each has 64 x 32 entries.
struct ResiduePlace {
  static constexpr int kWarpRows = 64, kWarpCols = 32;

  Int top, left;            // of the tile
  int warp_top, warp_left;  // within the tile

  DEVICE ResiduePlace(const ResidueProduct &p, unsigned tile) {
    const unsigned index = unsigned(p.first_tile) + tile, down = unsigned(p.a.rows) / kResidueTile, warp = threadIdx.x / kWarp;
    top = Int(index % down) * kResidueTile, left = Int(index / down) * kResidueTile;
    warp_top = warp % 2 * kWarpRows, warp_left = warp / 2 * kWarpCols;
  }

  // Both r and c run from 0 to 7.
  DEVICE Int row(int r) const { return top + warp_top + 8 * r + threadIdx.x % kWarp / 4; }
  DEVICE Int col(int c) const { return left + warp_left + c / 2 * 8 + 2 * (threadIdx.x % 4) + c % 2; }

  DEVICE bool tile_is_wanted(const Product &p) const { return left + kResidueTile > p.first_col(top); }

  DEVICE bool warp_is_wanted(const Product &p) const {
    return top + warp_top < p.extent.rows && left + warp_left < p.extent.cols &&
           left + warp_left + kWarpCols > p.first_col(top + warp_top);
  }
};

DEVICE Word &residue_result(const ResidueProduct &p, Int plane, Int tile, int r) {
  return p.results[((plane * p.tiles + tile) * 8 + r) * kResidueThreads + threadIdx.x];
}
