//go:build linux && cgo && (amd64 || arm64) && !cuda

package driver

/*
#include <stdlib.h>
#include "shim.h"

// The list of parameters is made here, since Go may not pass a pointer to its own pointers.
static int launch(void *function, unsigned gx, unsigned gy, unsigned gz, unsigned bx, unsigned by, unsigned bz,
                  unsigned shared, void *words) {
	return cuLaunchKernel(function, gx, gy, gz, bx, by, bz, shared, NULL, &words, NULL);
}
*/
import "C"

import "unsafe"

// Binding names the way in which this build reaches the driver.
const Binding = "header-free cgo"

type calls struct{ shim }

func (calls) deviceCount() (int, result) {
	var count C.int
	r := C.cuDeviceGetCount(&count)
	return int(count), result(r)
}

func (calls) device(index int) (int, result) {
	var device C.int
	r := C.cuDeviceGet(&device, C.int(index))
	return int(device), result(r)
}

func (calls) deviceName(device int) (string, result) {
	var name [256]C.char
	r := C.cuDeviceGetName(&name[0], C.int(len(name)-1), C.int(device))
	return C.GoString(&name[0]), result(r)
}

func (calls) deviceMemory(device int) (int64, result) {
	var bytes C.size_t
	r := C.cuDeviceTotalMem_v2(&bytes, C.int(device))
	return int64(bytes), result(r)
}

func (calls) deviceAttribute(device, attribute int) (int, result) {
	var value C.int
	r := C.cuDeviceGetAttribute(&value, C.int(attribute), C.int(device))
	return int(value), result(r)
}

func (calls) retainContext(device int) (unsafe.Pointer, result) {
	var context unsafe.Pointer
	r := C.cuDevicePrimaryCtxRetain(&context, C.int(device)) //nolint:gocritic // in code that cgo adds
	return context, result(r)
}

func (calls) releaseContext(device int) result {
	return result(C.cuDevicePrimaryCtxRelease_v2(C.int(device)))
}

func (calls) setContext(context unsafe.Pointer) result { return result(C.cuCtxSetCurrent(context)) }

func (calls) synchronize() result { return result(C.cuCtxSynchronize()) }

func (calls) freeMemory() (int64, result) {
	var available, total C.size_t
	r := C.cuMemGetInfo_v2(&available, &total)
	return int64(available), result(r)
}

func (calls) loadModule(image string) (unsafe.Pointer, result) {
	aligned := unsafe.Pointer(C.CString(image)) // an embedded string may lie at any address
	defer C.free(aligned)
	var module unsafe.Pointer
	r := C.cuModuleLoadData(&module, aligned) //nolint:gocritic // in code that cgo adds
	return module, result(r)
}

func (calls) unloadModule(module unsafe.Pointer) result { return result(C.cuModuleUnload(module)) }

func (calls) function(module unsafe.Pointer, name string) (unsafe.Pointer, result) {
	text := C.CString(name)
	defer C.free(unsafe.Pointer(text))
	var function unsafe.Pointer
	r := C.cuModuleGetFunction(&function, module, text) //nolint:gocritic // in code that cgo adds
	return function, result(r)
}

func (calls) launch(function unsafe.Pointer, s Shape, words []uint64) result {
	return result(C.launch(function, C.uint(s.Grid.X), C.uint(s.Grid.Y), C.uint(s.Grid.Z),
		C.uint(s.Block.X), C.uint(s.Block.Y), C.uint(s.Block.Z), C.uint(s.Shared), unsafe.Pointer(&words[0])))
}

func (calls) alloc(bytes int64) (Pointer, result) {
	var p C.DevicePointer
	r := C.cuMemAlloc_v2(&p, C.size_t(bytes))
	return Pointer(p), result(r)
}

func (calls) free(p Pointer) result { return result(C.cuMemFree_v2(C.DevicePointer(p))) }

func (calls) fill(p Pointer, value byte, bytes int64) result {
	return result(C.cuMemsetD8_v2(C.DevicePointer(p), C.uchar(value), C.size_t(bytes)))
}

func (calls) download(dst []byte, src Pointer) result {
	return result(C.cuMemcpyDtoH_v2(unsafe.Pointer(&dst[0]), C.DevicePointer(src), C.size_t(len(dst))))
}
