// A panel of the pivoted Cholesky factorisation. The host alternates this kernel with a product that takes the panel's
// rows out of the matrix.
//
// Each pivot depends on the whole row before it, so one block does the panel and no step needs a launch. Nothing is
// exchanged: the rows of the factor keep the matrix's order of columns, and the host sorts them at the end.
#include "common.cuh"

struct PivotedCholesky {
  View a;
  View factor;     // n x n, at first 0
  double *pivots;  // what is left of the diagonal, and minus infinity for a column that has been taken
  double *order;   // at first 0; the column taken at each step, plus 1
  Int n, from, to;
  double tolerance;
};

KERNEL(pivoted_cholesky, 1024, 1, const PivotedCholesky p) {
  const int n = p.n, from = p.from;
  for (int k = from; k < p.to; k++) {
    double best = -INFINITY;
    int column = n;
    for (int j = threadIdx.x; j < n; j += blockDim.x) {
      if (p.pivots[j] > best) best = p.pivots[j], column = j;
    }
    const double pivot = row_max(best);
    if (!(pivot > p.tolerance)) return;
    column = -row_max(best == pivot ? -column : -n);
    if (threadIdx.x == 0) p.order[k] = column + 1;

    const double root = sqrt(pivot);
    for (int j = threadIdx.x; j < n; j += blockDim.x) {
      if (j == column) {
        p.factor(k, j) = root;
        p.pivots[j] = -INFINITY;
      } else if (p.pivots[j] != -INFINITY) {
        double entry = p.a(lesser(j, column), greater(j, column));
#pragma unroll 8
        for (int t = from; t < k; t++) entry = fma(-p.factor(t, column), p.factor(t, j), entry);
        entry /= root;
        p.factor(k, j) = entry;
        p.pivots[j] = fma(-entry, entry, p.pivots[j]);
      }
    }
    __syncthreads();
  }
}
