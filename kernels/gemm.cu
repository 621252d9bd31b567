// The matrix product a b' in float64, behind Gemm, Gram, the staircases and the updates of the factorisations.
//
// A block owns one tile of the output, and one share of the inner dimension. Slices of a and b, kSlice deep, flow
// through a ring of stages in shared memory, so that later slices are on their way while the warps multiply this one.
#include "gemm_loader.cuh"
#include "product.cuh"

// WarpTile is a lane's entries of a 16M x 8N part of the output, laid out as warp_mma describes.
template <int M, int N> struct WarpTile {
  static constexpr int kRows = 16 * M, kCols = 8 * N;

  double sum[M][N][4] = {};

  // The lane's entry (r, c) lies in row 8r + group() and column offset(c) + 2 place().
  static DEVICE int group() { return threadIdx.x % kWarp / 4; }
  static DEVICE int place() { return threadIdx.x % 4; }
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

// TensorTile multiplies one step behind its loads from shared memory. So the tensor cores have work while those loads
// are on their way, even just after a barrier.
template <int M, int N> struct TensorTile : WarpTile<M, N> {
  struct Fragments {
    double a[M][2], b[N];
  } held = {};

  DEVICE void add_half(const Slice &a, const Slice &b, int from) {
#pragma unroll
    for (int k = 0; k < kSlice / 2; k += 4) {
      const int column = from + k + this->place();
      Fragments next;
#pragma unroll
      for (int r = 0; r < 2 * M; r++) next.a[r / 2][r % 2] = a(8 * r + this->group(), column);
#pragma unroll
      for (int j = 0; j < N; j++) next.b[j] = b(8 * j + this->group(), column);
      flush();
      held = next;
    }
  }

  DEVICE void flush() { warp_mma(this->sum, held.a, held.b); }
};

template <int M, int N> struct PlainTile : WarpTile<M, N> {
  DEVICE void add_half(const Slice &a, const Slice &b, int from) {
#pragma unroll 1
    for (int column = from; column < from + kSlice / 2; column++) {
      double left[2 * M];
#pragma unroll
      for (int r = 0; r < 2 * M; r++) left[r] = a(8 * r + this->group(), column);
#pragma unroll
      for (int c = 0; c < 2 * N; c++) {
        const double right = b(this->offset(c) + 2 * this->place(), column);
#pragma unroll
        for (int r = 0; r < 2 * M; r++) this->entry(r, c) = fma(left[r], right, this->entry(r, c));
      }
    }
  }

  DEVICE void flush() {}
};

// The block's warps form a grid of DOWN x ACROSS, and each has a Tile.
template <class Tile, int DOWN, int ACROSS, int STAGES> DEVICE void multiply_tile(const Part<Product> &part) {
  const Product &p = part.args;
  constexpr int kRows = DOWN * Tile::kRows, kCols = ACROSS * Tile::kCols, kThreads = DOWN * ACROSS * kWarp;
  const unsigned tiles_down = (p.extent.rows + kRows - 1) / kRows, tiles_across = (p.extent.cols + kCols - 1) / kCols;
  const unsigned layer = part.block() / tiles_down / tiles_across;
  const Int top = Int(part.block() % tiles_down) * kRows, left = Int(part.block() / tiles_down % tiles_across) * kCols;
  const unsigned member = layer / unsigned(p.shares), share = layer % unsigned(p.shares);
  if (left + kCols <= p.first_col(top)) return;
  if (p.rejected.flags && !p.rejected.holds(top, left)) return;

  Int from = share * p.share_depth;
  const Int to = lesser(from + p.share_depth, p.depth);
  if (p.region == kStairsInput) from = greater(from, p.stairs.first(top) / kSlice * kSlice);
  const int depth = greater<Int>(to - from, 0), slices = (depth + kSlice - 1) / kSlice;

  Loader<kRows, kThreads> a(p.a, member, top, p.extent.rows - top, from, depth);
  Loader<kCols, kThreads> b(p.b, member, left, p.extent.cols - left, from, depth);
  const auto stage = [&](int slice) { return dynamic_shared() + slice % STAGES * (a.kSize + b.kSize); };
  const auto load = [&](int slice) {
    if (slice < slices) {
      a.load(stage(slice), depth - slice * kSlice);
      b.load(stage(slice) + a.kSize, depth - slice * kSlice);
    }
    commit_copies();
  };

  const int warp = threadIdx.x / kWarp, warp_top = warp % DOWN * Tile::kRows, warp_left = warp / DOWN * Tile::kCols;
  const bool busy = top + warp_top < p.extent.rows && left + warp_left < p.extent.cols &&
                    left + warp_left + Tile::kCols > p.first_col(top + warp_top);
  Tile tile;
#pragma unroll 1
  for (int slice = 0; slice < STAGES - 1; slice++) load(slice);
#pragma unroll 1
  for (int slice = 0; slice < slices; slice++) {
    await_copies<STAGES - 2>();
    __syncthreads();  // this slice has arrived, and the stage of the one before is free
    const Slice of_a = a.slice(stage(slice), warp_top), of_b = b.slice(stage(slice) + a.kSize, warp_left);
    if (busy) tile.add_half(of_a, of_b, 0);
    load(slice + STAGES - 1);
    if (busy) tile.add_half(of_a, of_b, kSlice / 2);
  }
  if (!busy) return;
  tile.flush();

  const bool split = p.shares > 1;
  const Output partial{{p.partials, p.extent.cols, 1, p.extent.rows * p.extent.cols}, 1, 0};
#pragma unroll 1
  for (int o = 0; o < (!split && p.other.c.data ? 2 : 1); o++) {
    const Output out = split ? Output(partial) : o == 0 ? Output(p.output) : Output(p.other);
    tile.store(p, out, layer, top + warp_top, left + warp_left);
  }
}

// The tilings in gpu/plan.go describe these kernels.
KERNEL(gemm_tensor_128x128, 256, 1, const Part<Product> p) { multiply_tile<TensorTile<4, 4>, 2, 4, 4>(p); }
KERNEL(gemm_tensor_64x64, 128, 3, const Part<Product> p) { multiply_tile<TensorTile<2, 4>, 2, 2, 3>(p); }
KERNEL(gemm_tensor_16x64, 128, 4, const Part<Product> p) { multiply_tile<TensorTile<1, 2>, 1, 4, 4>(p); }
KERNEL(gemm_plain_64x64, 128, 2, const Part<Product> p) { multiply_tile<PlainTile<2, 4>, 2, 2, 2>(p); }
KERNEL(gemm_plain_16x64, 128, 2, const Part<Product> p) { multiply_tile<PlainTile<1, 2>, 1, 4, 3>(p); }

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
    p.store(s, i, j, sum);
  });
}
