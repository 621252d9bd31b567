//go:build linux && amd64 && cgo

package emulator

// #cgo LDFLAGS: -ldl
// #include <dlfcn.h>
// #include <stdlib.h>
import "C"

import (
	"errors"
	"fmt"
	"os"
	"runtime"
	"syscall"
	"unsafe"
)

const supported = true

// preload opens the library. The loader then answers every request for its name with it, before it searches any path.
func preload(path string) error {
	runtime.LockOSThread() // for dlerror
	defer runtime.UnlockOSThread()
	open := func(name string, flags C.int) unsafe.Pointer {
		text := C.CString(name)
		defer C.free(unsafe.Pointer(text))
		return C.dlopen(text, C.RTLD_NOW|flags)
	}
	library := open(path, 0)
	if library == nil {
		return fmt.Errorf("loading the emulator: %s", C.GoString(C.dlerror()))
	}
	if open(libraryName, C.RTLD_NOLOAD) != library {
		return errors.New("loading the emulator: this process has already opened another " + libraryName)
	}
	return nil
}

// exclusively runs f while it holds a lock on the file at path. The lock ends with the process at the latest.
func exclusively(path string, f func() error) error {
	file, err := os.Create(path)
	if err != nil {
		return err
	}
	if err = syscall.Flock(int(file.Fd()), syscall.LOCK_EX); err == nil {
		err = f()
	}
	return errors.Join(err, file.Close())
}
