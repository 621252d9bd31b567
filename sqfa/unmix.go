package sqfa

import (
	"gonum.org/v1/gonum/mat"

	"github.com/lento/lento/backend"
	"github.com/lento/lento/sqfa/internal/filters"
)

// MayUnmix reports whether the other options allow Unmix.
func (o Options) MayUnmix() bool { return !o.Orthogonal && !o.Pairwise && o.LDA == 0 }

// arranged returns the filters that a search found, as rows, in the form that the model keeps.
func (d *Statistics) arranged(rows *mat.Dense, m *Model) (*mat.Dense, error) {
	switch {
	case m.Options.Pairwise:
		return rows, nil
	case m.Options.Unmix:
		return d.unmixed(rows, m.Noise)
	}
	return d.ordered(rows, m.Options.LDA)
}

// unmixed returns the common spatial patterns' filters in the span of some filters. Both are rows. If the given ones
// repeat each other, the leading new ones repeat too.
func (d *Statistics) unmixed(rows *mat.Dense, noise float64) (*mat.Dense, error) {
	s := backend.NewScope(d.s)
	defer s.Release()
	basis, err := filters.Span(rows)
	if err != nil {
		return nil, err
	}
	second, err := backend.Fetch(s, d.within(s, s.PutDense(basis.T())))
	if err != nil {
		return nil, err
	}
	distinct, err := filters.Unmix(basis, second, noise)
	if err != nil {
		return nil, err
	}
	all := mat.DenseCopyOf(rows)
	for j := range all.RawMatrix().Rows {
		all.SetRow(j, distinct.RawRowView(j%distinct.RawMatrix().Rows))
	}
	return all, nil
}
