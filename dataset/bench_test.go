package dataset

import (
	"bytes"
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"path/filepath"
	"testing"

	"github.com/lento/lento/internal/files/npz"
)

const benchRows, benchWidth = 20000, 200

func benchValues() []float64 {
	rng := rand.New(rand.NewPCG(1, 2))
	values := make([]float64, benchRows*benchWidth)
	for i := range values {
		values[i] = rng.NormFloat64()
	}
	return values
}

func BenchmarkRead(b *testing.B) {
	values := benchValues()
	text := func(format string, change func(float64) float64) (out []byte) {
		for i, v := range values {
			out = append(fmt.Appendf(out, format, change(v)), ',')
			if (i+1)%benchWidth == 0 {
				out[len(out)-1] = '\n'
			}
		}
		return out
	}
	same := func(v float64) float64 { return v }
	var archive bytes.Buffer
	w := npz.NewWriter(&archive)
	err := errors.Join(w.Floats("X", []int{benchRows, benchWidth}, values),
		w.Floats("y", []int{benchRows}, make([]float64, benchRows)), w.Close())
	if err != nil {
		b.Fatal(err)
	}
	for _, c := range []struct {
		name string
		data []byte
		opt  Options
	}{
		{"npy", npyBytes(values, benchRows, benchWidth), Options{}},
		{"transposed", npyBytes(values, benchWidth, benchRows), Options{Transpose: true}},
		{"npz", archive.Bytes(), Options{NeedLabels: true}},
		{"csv-6-decimals", text("%.6f", same), Options{}},
		{"csv-19-digits", text("%.18e", same), Options{}},
		{"csv-small-integers", text("%.0f", func(v float64) float64 { return math.Abs(5 * v) }), Options{}},
	} {
		b.Run(c.name, func(b *testing.B) {
			path := write(b, "data", c.data)
			b.SetBytes(int64(len(c.data)))
			for b.Loop() {
				s, err := Open(b.Context(), []string{path}, c.opt)
				if err == nil {
					err = errors.Join(s.Scan(b.Context(), func(Block) error { return nil }), s.Close())
				}
				if err != nil {
					b.Fatal(err)
				}
			}
		})
	}
}

func BenchmarkWriteCSV(b *testing.B) {
	values := benchValues()
	for b.Loop() {
		w, err := Create(filepath.Join(b.TempDir(), "out.csv"), make([]string, benchWidth))
		if err == nil {
			err = w.Write(values, benchRows, nil)
			w.Abort()
		}
		if err != nil {
			b.Fatal(err)
		}
	}
}
