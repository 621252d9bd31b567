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
	"github.com/lento/lento/moments"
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
	}
	return nil
}

// Fit finds the filters for the labelled rows of src.
func Fit(ctx context.Context, src dataset.Source, opt Options) (m *Model, err error) {
	if err := opt.Validate(); err != nil {
		return nil, err
	}
	if opt.Filters = cmp.Or(opt.Filters, min(DefaultFilters, src.Columns())); opt.Filters > src.Columns() {
		return nil, fmt.Errorf("%d filters need as many columns, and the data has %d; lower --filters", opt.Filters, src.Columns())
	}
	if opt.Backend == nil {
		opt.Backend = cpu.New(cpu.Options{})
		defer func() { err = errors.Join(err, opt.Backend.Close()) }()
	}
	s := backend.NewScope(opt.Backend)
	defer s.Release()
	data, err := gather(ctx, s, src, opt)
	if err != nil {
		return nil, err
	}
	return fit(ctx, s, data, opt)
}

// gather keeps only the stacked second moments, and lets the sums that they come from go.
func gather(ctx context.Context, s *backend.Scope, src dataset.Source, opt Options) (*statistics, error) {
	temp := backend.NewScope(s)
	defer temp.Release()
	classes, err := moments.GatherClasses(ctx, temp, src)
	if err != nil {
		return nil, err
	}
	return newStatistics(s, temp, classes, opt.Center, opt.Standardize)
}

func fit(ctx context.Context, s *backend.Scope, data *statistics, opt Options) (*Model, error) {
	m := &Model{Options: opt, Mean: data.shift, Scale: data.scale}
	m.Options.Backend, m.Options.Progress = nil, nil
	m.Labels, m.Counts, m.Classes, m.Samples = data.labels, data.counts, len(data.labels), data.samples
	if m.Noise = DefaultNoiseShare * floats.Sum(data.variance); opt.Noise != nil {
		m.Noise = *opt.Noise
	}
	if err := data.checkDefinite(s, m.Noise); err != nil {
		return nil, err
	}
	best, err := search(ctx, s, data, m.Noise, opt)
	if err != nil {
		return nil, err
	}
	m.Objective, m.Converged, m.Iterations = best.value, best.converged, best.iterations
	if err := m.setFilters(s, data, best.filters); err != nil {
		return nil, err
	}
	return m, m.diagnose(ctx, s, data)
}

// setFilters puts the filters, given as rows, in their order and sign, and describes each class by its features.
func (m *Model) setFilters(b backend.Backend, data *statistics, rows *mat.Dense) error {
	s := backend.NewScope(b)
	defer s.Release()
	k, n := rows.Dims()
	powers, err := data.powers(s, rows)
	if err != nil {
		return err
	}
	order := make([]int, k)
	floats.ArgsortStable(powers, order)
	slices.Reverse(order)
	m.Filters = mat.NewDense(n, k, nil)
	for j, row := range order {
		m.Filters.SetCol(j, rows.RawRowView(row))
	}
	linalg.FixSigns(m.Filters, m.Filters)

	f := s.PutDense(m.Filters)
	if m.ClassMeans, err = backend.Fetch(s, s.Product(s.PutDense(data.means), f)); err != nil {
		return err
	}
	m.ClassMoments, err = backend.Fetch(s, data.within(s, f))
	return err
}
