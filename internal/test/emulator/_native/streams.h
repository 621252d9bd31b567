// The order between the host, the default stream and one more stream that only copies to the device.
//
// Work on the default stream is done as soon as it is queued, and the other stream's copies as late as the program allows.
// So a kernel that does not wait for a copy finds unwritten memory. The times of the kernels' accesses show a copy that
// does not wait for a kernel.
#pragma once

#include <deque>

#include "emulator.h"

namespace emulator {

// A point in the work of both streams. An event is one.
struct Progress {
  uint64_t kernels = 0;                 // the clock's time
  size_t copies = 0, side_copies = 0;   // on the default stream and on the other
};

class Streams {
 public:
  // Returns the point that an event on one of the streams stands for.
  Progress queued(bool side) const {
    if (side) return {0, 0, side_copies.queued()};
    return {running.clock.now, copies.queued(), side_copies_made};
  }

  // These return what went wrong, or null.
  const char *copy(void *to, const char *from, size_t bytes, bool side) {
    if (side && used_after(to, bytes, kernels_done)) return "a race: a copy overwrites memory that a kernel may be using";
    (side ? side_copies : copies).pending.push_back({to, from, bytes, kChecked ? std::string(from, bytes) : ""});
    mark_written(side ? to : memcpy(to, from, bytes), bytes, !side);
    return nullptr;
  }

  const char *host_waits(Progress point) {
    default_stream_waits(point);
    kernels_done = std::max(kernels_done, point.kernels);
    const bool intact = copies.finish(point.copies) & side_copies.finish(point.side_copies);
    return intact ? nullptr : "a race: the host changed the source of an asynchronous copy";
  }

  void default_stream_waits(Progress point) {
    for (; side_copies_made < point.side_copies; side_copies_made++) {
      const Copy &copy = side_copies.pending[side_copies_made - side_copies.finished];
      mark_written(memcpy(copy.to, copy.from, copy.bytes), copy.bytes, true);
    }
  }

 private:
  struct Copy {
    void *to;
    const char *from;
    size_t bytes;
    std::string source;  // what it held when the copy was queued
  };

  struct Queue {
    std::deque<Copy> pending;  // those that the host has not waited for
    size_t finished = 0;

    size_t queued() const { return finished + pending.size(); }

    // Reports whether the sources of the first so many copies are unchanged.
    bool finish(size_t count) {
      bool intact = true;
      for (; finished < count; finished++, pending.pop_front()) {
        intact &= memcmp(pending[0].from, pending[0].source.data(), pending[0].source.size()) == 0;
      }
      return intact;
    }
  };

  Queue copies, side_copies;
  size_t side_copies_made = 0;
  uint64_t kernels_done = 0;  // as far as the host knows
};

}  // namespace emulator
