// Squared affine-invariant distances between all pairs of classes, and their gradient.
//
// With Psi = L L' for each class, one-sided Jacobi rotations turn L_j^-1 L_i into U diag(l)^1/2. The l are the
// generalized eigenvalues of the pair, and V = L_j'^-1 U holds its eigenvectors. No product of a matrix with its own
// transpose is formed, so small eigenvalues keep their accuracy.
//
// Pairs are listed by their offset: class i meets class i + offset, cyclically. Every offset then gives every class
// exactly two terms of its gradient, and a range of offsets is a tile whose terms are added in a fixed order.
#include "common.cuh"

constexpr int kMaxSweeps = 60;

// The Cholesky factor of one class's matrix over 2^exponent, so that no ratio of scales overflows.
struct Factor {
  double *data;
  int order;

  DEVICE double &operator()(int i, int j) const { return data[i * order + j]; }
  DEVICE double &inverse_diagonal(int i) const { return data[order * order + i]; }
  DEVICE double &exponent() const { return data[order * order + order]; }  // NaN if the matrix is not definite
};

struct Classes {
  Int members, classes, order;
  double *factors;

  DEVICE Factor factor(Int index) const { return {factors + index * (order * order + order + 1), int(order)}; }
};

struct FactorClasses {
  Classes all;
  View psi;
  double noise;
};

// A block of one warp factors one class of one member.
KERNEL(factor_classes, kWarp, 16, const FactorClasses p) {
  const int m = p.all.order, lane = threadIdx.x;
  const Int member = blockIdx.x / unsigned(p.all.classes), left = blockIdx.x % unsigned(p.all.classes) * Int(m);
  const auto psi = [&](int i, int j) { return p.psi(member, i, left + j) + (i == j ? p.noise : 0); };
  double largest = 0;
  for (int i = lane; i < m; i += kWarp) largest = fmax(largest, psi(i, i));
  const int exponent = binary_exponent(fold_lanes(largest, kWarp, Max{}));

  const Factor l = p.all.factor(blockIdx.x);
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

// The terms of a range of offsets.
struct PairTile {
  Classes all;
  Int first_offset, offsets;
  double *distances;  // offsets x members x classes
  double *terms;      // offsets x 2 x members x classes x order x order
};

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
  for (int sweep = 0; sweep < kMaxSweeps; sweep++) {
    bool rotated = false;
    for (int round = 0; round < rounds; round++) {
      const int x = round + lane - (round + lane >= rounds ? rounds : 0);
      const int y = lane == 0 ? rounds : round - lane + (round < lane ? rounds : 0);
      if (active && 2 * lane < m && y < m) rotated |= rotate(columns + x * pitch, columns + y * pitch, m);
      __syncwarp();
    }
    if (!__any_sync(kAllLanes, rotated)) return;
  }
}

// A block is one warp. Each of its rows, of at least order / 2 lanes, takes one pair.
KERNEL(pair_terms, kWarp, 16, const PairTile p) {
  const int m = p.all.order, q = p.all.classes, lane = threadIdx.x, lanes = blockDim.x;
  const unsigned matrices = p.all.members * q, pair = blockIdx.x * blockDim.y + threadIdx.y;
  const bool active = pair < p.offsets * matrices;
  const int own = active ? m : 0;  // idle rows run no loop, but join the warp's barriers
  const int step = pair / matrices, offset = p.first_offset + step;
  const Int i = pair % matrices, j = i - unsigned(i) % q + (unsigned(i) % q + offset) % q;
  const Factor li = p.all.factor(i), lj = p.all.factor(j);
  const double share = 2 * offset == q ? 0.5 : 1;  // opposite classes meet twice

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
  orthogonalise(columns, pitch, m, lane, active);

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
    distance = fma(share * logarithm, logarithm, distance);
    x[m] = 2 * share * logarithm / value;
    x[m + 1] = -2 * share * logarithm;
  }
  distance = fold_lanes(distance, lanes, Plus{});
  if (active && lane == 0) p.distances[pair] = distance;
  __syncwarp();

  double *for_i = p.terms + (Int(2 * step) * matrices + i) * m * m;
  double *for_j = p.terms + (Int(2 * step + 1) * matrices + j) * m * m;
  for (int e = lane; e < own * m; e += lanes) {
    const double *a = columns + e / m, *b = columns + e % m;
    double of_i = 0, of_j = 0;
#pragma unroll 4
    for (int c = 0; c < m * pitch; c += pitch) {
      const double outer = a[c] * b[c];
      of_i = fma(outer, columns[c + m], of_i), of_j = fma(outer, columns[c + m + 1], of_j);
    }
    for_i[e] = of_i, for_j[e] = of_j;
  }
}

struct AddPairTerms {
  PairTile tile;
  View sums, gradient;
};

// Adds a tile to the results. The first blocks take one member's distances each, and the others the gradient's entries.
KERNEL(add_pair_terms, 256, 2, const AddPairTerms p) {
  const PairTile &tile = p.tile;
  const int m = tile.all.order, q = tile.all.classes, offsets = tile.offsets;
  const Int matrices = tile.all.members * q;
  const bool fresh = tile.first_offset == 1;
  if (blockIdx.x < tile.all.members) {
    const Int first = Int(blockIdx.x) * q;
    double sum = 0;
    for (int c = threadIdx.x; c < q; c += blockDim.x) {
      sum += 0 * tile.all.factor(first + c).exponent();  // carries the NaN of a class that has no partner
      for (int step = 0; step < offsets; step++) sum += tile.distances[step * matrices + first + c];
    }
    sum = row_sum(sum);
    if (threadIdx.x == 0) p.sums(blockIdx.x, 0) = fresh ? sum : p.sums(blockIdx.x, 0) + sum;
    return;
  }
  const Int entries = matrices * m * m, e = (blockIdx.x - tile.all.members) * blockDim.x + threadIdx.x;
  if (e >= entries) return;
  double sum = 0;
#pragma unroll 8
  for (int term = 0; term < 2 * offsets; term++) sum += tile.terms[term * entries + e];
  const unsigned matrix = e / (m * m), within = e - Int(matrix) * m * m;
  const double exponent = tile.all.factor(matrix).exponent();
  sum = exponent == exponent ? scalbn(sum, -int(exponent)) : exponent;
  double &entry = p.gradient(matrix / q, within / m, matrix % q * Int(m) + within % m);
  entry = fresh ? sum : entry + sum;
}
