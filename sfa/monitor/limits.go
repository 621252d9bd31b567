package monitor

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"slices"
	"strings"

	"gonum.org/v1/gonum/mathext"
	"gonum.org/v1/gonum/stat/distuv"

	"github.com/lento/lento/backend"
	"github.com/lento/lento/dataset"
	"github.com/lento/lento/model"
	"github.com/lento/lento/option"
)

// TextbookLimits returns the limits of theory at the model's confidence. For k features and N training rows they are
// quantiles of chi-squared(k) for T2 and Te2, and of k (N^2 - 2N) / ((N - 1)(N - k - 1)) F(k, N - k - 1) for S2 and Se2.
// A statistic of no features has the limit 0.
func (m *Model) TextbookLimits() (limits Values) {
	p, n := m.Options.Confidence, float64(m.Samples)
	for _, s := range Statistics {
		from, to := m.features(s)
		switch k := float64(to - from); {
		case k == 0:
		case s < S2:
			limits[s] = distuv.ChiSquared{K: k}.Quantile(p)
		default:
			limits[s] = k * n * (n - 2) / ((n - 1) * (n - k - 1)) * quantileF(p, k, n-k-1)
		}
	}
	return limits
}

// quantileF returns a quantile of the F distribution, by bisection on its upper tail. gonum's own is sometimes wrong by
// orders of magnitude from p = 0.999999 on.
func quantileF(p, d1, d2 float64) float64 {
	low, high := 1e-100, 1e100
	for range 64 {
		middle := math.Sqrt(low * high)
		if mathext.RegIncBeta(d2/2, d1/2, d2/(d2+d1*middle)) > 1-p {
			low = middle
		} else {
			high = middle
		}
	}
	return high
}

// CalibrateOptions configures a calibration. The zero value keeps the model's confidence and runs on the CPU.
type CalibrateOptions struct {
	Confidence float64
	Backend    backend.Backend
}

// mostAbove is how many of each statistic's largest values a calibration is sure to keep.
const mostAbove = 1 << 20

// calibrationWarning begins the warnings that the next calibration replaces.
const calibrationWarning = "calibration: "

// Calibrate sets each limit to the quantile, at the confidence, of its statistic on src. That should be normal operation
// which the fit has not seen. Its memory is bounded, and so at most 2^20 rows may lie above a limit. An error leaves the
// model as it was.
func (m *Model) Calibrate(ctx context.Context, src dataset.Source, opt CalibrateOptions) error {
	if err := (Options{Confidence: opt.Confidence}).Validate(); err != nil {
		return err
	}
	var seen [len(Statistics)]tail
	p := cmp.Or(opt.Confidence, m.Options.Confidence)
	unlimited := *m
	unlimited.Limits = Values{math.Inf(1), math.Inf(1), math.Inf(1), math.Inf(1)}
	normal := &stretchSums{Source: model.Align(src, m.Data)}
	summary, err := unlimited.Run(ctx, normal, RunOptions{Backend: opt.Backend}, func(rows []Row) error {
		for i := range rows {
			for s, v := range rows[i].Values {
				if math.IsInf(v, 0) {
					return option.Errorf("row %d lies so far from the training data that its statistics overflow; see {missing}", rows[i].Number)
				} else if !math.IsNaN(v) {
					seen[s].add(v, mostAbove)
				}
			}
		}
		if (1-p)*float64(seen[T2].count) > mostAbove-2 {
			return option.Errorf("a calibration at the confidence %v takes at most %.0f rows; select some with {rows}", p, (mostAbove-2)/(1-p))
		}
		return nil
	})
	if err != nil {
		return err
	}
	if seen[S2].count == 0 {
		return fmt.Errorf("no sequence has the %d complete rows in a row that all four statistics need", m.Options.history()+2)
	}
	m.Options.Confidence, m.CalibrationRows = p, seen[T2].count
	for s := range seen {
		m.Limits[s] = seen[s].quantile(p)
	}
	m.Warnings = slices.DeleteFunc(slices.Clone(m.Warnings), func(warning string) bool {
		return warning == Uncalibrated || strings.HasPrefix(warning, calibrationWarning)
	})
	m.warnOfCalibration(summary, seen[T2].sum+seen[Te2].sum)
	m.warnOfDriftSince(normal)
	return nil
}

// warnOfCalibration takes the summary of the calibration's rows, and the sum of their squared features.
func (m *Model) warnOfCalibration(summary *Summary, squares float64) {
	const fewAbove = 5 // rows above a limit
	if share := 1 - m.Options.Confidence; share*float64(m.CalibrationRows) < fewAbove {
		m.warn(calibrationWarning+"%d rows are too few to place the %v quantile; use at least %.0f, or a lower --confidence",
			m.CalibrationRows, m.Options.Confidence, fewAbove/share)
	}
	// On the training rows alone, each feature has a variance of exactly 1.
	variances := float64(m.Rank) - float64(len(m.DriftingFeatures))*(1-1.0/(driftAllowance*driftAllowance))
	if m.CalibrationRows == m.Samples && math.Abs(squares/(variances*float64(m.Samples-1))-1) < 1e-6 {
		m.warn(calibrationWarning + "these are the training rows, which look more normal than new ones will; use other normal data")
	}
	if summary.Span.Alarms > 0 {
		m.warn(calibrationWarning+"%s; if that is normal, fit on these rows too", summary.describeSpan())
	}
}
