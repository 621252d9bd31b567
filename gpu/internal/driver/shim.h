// The driver's calls that lento makes, declared without CUDA's headers. shim.c defines them.
#pragma once

#include <stddef.h>

typedef unsigned long long DevicePointer;

#define DRIVER_CALLS(X)                                                                                           \
  X(cuDriverGetVersion, (int *version), version)                                                                  \
  X(cuGetErrorString, (int code, const char **text), code, text)                                                  \
  X(cuDeviceGetCount, (int *count), count)                                                                        \
  X(cuDeviceGet, (int *device, int index), device, index)                                                         \
  X(cuDeviceGetName, (char *name, int size, int device), name, size, device)                                      \
  X(cuDeviceTotalMem_v2, (size_t *bytes, int device), bytes, device)                                              \
  X(cuDeviceGetAttribute, (int *value, int attribute, int device), value, attribute, device)                      \
  X(cuDevicePrimaryCtxRetain, (void **context, int device), context, device)                                      \
  X(cuDevicePrimaryCtxRelease_v2, (int device), device)                                                           \
  X(cuCtxSetCurrent, (void *context), context)                                                                    \
  X(cuCtxSynchronize, (void), )                                                                                   \
  X(cuModuleLoadData, (void **module, const void *image), module, image)                                          \
  X(cuModuleUnload, (void *module), module)                                                                       \
  X(cuModuleGetFunction, (void **function, void *module, const char *name), function, module, name)               \
  X(cuFuncSetAttribute, (void *function, int attribute, int value), function, attribute, value)                   \
  X(cuMemGetInfo_v2, (size_t *available, size_t *total), available, total)                                        \
  X(cuMemAlloc_v2, (DevicePointer *p, size_t bytes), p, bytes)                                                    \
  X(cuMemFree_v2, (DevicePointer p), p)                                                                           \
  X(cuMemAllocHost_v2, (void **p, size_t bytes), p, bytes)                                                        \
  X(cuMemFreeHost, (void *p), p)                                                                                  \
  X(cuMemsetD8_v2, (DevicePointer p, unsigned char value, size_t bytes), p, value, bytes)                         \
  X(cuStreamCreate, (void **stream, unsigned flags), stream, flags)                                               \
  X(cuStreamDestroy_v2, (void *stream), stream)                                                                   \
  X(cuStreamWaitEvent, (void *stream, void *event, unsigned flags), stream, event, flags)                         \
  X(cuEventCreate, (void **event, unsigned flags), event, flags)                                                  \
  X(cuEventDestroy_v2, (void *event), event)                                                                      \
  X(cuEventRecord, (void *event, void *stream), event, stream)                                                    \
  X(cuEventSynchronize, (void *event), event)                                                                     \
  X(cuMemcpyHtoDAsync_v2, (DevicePointer to, const void *from, size_t bytes, void *stream), to, from, bytes,      \
    stream)                                                                                                       \
  X(cuMemcpyDtoH_v2, (void *to, DevicePointer from, size_t bytes), to, from, bytes)                               \
  X(cuLaunchKernel,                                                                                               \
    (void *function, unsigned gx, unsigned gy, unsigned gz, unsigned bx, unsigned by, unsigned bz,                \
     unsigned shared, void *stream, void **parameters, void **extra),                                             \
    function, gx, gy, gz, bx, by, bz, shared, stream, parameters, extra)

#define DECLARE(name, parameters, ...) int name parameters;
DRIVER_CALLS(DECLARE)

// Opens the driver's library, unless it is open. Returns 0, or else 1 with the loader's reason in `why`.
int lento_open_driver(char *why, size_t size);

// The driver's own cuInit.
int lento_init_driver(void);
