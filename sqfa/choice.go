package sqfa

import (
	"cmp"
	"encoding/json"

	"github.com/lento/lento/decode"
)

// The values of [Setting.Scaling].
const (
	Unscaled     = "none"
	Centered     = "center"
	Standardized = "standardize"
)

// The values of [Setting.Priors].
const (
	FlatPriors      = "flat"
	EmpiricalPriors = "empirical"
)

// Setting is what [Options.Auto] and [Options.Tune] choose.
type Setting struct {
	Scaling  string  `json:"scaling"`
	Distance string  `json:"distance"`
	Noise    float64 `json:"noise"`
	// RefineSteps is 0 for no refinement.
	RefineSteps int `json:"refine_steps"`

	// The others are chosen only by Tune. Where one is zero, the options hold.
	Filters    int           `json:"filters,omitempty"`
	Orthogonal bool          `json:"orthogonal,omitempty"`
	Decoder    decode.Method `json:"decoder,omitempty"`
	Neighbours int           `json:"neighbours,omitempty"`
	Priors     string        `json:"priors,omitempty"`
}

// apply returns the options of a plain fit with this setting.
func (c Setting) apply(opt Options) Options {
	opt.Center, opt.Standardize = c.Scaling == Centered, c.Scaling == Standardized
	opt.Noise, opt.Refine, opt.RefineSteps = &c.Noise, c.RefineSteps > 0, c.RefineSteps
	if opt.Custom == nil {
		opt.Distance = c.Distance
	}
	opt.Filters, opt.Orthogonal = cmp.Or(c.Filters, opt.Filters), c.Orthogonal || opt.Orthogonal
	opt.Unmix = opt.Unmix && !c.Orthogonal
	opt.Decoder, opt.Neighbours = cmp.Or(c.Decoder, opt.Decoder), cmp.Or(c.Neighbours, opt.Neighbours)
	if c.Priors != "" {
		opt.Priors = decode.Priors{Empirical: c.Priors == EmpiricalPriors}
	}
	return opt
}

// ofFilters returns the part of the setting that the filters depend on.
func (c Setting) ofFilters() Setting {
	c.Decoder, c.Neighbours = "", 0
	return c
}

// Trial is a setting with the scores of its decoder on held-out rows, or on whole sequences if [Choice.HeldOutSequences]
// is set. Auto scores nearest neighbours by the Gaussian decoder.
type Trial struct {
	Setting
	Accuracy float64 `json:"accuracy"`
	// StandardError is that of the Accuracy. It allows for the likeness of the rows of a sequence or a group.
	StandardError float64 `json:"standard_error,omitempty"`
	// Brier is the mean squared distance of the posteriors from the truth. Auto chooses the trial with the least.
	Brier float64 `json:"brier"`
	// Temperature is the one that calibrates the posteriors of the sequences.
	Temperature float64 `json:"temperature,omitempty"`
	// Failure, if set, says why there are no scores.
	Failure string `json:"failure,omitempty"`
}

// MarshalJSON writes the scores of a failed trial as null.
func (t Trial) MarshalJSON() ([]byte, error) {
	type plain Trial
	if t.Failure == "" {
		return json.Marshal(plain(t))
	}
	return json.Marshal(struct {
		plain
		Accuracy *float64 `json:"accuracy"`
		Brier    *float64 `json:"brier"`
	}{plain: plain(t)})
}

// Choice records the search of [Options.Auto] or [Options.Tune].
type Choice struct {
	Chosen Trial   `json:"chosen"`
	Trials []Trial `json:"trials"`
	// Folds counts the splits that were used, and HeldOut the rows that they held out in all.
	Folds   int `json:"folds"`
	HeldOut int `json:"held_out"`
	// HeldOutSequences counts the sequences of those rows, if the scores are of whole sequences.
	HeldOutSequences int `json:"held_out_sequences,omitempty"`
	// Directions is the dimension of the space in which the filters were sought.
	Directions int `json:"directions"`
}
