// Package hdf5 finds the arrays in HDF5 files, through the system's libhdf5.
//
// The library is loaded when the first such file is met, so the program starts without it. No file stays open between
// calls.
package hdf5

import (
	"bytes"
	"context"
	"errors"

	"github.com/lento/lento/dataset/internal/array"
	"github.com/lento/lento/dataset/internal/store"
)

// Is reports whether head is the start of an HDF5 file, which may follow 512 bytes of its writer's own.
func Is(head []byte) bool {
	const magic, userBlock = "\x89HDF\r\n\x1a\n", 512
	return bytes.HasPrefix(head, []byte(magic)) || bytes.HasPrefix(head[min(userBlock, len(head)):], []byte(magic))
}

// Variables lists the datasets of a file at any depth, under names such as GROUP/NAME.
func Variables(ctx context.Context, path string, spool *store.Spool) ([]array.Variable, error) {
	objects, err := Root(path).members(ctx, true)
	if err != nil {
		return nil, err
	}
	var variables []array.Variable
	for _, o := range objects {
		if o.IsGroup {
			continue
		}
		v := array.Variable{Name: o.Name, Shape: o.Shape, What: string(o.Holds), Numeric: o.Holds == Numbers}
		switch o.Holds {
		case Numbers, Text:
			v.Load = func(ctx context.Context) ([]array.Array, error) {
				a, err := o.Array(ctx, spool)
				a.Name = ":" + o.Name
				return []array.Array{a}, err
			}
		case Records:
			v.Remedy = "save a plain array of real numbers, or a table as Parquet or CSV"
		}
		variables = append(variables, v)
	}
	if variables == nil {
		return nil, errors.New("the HDF5 file holds no datasets")
	}
	return variables, nil
}
