// The emulator's environment variables, which ../README.md lists. Every cuInit reads them again.
#pragma once

#include <stdio.h>
#include <stdlib.h>

#include "emulator.h"

namespace emulator {

struct Settings {
  Hardware hardware{9, 0, number("FAULTY_MMA", 0) != 0};
  int devices = number("DEVICES", 1);
  int multiprocessors = number("MULTIPROCESSORS", 4);
  size_t memory = number("MEMORY_MIB", 2048) << 20;
  size_t occupied = number("OCCUPIED_MIB", 0) << 20;
  // An idle card computes only until the first download, which ends the check that opening makes. It leaves the host's
  // share of a job to be timed.
  bool idle = number("IDLE", 0) != 0;
  int driver_version = number("DRIVER_VERSION", 12090);
  long long fail_at = number("FAIL_AT", 0);
  Result fail_with = Result(number("FAIL_WITH", kLaunchFailed));
  std::string report = text("REPORT");

  Settings() { sscanf(text("CAPABILITY").c_str(), "%d.%d", &hardware.major, &hardware.minor); }

  // The rate of float32 over that of float64.
  int float64_ratio() const { return hardware.minor == 0 && hardware.major <= 10 ? 2 : hardware.major < 8 ? 32 : 64; }

  // The most shared memory that a block may ask for.
  size_t shared_limit() const {
    if (hardware.major < 8) return (hardware.minor == 0 ? 96 : 64) << 10;
    if (hardware.minor > 0 || hardware.major > 11) return 99 << 10;
    return (hardware.major == 8 ? 163 : 227) << 10;
  }

  static std::string text(const std::string &name) {
    const char *value = getenv(("LENTO_EMULATOR_" + name).c_str());
    return value ? value : "";
  }

  static long long number(const std::string &name, long long otherwise) {
    return text(name).empty() ? otherwise : atoll(text(name).c_str());
  }
};

}  // namespace emulator
