package array

import (
	"errors"

	"github.com/lento/lento/dataset/internal/store"
	"github.com/lento/lento/internal/files/ndarray"
)

// ErrTooLarge is the error for an array that would have to be held in memory, and is too large for that.
var ErrTooLarge = errors.New("it is larger than the limit for text and sparse arrays; save plain numbers")

// Texts returns texts as a vector.
func Texts(texts []string) (Array, error) {
	const mostBytes = 1 << 30
	h := ndarray.Header{Type: ndarray.Type{Kind: ndarray.Bytes, Size: 1}, Shape: []int{len(texts)}}
	for _, text := range texts {
		h.Type.Size = max(h.Type.Size, len(text))
	}
	if h.Size() < 0 || h.Size() > mostBytes {
		return Array{}, ErrTooLarge
	}
	packed := make([]byte, h.Size())
	for i, text := range texts {
		copy(packed[i*h.Type.Size:], text)
	}
	return Array{Header: h, Body: store.Memory(packed)}, nil
}
