package ndarray

import (
	"fmt"
	"strconv"
	"strings"
)

const (
	// MaxAxes is the most axes that an array may have.
	MaxAxes = 32
	// MaxBytes is the largest size of an array, or of a file once decompressed.
	MaxBytes = 1 << 44
	// MaxInflation is the most that deflate can expand its input. A header that claims more is damaged.
	MaxInflation = 1032
)

// Header says how an array is stored.
type Header struct {
	Type    Type
	Shape   []int
	Fortran bool // the first axis varies fastest
}

// Len returns the number of elements, or -1 if the shape is impossible.
func (h Header) Len() int {
	if len(h.Shape) > MaxAxes {
		return -1
	}
	n, bound := 1, int64(max(h.Type.Size, 1))
	for _, extent := range h.Shape {
		if extent < 0 || int64(extent) > MaxBytes/bound {
			return -1
		}
		n, bound = n*extent, bound*int64(max(extent, 1))
	}
	return n
}

// Size returns the number of bytes that the elements take.
func (h Header) Size() int64 { return int64(h.Len()) * int64(h.Type.Size) }

// Fills returns an error unless the elements take exactly so many bytes.
func (h Header) Fills(size int64) error {
	switch {
	case h.Len() < 0:
		return fmt.Errorf("the header is damaged: no array has the shape %s", FormatShape(h.Shape))
	case h.Size() > size:
		return fmt.Errorf("the file is cut short: a %s array takes %d bytes, but only %d are there",
			FormatShape(h.Shape), h.Size(), size)
	case h.Size() < size:
		return fmt.Errorf("%d bytes follow the %s array that the header describes; save one array to a file",
			size-h.Size(), FormatShape(h.Shape))
	}
	return nil
}

// FormatShape returns a shape in the form 3x5.
func FormatShape(shape []int) string {
	if len(shape) == 0 {
		return "scalar"
	}
	extents := make([]string, len(shape))
	for i, extent := range shape {
		extents[i] = strconv.Itoa(extent)
	}
	return strings.Join(extents, "x")
}
