// Matrix logarithms of a batch. Rotating the columns of a Cholesky factor until they are orthogonal makes them the
// eigenvectors, each times the root of its eigenvalue.
#include "jacobi.cuh"

struct Logarithm {
  Int order;
  View logs, vectors, slopes, a;
  double noise;
};

// A factor in shared memory, column by column. Each column has two more entries. The pitch is odd, to spread the banks.
struct Columns {
  double *data;
  int order, pitch;

  DEVICE double &operator()(int i, int j) const { return data[j * pitch + i]; }
  DEVICE double &inverse_diagonal(int j) const { return (*this)(order, j); }
  DEVICE double &exponent() const { return data[order * pitch]; }
};

// A block of one warp takes one member.
KERNEL(logarithm, kWarp, 16, const Part<Logarithm> part) {
  const Logarithm &p = part.args;
  const int m = p.order, lane = threadIdx.x;
  const Int member = part.block();
  const Columns v{dynamic_shared(), m, (m + 2) | 1};
  for (int c = lane; c < m; c += kWarp) {
    for (int r = 0; r < c; r++) v(r, c) = 0;
  }
  factor_scaled(v, [&](int i, int j) { return p.a(member, i, j) + (i == j ? p.noise : 0); }, m);
  __syncwarp();
  const double exponent = v.exponent();
  orthogonalise(v.data, v.pitch, m, lane, true);

  // The two entries below a column become its eigenvalue, still scaled, and the logarithm of the true one.
  for (int c = lane; c < m; c += kWarp) {
    double value = 0;
    for (int r = 0; r < m; r++) value = fma(v(r, c), v(r, c), value);
    const double scale = rsqrt(value);
    for (int r = 0; r < m; r++) v(r, c) *= scale;
    v(m, c) = value, v(m + 1, c) = fma(exponent, M_LN2, log(value));
  }
  __syncwarp();
  for (int e = lane; e < m * m; e += kWarp) {
    const int i = e / m, j = e % m;
    double sum = 0;
    for (int c = 0; c < m; c++) sum = fma(v(i, c) * v(j, c), v(m + 1, c), sum);
    const double low = fmin(v(m, i), v(m, j)), gap = fabs(v(m, i) - v(m, j));
    const double slope = gap == 0 ? 1 / low : log1p(gap / low) / gap;
    p.logs(member, i, j) = sum;
    p.vectors(member, i, j) = v(i, j);
    p.slopes(member, i, j) = exponent == exponent ? scalbn(slope, -int(exponent)) : exponent;
  }
}
