package bench

import (
	"context"
	"time"

	"github.com/lento/lento/backend"
	"github.com/lento/lento/dataset"
)

// Stages splits a run's time, in seconds.
type Stages struct {
	// Transfer is copying between the host and the backend.
	Transfer float64 `json:"transfer"`
	// Expansion is powers, norms and monomials. What is expanded inside a product counts as Moments.
	Expansion float64 `json:"expansion"`
	// Moments is the Gram products, and all else that the backend does while rows stream in.
	Moments float64 `json:"moments"`
	// Solve is the backend's other work.
	Solve float64 `json:"solve"`
	// Host is the rest: making and staging rows, the optimiser, and allocation.
	Host float64 `json:"host"`
}

// meter is a backend that times each operation and counts its floating-point operations.
type meter struct {
	backend.Backend
	streaming         bool
	stages, total     Stages
	flops, totalFlops float64
	lanes             []*meter
}

type matrix = backend.Matrix

func (m *meter) reset() {
	if m != nil {
		m.stages, m.flops, m.lanes = Stages{}, 0, nil
	}
}

func (m *meter) finish(seconds float64) {
	if m != nil {
		threads := float64(m.Info().Threads)
		for _, lane := range m.lanes {
			m.flops += lane.flops
			m.stages.Transfer += lane.stages.Transfer / threads
			m.stages.Expansion += lane.stages.Expansion / threads
			m.stages.Moments += lane.stages.Moments / threads
			m.stages.Solve += lane.stages.Solve / threads
		}
		m.total, m.totalFlops = m.stages, m.flops
		m.total.Host = seconds - m.stages.Transfer - m.stages.Expansion - m.stages.Moments - m.stages.Solve
	}
}

func (m *meter) Lane() backend.Backend {
	divisible, ok := m.Backend.(backend.Divisible)
	if !ok {
		return nil
	}
	lane := divisible.Lane()
	if lane == nil {
		return nil
	}
	m.lanes = append(m.lanes, &meter{Backend: lane, streaming: true}) // only networks have lanes, and theirs pass over rows
	return m.lanes[len(m.lanes)-1]
}

func (m *meter) Fail(err error) { m.Backend.(backend.Divisible).Fail(err) }

// begin starts the clock of an operation, and returns the function that stops it.
func (m *meter) begin(stage *float64, flops float64) func() {
	if stage == &m.stages.Solve && m.streaming {
		stage = &m.stages.Moments
	}
	m.flops += flops
	start := time.Now()
	return func() {
		_ = m.Sync() // a failure sticks, and the run reports it
		*stage += time.Since(start).Seconds()
	}
}

type meterKey struct{}

// metered is a source that tells the meter in its context, if there is one, when rows are streaming.
type metered struct{ dataset.Source }

func (s metered) Scan(ctx context.Context, visit func(dataset.Block) error) error {
	if m, ok := ctx.Value(meterKey{}).(*meter); ok {
		m.streaming = true
		defer func() { m.streaming = false }()
	}
	return s.Source.Scan(ctx, visit)
}

func product(factors ...int) float64 {
	p := 1.0
	for _, f := range factors {
		p *= float64(f)
	}
	return p
}

// staircaseFlops counts a multiplication and an addition for each distinct fourth moment of each row.
func staircaseFlops(x matrix) float64 {
	return product(x.Rows, x.Cols, x.Cols+1, x.Cols+2, x.Cols+3) / 12
}

func (m *meter) Upload(dst matrix, src []float64) {
	defer m.begin(&m.stages.Transfer, 0)()
	m.Backend.Upload(dst, src)
}

func (m *meter) Download(dst []float64, src matrix) error {
	defer m.begin(&m.stages.Transfer, 0)()
	return m.Backend.Download(dst, src)
}

func (m *meter) Combine(dst matrix, alpha float64, a matrix, beta float64, b matrix) {
	defer m.begin(&m.stages.Solve, product(dst.Len()))()
	m.Backend.Combine(dst, alpha, a, beta, b)
}

func (m *meter) Multiply(dst, a, b matrix) {
	defer m.begin(&m.stages.Solve, product(dst.Len()))()
	m.Backend.Multiply(dst, a, b)
}

func (m *meter) Clip(a matrix, limit float64) {
	defer m.begin(&m.stages.Expansion, 0)()
	m.Backend.Clip(a, limit)
}

func (m *meter) RowDots(dst, a, b matrix) {
	defer m.begin(&m.stages.Solve, product(2, a.Len()))()
	m.Backend.RowDots(dst, a, b)
}

func (m *meter) Select(dst, src matrix, rows, cols []int) {
	defer m.begin(&m.stages.Solve, 0)()
	m.Backend.Select(dst, src, rows, cols)
}

func (m *meter) Mirror(a matrix) {
	defer m.begin(&m.stages.Solve, 0)()
	m.Backend.Mirror(a)
}

// Power counts a power as one operation.
func (m *meter) Power(dst, x matrix, p float64, signed bool) {
	defer m.begin(&m.stages.Expansion, product(dst.Len()))()
	m.Backend.Power(dst, x, p, signed)
}

func (m *meter) Damping(dst, x matrix, a, b, e float64) {
	defer m.begin(&m.stages.Expansion, product(2, x.Len()))()
	m.Backend.Damping(dst, x, a, b, e)
}

func (m *meter) Monomials(dst, x matrix, terms *backend.Terms, weight matrix) {
	defer m.begin(&m.stages.Expansion, product(dst.Len()))()
	m.Backend.Monomials(dst, x, terms, weight)
}

func (m *meter) Gram(y matrix, sums ...backend.Sum) {
	defer m.begin(&m.stages.Moments, product(y.Len(), y.Cols+1))()
	m.Backend.Gram(y, sums...)
}

func (m *meter) QuadraticGram(dst, x matrix) {
	defer m.begin(&m.stages.Moments, staircaseFlops(x))()
	m.Backend.QuadraticGram(dst, x)
}

func (m *meter) QuarticForm(dst, x, form matrix) {
	defer m.begin(&m.stages.Solve, staircaseFlops(x))()
	m.Backend.QuarticForm(dst, x, form)
}

func (m *meter) Gemm(alpha float64, a, b matrix, beta float64, c matrix) {
	defer m.begin(&m.stages.Solve, product(2, c.Len(), a.Cols))()
	m.Backend.Gemm(alpha, a, b, beta, c)
}

func (m *meter) Cholesky(a matrix) (bool, error) {
	defer m.begin(&m.stages.Solve, product(a.Len(), a.Rows)/3)()
	return m.Backend.Cholesky(a)
}

func (m *meter) PivotedCholesky(a matrix, tol float64) ([]int, error) {
	defer m.begin(&m.stages.Solve, product(a.Len(), a.Rows)/3)()
	return m.Backend.PivotedCholesky(a, tol)
}

func (m *meter) Solve(r matrix, transposed bool, b matrix) {
	defer m.begin(&m.stages.Solve, product(r.Len(), b.Cols))()
	m.Backend.Solve(r, transposed, b)
}

func (m *meter) Eigen(a, vectors matrix) ([]float64, error) {
	defer m.begin(&m.stages.Solve, product(4, a.Len(), a.Rows)/3+product(2, a.Len(), vectors.Cols))()
	return m.Backend.Eigen(a, vectors)
}

// PairDistances counts five Jacobi sweeps for each pair, which is typical.
func (m *meter) PairDistances(sums, grad, psi matrix, noise float64) {
	classes := psi.Cols / psi.Rows
	defer m.begin(&m.stages.Solve, product(psi.Count, classes*(classes-1)/2, 36, psi.Rows, psi.Rows, psi.Rows))()
	m.Backend.PairDistances(sums, grad, psi, noise)
}

// PairSums counts Jacobi sweeps as PairDistances does, or else one inversion or one difference for each pair.
func (m *meter) PairSums(measure backend.Measure, p backend.Pairs) {
	order, classes := p.Psi.Rows, p.Psi.Cols/p.Psi.Rows
	each := order + 6
	switch measure {
	case backend.AffineInvariant:
		each = 36 * order
	case backend.Euclidean:
		each = 4
	}
	defer m.begin(&m.stages.Solve, product(p.Psi.Count, classes*(classes-1)/2, each, order, order))()
	m.Backend.PairSums(measure, p)
}

func (m *meter) Logarithm(logs, vectors, slopes, a matrix, noise float64) {
	defer m.begin(&m.stages.Solve, product(32, a.Len(), a.Rows))()
	m.Backend.Logarithm(logs, vectors, slopes, a, noise)
}

// CrossEntropy counts an exponential as one operation.
func (m *meter) CrossEntropy(loss, scores, classes matrix) {
	defer m.begin(&m.stages.Solve, product(5, scores.Len()))()
	m.Backend.CrossEntropy(loss, scores, classes)
}
