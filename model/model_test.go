package model_test

import (
	"archive/zip"
	"bytes"
	"fmt"
	"io"
	"math"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"gonum.org/v1/gonum/mat"

	"github.com/lento/lento/dataset"
	"github.com/lento/lento/expansion"
	tm "github.com/lento/lento/internal/test/testmath"
	"github.com/lento/lento/model"
	"github.com/lento/lento/sfa"
)

func ExampleMap() {
	change := model.Map{Delays: 1, Weights: mat.NewDense(2, 1, []float64{1, -1})}
	features, err := change.Apply(mat.NewDense(4, 1, []float64{1, 4, 9, 16}))
	fmt.Println(features.RawMatrix().Data, err)
	// Output: [NaN 3 5 7] <nil>
}

// saved returns the bytes of an SFA model with every kind of array, and the rows that it was fitted on.
func saved(t testing.TB) ([]byte, *mat.Dense) {
	x, path := tm.Drifting(1, 100, 3), filepath.Join(t.TempDir(), "model.npz")
	m, err := sfa.Fit(t.Context(), dataset.FromMatrices(x), sfa.Options{Expansion: expansion.Paper()[1], Features: 2})
	tm.Must(t, err)
	m.Data = &dataset.Layout{Width: 3}
	tm.Must(t, m.Save(path))
	file, err := os.ReadFile(path)
	tm.Must(t, err)
	return file, x
}

func load(t *testing.T, file []byte) (*sfa.Model, error) {
	path := filepath.Join(t.TempDir(), "model.npz")
	tm.Must(t, os.WriteFile(path, file, 0o600))
	return sfa.Load(path)
}

// rewritten returns a sound archive in which edit has changed one member, or dropped it by returning nil.
func rewritten(t *testing.T, file []byte, member string, edit func([]byte) []byte) []byte {
	r, err := zip.NewReader(bytes.NewReader(file), int64(len(file)))
	tm.Must(t, err)
	var out bytes.Buffer
	w := zip.NewWriter(&out)
	for _, f := range r.File {
		in, err := f.Open()
		tm.Must(t, err)
		data, err := io.ReadAll(in)
		tm.Must(t, err)
		if f.Name == member {
			if data = edit(data); data == nil {
				continue
			}
		}
		to, err := w.Create(f.Name)
		tm.Must(t, err)
		_, err = to.Write(data)
		tm.Must(t, err)
	}
	tm.Must(t, w.Close())
	return out.Bytes()
}

func TestFilesThatDoNotFitAreRefused(t *testing.T) {
	file, _ := saved(t)
	replace := func(old, with string) func([]byte) []byte {
		return func(data []byte) []byte { return bytes.Replace(data, []byte(old), []byte(with), 1) }
	}
	drop := func([]byte) []byte { return nil }
	for _, c := range []struct {
		member string
		edit   func([]byte) []byte
		want   string
	}{
		{"meta.json", replace(`"format_version": 1`, `"format_version": 4, "kind": [7]`), "format version 4, and this lento reads up to version 3"},
		{"meta.json", replace(`"format_version": 1,`, ""), "no format version"},
		{"meta.json", replace(`"sfa"`, `"sqfa"`), `kind "sqfa"`},
		{"meta.json", replace(`"qexp"`, `"cexp"`), "do not fit the expansion cexp"},
		{"meta.json", replace(`"qexp"`, `"wexp"`), "unknown expansion"},
		{"meta.json", replace(`"delays": 0`, `"delays": 9223372036854775807`), "delays do not fit"},
		{"meta.json", replace(`"width": 3`, `"width": -3`), "damaged"},
		{"meta.json", replace("{", ""), "damaged"},
		{"meta.json", drop, "not a lento model"},
		{"weights.npy", drop, "no weights"},
		{"mean.npy", drop, "damaged"},
		{"center.npy", drop, "damaged"},
		{"projection.npy", drop, "damaged"},
		{"weights.npy", replace("(9, 2", "(18, "), "shape [18]"},
		{"weights.npy", func(data []byte) []byte { return append(data[:len(data)-2], 0xff, 0x7f) }, "not finite"},
	} {
		if _, err := load(t, rewritten(t, file, c.member, c.edit)); err == nil || !strings.Contains(err.Error(), c.want) {
			t.Errorf("%s: got %v, want an error that says %q", c.member, err, c.want)
		}
	}
}

func TestDamageIsNeverSilent(t *testing.T) {
	file, x := saved(t)
	m, err := load(t, file)
	tm.Must(t, err)
	want, err := m.Apply(x)
	tm.Must(t, err)
	for at := range file {
		if at%7 == 0 {
			if _, err := load(t, file[:at]); err == nil {
				t.Fatalf("the first %d bytes gave a model", at)
			}
		}
		flipped := bytes.Clone(file)
		flipped[at] ^= 0x10
		if m, err := load(t, flipped); err == nil {
			got, err := m.Apply(x)
			tm.Must(t, err)
			tm.NearMatrix(t, fmt.Sprintf("with byte %d changed", at), got, want, 0)
		}
	}
}

func FuzzLoad(f *testing.F) {
	file, _ := saved(f)
	f.Add([]byte(`{"format_version":1,"kind":"sfa","options":{"expansion":"qexp"},"results":{"delta":[1,2]},"data":{"width":3}}`))
	f.Fuzz(func(t *testing.T, meta []byte) {
		m, err := load(t, rewritten(t, file, "meta.json", func([]byte) []byte { return meta }))
		if err != nil {
			return
		}
		features, err := m.Apply(tm.Noise(1, m.Delays+1, m.Inputs()))
		if err == nil && math.IsNaN(features.At(m.Delays, 0)) {
			t.Error("a model that loads gives NaN")
		}
	})
}
