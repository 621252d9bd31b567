package parquet

import (
	"bytes"
	"math"

	pq "github.com/parquet-go/parquet-go"
)

// numberPage converts a page of floats or integers in bulk, without a pq.Value for each. It gives the same numbers as
// [decoder.number].
type numberPage struct {
	left    int                 // rows
	present func(dst []float64) // fills dst with the next values that are not null
	levels  []byte              // the definition level of each row that is left, or nil if the page has no nulls
	defined byte                // the level of a row that is not null
	scale   float64             // what divides a decimal, or 0
}

// newNumberPage reports false for a page of another type, and for a damaged one whose levels disagree with its values.
func newNumberPage(page pq.Page, leaf *pq.Column, d *decoder) (p numberPage, ok bool) {
	if !d.isPrimitiveNumber() {
		return p, false
	}
	stored := page.Data()
	var indexes []int32
	dictionary := page.Dictionary()
	if dictionary != nil {
		indexes, stored = stored.Int32(), dictionary.Page().Data()
	}
	var count int
	isIndexed := dictionary != nil
	switch {
	case d.physical == pq.Double:
		p.present, count = converter(stored.Double(), indexes, isIndexed)
	case d.physical == pq.Float:
		p.present, count = converter(stored.Float(), indexes, isIndexed)
	case d.physical == pq.Int64 && d.unsigned:
		p.present, count = converter(stored.Uint64(), indexes, isIndexed)
	case d.physical == pq.Int64:
		p.present, count = converter(stored.Int64(), indexes, isIndexed)
	case d.unsigned:
		p.present, count = converter(stored.Uint32(), indexes, isIndexed)
	default:
		p.present, count = converter(stored.Int32(), indexes, isIndexed)
	}
	if d.physical == pq.Int32 || d.physical == pq.Int64 {
		p.scale = d.scale
	}
	p.left, p.defined = int(page.NumValues()), byte(leaf.MaxDefinitionLevel())
	if p.defined == 0 {
		return p, count == p.left
	}
	levels := page.DefinitionLevels()
	if count < p.left {
		p.levels = levels
	}
	return p, count == bytes.Count(levels, []byte{p.defined})
}

// converter returns a function that fills its argument with the next values of a page, and how many the page has.
// If the page is indexed, values is its dictionary.
func converter[T float64 | float32 | int64 | uint64 | int32 | uint32](
	values []T, indexes []int32, isIndexed bool,
) (next func(dst []float64), count int) {
	if isIndexed {
		return func(dst []float64) {
			dictionary := values
			for i, index := range indexes[:len(dst)] {
				dst[i] = float64(dictionary[index])
			}
			indexes = indexes[len(dst):]
		}, len(indexes)
	}
	if doubles, ok := any(values).([]float64); ok {
		return func(dst []float64) { doubles = doubles[copy(dst, doubles):] }, len(doubles)
	}
	return func(dst []float64) {
		for i, v := range values[:len(dst)] {
			dst[i] = float64(v)
		}
		values = values[len(dst):]
	}, len(values)
}

// read fills dst with the next rows, or as many as are left, and returns their number. A null becomes NaN.
func (p *numberPage) read(dst []float64) int {
	dst = dst[:min(len(dst), p.left)]
	p.left -= len(dst)
	count := len(dst)
	var levels []byte
	if p.levels != nil {
		levels, p.levels = p.levels[:len(dst)], p.levels[len(dst):]
		count = bytes.Count(levels, []byte{p.defined})
	}
	p.present(dst[:count])
	if p.scale != 0 {
		for i := range dst[:count] {
			dst[i] /= p.scale
		}
	}
	// The values move to their rows from the last one back, so that none is overwritten before it has moved.
	for i := len(dst) - 1; i >= count; i-- {
		if levels[i] == p.defined {
			count--
			dst[i] = dst[count]
		} else {
			dst[i] = math.NaN()
		}
	}
	return len(dst)
}
