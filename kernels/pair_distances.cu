// Affine-invariant distances between all pairs of classes, and their gradient.
//
// With Psi = L L' for each class, one-sided Jacobi rotations turn L_j^-1 L_i into U diag(l)^1/2. The l are the
// generalized eigenvalues of the pair, and V = L_j'^-1 U holds its eigenvectors. No product of a matrix with its own
// transpose is formed, so small eigenvalues keep their accuracy.
#include "jacobi.cuh"
#include "pairs.cuh"

// A block of one warp factors one class of one member.
KERNEL(affine_classes, kWarp, 16, const Classes all) {
  factor_scaled(all.factor(blockIdx.x), Class(all, blockIdx.x), all.order);
}

// A block is one warp. Each of its rows, of at least order / 2 lanes, takes one pair.
KERNEL(affine_terms, kWarp, 16, const Part<PairTile> part) {
  const PairTile &p = part.args;
  const int m = p.all.order, lane = threadIdx.x, lanes = blockDim.x;
  const ClassPair pair(p, part.block());
  const int own = pair.active ? m : 0;  // idle rows run no loop, but join the warp's barriers
  const Factor li = p.all.factor(pair.i), lj = p.all.factor(pair.j);

  // A column has two more entries, its weights in the two gradients. The odd pitch spreads columns over the banks.
  const int pitch = (m + 2) | 1;
  double *columns = dynamic_shared() + threadIdx.y * m * pitch;
  for (int c = lane; c < own; c += lanes) {
    double *x = columns + c * pitch;
    for (int r = 0; r < m; r++) {
      double entry = r < c ? 0 : li(r, c);
      for (int t = c; t < r; t++) entry = fma(-lj(r, t), x[t], entry);
      x[r] = entry * lj.inverse_diagonal(r);
    }
  }
  __syncwarp();
  orthogonalise(columns, pitch, m, lane, pair.active);

  double distance = 0;
  for (int c = lane; c < own; c += lanes) {
    double *x = columns + c * pitch, value = 0;
    for (int r = 0; r < m; r++) value = fma(x[r], x[r], value);
    const double scale = rsqrt(value);
    for (int r = m - 1; r >= 0; r--) {
      double entry = x[r] * scale;
      for (int t = r + 1; t < m; t++) entry = fma(-lj(t, r), x[t], entry);
      x[r] = entry * lj.inverse_diagonal(r);
    }
    const double logarithm = fma(li.exponent() - lj.exponent(), M_LN2, log(value));
    distance = fma(logarithm, logarithm, distance);
    x[m] = 2 * logarithm / value;
    x[m + 1] = -2 * logarithm;
  }
  const double slope = pair.settle(fold_lanes(distance, lanes, Plus{}));
  __syncwarp();

  double *for_i = pair.term_of_i(), *for_j = pair.term_of_j();
  for (int e = lane; e < own * m; e += lanes) {
    const double *a = columns + e / m, *b = columns + e % m;
    double of_i = 0, of_j = 0;
#pragma unroll 4
    for (int c = 0; c < m * pitch; c += pitch) {
      const double outer = a[c] * b[c];
      of_i = fma(outer, columns[c + m], of_i), of_j = fma(outer, columns[c + m + 1], of_j);
    }
    for_i[e] = slope * of_i, for_j[e] = slope * of_j;
  }
}
