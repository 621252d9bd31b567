package slowness

import (
	"github.com/lento/lento/backend"
	"github.com/lento/lento/moments"
)

// ProblemOfEnds returns TICA's problem, and shares the memory of sums. C is divided by the number of ends, so that the
// covariance of a pair's two ends, made symmetric, is exactly C - D / 2.
func ProblemOfEnds(b backend.Backend, sums *moments.Ends) (Problem, error) {
	p, err := ProblemOf(b, sums.Temporal)
	p.weight = 1 / sums.TotalWeight()
	return p, err
}
