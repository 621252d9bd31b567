// Package moments reduces streams of rows to the statistics that SFA and SQFA are solved from.
//
// Moments live in a backend's memory, in the scope that they were made in. They take memory that grows with the square
// of the width and not with the rows, and the moments of two shares of the data merge into those of both.
//
// No sum is taken raw. Rows are measured from an origin, the first row seen, which makes a constant column exactly 0 and
// a large offset harmless. Each block is then centred on its own mean and merged by the update of Chan, Golub and
// LeVeque, so a drifting mean costs no digits either.
package moments

import (
	"context"
	"errors"
	"math"

	"github.com/lento/lento/backend"
	"github.com/lento/lento/internal/fitting/backends"
	"github.com/lento/lento/source"
)

// minRows is the least number of rows for which a Gram product runs at full speed, less the row that merging adds.
const minRows = 255

// Moments holds the mean and the scatter of some rows.
type Moments struct {
	// Count is the number of rows.
	Count int
	// Scatter holds, in its upper triangle, the sum of (x - mean)(x - mean)' over the rows.
	Scatter backend.Matrix
	// Weights is set if the rows have weights. The mean and all sums are then weighted.
	Weights *Weights

	b              backend.Backend
	origin, offset backend.Matrix // rows whose sum is the mean
	anchored       bool           // whether the origin is set
	fromZero       bool           // whether the origin stays 0
	diagonal       bool           // whether only the diagonal of Scatter is wanted
}

// New returns the moments of no rows of the given width.
func New(s *backend.Scope, width int) *Moments { return newBatch(s, 1, width) }

func newBatch(s *backend.Scope, members, width int) *Moments {
	batch := func(rows int) backend.Matrix { return s.New(members*rows, width).Stacked(members) }
	return &Moments{Scatter: batch(width), b: s, origin: batch(1), offset: batch(1)}
}

// width returns that of a row which holds a signal for each member.
func (m *Moments) width() int { return m.Scatter.Count * m.Scatter.Cols }

// signals reads the contiguous matrix z, whose rows hold several signals side by side, as the rows that m takes. If m is
// a batch, each member has one signal. Otherwise it pools them all.
func (m *Moments) signals(z backend.Matrix) backend.Matrix {
	return z.Reshape(z.Len()/m.width(), m.width()).Abreast(m.Scatter.Count)
}

// BlockRows returns how many rows of the given width to hand to b at once.
func BlockRows(b backend.Backend, width int) int { return max(minRows, b.Info().Block/width) }

// hostRows is BlockRows for rows that wait on the host until their block is full, and then become rows of width dim.
func hostRows(b backend.Backend, width, dim int) int {
	return min(BlockRows(b, max(width, dim)), max(minRows, maxWaiting/8/width))
}

// Add takes in all rows of x but the last, which is room to work in. It leaves x undefined.
func (m *Moments) Add(x backend.Matrix) {
	m.fromOrigin(x.RowRange(0, x.Rows-1))
	m.absorb(x, 1)
}

// MeasureFromZero makes 0 the origin of moments that have no rows yet, which saves a pass over all rows. It is for columns
// whose means are not much larger than their deviations.
func (m *Moments) MeasureFromZero() { m.fromZero = true }

// fromOrigin measures the rows of x from the origin, which is the first row that it ever gets.
func (m *Moments) fromOrigin(x backend.Matrix) {
	if m.fromZero {
		return
	}
	if !m.anchored {
		backend.Copy(m.b, m.origin, x.RowRange(0, 1))
		m.anchored = true
	}
	m.b.Combine(x, 1, x, -1, m.origin.Repeat(x.Rows, x.Cols))
}

// absorb is Add for rows that are measured from the origin, and each stand for weight equal rows.
func (m *Moments) absorb(y backend.Matrix, weight int) {
	s := backend.NewScope(m.b)
	defer s.Release()
	n := y.Rows - 1
	rows, mean := y.RowRange(0, n), y.RowRange(n, n+1)
	s.Gemm(1/float64(n), s.PutRow(1).Repeat(1, n), rows, 0, mean)
	s.Combine(rows, 1, rows, -1, mean.Repeat(n, y.Cols))
	m.moveMean(mean, n*weight, float64(weight))
	if m.diagonal {
		s.Multiply(y, y, y)
		squares := s.Product(s.PutRow(1).Repeat(1, y.Rows), y)
		s.Combine(m.Scatter.Diagonal(), 1, m.Scatter.Diagonal(), float64(weight), squares.T())
		return
	}
	s.Gram(y, backend.Sum{To: m.Scatter, Weight: float64(weight)})
}

// moveMean takes in count rows with the given mean, measured from the origin. It replaces mean by the row whose outer
// product, times weight, is the scatter between the old rows and the new.
func (m *Moments) moveMean(mean backend.Matrix, count int, weight float64) {
	m.shiftMean(mean, float64(m.Count), float64(count), weight)
	m.Count += count
}

// shiftMean is moveMean for rows of the total weight added, after rows of the total weight before. It counts no rows.
func (m *Moments) shiftMean(mean backend.Matrix, before, added, weight float64) {
	share := added / (before + added)
	m.b.Combine(mean, 1, mean, -1, m.offset)
	m.b.Combine(m.offset, 1, m.offset, share, mean)
	m.b.Combine(mean, math.Sqrt(before*share/weight), mean, 0, backend.Matrix{})
}

// Merge takes in the rows behind other, which lives on the same backend.
func (m *Moments) Merge(other *Moments) { m.mergePaired(other, 0, 0) }

// mergePaired is Merge for moments with so many pairs. It returns the factors that it gave the sums of each, which are 1
// unless there are weights.
func (m *Moments) mergePaired(other *Moments, pairs, otherPairs int) (own, others float64) {
	if other.Count == 0 {
		return 1, 1
	}
	a, b := weightsOr(m.Weights, m.Count, pairs), weightsOr(other.Weights, other.Count, otherPairs)
	both, own, others := mergeWeights(a, b)
	if m.Weights != nil || other.Weights != nil {
		m.Weights = both
	}
	m.Count += other.Count
	if b.Scatter.Sum == 0 {
		return own, others
	}
	s := backend.NewScope(m.b)
	defer s.Release()
	mean := s.Clone(other.origin)
	m.fromOrigin(mean)
	s.Combine(mean, 1, mean, 1, other.offset)
	m.shiftMean(mean, own*a.Scatter.Sum, others*b.Scatter.Sum, 1)
	if m.diagonal {
		squares := m.Scatter.Diagonal()
		s.Multiply(mean, mean, mean)
		s.Combine(squares, own, squares, others, other.Scatter.Diagonal())
		s.Combine(squares, 1, squares, 1, mean.T())
		return own, others
	}
	s.Combine(m.Scatter, own, m.Scatter, others, other.Scatter)
	s.Gram(mean, backend.Sum{To: m.Scatter, Weight: 1})
	return own, others
}

// MeanFrom sets the row dst to the mean less the row from, without the rounding of a large mean.
func (m *Moments) MeanFrom(dst, from backend.Matrix) {
	m.b.Combine(dst, 1, m.origin, -1, from)
	m.b.Combine(dst, 1, dst, 1, m.offset)
}

// Columns holds the mean and the unbiased variance of each column.
type Columns struct {
	Mean, Variance []float64
}

// Errors in the data that only its moments show.
var (
	ErrNoRows    = source.ErrNoRows
	ErrConstant  = errors.New("no column varies, so there is nothing to fit")
	ErrOverflow  = errors.New("the values are so large that their products overflow; rescale the data")
	ErrUnderflow = errors.New("a column varies so little that its products underflow; rescale the data")
)

// Columns returns the statistics of each column.
func (m *Moments) Columns() (Columns, error) {
	s := backend.NewScope(m.b)
	defer s.Release()
	n := m.Scatter.Cols
	rows := s.New(3, n)
	backend.Copy(s, rows.RowRange(2, 3), m.offset)
	s.Combine(rows.RowRange(0, 1), 1, m.origin, 1, m.offset)
	s.Combine(rows.RowRange(1, 2), 1/m.UnbiasedWeight(), m.Scatter.Diagonal().T(), 0, backend.Matrix{})
	values, err := backend.Values(s, rows)
	if err != nil {
		return Columns{}, err
	}
	if m.Count == 0 {
		return Columns{}, ErrNoRows
	}
	if m.TotalWeight() == 0 {
		return Columns{}, ErrNoWeight
	}
	for _, v := range values {
		if math.IsNaN(v) || math.IsInf(v, 0) {
			return Columns{}, ErrOverflow
		}
	}
	c := Columns{Mean: values[:n:n], Variance: values[n : 2*n : 2*n]}
	for j, offset := range values[2*n:] {
		if c.Variance[j] < 1e-290 && (c.Variance[j] > 0 || offset != 0) {
			return Columns{}, ErrUnderflow
		}
	}
	return c, nil
}

// resolution is the share of its mean by which a column must vary not to be constant. Rounding leaves 1e-16.
const resolution = 1e-14

// Standardizer returns the factor that gives each column a variance of 1, or 0 for a column that is constant.
func (c Columns) Standardizer() []float64 {
	scale := make([]float64, len(c.Mean))
	for j, variance := range c.Variance {
		if deviation := math.Sqrt(variance); deviation > resolution*math.Abs(c.Mean[j]) {
			scale[j] = 1 / deviation
		}
	}
	return scale
}

// RankScale returns the factors under which to judge rank. They are those of Standardizer, but smaller for a column far
// from 0, so that what rounding adds to it stays below a variance of 1e-12 and never counts as a direction.
func (c Columns) RankScale() []float64 {
	scale := make([]float64, len(c.Mean))
	for j := range scale {
		scale[j] = 1
		if unit := max(math.Sqrt(c.Variance[j]), 1e6*resolution*math.Abs(c.Mean[j])); unit > 0 {
			scale[j] = 1 / unit
		}
	}
	return scale
}

// Gather reads src once and returns the moments of its rows, with their weights if they have any.
func Gather(ctx context.Context, s *backend.Scope, src source.Source) (*Moments, error) {
	temp := backend.NewScope(s)
	defer temp.Release()
	var sums Temporal
	weighted := newWeightedRows(temp, src, nil, func(w *weightedRows) {
		sums.Moments = New(s, src.Columns())
		w.pairAt(0, &sums, false)
	})
	classes, err := gather(ctx, s, weighted, oneClass, false)
	if weighted.isWeighted() && (err == nil || errors.Is(err, ErrNoRows)) {
		return sums.Moments, weighted.finish()
	}
	if err != nil {
		return nil, err
	}
	return classes[0].Moments, nil
}

// GatherColumns reads src once and returns what [Moments.Columns] would, without the products between columns.
func GatherColumns(ctx context.Context, b backend.Backend, src source.Source) (_ Columns, err error) {
	b, closeBackend := backends.OrCPU(b)
	defer closeBackend(&err)
	s := backend.NewScope(b)
	defer s.Release()
	classes, err := gather(ctx, s, src, oneClass, true)
	if err != nil {
		return Columns{}, err
	}
	return classes[0].Columns()
}

func oneClass(source.Block, int) string { return "" }
