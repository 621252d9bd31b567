package parquet

import (
	"math"
	"math/big"
	"slices"
	"strconv"
	"time"

	pq "github.com/parquet-go/parquet-go"
	"github.com/parquet-go/parquet-go/format"

	"github.com/lento/lento/dataset/internal/table"
	"github.com/lento/lento/internal/files/ndarray"
)

// decoder turns the values of a column into numbers or text, as its physical and logical types say.
type decoder struct {
	kind     table.Kind
	physical pq.Kind
	unsigned bool
	half     bool
	scale    float64        // what divides a decimal; 0 for other types
	unit     time.Duration  // of a time; 0 for a date
	zone     *time.Location // nil for times that are in no stated zone
}

func newDecoder(leaf *pq.Column, pandas *frame) decoder {
	d := decoder{physical: leaf.Type().Kind()}
	switch d.physical {
	case pq.ByteArray, pq.FixedLenByteArray:
		d.kind = table.Text
	case pq.Int96:
		d.kind, d.unit = table.Date, time.Nanosecond
	}
	logical := leaf.Type().LogicalType()
	if logical == nil {
		return d
	}
	switch l := logical.Value.(type) {
	case *format.IntType:
		d.unsigned = !l.IsSigned
	case *format.Float16Type:
		d.kind, d.half = table.Number, true
	case *format.DecimalType:
		d.kind, d.scale = table.Number, math.Pow10(int(l.Scale))
	case *format.DateType:
		d.kind = table.Date
	case *format.TimestampType:
		d.kind, d.unit = table.Date, l.Unit.Value.Duration()
		if l.IsAdjustedToUTC {
			d.zone = pandas.zone(leaf.Name())
		}
	case *format.TimeType:
		d.kind, d.unit = table.Clock, l.Unit.Value.Duration()
	case *format.NullType:
		d.kind = table.Empty
	}
	return d
}

// isPrimitiveNumber reports whether the column holds numbers that are stored as floats or integers of 32 or 64 bits.
func (d *decoder) isPrimitiveNumber() bool {
	return d.kind == table.Number && !d.half && slices.Contains([]pq.Kind{pq.Double, pq.Float, pq.Int64, pq.Int32}, d.physical)
}

// number decodes a value of a column of numbers.
func (d *decoder) number(v pq.Value) (x float64) {
	switch {
	case v.IsNull():
		return math.NaN()
	case d.physical == pq.Double:
		return v.Double()
	case d.physical == pq.Float:
		return float64(v.Float())
	case d.half:
		var one [1]float64
		copy(ndarray.Raw(one[:]), v.ByteArray())
		ndarray.Type{Kind: ndarray.Float, Size: 2}.Widen(one[:])
		return one[0]
	case d.physical == pq.ByteArray || d.physical == pq.FixedLenByteArray:
		digits := v.ByteArray() // big-endian, in two's complement
		n := new(big.Int).SetBytes(digits)
		if len(digits) > 0 && digits[0] >= 0x80 {
			n.Sub(n, new(big.Int).Lsh(big.NewInt(1), uint(8*len(digits))))
		}
		x, _ = n.Float64()
	case d.unsigned && d.physical == pq.Int64:
		x = float64(v.Uint64())
	default:
		x = float64(d.integer(v))
	}
	if d.scale != 0 {
		x /= d.scale
	}
	return x
}

func (d *decoder) integer(v pq.Value) int64 {
	switch {
	case d.physical == pq.Int64:
		return v.Int64()
	case d.unsigned:
		return int64(v.Uint32())
	}
	return int64(v.Int32())
}

func (d *decoder) appendText(dst []byte, v pq.Value) []byte {
	const dateTime, clock = time.DateTime + ".999999999", time.TimeOnly + ".999999999"
	switch {
	case v.IsNull():
		return dst
	case d.kind == table.Text:
		return append(dst, v.ByteArray()...)
	case d.physical == pq.Int96:
		const julian1970 = 2440588
		parts := v.Int96() // nanoseconds in the day, then the Julian day
		t := time.Unix(0, int64(parts[1])<<32|int64(parts[0])).UTC()
		return t.AddDate(0, 0, int(parts[2])-julian1970).AppendFormat(dst, dateTime)
	case d.kind == table.Date && d.unit == 0:
		return time.Unix(0, 0).UTC().AddDate(0, 0, int(d.integer(v))).AppendFormat(dst, time.DateOnly)
	case d.kind == table.Date || d.kind == table.Clock:
		n, perSecond := d.integer(v), int64(time.Second/d.unit)
		t := time.Unix(n/perSecond, n%perSecond*int64(d.unit)).UTC()
		if d.kind == table.Clock {
			return t.AppendFormat(dst, clock)
		}
		if d.zone != nil {
			return t.In(d.zone).AppendFormat(dst, dateTime+"-07:00")
		}
		return t.AppendFormat(dst, dateTime)
	case d.physical == pq.Boolean:
		return ndarray.Type{Kind: ndarray.Bool}.AppendText(dst, []byte{v.Byte()})
	case d.physical == pq.Int64 && d.unsigned:
		return strconv.AppendUint(dst, v.Uint64(), 10)
	case d.physical == pq.Int64 && d.scale == 0:
		return strconv.AppendInt(dst, v.Int64(), 10)
	}
	return d.numberType().AppendNumber(dst, d.number(v))
}

// numberType returns the type in whose precision a number is written.
func (d *decoder) numberType() ndarray.Type {
	if d.physical == pq.Float || d.half {
		return ndarray.Type{Kind: ndarray.Float, Size: 4}
	}
	return ndarray.Float64
}
