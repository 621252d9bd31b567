// Package npy reads and writes the header of NumPy's .npy format, versions 1 to 3.
//
// It does not use npyio's parser, which lacks version 3, allocates whatever length a header claims, and panics on a
// header that has no line end or has its keys in another order.
package npy

import (
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"strconv"
	"strings"
	"time"

	"golang.org/x/text/encoding/charmap"

	"github.com/lento/lento/internal/files/ndarray"
)

// Magic begins every .npy file.
const Magic = "\x93NUMPY"

const (
	maxHeader  = 1 << 20
	maxElement = 1 << 20
)

var errDamaged = errors.New("the .npy header is damaged or cut short")

// TypeError reports an array whose elements are neither real numbers nor text.
type TypeError struct {
	What   string // a few words for the elements
	Remedy string
}

func (e *TypeError) Error() string { return "the array holds " + e.What + "; " + e.Remedy }

// ReadHeader reads a header, leaves r at the first element, and returns the number of bytes read.
func ReadHeader(r io.Reader) (h ndarray.Header, size int64, err error) {
	dict, size, err := readDict(r, maxHeader)
	if err != nil {
		return h, 0, err
	}
	h, err = parseDict(dict)
	return h, size, err
}

// readDict returns the text of a header that is at most so long, and the number of bytes read.
func readDict(r io.Reader, longest int64) (dict string, size int64, err error) {
	var start [12]byte
	size = 10
	if _, err := io.ReadFull(r, start[:size]); err != nil || string(start[:len(Magic)]) != Magic {
		return "", 0, errDamaged
	}
	version := start[len(Magic)]
	switch version {
	case 1:
	case 2, 3:
		size = 12
	default:
		return "", 0, fmt.Errorf("version %d of the .npy format is unknown", version)
	}
	_, err = io.ReadFull(r, start[10:size])
	length := int64(binary.LittleEndian.Uint32(start[8:]))
	if err != nil || length > longest {
		return "", 0, errDamaged
	}
	text, err := io.ReadAll(io.LimitReader(r, length))
	if err != nil || int64(len(text)) < length {
		return "", 0, errDamaged
	}
	if version < 3 {
		text, err = charmap.ISO8859_1.NewDecoder().Bytes(text)
	}
	return string(text), size + length, err
}

// parseDict reads a Python literal such as {'descr': '<f8', 'fortran_order': False, 'shape': (3, 5), }.
func parseDict(dict string) (h ndarray.Header, err error) {
	dict = strings.ReplaceAll(strings.Join(strings.Fields(dict), ""), `"`, "'")
	if strings.Contains(dict, "'descr':[") {
		return h, &TypeError{"records", "save a plain array, or the table in a .npy file of its own, or as CSV or Parquet"}
	}
	descr, hasDescr := between(dict, "'descr':'", "'")
	shape, hasShape := between(dict, "'shape':(", ")")
	h.Fortran = strings.Contains(dict, "'fortran_order':True")
	if !hasDescr || !hasShape || h.Fortran == strings.Contains(dict, "'fortran_order':False") {
		return h, errDamaged
	}
	for field := range strings.FieldsFuncSeq(shape, func(r rune) bool { return r == ',' }) {
		extent, err := strconv.Atoi(strings.TrimSuffix(field, "L")) // Python 2 marked long integers
		if err != nil {
			return h, errDamaged
		}
		h.Shape = append(h.Shape, extent)
	}
	if h.Type, err = parseType(descr); err == nil && h.Len() < 0 {
		err = h.Fills(0)
	}
	return h, err
}

func between(s, before, after string) (string, bool) {
	_, s, _ = strings.Cut(s, before)
	s, _, found := strings.Cut(s, after)
	return s, found
}

// ticks holds the units of datetime64 that are read.
var ticks = map[string]time.Duration{
	"M8[D]": 24 * time.Hour, "M8[h]": time.Hour, "M8[m]": time.Minute, "M8[s]": time.Second,
	"M8[ms]": time.Millisecond, "M8[us]": time.Microsecond, "M8[ns]": time.Nanosecond,
}

func parseType(descr string) (ndarray.Type, error) {
	t := ndarray.Type{BigEndian: strings.HasPrefix(descr, ">")}
	code := strings.TrimLeft(descr, "<>|=")
	if code == "" {
		return t, errDamaged
	}
	t.Kind = ndarray.Kind(code[0])
	t.Size, _ = strconv.Atoi(code[1:])
	switch code {
	case "b1", "i1", "i2", "i4", "i8", "u1", "u2", "u4", "u8", "f2", "f4", "f8":
		return t, nil
	}
	switch {
	case ticks[code] != 0:
		t.Size, t.Tick = 8, ticks[code]
		return t, nil
	case t.Kind == ndarray.Time:
		return t, &TypeError{"dates in an unusual unit", "save it after .astype('datetime64[ns]')"}
	case t.IsText() && t.Size > 0 && t.Size <= maxElement:
		if t.Kind == ndarray.Unicode {
			t.Size *= 4
		}
		return t, nil
	case t.Kind == 'c':
		return t, &TypeError{"complex numbers", "save their real and imaginary parts as columns"}
	case t.Kind == 'O':
		return t, &TypeError{"pickled Python objects", "save it after .astype(str) if it holds text, and otherwise after .astype(float)"}
	case t.Kind == 'm':
		return t, &TypeError{"durations", "save it after dividing it by numpy.timedelta64(1, 's')"}
	}
	return t, &TypeError{fmt.Sprintf("elements of type %.20q", descr), "save it after .astype(float)"}
}

// Header returns the header of an array of numbers in C order. It takes 128 bytes for any matrix, so a writer can
// fill in the number of rows last.
func Header(t ndarray.Type, shape []int) []byte {
	order := '<'
	if t.BigEndian {
		order = '>'
	}
	dict := fmt.Appendf(nil, "{'descr': '%c%c%d', 'fortran_order': False, 'shape': (", order, t.Kind, t.Size)
	for _, extent := range shape {
		dict = fmt.Appendf(dict, "%d, ", extent)
	}
	dict = append(dict, "), }"...)
	const prefix, align = len(Magic) + 4, 64
	for (prefix+len(dict)+1)%align != 0 {
		dict = append(dict, ' ')
	}
	dict = append(dict, '\n')
	return append(binary.LittleEndian.AppendUint16([]byte(Magic+"\x01\x00"), uint16(len(dict))), dict...)
}
