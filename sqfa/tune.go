package sqfa

import (
	"cmp"
	"context"
	"slices"

	"gonum.org/v1/gonum/mat"

	"github.com/lento/lento/decode"
)

var (
	// moreFilters are tried in turn, for as long as that pays.
	moreFilters = []int{6, 9, 13, 20}
	// neighbourCounts are the numbers of neighbours that are tried.
	neighbourCounts = []int{1, 3, 5, 9, 15}
)

const (
	// fewFilters is the one number of filters below the default that is tried.
	fewFilters = 2
	// mostToVary is the most filters with which the search goes on to other objectives and to refinement, unless the
	// options ask for more. Its time grows with up to their cube.
	mostToVary = 9
	// unequalSizes is the ratio of the largest class to the smallest from which classes count as unequal.
	unequalSizes = 1.5
)

// tune searches as Auto does, and goes on from there to other decoders, other numbers of filters and other priors.
func (c *chooser) tune(ctx context.Context) error {
	first := Setting{Priors: c.likelyPriors()}
	var err error
	if first.Filters, err = c.opt.filters(c.rows.Columns()); err != nil {
		return err
	}
	c.decoders = c.openDecoders(false) // neighbours take too long for every objective, unless there is no other decoder
	if c.decoders == nil {
		c.decoders = c.openDecoders(true)
	}
	if err := c.tryObjectives(ctx, first); err != nil {
		return err
	}
	leader := c.best(anyTrial)
	if leader.Failure != "" {
		return nil
	}
	c.decoders = c.openDecoders(true)
	if err := c.try(ctx, leader.Setting); err != nil {
		return err
	}
	if err := c.tryAllColumns(ctx, leader.Setting); err != nil {
		return err
	}
	if err := c.tryFilterCounts(ctx, leader.Setting); err != nil {
		return err
	}
	isVaried := func(t Trial) bool { return !t.Orthogonal && t.Filters <= max(mostToVary, first.Filters) }
	if best := c.best(isVaried); best.Filters != first.Filters || best.Decoder == decode.KNN {
		if err := c.tryNearby(ctx, best.Setting); err != nil {
			return err
		}
	}
	if err := c.tryOtherPriors(ctx, c.best(anyTrial).Setting); err != nil || !c.mayRefine() {
		return err
	}
	best := c.best(isVaried)
	if best.Filters > first.Filters {
		_, err = c.tryRefining(ctx, c.refinementStart(best), nil) // there is no time for other noises
		return err
	}
	return c.tryRefinements(ctx, best)
}

// firstNoiseShare returns the share of the total variance that the search begins with. The sources that tell band-filtered
// trials apart are quiet beside what all channels have in common, and the default noise would hide them.
func (c *chooser) firstNoiseShare() float64 {
	if c.opt.Tune && c.equalMeans {
		return DefaultNoiseShare / 10
	}
	return DefaultNoiseShare
}

// directions returns the dimension of the smallest space in which a fold is searched.
func (c *chooser) directions() int {
	least := c.rows.Columns()
	for _, all := range c.folds {
		for _, f := range all {
			least = min(least, f.data.Columns())
		}
	}
	return least
}

// tryAllColumns tries as many orthogonal filters as there are columns. They only rotate the rows, so there is nothing to learn,
// and nothing that few rows could overfit.
func (c *chooser) tryAllColumns(ctx context.Context, setting Setting) error {
	const mostChannels = 16 // beyond these, trials are too few to tell when all channels are better
	n := c.rows.Columns()
	if n > MaxFilters || n > c.directions() || c.bySequence && n > mostChannels || cmp.Or(c.opt.Filters, n) != n || c.opt.LDA > 0 {
		return nil
	}
	identity := mat.DenseCopyOf(mat.NewDiagDense(n, slices.Repeat([]float64{1}, n)))
	setting = setting.ofFilters()
	setting.Filters, setting.Orthogonal = n, true
	scalings := c.scalings()
	if len(scalings) > 1 {
		scalings = []string{Unscaled, Standardized} // centring changes no decoder
	}
	defer func() { c.decoders = c.openDecoders(true) }()
	for _, setting.Scaling = range scalings {
		for i, noise := range c.noises(setting.Scaling) {
			setting.Noise = noise
			c.decoders = c.openDecoders(i == 0) // the noise does not change a row's neighbours
			if len(c.decoders) == 0 {
				break
			}
			_, err := c.score(ctx, setting, func(_ int, f *fold) (*Model, error) {
				m, objective, err := f.data.newModel(setting.apply(c.opt))
				if err == nil {
					err = f.data.checkDefinite(objective)
				}
				if err != nil {
					return nil, err
				}
				return m, m.describe(f.data, identity)
			})
			if err != nil {
				return err
			}
		}
	}
	return nil
}

// tryFilterCounts tries few filters, and then ever more, until two numbers in a row gain nothing, or a large one does not.
func (c *chooser) tryFilterCounts(ctx context.Context, setting Setting) error {
	if c.opt.Filters > 0 {
		return nil
	}
	first, misses := setting.Filters, 0
	setting.Filters = c.opt.LDA + fewFilters
	if setting.Filters < first {
		if err := c.try(ctx, setting); err != nil {
			return err
		}
	}
	for _, setting.Filters = range moreFilters {
		if setting.Filters <= first || setting.Filters > c.directions() || setting.Filters == c.rows.Columns() {
			continue
		}
		if err := c.try(ctx, setting); err != nil {
			return err
		}
		misses++
		// A large number must also beat all the columns, which it approaches.
		if c.best(func(t Trial) bool { return !t.Orthogonal || setting.Filters >= mostToVary }).Filters == setting.Filters {
			misses = 0
		}
		if misses == 2 || misses == 1 && setting.Filters >= mostToVary {
			break
		}
	}
	return nil
}

// tryNearby tries the next noise to each side, and then the distances that usually suit a decoder best.
func (c *chooser) tryNearby(ctx context.Context, setting Setting) error {
	noises := c.noises(setting.Scaling)
	at := slices.Index(noises, setting.Noise)
	if err := c.tryNoises(ctx, setting, noises[max(0, at-1):min(len(noises), at+2)]); err != nil {
		return err
	}
	if c.opt.Distance != "" || c.opt.Custom != nil || c.bySequence {
		return nil
	}
	setting = c.best(func(t Trial) bool { return t.Filters == setting.Filters && !t.Orthogonal }).Setting
	for _, setting.Distance = range []string{Hellinger, Mahalanobis} {
		if err := c.try(ctx, setting); err != nil {
			return err
		}
	}
	return nil
}

// likelyPriors returns the priors to begin with, or nothing if the options hold others than flat ones.
func (c *chooser) likelyPriors() string {
	counts := c.folds[c.scalings()[0]][0].data.Counts
	switch {
	case c.opt.Priors.Empirical:
		return EmpiricalPriors
	case c.opt.Priors.Given != nil:
		return ""
	case c.opt.FlatPriors || float64(slices.Max(counts)) < unequalSizes*float64(slices.Min(counts)):
		return FlatPriors
	}
	return EmpiricalPriors
}

// tryOtherPriors tries flat priors, if the search began with empirical ones of its own accord.
func (c *chooser) tryOtherPriors(ctx context.Context, setting Setting) error {
	isMoot := setting.Orthogonal && setting.Decoder == decode.KNN // neither the filters nor the decoder use them
	if setting.Priors != EmpiricalPriors || c.opt.Priors.Empirical || isMoot {
		return nil
	}
	setting.Priors = FlatPriors
	return c.try(ctx, setting)
}

// openDecoders returns those that the options and the data leave open. Neighbours give trials no calibrated posteriors, so
// they serve trials only on request.
func (c *chooser) openDecoders(withNeighbours bool) (decoders []Setting) {
	given := c.opt.Decoder
	if given == "" && c.opt.Neighbours > 0 {
		given = decode.KNN
	}
	if given == "" || given == decode.Gaussian {
		decoders = append(decoders, Setting{Decoder: decode.Gaussian})
	}
	if given == "" && !c.equalMeans || given == decode.Pooled {
		decoders = append(decoders, Setting{Decoder: decode.Pooled})
	}
	isOpen := given == decode.KNN || given == "" && !c.bySequence && c.opt.Temperature == 0 && c.opt.Priors.Given == nil
	if !isOpen || !withNeighbours {
		return decoders
	}
	counts := neighbourCounts
	if c.opt.Neighbours > 0 || c.bySequence {
		counts = []int{cmp.Or(c.opt.Neighbours, decode.DefaultNeighbours)}
	}
	for i, k := range counts {
		if i == 0 || 4*k <= c.rows.Rows() {
			decoders = append(decoders, Setting{Decoder: decode.KNN, Neighbours: k})
		}
	}
	return decoders
}
