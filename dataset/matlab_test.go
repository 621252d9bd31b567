package dataset

import (
	"bytes"
	"encoding/binary"
	"strings"
	"testing"
)

const miInt8, miInt32, miUint32, miDouble, miMatrix, miUTF8 = 1, 5, 6, 9, 14, 16

func element(t *testing.T, kind uint32, data any) []byte {
	b, err := binary.Append(nil, binary.LittleEndian, []uint32{kind, uint32(binary.Size(data))})
	if err == nil {
		b, err = binary.Append(b, binary.LittleEndian, data)
	}
	if err != nil {
		t.Fatal(err)
	}
	return append(b, make([]byte, -len(b)&7)...)
}

// matFile holds one variable, of three rows.
func matFile(t *testing.T, flags uint32, columns int32, contents ...[]byte) string {
	head := [][]byte{
		element(t, miUint32, []uint32{flags, 3}), element(t, miInt32, []int32{3, columns}), element(t, miInt8, []byte("v")),
	}
	file := append(bytes.Repeat([]byte{' '}, 124), "\x00\x01IM"...)
	return write(t, "v.mat", append(file, element(t, miMatrix, bytes.Join(append(head, contents...), nil))...))
}

// MATLAB tags the values of a logical sparse matrix as doubles, and writes bytes. Octave gives it the class uint8. SciPy
// cannot write such files.
func TestLogicalSparseAsMATLABAndOctaveWriteIt(t *testing.T) {
	const logicalSparse, logicalUint8 = 0x205, 0x209
	for _, flags := range []uint32{logicalSparse, logicalUint8} {
		for _, values := range []any{[]byte{1, 1, 1}, []float64{1, 1, 1}} {
			wantRows(t, "1 0, 0 1, 1 0", Options{}, matFile(t, flags, 2,
				element(t, miInt32, []int32{0, 2, 1}), element(t, miInt32, []int32{0, 2, 3}), element(t, miDouble, values)))
		}
	}
}

func TestOctaveCountsCharactersInBytes(t *testing.T) {
	const char = 4
	labels := matFile(t, char, 2, element(t, miUTF8, []byte("a\xc3b \xa9b")))
	if _, c := read(t, Options{Labels: labels}, csv(t, "5\n3\n4\n")); !strings.Contains(c.text, "é") {
		t.Errorf("got %q", c.text)
	}
}

func TestOctavesOwnFormats(t *testing.T) {
	const head, matrix = "# Created by Octave 7.3.0\n", "# name: X\n# type: matrix\n# rows: 2\n# columns: 2\n 5 2\n 3 7\n\n"
	wantRows(t, "5 2, 3 7", Options{}, csv(t, head+matrix))
	for _, file := range []string{
		head + matrix + matrix, head + "# name: X\n# type: matrix\n# ndims: 3\n 1 1 1\n 5\n", "Octave-1-L\x00",
	} {
		wantError(t, "Octave...-v7", Options{}, csv(t, file))
	}
}

func TestObjectsAreNamedWithARemedy(t *testing.T) {
	const opaque = 17
	texts := [][]byte{element(t, miUint32, []uint32{opaque, 0})}
	for _, text := range []string{"T", "MCOS", "table"} {
		texts = append(texts, element(t, miInt8, []byte(text)))
	}
	file := append(bytes.Repeat([]byte{' '}, 124), "\x00\x01IM"...)
	path := write(t, "table.mat", append(file, element(t, miMatrix, bytes.Join(texts, nil))...))
	wantError(t, "T (MATLAB table)...writetable(T, 'data.csv')", Options{}, path)
}
