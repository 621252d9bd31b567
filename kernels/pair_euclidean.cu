// Frobenius distances between all pairs of classes, and their gradient. Subtracting before squaring keeps the digits of
// near classes.
#include "pairs.cuh"

// A block of one warp checks that one class is finite.
KERNEL(euclidean_classes, kWarp, 16, const Classes all) {
  const int m = all.order;
  const Class a(all, blockIdx.x);
  double zero = 0;
  for (int e = threadIdx.x; e < m * m; e += kWarp) zero += 0 * a.entry(e / m, e % m);
  zero = fold_lanes(zero, kWarp, Plus{});
  if (threadIdx.x == 0) all.factor(blockIdx.x).exponent() = zero;
}

// A block is one warp. Each of its rows takes one pair.
KERNEL(euclidean_terms, kWarp, 16, const Part<PairTile> part) {
  const PairTile &p = part.args;
  const int m = p.all.order, lane = threadIdx.x, lanes = blockDim.x;
  const ClassPair pair(p, part.block());
  const int own = pair.active ? m : 0;
  const Class a(p.all, pair.i), b(p.all, pair.j);
  double square = 0;
  for (int c = lane; c < own; c += lanes) {
    for (int r = 0; r < m; r++) {
      const double difference = a.entry(r, c) - b.entry(r, c);
      square = fma(difference, difference, square);
    }
  }
  const double slope = pair.settle(fold_lanes(square, lanes, Plus{}));
  double *for_i = pair.term_of_i(), *for_j = pair.term_of_j();
  for (int c = lane; c < own; c += lanes) {
    for (int r = 0; r < m; r++) {
      const double term = 2 * slope * (a.entry(r, c) - b.entry(r, c));
      for_i[r * m + c] = term, for_j[r * m + c] = -term;
    }
  }
}
