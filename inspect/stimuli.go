package inspect

import (
	"cmp"
	"context"
	"errors"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/lento/lento/sfa"
	"github.com/lento/lento/sfa/hierarchy"
)

// DefaultStimuli is the default of [Options.Stimuli].
const DefaultStimuli = 5

// Stimuli holds the rows that excite and inhibit the slowest quadratic features most.
type Stimuli struct {
	// Quadratic is false if the features are no quadratic forms, or have too many inputs. Nothing else is then set.
	Quadratic bool
	// Norm is the distance of a typical row from the mean. If the model does not record it, it is 0, and Features is nil.
	Norm     float64
	Features []sfa.Stimuli
	// MixedUnits is set for the columns of a table, which may have different units. Standardized says that they are
	// measured in their standard deviations, which needs those to be known.
	MixedUnits, Standardized bool
}

func (n *Node) stimuli(ctx context.Context, m *sfa.Model, opt Options) (*Stimuli, error) {
	if m.Expansion.IsIdentity() {
		return nil, nil
	}
	s := &Stimuli{MixedUnits: isTable(m, opt.Shape)}
	if s.MixedUnits {
		deviations := trainingDeviations(m) // first, so that the stimuli belong to the model whatever the data
		if deviations == nil {
			deviations = n.variance.deviations()
		}
		s.Standardized = deviations != nil && !slices.ContainsFunc(deviations, func(v float64) bool { return !finite(v) })
		if s.Standardized {
			m = inStandardUnits(m, deviations)
		}
	}
	q, err := m.Quadratic(ctx)
	if errors.Is(err, sfa.ErrNotQuadratic) {
		return new(Stimuli), nil
	} else if err != nil {
		return nil, err
	}
	s.Quadratic, s.Norm = true, q.Norm
	if s.Norm == 0 {
		return s, nil
	}
	for i := range min(cmp.Or(opt.Stimuli, DefaultStimuli), m.Outputs()) {
		best, err := q.Stimuli(i, q.Norm)
		if err != nil {
			return nil, err
		}
		s.Features = append(s.Features, best)
	}
	return s, nil
}

// isTable reports whether the model was fitted to a table whose rows are no pictures. shape may be nil.
func isTable(m *sfa.Model, shape []int) bool {
	if m.Data == nil || !m.Data.Table || m.Data.Inputs() != m.Inputs() {
		return false
	}
	if shape == nil {
		shape = m.Data.Shape
	}
	frame, err := hierarchy.ShapeOf(shape, "")
	return err != nil || frame.Height == 1
}

// inStandardUnits returns the model of rows whose distances from the mean are divided by the standard deviations.
func inStandardUnits(m *sfa.Model, deviations []float64) *sfa.Model {
	scaled := *m
	if m.Projection != nil {
		scaled.Projection = new(mat.Dense)
		scaled.Projection.Mul(mat.NewDiagDense(len(deviations), deviations), m.Projection)
	} else if m.Scale != nil {
		scaled.Scale = floats.MulTo(make([]float64, len(deviations)), m.Scale, deviations)
	}
	return &scaled
}
