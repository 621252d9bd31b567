package sqfa

import (
	"context"

	"github.com/lento/lento/backend"
	"github.com/lento/lento/dataset"
	"github.com/lento/lento/decode"
)

// mostToCalibrate is the most values that a plain fit holds in memory to find its temperature.
const mostToCalibrate = 1 << 25

// calibrate gives the model of a plain fit the temperature that calibrates its setting on held-out sequences. The model keeps
// the default if there are too few sequences for that, or too many rows.
func (m *Model) calibrate(ctx context.Context, src dataset.Source, opt Options) error {
	isWanted := opt.Temperature == 0 && opt.Decoder != decode.KNN && dataset.LayoutOf(src).HasTrials()
	if !isWanted || m.Samples*src.Columns() > mostToCalibrate {
		return nil
	}
	s := backend.NewScope(opt.Backend)
	defer s.Release()
	t, err := tryAsGiven(ctx, s, src, opt, m)
	if err != nil && ctx.Err() == nil && s.Sync() == nil {
		m.warn("the posteriors of sequences are not calibrated, since the fit failed with some held out; see --temperature")
		return nil
	}
	m.Options.Temperature = t.Temperature
	return err
}
