package lento

import (
	"context"
	"slices"

	"github.com/lento/lento/backend"
	"github.com/lento/lento/sfa/monitor"
)

// CalibrateOptions configures [Calibrate].
type CalibrateOptions struct {
	// Confidence is the share of normal rows that each limit should pass. The default is the model's.
	Confidence float64
}

// Calibrate returns a copy of a monitor whose limits are set on normal data that its fit has not seen. The output of the
// settings may be the monitor's own file.
func Calibrate(ctx context.Context, m Model, data Data, opt CalibrateOptions, s Settings) (*Fitted, error) {
	return runJob(ctx, s, func(j *job) (*Fitted, error) {
		original, err := asMonitor(m)
		if err != nil {
			return nil, err
		}
		data.Like, data.Paired, data.Regroup = m.Layout(), true, true
		in, err := j.openTraining(data)
		if err != nil {
			return nil, err
		}
		var calibrated monitor.Model
		err = j.withBackend(original.estimateRun(in), func(b backend.Backend, _ []backend.Backend) error {
			calibrated = *original.Model
			calibrated.Warnings = slices.Clone(calibrated.Warnings)
			return in.explain(calibrated.Calibrate(ctx, in.rows, monitor.CalibrateOptions{Confidence: opt.Confidence, Backend: b}))
		})
		if err != nil {
			return nil, err
		}
		j.warn(calibrated.Warnings...)
		return &Fitted{Model: &MonitorModel{Model: &calibrated}}, j.commit(calibrated.Save)
	})
}
