// Mahalanobis, Bhattacharyya and Hellinger distances between all pairs of classes, and their gradient.
//
// With S the mean of a pair's covariances and d the difference of its means, eliminating S from [S d; d' 0] leaves
// [-S^-1 z; z' -M^2], where z = S^-1 d. The pivots multiply to det S.
#include "pairs.cuh"

// Below this, the determinants of a Bhattacharyya distance cancel badly.
constexpr double kNearPair = 1e-5;

// The lower triangle of a bordered matrix in shared memory, and two more rows. Each row of a block has its own.
struct Bordered {
  double *data;
  int m, pitch;  // the pitch is even, which spreads a diagonal over the banks

  DEVICE explicit Bordered(int m) : m(m), pitch((m + 2) & ~1) { data = dynamic_shared() + threadIdx.y * (m + 3) * pitch; }
  DEVICE double &operator()(int i, int j) const { return data[greater(i, j) * pitch + lesser(i, j)]; }
  DEVICE double &column(int i) const { return data[(m + 1) * pitch + i]; }
  DEVICE double &inverse_root(int k) const { return data[(m + 2) * pitch + k]; }  // of pivot k

  // Takes the upper triangle from matrix(i, j) and the border from border(i), and makes m Gauss-Jordan steps.
  template <class Matrix, class Border> DEVICE void eliminate(Matrix matrix, Border border) const {
    const Bordered &a = *this;
    const int lane = threadIdx.x, lanes = blockDim.x;
    for (int c = lane; c <= m; c += lanes) {
      for (int r = 0; r <= c; r++) a(r, c) = c < m ? matrix(r, c) : r < m ? border(r) : 0;
    }
    __syncwarp();
    for (int k = 0; k < m; k++) {
      const double root = rsqrt(a(k, k));
      for (int i = lane; i <= m; i += lanes) column(i) = a(i, k) * root;
      if (lane == 0) inverse_root(k) = root;
      __syncwarp();
      for (int c = lane; c <= m; c += lanes) {
        if (c == k) continue;
        const double factor = -column(c);
#pragma unroll 4
        for (int r = c; r <= m; r++) data[r * pitch + c] = fma(factor, column(r), data[r * pitch + c]);
      }
      __syncwarp();
      for (int i = lane; i <= m; i += lanes) a(i, k) = (i == k ? -root : column(i)) * root;
      __syncwarp();
    }
  }
};

// A block of one warp inverts one class of one member.
KERNEL(gaussian_classes, kWarp, 16, const Classes all) {
  const int m = all.order;
  const Class own(all, blockIdx.x);
  const Factor inverse = all.factor(blockIdx.x);
  const Bordered a(m);
  a.eliminate(own, [](int) { return 0.0; });
  double zero = 0;
  for (int c = threadIdx.x; c < m; c += kWarp) {
    for (int r = 0; r < m; r++) inverse(r, c) = -a(r, c);
    const double root = inverse.inverse_diagonal(c) = a.inverse_root(c);
    zero += root > 0 && root < INFINITY ? 0 * own.mean(c) : NAN;
  }
  zero = fold_lanes(zero, kWarp, Plus{});
  if (threadIdx.x == 0) inverse.exponent() = zero;
}

// A block is one warp. Each of its rows takes one pair. Idle rows repeat a pair of valid classes.
KERNEL(gaussian_terms, kWarp, 16, const Part<PairTile> part) {
  const PairTile &p = part.args;
  const int m = p.all.order, lane = threadIdx.x, lanes = blockDim.x;
  const ClassPair pair(p, part.block());
  const Class a(p.all, pair.i), b(p.all, pair.j);
  const Factor inverse_a = p.all.factor(pair.i), inverse_b = p.all.factor(pair.j);
  const Bordered s(m);
  s.eliminate([&](int r, int c) { return 0.5 * a(r, c) + 0.5 * b(r, c); }, [&](int r) { return a.mean(r) - b.mean(r); });

  const bool determinants = p.measure != kMahalanobis;
  double base = -s(m, m);
  if (determinants) {
    double shape = 0;
    for (int k = lane; k < m; k += lanes) {
      shape += log(inverse_a.inverse_diagonal(k) / s.inverse_root(k) * (inverse_b.inverse_diagonal(k) / s.inverse_root(k)));
    }
    shape = fold_lanes(shape, lanes, Plus{}) / 2;
    // The shape is the sum of log(1 + x) / 4 over x = (l + 1/l - 2) / 4, for the generalized eigenvalues l. The sum of
    // the x is a trace that does not cancel, and for near classes it bounds the shape tightly on both sides.
    double trace = 0;
    for (int c = lane; c < m && shape < kNearPair; c += lanes) {
      for (int r = 0; r < m; r++) trace = fma(inverse_a(r, c) - inverse_b(r, c), b(r, c) - a(r, c), trace);
    }
    trace = fmax(fold_lanes(trace, lanes, Plus{}) / 4, 0.0);
    if (shape < kNearPair) shape = fmin(fmax(shape, log1p(trace) / 4), trace / 4);
    base = base / 8 + shape;
  }
  const double slope = pair.settle(base);
  if (!pair.active) return;

  // M^2 has the derivatives 2 z by the first mean and -z z' / 2 by either covariance. The Bhattacharyya distance has an
  // eighth of those, and (S^-1 - A^-1) / 4 by the covariance A.
  const double by_square = determinants ? slope / 8 : slope, by_inverse = determinants ? slope / 4 : 0;
  double *for_i = pair.term_of_i(), *for_j = pair.term_of_j();
  for (int c = lane; c < m; c += lanes) {
    for (int r = 0; r < m; r++) {
      const double outer = -0.5 * by_square * (s(m, r) * s(m, c));
      for_i[r * m + c] = fma(-by_inverse, s(r, c) + inverse_a(r, c), outer);
      for_j[r * m + c] = fma(-by_inverse, s(r, c) + inverse_b(r, c), outer);
    }
    for_i[m * m + c] = 2 * by_square * s(m, c), for_j[m * m + c] = -2 * by_square * s(m, c);
  }
}
