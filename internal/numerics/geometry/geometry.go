// Package geometry sums a distance between classes over all their pairs, and differentiates the sum by each class's
// second moments and mean. It reduces each distance to a [backend.Measure].
package geometry

import (
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/lento/lento/backend"
)

// Distance names a distance between classes. The first two compare second moments. The others compare Gaussians, whose
// covariance is the second moments less the outer product of the mean.
type Distance string

// The distances. Those not described here are as in package backend.
const (
	AffineInvariant Distance = "affine-invariant"
	// LogEuclidean is the Frobenius norm of the difference of the matrix logarithms.
	LogEuclidean Distance = "log-euclidean"
	// FisherRao is Calvo and Oller's lower bound: the affine-invariant distance of the matrices [Psi mean; mean' 1],
	// over sqrt(2).
	FisherRao     Distance = "fisher-rao"
	Bhattacharyya Distance = "bhattacharyya"
	Hellinger     Distance = "hellinger"
	Mahalanobis   Distance = "mahalanobis"
)

// Distances lists them all.
func Distances() []Distance {
	return []Distance{AffineInvariant, LogEuclidean, FisherRao, Bhattacharyya, Hellinger, Mahalanobis}
}

// Check returns an error that lists the distances, unless d is one of them.
func (d Distance) Check() error {
	if slices.Contains(Distances(), d) {
		return nil
	}
	var names []string
	for _, known := range Distances() {
		names = append(names, string(known))
	}
	return fmt.Errorf("unknown distance %q: choose one of %s", string(d), strings.Join(names, ", "))
}

// UsesMeans reports whether the distance reads the classes' means.
func (d Distance) UsesMeans() bool { return d != AffineInvariant && d != LogEuclidean }

// Sum is [backend.Geometry.PairSums] for any distance. p.Psi always holds second moments, not centred, and p.Grad and
// p.MeansGrad are each taken with the other operand fixed. Means and MeansGrad are needed only if d.UsesMeans. Every
// batch has the Count of p.Psi. An unknown distance or a wrong shape is a failure of the backend.
func Sum(b backend.Backend, d Distance, p backend.Pairs) {
	s := backend.NewScope(b)
	defer s.Release()
	m := p.Psi.Rows
	if m <= 0 || p.Psi.Cols < m || p.Psi.Cols%m != 0 || p.Psi.Count <= 0 {
		d = AffineInvariant // there are no classes to take views of, as the backend will say
	}
	switch d {
	case AffineInvariant:
		s.PairSums(backend.AffineInvariant, p)
	case LogEuclidean:
		logEuclidean(s, p)
	case FisherRao:
		fisherRao(s, p)
	case Bhattacharyya:
		gaussian(s, backend.Bhattacharyya, p)
	case Hellinger:
		gaussian(s, backend.Hellinger, p)
	case Mahalanobis:
		gaussian(s, backend.Mahalanobis, p)
	default:
		s.PairSums(-1, p)
	}
}

// newLike returns a new batch like psi, whose classes have more rows and columns.
func newLike(s *backend.Scope, psi backend.Matrix, more int) backend.Matrix {
	m, q := psi.Rows+more, psi.Cols/psi.Rows
	return s.New(psi.Count*m, q*m).Stacked(psi.Count)
}

// logEuclidean takes the derivative G by a logarithm back to its matrix by Daleckii and Krein's formula,
// V (slopes * V'GV) V', where * multiplies entry by entry.
func logEuclidean(s *backend.Scope, p backend.Pairs) {
	psi, m, q := p.Psi, p.Psi.Rows, p.Psi.Cols/p.Psi.Rows
	p.Psi = newLike(s, psi, 0)
	vectors, slopes := s.New(psi.Count*q*m, m).Stacked(psi.Count), s.New(psi.Count*q*m, m).Stacked(psi.Count)
	for k := range psi.Count {
		if p.Abandoned() {
			return
		}
		s.Logarithm(p.Psi.Member(k).Abreast(q), vectors.Member(k).Stacked(q), slopes.Member(k).Stacked(q),
			psi.Member(k).Abreast(q), p.Noise)
	}
	s.PairSums(backend.Euclidean, p)
	if p.Abandoned() {
		return
	}
	half, whole := s.New(q*m, m).Stacked(q), s.New(q*m, m).Stacked(q)
	for k := range psi.Count {
		g, v := p.Grad.Member(k).Abreast(q), vectors.Member(k).Stacked(q)
		s.Gemm(1, g, v, 0, half)
		s.Gemm(1, v.T(), half, 0, whole)
		s.Multiply(whole, whole, slopes.Member(k).Stacked(q))
		s.Gemm(1, v, whole, 0, half)
		s.Gemm(1, v, half.T(), 0, g)
	}
}

// fisherRao borders each class with its mean. The noise goes in here, since the corner takes none.
func fisherRao(s *backend.Scope, p backend.Pairs) {
	m, q := p.Psi.Rows, p.Psi.Cols/p.Psi.Rows
	bordered := p
	bordered.Psi, bordered.Grad, bordered.Noise = newLike(s, p.Psi, 1), newLike(s, p.Psi, 1), 0
	// lastColumns is the last column of each class, side by side.
	lastColumns := func(batch backend.Matrix) backend.Matrix {
		batch = batch.ColRange(m, m+q)
		batch.ColStride = m + 1
		return batch
	}
	constants := s.PutRow(p.Noise, 1)
	for k := range p.Psi.Count {
		classes, means := bordered.Psi.Member(k).Abreast(q), p.Means.Member(k).Abreast(q)
		inner := classes.Square(0, m)
		backend.Copy(s, inner, p.Psi.Member(k).Abreast(q))
		s.Combine(inner.Diagonal(), 1, inner.Diagonal(), 1, constants.ColRange(0, 1).Repeat(m, 1))
		backend.Copy(s, classes.RowRange(0, m).ColRange(m, m+1), means)
		backend.Copy(s, classes.RowRange(m, m+1).ColRange(0, m), means.T())
		backend.Copy(s, classes.Square(m, m+1), constants.ColRange(1, 2))
	}
	s.PairSums(backend.AffineInvariant, bordered)

	scale := math.Sqrt(0.5)
	if p.Squared {
		scale = 0.5
	}
	set := func(dst backend.Matrix, factor float64, src backend.Matrix) {
		s.Combine(dst, factor, src, 0, backend.Matrix{})
	}
	for k := range p.Psi.Count {
		set(p.Grad.Member(k).Abreast(q), scale, bordered.Grad.Member(k).Abreast(q).Square(0, m))
	}
	set(p.MeansGrad, 2*scale, lastColumns(bordered.Grad).RowRange(0, m))
	set(p.Sums, scale, p.Sums)
	if p.Table.Count > 0 {
		set(p.Table, scale, p.Table)
	}
}

// gaussian centres the second moments. A mean then also acts through its covariance, which adds -2 G mean.
func gaussian(s *backend.Scope, measure backend.Measure, p backend.Pairs) {
	psi, m, q := p.Psi, p.Psi.Rows, p.Psi.Cols/p.Psi.Rows
	p.Psi = newLike(s, psi, 0)
	for k := range psi.Count {
		means := p.Means.Member(k).Abreast(q).Repeat(m, m)
		s.Multiply(p.Psi.Member(k).Abreast(q), means, means.T())
	}
	s.Combine(p.Psi, 1, psi, -1, p.Psi)
	s.PairSums(measure, p)
	for k := range psi.Count {
		s.Gemm(-2, p.Grad.Member(k).Abreast(q), p.Means.Member(k).Abreast(q), 1, p.MeansGrad.Member(k).Abreast(q))
	}
}
