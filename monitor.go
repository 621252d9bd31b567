package lento

import (
	"context"

	"github.com/lento/lento/backend"
	"github.com/lento/lento/dataset"
	"github.com/lento/lento/decode"
	"github.com/lento/lento/inspect"
	"github.com/lento/lento/report"
	"github.com/lento/lento/sfa/monitor"
)

// Monitor is the method that learns the normal operation of a process. It fits a [*MonitorModel] with the textbook limits,
// which tend to give many false alarms: follow it with [Calibrate].
type Monitor struct{ monitor.Options }

// Validate implements [Method].
func (o Monitor) Validate() error { return invalid(o.Options.Validate()) }

func (Monitor) needsLabels() bool { return false }
func (Monitor) pairsRows() bool   { return true }

func (o Monitor) fit(j *job, in *input) (Model, error) {
	dim := float64(in.columns()) * (float64(o.Delays) + 1)
	m := new(MonitorModel)
	estimate := Estimate{Operations: dim * dim * (in.size() + 20*dim), Entries: in.entries(), Order: int(dim)}
	err := j.withBackend(estimate, func(b backend.Backend, _ []backend.Backend) (err error) {
		o.Backend = b
		m.Model, err = monitor.Fit(j.ctx, in.rows, o.Options)
		return in.explain(err)
	})
	return m, err
}

// MonitorModel is the [Model] that [Monitor] fits.
type MonitorModel struct {
	*monitor.Model
	modelFile
}

func loadMonitor(path string) (Model, error) {
	m, err := monitor.Load(path)
	return &MonitorModel{Model: m}, err
}

// Kind implements [Model].
func (*MonitorModel) Kind() string { return monitor.Kind }

// Layout implements [Model].
func (m *MonitorModel) Layout() *dataset.Layout { return m.Data }

// MonitorSummary describes a monitor. [monitor.Results] explains the fields.
type MonitorSummary struct {
	Samples          int            `json:"samples"`
	Pairs            int            `json:"pairs"`
	Dim              int            `json:"dim"`
	Rank             int            `json:"rank"`
	Slow             int            `json:"slow"`
	Delta            []float64      `json:"delta"`
	Limits           monitor.Values `json:"limits"`
	TextbookLimits   monitor.Values `json:"textbook_limits"`
	Confidence       float64        `json:"confidence"`
	Calibrated       bool           `json:"calibrated"`
	CalibrationRows  int            `json:"calibration_rows"`
	Smooth           int            `json:"smooth,omitempty"`
	Drifting         []string       `json:"drifting,omitempty"`
	DriftingFeatures []int          `json:"drifting_features,omitempty"`
}

// Summary returns a [MonitorSummary].
func (m *MonitorModel) Summary() any {
	return MonitorSummary{
		Samples: m.Samples, Pairs: m.Pairs, Dim: m.Dim, Rank: m.Rank, Slow: m.Slow, Delta: m.Delta,
		Limits: m.Limits, TextbookLimits: m.TextbookLimits(), Confidence: m.Options.Confidence,
		Calibrated: m.Calibrated(), CalibrationRows: m.CalibrationRows,
		Smooth: m.Options.Smooth, Drifting: m.Drifting, DriftingFeatures: m.DriftingFeatures,
	}
}

func (m *MonitorModel) warnings() *[]string             { return &m.Warnings }
func (*MonitorModel) decoder() (*decode.Decoder, error) { return nil, nil }
func (m *MonitorModel) rowOperations() float64          { return mapOperations(&m.Map) }

func (m *MonitorModel) page(ctx context.Context, opt inspect.Options, picture report.Picture) (*report.Page, error) {
	found, err := inspect.Monitor(ctx, m.Model, opt)
	if err != nil {
		return nil, err
	}
	return report.DrawMonitor(m.Model, found, picture)
}

// estimateRun estimates a job that computes the statistics of each row of the input.
func (m *MonitorModel) estimateRun(in *input) Estimate {
	return Estimate{Operations: 2 * in.size() * float64(m.Dim) * float64(m.Dim), Entries: in.entries()}
}

func asMonitor(m Model) (*MonitorModel, error) {
	if mon, ok := m.(*MonitorModel); ok {
		return mon, nil
	}
	return nil, errOtherKind(m, monitor.Kind)
}

// warnIfUncalibrated warns if m is a monitor that has not been calibrated.
func (j *job) warnIfUncalibrated(m Model) {
	if mon, ok := m.(*MonitorModel); ok && !mon.Calibrated() {
		j.warn(monitor.Uncalibrated)
	}
}
