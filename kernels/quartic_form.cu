#include "staircase.cuh"

struct FoldForm {
  Extent extent;
  View table, m;
  Staircase stairs;
};

// Sets the table's entry for i <= j <= k <= l to the coefficient of x_i x_j x_k x_l in z'Mz, and the others to 0.
KERNEL(fold_form, 256, 4, const FoldForm p) {
  const auto coefficient = [&](Pair a, Pair b) {
    const Int u = p.stairs.col(a.low, a.high), v = p.stairs.col(b.low, b.high);
    return (u == v ? 1 : 2) * p.m(lesser(u, v), greater(u, v));
  };
  for_each_entry(p.extent, [&](Int, Int row, Int col) {
    const auto [i, j] = p.stairs.of_row(row);
    const auto [k, l] = p.stairs.of_col(col);
    double sum = 0;
    if (j <= k) {
      // Four indices pair off in three ways, of which some coincide where indices repeat.
      sum = coefficient({i, j}, {k, l});
      if (j != k) sum += coefficient({i, k}, {j, l});
      if (i != j && k != l) sum += coefficient({i, l}, {j, k});
    }
    p.table(row, col) = sum;
  });
}
