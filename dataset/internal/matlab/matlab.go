// Package matlab finds the arrays in MAT-files: of version 4, of version 5, which MATLAB also writes for -v6 and -v7, and
// of version 7.3, which is HDF5.
package matlab

import (
	"context"
	"encoding/binary"
	"errors"
	"fmt"

	"github.com/lento/lento/dataset/internal/array"
	"github.com/lento/lento/dataset/internal/store"
)

const (
	headerSize = 128
	// maxNesting is the most structs and cells that an array may lie within.
	maxNesting = 32
	// maxEntries is the most variables that a file may have, and the most elements of a cell array or struct.
	maxEntries = 1 << 22
)

var (
	errDamaged     = errors.New("the MAT-file is damaged or cut short")
	errNoVariables = errors.New("the MAT-file holds no variables")
	errTooMany     = fmt.Errorf("it has more than the limit of %d variables or cells", maxEntries)
	errNesting     = fmt.Errorf("structs and cells are nested deeper than the limit of %d", maxNesting)
)

type file struct {
	blob  store.Blob
	order binary.ByteOrder
	spool *store.Spool
}

// version reads the end of a header of version 5 or later. The text before it is no guide.
func version(head []byte) (order binary.ByteOrder, major int) {
	if len(head) < headerSize {
		return nil, 0
	}
	switch end := string(head[headerSize-4 : headerSize]); end {
	case "\x00\x01IM", "\x00\x02IM":
		return binary.LittleEndian, int(end[1])
	case "\x01\x00MI", "\x02\x00MI":
		return binary.BigEndian, int(end[0])
	}
	return nil, 0
}

// Is reports whether head is the start of a MAT-file of any version.
func Is(head []byte) bool {
	_, major := version(head)
	_, isV4 := parseV4(head)
	return major > 0 || isV4
}

// IsV73 reports whether head is the start of a MAT-file of version 7.3.
func IsV73(head []byte) bool {
	_, major := version(head)
	return major == 2
}

// Variables lists a file of version 4 or 5, which must be seekable. A compressed variable is unpacked into spool once
// it is needed.
func Variables(ctx context.Context, blob store.Blob, spool *store.Spool) ([]array.Variable, error) {
	head, err := blob.Head(ctx, headerSize)
	if err != nil {
		return nil, err
	}
	f := &file{blob: blob, spool: spool}
	if f.order, _ = version(head); f.order == nil {
		return f.v4Variables(ctx)
	}
	elements, err := f.elements(ctx, blob, headerSize)
	if err != nil {
		return nil, err
	}
	var variables []array.Variable
	for _, e := range elements {
		m, err := f.readMatrix(ctx, e, 0)
		if err != nil {
			return nil, err
		}
		if m.name != "" { // one without a name is MATLAB's own store for objects
			variables = append(variables, m.variable())
		}
	}
	if variables == nil {
		return nil, errNoVariables
	}
	return variables, nil
}
