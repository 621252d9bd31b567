package sqfa

import "encoding/json"

// The values of [Setting.Scaling].
const (
	Unscaled     = "none"
	Centered     = "center"
	Standardized = "standardize"
)

// Setting is what [Options.Auto] chooses.
type Setting struct {
	Scaling  string  `json:"scaling"`
	Distance string  `json:"distance"`
	Noise    float64 `json:"noise"`
	// RefineSteps is 0 for no refinement.
	RefineSteps int `json:"refine_steps"`
}

// apply returns the options of a plain fit with this setting.
func (c Setting) apply(opt Options) Options {
	opt.Center, opt.Standardize = c.Scaling == Centered, c.Scaling == Standardized
	opt.Noise, opt.Refine, opt.RefineSteps = &c.Noise, c.RefineSteps > 0, c.RefineSteps
	if opt.Custom == nil {
		opt.Distance = c.Distance
	}
	return opt
}

// Trial is a setting with the scores of its Gaussian decoder on held-out rows.
type Trial struct {
	Setting
	Accuracy float64 `json:"accuracy"`
	// Brier is the mean squared distance of the posteriors from the truth. The trial with the least is chosen.
	Brier float64 `json:"brier"`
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

// Choice records the search of [Options.Auto].
type Choice struct {
	Chosen Trial   `json:"chosen"`
	Trials []Trial `json:"trials"`
	// Folds counts the splits that were used, and HeldOut the rows that they held out in all.
	Folds   int `json:"folds"`
	HeldOut int `json:"held_out"`
	// Directions is the dimension of the space in which the filters were sought.
	Directions int `json:"directions"`
}
