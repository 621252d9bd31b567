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

// maxDynamicShared is a value of CUfunction_attribute.
const maxDynamicShared = 8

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
