// What all kernels share.
//
// A kernel has one parameter: a struct of 8-byte words, which package gpu lists in the same order. No kernel uses
// atomics, and every sum runs in an order that the launch alone decides.
#pragma once

#ifdef __CUDACC__
#include "ptx.cuh"
#else
#include "device.h"
#endif

using Int = long long;
using Word = unsigned long long;

constexpr int kWarp = 32;
constexpr unsigned kAllLanes = 0xffffffff;

template <class T> DEVICE T lesser(T a, T b) { return b < a ? b : a; }
template <class T> DEVICE T greater(T a, T b) { return a < b ? b : a; }

// A batch of matrices, as in backend.Matrix.
struct View {
  double *data;
  Int row_stride, col_stride, step;

  DEVICE double &operator()(Int i, Int j) const { return data[i * row_stride + j * col_stride]; }
  DEVICE double &operator()(Int s, Int i, Int j) const { return data[s * step + i * row_stride + j * col_stride]; }
};

struct Extent {
  Int count, rows, cols;
};

// The parameter of a kernel whose row of blocks the host may cut into several launches, so that none lasts long.
template <class Args> struct Part {
  Int first_block;
  Args args;

  DEVICE unsigned block() const { return unsigned(first_block) + blockIdx.x; }
};

// Calls visit(s, i, j) once for each entry, on a grid of any size. Neighbouring threads take neighbouring columns, and
// no index is found by division.
template <class Visit> DEVICE void for_each_entry(const Extent &extent, Visit visit) {
#pragma unroll 1
  for (Int s = blockIdx.z; s < extent.count; s += gridDim.z) {
#pragma unroll 1
    for (Int i = Int(blockIdx.y) * blockDim.y + threadIdx.y; i < extent.rows; i += Int(gridDim.y) * blockDim.y) {
#pragma unroll 1
      for (Int j = Int(blockIdx.x) * blockDim.x + threadIdx.x; j < extent.cols; j += Int(gridDim.x) * blockDim.x) {
        visit(s, i, j);
      }
    }
  }
}

// Folds the values of `width` neighbouring lanes, a power of two, and gives each of them the result.
template <class Fold> DEVICE double fold_lanes(double value, int width, Fold fold) {
  for (int distance = width / 2; distance > 0; distance /= 2) {
    value = fold(value, __shfl_xor_sync(kAllLanes, value, distance));
  }
  return value;
}

// Folds the values of the threads that share threadIdx.y, and gives each of them the result. The whole block takes
// part. blockDim.x is a power of two up to a warp, or else the block is one row of whole warps.
template <class Fold> DEVICE double fold_row(double value, double neutral, Fold fold) {
  value = fold_lanes(value, lesser<int>(blockDim.x, kWarp), fold);
  if (blockDim.x <= kWarp) return value;
  SHARED(double[kWarp], of_warp);
  const unsigned lane = threadIdx.x % kWarp;
  __syncthreads();  // the previous fold may still be reading
  if (lane == 0) of_warp[threadIdx.x / kWarp] = value;
  __syncthreads();
  return fold_lanes(lane < blockDim.x / kWarp ? of_warp[lane] : neutral, kWarp, fold);
}

struct Plus {
  DEVICE double operator()(double a, double b) const { return a + b; }
};

// Max passes over NaNs.
struct Max {
  DEVICE double operator()(double a, double b) const { return fmax(a, b); }
};

DEVICE double row_sum(double value) { return fold_row(value, 0, Plus{}); }
DEVICE double row_max(double value) { return fold_row(value, -INFINITY, Max{}); }

// Returns e such that magnitude / 2^e is near 1, or 0 if there is none.
DEVICE int binary_exponent(double magnitude) { return magnitude > 0 && magnitude < INFINITY ? ilogb(magnitude) : 0; }
