package lento

import (
	"cmp"
	"context"
	"fmt"

	"github.com/lento/lento/backend"
	"github.com/lento/lento/decode"
	"github.com/lento/lento/sfa"
)

// EvaluateOptions configures [Evaluate].
type EvaluateOptions struct {
	Decoding
	// Confusion asks for the confusion matrix.
	Confusion bool
}

// Evaluation is the result of [Evaluate].
type Evaluation struct {
	// Slowness is nil unless the model has slow features.
	*Slowness
	// Decoded is nil unless the model has a decoder and the data has labels.
	*Decoded
	Outcome
}

// Decoded says how well a model estimates the labels of some data.
type Decoded struct {
	Decoder decode.Method `json:"decoder"`
	// Rows counts the rows that were scored, and Unseen those among them whose label the model never saw.
	Rows   int `json:"rows"`
	Unseen int `json:"unseen"`
	// TrainingData is set if the rows are just those that the model was fitted to.
	TrainingData bool `json:"training_data,omitempty"`
	Scores
	// BySequence is set if the rows form several sequences or trials, each with one label.
	BySequence *SequenceScores `json:"by_sequence,omitempty"`
	// ConfusionMatrix is nil unless it was asked for.
	*ConfusionMatrix
}

// Evaluate measures a model on data: how well it estimates labels, and how slow its features are. The labels are by
// default found as the model's were, and an array such as X_test takes y_test. Slow features need no labels.
func Evaluate(ctx context.Context, m Model, data Data, opt EvaluateOptions, s Settings) (*Evaluation, error) {
	return runJob(ctx, s, func(j *job) (*Evaluation, error) {
		j.warnIfUncalibrated(m)
		slow, isSlow := m.(slowModel)
		data.NeedLabels = !isSlow || data.Labels != "" || opt != EvaluateOptions{}
		in, decoder, err := j.openScored(m, data, opt.Decoding)
		if err != nil {
			return nil, err
		}
		result := new(Evaluation)
		var measured sfa.Evaluation
		err = j.withBackend(estimateApplying(m, decoder, in), func(b backend.Backend, _ []backend.Backend) (err error) {
			if isSlow {
				result.Slowness, measured, err = slow.evaluateSlowness(ctx, b, in.rows, decoder)
				return in.explain(err)
			}
			metrics, err := decoder.Evaluate(ctx, b, decode.Features(m, b, in.rows))
			measured.Metrics = &metrics
			return in.explain(err)
		})
		if err != nil {
			return nil, err
		}
		j.warn(measured.Warnings...)
		if measured.Metrics != nil {
			result.Decoded = j.describeDecoding(decoder, *measured.Metrics, opt.Confusion)
		} else if decoder != nil {
			j.note("the data has no labels, so only its deltas are measured; see --labels")
		}
		return result, nil
	})
}

// openScored opens data on which a model is to be scored, and returns the decoder to score. That is nil for a model
// without one, unless the data needs labels, which makes it an error. [Evaluate] and [Report] both score this way.
func (j *job) openScored(m Model, data Data, how Decoding) (*input, *decode.Decoder, error) {
	decoder, err := m.decoder()
	if err == nil && (decoder != nil || data.NeedLabels) {
		decoder, err = how.decoderOf(m)
	}
	if err != nil {
		return nil, nil, err
	}
	_, isMonitor := m.(*MonitorModel)
	data.WantLabels, data.Paired, data.Regroup = decoder != nil, isSlowInTime(m) || isMonitor, isSlowInTime(m)
	data.WantWeights = canScoreWeighted(m)
	in, err := j.openFor(m, data)
	if err == nil && decoder != nil && data.ClassValues != "" {
		decoder, err = decoder.WithClassValues(in.layout().ClassValues)
	}
	return in, decoder, err
}

func (j *job) describeDecoding(d *decode.Decoder, m decode.Metrics, confusion bool) *Decoded {
	j.warn(m.Warnings...)
	result := &Decoded{Decoder: cmp.Or(d.Method, decode.Gaussian), Rows: m.Rows, Unseen: m.Unseen, Scores: newScores(m)}
	result.TrainingData, result.BySequence = m.OnTraining, newSequenceScores(m)
	if trials := m.Trials(); confusion && trials != nil {
		result.BySequence.Confusion = &ConfusionMatrix{d.Groups, d.Groups.Labels, trials.Confusion}
	}
	if confusion {
		result.ConfusionMatrix = &ConfusionMatrix{d.Groups, d.Groups.Labels, m.Confusion}
		if m.Confusion == nil {
			j.warn(fmt.Sprintf("%d classes are too many for a confusion matrix", d.Groups.Len()))
		}
	}
	return result
}
