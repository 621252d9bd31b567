#include "common.cuh"

struct RowDots {
  Int rows, cols;
  View dst, a, b;
};

// Each row of the block's threads takes one row of the matrices.
KERNEL(row_dots, 256, 4, const RowDots p) {
  const Int i = Int(blockIdx.x) * blockDim.y + threadIdx.y;
  const Int cols = i < p.rows ? p.cols : 0;
  double sum = 0;
#pragma unroll 4
  for (Int j = threadIdx.x; j < cols; j += blockDim.x) sum = fma(p.a(i, j), p.b(i, j), sum);
  sum = row_sum(sum);
  if (i < p.rows && threadIdx.x == 0) p.dst(i, 0) = sum;
}
