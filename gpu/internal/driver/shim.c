//go:build linux && cgo && (amd64 || arm64)

// The program defines the driver's symbols itself and passes each call on to a library that it opens at run time. So
// it has no link to libcuda.so.1, and starts on a machine without one.

// Hidden symbols cannot take the place of the driver's own inside the driver.
#pragma GCC visibility push(hidden)
#include "shim.h"
int cuInit(unsigned flags);
#pragma GCC visibility pop

#include <dlfcn.h>
#include <stdio.h>

enum { kNotSupported = 801 };

#define SLOT(name, parameters, ...) int(*name) parameters;
static struct {
  int (*cuInit)(unsigned);
  DRIVER_CALLS(SLOT)
} driver;

// The caller holds a lock.
int lento_open_driver(char *why, size_t size) {
  if (driver.cuInit) return 0;
  void *library = dlopen("libcuda.so.1", RTLD_NOW | RTLD_LOCAL);
  if (!library || !(driver.cuInit = dlsym(library, "cuInit"))) {
    snprintf(why, size, "%s", dlerror());
    return 1;
  }
#define RESOLVE(name, ...) driver.name = dlsym(library, #name);
  DRIVER_CALLS(RESOLVE)
  return 0;
}

int lento_init_driver(void) { return driver.cuInit(0); }

// gorgonia.org/cu calls this when the program starts, and exits if it fails.
int cuInit(unsigned flags) {
  (void)flags;
  return 0;
}

#define FORWARD(name, parameters, ...) \
  int name parameters { return driver.name ? driver.name(__VA_ARGS__) : kNotSupported; }
DRIVER_CALLS(FORWARD)
