#include "common.cuh"

struct Combine {
  Extent extent;
  View dst, a, b;
  double alpha, beta;
};

// dst = alpha a + beta b. An operand of weight 0 is not read.
KERNEL(combine, 256, 4, const Combine p) {
  for_each_entry(p.extent, [&](Int s, Int i, Int j) {
    const double first = p.alpha != 0 ? p.alpha * p.a(s, i, j) : 0;
    p.dst(s, i, j) = p.beta != 0 ? fma(p.beta, p.b(s, i, j), first) : first;
  });
}
