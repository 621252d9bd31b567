// Package simd holds the innermost loops of the CPU backend, in plain Go, which says what each does, and in assembly,
// which is chosen at run time.
package simd

//go:generate go -C _asm run . -out ../loops_amd64.s -stubs ../stubs_amd64.go -pkg simd

// Width is the number of entries in a vector, but for the product in AVX-512: see [Kernels.Panel].
const Width = 4

// Kernels is one implementation of the loops. Vector operands are as long as the first one, or longer, and an input
// may be the same slice as the output.
type Kernels interface {
	// Name returns the instruction set.
	Name() string
	Softmax
	// Panel returns the most rows of a [Strip], which is also the number of columns in a packed panel: Width or twice that.
	Panel() int
	// Multiply computes a strip of a matrix product.
	Multiply(s *Strip)
	// PackRows copies Width rows of src, which lie stride apart, into panels that lie step apart in dst. Panel p gets
	// entries p Panel to (p+1) Panel - 1 of each row, one row after another.
	PackRows(dst []float64, step int, src []float64, stride, panels int)
	// PackProducts fills Width columns of a panel with products: dst[t Panel + c] = a[c][t] b[c][t], as far as dst goes.
	PackProducts(dst []float64, a, b *[Width][]float64)

	// Scale sets dst = alpha a.
	Scale(dst []float64, alpha float64, a []float64)
	// Combine sets dst = alpha a + beta b.
	Combine(dst []float64, alpha float64, a []float64, beta float64, b []float64)
	// Product sets dst[i] = a[i] b[i].
	Product(dst, a, b []float64)
	// Runs multiplies out short runs of monomials: see [Portable.Runs].
	Runs(dst, x []float64, runs []Run, scale float64)
	// Gather copies whole vectors from scattered places: see [Portable.Gather].
	Gather(dst, src []float64, columns []int, later []float64)
	// Dot returns the dot product.
	Dot(a, b []float64) float64
	// Power sets dst[i] = |x[i]|^p, with the sign of x[i] if signed. dst and x do not overlap.
	Power(dst, x []float64, p float64, signed bool)
	// Log sets dst[i] to the logarithm of x[i], for whole vectors. dst and x do not overlap.
	Log(dst, x []float64)
	// Reflect is one row of a step of Householder tridiagonalisation, fused with the next step's product:
	// a -= vi w + wi v, then y += ui a. It returns the dot product of the new a and u.
	Reflect(a, v, w, u, y []float64, vi, wi, ui float64) float64

	// Sweep applies one sweep of one-sided Jacobi rotations to the columns of Width interleaved matrices, and reports
	// whether it found them all orthogonal to within the schedule's tolerance.
	Sweep(x []float64, s *Schedule) bool
	// Outer adds X diag(w1) X' to the upper triangle of g1 and X diag(w2) X' to that of g2, for Width interleaved
	// matrices of order m.
	Outer(g1, g2, x, w1, w2 []float64, m int)
	// RankOne adds u v' to Width interleaved lower triangles of order m, whose rows lie one after another.
	RankOne(a, u, v []float64, m int)
	// Spread adds w1 x to g1 and w2 x to g2, where x is whole vectors and a weight has an entry for each lane.
	Spread(g1, g2, x []float64, w1, w2 *[Width]float64)
	// Eliminate makes the Gauss-Jordan step with pivot k on symmetric matrices, given as triangles of order m. Steps with
	// all pivots turn A into -A^-1. work has room for two columns, and its first gets column k as it was.
	Eliminate(a, work []float64, k, m int)
	// Symmetric sets y = A v for symmetric matrices, given as triangles of order m.
	Symmetric(y, a, v []float64, m int)
	// ReflectRows multiplies interleaved matrices of order m by I - v v' from the right. v covers their first columns.
	ReflectRows(x, v []float64, m int)
	// ShiftedQR makes one QR step on interleaved tridiagonal matrices of order 2 or more. d is their diagonal, and entry
	// i of e joins rows i - 1 and i. It writes the cosine and the sine of each rotation to turns. The shift is explicit,
	// so the step passes over zeros in e, and no lane needs to be split.
	ShiftedQR(d, e, turns []float64, shift *[Width]float64)
	// Turn applies such rotations, in order, to neighbouring columns of interleaved matrices of order m.
	Turn(x, turns []float64, m int)
}

// tinyPivot makes 0/0 in a QR step no rotation.
const tinyPivot = 1e-140

// Strip describes C = Beta C + Alpha A B for at most Panel rows, and C2 += Alpha2 A B unless C2 is nil. Operands may be
// packed or lie in place. C is not read if Beta is 0.
type Strip struct {
	Rows, Cols, Depth int

	A           []float64 // entry (i, k) is A[i ARow + k AStep]
	ARow, AStep int

	B             []float64 // entry (k, j) is B[k BStep + j/Panel BPanel + j%Panel]
	BStep, BPanel int

	C           []float64
	CRow        int
	Alpha, Beta float64

	C2     []float64
	C2Row  int
	Alpha2 float64
}

// Orthogonal is the squared cosine below which a sweep counts two columns as orthogonal. It still rotates them, and
// convergence is quadratic, so they end orthogonal to rounding error, unless their lengths agree to eight digits.
const Orthogonal = 1e-16

// Schedule orders the pairs of columns in a Jacobi sweep as a round-robin tournament. The pairs of one round share no
// column, so their square roots and divisions overlap in the processor.
//
// In interleaved matrices of order m, entry (i, j) of matrix l lies at (i m + j) Width + l.
type Schedule struct {
	order, rounds int
	pairs         []int // for each round, order/2 pairs of columns, each times Width
	tolerance     float64
}

// Strict returns the schedule with rounding error in place of [Orthogonal]. That takes about one sweep more.
func (s Schedule) Strict() *Schedule {
	s.tolerance = float64(s.order) * 0x1p-100
	return &s
}

// NewSchedule returns the schedule for matrices of order m, which is at most 65.
func NewSchedule(m int) *Schedule {
	seats := m + m%2 // with an odd order, the column paired with the extra seat rests
	s := &Schedule{order: m, rounds: seats - 1, tolerance: Orthogonal}
	for round := range s.rounds {
		if seats == m {
			s.pairs = append(s.pairs, round*Width, (m-1)*Width)
		}
		for k := 1; k < seats/2; k++ {
			s.pairs = append(s.pairs, (round+k)%s.rounds*Width, (round+s.rounds-k)%s.rounds*Width)
		}
	}
	return s
}
