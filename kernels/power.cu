#include "common.cuh"

struct Power {
  Extent extent;
  View dst, x;
  double exponent;
  Int keep_sign;
};

KERNEL(power, 256, 4, const Power p) {
  for_each_entry(p.extent, [&](Int, Int i, Int j) {
    const double x = p.x(i, j);
    const double magnitude = p.exponent == 1 ? fabs(x) : p.exponent == 2 ? x * x : pow(fabs(x), p.exponent);
    p.dst(i, j) = p.keep_sign ? copysign(magnitude, x) : magnitude;
  });
}
