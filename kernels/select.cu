#include "common.cuh"

struct Select {
  Extent extent;
  View dst, src;
  const Int *rows, *cols;  // null for all, in order
};

KERNEL(select_entries, 256, 4, const Select p) {
  for_each_entry(p.extent, [&](Int, Int i, Int j) {
    p.dst(i, j) = p.src(p.rows ? p.rows[i] : i, p.cols ? p.cols[j] : j);
  });
}
