// The dense parts of the symmetric eigenproblem: Householder's reduction to a tridiagonal matrix, and the way back.
#include "common.cuh"

struct EigenScale {
  View a;
  Int n;
  double *exponent;
};

// Divides a by a power of two near its largest entry, so that no square overflows. It runs as one block.
KERNEL(eigen_scale, 1024, 1, const EigenScale p) {
  const auto for_each = [&](auto visit) {
    for (int i = threadIdx.x / kWarp; i < p.n; i += blockDim.x / kWarp) {
#pragma unroll 2
      for (int j = threadIdx.x % kWarp; j < p.n; j += kWarp) visit(p.a(i, j));
    }
  };
  double largest = 0;
  for_each([&](double entry) { largest = fmax(largest, fabs(entry)); });
  const int exponent = binary_exponent(row_max(largest));
  for_each([&](double &entry) { entry = scalbn(entry, -exponent); });
  if (threadIdx.x == 0) *p.exponent = exponent;
}

// Step k of the reduction applies I - tau u u', where u is 0 up to entry k. Both lists start with an empty reflection,
// so that of step k has the index k + 1.
struct Reflections {
  double *vectors;  // n x n
  double *taus;
  Int n;

  DEVICE double *vector(int index) const { return vectors + index * n; }
};

struct Tridiagonalise {
  View a;  // both triangles
  Reflections reflections;
  double *images;  // 2 x n, at first 0: tau A u of the even and of the odd steps
  double *diagonal, *off_diagonal;
  Int from, to;  // a launch of several blocks does one step
};

// A step makes one pass over the trailing matrix: it applies the previous reflection as A - v w' - w v', and multiplies
// the result by the next one. Every block derives both reflections for itself, so that a step is a single launch.
KERNEL(tridiagonalise, 512, 1, const Tridiagonalise p) {
  const int n = p.reflections.n, lane = threadIdx.x % kWarp, warps = blockDim.x / kWarp;
  const bool scribe = blockIdx.x == 0 && threadIdx.x == 0;
  for (int k = p.from; k < p.to; k++) {
    const double *v = p.reflections.vector(k), *image = p.images + k % 2 * n;
    double overlap = 0;
    for (int j = k + threadIdx.x; j < n; j += blockDim.x) overlap = fma(v[j], image[j], overlap);
    const double shift = -0.5 * p.reflections.taus[k] * row_sum(overlap);

    // Each use of an entry must round alike, so these spell out their fused operations.
    struct Factors {
      double v, w;
    };
    const auto factors = [&](int j) { return Factors{v[j], fma(shift, v[j], image[j])}; };
    const auto reflected = [](double entry, Factors i, Factors j) { return fma(-i.v, j.w, fma(-i.w, j.v, entry)); };
    const Factors head = factors(k);
    const auto head_row = [&](int j, Factors of_j) { return reflected(p.a(k, j), head, of_j); };
    if (scribe) p.diagonal[k] = head_row(k, head);
    if (k == n - 1) return;

    double tail = 0;
    for (int j = k + 2 + threadIdx.x; j < n; j += blockDim.x) {
      const double entry = head_row(j, factors(j));
      tail = fma(entry, entry, tail);
    }
    tail = row_sum(tail);
    const double alpha = head_row(k + 1, factors(k + 1));
    const bool negligible = tail < 0x1p-900;  // beside a largest entry near 1
    const double beta = negligible ? alpha : -copysign(sqrt(fma(alpha, alpha, tail)), alpha);
    const double tau = negligible ? 0 : (beta - alpha) / beta, scale = negligible ? 0 : 1 / (alpha - beta);
    const auto u = [&](int j, Factors of_j) { return j == k + 1 ? 1 : scale * head_row(j, of_j); };
    if (scribe) p.off_diagonal[k] = beta, p.reflections.taus[k + 1] = tau;

    for (int i = k + 1 + blockIdx.x * warps + threadIdx.x / kWarp; i < n; i += gridDim.x * warps) {
      const Factors of_i = factors(i);
      double sum = 0;
      constexpr int kBatch = 4;  // loads in flight before the first store
      for (int start = k + 1 + lane; start < n; start += kBatch * kWarp) {
        double entries[kBatch];
#pragma unroll
        for (int b = 0, j = start; b < kBatch; b++, j += kWarp) {
          if (j >= n) continue;
          const Factors of_j = factors(j);
          entries[b] = reflected(p.a(i, j), of_i, of_j);
          sum = fma(entries[b], u(j, of_j), sum);
        }
#pragma unroll
        for (int b = 0, j = start; b < kBatch; b++, j += kWarp) {
          if (j < n) p.a(i, j) = entries[b];
        }
      }
      sum = fold_lanes(sum, kWarp, Plus{});
      if (lane == 0) {
        p.images[(k + 1) % 2 * n + i] = tau * sum;
        p.reflections.vector(k + 1)[i] = u(i, of_i);
      }
    }
    __syncthreads();
  }
}

struct Reflect {
  Reflections reflections;
  View vectors;  // one to a row
};

// Turns eigenvectors of the tridiagonal matrix into those of the dense one. A block takes one vector through all
// reflections, and each of its entries stays with one thread.
KERNEL(reflect, 512, 2, const Part<Reflect> part) {
  const Reflect &p = part.args;
  const int n = p.reflections.n;
  double *x = &p.vectors(part.block(), 0);
  for (int index = n - 2; index > 0; index--) {
    const double *u = p.reflections.vector(index);
    const int start = threadIdx.x + (index + blockDim.x - 1 - threadIdx.x) / blockDim.x * blockDim.x;
    double overlap = 0;
#pragma unroll 4
    for (int j = start; j < n; j += blockDim.x) overlap = fma(u[j], x[j], overlap);
    const double weight = -p.reflections.taus[index] * row_sum(overlap);
#pragma unroll 1
    for (int j = start; j < n; j += blockDim.x) x[j] = fma(weight, u[j], x[j]);
  }
}
