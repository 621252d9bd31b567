package gpu

import (
	"errors"

	"github.com/lento/lento/backend"
	"github.com/lento/lento/gpu/internal/driver"
)

const entryBytes = 8

var errForeign = errors.New("a matrix belongs to another backend")

// buffer is one allocation. It has no entries once it is freed, so that backend.Checked refuses its views.
type buffer struct {
	owner   *device
	address driver.Pointer
	entries int
}

func (b *buffer) Len() int { return b.entries }

func byteSize(entries int) int64 { return entryBytes * int64(entries) }

// address returns where m starts, or 0 if it has no memory.
func (d *device) address(m backend.Matrix) driver.Pointer {
	if m.Buffer == nil {
		return 0
	}
	b, ok := m.Buffer.(*buffer)
	if !ok || b.owner != d {
		d.fail(errForeign)
		return 0
	}
	return b.address + driver.Pointer(byteSize(m.Offset))
}

// scratch returns a contiguous matrix whose entries are not set. It goes back with release.
func (d *device) scratch(rows, cols int) backend.Matrix {
	if d.err == nil && rows*cols > 0 {
		address, err := d.pool.get(byteSize(rows * cols))
		d.fail(err)
		if err == nil {
			return backend.Contiguous(&buffer{d, address, rows * cols}, rows, cols)
		}
	}
	return backend.Contiguous(nil, rows, cols)
}

// aligned is scratch with rows that start at multiples of 16 bytes, which a product loads fastest.
func (d *device) aligned(rows, cols int) backend.Matrix {
	return d.scratch(rows, cols+cols%2).ColRange(0, cols)
}

// zeros is scratch that is set to 0.
func (d *device) zeros(rows, cols int) backend.Matrix {
	m := d.scratch(rows, cols)
	if d.err == nil {
		d.fail(d.context.Fill(d.address(m), 0, byteSize(m.Len())))
	}
	return m
}

// indices is scratch that holds a list of integers. A nil list has no memory.
func (d *device) indices(list []int) backend.Matrix {
	wide := make([]int64, len(list))
	for i, index := range list {
		wide[i] = int64(index)
	}
	m := d.scratch(1, len(list))
	d.send(m, driver.Bytes(wide))
	return m
}

func (d *device) release(matrices ...backend.Matrix) {
	for _, m := range matrices {
		if b, ok := m.Buffer.(*buffer); ok {
			d.pool.put(b.address)
			b.address, b.entries = 0, 0
		}
	}
}

func (d *device) New(rows, cols int) backend.Matrix {
	m := d.zeros(rows, cols)
	if m.Buffer != nil {
		d.usage.Live += byteSize(m.Len())
	}
	return m
}

func (d *device) Free(m backend.Matrix) {
	if d.address(m) != 0 {
		d.usage.Live -= byteSize(m.Buffer.Len())
		d.release(m)
	}
}

// contiguous reports whether the entries of m lie side by side in row-major order.
func contiguous(m backend.Matrix) bool {
	return (m.ColStride == 1 || m.Cols == 1) && (m.RowStride == m.Cols || m.Rows == 1) &&
		(m.Step == m.Rows*m.Cols || m.Count == 1)
}

func (d *device) Download(dst []float64, src backend.Matrix) error {
	if !contiguous(src) {
		packed := d.scratch(src.Count*src.Rows, src.Cols).Stacked(src.Count)
		defer d.release(packed)
		backend.Copy(d, packed, src)
		src = packed
	}
	address := d.address(src)
	if d.err == nil {
		d.usage.Downloaded += byteSize(len(dst))
		d.fail(d.context.Download(driver.Bytes(dst), address))
	}
	return d.err
}
