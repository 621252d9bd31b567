package monitor

import (
	"cmp"
	"math"
	"slices"

	"gonum.org/v1/gonum/mat"

	"github.com/lento/lento/backend"
)

// findAxes sets the maps from features, and from their scaled changes, to the coordinates in which a statistic is split
// among the inputs. own holds the delta of each stacked column.
//
// Split along the columns themselves, a statistic falls into huge terms of either sign wherever two are nearly
// collinear. So it is split along u = Q s, the uncorrelated coordinates of unit variance that lie closest to the
// standardised columns: Q is the orthogonal factor of their weights. With p the part of u that comes from a statistic's
// features, coordinate j contributes u[j] p[j], and these sum to the statistic.
func (m *Model) findAxes(b backend.Backend, own []float64) error {
	var level, change mat.Dense
	level.Apply(func(i, _ int, w float64) float64 { return w * m.deviation[i] }, m.Weights)
	change.Apply(func(i, j int, w float64) float64 {
		return w * math.Sqrt(max(own[i], leastDelta)/max(m.Delta[j], leastDelta))
	}, &level)
	var errLevel, errChange error
	m.levelAxes, errLevel = orthogonalFactor(b, &level)
	m.changeAxes, errChange = orthogonalFactor(b, &change)
	return cmp.Or(errLevel, errChange)
}

// orthogonalFactor returns G (G'G)^-1/2. One step of Newton and Schulz's iteration restores the digits that G'G loses.
func orthogonalFactor(b backend.Backend, weights *mat.Dense) (*mat.Dense, error) {
	s := backend.NewScope(b)
	defer s.Release()
	g := s.PutDense(weights)
	v := s.New(g.Cols, g.Cols)
	values, err := s.Eigen(s.Product(g.T(), g), v)
	if err != nil {
		return nil, err
	}
	least := 1e-14 * values[0]
	for i := range values {
		values[i] = 1 / math.Sqrt(max(values[i], least))
	}
	left := s.Product(g, v)
	s.Multiply(left, left, s.PutRow(values...).Repeat(g.Rows, g.Cols))
	s.Gemm(1, left, v.T(), 0, g)
	s.Gemm(1, g.T(), g, 0, v)
	backend.Copy(s, left, g)
	s.Gemm(-0.5, g, v, 1.5, left)
	return backend.Fetch(s, left)
}

// splitter finds the contributions to a pair of statistics: T2 and Te2, or S2 and Se2.
type splitter struct {
	*Model
	b                    backend.Backend
	slow                 Statistic
	timers               [2]timer
	axes, terms          backend.Matrix
	slowPart, otherPart  backend.Matrix
	rows                 []*Row    // those with an alarm
	staged, parts, space []float64 // their terms before squaring, their two parts of u, and their contributions
}

func newSplitter(s *backend.Scope, m *Model, slow Statistic, axes *mat.Dense, rows int) *splitter {
	return &splitter{
		Model: m, b: s, slow: slow, axes: s.PutDense(axes.T()),
		terms: s.New(rows, m.Rank), slowPart: s.New(rows, m.Dim), otherPart: s.New(rows, m.Dim),
	}
}

// score sets the pair of statistics of a row from the terms whose squares they sum.
func (sp *splitter) score(row *Row, terms []float64) {
	finite := true
	for s := sp.slow; s <= sp.slow+1; s++ {
		from, to := sp.features(s)
		sum := 0.0
		for _, v := range terms[from:to] {
			sum += v * v
		}
		if !(sum <= math.MaxFloat64) {
			sum, finite = math.Inf(1), false
		}
		row.Values[s], row.Alarms[s] = sum, sp.timers[s-sp.slow].update(sum > sp.Limits[s], sp.Options.Smooth)
	}
	if finite && (row.Alarms[sp.slow] || row.Alarms[sp.slow+1]) {
		sp.rows, sp.staged = append(sp.rows, row), append(sp.staged, terms...)
	}
}

// split sets the contributions to the alarms of the rows that were scored since the last call.
func (sp *splitter) split() error {
	n, inputs := len(sp.rows), sp.Inputs()
	if n == 0 {
		return nil
	}
	sp.b.Upload(sp.terms.RowRange(0, n), sp.staged)
	sp.parts = slices.Grow(sp.parts[:0], 2*n*sp.Dim)[:2*n*sp.Dim]
	parts := [2][]float64{sp.parts[:n*sp.Dim], sp.parts[n*sp.Dim:]}
	for k, part := range []backend.Matrix{sp.slowPart, sp.otherPart} {
		if from, to := sp.features(sp.slow + Statistic(k)); from < to {
			sp.b.Gemm(1, padded(sp.terms, n).ColRange(from, to), sp.axes.RowRange(from, to), 0, padded(part, n))
		}
		if err := sp.b.Download(parts[k], part.RowRange(0, n)); err != nil {
			return err
		}
	}
	sp.space = append(sp.space[:0], make([]float64, 2*n*inputs)...)
	for i, row := range sp.rows {
		for k := range parts {
			if s := sp.slow + Statistic(k); row.Alarms[s] && row.Values[s] > 0 {
				sums := sp.space[(2*i+k)*inputs:][:inputs:inputs]
				for at := i * sp.Dim; at < (i+1)*sp.Dim; at += inputs {
					for j, p := range parts[k][at : at+inputs] {
						sums[j] += p * (p + parts[1-k][at+j])
					}
				}
				row.Contributions[s] = sums
			}
		}
	}
	sp.rows, sp.staged = sp.rows[:0], sp.staged[:0]
	return nil
}

// Contribution is what one input adds to a statistic.
type Contribution struct {
	Input int // from 0
	Value float64
}

// Largest returns at most n of the contributions that are positive, the largest first.
func Largest(contributions []float64, n int) []Contribution {
	var top []Contribution
	for j, v := range contributions {
		at := len(top)
		for at > 0 && top[at-1].Value < v {
			at--
		}
		if v > 0 && at < n {
			top = slices.Insert(top[:min(len(top), n-1)], at, Contribution{j, v})
		}
	}
	return top
}
