package npy

import (
	"bytes"
	"reflect"
	"testing"

	"github.com/lento/lento/internal/files/ndarray"
)

func TestOtherWritersHeaders(t *testing.T) {
	want := ndarray.Header{Type: ndarray.Type{Kind: ndarray.Int, Size: 2, BigEndian: true}, Shape: []int{3, 5}, Fortran: true}
	for _, dict := range []string{
		"{'descr': '>i2', 'fortran_order': True, 'shape': (3L, 5L), }  \n",
		`{"shape":(3,5),"fortran_order":True,"descr":">i2"}`,
	} {
		if got, err := parseDict(dict); err != nil || !reflect.DeepEqual(got, want) {
			t.Errorf("%s: got %+v, %v", dict, got, err)
		}
	}
}

func TestAMatrixHeaderHasOneSize(t *testing.T) {
	for _, shape := range [][]int{{0, 1}, {1 << 30, 1 << 24}} {
		if n := len(Header(ndarray.Float64, shape)); n != 128 {
			t.Errorf("%v takes %d bytes", shape, n)
		}
	}
}

func FuzzHeader(f *testing.F) {
	f.Add(Header(ndarray.Float64, []int{3, 5}))
	f.Add([]byte(Magic + "\x02\x00\xff\xff\xff\xff"))
	f.Fuzz(func(t *testing.T, data []byte) {
		h, size, err := ReadHeader(bytes.NewReader(data))
		if err != nil || h.Type.IsText() {
			return
		}
		h.Fortran = false
		again, _, err := ReadHeader(bytes.NewReader(Header(h.Type, h.Shape)))
		if err != nil || !reflect.DeepEqual(again, h) || size > int64(len(data)) || h.Len() < 0 {
			t.Errorf("%+v came back as %+v: %v", h, again, err)
		}
	})
}
