package model

import (
	"context"
	"errors"
	"fmt"
	"math"
	"slices"

	"gonum.org/v1/gonum/mat"

	"github.com/lento/lento/backend"
	"github.com/lento/lento/dataset"
	"github.com/lento/lento/expansion"
	"github.com/lento/lento/internal/base/plural"
	"github.com/lento/lento/internal/fitting/backends"
)

// Map takes a row x, with its delayed rows beside it, to the features
//
//	(Expansion(Normalised((x - Mean) * Scale) Projection) - Center) Weights,
//
// where Normalised(x) is x / sqrt(|x|^2 + Contrast). A step that is nil or 0 is left out, but there are always Weights.
// A Map is safe for concurrent use.
type Map struct {
	Delays      int
	Mean, Scale []float64
	Contrast    float64
	Projection  *mat.Dense // stacked columns x components
	Expansion   expansion.Expansion
	Center      []float64
	Weights     *mat.Dense // expanded size x features
}

// Inputs returns the width of a row, before delays.
func (m *Map) Inputs() int { return m.stacked() / (m.Delays + 1) }

// Outputs returns the number of features.
func (m *Map) Outputs() int { return m.Weights.RawMatrix().Cols }

func (m *Map) stacked() int {
	if m.Mean == nil {
		return m.Weights.RawMatrix().Rows
	}
	return len(m.Mean)
}

// components returns the width of the rows that are expanded.
func (m *Map) components() int {
	if m.Projection == nil {
		return m.stacked()
	}
	return m.Projection.RawMatrix().Cols
}

// Check returns an error unless the steps fit together. An expansion needs a Mean.
func (m *Map) Check() error {
	if m.Weights == nil {
		return errors.New("it has no weights")
	}
	n, dim := m.stacked(), m.Weights.RawMatrix().Rows
	switch {
	case m.Delays < 0 || m.Delays >= n || n%(m.Delays+1) != 0:
		return fmt.Errorf("%d delays do not fit %d columns", m.Delays, n)
	case m.Scale != nil && len(m.Scale) != n, m.Projection != nil && m.Projection.RawMatrix().Rows != n:
		return fmt.Errorf("its preprocessing does not fit %d columns", n)
	case !(m.Contrast >= 0 && m.Contrast <= math.MaxFloat64):
		return fmt.Errorf("its contrast constant is %g", m.Contrast)
	case m.Expansion.Dim(m.components()) != dim, m.Center != nil && len(m.Center) != dim:
		return fmt.Errorf("its %d weights a feature do not fit the expansion %s of %d columns", dim, m.Expansion, m.components())
	}
	return nil
}

// Expander holds the steps of a Map up to its expansion on a backend.
//
// Deprecated: plumbing between lento's own packages. Use [Map.Transform].
type Expander struct {
	b                       backend.Backend
	mean, scale, projection backend.Matrix
	contrast                float64
	plan                    *expansion.Plan
	dim                     int
}

// Expander puts the steps up to the expansion on the backend of s. It needs a Mean or Weights.
//
// Deprecated: plumbing between lento's own packages. Use [Map.Transform].
func (m *Map) Expander(s *backend.Scope) *Expander {
	e := &Expander{b: s, contrast: m.Contrast, plan: m.Expansion.Plan(m.components()), dim: m.Expansion.Dim(m.components())}
	e.mean, e.scale = s.PutRow(m.Mean...), s.PutRow(m.Scale...)
	if m.Projection != nil {
		e.projection = s.PutDense(m.Projection)
	}
	return e
}

// Dim returns the expanded size.
func (e *Expander) Dim() int { return e.dim }

// Apply sets each row of dst from that row of x, which it overwrites.
func (e *Expander) Apply(dst, x backend.Matrix) {
	s := backend.NewScope(e.b)
	defer s.Release()
	if e.mean.Len() > 0 {
		s.Combine(x, 1, x, -1, e.mean.Repeat(x.Rows, x.Cols))
	}
	if e.scale.Len() > 0 {
		s.Multiply(x, x, e.scale.Repeat(x.Rows, x.Cols))
	}
	if e.contrast > 0 {
		n, gain := float64(x.Cols), s.New(x.Rows, 1)
		s.Damping(gain, x, e.contrast/n, 2, 0.5) // which takes the mean of the squares, not their sum
		s.Combine(gain, 1/math.Sqrt(n), gain, 0, backend.Matrix{})
		s.Multiply(x, x, gain.Repeat(x.Rows, x.Cols))
	}
	if e.projection.Len() > 0 {
		x = s.Product(x, e.projection)
	}
	e.plan.Apply(s, dst, x)
}

// Transform passes the features of every row of src to visit, in order, as blocks like those of src. A row that is
// missing, or that has too few rows before it for the delays, gives a missing row.
func (m *Map) Transform(ctx context.Context, b backend.Backend, src dataset.Source, visit func(dataset.Block) error) error {
	if err := m.Check(); err != nil {
		return fmt.Errorf("the model is not valid: %w", err)
	}
	if src.Columns() != m.Inputs() {
		return fmt.Errorf("the data has %s, and the model takes %d", plural.Count(src.Columns(), "column"), m.Inputs())
	}
	return m.stream(ctx, b, src, visit)
}

// Prepared returns the rows of src after the map's Mean, Scale and Contrast alone, computed on b at each scan.
//
// Deprecated: plumbing between lento's own packages. Use [Map.Transform].
func (m *Map) Prepared(b backend.Backend, src dataset.Source) dataset.Source {
	if m.Mean == nil && m.Scale == nil && m.Contrast == 0 {
		return src
	}
	steps := &Map{Mean: m.Mean, Scale: m.Scale, Contrast: m.Contrast}
	if m.Mean == nil {
		steps.Mean = make([]float64, src.Columns())
	}
	return prepared{src, steps, b}
}

type prepared struct {
	dataset.Source
	steps *Map
	b     backend.Backend
}

func (p prepared) Scan(ctx context.Context, visit func(dataset.Block) error) error {
	return p.steps.stream(ctx, p.b, p.Source, visit)
}

// stream is Transform for a map that may lack its Weights.
func (m *Map) stream(ctx context.Context, b backend.Backend, src dataset.Source, visit func(dataset.Block) error) (err error) {
	b, closeBackend := backends.OrCPU(b)
	defer closeBackend(&err)
	s := backend.NewScope(b)
	defer s.Release()
	expander, center, weights := m.Expander(s), s.PutRow(m.Center...), backend.Matrix{}
	n, k := m.stacked(), expander.dim
	if m.Weights != nil {
		weights, k = s.PutDense(m.Weights), m.Outputs()
	}
	piece := max(1, min(b.Info().Block/max(n, expander.dim), 1<<16))
	buffers := backend.NewScope(b) // which grow with the blocks, since a whole piece would be most of the work for a few rows
	defer func() { buffers.Release() }()

	var input, expanded, output backend.Matrix
	var features []float64
	done := 0
	return dataset.Delay(src, m.Delays).Scan(ctx, func(block dataset.Block) error {
		done += block.Rows
		if block.Missing {
			return visit(block)
		}
		features = slices.Grow(features[:0], block.Rows*k)[:block.Rows*k]
		if min(piece, block.Rows) > input.Rows {
			buffers.Release()
			buffers = backend.NewScope(b)
			room := min(piece, 2*block.Rows)
			input, expanded, output = buffers.New(room, n), buffers.New(room, expander.dim), buffers.New(room, k)
		}
		for from := 0; from < block.Rows; from += piece {
			rows := min(piece, block.Rows-from)
			x, z, y := input.RowRange(0, rows), expanded.RowRange(0, rows), output.RowRange(0, rows)
			s.Upload(x, block.Data[from*n:(from+rows)*n])
			expander.Apply(z, x)
			if m.Center != nil {
				s.Combine(z, 1, z, -1, center.Repeat(rows, z.Cols))
			}
			if m.Weights == nil {
				y = z
			} else {
				s.Gemm(1, z, weights, 0, y)
			}
			if err := errors.Join(s.Download(features[from*k:(from+rows)*k], y), ctx.Err()); err != nil {
				return err
			}
		}
		if bad := firstNotFinite(features); bad >= 0 {
			return fmt.Errorf("%s: the features of row %d of the data overflow: it lies far outside the training data",
				block.Name, done-block.Rows+bad/k+1)
		}
		block.Data = features
		return visit(block)
	})
}

// Apply returns the features of each row of x, computed on the CPU. A row without a result is NaN.
func (m *Map) Apply(x mat.Matrix) (*mat.Dense, error) { return Apply(m, x) }
