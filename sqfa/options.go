package sqfa

import (
	"cmp"
	"fmt"
	"math"
	"slices"

	"gonum.org/v1/gonum/mat"

	"github.com/lento/lento/backend"
	"github.com/lento/lento/decode"
	"github.com/lento/lento/internal/base/plural"
	"github.com/lento/lento/internal/numerics/geometry"
	"github.com/lento/lento/option"
)

// Defaults and limits of [Options].
const (
	DefaultFilters  = 4
	DefaultRestarts = 6
	// DefaultNoiseShare is the default noise as a share of the data's total variance.
	DefaultNoiseShare  = 0.003
	DefaultSteps       = 300
	DefaultRate        = 0.01
	DefaultRefineSteps = 100
	MaxFilters         = backend.MaxSPD
)

// The values of [Options.Optimizer].
const (
	LBFGS = "lbfgs"
	NAdam = "nadam"
)

// Options configures a fit. The zero value is the default.
type Options struct {
	// Filters is the number of filters. The default is DefaultFilters, or as many as Start has, besides those of LDA, but
	// at most the number of columns.
	Filters int `json:"filters"`
	// Noise is the variance of the noise in each feature. The default is DefaultNoiseShare of the total variance.
	Noise *float64 `json:"noise"`
	// Restarts is the number of random starts, besides those that come from the data. The default is DefaultRestarts, or
	// none with Start.
	Restarts *int   `json:"restarts"`
	Seed     uint64 `json:"seed"`

	// Center subtracts the mean of all rows first. Standardize also gives each column unit variance.
	Center      bool `json:"center"`
	Standardize bool `json:"standardize"`
	// Contrast, if positive, then takes each row x to x / sqrt(|x|^2 + Contrast).
	Contrast float64 `json:"contrast,omitempty"`
	// Shrinkage, from 0 to 1, is the share of each class's covariance that is replaced by a multiple of the identity with
	// the same trace. OAS estimates a share for each class instead.
	Shrinkage float64 `json:"shrinkage,omitempty"`
	OAS       bool    `json:"oas,omitempty"`

	// Distance names one of the built-in distances, and Custom supplies another. The default is AffineInvariant.
	Distance string   `json:"distance,omitempty"`
	Custom   Distance `json:"-"`
	// Squared says whether the squares of the distances are summed. By default they are for AffineInvariant alone.
	Squared *bool `json:"squared,omitempty"`
	// Priors weight the pairs of classes, and serve the decoder.
	Priors decode.Priors `json:"priors,omitzero"`

	// LDA makes this many of the filters, the first, those of linear discriminant analysis. The others complement them.
	LDA int `json:"lda,omitempty"`
	// Pairwise learns the filters two at a time, with the earlier ones frozen.
	Pairwise bool `json:"pairwise,omitempty"`
	// Orthogonal keeps the filters orthogonal to each other.
	Orthogonal bool `json:"orthogonal,omitempty"`
	// Start, if set, replaces the starts that come from the data. Its columns are filters of the preprocessed rows.
	// Principal components stand in for any that it lacks, or that only repeat the earlier ones.
	Start mat.Matrix `json:"-"`
	// Optimizer is LBFGS, the default, or NAdam, which takes Steps steps at the learning rate Rate.
	Optimizer string  `json:"optimizer,omitempty"`
	Steps     int     `json:"steps,omitempty"`
	Rate      float64 `json:"rate,omitempty"`
	// Unmix ends by replacing the filters with the common spatial patterns' filters in their span, so that each feature's own
	// power tells classes apart. With noise, that lowers the objective a little. Tune unmixes the filters of trials if it may.
	Unmix bool `json:"unmix,omitempty"`
	// Rough ends each climb early, and by default makes no random starts. The trials of Auto and Tune are rough.
	Rough bool `json:"rough,omitempty"`

	// Refine goes on from SQFA's filters for at most RefineSteps steps on AMA-Gauss's loss.
	Refine      bool `json:"refine,omitempty"`
	RefineSteps int  `json:"refine_steps,omitempty"`
	// Auto chooses on held-out rows whichever of the scaling, the distance, the noise and the refinement the other options
	// leave open. NoScaling and NoRefine rule two of them out.
	Auto      bool `json:"auto,omitempty"`
	NoScaling bool `json:"no_scaling,omitempty"`
	NoRefine  bool `json:"no_refine,omitempty"`
	// Tune is Auto, which also chooses whichever of Filters, Decoder, Neighbours and Priors are zero. FlatPriors rules out
	// other priors. Of the settings that score within a standard error of the best, it takes the simplest.
	Tune       bool `json:"tune,omitempty"`
	FlatPriors bool `json:"flat_priors,omitempty"`
	// Decoder is Gaussian by default. For KNN, among this many Neighbours, the model holds the features of all its rows.
	Decoder    decode.Method `json:"decoder,omitempty"`
	Neighbours int           `json:"neighbours,omitempty"`
	// Temperature is as in [decode.Rule]. Where the rows are trials, it is by default fitted to held-out ones. A plain fit
	// does that only for data in files, of up to 2^25 values.
	Temperature float64 `json:"temperature,omitempty"`

	// Backend does the work. The default is the CPU.
	Backend backend.Backend `json:"-"`
	// Extra backends share the gathering of moments and the starts with it.
	Extra []backend.Backend `json:"-"`
	// Progress, if set, is told the share of the search that is done.
	Progress func(done float64) `json:"-"`

	inputs int // if the rows are coordinates in a span, the width of the rows that they stand for
}

// Validate returns an error if the options are wrong for any data.
func (o Options) Validate() error {
	usable := func(v float64) bool { return v >= 0 && v <= math.MaxFloat64 }
	for _, rule := range []struct {
		broken  bool
		message string
	}{
		{o.Filters < 0 || o.Filters > MaxFilters, fmt.Sprintf("{filters} must be from 1 to %d", MaxFilters)},
		{o.Noise != nil && !usable(*o.Noise), "{noise} is a variance, and must be finite and not negative"},
		{o.Restarts != nil && *o.Restarts < 0, "{restarts} cannot be negative"},
		{!usable(o.Contrast), "the constant of {contrast} must be positive and finite"},
		{!usable(o.Shrinkage) || o.Shrinkage > 1 || o.OAS && o.Shrinkage > 0, "{shrinkage} must be oas, or a share from 0 to 1"},
		{o.Custom != nil && o.Distance != "", "a custom distance and a named one exclude each other"},
		{o.LDA < 0 || o.LDA > cmp.Or(o.Filters, MaxFilters), "{lda} counts among {filters}, and cannot exceed it or be negative"},
		{o.Optimizer != "" && o.Optimizer != LBFGS && o.Optimizer != NAdam, "{optimizer} must be lbfgs or nadam"},
		{o.Steps < 0 || o.RefineSteps < 0 || !usable(o.Rate), "{steps}, {refine-steps} and {rate} must be positive and finite"},
		{(o.Steps > 0 || o.Rate > 0) && o.Optimizer != NAdam, "{steps} and {rate} need {optimizer} nadam"},
		{o.RefineSteps > 0 && !o.Refine, "{refine-steps} needs {refine}"},
		{o.Refine && o.Pairwise, "{refine} moves all filters together, which would undo {pairwise}; leave one out"},
		{o.Unmix && !o.MayUnmix(), "{unmix} replaces all filters, which would undo {orthogonal}, {pairwise} and {lda}"},
		{o.Refine && o.NoRefine, "{refine} and {no-refine} exclude each other"},
		{o.centred() && o.NoScaling, "{no-scaling} excludes {center} and {standardize}"},
		{o.chooses() && o.Start != nil, "{auto} cannot take {start}, whose filters may have seen the rows that it holds out"},
	} {
		if rule.broken {
			return option.Errorf(rule.message)
		}
	}
	return cmp.Or(geometry.Distance(cmp.Or(o.Distance, AffineInvariant)).Check(), o.rule().Validate())
}

func (o Options) rule() decode.Rule {
	return decode.Rule{Method: o.Decoder, Neighbours: o.Neighbours, Priors: o.Priors, Temperature: o.Temperature}
}

// chooses reports whether some options are to be chosen on held-out rows.
func (o Options) chooses() bool { return o.Auto || o.Tune }

// ValidateWithoutRows is Validate for a fit from statistics alone.
//
// Deprecated: plumbing between lento's own packages. Every fit checks its own options.
func (o Options) ValidateWithoutRows() error {
	needRows := []string{"{contrast}", "{refine}", "{auto}", "{decoder} knn"}
	if i := slices.Index([]bool{o.Contrast > 0, o.Refine, o.chooses(), o.Decoder == decode.KNN}, true); i >= 0 {
		return option.Errorf(needRows[i] + " needs the rows, which class statistics do not hold; fit from the data itself")
	}
	return o.Validate()
}

func (o Options) centred() bool { return o.Center || o.Standardize }

func (o Options) restarts() int {
	switch {
	case o.Restarts != nil:
		return *o.Restarts
	case o.Start != nil || o.Rough:
		return 0
	}
	return DefaultRestarts
}

// filters returns the number of filters for rows of n columns.
func (o Options) filters(n int) (int, error) {
	rows, given := n, 0
	if o.Start != nil {
		rows, given = o.Start.Dims()
	}
	m := cmp.Or(o.Filters, max(o.LDA, min(o.LDA+cmp.Or(given, DefaultFilters), n, MaxFilters)))
	switch {
	case m > n:
		return 0, option.Errorf("%d filters need as many columns, and the data has %d; lower {filters}", m, n)
	case rows != n:
		return 0, option.Errorf("the filters of {start} have %d entries, and the data has %s", rows, plural.Count(n, "column"))
	case given > m-o.LDA:
		return 0, option.Errorf("{start} has %s, and only %d are to be learned; raise {filters}",
			plural.Count(given, "filter"), m-o.LDA)
	}
	return m, nil
}

// report tells of progress, if anyone listens.
func (o Options) report(done float64) {
	if o.Progress != nil {
		o.Progress(done)
	}
}

// during returns the options for the part of the work that lies between two shares of the whole.
func (o Options) during(from, to float64) Options {
	part := o
	part.Progress = func(done float64) { o.report(from + done*(to-from)) }
	return part
}
