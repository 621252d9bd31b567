#include "common.cuh"

struct Monomials {
  Extent extent;
  View dst, x, weight;  // weight.data may be null
  const Int *factors;   // degree x terms: the columns of x to multiply, and -1 after a term's last
  Int degree;
};

// The weight comes first in each product, since it is what keeps a damped term in range.
KERNEL(monomials, 256, 4, const Monomials p) {
  for_each_entry(p.extent, [&](Int, Int i, Int j) {
    double term = p.weight.data ? p.weight(i, 0) : 1;
    for (Int d = 0; d < p.degree; d++) {
      const Int factor = p.factors[d * p.extent.cols + j];
      if (factor >= 0) term *= p.x(i, factor);
    }
    p.dst(i, j) = term;
  });
}
