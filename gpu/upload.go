package gpu

import (
	"slices"
	"unsafe"

	"github.com/lento/lento/backend"
	"github.com/lento/lento/gpu/internal/driver"
	"github.com/lento/lento/gpu/internal/narrow"
)

func (d *device) Upload(dst backend.Matrix, src []float64) {
	if !contiguous(dst) {
		packed := d.scratch(dst.Rows, dst.Cols)
		defer d.release(packed)
		d.Upload(packed, src)
		backend.Copy(d, dst, packed)
		return
	}
	if len(src) < min(d.uploadEntries/8, 1<<12) { // too little to repay a launch
		d.send(dst, driver.Bytes(src))
		return
	}
	address := d.address(dst)
	for piece := range slices.Chunk(src, d.uploadEntries) {
		d.stream(address, piece)
		address += driver.Pointer(byteSize(len(piece)))
	}
}

// send copies bytes to a contiguous matrix, in turn with the kernels.
func (d *device) send(dst backend.Matrix, src []byte) {
	address := d.address(dst)
	if d.err == nil {
		d.usage.Uploaded += int64(len(src))
		d.fail(d.context.Upload(address, src))
	}
}

// stream copies values to the device while earlier kernels run. A kernel then widens them into their place.
func (d *device) stream(dst driver.Pointer, values []float64) {
	if d.err != nil {
		return
	}
	pinned, err := d.pin(values)
	var src driver.Pointer
	if err == nil {
		src, err = d.context.Prefetch(pinned)
	}
	d.fail(err)
	d.usage.Uploaded += int64(len(pinned.Bytes))
	d.launchEntries("widen", backend.Contiguous(nil, 1, len(values)), dst, src, len(pinned.Bytes)/len(values))
}

// pin copies values to pinned memory, as bytes or as float32 if that changes none of them. So data crosses to the card no
// wider than its file stores it, whatever steps have passed its rows on.
func (d *device) pin(values []float64) (driver.Pinned, error) {
	if pinned, ok, err := pinAs(d.context, values, narrow.ToBytes); ok || err != nil {
		return pinned, err
	}
	if pinned, ok, err := pinAs(d.context, values, narrow.ToFloat32); ok || err != nil {
		return pinned, err
	}
	pinned, err := d.context.Reserve(entryBytes * len(values))
	copy(pinned.Bytes, driver.Bytes(values))
	return pinned, err
}

func pinAs[T uint8 | float32](context *driver.Context, values []float64, convert func(dst []T, values []float64) bool) (
	pinned driver.Pinned, ok bool, err error,
) {
	var first [64]T // most data that does not fit shows it at once
	if !convert(first[:], values[:min(len(values), len(first))]) {
		return pinned, false, nil
	}
	pinned, err = context.Reserve(len(values) * int(unsafe.Sizeof(first[0])))
	if err != nil {
		return pinned, false, err
	}
	return pinned, convert(unsafe.Slice((*T)(unsafe.Pointer(&pinned.Bytes[0])), len(values)), values), nil
}
