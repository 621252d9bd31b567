package gpu

import (
	"math"
	"math/big"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/lento/lento/backend"
	"github.com/lento/lento/backend/backendtest"
	tm "github.com/lento/lento/internal/test/testmath"
)

func throughResidues(t *testing.T) *device {
	t.Helper()
	t.Setenv(productsVariable, "int8")
	return emulated(t, "CAPABILITY=8.6")
}

// These cases have several tiles, launches and parts of the inner dimension.
func TestLargeCasesThroughResidues(t *testing.T) {
	conform(t, throughResidues(t), cases(t, backendtest.Full,
		"Gram/257x255 two sums", "Gram/9000x17 batch", "Gemm/257x255x259 transposed=[true false]", "QuadraticGram/515x25",
		"QuarticForm/515x25"))
}

// exactDot rounds only once.
func exactDot(a, b []float64) float64 {
	sum := new(big.Float).SetPrec(4000)
	for k := range a {
		sum.Add(sum, new(big.Float).SetPrec(106).Mul(big.NewFloat(a[k]), big.NewFloat(b[k])))
	}
	value, _ := sum.Float64()
	return value
}

func gramOf(t *testing.T, d *device, columns [][]float64) []float64 {
	t.Helper()
	s := backend.NewScope(backend.Checked(d))
	defer s.Release()
	n := len(columns)
	gram := s.New(n, n)
	s.Gram(s.Clone(s.Put(n, len(columns[0]), slices.Concat(columns...)).T()), backend.Sum{To: gram, Weight: 1})
	s.Mirror(gram)
	values, err := backend.Values(s, gram)
	tm.Must(t, err)
	return values
}

// The norms run through a whole factor of two, so that some lie just under the limit of each scale.
func TestResiduesAreRightTo2e15OfTheNorms(t *testing.T) {
	rng := rand.New(rand.NewPCG(1, 2))
	columns := make([][]float64, 60)
	for j := range columns {
		for range 100 {
			columns[j] = append(columns[j], rng.NormFloat64())
		}
		scale := math.Pow(2, float64(j)/float64(len(columns))) / math.Sqrt(exactDot(columns[j], columns[j]))
		for k := range columns[j] {
			columns[j][k] *= scale
		}
	}
	got := gramOf(t, throughResidues(t), columns)
	for i, a := range columns {
		for j, b := range columns {
			off := math.Abs(got[i*len(columns)+j]-exactDot(a, b)) / math.Sqrt(exactDot(a, a)*exactDot(b, b))
			if !(off <= 2e-15) {
				t.Fatalf("entry (%d,%d) is off by %g of the norms", i, j, off)
			}
		}
	}
}

// A scaled entry of -1 has the largest residue for every modulus. The emulator reports a sum that overflows.
func TestDeepestSumsAreExact(t *testing.T) {
	d := throughResidues(t)
	d.block = 1 << 24
	a := slices.Repeat([]float64{-1}, maxResidueDepth)
	b := slices.Clone(a)
	a[0], b[1] = 1<<50, 1<<50
	want := []float64{exactDot(a, a), exactDot(a, b), exactDot(a, b), exactDot(b, b)}
	if got := gramOf(t, d, [][]float64{a, b}); !slices.Equal(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
}

// Float64 would lose the 1 in the sum of 2^60, 1 and -2^60, so it shows which way each square took.
func TestOnlyInaccurateSquaresGoToFloat64(t *testing.T) {
	const n, depth = 192, 4
	a, b := slices.Repeat([]float64{1 << 30, 1, -1 << 30, 0}, n), slices.Repeat([]float64{1 << 30, 1, 1 << 30, 0}, n)
	a[70*depth+3] = 1 << 50 // beside this, the row's other entries are too small
	s := backend.NewScope(backend.Checked(throughResidues(t)))
	defer s.Release()
	got, err := backend.Values(s, s.Product(s.Put(n, depth, a), s.Put(n, depth, b).T()))
	tm.Must(t, err)
	for i, value := range got {
		want := 1.0
		if i/n/64 == 1 {
			want = 0
		}
		if value != want {
			t.Fatalf("entry (%d,%d) is %g, want %g", i/n, i%n, value, want)
		}
	}
}

func TestProductsVariable(t *testing.T) {
	for _, c := range []struct {
		capability, setting string
		residues            bool
	}{{"8.9", "", false}, {"8.9", "int8", true}, {"9.0", "int8", true}, {"8.9", "float64", false}} {
		t.Setenv(productsVariable, c.setting)
		d := emulated(t, "CAPABILITY="+c.capability)
		gramOf(t, d, [][]float64{{1, 2}})
		if got := d.Usage().Int8Products > 0; got != c.residues {
			t.Errorf("%+v: residues are %t", c, got)
		}
		tm.Must(t, d.Close())
	}
	t.Setenv(productsVariable, "int4")
	_, err := Open(0)
	wantError(t, err, `LENTO_GPU_PRODUCTS is "int4"`)
	t.Setenv(productsVariable, "int8")
	emulate(t, "CAPABILITY=7.0")
	_, err = Open(0)
	wantError(t, err, "no int8 tensor cores")
}
