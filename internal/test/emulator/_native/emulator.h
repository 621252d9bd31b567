// What the emulator's parts know of each other: api.cc is the driver, threads.cc runs a launch, warp.cc holds the
// operations of a warp, and memory.cc owns and checks memory.
#pragma once

#include <stdint.h>

#include <string>

#include "device.h"

namespace emulator {

#ifdef CHECKED
constexpr bool kChecked = true;
#else
constexpr bool kChecked = false;
#endif

constexpr unsigned kLanes = 32, kMaxThreads = 1024;

// The values of CUresult that the emulator returns.
enum Result {
  kSuccess = 0,
  kInvalidValue = 1,
  kOutOfMemory = 2,
  kNoDevice = 100,
  kInvalidDevice = 101,
  kInvalidImage = 200,
  kInvalidContext = 201,
  kNotFound = 500,
  kIllegalAddress = 700,
  kLaunchFailed = 719,
};

struct Fault {
  Result result = kSuccess;
  std::string text;
};

// The settings that kernels feel.
struct Hardware {
  int major, minor;
  bool faulty_mma;

  int architecture() const { return 10 * major + minor; }
};

struct Launch {
  const Kernel *kernel;
  Dim grid, block;
  size_t shared_bytes;
  const void *parameter;
  Hardware hardware;
};

// The clock ticks at each event that orders accesses to memory. These are the times of the latest such events.
struct Clock {
  uint64_t now = 1, launch, block, barrier, warp[kMaxThreads / kLanes];
};

// What is running. Launches run one at a time, and so do their blocks and threads.
inline struct Running {
  Launch launch;
  Clock clock;
  unsigned thread;  // within the block
} running;

// threads.cc
Fault run(const Launch &launch);
[[noreturn]] void fault(Result result, const char *what);
// Returns once all lanes of the warp have called it.
void meet_warp(unsigned mask, int line);
// Counts the times that this thread's warp has met.
unsigned meetings();

// memory.cc
void *allocate(size_t bytes);  // null if the address space is used up
void release(void *p, size_t bytes);
void mark_written(void *p, size_t bytes, bool written);
bool all_written(const void *p, size_t bytes);
// Reports whether a kernel has read or written the range after the given time.
bool used_after(const void *p, size_t bytes, uint64_t time);
[[gnu::const]] uintptr_t shared_origin();
void reset_shared();
void reset_copies();

}  // namespace emulator
