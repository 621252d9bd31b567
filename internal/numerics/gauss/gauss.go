// Package gauss writes the log densities of many Gaussians as one matrix product.
//
// With u = (z, 1), a log density of z is a linear function of the products u[i] u[j] with i <= j. Samples are columns
// here, so that every step but the product runs along whole rows, however few the features.
package gauss

import (
	"math"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/lapack/gonum"

	"github.com/lento/lento/backend"
)

// Terms returns the number of products for k features.
func Terms(k int) int { return (k + 1) * (k + 2) / 2 }

// Samples returns how many samples to take at once, where each needs this many entries of work space.
func Samples(b backend.Backend, entries int) int {
	const enough, mostEntries = 256, 1 << 22 // samples for a product to run at full speed; a bound on what that may cost
	return max(1, b.Info().Block/entries, min(enough, mostEntries/entries))
}

// Products sets the rows of dst to the products of rows i and j of u, with i <= j, ordered by i and then j.
func Products(b backend.Backend, dst, u backend.Matrix) {
	for i, at := 0, 0; i < u.Rows; i, at = i+1, at+u.Rows-i {
		rest := u.RowRange(i, u.Rows)
		b.Multiply(dst.RowRange(at, at+rest.Rows), rest, u.RowRange(i, i+1).Repeat(rest.Rows, u.Cols))
	}
}

// Invert replaces the covariance of k features by its inverse, and returns the logarithm of its determinant. It reports
// false, and leaves the matrix undefined, unless each feature's variance, given those before it, exceeds least.
func Invert(covariance []float64, k int, least float64) (logDet float64, ok bool) {
	const upper = 'U'
	var lapack gonum.Implementation
	if !lapack.Dpotrf(upper, k, covariance, k) {
		return 0, false
	}
	for i := range k {
		root := covariance[i*k+i]
		if !(root*root > least) || math.IsInf(root, 0) {
			return 0, false
		}
		logDet += 2 * math.Log(root)
	}
	ok = lapack.Dpotri(upper, k, covariance, k)
	for i := range k {
		for j := range i {
			covariance[i*k+j] = covariance[j*k+i]
		}
	}
	return logDet, ok
}

// Coefficients sets dst to the weights of the products in offset - (z - mean)' precision (z - mean) / 2.
func Coefficients(dst, mean, precision []float64, offset float64) {
	k, at := len(mean), 0
	for i := range k {
		row := precision[i*k : (i+1)*k]
		floats.ScaleTo(dst[at:at+k-i], -1, row[i:])
		dst[at] /= 2
		linear := floats.Dot(row, mean)
		dst[at+k-i] = linear
		offset -= linear * mean[i] / 2
		at += k - i + 1
	}
	dst[at] = offset
}

// ProductsBack adds to du the derivative by u of a function whose derivative by the products is slopes. It leaves slopes
// undefined. The last row of u is constant, and du lacks it. work is shaped like du, and one holds a single 1.
func ProductsBack(b backend.Backend, du, slopes, u, work, one backend.Matrix) {
	k, n := du.Rows, du.Cols
	for i, at := 0, 0; i < k; i, at = i+1, at+k+1-i {
		own, rest := slopes.RowRange(at, at+k+1-i), du.RowRange(i, k)
		byRest := work.RowRange(i, k)
		b.Multiply(byRest, own.RowRange(0, k-i), u.RowRange(i, i+1).Repeat(k-i, n))
		b.Combine(rest, 1, rest, 1, byRest)
		b.Multiply(own, own, u.RowRange(i, k+1))
		b.Gemm(1, one.Repeat(1, own.Rows), own, 1, du.RowRange(i, i+1))
	}
}

// Unpack sets the symmetric n x n matrix dst from its upper triangle, listed in the order of the products.
func Unpack(dst, products []float64, n int) {
	for i := range n {
		for j, v := range products[:n-i] {
			dst[i*n+i+j], dst[(i+j)*n+i] = v, v
		}
		products = products[n-i:]
	}
}
