package inspect

import (
	"context"

	"github.com/lento/lento/backend"
	"github.com/lento/lento/dataset"
	"github.com/lento/lento/decode"
)

// Decoding is what a decoder makes of the data.
type Decoding struct {
	// Decoder is nil for a model that has none.
	Decoder *decode.Decoder
	// Metrics is nil unless there is a decoder, and data with labels.
	Metrics *decode.Metrics
	// Estimates holds rows of an estimate and its label. It is nil unless the labels measure something.
	Estimates *Sample
}

// IsMeasured reports whether labels measure something. A few classes that are numbers, such as digits, mostly do not.
func IsMeasured(g *decode.Groups) bool {
	const fewClasses = 12
	return g.Values != nil && (g.Quantity || g.ClassValues != nil || g.Len() > fewClasses)
}

// sampleEstimates sets the Estimates, if there are metrics of labels that measure something.
func (d *Decoding) sampleEstimates(ctx context.Context, b backend.Backend, features dataset.Source) error {
	if d.Metrics == nil || !IsMeasured(d.Decoder.Groups) {
		return nil
	}
	sample := newSample(MaxSampleRows)
	err := d.Decoder.Predict(ctx, b, features, func(e decode.Estimates) error {
		for i, label := range e.Labels {
			if value, ok := d.Decoder.Groups.Value(label); ok {
				sample.add(e.Values[i:i+1], value)
			}
		}
		return nil
	})
	if sample.Seen > 0 {
		d.Estimates = sample
	}
	return err
}
