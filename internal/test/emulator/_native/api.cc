// The driver's entry points. They are as strict as the real ones about contexts, sizes and handles, and a kernel's
// fault surfaces as it does on a card: at the next call that waits, and at every call after that.
#include <list>
#include <map>
#include <mutex>
#include <random>
#include <utility>

#include "settings.h"
#include "streams.h"

namespace emulator {
namespace {

constexpr size_t kDefaultShared = 48 << 10, kMaxParameterBytes = 4096;
constexpr int kClockKilohertz = 2000000;
constexpr uint32_t kFatbinMagic = 0xba55ed50;

struct Function {
  Kernel kernel;
  size_t shared_allowed = kDefaultShared;
};

// Ranges maps the start of each allocation to its size.
struct Ranges : std::map<uintptr_t, size_t> {
  bool hold(const void *p, size_t bytes) const {
    auto after = upper_bound(uintptr_t(p));
    return after != begin() && uintptr_t(p) + bytes <= std::prev(after)->first + std::prev(after)->second;
  }
};

struct Context {
  int holders = 0, modules = 0;
  Ranges device, pinned;
  size_t used = 0;
  std::map<std::string, Function> functions;
  Streams streams;
  bool has_side_stream = false;
  std::list<Progress> events;
  Fault fault;
  bool fault_surfaced = false;
  bool idle = false;  // it has stopped computing: see Settings::idle

  void notice(const char *race) {
    if (race && !fault.result) fault = {kLaunchFailed, race};
  }
  bool is_stream(const void *stream) const { return !stream || (stream == &streams && has_side_stream); }
};

// Each name has a kernel for each architecture.
std::map<std::string, std::map<int, Kernel>> &kernels() {
  static std::map<std::string, std::map<int, Kernel>> all;
  return all;
}

std::mutex lock;
Settings settings;
std::map<int, Context> contexts;
thread_local Context *current;
std::string fault_text;

struct Report {
  long long calls = 0, launches = 0, uploaded = 0, leaked = 0;
  const char *failed = "";
} report;

void write_report() {
  FILE *file = settings.report.empty() ? nullptr : fopen(settings.report.c_str(), "w");
  if (!file) return;
  int open = 0;
  for (const auto &[device, context] : contexts) open += context.holders;
  fprintf(file, "{\"calls\": %lld, \"launches\": %lld, \"uploaded\": %lld, \"contexts\": %d, \"leaked\": %lld, "
                "\"failed\": \"%s\"}\n",
          report.calls, report.launches, report.uploaded, open, report.leaked, report.failed);
  fclose(file);
}

enum Kind {
  kFree,      // needs no context
  kQueues,    // needs one
  kWaits,     // also waits for the default stream
  kReleases,  // needs one, and takes effect even if it reports a failure
  kLeaves,    // needs none, and takes effect even so
};

void wait_for(Context &context, Progress point) {
  context.notice(context.streams.host_waits(point));
  context.fault_surfaced = context.fault.result != kSuccess;
}

// Does what all calls have in common, around the body of one.
template <class Body> Result call(const char *name, Kind kind, Body body) {
  const std::lock_guard<std::mutex> guard(lock);
  Result failure = kSuccess;
  if (++report.calls == settings.fail_at) report.failed = name, failure = settings.fail_with;
  if (kind != kFree && kind != kLeaves) {
    if (!current || !current->holders) return kInvalidContext;
    if (kind != kQueues) wait_for(*current, current->streams.queued(false));
    if (current->fault_surfaced) failure = current->fault.result, fault_text = current->fault.text;
  }
  const Result result = !failure || kind >= kReleases ? body() : failure;
  if (failure || kind == kLeaves) write_report();
  return failure ? failure : result;
}

template <class T, class Value> Result answer(T *out, Value value) {
  *out = value;
  return kSuccess;
}

bool exists(int device) { return device >= 0 && device < settings.devices; }

// What an idle card gives back lies between 1 and 2, so that a job can go on to its end.
void invent(double *values, size_t count) {
  static std::minstd_rand dice;
  for (size_t i = 0; i < count; i++) values[i] = 1 + double(dice()) / dice.max();
}

void close_context(Context &context) {
  report.leaked += context.device.size() + context.pinned.size() + context.modules;
  report.leaked += context.events.size() + context.has_side_stream;
  for (const auto &[address, bytes] : context.device) release(reinterpret_cast<void *>(address), bytes);
  for (const auto &[address, bytes] : context.pinned) free(reinterpret_cast<void *>(address));
  context = {};
}

}  // namespace

bool enrol(const Kernel &kernel) { return kernels()[kernel.name].emplace(kernel.architecture, kernel).second; }

#pragma GCC visibility push(default)
extern "C" {

// The count of calls starts again with a new report or a new failure to inject, so one process can run many trials.
int cuInit(unsigned) {
  {
    const std::lock_guard<std::mutex> guard(lock);
    const Settings now;
    if (now.fail_at != settings.fail_at || now.report != settings.report) report = {};
    settings = now;
    fault_text.clear();
  }
  return call(__func__, kFree, [] { return settings.devices > 0 ? kSuccess : kNoDevice; });
}

int cuGetErrorString(int result, const char **text) {
  static const std::map<int, const char *> texts = {
      {kInvalidValue, "invalid argument"},      {kOutOfMemory, "out of memory"},
      {kNoDevice, "no device"},                 {kInvalidDevice, "invalid device"},
      {kInvalidImage, "invalid kernel image"},  {kInvalidContext, "invalid context"},
      {kNotFound, "named symbol not found"},    {kIllegalAddress, "illegal memory access"},
      {kLaunchFailed, "unspecified launch failure"},
  };
  const std::lock_guard<std::mutex> guard(lock);
  if (result >= kIllegalAddress && !fault_text.empty()) return answer(text, fault_text.c_str());
  *text = texts.count(result) ? texts.at(result) : nullptr;
  return *text ? kSuccess : kInvalidValue;
}

int cuDriverGetVersion(int *version) {
  return call(__func__, kFree, [&] { return answer(version, settings.driver_version); });
}

int cuDeviceGetCount(int *count) {
  return call(__func__, kFree, [&] { return answer(count, settings.devices); });
}

int cuDeviceGet(int *device, int index) {
  return call(__func__, kFree, [&] { return exists(index) ? answer(device, index) : kInvalidDevice; });
}

int cuDeviceGetName(char *name, int size, int) {
  return call(__func__, kFree, [&] {
    snprintf(name, size, "lento emulator (%s)", settings.idle ? "idle" : kChecked ? "checked" : "unchecked");
    return kSuccess;
  });
}

int cuDeviceTotalMem_v2(size_t *bytes, int) {
  return call(__func__, kFree, [&] { return answer(bytes, settings.memory); });
}

int cuDeviceGetAttribute(int *value, int attribute, int) {
  return call(__func__, kFree, [&] {
    const std::map<int, int> values = {{13, kClockKilohertz},        {16, settings.multiprocessors},
                                       {75, settings.hardware.major}, {76, settings.hardware.minor},
                                       {87, settings.float64_ratio()}};
    return values.count(attribute) ? answer(value, values.at(attribute)) : kInvalidValue;
  });
}

int cuDevicePrimaryCtxRetain(Context **context, int device) {
  return call(__func__, kFree, [&] {
    if (!exists(device)) return kInvalidDevice;
    contexts[device].holders++;
    write_report();
    return answer(context, &contexts[device]);
  });
}

int cuDevicePrimaryCtxRelease_v2(int device) {
  return call(__func__, kLeaves, [&] {
    Context &context = contexts[device];
    if (!context.holders) return kInvalidContext;
    if (--context.holders == 0) close_context(context);
    return kSuccess;
  });
}

int cuCtxSetCurrent(Context *context) {
  return call(__func__, kFree, [&] { return answer(&current, context); });
}

int cuCtxSynchronize() {
  return call(__func__, kWaits, [] { return kSuccess; });
}

int cuModuleLoadData(void **module, const uint32_t *image) {
  return call(__func__, kQueues, [&] {
    if (uintptr_t(image) % 8 != 0 || *image != kFatbinMagic) return kInvalidImage;
    current->modules++;
    return answer(module, &current->modules);
  });
}

int cuModuleUnload(void *module) {
  return call(__func__, kReleases, [&] {
    return module == &current->modules && current->modules-- > 0 ? kSuccess : kInvalidValue;
  });
}

int cuModuleGetFunction(Function **function, void *module, const char *name) {
  return call(__func__, kQueues, [&] {
    if (module != &current->modules) return kInvalidValue;
    if (!kernels().count(name)) return kNotFound;
    // As a driver that compiles PTX does, take the latest architecture that is not beyond the card's.
    const auto &versions = kernels().at(name);
    const auto beyond = versions.upper_bound(settings.hardware.architecture());
    if (beyond == versions.begin()) return kInvalidImage;
    return answer(function, &current->functions.emplace(name, Function{std::prev(beyond)->second}).first->second);
  });
}

int cuFuncSetAttribute(Function *function, int attribute, int value) {
  return call(__func__, kQueues, [&] {
    constexpr int kMaxDynamicShared = 8;
    if (attribute != kMaxDynamicShared || size_t(value) > settings.shared_limit()) return kInvalidValue;
    return answer(&function->shared_allowed, value);
  });
}

int cuMemGetInfo_v2(size_t *available, size_t *total) {
  return call(__func__, kQueues, [&] {
    *total = settings.memory;
    return answer(available, settings.memory - settings.occupied - current->used);
  });
}

int cuMemAlloc_v2(void **p, size_t bytes) {
  return call(__func__, kQueues, [&] {
    if (bytes == 0) return kInvalidValue;
    if (settings.occupied + current->used + bytes > settings.memory || !(*p = allocate(bytes))) return kOutOfMemory;
    if (!settings.idle) memset(*p, 0xff, bytes);
    current->used += current->device[uintptr_t(*p)] = bytes;
    return kSuccess;
  });
}

int cuMemFree_v2(void *p) {
  return call(__func__, kReleases, [&] {
    const auto range = current->device.extract(uintptr_t(p));
    if (!range) return kInvalidValue;
    current->used -= range.mapped();
    release(p, range.mapped());
    return kSuccess;
  });
}

int cuMemAllocHost_v2(void **p, size_t bytes) {
  return call(__func__, kQueues, [&] {
    return (*p = malloc(bytes)) ? answer(&current->pinned[uintptr_t(*p)], bytes) : kOutOfMemory;
  });
}

int cuMemFreeHost(void *p) {
  return call(__func__, kReleases, [&] {
    if (!current->pinned.erase(uintptr_t(p))) return kInvalidValue;
    free(p);
    return kSuccess;
  });
}

// Memory that is filled with 0xff counts as unwritten. That is how a pool says that it reuses an allocation.
int cuMemsetD8_v2(void *p, unsigned char value, size_t bytes) {
  return call(__func__, kQueues, [&] {
    if (!current->device.hold(p, bytes)) return kInvalidValue;
    if (!current->idle) mark_written(memset(p, value, bytes), bytes, value != 0xff);
    return kSuccess;
  });
}

int cuMemcpyHtoDAsync_v2(void *to, const char *from, size_t bytes, void *stream) {
  return call(__func__, kQueues, [&] {
    if (!current->pinned.hold(from, bytes) || !current->device.hold(to, bytes) || !current->is_stream(stream)) return kInvalidValue;
    report.uploaded += bytes;
    if (!current->idle) current->notice(current->streams.copy(to, from, bytes, stream));
    return kSuccess;
  });
}

// Only one stream is emulated, and only of the kind that does not wait for the default stream.
int cuStreamCreate(void **stream, unsigned flags) {
  return call(__func__, kQueues, [&] {
    constexpr unsigned kNonBlocking = 1;
    if (flags != kNonBlocking || std::exchange(current->has_side_stream, true)) return kInvalidValue;
    return answer(stream, &current->streams);
  });
}

int cuStreamDestroy_v2(void *stream) {
  return call(__func__, kReleases, [&] {
    return stream && current->is_stream(stream) ? answer(&current->has_side_stream, false) : kInvalidValue;
  });
}

int cuStreamWaitEvent(void *stream, const Progress *event, unsigned flags) {
  return call(__func__, kQueues, [&] {
    if (stream || flags) return kInvalidValue;
    current->streams.default_stream_waits(*event);
    return kSuccess;
  });
}

int cuEventCreate(Progress **event, unsigned) {
  return call(__func__, kQueues, [&] { return answer(event, &current->events.emplace_back()); });
}

int cuEventDestroy_v2(const Progress *event) {
  return call(__func__, kReleases, [&] {
    const size_t before = current->events.size();
    current->events.remove_if([&](const Progress &each) { return &each == event; });
    return current->events.size() < before ? kSuccess : kInvalidValue;
  });
}

int cuEventRecord(Progress *event, void *stream) {
  return call(__func__, kQueues, [&] {
    return current->is_stream(stream) ? answer(event, current->streams.queued(stream)) : kInvalidValue;
  });
}

int cuEventSynchronize(const Progress *event) {
  return call(__func__, kQueues, [&] {
    wait_for(*current, *event);
    fault_text = current->fault.text;
    return current->fault.result;
  });
}

int cuMemcpyDtoH_v2(void *to, const void *from, size_t bytes) {
  return call(__func__, kWaits, [&] {
    if (!current->device.hold(from, bytes)) return kInvalidValue;
    if (std::exchange(current->idle, settings.idle)) {
      invent(static_cast<double *>(to), bytes / sizeof(double));
      return kSuccess;
    }
    memcpy(to, from, bytes);
    if (all_written(from, bytes)) return kSuccess;
    fault_text = "a download of unwritten memory";
    return kLaunchFailed;
  });
}

int cuLaunchKernel(Function *function, unsigned gx, unsigned gy, unsigned gz, unsigned bx, unsigned by, unsigned bz,
                   unsigned shared, void *, void **parameters, void **) {
  return call(__func__, kQueues, [&] {
    const Kernel &kernel = function->kernel;
    const uint64_t threads = uint64_t(bx) * by * bz;
    if (!gx || !gy || !gz || gx >= 1u << 31 || gy > 65535 || gz > 65535) return kInvalidValue;
    if (!threads || threads > kernel.max_threads || shared > function->shared_allowed) return kInvalidValue;
    if (kernel.parameter_bytes > kMaxParameterBytes) return kInvalidValue;
    alignas(16) static char parameter[kMaxParameterBytes];
    memcpy(parameter, parameters[0], kernel.parameter_bytes);
    report.launches++;
    if (!current->fault.result && !current->idle) {
      current->fault = run({&kernel, {gx, gy, gz}, {bx, by, bz}, shared, parameter, settings.hardware});
    }
    return kSuccess;
  });
}

}  // extern "C"
#pragma GCC visibility pop

}  // namespace emulator
