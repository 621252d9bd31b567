// The matrix product a b', behind Gemm, Gram, the staircases and the updates of the factorisations.
//
// A block owns one tile of the output, and one share of the inner dimension. Slices of a and b, kSlice deep, flow
// through a ring of stages in shared memory, so that later slices are on their way while the warps multiply this one.
// A slice keeps the orientation that it has in global memory: every load is coalesced, and one kernel serves all four
// transpositions.
#include "staircase.cuh"

constexpr int kSlice = 16;
constexpr int kPad = 4;  // with a pitch of 4 modulo 16, a fragment's entries lie in different banks either way round

enum Region : Int {
  kWhole,
  kUpper,         // only the upper triangle of the output is wanted
  kStairsOutput,  // only its staircase is wanted
  kStairsInput,   // a is 0 outside its staircase
};

// c = alpha a b' + beta c.
struct Output {
  View c;
  double alpha, beta;
};

struct Product {
  Extent extent;
  Int depth;
  View a, b;             // rows x depth and cols x depth
  Output output, other;  // other.c.data may be null
  Region region;
  Staircase stairs;
  Int shares, share_depth;  // share_depth is a multiple of kSlice
  double *partials;         // count x shares x rows x cols, if there are several shares

  DEVICE Int first_col(Int row) const { return region == kUpper ? row : region == kStairsOutput ? stairs.first(row) : 0; }
};

// Loader is one thread's part in copying the slices of a tile of ROWS rows. A slice is a set of lines, which run along
// whichever dimension is adjacent in global memory.
template <int ROWS, int THREADS> struct Loader {
  static constexpr int kSize = ROWS * (kSlice + kPad);

  const double *origin;  // a valid address, for the copies that read nothing
  const double *next;
  Int pass_stride, slice_stride;
  int rows, line, position;
  bool deep;    // lines run along the inner dimension
  bool paired;  // 16-byte copies are aligned

  DEVICE Loader(const View &m, Int member, Int row, Int rows_left, Int from) {
    origin = &m(member, row, from);
    rows = lesser<Int>(rows_left, ROWS);
    deep = m.col_stride == 1 || (m.row_stride != 1 && m.col_stride < m.row_stride);
    const Int along = deep ? m.col_stride : m.row_stride, across = deep ? m.row_stride : m.col_stride;
    paired = along == 1 && across % 2 == 0 && reinterpret_cast<unsigned long long>(origin) % 16 == 0;
    const int width = paired ? 2 : 1, start = threadIdx.x * width;
    line = deep ? start / kSlice : start / ROWS;
    position = deep ? start % kSlice : start % ROWS;
    next = origin + line * across + position * along;
    pass_stride = width * (deep ? THREADS / kSlice : THREADS / ROWS) * across;
    slice_stride = kSlice * m.col_stride;
  }

  DEVICE int row_pitch() const { return deep ? kSlice + kPad : 1; }
  DEVICE int depth_pitch() const { return deep ? 1 : ROWS + kPad; }

  template <int WIDTH, int LENGTH> DEVICE void copy(double *stage, int lines, int length) const {
    constexpr int kLinesAtOnce = THREADS * WIDTH / LENGTH;
    const int valid = greater(0, lesser(WIDTH, length - position));
    double *to = stage + line * (LENGTH + kPad) + position;
    const double *from = next;
#pragma unroll
    for (int l = 0; l < ROWS * kSlice / LENGTH; l += kLinesAtOnce, from += pass_stride) {
      const bool inside = valid > 0 && line + l < lines;
      copy_async<WIDTH>(to + l * (LENGTH + kPad), inside ? from : origin, inside ? valid : 0);
    }
  }

  // Starts to copy the next slice, of which `depth` columns exist. The rest of the stage becomes 0.
  DEVICE void load(double *stage, int depth) {
    if (deep) {
      paired ? copy<2, kSlice>(stage, rows, depth) : copy<1, kSlice>(stage, rows, depth);
    } else {
      paired ? copy<2, ROWS>(stage, depth, rows) : copy<1, ROWS>(stage, depth, rows);
    }
    next += slice_stride;
  }
};

// A warp's rows of a slice in shared memory.
struct Slice {
  const double *data;
  int row_pitch, depth_pitch;

  DEVICE double operator()(int row, int k) const { return data[row * row_pitch + k * depth_pitch]; }
};

// WarpTile is a lane's entries of a 16M x 8N part of the output, laid out as warp_mma describes.
template <bool TENSOR, int M, int N> struct WarpTile {
  double sum[M][N][4] = {};

  static DEVICE int group() { return threadIdx.x % kWarp / 4; }
  static DEVICE int place() { return threadIdx.x % 4; }

  // Adds the products of columns k to k + 3.
  DEVICE void accumulate(const Slice &a, const Slice &b, int k) {
    if constexpr (TENSOR) {
      double left[M][2], right[N];
#pragma unroll
      for (int r = 0; r < 2 * M; r++) left[r / 2][r % 2] = a(8 * r + group(), k + place());
#pragma unroll
      for (int j = 0; j < N; j++) right[j] = b(8 * j + group(), k + place());
      warp_mma(sum, left, right);
    } else {
#pragma unroll 1
      for (int column = k; column < k + 4; column++) {
        double left[2 * M];
#pragma unroll
        for (int r = 0; r < 2 * M; r++) left[r] = a(8 * r + group(), column);
#pragma unroll
        for (int c = 0; c < 2 * N; c++) {
          const double right = b(offset(c) + 2 * place(), column);
#pragma unroll
          for (int r = 0; r < 2 * M; r++) entry(r, c) = fma(left[r], right, entry(r, c));
        }
      }
    }
  }

  // The lane's entry (r, c) lies in row 8r + group() and column offset(c) + 2 place().
  static DEVICE int offset(int c) { return c / 2 * 8 + c % 2; }
  DEVICE double &entry(int r, int c) { return sum[r / 2][c / 2][r % 2 * 2 + c % 2]; }

  DEVICE void store(const Product &p, const Output &out, Int member, Int top, Int left) {
    left += 2 * place();
    const int end = lesser<Int>(p.extent.cols - left, 8 * N);
#pragma unroll
    for (int r = 0; r < 2 * M; r++) {
      const Int row = top + 8 * r + group();
      if (row >= p.extent.rows) break;
      const int begin = greater<Int>(p.first_col(row) - left, 0);
      double *to = &out.c(member, row, left);
      const auto wanted = [&](int c) { return begin <= offset(c) && offset(c) < end; };
      // A load cannot pass a store, so all loads of a row go first and wait together.
      double old[2 * N];
#pragma unroll
      for (int c = 0; c < 2 * N; c++) old[c] = out.beta != 0 && wanted(c) ? to[offset(c) * out.c.col_stride] : 0;
#pragma unroll
      for (int c = 0; c < 2 * N; c++) {
        if (wanted(c)) to[offset(c) * out.c.col_stride] = fma(out.alpha, entry(r, c), out.beta * old[c]);
      }
    }
  }
};

// The block's warps form a grid of DOWN x ACROSS, and each has a WarpTile.
template <bool TENSOR, int DOWN, int ACROSS, int M, int N, int STAGES> DEVICE void multiply_tile(const Product &p) {
  constexpr int kRows = DOWN * 16 * M, kCols = ACROSS * 8 * N, kThreads = DOWN * ACROSS * kWarp;
  const unsigned tiles_down = (p.extent.rows + kRows - 1) / kRows, tiles_across = (p.extent.cols + kCols - 1) / kCols;
  const unsigned layer = blockIdx.x / tiles_down / tiles_across;
  const Int top = Int(blockIdx.x % tiles_down) * kRows, left = Int(blockIdx.x / tiles_down % tiles_across) * kCols;
  const unsigned member = layer / unsigned(p.shares), share = layer % unsigned(p.shares);
  if (left + kCols <= p.first_col(top)) return;

  Int from = share * p.share_depth;
  const Int to = lesser(from + p.share_depth, p.depth);
  if (p.region == kStairsInput) from = greater(from, p.stairs.first(top) / kSlice * kSlice);
  const int depth = greater<Int>(to - from, 0), slices = (depth + kSlice - 1) / kSlice;

  Loader<kRows, kThreads> a(p.a, member, top, p.extent.rows - top, from);
  Loader<kCols, kThreads> b(p.b, member, left, p.extent.cols - left, from);
  const auto stage = [&](int slice) { return dynamic_shared() + slice % STAGES * (a.kSize + b.kSize); };
  const auto load = [&](int slice) {
    if (slice < slices) {
      a.load(stage(slice), depth - slice * kSlice);
      b.load(stage(slice) + a.kSize, depth - slice * kSlice);
    }
    commit_copies();
  };

  const int warp = threadIdx.x / kWarp, warp_top = warp % DOWN * 16 * M, warp_left = warp / DOWN * 8 * N;
  const bool busy = top + warp_top < p.extent.rows && left + warp_left < p.extent.cols &&
                    left + warp_left + 8 * N > p.first_col(top + warp_top);
  WarpTile<TENSOR, M, N> tile;
#pragma unroll 1
  for (int slice = 0; slice < STAGES - 1; slice++) load(slice);
#pragma unroll 1
  for (int slice = 0; slice < slices; slice++) {
    await_copies<STAGES - 2>();
    __syncthreads();  // this slice has arrived, and the stage of the one before is free
    const Slice of_a{stage(slice) + warp_top * a.row_pitch(), a.row_pitch(), a.depth_pitch()};
    const Slice of_b{stage(slice) + a.kSize + warp_left * b.row_pitch(), b.row_pitch(), b.depth_pitch()};
    if (busy) tile.accumulate(of_a, of_b, 0);  // gives the multipliers work while the copies are issued
    load(slice + STAGES - 1);
    if (!busy) continue;
#pragma unroll
    for (int k = 4; k < kSlice; k += 4) tile.accumulate(of_a, of_b, k);
  }
  if (!busy) return;

  const bool split = p.shares > 1;
  const Output partial{{p.partials, p.extent.cols, 1, p.extent.rows * p.extent.cols}, 1, 0};
#pragma unroll 1
  for (int o = 0; o < (!split && p.other.c.data ? 2 : 1); o++) {
    const Output out = split ? Output(partial) : o == 0 ? Output(p.output) : Output(p.other);
    tile.store(p, out, layer, top + warp_top, left + warp_left);
  }
}

// The tilings in gpu/plan.go describe these kernels.
KERNEL(gemm_tensor_128x128, 256, 1, const Product p) { multiply_tile<true, 2, 4, 4, 4, 3>(p); }
KERNEL(gemm_tensor_64x64, 128, 3, const Product p) { multiply_tile<true, 2, 2, 2, 4, 3>(p); }
KERNEL(gemm_tensor_16x64, 128, 4, const Product p) { multiply_tile<true, 1, 4, 1, 2, 4>(p); }
KERNEL(gemm_plain_64x64, 128, 2, const Product p) { multiply_tile<false, 2, 2, 2, 4, 2>(p); }
KERNEL(gemm_plain_16x64, 128, 2, const Product p) { multiply_tile<false, 1, 4, 1, 2, 3>(p); }

struct AddShares {
  Extent extent;
  Product product;
};

// Adds the shares of a split product in order, and stores the result.
KERNEL(gemm_add_shares, 256, 4, const AddShares args) {
  const Product &p = args.product;
  const Int size = p.extent.rows * p.extent.cols;
  for_each_entry(args.extent, [&](Int s, Int i, Int j) {
    if (j < p.first_col(i)) return;
    const double *partial = p.partials + s * p.shares * size + i * p.extent.cols + j;
    double sum = 0;
#pragma unroll 8
    for (int share = 0; share < int(p.shares); share++) sum += partial[share * size];
    const auto store = [&](const Output &out) {
      out.c(s, i, j) = fma(out.alpha, sum, out.beta != 0 ? out.beta * out.c(s, i, j) : 0);
    };
    store(p.output);
    if (p.other.c.data) store(p.other);
  });
}
