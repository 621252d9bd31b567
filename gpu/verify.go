package gpu

import (
	"fmt"
	"math/rand/v2"
	"slices"

	"github.com/lento/lento/backend"
)

// verifyProducts holds one product of each kernel that this backend will multiply with against the host's. The entries
// are integers of 20 bits, so the products must be equal.
func (d *device) verifyProducts() error {
	const n, depth = 72, 80
	rng := rand.New(rand.NewPCG(1, 1))
	entries, want := make([]float64, 2*n*depth), make([]float64, n*n)
	for i := range entries {
		entries[i] = float64(rng.IntN(1<<20) - 1<<19)
	}
	for i := range want {
		for k := range depth {
			want[i] += entries[i/n*depth+k] * entries[(n+i%n)*depth+k]
		}
	}

	var kernels []string
	factors, results := d.scratch(2*n, depth), d.scratch((len(d.tilings)+1)*n, n)
	defer d.release(factors, results)
	d.Upload(factors, entries)
	next := func(kernel string) product {
		c := results.RowRange(len(kernels)*n, (len(kernels)+1)*n)
		kernels = append(kernels, kernel)
		return product{a: factors.RowRange(0, n), b: factors.RowRange(n, 2*n), outputs: [2]output{{c, 1, 0}}}
	}
	for _, t := range d.tilings {
		d.multiplyFloat64(next(t.kernel), t.split(depth, 1))
	}
	if d.products != inFloat64 {
		p := next("the int8 tensor cores")
		p.gram = true // so that no entry is left to float64
		d.multiplyResidues(p)
	}
	got, err := backend.Values(d, results.RowRange(0, len(kernels)*n))
	if err != nil {
		return err
	}
	for i, kernel := range kernels {
		if slices.Equal(got[i*n*n:][:n*n], want) {
			continue
		}
		remedy := ""
		if i == len(d.tilings) {
			remedy = "; " + productsVariable + "=float64 does without them"
		}
		return fmt.Errorf("%s multiplies wrongly: a product by %s differs from the host's%s", d.info.Name, kernel, remedy)
	}
	return nil
}
