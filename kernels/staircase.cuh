#pragma once

#include "common.cuh"

struct Pair {
  Int low, high;
};

// The table of distinct fourth moments, as in backend.Staircase.
struct Staircase {
  Int variables;
  const Int *left;   // the larger index of each row's pair, then the smaller ones
  const Int *right;  // the smaller index of each column's pair, then the larger ones

  DEVICE Int length() const { return variables * (variables + 1) / 2; }
  DEVICE Int row(Int i, Int j) const { return j * (j + 1) / 2 + i; }
  DEVICE Int col(Int k, Int l) const { return k * variables - k * (k + 1) / 2 + l; }
  DEVICE Int first(Int row) const { return col(left[row], left[row]); }
  DEVICE Pair of_row(Int row) const { return {left[length() + row], left[row]}; }
  DEVICE Pair of_col(Int col) const { return {right[col], right[length() + col]}; }
};
