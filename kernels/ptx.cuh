// Everything that nvcc understands and a host compiler does not: all inline PTX, and the declarations of kernels and of
// shared memory. The emulator has a header that defines the same names.
#pragma once

#define DEVICE __device__ __forceinline__

// A block has at most `threads` threads, and its registers leave room for `resident` blocks on a multiprocessor.
#define KERNEL(name, threads, resident, parameter) \
  extern "C" __global__ void __launch_bounds__(threads, resident) name(parameter)

template <class T> using Same = T;
#define SHARED(type, name) __shared__ Same<type> name

// The shared memory whose size the launch gives.
DEVICE double *dynamic_shared() {
  extern __shared__ __align__(16) double memory[];
  return memory;
}

// Starts to copy WIDTH (1 or 2) entries from global to shared memory. Both addresses are multiples of that many entries.
// Unless `valid`, nothing is read and the entries become 0.
template <int WIDTH> DEVICE void copy_async(double *to, const double *from, bool valid) {
#if __CUDA_ARCH__ >= 800
  const unsigned address = static_cast<unsigned>(__cvta_generic_to_shared(to)), bytes = valid ? 8 * WIDTH : 0;
  if constexpr (WIDTH == 2) {
    asm volatile("cp.async.cg.shared.global [%0], [%1], 16, %2;" ::"r"(address), "l"(from), "r"(bytes) : "memory");
  } else {
    asm volatile("cp.async.ca.shared.global [%0], [%1], 8, %2;" ::"r"(address), "l"(from), "r"(bytes) : "memory");
  }
#else
  for (int i = 0; i < WIDTH; i++) to[i] = valid ? from[i] : 0;
#endif
}

// Closes a group of this thread's copies.
DEVICE void commit_copies() {
#if __CUDA_ARCH__ >= 800
  asm volatile("cp.async.commit_group;" ::: "memory");
#endif
}

// Waits for all but the PENDING latest groups of this thread's copies.
template <int PENDING> DEVICE void await_copies() {
#if __CUDA_ARCH__ >= 800
  asm volatile("cp.async.wait_group %0;" ::"n"(PENDING) : "memory");
#endif
}

// Adds the product of a 16M x 4 and a 4 x 8N matrix to c, on the tensor cores. The whole warp takes part. The lane
// 4g + t holds
//
//   a[i][h]        row 16i + 8h + g, column t
//   b[j]           row t, column 8j + g
//   c[i][j][2h+e]  row 16i + 8h + g, column 8j + 2t + e
template <int M, int N> DEVICE void warp_mma(double (&c)[M][N][4], const double (&a)[M][2], const double (&b)[N]) {
#pragma unroll
  for (int i = 0; i < M; i++) {
#pragma unroll
    for (int j = 0; j < N; j++) {
#if __CUDA_ARCH__ >= 900
      asm volatile("mma.sync.aligned.m16n8k4.row.col.f64.f64.f64.f64 {%0, %1, %2, %3}, {%4, %5}, {%6}, "
                   "{%0, %1, %2, %3};"
                   : "+d"(c[i][j][0]), "+d"(c[i][j][1]), "+d"(c[i][j][2]), "+d"(c[i][j][3])
                   : "d"(a[i][0]), "d"(a[i][1]), "d"(b[j]));
#elif __CUDA_ARCH__ >= 800
#pragma unroll
      for (int h = 0; h < 2; h++) {
        asm volatile("mma.sync.aligned.m8n8k4.row.col.f64.f64.f64.f64 {%0, %1}, {%2}, {%3}, {%0, %1};"
                     : "+d"(c[i][j][2 * h]), "+d"(c[i][j][2 * h + 1])
                     : "d"(a[i][h]), "d"(b[j]));
      }
#else
      __trap();  // the host launches the plain kernels on these cards
#endif
    }
  }
}

// Adds the product of a 16 x 32 and a 32 x 8 matrix of unsigned bytes to c, on the tensor cores. The whole warp takes
// part. The lane 4g + t holds
//
//   a[2s+h]  row 8h + g, the four columns from 16s + 4t
//   b[s]     the four rows from 16s + 4t, column g
//   c[2h+e]  row 8h + g, column 2t + e
DEVICE void warp_mma_bytes(unsigned (&c)[4], const unsigned (&a)[4], const unsigned (&b)[2]) {
#if __CUDA_ARCH__ >= 800
  asm volatile("mma.sync.aligned.m16n8k32.row.col.s32.u8.u8.s32 {%0, %1, %2, %3}, {%4, %5, %6, %7}, {%8, %9}, "
               "{%0, %1, %2, %3};"
               : "+r"(c[0]), "+r"(c[1]), "+r"(c[2]), "+r"(c[3])
               : "r"(a[0]), "r"(a[1]), "r"(a[2]), "r"(a[3]), "r"(b[0]), "r"(b[1]));
#elif __CUDA_ARCH__ >= 750
#pragma unroll
  for (int s = 0; s < 2; s++) {
#pragma unroll
    for (int h = 0; h < 2; h++) {
      asm volatile("mma.sync.aligned.m8n8k16.row.col.s32.u8.u8.s32 {%0, %1}, {%2}, {%3}, {%0, %1};"
                   : "+r"(c[2 * h]), "+r"(c[2 * h + 1])
                   : "r"(a[2 * s + h]), "r"(b[s]));
    }
  }
#else
  __trap();  // the host multiplies in float64 on these cards
#endif
}
