package lento

import (
	"context"
	"strconv"

	"gonum.org/v1/gonum/mat"

	"github.com/lento/lento/backend"
	"github.com/lento/lento/dataset"
	"github.com/lento/lento/decode"
)

// PredictOptions configures [Predict].
type PredictOptions struct {
	Decoding
	// Posteriors asks for the probability of each class or bin as well.
	Posteriors bool
	// BySequence gives one estimate for each trial or sequence, from the evidence of all its rows.
	BySequence bool
	// Indices gives each class as its position among the model's labels, from 0, in place of its label.
	Indices bool
}

// Predicted is the result of [Predict]. If the estimates went to an output file, it holds only their size and the groups.
type Predicted struct {
	// Labels holds each row's most probable class, or the posterior mean of a quantity as text. It is empty for a row
	// without a result.
	Labels []string `json:"-"`
	// Values holds the same as numbers, with NaN for a row without a result. It is nil if the labels are text.
	Values []float64 `json:"-"`
	// Posteriors has a column for each of the Groups, if it was asked for.
	Posteriors *mat.Dense     `json:"-"`
	Groups     *decode.Groups `json:"-"`
	Size
	Outcome
}

// Predict estimates the class or the value of each row of the data. If the settings name an output, a .npy or .csv file,
// the estimates stream there in bounded memory.
func Predict(ctx context.Context, m Model, data Data, opt PredictOptions, s Settings) (*Predicted, error) {
	return runJob(ctx, s, func(j *job) (*Predicted, error) {
		decoder, err := opt.decoderOf(m)
		if err != nil {
			return nil, err
		}
		in, err := j.openFor(m, data)
		if err != nil {
			return nil, err
		}
		predict := decoder.Predict
		if opt.BySequence {
			predict = decoder.PredictSequences
		}
		columns := predictionColumns(decoder.Groups, opt.Posteriors)
		var sink predictionSink
		err = j.writeRows(in, columns, estimateApplying(m, decoder, in), func(b backend.Backend, out *dataset.Writer) error {
			sink = predictionSink{out: out, groups: decoder.Groups, withPosteriors: opt.Posteriors, size: Size{Columns: len(columns)}}
			sink.withIndices = opt.Indices
			return predict(ctx, b, decode.Features(m, b, in.rows), sink.add)
		})
		return &Predicted{
			Labels: sink.labels, Values: sink.values, Posteriors: matrixOf(sink.posteriors, decoder.Groups.Len()),
			Groups: decoder.Groups, Size: sink.size,
		}, err
	})
}

func predictionColumns(groups *decode.Groups, withPosteriors bool) []string {
	names := []string{"label"}
	if groups.Quantity {
		names[0] = "value"
	}
	if withPosteriors {
		for _, label := range groups.Labels {
			names = append(names, "p_"+label)
		}
	}
	return names
}

// predictionSink writes estimates to out or, if that is nil, collects them.
type predictionSink struct {
	out            *dataset.Writer
	groups         *decode.Groups
	withPosteriors bool
	withIndices    bool

	size               Size
	labels             []string
	values, posteriors []float64
}

func (s *predictionSink) add(e decode.Estimates) error {
	s.size.add(e.Block)
	if e.Missing {
		return s.addMissing(e.Block)
	}
	labels := make([]string, e.Rows)
	for i, group := range e.Groups {
		labels[i] = s.groups.Labels[group]
		if s.groups.Quantity {
			labels[i] = strconv.FormatFloat(e.Values[i], 'g', -1, 64)
		} else if s.withIndices {
			labels[i] = strconv.Itoa(group)
		}
	}
	if !s.withPosteriors {
		e.Posteriors = nil
	}
	if s.out != nil {
		return s.out.WriteLabels(labels, e.Posteriors, e.Times)
	}
	s.labels = append(s.labels, labels...)
	s.values = append(s.values, e.Values...)
	s.posteriors = append(s.posteriors, e.Posteriors...)
	return nil
}

func (s *predictionSink) addMissing(b dataset.Block) error {
	if s.out != nil {
		return s.out.Write(nil, b.Rows, b.Times)
	}
	s.labels = append(s.labels, make([]string, b.Rows)...)
	if s.groups.Values != nil {
		s.values = appendNaN(s.values, b.Rows)
	}
	if s.withPosteriors {
		s.posteriors = appendNaN(s.posteriors, b.Rows*s.groups.Len())
	}
	return nil
}
