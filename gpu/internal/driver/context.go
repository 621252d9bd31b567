package driver

import (
	"cmp"
	"errors"
	"fmt"
	"runtime"
	"slices"
	"unsafe"
)

// A kernel must ask for more dynamic shared memory than defaultShared.
const defaultShared = 48 << 10

// Context is a device's primary context with one module of kernels. All work goes to the default stream, in order, but
// for the copies of [Context.Prefetch].
type Context struct {
	// Waits counts the times that the host has waited for the device.
	Waits int64

	driver    *Driver
	api       binding
	device    int
	handle    unsafe.Pointer
	module    unsafe.Pointer
	functions map[string]unsafe.Pointer
	ring      ring
	acquired  []resource // what Close releases
}

// resource is something that the driver has handed out, and the call that gives it back.
type resource struct {
	call    string
	release func() result
}

// Open loads the kernels in image onto a device. Uploads pass through buffers of the given size.
func (d *Driver) Open(device Device, image string, bufferBytes int) (*Context, error) {
	handle, r := d.api.retainContext(device.handle)
	if err := d.check("cuDevicePrimaryCtxRetain", r); err != nil {
		return nil, err
	}
	c := &Context{driver: d, api: d.api, device: device.handle, handle: handle, functions: map[string]unsafe.Pointer{}}
	var err error
	loadModule := func() (unsafe.Pointer, result) { return c.api.loadModule(image) }
	c.module, err = acquire(c, "cuModuleLoadData", loadModule, "cuModuleUnload", c.api.unloadModule)
	if err == nil {
		err = c.openRing(bufferBytes)
	}
	if err != nil {
		return nil, cmp.Or(err, c.Close())
	}
	return c, nil
}

// call makes a driver call. The driver ties contexts to threads, between which a goroutine may otherwise move.
func (c *Context) call(name string, f func() result) error {
	runtime.LockOSThread()
	defer runtime.UnlockOSThread()
	if err := c.driver.check("cuCtxSetCurrent", c.api.setContext(c.handle)); err != nil {
		return err
	}
	return c.driver.check(name, f())
}

// obtain makes a driver call that returns a value.
func obtain[T any](c *Context, name string, f func() (T, result)) (T, error) {
	var value T
	err := c.call(name, func() (r result) {
		value, r = f()
		return r
	})
	if err != nil {
		return *new(T), err
	}
	return value, nil
}

// acquire is obtain for something that lives until Close.
func acquire[T any](c *Context, name string, f func() (T, result), releaseName string, release func(T) result) (T, error) {
	value, err := obtain(c, name, f)
	if err == nil {
		c.acquired = append(c.acquired, resource{releaseName, func() result { return release(value) }})
	}
	return value, err
}

// wait makes a driver call that returns only when all earlier work is done.
func (c *Context) wait(name string, f func() result) error {
	c.Waits++
	err := c.call(name, f)
	if err == nil {
		c.ring.reset()
	}
	return err
}

// Close releases all that Open took, even after a failure, and returns the first error.
func (c *Context) Close() (err error) {
	for _, r := range slices.Backward(c.acquired) {
		err = cmp.Or(err, c.call(r.call, r.release))
	}
	return cmp.Or(err, c.driver.check("cuDevicePrimaryCtxRelease", c.api.releaseContext(c.device)))
}

// Sync waits for all work.
func (c *Context) Sync() error { return c.wait("cuCtxSynchronize", c.api.synchronize) }

// Available returns the bytes of device memory that are free.
func (c *Context) Available() (int64, error) { return obtain(c, "cuMemGetInfo", c.api.freeMemory) }

// Alloc allocates device memory.
func (c *Context) Alloc(bytes int64) (Pointer, error) {
	return obtain(c, "cuMemAlloc", func() (Pointer, result) { return c.api.alloc(bytes) })
}

// Free releases memory from Alloc.
func (c *Context) Free(p Pointer) error {
	return c.call("cuMemFree", func() result { return c.api.free(p) })
}

// Fill sets each byte of a range of device memory.
func (c *Context) Fill(p Pointer, value byte, bytes int64) error {
	return c.call("cuMemsetD8", func() result { return c.api.fill(p, value, bytes) })
}

// Download fills dst, which must not be empty, from the device.
func (c *Context) Download(dst []byte, src Pointer) error {
	return c.wait("cuMemcpyDtoH", func() result { return c.api.download(dst, src) })
}

// Launch starts a kernel whose one parameter is a struct of the given words. A kernel that needs more than 48 KiB of
// shared memory must need the same amount every time.
func (c *Context) Launch(kernel string, shape Shape, words []uint64) error {
	function, err := c.function(kernel, shape.Shared)
	if err == nil && shape.Grid.X >= 1<<31 {
		err = errors.New("the grid is too large")
	}
	if err == nil {
		err = c.call("cuLaunchKernel", func() result { return c.api.launch(function, shape, words) })
	}
	if err != nil {
		return fmt.Errorf("launching %s: %w", kernel, err)
	}
	return nil
}

// function finds a kernel on its first use, since that is when the driver loads its code.
func (c *Context) function(name string, shared int) (unsafe.Pointer, error) {
	if function, ok := c.functions[name]; ok {
		return function, nil
	}
	function, err := obtain(c, "cuModuleGetFunction", func() (unsafe.Pointer, result) {
		return c.api.function(c.module, name)
	})
	if err == nil && shared > defaultShared {
		err = c.call("cuFuncSetAttribute", func() result { return c.api.allowShared(function, shared) })
	}
	if err == nil {
		c.functions[name] = function
	}
	return function, err
}

// Bytes returns the memory of a slice of 8-byte values.
func Bytes[T float64 | int64](values []T) []byte {
	return unsafe.Slice((*byte)(unsafe.Pointer(unsafe.SliceData(values))), 8*len(values))
}
