// Step 2 of residue.cuh: a block multiplies one plane of one tile.
//
// The next slice waits in registers while the warps multiply this one from shared memory, which needs no instruction
// that sm_75 lacks. A lane's chunk of a row is its whole operand for the slice, and a warp's chunks lie side by side, so
// there is no bank conflict and no rearranging.
#include "residue.cuh"

constexpr int kChunksPerTile = kResidueTile * kChunksPerRow;

// A thread's 8 x 8 sums, laid out for warp_mma_bytes.
struct ResidueSums {
  unsigned sums[4][4][4] = {};

  DEVICE unsigned operator()(int r, int c) const { return sums[r / 2][c / 2][r % 2 * 2 + c % 2]; }

  // a and b point at this lane's chunk of the warp's first 8 rows and columns.
  DEVICE void add_slice(const Chunk *a, const Chunk *b) {
    Chunk right[4];
#pragma unroll
    for (int j = 0; j < 4; j++) right[j] = b[j * kWarp];
#pragma unroll
    for (int i = 0; i < 4; i++) {
      const Chunk upper = a[2 * i * kWarp], lower = a[(2 * i + 1) * kWarp];
#pragma unroll
      for (int w = 0; w < 4; w += 2) {
#pragma unroll
        for (int j = 0; j < 4; j++) {
          warp_mma_bytes(sums[i][j], {upper.words[w], lower.words[w], upper.words[w + 1], lower.words[w + 1]},
                         {right[j].words[w], right[j].words[w + 1]});
        }
      }
    }
  }
};

// Reports whether float64 must compute any of this thread's entries. The sums are a lower bound on those of |a| |b|, to
// which the error of float64 is proportional. Where that is far below the two norms, residues would be less accurate.
DEVICE bool rejects(const ResidueProduct &p, const ResiduePlace &place, const ResidueSums &magnitudes) {
  bool rejected = false;
#pragma unroll
  for (int r = 0; r < 8; r++) {
    const int row_scale = p.a.scales[place.row(r)];
#pragma unroll
    for (int c = 0; c < 8; c++) {
      const int lower_scale = lesser<int>(row_scale, p.b.scales[place.col(c)]);
      rejected |= lower_scale == kUnfitRow || (lower_scale != kZeroRow && magnitudes(r, c) < unsigned(p.least_magnitude));
    }
  }
  return rejected;
}

DEVICE unsigned modulus_of(unsigned plane) {
#define IF_PLANE(index, modulus) plane == index ? modulus:
  return MODULI(IF_PLANE) 1;
#undef IF_PLANE
}

KERNEL(residue_multiply, kResidueThreads, 2, const ResidueProduct p) {
  SHARED(Chunk[2][2][kChunksPerTile], stages);  // two slices of a and b
  const unsigned tile = blockIdx.x, plane = blockIdx.y;
  const ResiduePlace place(p, tile);
  if (!place.tile_is_wanted(p.product)) return;
  const bool busy = place.warp_is_wanted(p.product);

  const int first = p.product.region == kStairsInput ? p.product.stairs.first(place.top) / kResidueSlice : 0;
  const int slices = plane == kMagnitudePlane && p.least_magnitude == 0 ? 0 : p.a.slices - first;
  const Chunk *a = p.a.at(plane, first, place.top) + threadIdx.x, *b = p.b.at(plane, first, place.left) + threadIdx.x;
  Chunk next[2][2] = {};
  const auto fetch = [&] {
    next[0][0] = a[0], next[0][1] = a[kResidueThreads], next[1][0] = b[0], next[1][1] = b[kResidueThreads];
    a += p.a.rows * kChunksPerRow, b += p.b.rows * kChunksPerRow;
  };
  if (slices > 0) fetch();
  ResidueSums sums;
#pragma unroll 1
  for (int slice = 0; slice < slices; slice++) {
    auto &stage = stages[slice % 2];
#pragma unroll
    for (int i = 0; i < 4; i++) stage[i / 2][i % 2 * kResidueThreads + threadIdx.x] = next[i / 2][i % 2];
    __syncthreads();  // this slice is in place, and all warps are done with the stage of the next
    if (slice + 1 < slices) fetch();
    const int lane = threadIdx.x % kWarp;
    if (busy) sums.add_slice(&stage[0][place.warp_top * kChunksPerRow + lane], &stage[1][place.warp_left * kChunksPerRow + lane]);
  }

  if (plane == kMagnitudePlane) {
    const bool rejected = __any_sync(kAllLanes, busy && rejects(p, place, sums));
    if (threadIdx.x % kWarp == 0) p.product.rejected.flag(place.row(0), place.col(0)) = rejected;
  } else if (busy) {
    const unsigned modulus = modulus_of(plane);
#pragma unroll
    for (int r = 0; r < 8; r++) {
      Word residues = 0;
#pragma unroll
      for (int c = 0; c < 8; c++) residues |= Word(sums(r, c) % modulus) << 8 * c;
      residue_result(p, plane, tile, r) = residues;
    }
  }
}
