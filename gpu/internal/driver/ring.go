package driver

import (
	"slices"
	"unsafe"
)

// ringBuffers is how far the host may run ahead of the device.
const ringBuffers = 8

// ring is the pinned buffers that all uploads pass through, in turn. Each has a copy of the same size on the device.
// While kernels read one copy and a second stream writes the next, the host fills a later buffer.
type ring struct {
	pinned      []byte
	onDevice    Pointer
	bufferBytes int
	stream      unsafe.Pointer
	copied      unsafe.Pointer              // an event: the stream's latest copy has arrived
	drained     [ringBuffers]unsafe.Pointer // events: the device is done with a buffer and its copy

	current, filled int
	busy            [ringBuffers]bool // whether the host must wait for the event before it fills the buffer
}

// reset notes that the device has finished all its work.
func (r *ring) reset() { r.current, r.filled, r.busy = 0, 0, [ringBuffers]bool{} }

func (c *Context) openRing(bufferBytes int) error {
	r, size := &c.ring, ringBuffers*bufferBytes
	allocPinned := func() (unsafe.Pointer, result) { return c.api.allocPinned(size) }
	pinned, err := acquire(c, "cuMemAllocHost", allocPinned, "cuMemFreeHost", c.api.freePinned)
	if err != nil {
		return err
	}
	r.pinned, r.bufferBytes = unsafe.Slice((*byte)(pinned), size), bufferBytes
	r.onDevice, err = acquire(c, "cuMemAlloc", func() (Pointer, result) { return c.api.alloc(int64(size)) }, "cuMemFree", c.api.free)
	if err != nil {
		return err
	}
	if r.stream, err = acquire(c, "cuStreamCreate", c.api.createStream, "cuStreamDestroy", c.api.destroyStream); err != nil {
		return err
	}
	var events [ringBuffers + 1]unsafe.Pointer
	for i := range events {
		if events[i], err = acquire(c, "cuEventCreate", c.api.createEvent, "cuEventDestroy", c.api.destroyEvent); err != nil {
			return err
		}
	}
	r.copied, r.drained = events[0], [ringBuffers]unsafe.Pointer(events[1:])
	return nil
}

// Pinned is some pinned memory, for the caller to fill and pass to [Context.Prefetch].
type Pinned struct {
	Bytes  []byte
	offset int
}

// Reserve returns the next bytes of the ring, at most a buffer's worth. They start at a multiple of 8 bytes. It waits if
// the device has not yet finished with them.
func (c *Context) Reserve(bytes int) (Pinned, error) {
	r := &c.ring
	if r.filled+bytes > r.bufferBytes {
		if err := c.nextBuffer(); err != nil {
			return Pinned{}, err
		}
	}
	offset := r.current*r.bufferBytes + r.filled
	r.filled += (bytes + 7) &^ 7
	return Pinned{r.pinned[offset:][:bytes], offset}, nil
}

func (c *Context) nextBuffer() error {
	r := &c.ring
	if err := c.call("cuEventRecord", func() result { return c.api.record(r.drained[r.current], nil) }); err != nil {
		return err
	}
	r.busy[r.current] = true
	r.current, r.filled = (r.current+1)%ringBuffers, 0
	if !r.busy[r.current] {
		return nil
	}
	c.Waits++
	return c.call("cuEventSynchronize", func() result { return c.api.waitOnHost(r.drained[r.current]) })
}

// Prefetch copies p to the device without waiting for the kernels that are queued, and returns its address there. The
// kernel that reads it must be launched before any other call.
func (c *Context) Prefetch(p Pinned) (Pointer, error) {
	r := &c.ring
	address := r.onDevice + Pointer(p.offset)
	if err := c.call("cuMemcpyHtoDAsync", func() result { return c.api.uploadAsync(address, p.Bytes, r.stream) }); err != nil {
		return 0, err
	}
	if err := c.call("cuEventRecord", func() result { return c.api.record(r.copied, r.stream) }); err != nil {
		return 0, err
	}
	return address, c.call("cuStreamWaitEvent", func() result { return c.api.waitOnDefaultStream(r.copied) })
}

// Upload copies src to the device, after the kernels that are queued. The caller may reuse src at once.
func (c *Context) Upload(dst Pointer, src []byte) error {
	for piece := range slices.Chunk(src, c.ring.bufferBytes) {
		p, err := c.Reserve(len(piece))
		if err != nil {
			return err
		}
		copy(p.Bytes, piece)
		if err := c.call("cuMemcpyHtoDAsync", func() result { return c.api.uploadAsync(dst, p.Bytes, nil) }); err != nil {
			return err
		}
		dst += Pointer(len(piece))
	}
	return nil
}
