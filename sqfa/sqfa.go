// Package sqfa implements Supervised Quadratic Feature Analysis: it finds linear filters whose outputs have the most
// different second moments from class to class.
//
// Class i has the second moments C_i = X_i'X_i / N_i, not centred. Filters F, of unit length, give it the feature
// moments Psi_i = F'C_iF + noise I. The objective is equation 5 of the paper: the sum, over pairs of classes, of the
// squared affine-invariant distance between their Psi.
//
// The objective has local maxima. A fit therefore climbs by L-BFGS from the principal components, from the directions
// in which single classes differ most from the rest, and from random points, and keeps the best. With many columns the
// starts run on moments that are compressed to a few dozen directions, and only the best are finished on the full ones.
//
// Filters are ordered by the mean square of their output, and the largest entry of each is positive. The data is read
// once.
package sqfa

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/lento/lento/backend"
	"github.com/lento/lento/cpu"
	"github.com/lento/lento/dataset"
	"github.com/lento/lento/internal/linalg"
)

// Defaults and limits of [Options].
const (
	DefaultFilters  = 4
	DefaultRestarts = 6
	// DefaultNoiseShare is the default noise as a share of the data's total variance.
	DefaultNoiseShare = 0.003
	MaxFilters        = backend.MaxSPD
)

// Options configures a fit. The zero value is the default.
type Options struct {
	// Filters is the number of filters. The default is DefaultFilters, or the number of columns if that is less.
	Filters int `json:"filters"`
	// Noise is the variance of the noise in each feature. The default is DefaultNoiseShare of the total variance.
	Noise *float64 `json:"noise"`
	// Restarts is the number of random starts, besides the two that come from the data. The default is DefaultRestarts.
	Restarts *int   `json:"restarts"`
	Seed     uint64 `json:"seed"`
	// Center subtracts the mean of all rows first. Standardize also gives each column unit variance.
	Center      bool `json:"center"`
	Standardize bool `json:"standardize"`
	// Contrast, if positive, then takes each row x to x / sqrt(|x|^2 + Contrast).
	Contrast float64 `json:"contrast,omitempty"`
	// Shrinkage, from 0 to 1, is the share of each class's covariance that is replaced by a multiple of the identity with
	// the same trace. OAS estimates a share for each class instead.
	Shrinkage float64 `json:"shrinkage,omitempty"`
	OAS       bool    `json:"oas,omitempty"`
	// Backend does the work. The default is the CPU.
	Backend backend.Backend `json:"-"`
	// Progress, if set, is told the share of the starts that have finished.
	Progress func(done float64) `json:"-"`
}

// Validate returns an error if the options are wrong for any data.
func (o Options) Validate() error {
	switch {
	case o.Filters < 0 || o.Filters > MaxFilters:
		return fmt.Errorf("the number of filters must be from 1 to %d", MaxFilters)
	case o.Noise != nil && !(*o.Noise >= 0 && *o.Noise <= math.MaxFloat64):
		return errors.New("the noise is a variance, and must be finite and not negative")
	case o.Restarts != nil && *o.Restarts < 0:
		return errors.New("the number of restarts cannot be negative")
	case !(o.Contrast >= 0 && o.Contrast <= math.MaxFloat64):
		return errors.New("the constant of --contrast must be positive and finite")
	case !(o.Shrinkage >= 0 && o.Shrinkage <= 1) || o.OAS && o.Shrinkage > 0:
		return errors.New("the shrinkage must be either oas or a share from 0 to 1")
	}
	return nil
}

// filters returns the number of filters for rows of n columns.
func (o Options) filters(n int) (int, error) {
	m := cmp.Or(o.Filters, min(DefaultFilters, n))
	if m > n {
		return 0, fmt.Errorf("%d filters need as many columns, and the data has %d; lower --filters", m, n)
	}
	return m, nil
}

// Fit finds the filters for the labelled rows of src.
func Fit(ctx context.Context, src dataset.Source, opt Options) (m *Model, err error) {
	if err := opt.Validate(); err != nil {
		return nil, err
	}
	if _, err := opt.filters(src.Columns()); err != nil {
		return nil, err
	}
	if opt.Backend == nil {
		opt.Backend = cpu.New(cpu.Options{})
		defer func() { err = errors.Join(err, opt.Backend.Close()) }()
	}
	data, err := Gather(ctx, opt.Backend, src, opt)
	if err != nil {
		return nil, err
	}
	defer data.Release()
	return data.Fit(ctx, opt)
}

// Fit finds the filters from the statistics alone. Their own backend, preprocessing and shrinkage replace those of opt.
func (d *Statistics) Fit(ctx context.Context, opt Options) (*Model, error) {
	m, err := d.newModel(opt)
	if err != nil {
		return nil, err
	}
	opt.Filters = m.Options.Filters
	if err := d.checkDefinite(d.s, m.Noise); err != nil {
		return nil, err
	}
	best, err := search(ctx, d.s, d, m.Noise, opt)
	if err != nil {
		return nil, err
	}
	m.Objective, m.Converged, m.Iterations = best.value, best.converged, best.iterations
	rows, err := d.ordered(best.filters)
	if err != nil {
		return nil, err
	}
	if err := m.setFilters(d, rows); err != nil {
		return nil, err
	}
	return m, m.diagnose(ctx, d.s, d)
}

// Model makes a model of filters that another method found, and records that method's name. They are the columns of
// filters, apply to the preprocessed rows, and keep their order.
func (d *Statistics) Model(_ context.Context, method string, filters mat.Matrix, opt Options) (*Model, error) {
	rows := mat.DenseCopyOf(filters.T())
	k, n := rows.Dims()
	if n != d.Columns() {
		return nil, fmt.Errorf("the filters have %d entries, and the data has %d columns", n, d.Columns())
	}
	if normalise(rows.RawMatrix().Data, n); floats.HasNaN(rows.RawMatrix().Data) {
		return nil, fmt.Errorf("a filter of %s is zero or not finite", method)
	}
	opt.Filters = k
	m, err := d.newModel(opt)
	if err != nil {
		return nil, err
	}
	m.Method, m.Converged = method, true
	return m, m.setFilters(d, rows)
}

// newModel returns a model that lacks only its filters and what follows from them.
func (d *Statistics) newModel(opt Options) (m *Model, err error) {
	if err := opt.Validate(); err != nil {
		return nil, err
	}
	if opt.Filters, err = opt.filters(d.Columns()); err != nil {
		return nil, err
	}
	opt.Center, opt.Standardize, opt.Contrast = d.made.Center, d.made.Standardize, d.made.Contrast
	opt.Shrinkage, opt.OAS, opt.Backend, opt.Progress = d.made.Shrinkage, d.made.OAS, nil, nil
	m = &Model{Options: opt, Mean: d.shift, Scale: d.scale}
	m.Labels, m.Counts, m.Classes, m.Samples, m.Noise = d.Labels, d.Counts, len(d.Labels), d.samples(), d.Noise(opt)
	return m, nil
}

// ordered sorts filters, given as rows, by the mean square of their output.
func (d *Statistics) ordered(rows *mat.Dense) (*mat.Dense, error) {
	s := backend.NewScope(d.s)
	defer s.Release()
	powers, err := d.powers(s, rows)
	if err != nil {
		return nil, err
	}
	order := make([]int, len(powers))
	floats.ArgsortStable(powers, order)
	slices.Reverse(order)
	sorted := mat.NewDense(len(order), d.Columns(), nil)
	for j, row := range order {
		sorted.SetRow(j, rows.RawRowView(row))
	}
	return sorted, nil
}

// setFilters gives the filters, given as rows, their sign, and describes each class by its features.
func (m *Model) setFilters(d *Statistics, rows *mat.Dense) (err error) {
	s := backend.NewScope(d.s)
	defer s.Release()
	m.Filters = mat.DenseCopyOf(rows.T())
	linalg.FixSigns(m.Filters, m.Filters)
	f := s.PutDense(m.Filters)
	if m.ClassMeans, err = backend.Fetch(s, s.Product(s.PutDense(d.Means), f)); err != nil {
		return err
	}
	m.ClassMoments, err = backend.Fetch(s, d.within(s, f))
	return err
}

func (o Options) centred() bool { return o.Center || o.Standardize }

// validateWithoutRows is Validate for a fit that has only statistics.
func (o Options) validateWithoutRows() error {
	if o.Contrast > 0 {
		return errors.New("--contrast needs the rows, which statistics do not hold")
	}
	return o.Validate()
}
