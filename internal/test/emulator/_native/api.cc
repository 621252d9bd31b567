// The driver's entry points. They are as strict as the real ones about contexts, sizes and handles, and a kernel's
// fault surfaces as it does on a card: at the next call that waits, and at every call after that.
#include <map>
#include <mutex>
#include <vector>

#include "settings.h"

namespace emulator {
namespace {

constexpr size_t kDefaultShared = 48 << 10, kMaxParameterBytes = 4096;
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
  std::vector<std::pair<const void *, std::string>> uploads;  // the sources of unfinished copies, and what they held
  Fault fault;
  bool fault_surfaced = false;
};

std::map<std::string, Kernel> &kernels() {
  static std::map<std::string, Kernel> all;
  return all;
}

std::mutex lock;
Settings settings;
std::map<int, Context> contexts;
thread_local Context *current;
std::string fault_text;

struct Report {
  long long calls = 0, launches = 0, leaked = 0;
  const char *failed = "";
} report;

void write_report() {
  FILE *file = settings.report.empty() ? nullptr : fopen(settings.report.c_str(), "w");
  if (!file) return;
  int open = 0;
  for (const auto &[device, context] : contexts) open += context.holders;
  fprintf(file, "{\"calls\": %lld, \"launches\": %lld, \"contexts\": %d, \"leaked\": %lld, \"failed\": \"%s\"}\n",
          report.calls, report.launches, open, report.leaked, report.failed);
  fclose(file);
}

enum Kind {
  kFree,      // needs no context
  kQueues,    // needs one
  kWaits,     // also waits for the device
  kReleases,  // needs one, and takes effect even if it reports a failure
  kLeaves,    // needs none, and takes effect even so
};

void finish_work(Context &context) {
  for (const auto &[source, bytes] : context.uploads) {
    if (memcmp(source, bytes.data(), bytes.size()) != 0 && !context.fault.result) {
      context.fault = {kLaunchFailed, "a race: the host changed the source of an asynchronous copy"};
    }
  }
  context.uploads.clear();
  context.fault_surfaced = context.fault.result != kSuccess;
}

// Does what all calls have in common, around the body of one.
template <class Body> Result call(const char *name, Kind kind, Body body) {
  const std::lock_guard<std::mutex> guard(lock);
  Result failure = kSuccess;
  if (++report.calls == settings.fail_at) report.failed = name, failure = settings.fail_with;
  if (kind != kFree && kind != kLeaves) {
    if (!current || !current->holders) return kInvalidContext;
    if (kind != kQueues) finish_work(*current);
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

Result upload(void *to, const void *from, size_t bytes) {
  if (!current->device.hold(to, bytes)) return kInvalidValue;
  mark_written(memcpy(to, from, bytes), bytes, true);
  return kSuccess;
}

void close_context(Context &context) {
  report.leaked += context.device.size() + context.pinned.size() + context.modules;
  for (const auto &[address, bytes] : context.device) release(reinterpret_cast<void *>(address), bytes);
  for (const auto &[address, bytes] : context.pinned) free(reinterpret_cast<void *>(address));
  context = {};
}

}  // namespace

bool enrol(const Kernel &kernel) { return kernels().emplace(kernel.name, kernel).second; }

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
    snprintf(name, size, "lento emulator (%s)", kChecked ? "checked" : "unchecked");
    return kSuccess;
  });
}

int cuDeviceTotalMem_v2(size_t *bytes, int) {
  return call(__func__, kFree, [&] { return answer(bytes, settings.memory); });
}

int cuDeviceGetAttribute(int *value, int attribute, int) {
  return call(__func__, kFree, [&] {
    const std::map<int, int> values = {
        {16, settings.multiprocessors}, {75, settings.hardware.major}, {76, settings.hardware.minor}};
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
    return answer(function, &current->functions.emplace(name, Function{kernels().at(name)}).first->second);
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
    return answer(available, settings.memory - current->used);
  });
}

int cuMemAlloc_v2(void **p, size_t bytes) {
  return call(__func__, kQueues, [&] {
    if (bytes == 0) return kInvalidValue;
    if (current->used + bytes > settings.memory || !(*p = allocate(bytes))) return kOutOfMemory;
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
    mark_written(memset(p, value, bytes), bytes, value != 0xff);
    return kSuccess;
  });
}

int cuMemcpyHtoD_v2(void *to, const void *from, size_t bytes) {
  return call(__func__, kWaits, [&] { return upload(to, from, bytes); });
}

int cuMemcpyHtoDAsync_v2(void *to, const char *from, size_t bytes, void *) {
  return call(__func__, kQueues, [&] {
    if (!current->pinned.hold(from, bytes)) return kInvalidValue;
    if (kChecked) current->uploads.emplace_back(from, std::string(from, bytes));
    return upload(to, from, bytes);
  });
}

int cuMemcpyDtoH_v2(void *to, const void *from, size_t bytes) {
  return call(__func__, kWaits, [&] {
    if (!current->device.hold(from, bytes)) return kInvalidValue;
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
    if (!current->fault.result) {
      current->fault = run({&kernel, {gx, gy, gz}, {bx, by, bz}, shared, parameter, settings.hardware});
    }
    return kSuccess;
  });
}

}  // extern "C"
#pragma GCC visibility pop

}  // namespace emulator
