package lento_test

import (
	"encoding/binary"
	"math"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/lento/lento"
	"github.com/lento/lento/internal/files/ndarray"
	"github.com/lento/lento/internal/files/npy"
	tm "github.com/lento/lento/internal/test/testmath"
	"github.com/lento/lento/sfa/hierarchy"
	"github.com/lento/lento/sqfa"
)

// ofRankThree returns rows of 12 columns that mix three signals, around a mean that float32 rounds coarsely.
func ofRankThree(seed uint64) *mat.Dense {
	x := tm.Product(tm.Drifting(seed, 600, 3), tm.Noise(2, 3, 12))
	floats.AddConst(1000, x.RawMatrix().Data)
	return x
}

// asFloat32 writes x to a .npy file of float32.
func asFloat32(t *testing.T, x *mat.Dense) string {
	t.Helper()
	rows, columns := x.Dims()
	data := npy.Header(ndarray.Type{Kind: ndarray.Float, Size: 4}, []int{rows, columns})
	for _, v := range x.RawMatrix().Data {
		data = binary.LittleEndian.AppendUint32(data, math.Float32bits(float32(v)))
	}
	path := filepath.Join(t.TempDir(), "x.npy")
	tm.Must(t, os.WriteFile(path, data, 0o600))
	return path
}

func TestRoundingAddsNoRankToANetwork(t *testing.T) {
	x := ofRankThree(1)
	file := lento.Files(asFloat32(t, x))
	for _, layer := range []string{"outputs=12", "pca=8 outputs=8", "sfa=8 outputs=8", "expansion=qexp outputs=30", "expansion=0.8exp outputs=24"} {
		network, err := hierarchy.Parse("field=all "+layer, "")
		tm.Must(t, err)
		method := lento.HSFA{Options: hierarchy.Options{Network: network}}
		exact, err := lento.Fit(t.Context(), lento.Matrices(x), method, lento.Settings{})
		tm.Must(t, err)
		rounded, err := lento.Fit(t.Context(), file, method, lento.Settings{})
		tm.Must(t, err)
		if got, want := rounded.Model.Outputs(), exact.Model.Outputs(); got != want {
			t.Errorf("%s: %d features, where float64 gives %d", layer, got, want)
		}
	}
}

func TestRoundingAddsNoRankToClasses(t *testing.T) {
	data := lento.Files(asFloat32(t, ofRankThree(1)), asFloat32(t, ofRankThree(3))).WithLabels("file")
	for _, opt := range []sqfa.Options{{Center: true, Noise: new(0.0)}, {Standardize: true, Noise: new(0.0)}} {
		_, err := lento.Fit(t.Context(), data, lento.SQFA{Options: opt}, lento.Settings{})
		if err == nil || !strings.Contains(err.Error(), "singular (rank 3 of 12)") {
			t.Errorf("got %v, want a class of rank 3", err)
		}
	}

	set, err := lento.Open(t.Context(), data, nil)
	tm.Must(t, err)
	defer func() { tm.Must(t, set.Close()) }()
	classes, err := sqfa.Gather(t.Context(), nil, set, sqfa.Options{Center: true})
	tm.Must(t, err)
	defer classes.Release()
	direction, err := classes.LDA(1, 0)
	tm.Must(t, err)
	if used := floats.Count(func(w float64) bool { return w != 0 }, mat.Col(nil, 0, direction)); used != 3 {
		t.Errorf("LDA uses %d columns, of which only 3 are independent", used)
	}
}
