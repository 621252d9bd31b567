package inspect

import (
	"context"

	"gonum.org/v1/gonum/mat"

	"github.com/lento/lento/backend"
	"github.com/lento/lento/dataset"
	"github.com/lento/lento/decode"
	"github.com/lento/lento/internal/fitting/backends"
	"github.com/lento/lento/internal/numerics/geometry"
	"github.com/lento/lento/source"
	"github.com/lento/lento/sqfa"
)

// MaxSampledFeatures is the most features of a row that [Filters.Features] keeps.
const MaxSampledFeatures = 12

// Filters is the result of [SQFA].
type Filters struct {
	Decoding
	// Distances holds those between the classes. It is nil if the model neither holds nor implies them.
	Distances *mat.Dense
	// Features is nil without labelled data. Each of its rows holds features, and then the place of the row's class among
	// the [ShownGroups]. Rows of other classes are left out.
	Features *Sample
	// Trials is like Features, with the logarithm of each feature's mean square over a trial. It is nil unless the rows are
	// trials: see [decode.Metrics.Trials].
	Trials *Sample
}

// ShownGroups returns as many of the groups as one picture can tell apart, evenly spaced. ordered says that their values
// are to tell them apart, on a scale, and not their names.
func ShownGroups(g *decode.Groups) (groups []int, ordered bool) {
	const maxNamed, maxOrdered = 16, 21
	if g.Values != nil && (g.Len() > maxNamed || g.Quantity || g.ClassValues != nil) {
		return spaced(g.Len(), maxOrdered), true
	}
	return spaced(g.Len(), maxNamed), false
}

// SQFA inspects a model of filters.
func SQFA(ctx context.Context, m *sqfa.Model, opt Options) (*Filters, error) {
	decoder, err := m.Decoder()
	if err != nil {
		return nil, err
	}
	opt = opt.forModel(m.Data, decoder)
	return backends.Run(backends.Setup{Backend: opt.Backend}, func(s *backend.Scope) (_ *Filters, err error) {
		f := &Filters{Decoding: Decoding{Decoder: opt.Decoder}, Distances: m.Distances}
		if f.Distances == nil && m.Distance == sqfa.AffineInvariant {
			if f.Distances, err = affineDistances(s, m); err != nil {
				return nil, err
			}
		}
		if opt.Data == nil {
			return f, nil
		}
		if labelled, err := source.Labelled(ctx, opt.Data); !labelled {
			return f, err
		}
		features := decode.Features(m.Map(), s, opt.Data)
		if err := f.evaluate(ctx, s, features); err != nil {
			return nil, err
		}
		if err := f.sampleTrials(ctx, features); err != nil {
			return nil, err
		}
		return f, f.sampleEstimates(ctx, s, features)
	})
}

// evaluate sets the metrics, and samples the features in the same reading.
func (f *Filters) evaluate(ctx context.Context, b backend.Backend, features dataset.Source) error {
	sampler := newClassSampler(f.Decoder)
	f.Features = sampler.Sample
	metrics, err := f.Decoder.Evaluate(ctx, b, observed{features, sampler.observe})
	f.Metrics = &metrics
	return err
}

// sampleTrials sets the Trials, if the metrics say that the rows are trials.
func (f *Filters) sampleTrials(ctx context.Context, features dataset.Source) error {
	if f.Metrics.Trials() == nil {
		return nil
	}
	sampler := newClassSampler(f.Decoder)
	f.Trials = sampler.Sample
	return decode.LogPowers(features).Scan(ctx, func(b dataset.Block) error {
		sampler.observe(b)
		return nil
	})
}

// affineDistances computes what early model files lack.
func affineDistances(b backend.Backend, m *sqfa.Model) (*mat.Dense, error) {
	s := backend.NewScope(b)
	defer s.Release()
	q, k := m.ClassMeans.Dims()
	pairs := backend.Pairs{Psi: s.New(k, q*k), Grad: s.New(k, q*k), Sums: s.New(1, 1), Table: s.New(q, q), Noise: m.Noise}
	backend.Copy(s, pairs.Psi.Abreast(q), s.PutDense(m.ClassMoments).Stacked(q))
	geometry.Sum(s, geometry.Distance(m.Distance), pairs)
	return backend.Fetch(s, pairs.Table)
}
