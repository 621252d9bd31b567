// Package numpy finds the arrays in .npy and .npz files.
package numpy

import (
	"archive/zip"
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"strings"

	"github.com/klauspost/compress/flate"

	"github.com/lento/lento/dataset/internal/array"
	"github.com/lento/lento/dataset/internal/store"
	"github.com/lento/lento/internal/files/ndarray"
	"github.com/lento/lento/internal/files/npy"
	"github.com/lento/lento/internal/files/npz"
)

// Array returns the array of a .npy file. If its first bytes are at hand and hold the header, it is not opened.
func Array(ctx context.Context, file store.Blob, head []byte) (array.Array, error) {
	if h, start, err := npy.ReadHeader(bytes.NewReader(head)); err == nil {
		return array.After(h, file, start)
	}
	s, err := file.Open(ctx)
	if err != nil {
		return array.Array{}, err
	}
	defer s.Close()
	h, start, err := npy.ReadHeader(s)
	if err != nil {
		return array.Array{Header: h}, err
	}
	return array.After(h, file, start)
}

// Variables lists the arrays of a .npz file, which must be seekable, and names its other members.
func Variables(ctx context.Context, file store.Blob) (variables []array.Variable, others []string, err error) {
	s, err := file.Open(ctx)
	if err != nil {
		return nil, nil, err
	}
	defer s.Close()
	members, err := npz.Members(s.At, file.Size)
	if err != nil {
		return nil, nil, err
	}
	for _, m := range members {
		name, isArray := strings.CutSuffix(m.Name, ".npy")
		if !isArray {
			others = append(others, m.Name)
			continue
		}
		offset, err := m.DataOffset()
		if err != nil {
			return nil, nil, fmt.Errorf("the archive is damaged: %w", err)
		}
		body := file.Section(offset, int64(m.CompressedSize64))
		if m.Method == zip.Deflate {
			body = store.Inflated(body, int64(m.UncompressedSize64), inflate)
		}
		variables = append(variables, describe(ctx, name, body.WithCRC(m.CRC32)))
	}
	return variables, others, ctx.Err()
}

func inflate(r io.Reader) (io.Reader, error) { return flate.NewReader(r), nil }

// describe keeps any fault for Load to report, since the member may not be the one that is wanted.
func describe(ctx context.Context, name string, member store.Blob) array.Variable {
	a, err := Array(ctx, member, nil)
	a.Name = ":" + name
	v := array.Variable{Name: name, Shape: a.Shape, What: "numbers", Numeric: true}
	v.Load = func(context.Context) ([]array.Array, error) { return []array.Array{a}, err }
	var unusable *npy.TypeError
	switch {
	case errors.As(err, &unusable):
		v.What, v.Remedy, v.Numeric = unusable.What, unusable.Remedy, false
	case a.Type.Kind == ndarray.Time:
		v.What, v.Numeric = "times", false
	case a.Type.IsText():
		v.What, v.Numeric = "text", false
	}
	return v
}
