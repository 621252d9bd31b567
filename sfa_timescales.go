package lento

import (
	"context"

	"github.com/lento/lento/backend"
	"github.com/lento/lento/report"
	"github.com/lento/lento/sfa"
)

// Timescales is the result of [FitTimescales]. [sfa.Timescales] explains the fields.
type Timescales struct {
	Details     *sfa.Timescales `json:"-"`
	Lags        []int           `json:"lags"`
	Step        float64         `json:"dt"`
	Samples     int             `json:"samples"`
	Dim         int             `json:"dim"`
	Pairs       []int           `json:"pairs"`
	Ranks       []int           `json:"rank"`
	Eigenvalues [][]Number      `json:"eigenvalues"`
	Timescales  [][]Number      `json:"timescales"`
	// Unit is "rows", or "dt" if the timescales are in the unit of a time step that was given.
	Unit string `json:"timescale_unit"`
	// EffectiveRows is set if the rows have weights.
	EffectiveRows float64 `json:"effective_rows,omitempty"`
	Outcome
}

// timescaleUnit returns [Timescales.Unit] for options of TICA, which may be nil.
func timescaleUnit(t *sfa.TICA) string {
	if t == nil || t.Step == 0 {
		return "rows"
	}
	return "dt"
}

// FitTimescales finds TICA's implied timescales at each of the lags, and reads the data only as often as one fit would.
func FitTimescales(ctx context.Context, data Data, lags []int, method SFA, s Settings) (*Timescales, error) {
	return runJob(ctx, s, func(j *job) (*Timescales, error) {
		if err := method.Validate(); err != nil {
			return nil, err
		}
		j.warn(method.idleOptions()...)
		data.Paired, data.Regroup, data.WantWeights = true, true, true
		in, err := j.open(data)
		if err != nil {
			return nil, err
		}
		opt := method.optionsFor(in.layout())
		dim := float64(opt.Dim(in.columns()))
		estimate := Estimate{
			Operations: float64(len(lags)) * dim * dim * (in.size() + dim), Entries: float64(opt.Rounds()) * in.entries(),
			Order: opt.Dim(in.columns()),
		}
		var t *sfa.Timescales
		err = j.withBackend(estimate, func(b backend.Backend, _ []backend.Backend) (err error) {
			opt.Backend = b
			t, err = sfa.FitTimescales(ctx, in.rows, lags, opt)
			return in.explain(err)
		})
		if err != nil {
			return nil, err
		}
		j.warn(t.Warnings...)
		result := &Timescales{Details: t, Lags: t.Lags, Step: t.Step, Samples: t.Samples, Dim: t.Dim, Pairs: t.Pairs, Ranks: t.Ranks}
		result.Unit, result.EffectiveRows = timescaleUnit(method.TICA), t.EffectiveRows
		for i := range t.Lags {
			result.Eigenvalues = append(result.Eigenvalues, numbers(t.Eigenvalues[i]))
			result.Timescales = append(result.Timescales, numbers(t.Timescales[i]))
		}
		return result, nil
	})
}

// Tables returns the timescales for people to read.
func (t *Timescales) Tables() []report.Table { return report.TimescalesTables(t.Details) }

// Page draws the timescales against the lag.
func (t *Timescales) Page() (*report.Page, error) {
	return withTables(report.Timescales(t.Details), t.Tables()), nil
}
