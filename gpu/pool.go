package gpu

import (
	"cmp"
	"fmt"
	"math/bits"

	"github.com/lento/lento/gpu/internal/driver"
)

// unwritten fills memory with NaNs. The emulator reports any read of them.
const unwritten = 0xff

// pool keeps released device memory for reuse, since the driver is slow to allocate and waits for the device to free.
// All work is on one stream, so memory may be released as soon as its last use is queued.
type pool struct {
	context *driver.Context
	// strict keeps the emulator's checks sharp: sizes are not rounded up, and reused memory counts as unwritten.
	strict     bool
	idle       map[int64][]driver.Pointer // by size
	lent       map[driver.Pointer]int64
	used, peak int64
}

func newPool(context *driver.Context, strict bool) *pool {
	return &pool{context: context, strict: strict, idle: map[int64][]driver.Pointer{}, lent: map[driver.Pointer]int64{}}
}

// sizeClass rounds up by at most an eighth, so that similar requests share memory.
func sizeClass(bytes int64) int64 {
	unit := int64(1) << max(9, bits.Len64(uint64(bytes))-4)
	return (bytes + unit - 1) / unit * unit
}

func (p *pool) get(bytes int64) (driver.Pointer, error) {
	size := bytes
	if !p.strict {
		size = sizeClass(bytes)
	}
	if idle := p.idle[size]; len(idle) > 0 {
		address := idle[len(idle)-1]
		p.idle[size] = idle[:len(idle)-1]
		p.lend(address, size)
		if p.strict {
			return address, p.context.Fill(address, unwritten, size)
		}
		return address, nil
	}
	address, err := p.context.Alloc(size)
	if driver.OutOfMemory(err) {
		if err := cmp.Or(p.context.Sync(), p.trim()); err != nil {
			return 0, err
		}
		size = bytes
		address, err = p.context.Alloc(size)
	}
	if err != nil {
		return 0, fmt.Errorf("allocating %.1f MiB with %.1f MiB in use: %w", mebibytes(bytes), mebibytes(p.used), err)
	}
	p.lend(address, size)
	return address, nil
}

func mebibytes(bytes int64) float64 { return float64(bytes) / (1 << 20) }

func (p *pool) lend(address driver.Pointer, size int64) {
	p.lent[address] = size
	p.used += size
	p.peak = max(p.peak, p.used)
}

func (p *pool) put(address driver.Pointer) {
	if size, ok := p.lent[address]; ok {
		delete(p.lent, address)
		p.used -= size
		p.idle[size] = append(p.idle[size], address)
	}
}

// trim gives all idle memory back to the driver, and returns the first failure.
func (p *pool) trim() (err error) {
	for _, idle := range p.idle {
		for _, address := range idle {
			err = cmp.Or(err, p.context.Free(address))
		}
	}
	clear(p.idle)
	return err
}

func (p *pool) close() error {
	for address := range p.lent {
		p.put(address)
	}
	return p.trim()
}
