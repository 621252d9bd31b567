// Package idx finds the array in an IDX file, the format in which MNIST comes.
package idx

import (
	"context"
	"encoding/binary"
	"errors"

	"github.com/lento/lento/dataset/internal/array"
	"github.com/lento/lento/dataset/internal/store"
	"github.com/lento/lento/internal/files/ndarray"
)

// elementType decodes the third byte of a file. The size is 0 for an unknown code.
func elementType(code byte) ndarray.Type {
	const first = 0x08
	t := ndarray.Type{BigEndian: true}
	if i := int(code) - first; i >= 0 && i < 7 {
		t.Kind, t.Size = ndarray.Kind("ui-iiff"[i]), [...]int{1, 1, 0, 2, 4, 4, 8}[i]
	}
	return t
}

// Is reports whether head is the start of an IDX file: two zeros, the type and the number of axes.
func Is(head []byte) bool {
	return len(head) >= 4 && head[0] == 0 && head[1] == 0 && elementType(head[2]).Size > 0 &&
		head[3] >= 1 && head[3] <= ndarray.MaxAxes
}

// Array returns the array of a file.
func Array(ctx context.Context, file store.Blob) (array.Array, error) {
	head, err := file.Head(ctx, 4+4*ndarray.MaxAxes)
	if err != nil {
		return array.Array{}, err
	}
	if !Is(head) || len(head) < 4+4*int(head[3]) {
		return array.Array{}, errors.New("the IDX header is damaged or cut short")
	}
	h := ndarray.Header{Type: elementType(head[2]), Shape: make([]int, head[3])}
	for i := range h.Shape {
		h.Shape[i] = int(binary.BigEndian.Uint32(head[4+4*i:]))
	}
	return array.After(h, file, int64(4+4*len(h.Shape)))
}
