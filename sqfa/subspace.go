package sqfa

import (
	"context"
	"math"
	"slices"

	"gonum.org/v1/gonum/mat"

	"github.com/lento/lento/backend"
	"github.com/lento/lento/internal/numerics/linalg"
)

// The compressed space holds at least this many principal directions, and directions of class differences.
const minPrincipal, minDifferences = 48, 16

// subspace holds statistics that are compressed to a few directions.
type subspace struct {
	basis *mat.Dense // orthonormal rows
	data  *Statistics
}

// candidatesToCompress is candidates for a search in a subspace.
//
// It takes many passes over the moments to find the directions in which classes differ. Those are skipped where the
// noise outweighs all that lies beyond the principal components. The subspace then consists of principal components alone.
func (d *Statistics) candidatesToCompress(ctx context.Context, c metric, principal, others int) (found candidates, err error) {
	components, err := linalg.Principal(ctx, d.s, d.Pooled, principal+others)
	if err != nil {
		return found, err
	}
	found.components = rowsOf(components)
	if err := d.differencesWithin(ctx, &found, c.noise, others); err != nil {
		found.release()
		return found, err
	}
	if found.differences == nil {
		found.components = found.components[:principal]
		found.differences, err = d.differingDirections(ctx, c.noise, others)
	}
	if err == nil && c.usesMeans() {
		found.discriminants, err = d.discriminants(others, c.noise)
	}
	if err != nil {
		found.release()
	}
	return found, err
}

// differencesWithin looks within the components for k directions in which classes differ. It sets them, and the subspace,
// only if the weakest is stronger than any direction beyond the components can be.
func (d *Statistics) differencesWithin(ctx context.Context, found *candidates, noise float64, k int) error {
	s := backend.NewScope(d.s)
	defer s.Release()
	last, err := d.powers(s, stack(found.components[len(found.components)-1:]))
	if err != nil {
		return err
	}
	// Beyond the last component the pool has less power, and one of q classes has at most q times the pool's.
	largestRatio := 1 + float64(len(d.Labels))*last[0]/noise
	// Few data sets have k directions whose ratios exceed this, and to look for them in vain would cost a compression.
	const worthLooking = 5
	if !(noise > 0 && largestRatio < worthLooking) {
		return nil
	}
	basis := stack(found.components)
	small, err := d.compressed(basis)
	if err != nil {
		return err
	}
	found.space = &subspace{basis, small}
	strongest, rows, err := small.differences(ctx, s, slices.Repeat([]float64{noise}, small.Columns()), k)
	if err == nil && len(strongest) == k && strongest[k-1].strength() > math.Pow(math.Log(largestRatio), 2) {
		found.differences = rowsOf(product(rows, basis))
	} else {
		found.release()
	}
	return err
}

// subspace returns d within the span of the candidates and the further rows. It lasts until the next call, or release.
func (found *candidates) subspace(d *Statistics, further [][]float64) (*subspace, error) {
	basis := found.basis(further)
	if found.space != nil && mat.Equal(basis, found.space.basis) {
		return found.space, nil
	}
	found.release()
	small, err := d.compressed(basis)
	if err != nil {
		return nil, err
	}
	found.space = &subspace{basis, small}
	return found.space, nil
}

// release frees the compressed statistics, if there are any.
func (found *candidates) release() {
	if found.space != nil {
		found.space.data.Release()
		found.space = nil
	}
}
