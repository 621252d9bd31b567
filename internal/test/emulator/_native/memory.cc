// Device memory, and the checks on it.
//
// Shared and global memory lie in one reserved range of addresses, with gaps between allocations. In the checked build
// each 8-byte word has a shadow, which records the latest write and the reads since. Two accesses race if one is a write
// and no launch or barrier lies between them, so a race is found whatever order the threads happened to run in.
#include <sys/mman.h>

#include <algorithm>
#include <map>
#include <vector>

#include "emulator.h"

// The linker puts these at the two ends of the library, which holds the threads' stacks and the kernels' constants.
extern "C" __attribute__((visibility("hidden"))) char __ehdr_start[], _end[];

namespace emulator {
namespace {

constexpr size_t kWord = 8, kPage = 4096, kGap = 64 << 10;
constexpr size_t kSharedBytes = 4 << 20, kAddressBytes = size_t(64) << 30;

// A stamp is a time and an agent. An agent is a thread, several lanes of one warp, or several warps.
using Stamp = uint64_t;
constexpr unsigned kAgentBits = 11, kSomeLanes = kMaxThreads, kSomeWarps = (1 << kAgentBits) - 1;
// These stamps lie before the start of time.
constexpr Stamp kUnallocated = 0, kUnwritten = 1, kInFlight = 2, kFromHost = 3;

struct Shadow {
  Stamp write, read;
};

void *reserve(size_t bytes) {
  void *p = mmap(nullptr, bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
  return p == MAP_FAILED ? nullptr : p;
}

char *const base = static_cast<char *>(reserve(kAddressBytes));
Shadow *const shadows = kChecked ? static_cast<Shadow *>(reserve(kAddressBytes / kWord * sizeof(Shadow))) : nullptr;

size_t offset_of(const void *p) { return uintptr_t(p) - uintptr_t(base); }
size_t round_up(size_t bytes, size_t unit) { return (bytes + unit - 1) / unit * unit; }

void mark(size_t offset, size_t bytes, Stamp state) {
  if (kChecked) std::fill_n(shadows + offset / kWord, round_up(bytes, kWord) / kWord, Shadow{state, 0});
}

uint64_t time_of(Stamp stamp) { return stamp >> kAgentBits; }
Stamp stamp_now(unsigned agent) { return running.clock.now << kAgentBits | agent; }

bool from_own_warp(Stamp stamp) {
  const unsigned agent = stamp & kSomeWarps;
  return (agent < kSomeLanes ? agent / kLanes : agent - kSomeLanes) == running.thread / kLanes;
}

// Reports whether an access is ordered before what the running thread does now. Each block has its own shared memory.
[[gnu::always_inline]] inline bool ordered(Stamp stamp, bool shared) {
  const Clock &clock = running.clock;
  const uint64_t time = time_of(stamp);
  if (time < clock.barrier) return shared || time < clock.launch || time >= clock.block;
  if ((stamp & kSomeWarps) == running.thread) return true;
  return from_own_warp(stamp) && time < clock.warp[running.thread / kLanes];
}

[[gnu::always_inline]] inline void check_word(size_t offset, bool write) {
  Shadow &word = shadows[offset / kWord];
  const bool shared = offset < kSharedBytes;
  if (word.write < kFromHost) {
    if (word.write == kUnallocated) fault(kIllegalAddress, write ? "a write out of bounds" : "a read out of bounds");
    if (word.write == kInFlight) fault(kLaunchFailed, "a race with an asynchronous copy");
    if (!write) fault(kLaunchFailed, "a read of unwritten memory");
  }
  if (!ordered(word.write, shared)) {
    fault(kLaunchFailed, write ? "a race: write after write" : "a race: read after write");
  }
  const bool reads_ordered = ordered(word.read, shared);
  if (write) {
    if (!reads_ordered) fault(kLaunchFailed, "a race: write after read");
    word.write = stamp_now(running.thread);
  } else if (shared && time_of(word.write) < running.clock.block) {
    fault(kLaunchFailed, "a read of unwritten memory");
  } else if (reads_ordered) {
    word.read = stamp_now(running.thread);
  } else if (time_of(word.read) >= running.clock.block) {  // another block's read stays: nothing orders it
    word.read = stamp_now(from_own_warp(word.read) ? kSomeLanes + running.thread / kLanes : kSomeWarps);
  }
}

[[gnu::always_inline]] inline void check(const void *p, size_t bytes, bool write) {
  if (!kChecked || (p >= __ehdr_start && p < _end)) return;
  const size_t offset = offset_of(p);
  if (offset >= kAddressBytes - bytes) {
    // The library's constructors are instrumented too, and run before any launch.
    if (running.launch.kernel) fault(kIllegalAddress, "an access out of bounds, through a wild pointer,");
    return;
  }
  for (size_t at = 0; at < bytes; at += kWord) check_word(offset + at, write);
}

// Allocations in global memory, by offset. The search for room moves on, so that freed memory stays unused for long.
std::map<size_t, size_t> allocations;
size_t search_from = kSharedBytes + kGap;

struct SharedArray {
  int declaration;
  size_t offset, bytes;
};
std::vector<SharedArray> shared_arrays;  // the first is the dynamic one

void *add_shared(int declaration, size_t bytes) {
  const size_t offset =
      round_up(shared_arrays.empty() ? 0 : shared_arrays.back().offset + shared_arrays.back().bytes, kPage) + kGap;
  shared_arrays.push_back({declaration, offset, bytes});
  mark(offset, bytes, kUnwritten);
  return base + offset;
}

// A thread's unfinished copies: their words in order, and where each closed group ends.
struct Copies {
  std::vector<size_t> words, group_ends;
} copies[kMaxThreads];

}  // namespace

void *allocate(size_t bytes) {
  if (!base || (kChecked && !shadows)) return nullptr;
  const size_t span = round_up(bytes, kPage) + kGap;
  for (size_t at : {search_from, kSharedBytes + kGap}) {
    for (auto next = allocations.lower_bound(at); next != allocations.end() && next->first < at + span; ++next) {
      at = next->first + next->second;
    }
    if (at + span > kAddressBytes) continue;
    allocations[at] = span;
    search_from = at + span;
    mark(at, bytes, kUnwritten);
    return base + at;
  }
  return nullptr;
}

void release(void *p, size_t bytes) {
  allocations.erase(offset_of(p));
  // The pages read as 0 afterwards, which in the shadow means unallocated.
  madvise(p, round_up(bytes, kPage), MADV_DONTNEED);
  if (kChecked) madvise(shadows + offset_of(p) / kWord, round_up(bytes, kPage) / kWord * sizeof(Shadow), MADV_DONTNEED);
}

void mark_written(void *p, size_t bytes, bool written) { mark(offset_of(p), bytes, written ? kFromHost : kUnwritten); }

bool all_written(const void *p, size_t bytes) {
  for (size_t at = 0; kChecked && at < bytes; at += kWord) {
    if (shadows[(offset_of(p) + at) / kWord].write < kFromHost) return false;
  }
  return true;
}

bool used_after(const void *p, size_t bytes, uint64_t time) {
  for (size_t at = 0; kChecked && at < bytes; at += kWord) {
    const Shadow &word = shadows[(offset_of(p) + at) / kWord];
    if (time_of(word.write) > time || time_of(word.read) > time) return true;
  }
  return false;
}

uintptr_t shared_origin() { return uintptr_t(base); }

void reset_shared() {
  for (const SharedArray &array : shared_arrays) mark(array.offset, array.bytes, kUnallocated);
  shared_arrays.clear();
  add_shared(-1, running.launch.shared_bytes);
}

double *dynamic_shared() { return reinterpret_cast<double *>(base + kGap); }

void *static_shared(int declaration, size_t bytes) {
  for (const SharedArray &array : shared_arrays) {
    if (array.declaration == declaration) return base + array.offset;
  }
  return add_shared(declaration, bytes);
}

void reset_copies() {
  if (kChecked) copies[running.thread].words.clear(), copies[running.thread].group_ends.clear();
}

// The data moves at once, but nobody may touch it until the thread has waited for the copy.
void copy_async(double *to, const double *from, int width, bool valid) {
  if ((uintptr_t(to) | uintptr_t(from)) & (width * kWord - 1)) fault(kLaunchFailed, "a misaligned asynchronous copy");
  for (int i = 0; i < width; i++) {
    if (valid) check(from + i, kWord, false);
    check(to + i, kWord, true);
    to[i] = valid ? from[i] : 0;
    if (!kChecked) continue;
    shadows[offset_of(to + i) / kWord].write = kInFlight;
    copies[running.thread].words.push_back(offset_of(to + i) / kWord);
  }
}

void commit_copies() {
  if (kChecked) copies[running.thread].group_ends.push_back(copies[running.thread].words.size());
}

void await_copies(int pending) {
  auto &[words, group_ends] = copies[running.thread];
  if (group_ends.size() <= size_t(pending)) return;
  const size_t done = group_ends.end()[-pending - 1];
  for (size_t i = 0; i < done; i++) shadows[words[i]].write = stamp_now(running.thread);
  words.erase(words.begin(), words.begin() + done);
  group_ends.erase(group_ends.begin(), group_ends.end() - pending);
  for (size_t &end : group_ends) end -= done;
}

// The calls that -fsanitize=thread puts into the kernels.
extern "C" {
#define ACCESS(bytes)                                          \
  void __tsan_read##bytes(void *p) { check(p, bytes, false); } \
  void __tsan_write##bytes(void *p) { check(p, bytes, true); }
ACCESS(1) ACCESS(2) ACCESS(4) ACCESS(8) ACCESS(16)
void __tsan_read_range(void *p, size_t bytes) { check(p, bytes, false); }
void __tsan_write_range(void *p, size_t bytes) { check(p, bytes, true); }
void __tsan_init() {}
}

}  // namespace emulator
