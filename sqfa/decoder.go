package sqfa

import (
	"context"

	"github.com/lento/lento/backend"
	"github.com/lento/lento/dataset"
	"github.com/lento/lento/decode"
)

// Decoder returns the decoder of the model's features, by the rule of its options. Every model has the Gaussians of its
// classes, with its noise.
func (m *Model) Decoder() (*decode.Decoder, error) { return m.decoder(m.Options.rule()) }

func (m *Model) decoder(rule decode.Rule) (*decode.Decoder, error) {
	groups, err := decode.Classes(m.Labels, m.Counts, decode.GroupingOf(m.Data).ClassValues)
	if err != nil {
		return nil, err
	}
	d, err := decode.FromMoments(groups, m.ClassMeans, m.ClassMoments, decode.Options{Noise: m.Noise})
	if err != nil {
		return nil, err
	}
	d.Examples, d.Targets = m.Examples, m.Targets
	return d.With(rule)
}

// remember keeps the features of the training rows, if the decoder needs them.
func (m *Model) remember(ctx context.Context, b backend.Backend, src dataset.Source) error {
	if m.Options.Decoder != decode.KNN {
		return nil
	}
	groups, err := decode.Classes(m.Labels, m.Counts, nil)
	if err != nil {
		return err
	}
	d, err := decode.Fit(ctx, b, decode.Features(m.Map(), b, src), groups, decode.Options{Rule: m.Options.rule(), Noise: m.Noise})
	if err != nil {
		return err
	}
	m.Examples, m.Targets = d.Examples, d.Targets
	return nil
}
