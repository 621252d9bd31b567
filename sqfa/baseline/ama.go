package baseline

import (
	"context"
	"errors"
	"math/rand/v2"

	"gonum.org/v1/gonum/mat"

	"github.com/lento/lento/decode"
	"github.com/lento/lento/internal/ama"
	"github.com/lento/lento/internal/linalg"
	"github.com/lento/lento/sqfa"
)

// raceSteps is how far every start of AMA-Gauss descends. By then the local minima have told themselves apart.
const raceSteps = 30

// furtherSteps bounds the winner's descent, if it does not come to rest.
const furtherSteps = 500

// accuracyMaximising races the starts, and takes the best on until it rests. It owes nothing to SQFA, so that their
// times can be compared.
func (f *fitter) accuracyMaximising(ctx context.Context, d *sqfa.Statistics) (*mat.Dense, error) {
	starts, err := f.amaStarts(ctx, d)
	if err != nil {
		return nil, err
	}
	groups, err := decode.Classes(d.Labels, d.Counts, nil)
	if err != nil {
		return nil, err
	}
	d.Release()
	rows, err := ama.Load(ctx, f.s, f.out.steps().Prepared(f.s, f.src), groups)
	if err != nil {
		return nil, err
	}
	space, err := rows.Whitening(f.s, f.out.Noise)
	if err != nil {
		return nil, err
	}
	var best ama.Result
	opt := ama.Options{Noise: f.out.Noise}
	for i, start := range starts {
		res, err := ama.Fit(ctx, f.s, rows, space, start, raceSteps, opt)
		if err != nil && !errors.Is(err, ama.ErrSingular) {
			return nil, err
		}
		if f.opt.Progress(float64(i+1) / float64(len(starts)+1)); err == nil && (best.Filters == nil || res.Loss < best.Loss) {
			best = res
		}
	}
	if best.Filters == nil {
		return nil, ama.ErrSingular
	}
	if !best.Converged {
		if best, err = ama.Fit(ctx, f.s, rows, space, best.Filters.T(), furtherSteps, opt); err != nil {
			return nil, err
		}
	}
	if !best.Converged {
		f.warn("it had not come to rest after %d steps", raceSteps+best.Steps)
	}
	return best.Filters, nil
}

// amaStarts returns, as columns: the principal components; a random mixture of three times as many; and LDA's directions,
// filled up with another such mixture.
func (f *fitter) amaStarts(ctx context.Context, d *sqfa.Statistics) ([]*mat.Dense, error) {
	n, m := d.Columns(), f.opt.Filters
	k, rng := min(n, 3*m), rand.New(rand.NewPCG(f.opt.Seed, 5))
	components, err := linalg.Principal(ctx, f.s, d.Pooled, k)
	if err != nil {
		return nil, err
	}
	mixture := func() *mat.Dense {
		var mixed mat.Dense
		mixed.Mul(components.T(), mat.NewDense(k, m, linalg.Normal(rng, k*m)))
		return &mixed
	}
	starts := []*mat.Dense{mat.DenseCopyOf(components.Slice(0, m, 0, n).T()), mixture(), mixture()}
	if directions, err := d.LDA(m, f.out.Noise); err == nil { // without them the mixture is as good a start
		starts[2].Copy(directions)
	}
	return starts, f.s.Sync()
}
