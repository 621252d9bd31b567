package heuristics

import (
	"context"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/lento/lento/backend"
	"github.com/lento/lento/expansion"
	"github.com/lento/lento/internal/numerics/linalg"
)

// maxDegree is that of the monomials that a design chooses from. A problem has as many signals at most.
const maxDegree = 3

// subset has a bit for each monomial of a problem's signals.
type subset uint32

// table gives a problem's error for any subset of its monomials, from moments that were gathered once.
type table struct {
	signals    int
	monomials  []expansion.Pattern
	covariance [len(sigmas)]*mat.SymDense // of the monomials' functions, and last the target
	known      map[subset]float64
}

// monomialsOf lists the monomials of some signals that a design may take from e, in the order of its functions.
func monomialsOf(e expansion.Expansion, signals int) []expansion.Pattern {
	all := []expansion.Pattern{nil}
	for i := 0; i < len(all) && len(all[i]) < maxDegree; i++ {
		for last := slices.Max(append([]int{0}, all[i]...)); last < signals; last++ {
			all = append(all, append(slices.Clone(all[i]), last))
		}
	}
	return slices.DeleteFunc(all, func(m expansion.Pattern) bool {
		_, err := e.Designed([]expansion.Pattern{m})
		return err != nil
	})
}

// tabulate returns a table for each problem.
func tabulate(ctx context.Context, b backend.Backend, s *signals, from expansion.Expansion) ([]*table, error) {
	full, err := from.Designed(monomialsOf(from, maxDegree))
	if err != nil {
		return nil, err
	}
	groups, dim := layOut(full, math.MaxInt, s.dim)
	var tables []*table
	for _, p := range problems {
		tables = append(tables, &table{signals: p.count(), monomials: monomialsOf(from, p.count()), known: map[subset]float64{}})
	}
	for level := range sigmas {
		err := s.at(b, level, func(t *trial) error {
			joint, _, err := t.design(ctx, t.s, full, groups).joint(t.wanted)
			if err != nil {
				return err
			}
			sums, err := backend.Values(t.s, joint)
			scatter := mat.NewSymDense(joint.Rows, sums)
			for i, p := range problems {
				var columns []int
				g := groups[slices.IndexFunc(groups, func(g group) bool { return g.inputs == p.inputs })]
				for j := g.from; j < g.to; j++ {
					columns = append(columns, j)
				}
				covariance := new(mat.SymDense)
				covariance.SubsetSym(scatter, append(columns, dim+p.target))
				covariance.ScaleSym(1/float64(t.train.Rows), covariance)
				tables[i].covariance[level] = covariance
			}
			return err
		})
		if err != nil {
			return nil, err
		}
	}
	return tables, nil
}

// squaredError returns P^2, on the training data, for a regression on the subset.
func (t *table) squaredError(s subset) float64 {
	if square, ok := t.known[s]; ok {
		return square
	}
	var columns []int
	for j := range len(t.monomials) {
		if s>>j&1 == 1 {
			columns = append(columns, j)
		}
	}
	mean := 0.0
	for _, covariance := range t.covariance {
		mean += math.Sqrt(unexplained(covariance, append(columns, len(t.monomials)))) / float64(len(sigmas))
	}
	t.known[s] = mean * mean
	return mean * mean
}

// unexplained returns the variance of the last of the columns that the others leave: the last pivot of an elimination.
func unexplained(covariance *mat.SymDense, columns []int) float64 {
	var part mat.SymDense
	part.SubsetSym(covariance, columns)
	n, a := len(columns), part.RawSymmetric().Data
	for k, column := range columns {
		if pivot := a[k*n+k]; pivot > linalg.RankTolerance*covariance.At(column, column) {
			for i := k + 1; i < n; i++ {
				floats.AddScaled(a[i*n+i:(i+1)*n], -a[k*n+i]/pivot, a[k*n+i:(k+1)*n])
			}
		}
	}
	return max(0, a[n*n-1])
}
