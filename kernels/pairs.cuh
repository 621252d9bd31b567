// What the sums over pairs of classes share.
//
// Pairs are listed by their offset: class i meets class i + offset, cyclically. Every offset then gives every class
// exactly two terms of its gradient, and a range of offsets is a tile whose terms are added in a fixed order.
#pragma once

#include "common.cuh"

// As backend.Measure.
enum Measure : Int { kAffineInvariant, kEuclidean, kMahalanobis, kBhattacharyya, kHellinger };

// What is prepared of one class: a matrix, the reciprocal diagonal of its Cholesky factor, and the power of 2 that was
// taken out of it.
struct Factor {
  double *data;
  int order;

  DEVICE double &operator()(int i, int j) const { return data[i * order + j]; }
  DEVICE double &inverse_diagonal(int i) const { return data[order * order + i]; }
  DEVICE double &exponent() const { return data[order * order + order]; }  // NaN if the class is not valid
};

// The classes of all members, counted through.
struct Classes {
  Int members, classes, order;
  double *factors;
  View psi, means;
  double noise;

  DEVICE Factor factor(Int index) const { return {factors + index * (order * order + order + 1), int(order)}; }
};

// One class of the input.
struct Class {
  const double *matrix, *means;
  Int matrix_stride, means_stride;
  double noise;

  DEVICE Class(const Classes &all, unsigned index)
      : matrix_stride(all.psi.row_stride), means_stride(all.means.row_stride), noise(all.noise) {
    const Int member = index / unsigned(all.classes), within = index % unsigned(all.classes);
    matrix = &all.psi(member, 0, within * all.order);
    means = all.means.data + member * all.means.step + within;
  }
  DEVICE double entry(int i, int j) const { return matrix[i * matrix_stride + j]; }
  DEVICE double operator()(int i, int j) const { return entry(i, j) + (i == j ? noise : 0); }
  DEVICE double mean(int i) const { return means[i * means_stride]; }
};

// The terms of a range of offsets.
struct PairTile {
  Classes all;
  Measure measure;
  Int squared;
  View weights, table;  // either may have no data
  Int term_size;        // order x order, and one more row if there are means
  Int first_offset, offsets;
  double *distances;  // offsets x members x classes
  double *terms;      // offsets x 2 x members x classes x term_size
};

// The pair of one row of a block. Rows beyond the tile's last pair are not active, and must write nothing.
struct ClassPair {
  const PairTile &tile;
  unsigned matrices, index, step, i, j;
  bool active;

  DEVICE ClassPair(const PairTile &tile, unsigned block) : tile(tile), matrices(tile.all.members * tile.all.classes) {
    const unsigned q = tile.all.classes;
    index = block * blockDim.y + threadIdx.y;
    active = index < tile.offsets * matrices;
    step = index / matrices, i = index % matrices;
    j = i - i % q + (i % q + unsigned(tile.first_offset) + step) % q;
  }
  DEVICE double *term_of_i() const { return tile.terms + (Int(2 * step) * matrices + i) * tile.term_size; }
  DEVICE double *term_of_j() const { return tile.terms + (Int(2 * step + 1) * matrices + j) * tile.term_size; }

  // Takes the Bhattacharyya distance if the measure is built on it, or else the squared distance. Records the pair's
  // weighted term, and returns its derivative by that base.
  DEVICE double settle(double base) const {
    if (!active) return 0;
    double value = base, slope = 1;
    if (base <= 0 || (tile.measure < kMahalanobis && base < 1e-20)) {
      value = slope = 0;
    } else if (tile.measure == kBhattacharyya) {
      if (tile.squared) value = base * base, slope = 2 * base;
    } else {
      if (tile.measure == kHellinger) value = -expm1(-base), slope = exp(-base);
      if (!tile.squared) value = sqrt(value), slope /= 2 * value;
    }
    const unsigned q = tile.all.classes, member = i / q, a = i % q, b = j % q;
    const bool twice = 2 * (tile.first_offset + step) == q;  // opposite classes meet twice
    const double weight = (twice ? 0.5 : 1) * (tile.weights.data ? tile.weights(0, a) * tile.weights(0, b) : 1);
    if (threadIdx.x == 0) {
      tile.distances[index] = weight * value;
      if (tile.table.data && (!twice || a < b)) tile.table(member, a, b) = tile.table(member, b, a) = value;
    }
    return weight * slope;
  }
};
