package lento

import (
	"cmp"
	"errors"
	"fmt"

	"github.com/lento/lento/decode"
	"github.com/lento/lento/option"
	"github.com/lento/lento/sfa/monitor"
)

// Decoding changes how a model estimates labels. The zero value keeps the rule that the model was fitted with.
type Decoding struct {
	Decoder decode.Method
	// Neighbours implies the decoder decode.KNN.
	Neighbours int
	Priors     *decode.Priors
	// Temperature is as in [decode.Rule]. Another Decoder than the model's does not keep the model's temperature.
	Temperature float64
}

// Change returns the rule with the changes that d asks for.
func (d Decoding) Change(rule decode.Rule) (decode.Rule, error) {
	before := cmp.Or(rule.Method, decode.Gaussian)
	if d.Neighbours != 0 {
		if d.Decoder == decode.Gaussian || d.Decoder == decode.Pooled {
			return rule, option.Invalidf("{neighbours} is for {decoder} knn, not %s", d.Decoder)
		}
		rule.Method, rule.Neighbours = decode.KNN, d.Neighbours
	}
	rule.Method = cmp.Or(d.Decoder, rule.Method)
	if d.Priors != nil {
		rule.Priors = *d.Priors
	}
	if d.Temperature != 0 && rule.Method == decode.KNN {
		return rule, option.Invalidf("{temperature} is for {decoder} gaussian or pooled: nearest neighbours take none")
	}
	if d.Temperature != 0 || cmp.Or(rule.Method, decode.Gaussian) != before {
		rule.Temperature = d.Temperature
	}
	return rule, invalid(rule.Validate())
}

// decoderOf returns the model's decoder under the changed rule, or an error if the model has none.
func (d Decoding) decoderOf(m Model) (*decode.Decoder, error) {
	name := m.file().name()
	decoder, err := m.decoder()
	switch {
	case err != nil:
		return nil, err
	case m.Kind() == monitor.Kind:
		return nil, fmt.Errorf("%s is a monitor, which estimates no labels; use 'lento monitor run'", name)
	case decoder == nil:
		return nil, option.Errorf("%s has no decoder, so it cannot estimate labels; fit it with {labels}", name)
	}
	rule, err := d.Change(decoder.Rule)
	if err != nil {
		return nil, err
	}
	if d.Priors != nil && rule.Method == decode.KNN {
		return nil, option.Invalidf("{priors} is for {decoder} gaussian: nearest neighbours take none")
	}
	decoder, err = decoder.With(rule)
	if errors.Is(err, decode.ErrNoExamples) {
		return nil, option.Errorf("%s lacks the training features that nearest neighbours need; fit it with {decoder} knn", name)
	} else if err != nil {
		return nil, fmt.Errorf("%s: %w", name, err)
	}
	return decoder, nil
}

// estimateApplying estimates a job that gives each row of the input its features, and decodes them unless d is nil.
func estimateApplying(m Model, d *decode.Decoder, in *input) Estimate {
	perRow := m.rowOperations()
	if d != nil && d.Method != decode.KNN { // the search for neighbours runs on the host
		perRow += float64(d.Groups.Len()) * float64(d.Features()) * float64(d.Features())
	}
	return Estimate{Operations: in.size() * perRow, Entries: in.entries()}
}
