package lento

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/lento/lento/decode"
	"github.com/lento/lento/sqfa"
)

// FitFlags returns the flags with which 'lento sqfa fit' fits this model's setting, without any choice. Those that name the
// data are not among them.
func (m *SQFAModel) FitFlags() []string {
	o := m.Options
	var words []string
	add := func(isSet bool, name string, value ...any) {
		if isSet {
			words = append(words, "--"+name)
			words = append(words, strings.Fields(fmt.Sprint(value...))...)
		}
	}
	add(true, "filters", o.Filters)
	add(o.Center, "center")
	add(o.Standardize, "standardize")
	add(o.Contrast > 0, "contrast", o.Contrast)
	add(o.OAS, "shrinkage", "oas")
	add(o.Shrinkage > 0, "shrinkage", o.Shrinkage)
	add(true, "distance", m.Distance)
	add(o.Squared != nil && m.Squared, "squared")
	add(o.Squared != nil && !m.Squared, "unsquared")
	add(true, "noise", m.Noise)
	add(o.Orthogonal, "orthogonal")
	add(o.Unmix, "unmix")
	add(o.Pairwise, "pairwise")
	add(o.LDA > 0, "lda", o.LDA)
	add(o.Optimizer != "", "optimizer", o.Optimizer)
	add(o.Steps > 0, "steps", o.Steps)
	add(o.Rate > 0, "rate", o.Rate)
	add(o.Rough, "rough")
	if o.Restarts != nil {
		add(true, "restarts", *o.Restarts)
	}
	add(o.Seed != 0, "seed", o.Seed)
	add(o.Refine, "refine-steps", cmp.Or(o.RefineSteps, sqfa.DefaultRefineSteps))
	add(o.Decoder != "", "decoder", o.Decoder)
	add(o.Decoder == decode.KNN, "neighbours", cmp.Or(o.Neighbours, decode.DefaultNeighbours))
	add(o.Priors.Empirical, "priors", sqfa.EmpiricalPriors)
	add(o.Priors.Given != nil, "priors", strings.ReplaceAll(strings.Trim(fmt.Sprint(o.Priors.Given), "[]"), " ", ","))
	add(o.Temperature > 0, "temperature", o.Temperature)
	return words
}
