// Package sqfa implements Supervised Quadratic Feature Analysis: it finds linear filters whose outputs have the most
// different second moments from class to class.
//
// Class i has the second moments C_i = X_i'X_i / N_i, not centred. Filters F, of unit length, give it the feature
// moments Psi_i = F'C_iF + noise I. The objective is equation 5 of the paper: the sum, over pairs of classes, of the
// squared affine-invariant distance between their Psi. [Options] offers other distances, some of which see the classes'
// means, a refinement for the decoder, and a choice among all these on held-out rows.
//
// The objective has local maxima. A fit therefore runs L-BFGS from the principal components, from the directions
// in which single classes differ most from the rest, and from random points, and keeps the best. With many columns the
// starts run on moments that are compressed to a few dozen directions, and only the best are finished on the full ones.
//
// The objective sees only FF', so the search asks only that the filters' squared lengths have a mean of 1. A fixed rotation
// then gives each the length 1, and makes them the same from every start that reaches the same maximum. They are ordered
// by the mean square of their output, and the largest entry of each is positive. A plain fit reads the data once, into
// [Statistics]. Few rows of many columns are read twice, and solved in their own span.
package sqfa

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"slices"
	"strings"

	"gonum.org/v1/gonum/mat"

	"github.com/lento/lento/backend"
	"github.com/lento/lento/dataset"
	"github.com/lento/lento/internal/base/plural"
	"github.com/lento/lento/internal/fitting/backends"
	"github.com/lento/lento/internal/numerics/linalg"
)

// Fit finds the filters for the labelled rows of src. The model records how src reads its files, if it does.
func Fit(ctx context.Context, src dataset.Source, opt Options) (m *Model, err error) {
	if err := opt.Validate(); err != nil {
		return nil, err
	}
	filters, err := opt.filters(src.Columns())
	if err != nil {
		return nil, err
	}
	if !opt.Tune {
		opt.Filters = filters
	}
	b, closeBackend := backends.OrCPU(opt.Backend)
	defer closeBackend(&err)
	opt.Backend = b
	if opt.chooses() {
		m, err = auto(ctx, src, opt)
	} else {
		m, err = fitAsGiven(ctx, src, opt)
	}
	if err != nil {
		return nil, err
	}
	m.Data = dataset.LayoutOf(src)
	return m, nil
}

// fitAsGiven is Fit for options that leave nothing to choose, and that have a backend.
func fitAsGiven(ctx context.Context, src dataset.Source, opt Options) (m *Model, err error) {
	data, err := gatherForFit(ctx, opt.Backend, src, opt)
	if err != nil {
		return nil, err
	}
	defer data.Release()
	share := 1.0
	if opt.Refine {
		share = 0.2
	}
	if m, err = data.learn(ctx, opt.during(0, share)); err == nil {
		err = m.diagnose(ctx, data)
	}
	if err == nil && opt.Refine {
		err = data.refine(ctx, m, data.span.project(data.Preprocessing().Prepared(opt.Backend, src)), opt.during(share, 1))
	}
	if err == nil {
		err = m.calibrate(ctx, src, opt)
	}
	if err != nil {
		return nil, err
	}
	return m, m.remember(ctx, opt.Backend, src)
}

// Fit finds the filters from the statistics alone. Their own backend, preprocessing and shrinkage replace those of opt.
func (d *Statistics) Fit(ctx context.Context, opt Options) (*Model, error) {
	opt.Contrast = 0
	if err := opt.ValidateWithoutRows(); err != nil {
		return nil, err
	}
	m, err := d.learn(ctx, opt)
	if err != nil {
		return nil, err
	}
	m.Data = d.layout
	return m, m.diagnose(ctx, d)
}

// learn maximises the objective.
func (d *Statistics) learn(ctx context.Context, opt Options) (*Model, error) {
	m, c, err := d.newModel(opt)
	if err != nil {
		return nil, err
	}
	if err := d.checkDefinite(c); err != nil {
		return nil, err
	}
	opt.Filters = m.Options.Filters
	best, err := d.search(ctx, c, opt)
	if err != nil {
		return nil, err
	}
	m.Converged = best.converged
	m.setHistory(best.history)
	if best.filters, err = d.arranged(best.filters, m); err != nil {
		return nil, err
	}
	return m, m.setFilters(ctx, d, c, best.filters)
}

// Model makes a model of filters that another method found, and records that method's name. They are the columns of
// filters, apply to the preprocessed rows, and keep their order.
func (d *Statistics) Model(ctx context.Context, method string, filters mat.Matrix, opt Options) (*Model, error) {
	rows, err := unitRows(filters, strings.ReplaceAll(method, "%", "%%"))
	if err := cmp.Or(err, ctx.Err()); err != nil {
		return nil, err
	}
	if len(rows[0]) != d.Columns() {
		return nil, fmt.Errorf("the filters have %d entries, and the data has %s",
			len(rows[0]), plural.Count(d.Columns(), "column"))
	}
	opt.Filters, opt.Decoder = len(rows), "" // there are no rows for neighbours
	m, c, err := d.newModel(opt)
	if err != nil {
		return nil, err
	}
	m.Method, m.Converged, m.Data = method, true, d.layout
	return m, m.setFilters(ctx, d, c, stack(rows))
}

// newModel returns a model that lacks only its filters and what follows from them, and its objective.
func (d *Statistics) newModel(opt Options) (m *Model, c metric, err error) {
	if err := opt.Validate(); err != nil {
		return nil, c, err
	}
	if opt.Filters, err = opt.filters(d.inputs()); err != nil {
		return nil, c, err
	}
	m = &Model{Mean: d.shift, Scale: d.scale}
	if m.Priors, err = d.priors(opt); err != nil {
		return nil, c, err
	}
	m.Labels, m.Counts, m.Classes, m.Samples, m.Noise = d.Labels, d.Counts, len(d.Labels), d.samples(), d.Noise(opt)
	c = newMetric(opt, m.Noise, m.Priors)
	m.Distance, m.Squared = c.name, c.squared
	opt.Center, opt.Standardize, opt.Contrast = d.made.Center, d.made.Standardize, d.made.Contrast
	opt.Shrinkage, opt.OAS = d.made.Shrinkage, d.made.OAS
	opt.Custom, opt.Start, opt.Backend, opt.Progress = nil, nil, nil, nil // a file cannot hold them
	m.Options, m.Options.Extra = opt, nil
	return m, c, nil
}

// ordered sorts filters, given as rows, by the mean square of their output. The first few stay where they are.
func (d *Statistics) ordered(rows *mat.Dense, first int) (*mat.Dense, error) {
	s := backend.NewScope(d.s)
	defer s.Release()
	powers, err := d.powers(s, rows)
	if err != nil {
		return nil, err
	}
	order := make([]int, len(powers))
	for j := range order {
		order[j] = j
	}
	slices.SortFunc(order[first:], func(a, b int) int { return cmp.Or(cmp.Compare(powers[b], powers[a]), b-a) })
	sorted := mat.NewDense(len(order), d.Columns(), nil)
	for j, row := range order {
		sorted.SetRow(j, rows.RawRowView(row))
	}
	return sorted, nil
}

// setFilters describes the classes by the filters, given as rows, and measures the objective.
func (m *Model) setFilters(ctx context.Context, d *Statistics, c metric, rows *mat.Dense) error {
	err := m.describe(d, rows)
	if err != nil {
		return err
	}
	if m.Patterns, err = d.patterns(m.Filters); err != nil {
		return err
	}
	m.Objective, m.Distances, err = c.measure(ctx, d.s, m)
	if math.IsNaN(m.Objective) {
		m.Objective, m.Distances = 0, nil
		m.warn("the features of a class are singular, so the distances are undefined; raise --noise")
	}
	return err
}

// describe gives the filters their sign, and sets the moments of each class's features.
func (m *Model) describe(d *Statistics, rows *mat.Dense) (err error) {
	s := backend.NewScope(d.s)
	defer s.Release()
	if rows, err = d.span.expand(rows); err != nil {
		return err
	}
	m.Filters = mat.DenseCopyOf(rows.T())
	linalg.FixSigns(m.Filters, m.Filters)
	if rows, err = d.span.coordinates(m.Filters.T()); err != nil {
		return err
	}
	f := s.PutDense(rows.T())
	if m.ClassMeans, err = backend.Fetch(s, s.Product(s.PutDense(d.Means), f)); err != nil {
		return err
	}
	m.ClassMoments, err = backend.Fetch(s, d.within(s, f))
	return err
}
