#include "staircase.cuh"

struct SpreadMoments {
  Extent extent;
  View dst, table;
  Staircase stairs;
};

// Adds to each entry of the upper triangle of dst the moment in the table that has the same four indices.
KERNEL(spread_moments, 256, 4, const SpreadMoments p) {
  for_each_entry(p.extent, [&](Int, Int row, Int col) {
    if (col < row) return;
    const Pair a = p.stairs.of_col(row), b = p.stairs.of_col(col);
    const Int inner = lesser(a.high, b.high);  // a.low is the least of the four, since row <= col
    const Int j = lesser(b.low, inner), k = greater(b.low, inner), l = greater(a.high, b.high);
    p.dst(row, col) += p.table(p.stairs.row(a.low, j), p.stairs.col(k, l));
  });
}
