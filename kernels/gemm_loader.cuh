// The way of a product's operands from global memory into the stages in shared memory.
#pragma once

#include "common.cuh"

constexpr int kSlice = 16;  // the depth of a stage
constexpr int kPad = 4;  // with a pitch of 4 modulo 16, a fragment's entries lie in different banks either way round

// Some rows of a slice in shared memory.
struct Slice {
  const double *data;
  int row_pitch, depth_pitch;

  DEVICE double operator()(int row, int k) const { return data[row * row_pitch + k * depth_pitch]; }
};

// Loader is one thread's part in copying the slices of a tile of ROWS rows. A slice is a set of lines, which run along
// whichever dimension is adjacent in global memory. So every load is coalesced, and one kernel serves all four
// transpositions. The block copies a few whole lines in each pass.
template <int ROWS, int THREADS> struct Loader {
  static constexpr int kSize = ROWS * (kSlice + kPad);

  const double *next;
  Int pass_stride, slice_stride;
  int rows, line, position, lines_per_pass, pitch;
  bool deep;    // lines run along the inner dimension
  bool paired;  // the thread copies 16 bytes at a time

  DEVICE Loader(const View &m, Int member, Int row, Int rows_left, Int from, int depth) {
    const double *origin = &m(member, row, from);
    rows = lesser<Int>(rows_left, ROWS);
    deep = m.col_stride == 1 || (m.row_stride != 1 && m.col_stride < m.row_stride);
    const Int along = deep ? m.col_stride : m.row_stride, across = deep ? m.row_stride : m.col_stride;
    paired = along == 1 && across % 2 == 0 && (deep ? depth : rows) % 2 == 0 && Int(origin) % 16 == 0;
    const int width = paired ? 2 : 1, start = threadIdx.x * width;
    line = deep ? start / kSlice : start / ROWS;
    position = deep ? start % kSlice : start % ROWS;
    lines_per_pass = width * (deep ? THREADS / kSlice : THREADS / ROWS);
    pitch = (deep ? kSlice : ROWS) + kPad;
    next = origin + line * across + position * along;
    pass_stride = lines_per_pass * across;
    slice_stride = kSlice * m.col_stride;
  }

  // Starts to copy the next slice, of which `depth` columns exist. The rest of the stage becomes 0.
  DEVICE void load(double *stage, int depth) {
    const int lines = position < (deep ? depth : rows) ? (deep ? rows : depth) - line : 0;
    double *to = stage + line * pitch + position;
    paired ? copy<2>(to, lines) : copy<1>(to, lines);
    next += slice_stride;
  }

  template <int WIDTH> DEVICE void copy(double *to, int lines) const {
    const double *from = next;
#pragma unroll
    for (int pass = 0; pass < ROWS * kSlice / THREADS / WIDTH; pass++) {
      copy_async<WIDTH>(to, from, lines > 0);
      to += lines_per_pass * pitch, from += pass_stride, lines -= lines_per_pass;
    }
  }

  DEVICE Slice slice(const double *stage, int row) const {
    return deep ? Slice{stage + row * pitch, pitch, 1} : Slice{stage + row, 1, pitch};
  }
};
