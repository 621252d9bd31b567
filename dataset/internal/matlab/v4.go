package matlab

import (
	"bytes"
	"context"
	"encoding/binary"

	"github.com/lento/lento/dataset/internal/array"
	"github.com/lento/lento/internal/files/ndarray"
)

// A version 4 file is a series of matrices, each with five 32-bit numbers and a name before its elements.
const (
	v4Prefix  = 20
	v4MaxName = 256
)

type v4Header struct {
	ndarray.Header
	name    string
	form    uint32 // 0 numbers, 1 text, 2 sparse
	complex bool
	size    int64 // of the header
}

func parseV4(head []byte) (h v4Header, ok bool) {
	if len(head) < v4Prefix {
		return h, false
	}
	// The first number's decimal digits are the byte order, a zero, the element type and the form.
	var order binary.ByteOrder = binary.LittleEndian
	code := order.Uint32(head)
	if h.Type.BigEndian = code >= 100; h.Type.BigEndian {
		order = binary.BigEndian
		code = order.Uint32(head) - 1000
	}
	imaginary, nameSize := order.Uint32(head[12:]), order.Uint32(head[16:])
	h.size, h.form, h.complex = v4Prefix+int64(nameSize), code%10, imaginary == 1
	if code >= 60 || h.form > 2 || imaginary > 1 || nameSize < 2 || nameSize > v4MaxName ||
		int64(len(head)) < h.size || head[h.size-1] != 0 {
		return h, false
	}
	h.Type.Kind, h.Type.Size = ndarray.Kind("ffiiuu"[code/10]), [...]int{8, 4, 4, 2, 2, 1}[code/10]
	h.Shape, h.Fortran = []int{int(order.Uint32(head[4:])), int(order.Uint32(head[8:]))}, true
	h.name = string(bytes.TrimRight(head[v4Prefix:h.size], "\x00"))
	return h, h.Len() >= 0
}

func (f *file) v4Variables(ctx context.Context) ([]array.Variable, error) {
	var variables []array.Variable
	for at := int64(0); at < f.blob.Size; {
		head, err := f.blob.Section(at, f.blob.Size-at).Head(ctx, v4Prefix+v4MaxName)
		if err != nil {
			return nil, err
		}
		h, ok := parseV4(head)
		if !ok {
			return nil, errDamaged
		}
		a := array.Array{Header: h.Header, Name: ":" + h.name, Body: f.blob.Section(at+h.size, h.Size())}
		v := array.Variable{Name: h.name, Shape: h.Shape}
		at += h.size + h.Size()
		switch {
		case h.complex:
			v.What, at = "complex", at+h.Size()
		case h.form == 2:
			v.What = "sparse"
		case h.form == 1:
			v.What, v.Load = "text", func(ctx context.Context) ([]array.Array, error) {
				rows, err := charRows(ctx, a)
				return textVector(a.Name, rows, err)
			}
		default:
			v.What, v.Numeric = "numbers", true
			v.Load = func(context.Context) ([]array.Array, error) { return []array.Array{a}, nil }
		}
		if at > f.blob.Size {
			return nil, errDamaged
		}
		variables = append(variables, v)
	}
	return variables, nil
}
