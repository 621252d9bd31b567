// Runs a launch. Each thread of a block is a fiber, which runs until it must wait for others. Blocks, warps and lanes
// take their turns in a shuffled order, so that no kernel comes to rely on one.
#include <algorithm>
#include <numeric>
#include <random>
#include <vector>

#include "emulator.h"

// Saves the running fiber's stack pointer in *from, and resumes the fiber whose stack pointer is `to`.
extern "C" void switch_fiber(void **from, void *to);
asm(R"(
  .pushsection .text
  .type switch_fiber, @function
switch_fiber:
  .irp r, rbx, rbp, r12, r13, r14, r15
  push %\r
  .endr
  mov %rsp, (%rdi)
  mov %rsi, %rsp
  .irp r, r15, r14, r13, r12, rbp, rbx
  pop %\r
  .endr
  ret
  .popsection
)");

namespace emulator {
namespace {

constexpr int kSavedRegisters = 6;
constexpr size_t kStackBytes = 32 * 1024 + 3 * 64;  // the odd lines spread the stacks over the cache's sets

enum class Wait { kNothing, kWarp, kBlock, kExit };

struct Fiber {
  void *stack_pointer;
  Fiber *next;  // the lane that runs after this one, or the scheduler
  Dim index;
  Wait wait;
  int line;
};

alignas(64) char stacks[kMaxThreads][kStackBytes];
Fiber fibers[kMaxThreads + 1];
Fiber *const scheduler = &fibers[kMaxThreads];
unsigned warp_meetings;
Dim block;
Fault failure;
std::minstd_rand dice;

void resume(Fiber *from, Fiber *to) {
  running.thread = to - fibers;
  switch_fiber(&from->stack_pointer, to->stack_pointer);
}

void suspend(Wait wait, int line) {
  Fiber *self = &fibers[running.thread];
  self->wait = wait, self->line = line;
  resume(self, self->next);
}

void start_thread() {
  reset_copies();
  running.launch.kernel->run(running.launch.parameter);
  suspend(Wait::kExit, 0);
}

void record(Result result, const std::string &what) {
  failure = {result, what + " in block (" + std::to_string(block.x) + "," + std::to_string(block.y) + "," +
                         std::to_string(block.z) + ") of " + running.launch.kernel->name};
}

std::vector<unsigned> shuffled(size_t count) {
  std::vector<unsigned> order(count);
  std::iota(order.begin(), order.end(), 0);
  std::shuffle(order.begin(), order.end(), dice);
  return order;
}

// Runs a warp until each lane has exited or reached a barrier of the block.
void run_warp(Fiber *warp, unsigned size, const std::vector<unsigned> &lane_order) {
  Fiber *first = scheduler;
  for (unsigned lane : lane_order) {
    if (lane < size && warp[lane].wait != Wait::kExit) warp[lane].next = first, first = &warp[lane];
  }
  while (first != scheduler) {
    resume(scheduler, first);
    if (failure.result) return;
    unsigned waiting = 0, together = 0;
    for (unsigned lane = 0; lane < size; lane++) {
      waiting += warp[lane].wait == Wait::kWarp;
      together += warp[lane].wait == Wait::kWarp && warp[lane].line == warp[0].line;
    }
    if (waiting == 0) return;
    if (together != kLanes) return record(kLaunchFailed, "a warp operation that not all 32 lanes reach");
    warp_meetings++;
  }
}

void run_block(unsigned threads, const std::vector<unsigned> &lane_order, std::vector<unsigned> &warp_order) {
  Clock &clock = running.clock;
  clock.block = clock.now + 1;
  for (unsigned t = 0; t < threads; t++) {
    // A new fiber looks as if it had been suspended just before a call of start_thread.
    void **top = reinterpret_cast<void **>(stacks[t] + kStackBytes);
    top[-1] = nullptr;
    top[-2] = reinterpret_cast<void *>(start_thread);
    fibers[t].stack_pointer = top - 2 - kSavedRegisters;
    fibers[t].wait = Wait::kNothing;
  }
  for (int line = -1; line != 0;) {
    clock.barrier = ++clock.now;
    std::shuffle(warp_order.begin(), warp_order.end(), dice);
    for (unsigned w : warp_order) {
      run_warp(fibers + w * kLanes, std::min(kLanes, threads - w * kLanes), lane_order);
      if (failure.result) return;
    }
    line = 0;
    for (unsigned t = 0; t < threads; t++) {
      if (fibers[t].wait != Wait::kBlock) continue;
      if (line != 0 && line != fibers[t].line) return record(kLaunchFailed, "threads that wait at different barriers");
      line = fibers[t].line;
    }
  }
}

Dim unflatten(uint64_t index, Dim size) {
  return {unsigned(index % size.x), unsigned(index / size.x % size.y), unsigned(index / size.x / size.y)};
}

}  // namespace

Fault run(const Launch &launch) {
  running.launch = launch;
  running.clock.launch = ++running.clock.now;
  failure = {};
  reset_shared();
  const unsigned threads = launch.block.x * launch.block.y * launch.block.z;
  for (unsigned t = 0; t < threads; t++) fibers[t].index = unflatten(t, launch.block);
  std::vector<unsigned> lane_order = shuffled(kLanes), warp_order = shuffled((threads + kLanes - 1) / kLanes);
  for (unsigned index : shuffled(size_t(launch.grid.x) * launch.grid.y * launch.grid.z)) {
    block = unflatten(index, launch.grid);
    run_block(threads, lane_order, warp_order);
    if (failure.result) break;
  }
  return failure;
}

void fault(Result result, const char *what) {
  record(result, std::string(what) + " by thread " + std::to_string(running.thread));
  resume(&fibers[running.thread], scheduler);
  __builtin_unreachable();
}

void meet_warp(unsigned mask, int line) {
  if (mask != 0xffffffff) fault(kLaunchFailed, "a partial warp mask, which is not emulated,");
  suspend(Wait::kWarp, line);
}

unsigned meetings() { return warp_meetings; }

void sync_block(int line) { suspend(Wait::kBlock, line); }

unsigned thread_index(unsigned Dim::*axis) { return fibers[running.thread].index.*axis; }
unsigned block_index(unsigned Dim::*axis) { return block.*axis; }
unsigned block_size(unsigned Dim::*axis) { return running.launch.block.*axis; }
unsigned grid_size(unsigned Dim::*axis) { return running.launch.grid.*axis; }

}  // namespace emulator
