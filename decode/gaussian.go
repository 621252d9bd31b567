package decode

import (
	"fmt"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/stat"

	"github.com/lento/lento/backend"
	"github.com/lento/lento/internal/numerics/gauss"
)

const (
	// floor is the least variance of a feature within a group, as a share of its variance over all groups. A covariance
	// that falls below it has it added to its diagonal.
	floor = 1e-9
	// far is how many deviations from the centre a row may lie. One beyond is drawn in along its direction, where its
	// squares stay finite and the same Gaussian is the likeliest.
	far = 1e100
)

// gaussians computes the log likelihoods of a decoder's groups, less a constant.
type gaussians struct {
	b                 *backend.Scope
	most              int       // rows at once
	centre, deviation []float64 // of each feature, over all groups
	staged, row       []float64

	weights, u, products, scores backend.Matrix
}

func newGaussians(s *backend.Scope, d *Decoder) (*gaussians, error) {
	q, k := d.Means.Dims()
	terms := gauss.Terms(k)
	g := &gaussians{b: s, most: gauss.Samples(s, terms+q), row: make([]float64, k), weights: s.New(q, terms)}
	for j := range k {
		centre, variance := stat.PopMeanVariance(mat.Col(nil, j, d.Means), nil)
		for group := range q {
			variance += max(0, d.Covariances.At(group*k+j, j)) / float64(q)
		}
		// The last terms keep a constant feature's rounding errors from looking like variation.
		deviation := max(math.Sqrt(variance+d.Noise), 1e-6*math.Abs(centre), 1e-150)
		g.centre, g.deviation = append(g.centre, centre), append(g.deviation, deviation)
	}
	weights := make([]float64, terms)
	var covariance []float64
	if d.Method == Pooled {
		covariance = d.pooledCovariance()
	}
	for group := range q {
		if d.Method != Pooled {
			covariance = d.covariance(group)
		}
		precision, logDet, ok := g.precision(covariance, d.Noise)
		if !ok {
			return nil, fmt.Errorf("the covariance of class %s is not positive semidefinite", d.Groups.Labels[group])
		}
		g.standardize(d.Means.RawRowView(group))
		gauss.Coefficients(weights, g.row, precision, -logDet/2)
		s.Upload(g.weights.RowRange(group, group+1), weights)
	}
	return g, nil
}

// precision inverts a covariance of the features, with its noise, as that of the standardised ones.
func (g *gaussians) precision(covariance []float64, noise float64) (precision []float64, logDet float64, ok bool) {
	k := len(g.centre)
	// A covariance from second moments about 0 carries their rounding errors, which can take more than the floor.
	for ridge := 0.0; ridge < 1e7*floor && !ok; ridge = max(floor, 10*ridge) {
		precision = slices.Clone(covariance)
		for i := range k {
			row := precision[i*k : (i+1)*k]
			row[i] += noise
			floats.Div(row, g.deviation)
			floats.Scale(1/g.deviation[i], row)
			row[i] += ridge
		}
		logDet, ok = gauss.Invert(precision, k, floor/2)
	}
	return precision, logDet, ok
}

// standardize sets g.row from the features z.
func (g *gaussians) standardize(z []float64) {
	largest := 0.0
	for j, v := range z {
		g.row[j] = (v - g.centre[j]) / g.deviation[j]
		largest = max(largest, math.Abs(g.row[j]))
	}
	if largest > far {
		scale := floats.Norm(z, math.Inf(1))
		for j, v := range z {
			g.row[j] = v / scale / g.deviation[j]
		}
		floats.Scale(far/floats.Norm(g.row, math.Inf(1)), g.row)
	}
}

func (g *gaussians) piece() int { return g.most }

// reserve makes room for n rows. A whole piece at once would be most of the work for a few rows.
func (g *gaussians) reserve(n int) {
	if n <= g.u.Cols {
		return
	}
	if g.staged != nil {
		g.b.Free(g.u)
		g.b.Free(g.products)
		g.b.Free(g.scores)
	}
	k, room := len(g.centre), min(g.most, 2*n)
	g.staged = make([]float64, (k+1)*room)
	g.u, g.products, g.scores = g.b.New(k+1, room), g.b.New(g.weights.Cols, room), g.b.New(room, g.weights.Rows)
}

func (g *gaussians) weigh(e *Estimates) error {
	k, n := len(g.centre), e.Rows
	g.reserve(n)
	for t := range n {
		g.standardize(e.Data[t*k : (t+1)*k])
		for j, v := range g.row {
			g.staged[j*n+t] = v
		}
		g.staged[k*n+t] = 1
	}
	u, products, scores := g.u.Reshape(k+1, n), g.products.Reshape(g.products.Rows, n), g.scores.RowRange(0, n)
	g.b.Upload(u, g.staged[:u.Len()])
	gauss.Products(g.b, products, u)
	g.b.Gemm(1, products.T(), g.weights.T(), 0, scores)
	return g.b.Download(e.evidence, scores)
}
