package dataset

import (
	"bytes"
	"encoding/binary"
	"testing"
)

// MATLAB tags the values of a logical sparse matrix as doubles, and writes bytes. SciPy cannot write such a file.
func TestLogicalSparseAsMATLABWritesIt(t *testing.T) {
	const miInt8, miInt32, miUint32, miDouble, miMatrix, logicalSparse = 1, 5, 6, 9, 14, 0x205
	element := func(kind uint32, data any) []byte {
		b, err := binary.Append(nil, binary.LittleEndian, []uint32{kind, uint32(binary.Size(data))})
		if err == nil {
			b, err = binary.Append(b, binary.LittleEndian, data)
		}
		if err != nil {
			t.Fatal(err)
		}
		return append(b, make([]byte, -len(b)&7)...)
	}
	for _, values := range []any{[]byte{1, 1, 1}, []float64{1, 1, 1}} {
		file := append(bytes.Repeat([]byte{' '}, 124), "\x00\x01IM"...)
		file = append(file, element(miMatrix, bytes.Join([][]byte{
			element(miUint32, []uint32{logicalSparse, 3}), element(miInt32, []int32{3, 2}), element(miInt8, []byte("spikes")),
			element(miInt32, []int32{0, 2, 1}), element(miInt32, []int32{0, 2, 3}), element(miDouble, values),
		}, nil))...)
		wantRows(t, "1 0, 0 1, 1 0", Options{Stdin: bytes.NewReader(file)}, "-")
	}
}
