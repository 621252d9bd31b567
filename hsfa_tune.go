package lento

import (
	"context"
	"fmt"

	"github.com/lento/lento/backend"
	"github.com/lento/lento/expansion"
	"github.com/lento/lento/internal/base/jsonobject"
	"github.com/lento/lento/sfa/hierarchy"
)

// TunedHSFA is the result of [TuneHSFA]. Its JSON holds the keys of the fit, and those of the tuning.
type TunedHSFA struct {
	Fitted
	Tuning *hierarchy.Tuning
}

// MarshalJSON implements json.Marshaler. Each of the layers also names its expansion.
func (t TunedHSFA) MarshalJSON() ([]byte, error) {
	type layer struct {
		hierarchy.LayerResult
		Expansion expansion.Expansion `json:"expansion"`
	}
	m := t.Model.(*HSFAModel)
	summary := struct {
		HSFASummary
		Layers  []layer           `json:"layers"`
		Network hierarchy.Network `json:"network"`
	}{HSFASummary: m.Summary().(HSFASummary), Network: m.Options.Network}
	for i, l := range m.Layers {
		summary.Layers = append(summary.Layers, layer{l, m.Options.Network[i].Expansion})
	}
	return jsonobject.Join(summary, t.Tuning, t.Outcome)
}

// TuneHSFA is [Fit] with the expansion in each layer that scores best on held-out frames: see [hierarchy.Tune].
func TuneHSFA(ctx context.Context, data Data, method HSFA, search hierarchy.Search, s Settings) (*TunedHSFA, error) {
	return runJob(ctx, s, func(j *job) (*TunedHSFA, error) {
		if err := method.Validate(); err != nil {
			return nil, err
		}
		in, err := j.openForMethod(data, method)
		if err != nil {
			return nil, err
		}
		opt, err := method.trainingOptions(j, in)
		if err != nil {
			return nil, err
		}
		search.Progress = func(layer int, done float64) { j.progress(fmt.Sprintf("trials of layer %d", layer), done) }
		estimate := Estimate{
			Operations: search.Work(opt.Network, opt.Shape, in.size()), Entries: 2 * in.entries(), Spreads: j.canSpread(opt.Labels),
		}
		m, result := new(HSFAModel), new(TunedHSFA)
		err = j.withBackend(estimate, func(b backend.Backend, extra []backend.Backend) (err error) {
			opt.Backend, opt.Extra = b, extra
			m.Model, result.Tuning, err = hierarchy.Tune(ctx, in.rows, opt, search)
			return in.explain(err)
		})
		if err != nil {
			return nil, err
		}
		result.Model = m
		return result, j.finishTuning(method, m, result.Tuning.HeldOut, m.Samples)
	})
}
