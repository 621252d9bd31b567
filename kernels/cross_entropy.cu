#include "common.cuh"

struct CrossEntropy {
  Extent extent;  // of loss
  View loss, scores, classes;
  Int rows;
};

// A thread takes one column of scores, so that a warp reads neighbouring entries and no sum crosses threads.
KERNEL(cross_entropy, 256, 3, const CrossEntropy p) {
  for_each_entry(p.extent, [&](Int, Int, Int t) {
    const double truth = p.classes(0, t);
    double top = -INFINITY, of_truth = NAN, sum = 0;
#pragma unroll 4
    for (Int i = 0; i < p.rows; i++) {
      const double score = p.scores(i, t);
      top = fmax(top, score);
      if (double(i) == truth) of_truth = score;
    }
    for (Int i = 0; i < p.rows; i++) {
      const double weight = exp(p.scores(i, t) - top);
      p.scores(i, t) = weight;
      sum += weight;
    }
    const double share = 1 / sum;
#pragma unroll 4
    for (Int i = 0; i < p.rows; i++) p.scores(i, t) = p.scores(i, t) * share - (double(i) == truth);
    p.loss(0, t) = top - of_truth + log(sum);
  });
}
