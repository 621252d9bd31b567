#include "common.cuh"

struct Mirror {
  Extent extent;
  View a;
};

KERNEL(mirror, 256, 4, const Mirror p) {
  for_each_entry(p.extent, [&](Int s, Int i, Int j) {
    if (j < i) p.a(s, i, j) = p.a(s, j, i);
  });
}
