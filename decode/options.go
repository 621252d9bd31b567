package decode

import (
	"errors"
	"fmt"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/lento/lento/internal/base/plural"
	"github.com/lento/lento/option"
)

// Method is a way to estimate labels.
type Method string

// The methods.
const (
	// Gaussian gives each group a Gaussian, and estimates by Bayes' rule.
	Gaussian Method = "gaussian"
	// Pooled is Gaussian with one covariance for all groups, as in linear discriminant analysis. It suits few rows.
	Pooled Method = "pooled"
	// KNN lets the nearest training rows vote, a tie going to the smallest label. For a quantity it takes their mean.
	KNN Method = "knn"
)

// DefaultNeighbours is the number of training rows that vote.
const DefaultNeighbours = 5

// Rule says how a decoder estimates. The zero value is the default: Gaussian, with flat priors.
type Rule struct {
	Method Method `json:"method,omitempty"`
	// Neighbours serves KNN. The default is DefaultNeighbours.
	Neighbours int `json:"neighbours,omitempty"`
	// Priors serve Gaussian and Pooled.
	Priors Priors `json:"priors,omitzero"`
	// Temperature serves them too. It divides the mean log likelihood of a sequence's rows, which are not independent. The
	// default is 1. A sequence never counts for more than the sum of its rows.
	Temperature float64 `json:"temperature,omitempty"`
}

// Options configures a decoder. The zero value is the default.
type Options struct {
	// Rule is how the decoder estimates. One that is fitted for KNN keeps the training features, and serves both methods.
	Rule
	// Noise is the variance that is added to each feature in each Gaussian.
	Noise float64
	// Features is the number of leading features to use. The default, and the most, is all.
	Features int
}

// Validate returns an error if no decoder can follow the rule.
func (r Rule) Validate() error {
	switch {
	case r.Method != "" && r.Method != Gaussian && r.Method != Pooled && r.Method != KNN:
		return fmt.Errorf("the decoder must be %s, %s or %s, not %q", Gaussian, Pooled, KNN, r.Method)
	case r.Temperature < 0 || !finite(r.Temperature):
		return option.Errorf("{temperature} must be positive and finite")
	case r.Neighbours < 0:
		return errors.New("the number of neighbours must be positive")
	}
	return r.Priors.validate()
}

// Validate returns an error if the options are wrong whatever the data.
func (o Options) Validate() error {
	if o.Noise < 0 || !finite(o.Noise) || o.Features < 0 {
		return errors.New("the decoder's noise and its number of features must be finite and not negative")
	}
	return o.Rule.Validate()
}

// Priors says how likely each group is before a row is seen. The zero value is flat.
type Priors struct {
	// Empirical takes the groups' shares of the training rows.
	Empirical bool `json:"empirical,omitempty"`
	// Given holds a positive weight for each group, in order. They need not sum to 1.
	Given []float64 `json:"given,omitempty"`
}

func (p Priors) validate() error {
	switch {
	case p.Empirical && p.Given != nil:
		return errors.New("the priors cannot be both empirical and given")
	case slices.ContainsFunc(p.Given, func(w float64) bool { return w <= 0 || !finite(w) }):
		return option.Errorf("each of {priors} must be positive and finite")
	}
	return nil
}

// Log returns the logarithms of the priors of groups with these counts.
func (p Priors) Log(counts []int) ([]float64, error) {
	switch err := p.validate(); {
	case err != nil:
		return nil, err
	case p.Given != nil && len(p.Given) != len(counts):
		return nil, option.Errorf("{priors} gives %s for %s",
			plural.Count(len(p.Given), "prior"), plural.Count(len(counts), "class"))
	case p.Empirical && slices.Contains(counts, 0):
		return nil, errors.New("empirical priors need the number of rows in each class; give the priors as numbers")
	}
	logs := make([]float64, len(counts))
	for group, count := range counts {
		if p.Empirical {
			logs[group] = math.Log(float64(count))
		} else if p.Given != nil {
			logs[group] = math.Log(p.Given[group])
		}
	}
	floats.AddConst(-floats.LogSumExp(logs), logs)
	return logs, nil
}
