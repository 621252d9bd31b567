package inspect

import (
	"cmp"
	"context"
	"math"
	"math/rand/v2"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/lento/lento/backend"
	"github.com/lento/lento/dataset"
	"github.com/lento/lento/decode"
	"github.com/lento/lento/internal/numerics/linalg"
	"github.com/lento/lento/model"
	"github.com/lento/lento/sfa"
)

// Sensitivity says how far each of the slowest features moves when one input alone changes by a step.
type Sensitivity struct {
	// Slopes is inputs x features. For features that are not linear it holds the root mean square slope: over rows of the
	// data or, without data, over Gaussian rows like those of training.
	Slopes *mat.Dense
	Step   Step
}

// Step is the size by which an input changes.
type Step int

// The steps.
const (
	UnitStep          Step = iota // 1, in the input's own units
	TrainingDeviation             // the input's standard deviation in training
	DataDeviation                 // its standard deviation in the data
)

func (n *Node) sensitivity(ctx context.Context, b backend.Backend, m *sfa.Model) (_ *Sensitivity, err error) {
	k, s := min(MaxExplained, m.Outputs()), new(Sensitivity)
	switch {
	case m.Expansion.IsIdentity():
		s.Slopes = throughInput(&m.Map, m.Weights.Slice(0, m.Weights.RawMatrix().Rows, 0, k))
	case !isUnitless(m) && n.Inputs == nil:
		return nil, nil
	default:
		if s.Slopes, err = rmsSlopes(ctx, b, &m.Map, k, n.Inputs); err != nil {
			return nil, err
		}
	}
	deviations, step := n.variance.deviations(), DataDeviation
	if deviations == nil {
		deviations, step = trainingDeviations(m), TrainingDeviation
	}
	if deviations != nil {
		s.Step = step
		s.Slopes.Apply(func(i, _ int, v float64) float64 { return v * deviations[i] }, s.Slopes)
	}
	return s, nil
}

// trainingDeviations returns the standard deviation of each stacked column in training, or nil if the model does not imply
// them.
func trainingDeviations(m *sfa.Model) []float64 {
	const maxInverted = 500
	n := len(m.Mean)
	deviations := make([]float64, n)
	switch {
	case !isUnitless(m):
	case m.Scale != nil:
		for j, scale := range m.Scale {
			if scale != 0 { // a constant column has the scale 0
				deviations[j] = 1 / scale
			}
		}
		return deviations
	case m.Projection != nil && m.Projection.RawMatrix().Cols == n && n <= maxInverted:
		var inverse mat.Dense // whose Gram matrix is the covariance, since the projection whitens
		if inverse.Inverse(m.Projection) != nil {
			return nil
		}
		for j := range deviations {
			deviations[j] = floats.Norm(mat.Col(nil, j, &inverse), 2)
		}
		return deviations
	}
	return nil
}

// isUnitless reports whether the expansion of m takes values that had unit variance in training.
func isUnitless(m *sfa.Model) bool {
	return !m.Expansion.IsIdentity() && (m.Options.Input != sfa.Raw || m.Expansion.IsPolynomial())
}

// throughInput turns slopes by the expansion's input into slopes by the stacked columns.
func throughInput(m *model.Map, slopes mat.Matrix) *mat.Dense {
	out := new(mat.Dense)
	if m.Projection != nil {
		out.Mul(m.Projection, slopes)
	} else {
		out.CloneFrom(slopes)
	}
	if m.Scale != nil {
		out.Apply(func(i, _ int, v float64) float64 { return v * m.Scale[i] }, out)
	}
	return out
}

// rmsSlopes returns the root mean square slope of the first k features by each stacked column, over rows of the sample or,
// if that is nil, over rows that reach the expansion as standard normal ones. The differences are taken at the
// expansion's input, which PCA can make far narrower than a row.
func rmsSlopes(ctx context.Context, b backend.Backend, m *model.Map, k int, sample *Sample) (*mat.Dense, error) {
	const leastRows, mostRows, work = 8, 256, 2e8
	n, dim, width := len(m.Mean), m.Weights.RawMatrix().Rows, len(m.Mean)
	if m.Projection != nil {
		_, width = m.Projection.Dims()
	}
	rows := int(min(mostRows, max(leastRows, work/float64(width)/float64(dim+n*k))))
	points := mat.NewDense(rows, width, linalg.Normal(rand.New(rand.NewPCG(1, 1)), rows*width))
	if sample != nil {
		var some [][]float64
		for _, i := range spaced(len(sample.Rows), rows) {
			some = append(some, sample.Rows[i])
		}
		points = expansionInput(m, matrixOf(some))
	}
	rows, _ = points.Dims()
	top := &model.Map{
		Mean: make([]float64, width), Expansion: m.Expansion, Weights: mat.DenseCopyOf(m.Weights.Slice(0, dim, 0, k)),
	}
	steps := make([]float64, width)
	for j := range steps {
		steps[j] = 1e-5 * cmp.Or(floats.Norm(mat.Col(nil, j, points), math.Inf(1)), 1)
	}
	y, err := apply(ctx, b, top, perturbed{points, steps})
	if err != nil {
		return nil, err
	}
	sum, slopes := mat.NewDense(n, k, nil), mat.NewDense(width, k, nil)
	for row := range rows {
		base := row * (width + 1)
		slopes.Apply(func(j, feature int, _ float64) float64 {
			return (y.At(base+1+j, feature) - y.At(base, feature)) / steps[j]
		}, slopes)
		byColumns := throughInput(m, slopes)
		byColumns.MulElem(byColumns, byColumns)
		sum.Add(sum, byColumns)
	}
	sum.Apply(func(_, _ int, v float64) float64 { return math.Sqrt(v / float64(rows)) }, sum)
	return sum, nil
}

// expansionInput takes stacked rows, which it overwrites, through the steps before the expansion.
func expansionInput(m *model.Map, x *mat.Dense) *mat.Dense {
	for row := range slices.Chunk(x.RawMatrix().Data, len(m.Mean)) {
		floats.Sub(row, m.Mean)
		if m.Scale != nil {
			floats.Mul(row, m.Scale)
		}
	}
	if m.Projection == nil {
		return x
	}
	var u mat.Dense
	u.Mul(x, m.Projection)
	return &u
}

// perturbed yields each point, and then that point with a step added to each of its columns in turn.
type perturbed struct {
	points *mat.Dense
	steps  []float64
}

func (p perturbed) Columns() int { return len(p.steps) }

func (p perturbed) Scan(_ context.Context, visit func(dataset.Block) error) error {
	const blockRows = 256
	width := len(p.steps)
	total, data := p.points.RawMatrix().Rows*(width+1), []float64(nil)
	for from := 0; from < total; from += blockRows {
		data = data[:0]
		for i := from; i < min(total, from+blockRows); i++ {
			data = append(data, p.points.RawRowView(i/(width+1))...)
			if i%(width+1) > 0 {
				data[len(data)-width+i%(width+1)-1] += p.steps[i%(width+1)-1]
			}
		}
		if err := visit(dataset.Block{Rows: len(data) / width, Data: data, Start: from == 0}); err != nil {
			return err
		}
	}
	return nil
}

// apply returns the features of the rows of a source that has no missing one.
func apply(ctx context.Context, b backend.Backend, t decode.Transformer, src dataset.Source) (*mat.Dense, error) {
	var values []float64
	err := t.Transform(ctx, b, src, func(block dataset.Block) error {
		values = append(values, block.Data...)
		return nil
	})
	if err != nil {
		return nil, err
	}
	return mat.NewDense(len(values)/t.Outputs(), t.Outputs(), values), nil
}
