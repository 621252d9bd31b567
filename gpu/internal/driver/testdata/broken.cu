// One sound kernel, and a way to break it for each fault that the emulator must catch.
#include "common.cuh"

// In the order of the list in emulator_test.go.
enum Flaw : Int {
  kNone,
  kReadPastEnd,
  kWriteBeforeStart,
  kNullPointer,
  kSharedOverrun,
  kDynamicOverrun,
  kUnwrittenGlobal,
  kUnwrittenShared,
  kNoBarrierAfterWrite,
  kNoBarrierAfterRead,
  kNoWarpBarrier,
  kBlocksShareOutput,
  kReadsOtherBlock,
  kCopyNotAwaited,
  kCopyMisaligned,
  kDivergentShuffle,
  kDivergentBarrier,
};

constexpr int kThreads = 64;

struct Reverse {
  const double *in;
  double *out;
  Flaw flaw;
};

// Each block reverses its part of the input, by a roundabout way that has a place for every flaw.
KERNEL(reverse, kThreads, 1, const Reverse p) {
  SHARED(double[kThreads], relay);
  SHARED(double[kThreads], spare);
  double *copied = dynamic_shared();
  const int t = threadIdx.x, start = blockIdx.x * kThreads;
  const auto flawed = [&](Flaw flaw) { return p.flaw == flaw; };
  const double *in = flawed(kNullPointer) ? nullptr : flawed(kUnwrittenGlobal) ? p.out : p.in;

  copied[t] = relay[t] = 0;
  if (flawed(kUnwrittenShared)) relay[t] = spare[t];
  __syncthreads();
  if (t % 2 == 0) {
    copy_async<2>(copied + t + kThreads * flawed(kDynamicOverrun),
                  in + start + t + 2 * flawed(kReadPastEnd) + flawed(kCopyMisaligned), true);
  }
  commit_copies();
  if (flawed(kCopyNotAwaited)) {
    await_copies<1>();
  } else {
    await_copies<0>();
  }
  if (!flawed(kNoWarpBarrier)) __syncwarp();
  double value = copied[t];

  relay[t + flawed(kSharedOverrun)] = value;
  if (!flawed(kNoBarrierAfterWrite)) __syncthreads();
  value = relay[t ^ kWarp];
  if (flawed(kDivergentBarrier) && t < kWarp) {
    __syncthreads();
  } else if (!flawed(kNoBarrierAfterRead)) {
    __syncthreads();
  }
  relay[t] = 0;

  if (!(flawed(kDivergentShuffle) && t == 5)) value = __shfl_xor_sync(kAllLanes, value, kWarp - 1);
  p.out[(flawed(kBlocksShareOutput) ? 0 : start) + t - flawed(kWriteBeforeStart)] = value;
  if (flawed(kReadsOtherBlock)) relay[t] = in[t], const_cast<double *>(in)[start + t] = value;
}
