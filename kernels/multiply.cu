#include "common.cuh"

struct Multiply {
  Extent extent;
  View dst, a, b;
};

KERNEL(multiply, 256, 4, const Multiply p) {
  for_each_entry(p.extent, [&](Int s, Int i, Int j) { p.dst(s, i, j) = p.a(s, i, j) * p.b(s, i, j); });
}
