package report

import (
	"context"
	"math"
	"math/rand/v2"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/stat"

	"github.com/lento/lento/backend"
	"github.com/lento/lento/dataset"
	"github.com/lento/lento/decode"
	"github.com/lento/lento/internal/numerics/linalg"
	"github.com/lento/lento/model"
)

// undelayed returns the map of rows that are stacked already.
func undelayed(m model.Map) *model.Map {
	m.Delays = 0
	return &m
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

// drivers adds how much each input moves each feature. unitless says that the expansion's input had unit variance.
func (s *slow) drivers(ctx context.Context, m *model.Map, unitless bool) error {
	linear := m.Expansion.IsIdentity()
	if !linear && !unitless && s.sample == nil {
		s.note("Which inputs drive the features of a model of raw input can be told only from data.")
		return nil
	}
	k := min(mostDriven, m.Outputs())
	quantity, caption := "effect", "How far each feature moves when one input alone rises by "
	var slopes *mat.Dense
	if linear {
		slopes = throughInput(m, m.Weights.Slice(0, m.Weights.RawMatrix().Rows, 0, k))
	} else {
		var err error
		if slopes, err = sensitivity(ctx, s.opt.Backend, m, k, s.sample); err != nil {
			return err
		}
		quantity, caption = "sensitivity", "The features are not linear, so this is the root mean square of their slopes over "+
			map[bool]string{true: "Gaussian rows like those of training", false: "rows of the data"}[s.sample == nil]+
			": how far each moves when one input alone changes by "
	}
	if spread := s.spreads(m, unitless); spread != nil {
		slopes.Apply(func(i, _ int, v float64) float64 { return v * spread[i] }, slopes)
		caption += "its standard deviation in " + map[bool]string{true: "this data.", false: "training."}[s.spread.rows > 1]
	} else {
		caption += "1. With data the step is a standard deviation, so that inputs in different units can be compared."
	}
	f, remark := s.in.draw(profilesOf(slopes, "feature", k), quantity, 0)
	s.add("inputs", "Which inputs drive each feature", caption+" Inputs that are nearly alike can have large effects that cancel."+
		firstOf(k, m.Outputs(), "feature")+remark, f)
	return nil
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

// spreads returns the standard deviation of each stacked column, or nil if neither the data nor the model tells it.
func (s *slow) spreads(m *model.Map, unitless bool) []float64 {
	if s.spread.rows > 1 {
		return s.spread.deviations()
	}
	return trainingSpreads(m, unitless)
}

// trainingSpreads is spreads for what the model alone tells.
func trainingSpreads(m *model.Map, unitless bool) []float64 {
	const mostInverted = 500
	n := len(m.Mean)
	switch {
	case unitless && m.Scale != nil:
		return each(m.Scale, func(scale float64) float64 {
			if scale == 0 { // as that of a constant column is
				return 0
			}
			return 1 / scale
		})
	case unitless && m.Projection != nil && m.Projection.RawMatrix().Cols == n && n <= mostInverted:
		var inverse mat.Dense // whose Gram matrix is the covariance, since the projection whitens
		if inverse.Inverse(m.Projection) == nil {
			return series(n, func(j int) float64 { return floats.Norm(mat.Col(nil, j, &inverse), 2) })
		}
	}
	return nil
}

// sensitivity returns the root mean square slope of the first k features by each stacked column, over rows of the sample or,
// if that is nil, over rows that reach the expansion as standard normal ones. The differences are taken at the
// expansion's input, which PCA can make far narrower than a row.
func sensitivity(ctx context.Context, b backend.Backend, m *model.Map, k int, sample *reservoir) (*mat.Dense, error) {
	const leastRows, mostRows, work = 8, 256, 2e8
	n, dim, width := len(m.Mean), m.Weights.RawMatrix().Rows, len(m.Mean)
	if m.Projection != nil {
		_, width = m.Projection.Dims()
	}
	rows := int(min(mostRows, max(leastRows, work/float64(width)/float64(dim+n*k))))
	points := mat.NewDense(rows, width, linalg.Normal(rand.New(rand.NewPCG(1, 1)), rows*width))
	if sample != nil {
		some := reservoir{rows: each(spaced(len(sample.rows), rows), func(i int) []float64 { return sample.rows[i] })}
		points = expansionInput(m, some.matrix())
	}
	rows, _ = points.Dims()
	top := &model.Map{
		Mean: make([]float64, width), Expansion: m.Expansion, Weights: mat.DenseCopyOf(m.Weights.Slice(0, dim, 0, k)),
	}
	steps := series(width, func(j int) float64 { return 1e-5 * peak(mat.Col(nil, j, points)) })
	y, err := apply(ctx, b, top, nudged{points, steps})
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

// nudged yields each point, and then that point with a step added to each of its columns in turn.
type nudged struct {
	points *mat.Dense
	steps  []float64
}

func (n nudged) Columns() int { return len(n.steps) }

func (n nudged) Scan(_ context.Context, visit func(dataset.Block) error) error {
	const blockRows = 256
	width := len(n.steps)
	total, data := n.points.RawMatrix().Rows*(width+1), []float64(nil)
	for from := 0; from < total; from += blockRows {
		data = data[:0]
		for i := from; i < min(total, from+blockRows); i++ {
			data = append(data, n.points.RawRowView(i/(width+1))...)
			if i%(width+1) > 0 {
				data[len(data)-width+i%(width+1)-1] += n.steps[i%(width+1)-1]
			}
		}
		if err := visit(dataset.Block{Rows: len(data) / width, Data: data, Start: from == 0}); err != nil {
			return err
		}
	}
	return nil
}

// correlations adds how each column goes with each feature in the sample.
func (s *slow) correlations(ctx context.Context) error {
	if s.sample == nil || len(s.sample.rows) < 3 {
		return nil
	}
	y, err := apply(ctx, s.opt.Backend, s.stacked, dataset.FromMatrices(s.sample.matrix()))
	if err != nil {
		return err
	}
	features := profilesOf(y, "feature", mostDriven)
	table := mat.NewDense(s.in.columns, len(features), nil)
	for j := range s.in.columns {
		column := s.sample.column(j)
		for i, f := range features {
			if r := stat.Correlation(column, f.values, nil); finite(r) && slices.Min(column) < slices.Max(column) {
				table.Set(j, i, r)
			}
		}
	}
	current := *s.in
	current.delays, current.bound = 0, peak(table.RawMatrix().Data)
	f, remark := current.draw(profilesOf(table, "feature", mostDriven), "correlation", 0)
	s.add("correlations", "Correlation with the inputs",
		"How closely each column follows each feature on this data. Columns that are alike all show here, but a dependence that "+
			"is not linear may not."+firstOf(mostDriven, len(s.delta), "feature")+remark+
			s.sample.remark(), f)
	return nil
}
