package sqfa

import (
	"cmp"
	"context"

	"github.com/lento/lento/backend"
	"github.com/lento/lento/dataset"
	"github.com/lento/lento/decode"
	"github.com/lento/lento/sqfa/internal/ama"
	"github.com/lento/lento/sqfa/internal/filters"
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

// load keeps rows, which are preprocessed like those behind the statistics, in the scope.
func (d *Statistics) load(ctx context.Context, s *backend.Scope, rows dataset.Source) (ama.Rows, error) {
	groups, err := decode.Classes(d.Labels, d.Counts, nil)
	if err != nil {
		return ama.Rows{}, err
	}
	return ama.Load(ctx, s, rows, groups)
}

// descent begins at the model's filters, under the constraints of its options.
func (d *Statistics) descent(s *backend.Scope, rows ama.Rows, m *Model) (*ama.Descent, error) {
	space, err := filters.Whiten(s, d.Pooled, m.Noise)
	if err != nil {
		return nil, err
	}
	start, err := d.span.coordinates(m.Filters.T())
	if err != nil {
		return nil, err
	}
	rule := filters.Constraint{Frozen: m.Options.LDA, Orthogonal: m.Options.Orthogonal}
	return ama.NewDescent(s, rows, space, start.T(),
		ama.Options{Noise: m.Noise, Priors: m.Options.Priors, Constraint: rule, Tolerance: 1e-6})
}

// refine replaces the model's filters by better ones for its Gaussian decoder. The rows are preprocessed.
func (d *Statistics) refine(ctx context.Context, m *Model, rows dataset.Source, opt Options) error {
	s := backend.NewScope(d.s)
	defer s.Release()
	loaded, err := d.load(ctx, s, rows)
	if err != nil {
		return err
	}
	descent, err := d.descent(s, loaded, m)
	if err != nil {
		return err
	}
	r, err := descent.Run(ctx, cmp.Or(opt.RefineSteps, DefaultRefineSteps), opt.report)
	if err == nil {
		r.Filters, err = d.arranged(r.Filters, m)
	}
	if err != nil {
		return err
	}
	m.Refinement = &Refinement{Steps: r.Steps, LossBefore: r.History[0], LossAfter: r.Loss, History: r.History}
	return m.setFilters(ctx, d, newMetric(opt, m.Noise, m.Priors), r.Filters)
}
