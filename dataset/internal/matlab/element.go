package matlab

import (
	"bytes"
	"context"
	"encoding/binary"
	"slices"

	"github.com/lento/lento/dataset/internal/store"
	"github.com/lento/lento/internal/files/ndarray"
)

// Kinds of data element and classes of array, under the format's names for them.
const (
	miMatrix     = 14
	miCompressed = 15
	miUTF8       = 16

	mxCell   = 1
	mxStruct = 2
	mxChar   = 4
	mxSparse = 5
	mxDouble = 6
	mxUint64 = 15
	mxOpaque = 17
)

const (
	tagSize = 8
	// descriptionBytes holds the flags, shape and name of any array, and the flags of its first cell.
	descriptionBytes = 1024
)

// element is a tagged run of bytes.
type element struct {
	kind uint32
	data store.Blob
}

// tag says what an element holds, and where its data and the next element lie from its start.
type tag struct {
	kind              uint32
	start, size, next int64
}

func parseTag(b []byte, order binary.ByteOrder) tag {
	t := tag{kind: order.Uint32(b), start: tagSize, size: int64(order.Uint32(b[4:]))}
	if small := t.kind >> 16; small != 0 {
		t = tag{kind: t.kind & 0xffff, start: 4, size: int64(small)} // up to four bytes share the tag's eight
	}
	t.next = t.start + t.size
	if t.kind != miCompressed {
		t.next = (t.next + 7) &^ 7
	}
	return t
}

// elements lists those of a seekable blob, from an offset to its end.
func (f *file) elements(ctx context.Context, blob store.Blob, at int64) ([]element, error) {
	s, err := blob.Open(ctx)
	if err != nil {
		return nil, err
	}
	defer s.Close()
	var elements []element
	for b := make([]byte, tagSize); at < blob.Size; {
		if _, err := s.At.ReadAt(b, at); err != nil {
			return nil, store.Explain(err)
		}
		t := parseTag(b, f.order)
		if t.kind == 0 || at+t.start+t.size > blob.Size {
			return nil, errDamaged
		}
		if len(elements) == maxEntries {
			return nil, errTooMany
		}
		elements, at = append(elements, element{t.kind, blob.Section(at+t.start, t.size)}), at+t.next
	}
	return elements, nil
}

// vector returns the header of e as an array of one axis. MATLAB stores numbers in any type that holds them.
func (f *file) vector(e element) (ndarray.Header, error) {
	const kinds = "-iuiuiuf-f--iu--uuu"
	sizes := [len(kinds)]int{0, 1, 1, 2, 2, 4, 4, 4, 0, 8, 0, 0, 8, 8, 0, 0, 1, 2, 4}
	if int64(e.kind) >= int64(len(kinds)) || sizes[e.kind] == 0 {
		return ndarray.Header{}, errDamaged
	}
	t := ndarray.Type{Kind: ndarray.Kind(kinds[e.kind]), Size: sizes[e.kind], BigEndian: f.order == binary.BigEndian}
	return ndarray.Header{Type: t, Shape: []int{int(e.data.Size) / t.Size}, Fortran: true}, nil
}

// description is the start of an array.
type description struct {
	class, firstCell byte
	complex, logical bool
	shape            []int
	name             string
	object           string // the class of an object, such as "table"
	size             int64  // in bytes
}

func (d description) count() int { return ndarray.Header{Shape: d.shape}.Len() }

func (d description) isNumeric() bool {
	return d.class >= mxSparse && d.class <= mxUint64 && !d.complex
}

func describe(head []byte, order binary.ByteOrder) (d description, err error) {
	if len(head) == 0 {
		return description{class: mxDouble, shape: []int{0, 0}}, nil // an empty cell or field
	}
	next := func() []byte {
		if d.size+tagSize <= int64(len(head)) {
			if t, at := parseTag(head[d.size:], order), d.size; at+t.start+t.size <= int64(len(head)) {
				d.size += t.next
				return head[at+t.start:][:t.size]
			}
		}
		err = errDamaged
		return nil
	}
	flags := next()
	if len(flags) < 4 {
		return d, errDamaged
	}
	const complexFlag, logicalFlag = 0x800, 0x200
	bits := order.Uint32(flags)
	d.class, d.complex, d.logical = byte(bits), bits&complexFlag != 0, bits&logicalFlag != 0
	if d.class != mxOpaque {
		for extents := next(); len(extents) >= 4; extents = extents[4:] {
			d.shape = append(d.shape, int(int32(order.Uint32(extents))))
		}
		if len(d.shape) < 2 || d.count() < 0 {
			return d, errDamaged
		}
	}
	d.name = string(next())
	if d.class == mxOpaque {
		next() // the system of types, MCOS
		d.object = string(next())
	}
	if at := d.size + 2*tagSize; d.class == mxCell && at+4 <= int64(len(head)) {
		d.firstCell = byte(order.Uint32(head[at:]))
	}
	return d, err
}

// fieldNames reads the two elements that name the fields of a struct: the room for each name, and the names.
func (f *file) fieldNames(ctx context.Context, room, packed element) (names []string, err error) {
	size, err := room.data.Head(ctx, 4)
	if err != nil || len(size) < 4 || f.order.Uint32(size) == 0 || packed.data.Size > maxEntries {
		return nil, errDamaged
	}
	all, err := packed.data.Head(ctx, maxEntries)
	for name := range slices.Chunk(all, int(f.order.Uint32(size))) {
		name, _, _ = bytes.Cut(name, []byte{0})
		names = append(names, string(name))
	}
	return names, err
}
