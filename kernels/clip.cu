#include "common.cuh"

struct Clip {
  Extent extent;
  View a;
  double limit;
};

// Unlike fmin and fmax, the comparison leaves a NaN as it is.
KERNEL(clip, 256, 4, const Clip p) {
  for_each_entry(p.extent, [&](Int, Int i, Int j) {
    const double x = p.a(i, j);
    if (fabs(x) > p.limit) p.a(i, j) = copysign(p.limit, x);
  });
}
