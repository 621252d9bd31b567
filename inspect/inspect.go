// Package inspect computes what shows a model at work: traces, samples, sensitivities, optimal stimuli and decoded labels.
// Package report draws the results.
//
// Data is read several times, in memory that does not grow with the rows. The same input gives the same result.
package inspect

import (
	"cmp"
	"context"
	"math"

	"github.com/lento/lento/backend"
	"github.com/lento/lento/dataset"
	"github.com/lento/lento/decode"
	"github.com/lento/lento/model"
	"github.com/lento/lento/option"
	"github.com/lento/lento/sfa/monitor"
)

// MaxSampleRows is the most rows that a [Sample] keeps.
const MaxSampleRows = 2000

// Options configures an inspection. The zero value gives what the model itself holds.
type Options struct {
	// Data holds rows to apply the model to. Labels, if it has them, are used.
	Data dataset.Source
	// Decoder, if set, takes the place of the model's.
	Decoder *decode.Decoder
	// Shape is that of a row, if it is a picture. The default is the one that the model records.
	Shape []int
	// Onset is the row of the Data at which a fault is known to begin. It serves a monitor.
	Onset int
	// Stimuli is the number of slowest features whose optimal stimuli are found. The default is DefaultStimuli.
	Stimuli int
	// Backend computes the features. The default is the CPU.
	Backend backend.Backend
}

// forModel returns the options with the data in the model's order of columns, and by default with the model's decoder.
func (o Options) forModel(layout *dataset.Layout, decoder *decode.Decoder) Options {
	if o.Data != nil {
		o.Data = model.Align(o.Data, layout)
	}
	o.Decoder = cmp.Or(o.Decoder, decoder)
	return o
}

var errNoRows = option.Errorf("the data has no complete row that the model can use; check {rows}, {where} and the missing values")

// Monitor runs a monitor over the data. Without data it returns nil.
func Monitor(ctx context.Context, m *monitor.Model, opt Options) (*monitor.Summary, error) {
	if opt.Data == nil {
		return nil, nil
	}
	return m.Run(ctx, opt.Data, monitor.RunOptions{Onset: opt.Onset, Backend: opt.Backend}, nil)
}

func finite(v float64) bool { return math.Abs(v) <= math.MaxFloat64 }

// spaced returns at most limit of the numbers from 0 to n-1, evenly spaced, with both ends.
func spaced(n, limit int) []int {
	indices := make([]int, min(n, limit))
	for i := range indices {
		indices[i] = i * (n - 1) / max(1, len(indices)-1)
	}
	return indices
}
