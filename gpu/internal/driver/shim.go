//go:build linux && cgo && (amd64 || arm64)

package driver

// #cgo LDFLAGS: -ldl
// #include "shim.h"
import "C"

import (
	"fmt"
	"sync"
	"unsafe"
)

// These are values of CUfunction_attribute, CUstream_flags and CUevent_flags.
const (
	maxDynamicShared   = 8
	streamNonBlocking  = 1 // it does not wait for the default stream
	eventBlockingSync  = 1 // the host sleeps while it waits
	eventDisableTiming = 2
)

var opening sync.Mutex

func bind() (binding, error) {
	opening.Lock()
	defer opening.Unlock()
	var why [256]C.char
	if C.lento_open_driver(&why[0], C.size_t(len(why))) != 0 {
		return nil, fmt.Errorf("no NVIDIA driver is installed (%s)", C.GoString(&why[0]))
	}
	return calls{}, nil
}

// shim is the supplement of both bindings.
type shim struct{}

func (shim) initialise() result { return result(C.lento_init_driver()) }

func (shim) version() (int, result) {
	var version C.int
	r := C.cuDriverGetVersion(&version)
	return int(version), result(r)
}

func (shim) describe(r result) string {
	var text *C.char
	found := C.cuGetErrorString(C.int(r), &text) //nolint:gocritic // in code that cgo adds
	if result(found) != success || text == nil {
		return "an error that the driver cannot name"
	}
	return C.GoString(text)
}

func (shim) allowShared(function unsafe.Pointer, bytes int) result {
	return result(C.cuFuncSetAttribute(function, maxDynamicShared, C.int(bytes)))
}

func (shim) allocPinned(bytes int) (unsafe.Pointer, result) {
	var p unsafe.Pointer
	r := C.cuMemAllocHost_v2(&p, C.size_t(bytes)) //nolint:gocritic // in code that cgo adds
	return p, result(r)
}

func (shim) freePinned(p unsafe.Pointer) result { return result(C.cuMemFreeHost(p)) }

func (shim) uploadAsync(dst Pointer, pinned []byte, stream unsafe.Pointer) result {
	return result(C.cuMemcpyHtoDAsync_v2(C.DevicePointer(dst), unsafe.Pointer(&pinned[0]), C.size_t(len(pinned)), stream))
}

func (shim) createStream() (unsafe.Pointer, result) {
	var stream unsafe.Pointer
	r := C.cuStreamCreate(&stream, streamNonBlocking) //nolint:gocritic // in code that cgo adds
	return stream, result(r)
}

func (shim) destroyStream(stream unsafe.Pointer) result { return result(C.cuStreamDestroy_v2(stream)) }

func (shim) createEvent() (unsafe.Pointer, result) {
	var event unsafe.Pointer
	r := C.cuEventCreate(&event, eventBlockingSync|eventDisableTiming) //nolint:gocritic // in code that cgo adds
	return event, result(r)
}

func (shim) destroyEvent(event unsafe.Pointer) result { return result(C.cuEventDestroy_v2(event)) }

func (shim) record(event, stream unsafe.Pointer) result {
	return result(C.cuEventRecord(event, stream))
}

func (shim) waitOnHost(event unsafe.Pointer) result { return result(C.cuEventSynchronize(event)) }

func (shim) waitOnDefaultStream(event unsafe.Pointer) result {
	return result(C.cuStreamWaitEvent(nil, event, 0))
}
