package ama

import (
	"context"
	"fmt"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/lento/lento/backend"
	"github.com/lento/lento/decode"
	"github.com/lento/lento/internal/numerics/gauss"
)

// Loss is the Gaussian decoder's mean negative log posterior on the rows that it is fitted to, as a function of the
// filters. With features z and u = (z, 1), the rows enter twice: as samples, and through each class's sum of u u'.
type Loss struct {
	b         backend.Backend
	rows      Rows
	bounds    []int
	noise     float64
	logPriors []float64

	filters, features           backend.Matrix // with rows to spare: a product is faster with a multiple of 4
	u, du, classes, losses      backend.Matrix // a column for each row of the data
	sums, weights, slopes       backend.Matrix // a member or a row for each class
	products, scores, work, one backend.Matrix // for a piece of the rows
}

// NewLoss makes room in the scope for the loss of k filters. noise is the variance that is added to each feature.
func NewLoss(s *backend.Scope, rows Rows, k int, noise float64, priors decode.Priors) (*Loss, error) {
	if k < 1 || !(noise >= 0) || math.IsInf(noise, 0) {
		return nil, fmt.Errorf("AMA-Gauss needs a filter and a finite noise of at least 0, not %d and %g", k, noise)
	}
	logPriors, err := priors.Log(rows.Groups.Counts)
	if err != nil {
		return nil, err
	}
	count, q, terms := rows.X.Rows, rows.Groups.Len(), gauss.Terms(k)
	classes := make([]float64, 0, count)
	for class, n := range rows.Groups.Counts {
		classes = append(classes, slices.Repeat([]float64{float64(class)}, n)...)
	}
	piece := min(count, gauss.Samples(s, terms+q))
	padded := (k + 3) / 4 * 4
	u := s.New(padded+1, count)
	l := &Loss{
		b: s, rows: rows, bounds: bounds(rows.Groups.Counts), noise: noise, logPriors: logPriors,
		filters: s.New(padded, rows.X.Cols), features: u.RowRange(0, padded), u: u.RowRange(0, k+1), du: s.New(k, count),
		classes: s.PutRow(classes...), losses: s.New(1, count),
		sums: s.New(q*(k+1), k+1), weights: s.New(q, terms), slopes: s.New(q, terms),
		products: s.New(terms, piece), scores: s.New(q, piece), work: s.New(k, piece), one: s.PutRow(1),
	}
	return l, s.Sync()
}

// Evaluate returns the loss and its gradient for filters that lie one after another. They are taken as they are: their
// length matters, because of the noise. The loss is NaN where a class's covariance is singular.
func (l *Loss) Evaluate(ctx context.Context, filters []float64) (value float64, gradient []float64, err error) {
	b, k, q := l.b, l.du.Rows, l.rows.Groups.Len()
	f, ones := l.filters.RowRange(0, k), l.u.RowRange(k, k+1)
	b.Upload(f, filters)
	b.Gemm(1, l.filters, l.rows.X.T(), 0, l.features)
	backend.Copy(b, ones, l.one.Repeat(1, ones.Cols))
	l.eachClass(func(sums, u, _ backend.Matrix) { b.Gemm(1, u, u.T(), 0, sums) })
	sums, err := backend.Values(b, l.sums)
	if err != nil {
		return 0, nil, err
	}
	classes, weights := make([]class, q), make([]float64, l.weights.Len())
	for c := range classes {
		var ok bool
		if classes[c], ok = newClass(member(sums, c, q), k, l.noise); !ok {
			return math.NaN(), make([]float64, len(filters)), nil
		}
		gauss.Coefficients(member(weights, c, q), classes[c].mean, classes[c].precision, l.logPriors[c]-classes[c].logDet/2)
	}
	b.Upload(l.weights, weights)
	if err := l.decode(ctx); err != nil {
		return 0, nil, err
	}
	if err := b.Download(weights, l.slopes); err != nil {
		return 0, nil, err
	}
	for c, class := range classes {
		class.back(member(sums, c, q), member(weights, c, q))
	}
	b.Upload(l.sums, sums)
	l.eachClass(func(slopes, u, du backend.Matrix) { b.Gemm(1, slopes.RowRange(0, k), u, 1, du) })

	mean := 1 / float64(l.u.Cols)
	b.Gemm(mean, l.du, l.rows.X, 0, f)
	total := l.work.Reshape(1, 1)
	b.RowDots(total, l.losses, ones)
	sum, _ := backend.Values(b, total) // a failure sticks
	gradient, err = backend.Values(b, f)
	return mean * sum[0], gradient, err
}

func member(values []float64, i, count int) []float64 {
	size := len(values) / count
	return values[i*size : (i+1)*size]
}

// eachClass passes on each class's part of sums, u and du. Neighbouring classes of one size make a batch.
func (l *Loss) eachClass(visit func(sums, u, du backend.Matrix)) {
	counts, size := l.rows.Groups.Counts, l.sums.Cols
	for from, to := 0, 0; from < len(counts); from = to {
		for to < len(counts) && counts[to] == counts[from] {
			to++
		}
		part := func(m backend.Matrix) backend.Matrix {
			return m.ColRange(l.bounds[from], l.bounds[to]).Abreast(to - from)
		}
		visit(l.sums.RowRange(from*size, to*size).Stacked(to-from), part(l.u), part(l.du))
	}
}

// decode sets each row's loss, and the derivatives of their sum by the features and by the weights.
func (l *Loss) decode(ctx context.Context) error {
	b := l.b
	backend.Zero(b, l.slopes)
	backend.Zero(b, l.du)
	for from := 0; from < l.u.Cols && ctx.Err() == nil; from += l.scores.Cols {
		to := min(l.u.Cols, from+l.scores.Cols)
		u, products, scores := l.u.ColRange(from, to), l.products.ColRange(0, to-from), l.scores.ColRange(0, to-from)
		gauss.Products(b, products, u)
		b.Gemm(1, l.weights, products, 0, scores)
		b.CrossEntropy(l.losses.ColRange(from, to), scores, l.classes.ColRange(from, to))
		b.Gemm(1, scores, products.T(), 1, l.slopes)
		b.Gemm(1, l.weights.T(), scores, 0, products)
		gauss.ProductsBack(b, l.du.ColRange(from, to), products, u, l.work.ColRange(0, to-from), l.one)
	}
	return ctx.Err()
}

// class is the Gaussian of one class's features.
type class struct {
	count, logDet   float64
	mean, precision []float64
}

// newClass takes the sum of u u' over the class.
func newClass(sums []float64, k int, noise float64) (c class, ok bool) {
	const rounding = 1e-14 // a variance this far below the mean square is no variance
	c = class{count: sums[len(sums)-1], mean: make([]float64, k), precision: make([]float64, k*k)}
	floats.ScaleTo(c.mean, 1/c.count, sums[k*(k+1):][:k])
	least := math.Inf(1)
	for i := range k {
		row := c.precision[i*k : (i+1)*k]
		floats.AddScaledTo(row, sums[i*(k+1):][:k], -c.count*c.mean[i], c.mean)
		floats.Scale(1/(c.count-1), row)
		row[i] += noise
		least = min(least, rounding*sums[i*(k+1)+i]/c.count)
	}
	c.logDet, ok = gauss.Invert(c.precision, k, least)
	return c, ok
}

// back takes the loss's derivative by the class's weights, which is the sum of r u u' over all rows, where r is the
// derivative by the class's score. It sets the first k rows of dst to the matrix that takes the u of one of the class's
// rows to the derivative by that row's features, by way of the class's mean and covariance.
func (c class) back(dst, slopes []float64) {
	k := len(c.mean)
	gauss.Unpack(dst, slopes, k+1)
	sums, total := mat.NewDense(k+1, k+1, dst), dst[len(dst)-1]
	precision, mean := mat.NewDense(k, k, c.precision), mat.NewVecDense(k, c.mean)

	// white takes u to w = precision (z - mean). A score's derivative is w by the mean, and (w w' - precision) / 2 by the
	// covariance.
	white := mat.NewDense(k, k+1, nil)
	white.Copy(precision)
	last := white.ColView(k).(*mat.VecDense)
	last.MulVec(precision, mean)
	last.ScaleVec(-1, last)
	var first, second mat.Dense
	first.Mul(white, sums)
	second.Mul(&first, white.T())
	for i := range k {
		row := dst[i*(k+1):][:k]
		floats.AddScaledTo(row, second.RawRowView(i), -total, precision.RawRowView(i))
		floats.Scale(1/(c.count-1), row)
		dst[i*(k+1)+k] = first.At(i, k)/c.count - floats.Dot(row, c.mean)
	}
}
