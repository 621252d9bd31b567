// Package sfa implements Slow Feature Analysis: it finds the functions of a time series that change most slowly, among
// the linear combinations of an expansion of its rows.
//
// With z the expanded rows, C is their covariance, divided by rows - 1, and D is the mean of (z[t+lag] - z[t])(...)'
// over all pairs within a sequence. The weights solve D W = C W diag(delta) with W'CW = I, delta ascending. Each
// feature's sign makes its strongest correlation with an expanded function positive. [TICA] takes C over both ends of the
// pairs instead, and [FitTimescales] solves it at many lags at once.
//
// Rows may have weights: see [dataset.Block]. A pair then has that of its earlier row. C is divided by sum w - sum w^2 / sum w,
// which for equal weights is rows - 1.
//
// Linear SFA reads the data once. An expansion takes two readings, since its input is standardised or whitened first.
// With PCA, few rows of many columns take one more reading, and are solved in their own span.
// Labels take two more: one to sort them into groups, and one for the decoder.
//
// Each reading for moments is a round, which can also run on shares of the data: see [GatherRound].
package sfa

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"

	"github.com/lento/lento/backend"
	"github.com/lento/lento/dataset"
	"github.com/lento/lento/expansion"
	"github.com/lento/lento/internal/base/hostmem"
	"github.com/lento/lento/internal/base/plural"
	"github.com/lento/lento/internal/fitting/backends"
	"github.com/lento/lento/internal/fitting/spread"
	"github.com/lento/lento/model"
	"github.com/lento/lento/moments"
	"github.com/lento/lento/option"
	"github.com/lento/lento/sfa/internal/slowness"
)

// DefaultFeatures is the number of features that a fit keeps unless it is told otherwise.
const DefaultFeatures = 10

// Options configures a fit. The zero value is linear SFA at lag 1 on the CPU.
type Options struct {
	// Features is the number of features. The default is DefaultFeatures. A fit never returns more than the rank.
	Features  int                 `json:"features"`
	Expansion expansion.Expansion `json:"expansion"`
	// Input says how rows are scaled before an expansion that is not a polynomial. To a polynomial it makes no
	// difference, and its input is always whitened, which is the most accurate.
	Input Input `json:"input"`
	// PCA, if not 0, keeps only that many principal components of the rows.
	PCA int `json:"pca"`
	// PCAStandardized takes the components of standardised columns, and not of the values as given.
	PCAStandardized bool `json:"pca_standardized"`
	// Lag is the distance between the rows of a pair. The default is 1.
	Lag int `json:"lag"`
	// Delays is the number of earlier rows that are stacked onto each row.
	Delays int `json:"delays"`
	// Labels, if set, makes the fit learn from the labels of the rows.
	Labels *Labels `json:"labels,omitempty"`
	// TICA, if set, makes the fit TICA.
	TICA *TICA `json:"tica,omitempty"`
	// Backend does the work. The default is the CPU.
	Backend backend.Backend `json:"-"`
	// Extra backends share the gathering of moments with it, unless a graph pairs the rows.
	Extra []backend.Backend `json:"-"`
}

// Input is a way to scale rows before an expansion.
type Input string

// The ways to scale rows.
const (
	Standardized Input = "standardized" // zero mean and unit variance; the default
	Whitened     Input = "whitened"     // and no correlation: principal components of unit variance
	Raw          Input = "raw"          // as given, or principal components at their own scale
)

// Validate returns an error if the options are wrong for any data.
func (o Options) Validate() error {
	if min(o.Features, o.PCA, o.Lag, o.Delays) < 0 {
		return errors.New("the number of features, of components and of delays, and the lag, cannot be negative")
	}
	if in := cmp.Or(o.Input, Standardized); in != Standardized && in != Whitened && in != Raw {
		return fmt.Errorf("unknown input scaling %q: use %s, %s or %s", o.Input, Standardized, Whitened, Raw)
	}
	return cmp.Or(o.TICA.validate(o), o.Labels.Validate(o.Lag))
}

// Dim returns the expanded size for rows of the given width, or math.MaxInt if it is beyond counting.
func (o Options) Dim(columns int) int {
	stacked := o.stacked(columns)
	return o.Expansion.Dim(min(stacked, cmp.Or(o.PCA, stacked)))
}

func (o Options) stacked(columns int) int {
	return int(min(float64(columns)*(float64(o.Delays)+1), math.MaxInt32))
}

// Fit finds the slowest features of the sequences in src. The model records how src reads its files, if it does.
func Fit(ctx context.Context, src dataset.Source, opt Options) (*Model, error) {
	m, err := newModel(src.Columns(), opt)
	if err != nil {
		return nil, err
	}
	few, err := opt.fewRows(ctx, src)
	if err != nil {
		return nil, err
	}
	setup := opt.setup(src.Columns())
	if few != nil {
		setup = opt.setupInSpan(few)
	}
	return backends.Run(setup, func(s *backend.Scope) (*Model, error) {
		m.Data = dataset.LayoutOf(src)
		stacked := dataset.Delay(src, opt.Delays)
		watch := &slowness.LabelWatch{Source: stacked}
		groups, graph, err := opt.Labels.Survey(ctx, watch)
		if err != nil {
			return nil, err
		}
		span, err := m.spanOf(ctx, s, few)
		if err != nil {
			return nil, err
		}
		extra := opt.Extra
		if span != nil {
			extra = nil // the coordinates come from the first backend, which cannot gather at the same time
		}
		if err := m.fitInput(ctx, s, extra, stacked, span); err != nil {
			return nil, err
		}
		if m.Expansion.IsIdentity() {
			stacked = span.project(s, stacked)
		}
		round, err := m.gather(ctx, s, extra, stacked, graph)
		if err != nil {
			return nil, err
		}
		if err := m.finish(ctx, s, round, span); err != nil {
			return nil, err
		}
		s.Release()
		m.Decoder, err = opt.Labels.FitDecoder(ctx, s, m, src, groups)
		m.warnOfLabels(watch)
		return m, err
	})
}

// newModel checks the options, and returns a model for rows of this width that has learnt nothing yet.
func newModel(columns int, opt Options) (*Model, error) {
	if err := opt.Validate(); err != nil {
		return nil, err
	}
	opt.Backend, opt.Extra = nil, nil // a file cannot hold them
	opt.Lag, opt.Input = cmp.Or(opt.Lag, 1), cmp.Or(opt.Input, Standardized)
	m := &Model{Options: opt, Map: model.Map{Delays: opt.Delays, Expansion: opt.Expansion}}
	m.Dim = opt.Dim(columns)
	return m, nil
}

func (o Options) setup(columns int) backends.Setup {
	check := func(b backend.Backend) error { return checkMemory(b, columns, o) }
	return backends.Setup{Backend: o.Backend, Extra: o.Extra, CheckMemory: check}
}

// gather reads the last round: the moments of the expanded rows and of their changes.
func (m *Model) gather(ctx context.Context, s *backend.Scope, extra []backend.Backend, src dataset.Source, graph *moments.Graph) (
	moments.Round, error,
) {
	if graph != nil {
		extra = nil
	}
	lag := m.Options.Lag
	return spread.Gather(ctx, s, extra, src, lag, func(ctx context.Context, _ int, s *backend.Scope, src dataset.Source) (
		moments.Round, error,
	) {
		var features moments.Features
		if !m.Expansion.IsIdentity() {
			features = m.Expander(s)
		}
		var t *moments.Temporal
		var err error
		switch {
		case m.Options.TICA != nil:
			ends, err := moments.GatherEnds(ctx, s, src, lag, features)
			if err != nil {
				return moments.Round{}, err
			}
			return moments.RoundOf(ends.Temporal, ends.Rows), nil
		case graph != nil:
			t, err = moments.GatherGraph(ctx, s, src, *graph, features)
		default:
			t, err = moments.GatherTemporal(ctx, s, src, lag, features)
		}
		if err != nil {
			return moments.Round{}, err
		}
		return moments.RoundOf(t, t.Count), nil
	})
}

// finish solves the last round. Without an expansion, its moments are those of the coordinates in span, if that is set.
func (m *Model) finish(ctx context.Context, s *backend.Scope, round moments.Round, span *rowSpan) error {
	if err := m.solveMoments(ctx, s, round.Batches[0], round.Rows, span); err != nil {
		return err
	}
	m.scaleKinetically()
	m.warnOfRank()
	m.Options.Features = len(m.Delta)
	return nil
}

func (m *Model) solveMoments(ctx context.Context, b backend.Backend, t *moments.Temporal, rows int, span *rowSpan) (err error) {
	s := backend.NewScope(b)
	defer s.Release()
	if err := cmp.Or(ctx.Err(), m.countPairs(t, rows)); err != nil {
		return err
	}
	var p slowness.Problem
	if m.Options.TICA != nil {
		p, err = slowness.ProblemOfEnds(s, &moments.Ends{Temporal: t, Rows: rows})
	} else {
		p, err = slowness.ProblemOf(s, t)
	}
	switch {
	case err != nil:
		return err
	case m.Expansion.IsIdentity():
		return m.solveLinear(ctx, s, p, span)
	}
	m.Center = p.Columns.Mean
	m.setExpandedRounding(&p.Covariance)
	return m.solve(ctx, s, p)
}

// solveLinear projects the moments on the principal components, and so needs no second reading.
func (m *Model) solveLinear(ctx context.Context, s *backend.Scope, p slowness.Problem, span *rowSpan) (err error) {
	if m.Mean, err = span.mean(s, p.Columns.Mean); err != nil {
		return err
	}
	p.SetPrecision(m.precision())
	if m.Options.PCA > 0 {
		inside, err := m.setComponents(ctx, s, p.Covariance, span)
		if err != nil {
			return err
		}
		if err := m.solve(ctx, s, p.Project(s, inside)); err != nil {
			return err
		}
		return m.setPatterns(s, p.Covariance, s.Product(s.PutDense(inside), s.PutDense(m.Weights)), span)
	}
	if err := m.solve(ctx, s, p); err != nil {
		return err
	}
	if err := m.setPatterns(s, p.Covariance, s.PutDense(m.Weights), nil); err != nil {
		return err
	}
	return m.warnOfDrift(s, p.Covariance, m.Weights)
}

// countPairs records how many pairs the rows gave, and objects to none or few.
func (m *Model) countPairs(t *moments.Temporal, rows int) error {
	m.Samples, m.Pairs = rows, t.Pairs
	if t.Pairs == 0 {
		return option.Errorf("no sequence has the %d complete rows in a row that a pair needs with {lag} %d and {delays} %d",
			uint(m.Options.Lag)+uint(m.Delays)+1, m.Options.Lag, m.Delays)
	}
	if n := len(t.Unpaired); n == 1 {
		m.warn("%s is too short to give a pair at lag %d", t.Unpaired[0], m.Options.Lag)
	} else if n > 1 {
		m.warn("%s and %d more are too short to give a pair at lag %d", t.Unpaired[0], n-1, m.Options.Lag)
	} else if 4*t.Pairs < rows && !m.Options.Labels.HasGraph() {
		m.warn("the sequences are so short for lag %d that %d rows give only %s",
			m.Options.Lag, rows, plural.Count(t.Pairs, "pair"))
	}
	return m.countWeights(t)
}

func (m *Model) solve(ctx context.Context, b backend.Backend, p slowness.Problem) error {
	slowest, err := p.Solve(ctx, b, cmp.Or(m.Options.Features, DefaultFeatures))
	m.Rank, m.Delta, m.Weights = slowest.Rank, slowest.Delta, slowest.Weights
	return err
}

// checkMemory refuses a job whose matrices cannot fit, before any is made.
func checkMemory(b backend.Backend, columns int, opt Options) error {
	const matrices, blockRows = 6, 3200 // at most, at once
	dim, remedy := opt.Dim(columns), "reduce the input first with {pca}"
	if stacked := opt.stacked(columns); stacked >= dim {
		dim, remedy = stacked, "use fewer {columns} or {delays}"
	}
	each := 8 * float64(dim) * float64(dim)
	need, memory := matrices*each+8*blockRows*float64(dim), float64(b.Info().Memory)
	switch {
	case need <= memory:
		return nil
	case dim == math.MaxInt:
		return option.Errorf("%w: %s of %d columns has more dimensions than can be counted; "+remedy,
			backend.ErrMemory, opt.Expansion.Label(), columns)
	}
	return option.Errorf("%w: %s of %d columns has dimension %d, so each matrix takes %s and the fit %s, "+
		"where %s is available; "+remedy,
		backend.ErrMemory, opt.Expansion.Label(), opt.stacked(columns), dim,
		hostmem.Format(each), hostmem.Format(need), hostmem.Format(memory))
}

func (m *Model) warn(format string, args ...any) {
	m.Warnings = append(m.Warnings, fmt.Sprintf(format, args...))
}
