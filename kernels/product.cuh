// The description of a matrix product a b', which the float64 kernels and the residue kernels share.
#pragma once

#include "staircase.cuh"

enum Region : Int {
  kWhole,
  kUpper,         // only the upper triangle of the output is wanted
  kStairsOutput,  // only its staircase is wanted
  kStairsInput,   // a is 0 outside its staircase
};

// c = alpha a b' + beta c.
struct Output {
  View c;
  double alpha, beta;

  DEVICE void store(Int s, Int i, Int j, double product) const {
    c(s, i, j) = fma(alpha, product, beta != 0 ? beta * c(s, i, j) : 0);
  }
};

// The squares of 64 x 64 entries of the output that residues cannot give accurately. Each has two flags, for its left and
// its right half, since two warps judge it.
struct Rejected {
  Int *flags;
  Int flags_per_row;

  DEVICE Int &flag(Int row, Int col) const { return flags[row / 64 * flags_per_row + col / 32]; }
  DEVICE bool holds(Int row, Int col) const { return flag(row, col & ~32) | flag(row, col | 32); }
};

struct Product {
  Extent extent;
  Int depth;
  View a, b;             // rows x depth and cols x depth
  Output output, other;  // other.c.data may be null
  Region region;
  Staircase stairs;
  Rejected rejected;        // if it has flags, a float64 kernel computes these squares alone
  Int shares, share_depth;  // share_depth is a multiple of kSlice
  double *partials;         // count x shares x rows x cols, if there are several shares

  DEVICE Int first_col(Int row) const {
    return region == kUpper ? row : region == kStairsOutput ? stairs.first(row) : 0;
  }

  DEVICE void store(Int s, Int i, Int j, double product) const {
    output.store(s, i, j, product);
    if (other.c.data) other.store(s, i, j, product);
  }
};
