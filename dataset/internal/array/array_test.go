package array

import (
	"context"
	"errors"
	"io"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/lento/lento/dataset/internal/store"
	"github.com/lento/lento/dataset/internal/table"
	"github.com/lento/lento/internal/files/ndarray"
)

// Each element holds its own place in the file, so the rows must list the places that index arithmetic gives.
func TestAnyOrderOfAxesAcrossTileEdges(t *testing.T) {
	defer func(saved int) { tileValues = saved }(tileValues)
	rng := rand.New(rand.NewPCG(3, 4))
	for range 500 {
		tileValues = 1 + rng.IntN(300)
		a := Array{Header: ndarray.Header{Type: ndarray.Float64, Fortran: rng.IntN(2) == 0}}
		for range 1 + rng.IntN(4) {
			a.Shape = append(a.Shape, 1+rng.IntN(6))
		}
		a.Shape[rng.IntN(len(a.Shape))] *= 1 + 100*(rng.IntN(8)/7) // now and then, gaps too long to read across
		values := make([]float64, a.Len())
		for i := range values {
			values[i] = float64(i)
		}
		a.Body = store.Memory(ndarray.Raw(values))

		order, names := rng.Perm(len(a.Shape)), make([]string, len(a.Shape))
		along := []string{"trial", "time"}[max(rng.IntN(2), 2-len(order)):]
		for i, name := range along {
			names[order[i]] = name
		}
		slices.Sort(order[len(along):])
		want := []float64{0}
		for _, k := range order {
			var next []float64
			for _, at := range want {
				for i := range a.Shape[k] {
					next = append(next, at+float64(i*strides(a.Shape, a.Fortran)[k]))
				}
			}
			want = next
		}
		for _, stored := range []Array{a, inBoxes(a.Header, rng)} {
			if got := readAll(t, stored, names); !slices.Equal(got, want) {
				t.Fatalf("%+v as %q in tiles of %d:\n got %v\nwant %v", stored, names, tileValues, got, want)
			}
		}
	}
}

// inBoxes returns an array in chunks of any shape, whose elements hold their own places.
func inBoxes(h ndarray.Header, rng *rand.Rand) Array {
	boxes := new(Boxes)
	for _, extent := range h.Shape {
		boxes.Grain = append(boxes.Grain, 1+rng.IntN(extent))
	}
	boxes.Read = func(_ context.Context, dst []byte, start, count []int) error {
		box := make([]float64, len(dst)/8)
		inner, outer := strides(count, h.Fortran), strides(h.Shape, h.Fortran)
		for i := range box {
			for k := range count {
				box[i] += float64((start[k] + i/inner[k]%count[k]) * outer[k])
			}
		}
		copy(dst, ndarray.Raw(box))
		return nil
	}
	return Array{Header: h, Boxes: boxes}
}

func readAll(t *testing.T, a Array, names []string) (values []float64) {
	t.Helper()
	view, err := a.Table("test", names, false, new(store.Spool))
	if err != nil {
		t.Fatal(err)
	}
	r, err := view.Open(t.Context(), table.Request{Numbers: table.Iota(view.Describe().Width)})
	if err != nil {
		t.Fatal(err)
	}
	defer r.Close()
	var c table.Chunk
	for err = r.Read(&c); err == nil; err = r.Read(&c) {
		values = append(values, c.Data...)
	}
	if !errors.Is(err, io.EOF) {
		t.Fatal(err)
	}
	return values
}
