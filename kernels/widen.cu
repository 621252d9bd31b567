#include "common.cuh"

struct Widen {
  Extent extent;  // one row
  double *dst;
  const void *src;
  Int entry_bytes;  // 1 for unsigned bytes, 4 for float32 or 8 for float64
};

// Moves entries from the buffer that they were uploaded to, into their matrix.
KERNEL(widen, 256, 4, const Widen p) {
  for_each_entry(p.extent, [&](Int, Int, Int j) {
    if (p.entry_bytes == 1) {
      p.dst[j] = static_cast<const unsigned char *>(p.src)[j];
    } else if (p.entry_bytes == 4) {
      p.dst[j] = static_cast<const float *>(p.src)[j];
    } else {
      p.dst[j] = static_cast<const double *>(p.src)[j];
    }
  });
}
