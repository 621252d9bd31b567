// Operations of a whole warp. Each lane posts its operands, waits for the others, and works out its own result.
#include <emmintrin.h>

#include "emulator.h"

namespace emulator {
namespace {

constexpr int kMmaDepth = 4, kMostRows = 64, kMostCols = 32;

struct Board {
  double values[kLanes];
  double a[kMostRows][kMmaDepth], b[kMmaDepth][kMostCols];
  alignas(16) int16_t a_bytes[16][32], b_bytes[8][32];  // each row of a and each column of b
};

// One warp runs at a time. Its lanes use two boards in turn, since the first to go on posts again while others read.
Board boards[2];
Board &board() { return boards[meetings() % 2]; }
const Board &board_of_last_meeting() { return boards[(meetings() + 1) % 2]; }

unsigned own_lane() { return running.thread % kLanes; }

const double *exchange(unsigned mask, double value, int line) {
  double *values = board().values;
  values[own_lane()] = value;
  meet_warp(mask, line);
  return values;
}

// Returns the place along the inner dimension that this lane's part of b goes to. Faulty tensor cores reverse it.
int place_of_b(int least_architecture) {
  const Hardware &hardware = running.launch.hardware;
  if (hardware.architecture() < least_architecture) fault(kLaunchFailed, "a tensor-core instruction that the card lacks");
  return hardware.faulty_mma ? 3 - own_lane() % 4 : own_lane() % 4;
}

// The register of c with a given index holds the entry in this row and column.
int row_of_c(int index) { return index / 2 * 8 + own_lane() / 4; }
int column_of_c(int index) { return own_lane() % 4 * 2 + index % 2; }

void spread_bytes(int16_t *to, unsigned word) {
  _mm_storel_epi64(reinterpret_cast<__m128i *>(to), _mm_unpacklo_epi8(_mm_cvtsi32_si128(word), _mm_setzero_si128()));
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
  const int group = own_lane() / 4, place = own_lane() % 4;
  Board &posted = board();
  for (int r = 0; r < 2 * m; r++) posted.a[8 * r + group][place] = a[r];
  for (int j = 0; j < n; j++) posted.b[place_of_b(80)][8 * j + group] = b[j];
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

void post_doubles(double a0, double a1, double b, int line) {
  const int group = own_lane() / 4, place = own_lane() % 4;
  Board &posted = board();
  posted.a[group][place] = a0, posted.a[group + 8][place] = a1;
  posted.b[place_of_b(80)][group] = b;
  meet_warp(0xffffffff, line);
}

double add_doubles(double c, int index) {
  const Board &posted = board_of_last_meeting();
  for (int k = 0; k < kMmaDepth; k++) c = fma(posted.a[row_of_c(index)][k], posted.b[k][column_of_c(index)], c);
  return c;
}

void post_bytes(unsigned a0, unsigned a1, unsigned a2, unsigned a3, unsigned b0, unsigned b1, int line) {
  const int group = own_lane() / 4, of_a = 4 * (own_lane() % 4), of_b = 4 * place_of_b(75);
  Board &posted = board();
  spread_bytes(&posted.a_bytes[group][of_a], a0);
  spread_bytes(&posted.a_bytes[group + 8][of_a], a1);
  spread_bytes(&posted.a_bytes[group][of_a + 16], a2);
  spread_bytes(&posted.a_bytes[group + 8][of_a + 16], a3);
  spread_bytes(&posted.b_bytes[group][of_b], b0);
  spread_bytes(&posted.b_bytes[group][of_b + 16], b1);
  meet_warp(0xffffffff, line);
}

unsigned add_bytes(unsigned c, int index) {
  const Board &posted = board_of_last_meeting();
  const int16_t *row = posted.a_bytes[row_of_c(index)], *column = posted.b_bytes[column_of_c(index)];
  int sum = 0;
  for (int k = 0; k < 32; k++) sum += row[k] * column[k];
  if (c + sum > INT32_MAX) fault(kLaunchFailed, "a tensor-core sum that overflows");
  return c + sum;
}

}  // namespace emulator

unsigned __dp4a(unsigned a, unsigned b, unsigned c) {
  for (int shift = 0; shift < 32; shift += 8) c += (a >> shift & 0xff) * (b >> shift & 0xff);
  return c;
}
