package gpu

import (
	"slices"
	"testing"

	"github.com/lento/lento/backend"
	"github.com/lento/lento/backend/backendtest"
	"github.com/lento/lento/internal/test/fatbin"
	"github.com/lento/lento/kernels"
)

var (
	h100    = Device{Major: 9, Multiprocessors: 132, Clock: 1.98e9, Float64Ratio: 2}
	v100    = Device{Major: 7, Multiprocessors: 80, Clock: 1.53e9, Float64Ratio: 2}
	rtx4090 = Device{Major: 8, Minor: 9, Multiprocessors: 128, Clock: 2.52e9, Float64Ratio: 64}
	rtx2060 = Device{Major: 7, Minor: 5, Multiprocessors: 30, Clock: 1.68e9, Float64Ratio: 32}
)

func productOf(rows, cols, depth int, r region) product {
	p := product{a: backend.Contiguous(nil, rows, depth), b: backend.Contiguous(nil, cols, depth), region: r, gram: r == upper}
	p.outputs[0].c = backend.Contiguous(nil, rows, cols)
	return p
}

func TestPlansFillAnH100(t *testing.T) {
	d := newPlanner(h100, inFloat64)
	for _, c := range []struct {
		rows, cols, depth int
		region            region
		tileRows          int
	}{
		{1890, 1890, 2048, upper, 128},
		{1890, 1890, 256, upper, 128},
		{450, 450, 500, upper, 64},
		{12, 12, 10000, upper, 16},
		{8, 18450, 450, whole, 16},
	} {
		p := productOf(c.rows, c.cols, c.depth, c.region)
		how, _ := d.plan(p)
		if working := d.countTiles(p, how.tiling) * how.shares; how.rows != c.tileRows || working < d.multiprocessors/3 {
			t.Errorf("%+v: %s in %d shares has %d blocks at work", c, how.kernel, how.shares, working)
		}
	}
}

func TestOnlyLargeProductsOnSlowCardsTakeResidues(t *testing.T) {
	t.Setenv(productsVariable, "")
	large := []product{productOf(1890, 1890, 10000, upper), productOf(500, 500, 2796, upper), productOf(1890, 1890, 1890, whole)}
	small := []product{productOf(12, 12, 10000, upper), productOf(8, 18450, 450, whole), productOf(1890, 1890, 1, upper)}
	for _, card := range []Device{h100, v100, rtx4090, rtx2060} {
		products, _ := card.arithmetic()
		d := newPlanner(card, products)
		for i, p := range slices.Concat(large, small) {
			_, cycles := d.plan(p)
			if got, want := d.takesResidues(p, cycles), card.Float64Ratio > 2 && i < len(large); got != want {
				t.Errorf("%+v, %d x %d x %d: residues are %t", card, p.a.Rows, p.b.Rows, p.a.Cols, got)
			}
		}
	}
}

// The peaks are NVIDIA's published ones. Residues reached 7.4 to 9.8 TFLOP/s on an RTX 4090 in arXiv 2504.08009.
func TestRatesLieBelowThePublishedOnes(t *testing.T) {
	for _, c := range []struct {
		card     Device
		products string
		peak     float64
	}{{h100, "", 67e12}, {v100, "", 7.8e12}, {rtx4090, "float64", 1.29e12}, {rtx4090, "", 15e12}} {
		t.Setenv(productsVariable, c.products)
		rates := c.card.Rates(4096)
		if rate := max(rates.Float64, rates.Int8); rate > c.peak || rate < c.peak/2 {
			t.Errorf("%+v: the rate is %.3g", c, rate)
		}
	}
}

// With room for one block a multiprocessor, every kernel that can be cut into several launches is.
func TestLaunchesInParts(t *testing.T) {
	chosen := cases(t, backendtest.Small, "Gemm/129x66x5", "Gemm/batch", "Gram/20x131", "Solve/67x35", "Eigen/33", "PairSums", "Logarithm")
	d := emulated(t, "MULTIPROCESSORS=2")
	conform(t, d, chosen)
	whole := d.usage.Launches
	d.usage.Launches, d.longestLaunch = 0, 1
	conform(t, d, chosen)
	if d.usage.Launches < whole+100 {
		t.Errorf("%d launches became only %d", whole, d.usage.Launches)
	}
}

// Machine code serves its own capability and, except on Jetson modules, the later ones of its major version. The driver
// compiles PTX for any later capability, but only if it is as new as the compiler. That holds for cards after 12.9's.
func TestEverySupportedCapabilityHasAnImage(t *testing.T) {
	jetsons := []int{53, 62, 72, 87, 101, 110}
	needsNewDriver := []int{101, 110, 130}
	for _, card := range append([]int{50, 61, 70, 75, 80, 86, 89, 90, 100, 103, 120, 121, 130}, jetsons...) {
		loads := slices.ContainsFunc(fatbin.Images(kernels.Fatbin), func(image fatbin.Image) bool {
			if image.PTX {
				return image.Architecture <= card && slices.Contains(needsNewDriver, card)
			}
			sameFamily := image.Architecture/10 == card/10 && image.Architecture < card && !slices.Contains(jetsons, image.Architecture)
			return image.Architecture == card || sameFamily && !slices.Contains(jetsons, card)
		})
		if supported := (Device{Major: card / 10, Minor: card % 10}).Supported(); supported != loads {
			t.Errorf("capability %d: supported is %t, but an image that loads is %t", card, supported, loads)
		}
	}
}
