package lento

import (
	"context"
	"encoding/json"
	"errors"
	"os"

	"github.com/lento/lento/dataset"
	"github.com/lento/lento/internal/base/jsonobject"
	"github.com/lento/lento/model"
	"github.com/lento/lento/stats"
)

// Description is the result of [Describe]. Exactly one of Model, Statistics and Data is set.
type Description struct {
	Model      Model
	Statistics *Gathered
	Data       *DataSummary
	// Header is set for a model and for statistics.
	Header *FileHeader
	Outcome
}

// FileHeader is what the files of models and of statistics state about themselves.
type FileHeader struct {
	Kind          string          `json:"kind"`
	FormatVersion int             `json:"format_version"`
	LentoVersion  string          `json:"lento_version"`
	Options       json.RawMessage `json:"options"`
	Layout        *dataset.Layout `json:"data"`
	Inputs        int             `json:"inputs"`
	// Outputs is 0 for statistics.
	Outputs int `json:"outputs,omitempty"`
}

// DataSummary says how data is read.
type DataSummary struct {
	Kind    string `json:"kind"` // always "data"
	Rows    int    `json:"rows"`
	Columns int    `json:"columns"`
	// Missing counts the rows that lack a value.
	Missing   int `json:"missing"`
	Sequences int `json:"sequences"`
	// FirstValues is the beginning of the first complete row.
	FirstValues []float64      `json:"first_values"`
	Layout      dataset.Layout `json:"data"`
}

// MarshalJSON implements json.Marshaler.
func (d Description) MarshalJSON() ([]byte, error) {
	var summary any
	if d.Model != nil {
		summary = d.Model.Summary()
	}
	return jsonobject.Join(summary, d.Statistics, d.Data, d.Header, d.Outcome)
}

// Describe says what a file holds: a model, statistics, or data. Data is read to its end, as its options say.
func Describe(ctx context.Context, data Data, s Settings) (*Description, error) {
	return runJob(ctx, s, func(j *job) (*Description, error) {
		if err := j.onHost(); err != nil {
			return nil, err
		}
		if len(data.Names) != 1 {
			return j.describeData(data)
		}
		path := data.Names[0]
		if info, err := os.Stat(path); err != nil || !info.Mode().IsRegular() {
			return j.describeData(data)
		}
		meta, err := model.ReadMeta(path)
		if errors.Is(err, model.ErrNotModel) {
			return j.describeData(data)
		}
		flags := data.Options
		flags.Virtual = nil // no flag sets it
		if flags != (dataset.Options{}) {
			j.warn(path + " is a model or statistics, so the flags that name data change nothing here")
		}
		if err == nil && stats.IsKind(meta.Kind) {
			return j.describeStatistics(path, meta)
		}
		m, err := Load(path)
		if err != nil {
			return nil, err
		}
		j.warn(*m.warnings()...)
		header := FileHeader{meta.Kind, meta.FormatVersion, meta.Lento, meta.Options, m.Layout(), m.Inputs(), m.Outputs()}
		return &Description{Model: m, Header: &header}, nil
	})
}

func (j *job) describeStatistics(path string, meta model.Meta) (*Description, error) {
	f, err := stats.Load(path)
	if err != nil {
		return nil, err
	}
	j.warn(f.Warnings...)
	j.warn(f.Missing()...)
	return &Description{
		Statistics: &Gathered{File: f, StatisticsSummary: summarizeStatistics(f)},
		Header:     &FileHeader{meta.Kind, meta.FormatVersion, meta.Lento, f.Options, f.Data, f.Columns, 0},
	}, nil
}

func (j *job) describeData(data Data) (*Description, error) {
	const firstValues = 8
	data.WantWeights = true
	in, err := j.open(data)
	if err != nil {
		return nil, err
	}
	s := &DataSummary{Kind: "data", Columns: in.columns()}
	err = in.rows.Scan(j.ctx, func(b dataset.Block) error {
		s.Rows += b.Rows
		if b.Missing {
			s.Missing += b.Rows
			return nil
		}
		if b.Start {
			s.Sequences++
		}
		if s.FirstValues == nil {
			s.FirstValues = append(s.FirstValues, b.Data[:min(s.Columns, firstValues)]...)
		}
		return nil
	})
	s.Layout = in.layout()
	return &Description{Data: s}, err
}
