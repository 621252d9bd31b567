#include "common.cuh"

struct Damping {
  Int rows, cols;
  View dst, x;
  double a, b, e;
};

// dst = (a + r^b)^-e, where r is the root mean square of a row. Each row of the block's threads takes one row of x.
KERNEL(damping, 256, 4, const Damping p) {
  const Int i = Int(blockIdx.x) * blockDim.y + threadIdx.y;
  const Int cols = i < p.rows ? p.cols : 0;
  double largest = 0;
  for (Int j = threadIdx.x; j < cols; j += blockDim.x) largest = fmax(largest, fabs(p.x(i, j)));
  largest = row_max(largest);

  // The scale keeps the squares in range.
  const double scale = largest > 0x1p400 ? 0x1p-600 : largest < 0x1p-400 ? 0x1p600 : 1;
  double squares = 0;
  for (Int j = threadIdx.x; j < cols; j += blockDim.x) {
    const double x = p.x(i, j) * scale;
    squares = fma(x, x, squares);
  }
  squares = row_sum(squares);
  if (i < p.rows && threadIdx.x == 0) p.dst(i, 0) = pow(p.a + pow(sqrt(squares / p.cols) / scale, p.b), -p.e);
}
