package hdf5

import (
	"cmp"
	"context"
	"encoding/binary"
	"fmt"
	"math"
	"path"

	"github.com/lento/lento/internal/files/ndarray"
)

// Contents is a word or two for the elements of a dataset.
type Contents string

// What a dataset may hold.
const (
	Numbers    Contents = "numbers"
	Text       Contents = "text"
	References Contents = "references"
	Records    Contents = "records or complex numbers"
	Other      Contents = "elements of an unusual type"
	BrokenLink Contents = "link that leads nowhere"
)

// Object is a group or a dataset.
type Object struct {
	ndarray.Header
	Name    string // below the group that listed it
	IsGroup bool
	Holds   Contents
	MATLAB  Attributes

	// The object lies at a path below the target of a reference, or below the file's root if the reference is 0.
	file      string
	reference uint64
	path      string

	// small holds the elements of a tiny dataset. A cell array may have a million, too many to open the file for each.
	small []byte
}

// Attributes are what MATLAB notes about an array.
type Attributes struct {
	Class string
	// IsEmpty is set if the array has no elements. The dataset then holds its shape.
	IsEmpty bool
	// SparseRows is the height of a sparse matrix, and -1 for anything else.
	SparseRows int
}

// Root returns the group at the top of a file.
func Root(file string) *Object { return &Object{IsGroup: true, file: file, path: "."} }

// Members describes the objects in a group, in the order of their names.
func (o *Object) Members(ctx context.Context) ([]*Object, error) { return o.members(ctx, false) }

func (o *Object) members(ctx context.Context, deep bool) (members []*Object, err error) {
	err = use(ctx, o.file, func(s *session) {
		const byName, rising = 0, 0
		group := s.open(o)
		reported = nil
		if deep {
			s.check(h5.Lvisit(group, byName, rising, h5.onName, 0))
		} else {
			s.check(h5.Literate(group, byName, rising, nil, h5.onName, 0))
		}
		for _, name := range reported {
			if s.err = cmp.Or(s.err, ctx.Err()); s.err != nil {
				return
			}
			member := &Object{Name: name, file: o.file, reference: o.reference, path: path.Join(o.path, name)}
			if opened := h5.Oopen(group, name, useDefault); opened < 0 {
				member.Holds = BrokenLink // it may not be the one that is wanted
			} else {
				s.describe(member, opened)
			}
			members = append(members, member)
		}
	})
	return members, err
}

// Targets describes the first n objects that a dataset of references points to.
func (o *Object) Targets(ctx context.Context, n int) (targets []*Object, err error) {
	if o.Holds != References || o.Len() > maxHeld {
		return nil, fmt.Errorf("it holds %s %s, where at most %d references are expected",
			ndarray.FormatShape(o.Shape), o.Holds, maxHeld)
	}
	err = use(ctx, o.file, func(s *session) {
		dataset, raw := s.openAgain(o), make([]byte, o.Size())
		s.read(dataset, nil, nil, raw)
		for ; len(raw) > 0 && len(targets) < n && s.err == nil; raw = raw[o.Type.Size:] {
			target := &Object{file: o.file, reference: binary.NativeEndian.Uint64(raw), path: "."}
			s.describe(target, s.dereference(target.reference))
			targets, s.err = append(targets, target), cmp.Or(s.err, ctx.Err())
		}
	})
	return targets, err
}

func (s *session) dereference(reference uint64) id {
	const toObject = 0
	return h5.Rderef(s.file, useDefault, toObject, &reference)
}

func (s *session) open(o *Object) id {
	from := s.file
	if o.reference != 0 {
		from = s.keep(s.dereference(o.reference))
	}
	if o.path == "." {
		return from
	}
	return s.keep(h5.Oopen(from, o.path, useDefault))
}

// describe fills in o from the open object, which it closes.
func (s *session) describe(o *Object, object id) {
	const groupID, datasetID, smallBytes = 2, 5, 256
	defer s.closeAfter(len(s.ids))
	s.keep(object)
	o.MATLAB = s.attributes(object)
	if kind := h5.IgetType(object); kind != datasetID {
		o.IsGroup, o.Holds = kind == groupID, Other
		return
	}
	o.Holds, o.Header = s.header(object)
	if o.MATLAB.Class != "" && o.Holds == Numbers && o.Size() <= smallBytes && s.err == nil {
		o.small = make([]byte, o.Size())
		s.read(object, nil, nil, o.small)
	}
}

// header returns what a dataset holds, and its shape and type.
func (s *session) header(dataset id) (holds Contents, h ndarray.Header) {
	space := s.keep(h5.DgetSpace(dataset))
	var extents [ndarray.MaxAxes]uint64 // as many as the library allows
	h.Shape = ints(extents[:s.check(h5.Sextents(space, &extents[0], nil))])
	if len(h.Shape) == 0 && h5.Spoints(space) == 0 {
		h.Shape = []int{0}
	}
	holds, h.Type = s.elementType(s.keep(h5.DgetType(dataset)))
	if h.Len() < 0 {
		s.err = cmp.Or(s.err, h.Fills(0))
	}
	return holds, h
}

func ints(extents []uint64) []int {
	shape := make([]int, len(extents))
	for i, extent := range extents {
		shape[i] = int(min(extent, math.MaxInt))
	}
	return shape
}

// The library's classes of type.
const (
	integerClass   = 0
	floatClass     = 1
	stringClass    = 3
	bitfieldClass  = 4
	compoundClass  = 6
	referenceClass = 7
	enumClass      = 8
)

// native returns the type of this machine into which the library converts a stored type.
func (s *session) native(stored id) id {
	const smallestThatFits = 1
	if class := h5.Tclass(stored); class == stringClass || class == referenceClass {
		return stored
	}
	return s.keep(h5.Tnative(stored, smallestThatFits))
}

// elementType says what a stored type holds, and how read delivers it.
func (s *session) elementType(stored id) (Contents, ndarray.Type) {
	const referenceSize, unsigned, halfBias = 8, 0, 15
	class := h5.Tclass(stored)
	switch size := int(h5.Tsize(stored)); {
	case class == stringClass:
		return Text, ndarray.Type{Kind: ndarray.Bytes, Size: size}
	case class == referenceClass && size == referenceSize:
		return References, ndarray.Type{Size: size}
	case class == compoundClass:
		return Records, ndarray.Type{}
	case size > 8, class != integerClass && class != floatClass && class != bitfieldClass && class != enumClass:
		return Other, ndarray.Type{}
	}
	native := s.native(stored)
	t := ndarray.Type{Kind: ndarray.Int, Size: int(h5.Tsize(native)), BigEndian: ndarray.Float64.BigEndian}
	switch {
	case class == floatClass && t.Size < 4 && h5.Tbias(native) != halfBias, t.Size > 8:
		return Other, ndarray.Type{}
	case class == floatClass:
		t.Kind = ndarray.Float
	case class == enumClass && t.Size == 1 && h5.Tmember(native, "TRUE") == 1: // as h5py stores a bool
		t.Kind = ndarray.Bool
	case class == bitfieldClass, h5.Tsign(native) == unsigned:
		t.Kind = ndarray.Uint
	}
	return Numbers, t
}

func (s *session) attributes(object id) Attributes {
	a := Attributes{SparseRows: -1}
	if a.Class = s.attribute(object, "MATLAB_class"); a.Class != "" {
		a.IsEmpty = s.attribute(object, "MATLAB_empty") == "1"
		_, _ = fmt.Sscan(s.attribute(object, "MATLAB_sparse"), &a.SparseRows) // it stays if there is no number
	}
	return a
}

// attribute returns, as text, the value of an attribute that is one number or text. Otherwise it returns nothing.
func (s *session) attribute(object id, name string) string {
	if h5.Aexists(object, name) <= 0 {
		return ""
	}
	attribute := s.keep(h5.Aopen(object, name, useDefault))
	stored := s.keep(h5.AgetType(attribute))
	holds, t := s.elementType(stored)
	if h5.Spoints(s.keep(h5.AgetSpace(attribute))) != 1 || holds != Numbers && holds != Text || s.err != nil {
		return ""
	}
	if holds == Text {
		return s.texts(stored, 1, func(dst []byte) { s.check(h5.Aread(attribute, stored, &dst[0])) })[0]
	}
	raw := make([]byte, t.Size)
	s.check(h5.Aread(attribute, s.native(stored), &raw[0]))
	return string(t.AppendText(nil, raw))
}
