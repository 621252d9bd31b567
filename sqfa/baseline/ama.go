package baseline

import (
	"context"

	"gonum.org/v1/gonum/mat"

	"github.com/lento/lento/decode"
	"github.com/lento/lento/moments"
	"github.com/lento/lento/sqfa/internal/ama"
)

// accuracyMaximising owes nothing to SQFA, so that their times can be compared.
func (f *fitter) accuracyMaximising(ctx context.Context) (*mat.Dense, error) {
	columns, err := moments.GatherColumns(ctx, f.s, f.src)
	if err != nil {
		return nil, err
	}
	variances, err := f.prepare(columns)
	if err != nil {
		return nil, err
	}
	groups, err := decode.Survey(ctx, f.src, decode.Grouping{Target: decode.TargetClass})
	if err != nil {
		return nil, err
	}
	rows, err := ama.Load(ctx, f.s, f.out.steps().Prepared(f.s, f.src), groups)
	if err != nil {
		return nil, err
	}
	search := ama.Search{Filters: f.opt.Filters, Seed: f.opt.Seed, Progress: f.opt.Progress, Options: ama.Options{Noise: f.out.Noise}}
	best, err := search.Run(ctx, f.s, rows, variances)
	if err == nil && !best.Converged {
		f.warn("it had not come to rest after %d steps on all columns", best.Steps)
	}
	return best.Filters, err
}
