package parquet

import (
	"errors"
	"fmt"
	"io"
	"math"
	"math/big"
	"strconv"
	"time"

	pq "github.com/parquet-go/parquet-go"
	"github.com/parquet-go/parquet-go/format"

	"github.com/lento/lento/dataset/internal/table"
	"github.com/lento/lento/internal/files/ndarray"
	"github.com/lento/lento/option"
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

// errNoMore is the error for a column that has no further values.
var errNoMore = fmt.Errorf("%w (a column ends early)", errDamaged)

// column reads one column, a page at a time.
type column struct {
	decoder
	leaf   *pq.Column
	pages  pq.Pages
	page   pq.Page
	values pq.ValueReader // of page
	row    int

	buffer   []pq.Value
	text     []byte
	interner table.Interner

	list   list       // the last one read
	unread []pq.Value // of buffer, where the column holds lists
}

// newColumn begins at the given row.
func newColumn(leaf *pq.Column, d decoder, row int) *column {
	return &column{decoder: d, leaf: leaf, row: row, buffer: make([]pq.Value, 256)}
}

func (c *column) close() {
	if c.page != nil {
		pq.Release(c.page)
	}
	if c.pages != nil {
		_ = c.pages.Close() // it was only read
	}
}

// next returns at least one and at most n values, which are valid until the next call.
func (c *column) next(n int) ([]pq.Value, error) {
	if c.pages == nil {
		if c.pages = c.leaf.Pages(); c.row > 0 {
			if err := c.pages.SeekToRow(int64(c.row)); err != nil {
				return nil, fmt.Errorf("%w (%s)", errDamaged, err.Error())
			}
		}
	}
	for {
		if c.page != nil {
			got, err := c.values.ReadValues(c.buffer[:min(n, len(c.buffer))])
			if err != nil && !errors.Is(err, io.EOF) {
				return nil, fmt.Errorf("%w (%w)", errDamaged, err)
			}
			if got > 0 {
				return c.buffer[:got], nil
			}
			pq.Release(c.page)
			c.page = nil
		}
		page, err := c.pages.ReadPage()
		if errors.Is(err, io.EOF) {
			return nil, errNoMore
		}
		if err != nil {
			return nil, fmt.Errorf("%w (%w)", errDamaged, err)
		}
		c.page, c.values = page, page.Values()
	}
}

// numbers puts the next n values into dst, a stride apart.
func (c *column) numbers(dst []float64, stride, n int) (err error) {
	defer guard(&err)
	for i := 0; i < n; {
		values, err := c.next(n - i)
		if err != nil {
			return err
		}
		for _, v := range values {
			if c.row++; c.kind == table.Number || v.IsNull() {
				dst[i*stride] = c.number(v)
			} else if dst[i*stride], err = strconv.ParseFloat(string(c.appendText(nil, v)), 64); err != nil {
				return option.Errorf("%s in row %d is not a number; leave the column out with {columns}",
					table.Quote(string(c.appendText(nil, v))), c.row)
			}
			i++
		}
	}
	return nil
}

// texts fills dst with the next values, where they are needed.
func (c *column) texts(dst []string, isNeeded func(i int) bool) (err error) {
	defer guard(&err)
	for done := 0; done < len(dst); {
		values, err := c.next(len(dst) - done)
		if err != nil {
			return err
		}
		for i, v := range values {
			if isNeeded(done + i) {
				c.text = c.appendText(c.text[:0], v)
				dst[done+i] = c.interner.String(c.text)
			}
		}
		done += len(values)
	}
	return nil
}
