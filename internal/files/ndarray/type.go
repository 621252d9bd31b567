// Package ndarray describes N-dimensional arrays as files store them, and decodes their elements.
package ndarray

import (
	"bytes"
	"encoding/binary"
	"io"
	"math"
	"slices"
	"strconv"
	"time"
	"unicode/utf8"
	"unsafe"
)

// Kind is a family of element types. The values are NumPy's letters.
type Kind byte

// The kinds of element.
const (
	Bool    Kind = 'b'
	Int     Kind = 'i'
	Uint    Kind = 'u'
	Float   Kind = 'f'
	Bytes   Kind = 'S' // text, padded with zeros
	Unicode Kind = 'U' // UTF-32 text, padded with zeros
	Time    Kind = 'M' // a count of ticks since 1970
)

// Type is the encoding of one element.
type Type struct {
	Kind      Kind
	Size      int // in bytes
	BigEndian bool
	Tick      time.Duration // of a Time
}

// Float64 is the type of a float64 in this machine's memory.
var Float64 = Type{Kind: Float, Size: 8, BigEndian: binary.NativeEndian.Uint16([]byte{0, 1}) == 1}

// IsText reports whether the elements are text or times, and not numbers.
func (t Type) IsText() bool { return t.Kind == Bytes || t.Kind == Unicode || t.Kind == Time }

// Raw returns the memory of values.
func Raw[T float64 | int64](values []T) []byte {
	return unsafe.Slice((*byte)(unsafe.Pointer(unsafe.SliceData(values))), 8*len(values))
}

// Read fills dst with numbers from r. It needs no buffer: the bytes are read into dst and widened where they lie.
func (t Type) Read(dst []float64, r io.Reader) error {
	if _, err := io.ReadFull(r, Raw(dst)[:len(dst)*t.Size]); err != nil {
		return err
	}
	t.Widen(dst)
	return nil
}

// Widen turns the len(values) elements that are packed at the start of the memory of values into float64s.
func (t Type) Widen(values []float64) {
	if t.BigEndian != Float64.BigEndian && t.Size > 1 {
		for raw := Raw(values)[:len(values)*t.Size]; len(raw) > 0; raw = raw[t.Size:] {
			slices.Reverse(raw[:t.Size])
		}
	}
	switch (Type{Kind: t.Kind, Size: t.Size}) {
	case Type{Kind: Float, Size: 2}:
		widen[uint16](values)
		for i, v := range values {
			values[i] = half(uint16(v))
		}
	case Type{Kind: Float, Size: 4}:
		widen[float32](values)
	case Type{Kind: Int, Size: 1}:
		widen[int8](values)
	case Type{Kind: Int, Size: 2}:
		widen[int16](values)
	case Type{Kind: Int, Size: 4}:
		widen[int32](values)
	case Type{Kind: Int, Size: 8}:
		widen[int64](values)
	case Type{Kind: Uint, Size: 1}, Type{Kind: Bool, Size: 1}:
		widen[uint8](values)
	case Type{Kind: Uint, Size: 2}:
		widen[uint16](values)
	case Type{Kind: Uint, Size: 4}:
		widen[uint32](values)
	case Type{Kind: Uint, Size: 8}:
		widen[uint64](values)
	}
}

// widen goes backwards, so that it overwrites only elements that it has already read.
func widen[T int8 | int16 | int32 | int64 | uint8 | uint16 | uint32 | uint64 | float32](values []float64) {
	packed := unsafe.Slice((*T)(unsafe.Pointer(unsafe.SliceData(values))), len(values))
	const run = 8 // at a time, which saves most checks of bounds and lets the conversions overlap
	n := len(values)
	for ; n >= run; n -= run {
		from, to := (*[run]T)(packed[n-run:n]), (*[run]float64)(values[n-run:n])
		a, b, c, d := float64(from[0]), float64(from[1]), float64(from[2]), float64(from[3])
		e, f, g, h := float64(from[4]), float64(from[5]), float64(from[6]), float64(from[7])
		to[0], to[1], to[2], to[3], to[4], to[5], to[6], to[7] = a, b, c, d, e, f, g, h
	}
	for i := n - 1; i >= 0; i-- {
		values[i] = float64(packed[i])
	}
}

// half decodes an IEEE 754 binary16 number.
func half(bits uint16) float64 {
	sign := uint64(bits>>15) << 63
	if bits&0x7c00 == 0x7c00 {
		return math.Float64frombits(sign | 0x7ff<<52 | uint64(bits&0x3ff)<<42)
	}
	// With its bits in a float64's places the number is right but for the exponents' biases, 15 and 1023.
	return math.Float64frombits(sign|uint64(bits&0x7fff)<<42) * 0x1p1008
}

// AppendText appends one element as a person would write it: integers exactly, and 1.0 as "1". A NaN adds nothing.
func (t Type) AppendText(dst, element []byte) []byte {
	switch t.Kind {
	case Bytes:
		return append(dst, bytes.TrimRight(element, "\x00")...)
	case Unicode:
		start := len(dst)
		for ; len(element) >= 4; element = element[4:] {
			dst = utf8.AppendRune(dst, rune(t.bits(element[:4])))
		}
		return dst[:start+len(bytes.TrimRight(dst[start:], "\x00"))]
	case Time:
		return t.appendTime(dst, int64(t.bits(element)))
	case Bool:
		if element[0] != 0 {
			return append(dst, "True"...)
		}
		return append(dst, "False"...)
	case Uint:
		return strconv.AppendUint(dst, t.bits(element), 10)
	case Int:
		unused := 64 - 8*t.Size
		return strconv.AppendInt(dst, int64(t.bits(element))<<unused>>unused, 10)
	}
	bits := t.bits(element)
	switch t.Size {
	case 2:
		return t.AppendNumber(dst, half(uint16(bits)))
	case 4:
		return t.AppendNumber(dst, float64(math.Float32frombits(uint32(bits))))
	default:
		return t.AppendNumber(dst, math.Float64frombits(bits))
	}
}

func (t Type) appendTime(dst []byte, ticks int64) []byte {
	const notATime, dateTime = math.MinInt64, time.DateTime + ".999999999"
	perSecond, seconds := int64(time.Second/t.Tick), int64(t.Tick/time.Second)
	switch {
	case ticks == notATime:
		return dst
	case t.Tick == 24*time.Hour:
		return time.Unix(ticks*seconds, 0).UTC().AppendFormat(dst, time.DateOnly)
	case t.Tick >= time.Second:
		return time.Unix(ticks*seconds, 0).UTC().AppendFormat(dst, dateTime)
	}
	return time.Unix(ticks/perSecond, ticks%perSecond*int64(t.Tick)).UTC().AppendFormat(dst, dateTime)
}

// AppendNumber is AppendText for an element that is already decoded.
func (t Type) AppendNumber(dst []byte, v float64) []byte {
	switch {
	case math.IsNaN(v):
		return dst
	case v == math.Trunc(v) && math.Abs(v) < 1e18:
		return strconv.AppendInt(dst, int64(v), 10)
	case t.Kind == Float && t.Size < 8:
		return strconv.AppendFloat(dst, v, 'g', -1, 32)
	}
	return strconv.AppendFloat(dst, v, 'g', -1, 64)
}

func (t Type) bits(element []byte) (bits uint64) {
	for i, b := range element {
		if t.BigEndian {
			i = len(element) - 1 - i
		}
		bits |= uint64(b) << (8 * i)
	}
	return bits
}
