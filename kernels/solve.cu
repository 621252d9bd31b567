// Forward substitution with a lower triangle of up to kSolveRows rows, in one launch. Back substitution is the same
// with negative strides. The host halves larger triangles.
//
// A block takes kSolveCols right-hand sides, and a thread keeps one row of them in registers. The warps solve their
// diagonal squares in turn, while the later ones fetch the entries that they will need next.
#include "common.cuh"

constexpr int kSolveRows = 512, kSolveCols = 4;

struct Solve {
  View lower, b;
  Int n, cols;
};

KERNEL(solve, kSolveRows, 1, const Part<Solve> part) {
  const Solve &p = part.args;
  SHARED(double[kSolveRows][kSolveCols], solved);
  const int row = threadIdx.x, n = p.n;
  const Int left = Int(part.block()) * kSolveCols;
  const int cols = row < n ? lesser<Int>(p.cols - left, kSolveCols) : 0;
  const double inverse = row < n ? 1 / p.lower(row, row) : 0;
  double x[kSolveCols];
#pragma unroll
  for (int c = 0; c < kSolveCols; c++) x[c] = c < cols ? p.b(row, left + c) : 0;

  for (int top = 0; top < n; top += kWarp) {
    const int needed = row < n ? row - top : 0;
    const double *from = &p.lower(row, top);
    double entries[kWarp];
#pragma unroll
    for (int k = 0; k < kWarp; k++, from += p.lower.col_stride) entries[k] = k < needed ? *from : 0;
    const auto eliminate = [&](int k) {
#pragma unroll
      for (int c = 0; c < kSolveCols; c++) x[c] = fma(-entries[k], solved[top + k][c], x[c]);
    };

    if (row / kWarp == top / kWarp) {
#pragma unroll
      for (int k = 0; k < kWarp; k++) {
        if (row == top + k) {
#pragma unroll
          for (int c = 0; c < kSolveCols; c++) solved[row][c] = x[c] * inverse;
        }
        __syncwarp();
        if (k < needed) eliminate(k);
      }
    }
    __syncthreads();
    if (needed >= kWarp) {
#pragma unroll
      for (int k = 0; k < kWarp; k++) eliminate(k);
    }
  }
  for (int c = 0; c < cols; c++) p.b(row, left + c) = solved[row][c];
}
