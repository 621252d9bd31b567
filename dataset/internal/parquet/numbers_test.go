package parquet

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	pq "github.com/parquet-go/parquet-go"

	"github.com/lento/lento/dataset/internal/store"
	"github.com/lento/lento/dataset/internal/table"
)

type numberType struct {
	node pq.Node
	draw func(bits uint64) any
}

func drawInt32(bits uint64) any { return int32(bits) }
func drawInt64(bits uint64) any { return int64(bits) }

var numberTypes = map[string]numberType{
	"double":    {pq.Leaf(pq.DoubleType), func(bits uint64) any { return math.Float64frombits(bits) }},
	"float":     {pq.Leaf(pq.FloatType), func(bits uint64) any { return math.Float32frombits(uint32(bits)) }},
	"int8":      {pq.Int(8), func(bits uint64) any { return int32(int8(bits)) }},
	"int32":     {pq.Int(32), drawInt32},
	"int64":     {pq.Int(64), drawInt64},
	"uint32":    {pq.Uint(32), drawInt32},
	"uint64":    {pq.Uint(64), drawInt64},
	"decimal32": {pq.Decimal(2, 9, pq.Int32Type), drawInt32},
	"decimal64": {pq.Decimal(5, 18, pq.Int64Type), drawInt64},
}

// writeColumn returns a file of one column in several row groups and pages. With a negative share of nulls the column
// is required. A dictionary fills up, so that later pages are plain.
func writeColumn(t *testing.T, of numberType, rows int, nulls float64, dictionary bool, options ...pq.WriterOption) []byte {
	t.Helper()
	node, defined := of.node, 0
	if dictionary {
		node = pq.Encoded(node, &pq.RLEDictionary)
	}
	if nulls >= 0 {
		node, defined = pq.Optional(node), 1
	}
	var out bytes.Buffer
	w := pq.NewWriter(&out, append(options, pq.NewSchema("table", pq.Group{"x": node}),
		pq.MaxRowsPerRowGroup(int64(rows/2+1)), pq.PageBufferSize(300), pq.DictionaryMaxBytes(600))...)
	rng := rand.New(rand.NewPCG(1, 2))
	for range rows {
		v := pq.ValueOf(of.draw(rng.Uint64N(200)*0x9e3779b97f4a7c15)).Level(0, defined, 0)
		if rng.Float64() < nulls {
			v = pq.NullValue().Level(0, 0, 0)
		}
		if _, err := w.WriteRows([]pq.Row{{v}}); err != nil {
			t.Fatal(err)
		}
	}
	if err := w.Close(); err != nil {
		t.Fatal(err)
	}
	return out.Bytes()
}

// oneByOne is what column.numbers must equal.
func oneByOne(c *column, dst []float64) (err error) {
	defer guard(&err)
	for i := range dst {
		values, err := c.next(1)
		if err != nil {
			return err
		}
		dst[i] = c.number(values[0])
	}
	return nil
}

func sameBits(a, b float64) bool { return math.Float64bits(a) == math.Float64bits(b) }

// compareWays reads some rows in bulk and one by one. It returns whether the last page was read in bulk, and the
// error that both ways gave.
func compareWays(t *testing.T, leaf *pq.Column, from, to int) (isBulk bool, err error) {
	t.Helper()
	d := newDecoder(leaf, &frame{})
	bulk, single := newColumn(leaf, d, from), newColumn(leaf, d, from)
	defer bulk.close()
	defer single.close()
	const step = 53
	for ; from < to && err == nil; from += step {
		got, want := make([]float64, min(step, to-from)), make([]float64, min(step, to-from))
		err = oneByOne(single, want)
		if other := bulk.numbers(got); fmt.Sprint(other) != fmt.Sprint(err) || !slices.EqualFunc(got, want, sameBits) {
			t.Fatalf("from row %d: got %v and error %v, want %v and error %v", from, got, other, want, err)
		}
	}
	return bulk.values == nil, err
}

func TestBulkEqualsOneByOne(t *testing.T) {
	const rows = 1000
	for name, of := range numberTypes {
		for _, nulls := range []float64{-1, 0, 0.01, 0.5, 1} {
			for variant := range 4 {
				dictionary, version := variant%2 == 1, 1+variant/2
				t.Run(fmt.Sprintf("%s,nulls=%v,dictionary=%v,v%d", name, nulls, dictionary, version), func(t *testing.T) {
					data := writeColumn(t, of, rows, nulls, dictionary, pq.DataPageVersion(version), pq.Compression(&pq.Snappy))
					f, err := open(t.Context(), store.Memory(data))
					if err != nil {
						t.Fatal(err)
					}
					for _, from := range []int{0, 7, 777} {
						if isBulk, err := compareWays(t, f.leaves[0], from, rows); !isBulk || err != nil {
							t.Errorf("from row %d: in bulk %v, error %v", from, isBulk, err)
						}
					}
					if _, err := compareWays(t, f.leaves[0], 0, rows+1); !errors.Is(err, errNoMore) {
						t.Errorf("past the end: got %v", err)
					}
				})
			}
		}
	}
}

func TestBulkEqualsOneByOneInDamagedFiles(t *testing.T) {
	const rows = 120
	failures := 0
	for variant := range 4 {
		data := writeColumn(t, numberTypes["double"], rows, 0.3, variant%2 == 1, pq.DataPageVersion(1+variant/2))
		for at := range data {
			for _, bit := range []byte{2, 16} {
				damaged := slices.Clone(data)
				damaged[at] ^= bit
				f, err := open(t.Context(), store.Memory(damaged))
				if err != nil || len(f.leaves) != 1 || f.checkPages(t.Context()) != nil {
					continue
				}
				if d := newDecoder(f.leaves[0], &frame{}); d.kind != table.Number || f.leaves[0].MaxRepetitionLevel() > 0 {
					continue
				}
				if _, err := compareWays(t, f.leaves[0], 0, rows); err != nil {
					failures++
				}
			}
		}
	}
	if failures == 0 {
		t.Error("no damage was noticed")
	}
}

func TestColumnsReachTheirPlaces(t *testing.T) {
	const rows, width = 9000, 41
	group := pq.Group{}
	for j := range width {
		group[fmt.Sprintf("c%02d", j)] = pq.Leaf(pq.DoubleType)
	}
	var out bytes.Buffer
	w := pq.NewWriter(&out, pq.NewSchema("table", group))
	row := make(pq.Row, width)
	for i := range rows {
		for j := range row {
			row[j] = pq.DoubleValue(float64(100*i+j)).Level(0, 0, j)
		}
		if _, err := w.WriteRows([]pq.Row{row}); err != nil {
			t.Fatal(err)
		}
	}
	if err := w.Close(); err != nil {
		t.Fatal(err)
	}
	file, err := New(t.Context(), "data", store.Memory(out.Bytes()), []Partition{{"run", "-1"}})
	if err != nil {
		t.Fatal(err)
	}
	columns := rand.New(rand.NewPCG(1, 2)).Perm(width)
	columns = slices.Insert(columns, 6, width) // the partition, between stored columns
	r, err := file.Open(t.Context(), table.Request{Numbers: columns, From: 5})
	if err != nil {
		t.Fatal(err)
	}
	defer r.Close()
	var c table.Chunk
	for first := 5; first < rows; first += c.Rows {
		if err := r.Read(&c); err != nil {
			t.Fatal(err)
		}
		for at, got := range c.Data {
			i, j := first+at/len(columns), columns[at%len(columns)]
			want := float64(100*i + j)
			if j == width {
				want = -1
			}
			if got != want {
				t.Fatalf("row %d, column %d: got %v", i, j, got)
			}
		}
	}
	if err := r.Read(&c); !errors.Is(err, io.EOF) {
		t.Errorf("after the last row: got %v", err)
	}
}
