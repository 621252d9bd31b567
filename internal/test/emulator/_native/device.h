// The part of CUDA C++ that lento's kernels use, for a host compiler. It stands in for kernels/ptx.cuh.
#pragma once

#include <math.h>
#include <stddef.h>
#include <string.h>

#include <type_traits>

namespace emulator {

struct Dim {
  unsigned x, y, z;
};

// None of these changes during a thread's life, which lets the compiler keep them in registers.
[[gnu::const]] unsigned thread_index(unsigned Dim::*axis);
[[gnu::const]] unsigned block_index(unsigned Dim::*axis);
[[gnu::const]] unsigned block_size(unsigned Dim::*axis);
[[gnu::const]] unsigned grid_size(unsigned Dim::*axis);
[[gnu::const]] double *dynamic_shared();
[[gnu::const]] void *static_shared(int declaration, size_t bytes);

template <auto kGet> [[gnu::always_inline]] inline Dim axes() { return {kGet(&Dim::x), kGet(&Dim::y), kGet(&Dim::z)}; }

// Threads that wait together must have come from the same line.
void sync_block(int line);
void sync_warp(unsigned mask, int line);
double shuffle(unsigned mask, double value, int lane, int lane_xor, int line);
bool any(unsigned mask, bool vote, int line);
void mma(double *c, const double *a, const double *b, int m, int n, int line);

// One mma instruction is two steps. All lanes post their registers of a and b, with zeros for those that a smaller shape
// lacks. Then each adds the products that belong to its register of c with the given index.
void post_doubles(double a0, double a1, double b, int line);
double add_doubles(double c, int index);
void post_bytes(unsigned a0, unsigned a1, unsigned a2, unsigned a3, unsigned b0, unsigned b1, int line);
unsigned add_bytes(unsigned c, int index);

void copy_async(double *to, const double *from, int width, bool valid);
void commit_copies();
void await_copies(int pending);

struct Kernel {
  const char *name;
  unsigned max_threads;
  size_t parameter_bytes;
  void (*run)(const void *parameter);
  int architecture = 0;  // that of the PTX that it was made from, such as 80; 0 serves every card
};

bool enrol(const Kernel &kernel);

template <class Parameter> Parameter parameter_of(void (*)(Parameter));

template <auto kFunction> bool enrol(const char *name, unsigned max_threads) {
  using Parameter = decltype(parameter_of(kFunction));
  static_assert(sizeof(Parameter) % 8 == 0, "a kernel's parameter is a struct of 8-byte words");
  const auto run = [](const void *parameter) { kFunction(*static_cast<const Parameter *>(parameter)); };
  return enrol({name, max_threads, sizeof(Parameter), run});
}

}  // namespace emulator

#define DEVICE inline __attribute__((always_inline))
#define KERNEL(name, threads, resident, parameter)                                \
  static inline __attribute__((always_inline)) void name(parameter);              \
  static const bool name##_enrolled = emulator::enrol<name>(#name, threads);      \
  static inline void name(parameter)
#define SHARED(type, name) \
  auto &name = *static_cast<std::add_pointer_t<type>>(emulator::static_shared(__COUNTER__, sizeof(type)))

#define threadIdx emulator::axes<emulator::thread_index>()
#define blockIdx emulator::axes<emulator::block_index>()
#define blockDim emulator::axes<emulator::block_size>()
#define gridDim emulator::axes<emulator::grid_size>()

#define __syncthreads() emulator::sync_block(__LINE__)
#define __syncwarp() emulator::sync_warp(0xffffffff, __LINE__)
#define __shfl_sync(mask, value, lane) emulator::shuffle(mask, value, lane, 0, __LINE__)
#define __shfl_xor_sync(mask, value, distance) emulator::shuffle(mask, value, -1, distance, __LINE__)
#define __any_sync(mask, vote) emulator::any(mask, vote, __LINE__)

using emulator::commit_copies;
using emulator::dynamic_shared;

DEVICE double rsqrt(double x) { return 1 / sqrt(x); }
DEVICE float __uint_as_float(unsigned bits) { return __builtin_bit_cast(float, bits); }
DEVICE unsigned __float_as_uint(float x) { return __builtin_bit_cast(unsigned, x); }
DEVICE double __longlong_as_double(long long bits) { return __builtin_bit_cast(double, bits); }
DEVICE int __clzll(long long x) { return x ? __builtin_clzll(x) : 64; }
DEVICE unsigned __umulhi(unsigned a, unsigned b) { return static_cast<unsigned long long>(a) * b >> 32; }

// Adds the dot product of the bytes of a and b to c.
[[gnu::const]] unsigned __dp4a(unsigned a, unsigned b, unsigned c);

template <int WIDTH> DEVICE void copy_async(double *to, const double *from, bool valid) {
  emulator::copy_async(to, from, WIDTH, valid);
}

template <int PENDING> DEVICE void await_copies() { emulator::await_copies(PENDING); }

template <int M, int N>
DEVICE void warp_mma(double (&c)[M][N][4], const double (&a)[M][2], const double (&b)[N], int line = __builtin_LINE()) {
  static_assert(M <= 4 && N <= 4, "the emulator's buffers for fragments are too small");
  emulator::mma(&c[0][0][0], &a[0][0], b, M, N, line);
}

DEVICE void warp_mma_bytes(unsigned (&c)[4], const unsigned (&a)[4], const unsigned (&b)[2], int line = __builtin_LINE()) {
  emulator::post_bytes(a[0], a[1], a[2], a[3], b[0], b[1], line);
#pragma GCC unroll 4
  for (int i = 0; i < 4; i++) c[i] = emulator::add_bytes(c[i], i);
}
