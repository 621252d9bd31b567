// Blocked Cholesky factorisation. The host alternates this kernel with a product that updates the trailing matrix.
//
// Every block eliminates the same diagonal square together with its own strip of the panel, which saves a launch for
// each step. The square cannot be overwritten while others read it, so one last launch factors all squares in place.
#include "common.cuh"

constexpr int kSquare = 64, kStrip = 32;

struct Cholesky {
  View a;
  Int n;
  Int from;          // the first row of the panel
  double *definite;  // null for a panel; in the last launch, whether each square could be factored
};

KERNEL(cholesky, 512, 1, const Cholesky p) {
  SHARED(double[kSquare][kSquare + kStrip], rows);
  const bool last = p.definite != nullptr;
  const Int top = last ? Int(blockIdx.x) * kSquare : p.from;
  const Int strip = top + kSquare + Int(blockIdx.x) * kStrip;
  const int height = lesser<Int>(p.n - top, kSquare);
  const int width = last ? height : kSquare + lesser<Int>(p.n - strip, kStrip);
  const int x = threadIdx.x, y = threadIdx.y;
  const auto entry = [&](int i, int j) -> double & {
    return p.a(top + i, j < kSquare ? top + j : strip + j - kSquare);
  };

  for (int i = y; i < height; i += blockDim.y) {
    for (int j = i + x; j < width; j += kWarp) rows[i][j] = entry(i, j);
  }
  // Rows are scaled only at the end, so a step needs one barrier.
  bool definite = true;
  for (int k = 0; k < height; k++) {
    __syncthreads();
    definite = rows[k][k] > 0 && rows[k][k] < INFINITY;
    if (!definite) break;
    const double scale = rsqrt(rows[k][k]);
#pragma unroll 1
    for (int i = k + 1 + y; i < height; i += blockDim.y) {
      const double multiplier = rows[k][i] * scale * scale;
#pragma unroll 1
      for (int j = i + x; j < width; j += kWarp) rows[i][j] = fma(-multiplier, rows[k][j], rows[i][j]);
    }
  }
  if (last && x == 0 && y == 0) p.definite[blockIdx.x] = definite;
  if (!definite) return;
  for (int i = y; i < height; i += blockDim.y) {
    const double root = sqrt(rows[i][i]);
#pragma unroll 1
    for (int j = (last ? i : kSquare) + x; j < width; j += kWarp) entry(i, j) = rows[i][j] / root;
  }
}
