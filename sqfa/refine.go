package sqfa

import (
	"cmp"
	"context"
	"errors"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/lento/lento/backend"
	"github.com/lento/lento/dataset"
	"github.com/lento/lento/decode"
	"github.com/lento/lento/internal/ama"
	"github.com/lento/lento/internal/ascent"
)

// Refinement describes the steps that were taken on AMA-Gauss's loss: the Gaussian decoder's mean negative log posterior
// on the training rows.
type Refinement struct {
	Steps      int     `json:"steps"`
	LossBefore float64 `json:"loss_before"`
	LossAfter  float64 `json:"loss_after"`
	// History holds the loss at the start and after each step.
	History []float64 `json:"history,omitempty"`
}

// refiner descends AMA-Gauss's loss from a model's filters, under the constraints of its options.
type refiner struct {
	space   whitened
	climber *ascent.Climber
	Refinement
}

// load keeps rows, which are preprocessed like those behind the statistics, in the scope.
func (d *Statistics) load(ctx context.Context, s *backend.Scope, rows dataset.Source) (ama.Rows, error) {
	groups, err := decode.Classes(d.Labels, d.Counts, nil)
	if err != nil {
		return ama.Rows{}, err
	}
	return ama.Load(ctx, s, rows, groups)
}

func (d *Statistics) newRefiner(ctx context.Context, s *backend.Scope, rows ama.Rows, m *Model) (*refiner, error) {
	n, k := m.Filters.Dims()
	loss, err := ama.NewLoss(s, rows, k, m.Noise, m.Options.Priors)
	if err != nil {
		return nil, err
	}
	gain := func(points [][]float64) ([]float64, [][]float64, error) {
		value, gradient, err := loss.Evaluate(ctx, points[0])
		floats.Scale(-1, gradient)
		return []float64{-value}, [][]float64{gradient}, err
	}
	l, r := landscape{data: d, metric: metric{noise: m.Noise}, rule: constraint{m.Options.LDA, m.Options.Orthogonal}}, new(refiner)
	if r.space, err = l.whiten(s, l.rule.impose(gain, n), m.Noise); err != nil {
		return nil, err
	}
	start, err := r.space.point(mat.DenseCopyOf(m.Filters.T()).RawMatrix().Data)
	if err != nil {
		return nil, err
	}
	r.climber = ascent.New(start, ascent.Options{Tolerance: 1e-6, Scale: 0.1})
	if err = r.climber.Run(ctx, r.evaluate, 1); errors.Is(err, ascent.ErrUndefined) {
		err = ama.ErrSingular
	}
	r.LossBefore = -r.climber.Value()
	return r, err
}

func (r *refiner) evaluate(point []float64) (float64, []float64, error) {
	values, gradients, err := r.space.evaluate([][]float64{point})
	if err != nil {
		return 0, nil, err
	}
	return values[0], gradients[0], nil
}

// descend goes on until it has taken this many steps in all, or has come to rest, and returns the filters as rows.
func (r *refiner) descend(ctx context.Context, steps int, report func(done float64)) (*mat.Dense, error) {
	for !r.climber.Stopped && r.climber.Steps() < steps {
		if err := r.climber.Run(ctx, r.evaluate, 1); err != nil {
			return nil, err
		}
		report(float64(r.climber.Steps()) / float64(steps))
	}
	r.Steps, r.LossAfter, r.History = r.climber.Steps(), -r.climber.Value(), r.climber.Values()
	floats.Scale(-1, r.History)
	rows, err := r.space.filters(r.climber.Best)
	n := r.space.data.Columns()
	r.space.rule.apply(rows, n)
	return mat.NewDense(len(rows)/n, n, rows), err
}

// refine replaces the model's filters by better ones for its Gaussian decoder. The rows are preprocessed.
func (d *Statistics) refine(ctx context.Context, m *Model, rows dataset.Source, opt Options) error {
	s := backend.NewScope(d.s)
	defer s.Release()
	loaded, err := d.load(ctx, s, rows)
	if err != nil {
		return err
	}
	r, err := d.newRefiner(ctx, s, loaded, m)
	if err != nil {
		return err
	}
	filters, err := r.descend(ctx, cmp.Or(opt.RefineSteps, DefaultRefineSteps), opt.report)
	if err == nil {
		filters, err = d.ordered(filters, opt.LDA)
	}
	if err != nil {
		return err
	}
	m.Refinement = new(r.Refinement)
	return m.setFilters(d, newMetric(opt, m.Noise, m.Priors), filters)
}
