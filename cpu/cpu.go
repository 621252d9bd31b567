// Package cpu is the backend that runs on the host's processor.
//
// Matrix products run on packed panels with AVX-512, AVX2 or NEON where the processor has them, and on portable Go
// elsewhere or under the build tag purego. Factorisations are blocked so that most of their work is such products. Work
// is split over threads only in ways that leave the order of every sum unchanged.
package cpu

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"runtime"
	"strings"
	"sync"

	"github.com/lento/lento/backend"
	"github.com/lento/lento/cpu/internal/simd"
	"github.com/lento/lento/internal/base/hostmem"
)

// Options configures the backend. The zero value is the default.
type Options struct {
	// Threads is the most threads to use. The default is runtime.GOMAXPROCS.
	Threads int
	// Portable chooses the plain Go loops even where faster ones would run.
	Portable bool
}

// New returns a CPU backend. Close it to release its memory.
func New(opt Options) backend.Backend {
	if opt.Threads <= 0 {
		opt.Threads = runtime.GOMAXPROCS(0)
	}
	kernels := simd.Best()
	if opt.Portable {
		kernels = simd.Portable{}
	}
	return backend.Checked(&device{
		worker: newTeam(opt.Threads, kernels),
		store:  &store{memory: hostmem.Available(), buffers: map[*buffer]struct{}{}},
	})
}

type matrix = backend.Matrix

// device is a backend or one of its lanes. The operations are those of its first worker.
type device struct {
	*worker
	*store
}

// store is the memory, which a device shares with its lanes.
type store struct {
	lock    sync.Mutex
	memory  int64
	buffers map[*buffer]struct{}
	usage   backend.Usage
}

type buffer struct {
	data    []float64
	release func() error
}

func (b *buffer) Len() int { return len(b.data) }

// entries returns the memory of m from its first entry on.
func entries(m matrix) []float64 { return m.Buffer.(*buffer).data[m.Offset:] }

// row returns row i of the dense matrix m.
func row(m matrix, i int) []float64 { return entries(m)[i*m.RowStride:][:m.Cols] }

// wrap views data as a row-major matrix.
func wrap(data []float64, rows, cols int) matrix {
	return backend.Contiguous(&buffer{data: data}, rows, cols)
}

func (d *device) Info() backend.Info {
	return backend.Info{
		Kind:    backend.CPU,
		Name:    processorName(),
		Detail:  fmt.Sprintf("%s, threads: %d", d.simd.Name(), len(d.team.workers)),
		Memory:  d.memory,
		Threads: len(d.team.workers),
		Block:   1 << 16, // half a megabyte, which stays in the second cache
	}
}

var processorName = sync.OnceValue(func() string {
	file, err := os.Open("/proc/cpuinfo")
	if err != nil {
		return runtime.GOARCH
	}
	defer func() { _ = file.Close() }()
	head := make([]byte, 512) // the whole file is slow to produce on a large machine
	n, _ := file.Read(head)
	for line := range strings.Lines(string(head[:n])) {
		if key, name, ok := strings.Cut(line, ":"); ok && strings.TrimSpace(key) == "model name" {
			return strings.TrimSpace(name)
		}
	}
	return runtime.GOARCH
})

func (d *device) Usage() backend.Usage {
	d.lock.Lock()
	defer d.lock.Unlock()
	return d.usage
}

func (d *device) Lane() backend.Backend { return &device{worker: newTeam(1, d.simd), store: d.store} }

func (d *device) Fail(err error) { d.team.err = cmp.Or(d.team.err, err) }

func (d *device) New(rows, cols int) matrix {
	size := 8 * int64(rows) * int64(cols)
	if d.team.err != nil {
		return backend.Contiguous(nil, rows, cols)
	}
	d.lock.Lock()
	defer d.lock.Unlock()
	var err error
	b := new(buffer)
	if left := d.memory - d.usage.Live; size > left {
		err = fmt.Errorf("only %s is available", hostmem.Format(float64(left)))
	} else {
		b.data, b.release, err = hostmem.Alloc(rows * cols)
	}
	if err != nil {
		d.team.err = fmt.Errorf("%w: a %d x %d matrix needs %s: %w", backend.ErrMemory, rows, cols, hostmem.Format(float64(size)), err)
		return backend.Contiguous(nil, rows, cols)
	}
	d.buffers[b] = struct{}{}
	d.usage.Live += size
	d.usage.Peak = max(d.usage.Peak, d.usage.Live)
	return backend.Contiguous(b, rows, cols)
}

func (d *device) Free(m matrix) {
	d.lock.Lock()
	defer d.lock.Unlock()
	b, _ := m.Buffer.(*buffer)
	if _, owned := d.buffers[b]; !owned {
		return
	}
	delete(d.buffers, b)
	d.usage.Live -= 8 * int64(len(b.data))
	b.data = nil // so that a stale view is refused
	if err := b.release(); err != nil && d.team.err == nil {
		d.team.err = fmt.Errorf("releasing memory: %w", err)
	}
}

func (d *device) Upload(dst matrix, src []float64) {
	d.Combine(dst, 1, wrap(src, dst.Rows, dst.Cols), 0, dst)
}

func (d *device) Download(dst []float64, src matrix) error {
	d.Combine(wrap(dst, src.Count*src.Rows, src.Cols).Stacked(src.Count), 1, src, 0, src)
	return d.team.err
}

func (d *device) Sync() error { return d.team.err }

func (d *device) Close() error {
	earlier := d.team.err
	d.team.err = nil
	for b := range d.buffers {
		d.Free(matrix{Buffer: b})
	}
	err := d.team.err
	d.team.err = earlier
	if earlier == nil {
		d.team.err = errors.New("the CPU backend is closed")
	}
	return err
}
