// Cholesky factors and one-sided Jacobi rotations of small matrices, within a warp.
#pragma once

#include "common.cuh"

constexpr int kMaxSweeps = 60;

// The warp sets the lower triangle of l to the Cholesky factor of psi(i, j) over 2^exponent, so that no ratio of scales
// overflows. The exponent is NaN if the matrix is not definite.
template <class Lower, class Entries> DEVICE void factor_scaled(const Lower &l, Entries psi, int m) {
  const int lane = threadIdx.x;
  double largest = 0;
  for (int i = lane; i < m; i += kWarp) largest = fmax(largest, psi(i, i));
  const int exponent = binary_exponent(fold_lanes(largest, kWarp, Max{}));

  bool definite = true;
  for (int k = 0; k < m; k++) {
    double pivot = 0;
    for (int i = k + lane; i < m; i += kWarp) {
      double entry = scalbn(psi(k, i), -exponent);
      for (int t = 0; t < k; t++) entry = fma(-l(i, t), l(k, t), entry);
      l(i, k) = entry;
      if (i == k) pivot = entry;
    }
    pivot = __shfl_sync(kAllLanes, pivot, 0);
    definite = definite && pivot > 0 && pivot < INFINITY;
    const double inverse = definite ? 1 / sqrt(pivot) : NAN;
    for (int i = k + lane; i < m; i += kWarp) l(i, k) *= inverse;
    if (lane == 0) l.inverse_diagonal(k) = inverse;
    __syncwarp();
  }
  if (lane == 0) l.exponent() = definite ? exponent : NAN;
}

// Makes the columns x and y orthogonal, and reports whether they were not.
DEVICE bool rotate(double *x, double *y, int m) {
  double xx = 0, yy = 0, xy = 0;
#pragma unroll 4
  for (int r = 0; r < m; r++) {
    const double a = x[r], b = y[r];
    xx = fma(a, a, xx), yy = fma(b, b, yy), xy = fma(a, b, xy);
  }
  // The squares below would leave the range if the eigenvalues were far from 1.
  const double scale = scalbn(1.0, -binary_exponent(xx + yy));
  xx *= scale, yy *= scale, xy *= scale;
  if (!(xy * xy > m * 0x1p-104 * xx * yy)) return false;
  const double half_gap = (yy - xx) / 2;
  const double tangent = xy / (half_gap + copysign(sqrt(fma(half_gap, half_gap, xy * xy)), half_gap));
  const double cosine = rsqrt(fma(tangent, tangent, 1.0)), sine = cosine * tangent;
#pragma unroll 4
  for (int r = 0; r < m; r++) {
    const double a = x[r], b = y[r];
    x[r] = fma(cosine, a, -sine * b), y[r] = fma(sine, a, cosine * b);
  }
  return true;
}

// Makes m columns orthogonal. They meet as in a round-robin tournament, where each lane has one match of a round.
DEVICE void orthogonalise(double *columns, int pitch, int m, int lane, bool active) {
  const int rounds = (m - 1) | 1;  // the column with this index stays put; for an odd m it is a bye
  const int match = lane + m % 2;
  for (int sweep = 0; sweep < kMaxSweeps; sweep++) {
    bool rotated = false;
    for (int round = 0; round < rounds; round++) {
      const int x = round + match - (round + match >= rounds ? rounds : 0);
      const int y = match == 0 ? rounds : round - match + (round < match ? rounds : 0);
      if (active && 2 * match < m) rotated |= rotate(columns + x * pitch, columns + y * pitch, m);
      __syncwarp();
    }
    if (!__any_sync(kAllLanes, rotated)) return;
  }
}
