package lento

import (
	"cmp"
	"context"

	"github.com/lento/lento/backend"
	"github.com/lento/lento/internal/base/jsonobject"
	"github.com/lento/lento/sfa"
)

// TunedSFA is the result of [TuneSFA]. Its JSON holds the keys of the fit, and those of the tuning.
type TunedSFA struct {
	Fitted
	Tuning *sfa.Tuning
}

// MarshalJSON implements json.Marshaler.
func (t TunedSFA) MarshalJSON() ([]byte, error) {
	return jsonobject.Join(t.Model.Summary(), t.Tuning, t.Outcome)
}

// TuneSFA is [Fit] with the expansion and the size of PCA that score best on held-out rows: see [sfa.Tune].
func TuneSFA(ctx context.Context, data Data, method SFA, search sfa.Search, s Settings) (*TunedSFA, error) {
	return runJob(ctx, s, func(j *job) (*TunedSFA, error) {
		if err := cmp.Or(method.Validate(), invalid(search.Validate())); err != nil {
			return nil, err
		}
		in, err := j.openForMethod(data, method)
		if err != nil {
			return nil, err
		}
		opt := method.optionsFor(in.layout())
		opt.Labels, search.Progress = in.trainingLabels(opt.Labels), j.stage("trials")
		estimate := Estimate{
			Operations: search.Work(opt, in.size(), in.columns()), Entries: 3 * in.entries(), Spreads: j.canSpread(opt.Labels),
		}
		m, result := new(SFAModel), new(TunedSFA)
		err = j.withBackend(estimate, func(b backend.Backend, extra []backend.Backend) (err error) {
			opt.Backend, opt.Extra = b, extra
			m.Model, result.Tuning, err = sfa.Tune(ctx, in.rows, opt, search)
			return in.explain(err)
		})
		if err != nil {
			return nil, err
		}
		result.Model = m
		return result, j.finishTuning(method, m, result.Tuning.HeldOut, m.Samples)
	})
}
