package backend

// Geometry holds the operations on symmetric positive definite (SPD) matrices.
type Geometry interface {
	// PairDistances computes equation 5 of the SQFA paper and its gradient, for batches. It is PairSums for the squared
	// affine-invariant distance, with no weights and no table.
	PairDistances(sums, grad, psi Matrix, noise float64)
	// PairSums sums a distance over all pairs of classes and differentiates the sum, for batches. A pair at distance 0
	// adds nothing to the derivatives.
	PairSums(measure Measure, p Pairs)
	// Logarithm sets logs to the matrix logarithm of a + noise I, for dense batches of symmetric matrices of order at
	// most MaxSPD. With a + noise I = V diag(l) V', it sets vectors to V, and slopes[i,j] to the divided difference
	// (log l_i - log l_j) / (l_i - l_j), which is 1 / l_i where the two are equal. The eigenvalues are in no particular
	// order. For a matrix that is not positive definite, logs is NaN and the other results are undefined.
	Logarithm(logs, vectors, slopes, a Matrix, noise float64)
}

// MaxSPD is the most features that classes may have in [Geometry]. Sums over pairs take matrices of one order more,
// which leaves room to border them with a mean.
const MaxSPD = 64

// Measure is a distance that a backend computes pair by pair. Below, A and B are the matrices of two classes with the
// noise added, and S = (A + B) / 2.
type Measure int

const (
	// AffineInvariant is the norm of the logarithms of the generalized eigenvalues of A and B. Below 1e-10 it is
	// rounding error, and counts as 0.
	AffineInvariant Measure = iota
	// Euclidean is the Frobenius norm of A - B. It is meant for matrix logarithms: they need only be finite, and here too
	// a distance below 1e-10 counts as 0.
	Euclidean
	// Mahalanobis is M, where M^2 = d' S^-1 d and d is the difference of the means.
	Mahalanobis
	// Bhattacharyya is M^2 / 8 + log det S / 2 - (log det A + log det B) / 4.
	Bhattacharyya
	// Hellinger is sqrt(1 - exp(-Bhattacharyya)).
	Hellinger
)

// Gaussian reports whether the measure compares Gaussians, and so reads the means and takes the matrices as covariances.
func (m Measure) Gaussian() bool { return m >= Mahalanobis }

// Pairs holds the operands of a sum over the pairs of q classes with m features. All are dense.
type Pairs struct {
	// Psi is a batch of m x qm members: the classes' symmetric matrices side by side.
	Psi Matrix
	// Means is a batch of m x q members: a column for each class. A distance without means ignores it.
	Means Matrix
	// Weights is 1 x q and serves every member: classes i and j count Weights[i] Weights[j] times. With the zero Matrix
	// every pair counts once.
	Weights Matrix
	// Noise is added to the diagonal of each class's matrix.
	Noise float64
	// Squared chooses the square of the distance.
	Squared bool
	// Done, if set, lets the backend give up once it is closed: the largest sums take minutes on a CPU. The results are
	// then undefined, but that is no failure of the backend.
	Done <-chan struct{}

	// Sums gets a row of one entry for each member. If a class's matrix is not positive definite or its mean is not
	// finite, that entry is NaN and the member's other results are undefined.
	Sums Matrix
	// Grad and MeansGrad get the derivatives of each sum by Psi and by Means, and are shaped like them. A distance
	// without means leaves MeansGrad alone.
	Grad, MeansGrad Matrix
	// Table, unless it is the zero Matrix, is a batch of q x q members. It gets each pair's term before weighting, and
	// zeros on its diagonal.
	Table Matrix
}

// Abandoned reports whether Done is closed.
func (p *Pairs) Abandoned() bool {
	select {
	case <-p.Done:
		return true
	default:
		return false
	}
}

func (c *checked) PairDistances(sums, grad, psi Matrix, noise float64) {
	p := Pairs{Psi: psi, Noise: noise, Squared: true, Sums: sums, Grad: grad}
	if c.admitPairs("PairDistances", AffineInvariant, &p) {
		c.raw.PairDistances(p.Sums, p.Grad, p.Psi, noise)
	}
}

func (c *checked) PairSums(measure Measure, p Pairs) {
	if c.admitPairs("PairSums", measure, &p) {
		c.raw.PairSums(measure, p)
	}
}

func (c *checked) admitPairs(op string, measure Measure, p *Pairs) bool {
	m, width, count := p.Psi.Rows, p.Psi.Cols, p.Psi.Count
	if !c.require(op, m > 0 && m <= MaxSPD+1 && width >= m && width%m == 0, "the matrices are not square, or too large") ||
		!c.require(op, measure >= AffineInvariant && measure <= Hellinger, "the measure is unknown") {
		return false
	}
	q := width / m
	operands := []operand{out(&p.Sums, count, 1), out(&p.Grad, m, width).times(count), dense(&p.Psi, m, width).times(count)}
	if measure.Gaussian() {
		operands = append(operands, out(&p.MeansGrad, m, q).times(count), dense(&p.Means, m, q).times(count))
	} else {
		p.Means, p.MeansGrad = Matrix{}, Matrix{}
	}
	if p.Weights.Count > 0 {
		operands = append(operands, dense(&p.Weights, 1, q))
	} else {
		p.Weights = Matrix{}
	}
	if p.Table.Count > 0 {
		operands = append(operands, out(&p.Table, q, q).times(count))
	} else {
		p.Table = Matrix{}
	}
	return c.admit(op, operands...)
}

func (c *checked) Logarithm(logs, vectors, slopes, a Matrix, noise float64) {
	m, count := a.Rows, logs.Count
	if c.require("Logarithm", m <= MaxSPD, "the matrices are too large") &&
		c.admit("Logarithm", out(&logs, m, m).times(count), out(&vectors, m, m).times(count),
			out(&slopes, m, m).times(count), dense(&a, m, m).times(count)) {
		c.raw.Logarithm(logs, vectors, slopes, a, noise)
	}
}
