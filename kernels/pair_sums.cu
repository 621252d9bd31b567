// The last step of every sum over pairs of classes.
#include "pairs.cuh"

struct AddPairTerms {
  PairTile tile;
  View sums, gradient, means_gradient;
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
      if (fresh && tile.table.data) tile.table(blockIdx.x, c, c) = 0;
      for (int step = 0; step < offsets; step++) sum += tile.distances[step * matrices + first + c];
    }
    sum = row_sum(sum);
    if (threadIdx.x == 0) p.sums(blockIdx.x, 0) = fresh ? sum : p.sums(blockIdx.x, 0) + sum;
    return;
  }
  const Int entries = matrices * tile.term_size, e = (blockIdx.x - tile.all.members) * blockDim.x + threadIdx.x;
  if (e >= entries) return;
  double sum = 0;
#pragma unroll 8
  for (int term = 0; term < 2 * offsets; term++) sum += tile.terms[term * entries + e];
  const unsigned matrix = e / tile.term_size, within = e - matrix * tile.term_size;
  const double exponent = tile.all.factor(matrix).exponent();
  sum = exponent == exponent ? scalbn(sum, -int(exponent)) : exponent;
  const int member = matrix / q, c = matrix % q, row = within / m, col = within % m;
  double &entry = row < m ? p.gradient(member, row, c * Int(m) + col) : p.means_gradient(member, col, c);
  entry = fresh ? sum : entry + sum;
}
