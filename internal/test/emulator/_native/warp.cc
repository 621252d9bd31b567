// Operations of a whole warp. Each lane posts its operands, waits for the others, and works out its own result.
#include "emulator.h"

namespace emulator {
namespace {

constexpr int kMmaDepth = 4, kMostRows = 64, kMostCols = 32;

struct Board {
  double values[kLanes];
  double a[kMostRows][kMmaDepth], b[kMmaDepth][kMostCols];
};

// One warp runs at a time. Its lanes use two boards in turn, since the first to go on posts again while others read.
Board &board() {
  static Board boards[2];
  return boards[meetings() % 2];
}

unsigned own_lane() { return running.thread % kLanes; }

const double *exchange(unsigned mask, double value, int line) {
  double *values = board().values;
  values[own_lane()] = value;
  meet_warp(mask, line);
  return values;
}

}  // namespace

// Of the warp's operations only this one orders accesses to memory.
void sync_warp(unsigned mask, int line) {
  static unsigned counted = -1;
  meet_warp(mask, line);
  if (counted == meetings()) return;
  counted = meetings();
  running.clock.warp[running.thread / kLanes] = ++running.clock.now;
}

double shuffle(unsigned mask, double value, int lane, int lane_xor, int line) {
  return exchange(mask, value, line)[((lane < 0 ? own_lane() : lane) ^ lane_xor) % kLanes];
}

bool any(unsigned mask, bool vote, int line) {
  const double *votes = exchange(mask, vote, line);
  for (unsigned lane = 0; lane < kLanes; lane++) {
    if (votes[lane] != 0) return true;
  }
  return false;
}

// The fragments are laid out as kernels/ptx.cuh describes.
void mma(double *c, const double *a, const double *b, int m, int n, int line) {
  const Hardware &hardware = running.launch.hardware;
  if (hardware.major < 8) fault(kLaunchFailed, "a tensor-core instruction that the card lacks");
  const int group = own_lane() / 4, place = own_lane() % 4;
  Board &posted = board();
  for (int r = 0; r < 2 * m; r++) posted.a[8 * r + group][place] = a[r];
  for (int j = 0; j < n; j++) posted.b[hardware.faulty_mma ? 3 - place : place][8 * j + group] = b[j];
  meet_warp(0xffffffff, line);

  using Two = double __attribute__((vector_size(16), aligned(8), may_alias));
  for (int j = 0; j < n; j++) {
    Two right[kMmaDepth];
    for (int k = 0; k < kMmaDepth; k++) right[k] = *reinterpret_cast<const Two *>(&posted.b[k][8 * j + 2 * place]);
    for (int r = 0; r < 2 * m; r++) {
      const double *left = posted.a[8 * r + group];
      Two &sum = *reinterpret_cast<Two *>(c + (r / 2 * n + j) * 4 + r % 2 * 2);
      sum = sum + left[0] * right[0] + left[1] * right[1] + left[2] * right[2] + left[3] * right[3];
    }
  }
}

}  // namespace emulator
