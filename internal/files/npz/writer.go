// Package npz writes and reads the NumPy archives that hold models, statistics and generated data.
package npz

import (
	"archive/zip"
	"fmt"
	"hash/crc32"
	"io"

	"github.com/lento/lento/internal/files/ndarray"
	"github.com/lento/lento/internal/files/npy"
)

// Writer writes an archive that numpy.load opens without pickle. The same calls give the same bytes.
// Its first error is returned by every later call, so it is enough to check Close.
type Writer struct {
	zip *zip.Writer
	err error
}

// NewWriter begins an archive.
func NewWriter(w io.Writer) *Writer { return &Writer{zip: zip.NewWriter(w)} }

// Floats adds a float64 array whose data is in C order. NumPy knows it by name; the member is name.npy.
func (w *Writer) Floats(name string, shape []int, data []float64) error {
	return w.array(name, ndarray.Float, shape, ndarray.Raw(data))
}

// Ints is Floats for an int64 array.
func (w *Writer) Ints(name string, shape []int, data []int) error {
	wide := make([]int64, len(data))
	for i, v := range data {
		wide[i] = int64(v)
	}
	return w.array(name, ndarray.Int, shape, ndarray.Raw(wide))
}

func (w *Writer) array(name string, kind ndarray.Kind, shape []int, body []byte) error {
	h := ndarray.Header{Type: ndarray.Float64, Shape: shape}
	h.Type.Kind = kind
	if w.err == nil && h.Size() != int64(len(body)) {
		w.err = fmt.Errorf("array %s: %d values do not fill the shape %v", name, len(body)/h.Type.Size, shape)
	}
	return w.member(name+".npy", npy.Header(h.Type, shape), body)
}

// Bytes adds a member that is no array, such as meta.json.
func (w *Writer) Bytes(name string, data []byte) error { return w.member(name, nil, data) }

func (w *Writer) member(name string, head, body []byte) error {
	if w.err != nil {
		return w.err
	}
	const firstOfJanuary1980, zipVersion = 1<<5 | 1, 20
	size := uint64(len(head) + len(body))
	var out io.Writer
	out, w.err = w.zip.CreateRaw(&zip.FileHeader{
		Name:               name,
		CreatorVersion:     zipVersion,
		ReaderVersion:      zipVersion,
		ModifiedDate:       firstOfJanuary1980, //nolint:staticcheck // CreateRaw ignores Modified
		CRC32:              crc32.Update(crc32.ChecksumIEEE(head), crc32.IEEETable, body),
		CompressedSize64:   size,
		UncompressedSize64: size,
	})
	for _, part := range [][]byte{head, body} {
		if w.err == nil {
			_, w.err = out.Write(part)
		}
	}
	return w.err
}

// Close ends the archive. It does not close the underlying writer.
func (w *Writer) Close() error {
	if w.err == nil {
		w.err = w.zip.Close()
	}
	return w.err
}
