package experiment

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"slices"
	"strconv"

	"github.com/lento/lento/backend"
	"github.com/lento/lento/dataset"
	"github.com/lento/lento/decode"
	"github.com/lento/lento/expansion"
	"github.com/lento/lento/internal/base/hostmem"
	"github.com/lento/lento/internal/fitting/backends"
	"github.com/lento/lento/moments"
	"github.com/lento/lento/option"
	"github.com/lento/lento/sfa"
	"github.com/lento/lento/sfa/hierarchy"
	"github.com/lento/lento/task"
)

// MinImages is the least number of training images for the position task.
const MinImages = 100

// PositionOptions configures [Position]. The zero value is one run on drawn pictures, on the CPU.
type PositionOptions struct {
	// Expansions are those to try. The default is [Scored].
	Expansions []expansion.Expansion
	Pictures   task.Pictures
	// Images and TestImages default to 10,000 and 4,000.
	Images, TestImages int
	// Repeats is the number of runs. Their seeds count up from Seed.
	Repeats int
	Seed    uint64
	// Backend does the work. The default is the CPU.
	Backend backend.Backend
	// Progress, if set, is told the share of the work that is done.
	Progress func(done float64)
}

// Measures says how a network does on the position task. A value that overflows is +Inf.
type Measures struct {
	// DeltaTrain and DeltaTest are those of the slowest output, which has unit variance on the training images.
	DeltaTrain, DeltaTest float64
	// RMSE and MedianError are those of the estimated position on the test images, in pixels.
	RMSE, MedianError float64
}

// PositionResult holds the last three rows of Table II for an expansion.
type PositionResult struct {
	Expansion expansion.Expansion
	// Measures holds the median of each measure over the Runs.
	Measures
	Runs []Measures
	// Warnings are those of the first run that had any.
	Warnings []string
}

func (o PositionOptions) withDefaults() PositionOptions {
	o.Images, o.TestImages = cmp.Or(o.Images, task.PositionTrain), cmp.Or(o.TestImages, task.PositionTest)
	o.Repeats = cmp.Or(o.Repeats, 1)
	if len(o.Expansions) == 0 {
		o.Expansions = Scored()
	}
	return o
}

// Work estimates the floating-point operations of the experiment.
func (o PositionOptions) Work() (work float64) {
	o = o.withDefaults()
	for _, e := range o.Expansions {
		work += float64(o.Repeats) * o.cost(e)
	}
	return work
}

func (o PositionOptions) cost(e expansion.Expansion) float64 {
	first, upper := float64(e.Dim(16)), float64(e.Dim(24))
	return float64(o.Images) * (1e6 + 2*(32*first*first+31*upper*upper))
}

// Position trains the network "pairs" with each expansion on images in which a face moves from left to right (see
// [task.Pictures.Position]), and estimates the position of other people's faces: by the posterior mean over 25 bins, each
// a Gaussian on the 5 slowest outputs. All expansions see the same images. A network that explodes is no error.
func Position(ctx context.Context, opt PositionOptions) (results []PositionResult, err error) {
	opt = opt.withDefaults()
	if opt.Images < MinImages || opt.TestImages < 2 || opt.Repeats < 1 {
		return nil, fmt.Errorf("the position task needs at least %d training images, 2 test images and 1 run", MinImages)
	}
	need := 8 * (float64(opt.Images) + float64(opt.TestImages)) * task.PositionSide * task.PositionSide
	if memory := float64(hostmem.Available()); need > memory {
		return nil, option.Errorf("out of memory: the images need %s where %s is available; lower {images} or {test-images}",
			hostmem.Format(need), hostmem.Format(memory))
	}
	b, closeBackend := backends.OrCPU(opt.Backend)
	defer closeBackend(&err)
	opt.Backend = b
	results, done := make([]PositionResult, len(opt.Expansions)), 0.0
	for run := range uint64(opt.Repeats) {
		train, err := opt.images(ctx, opt.Images, false, opt.Seed+run)
		test, testErr := opt.images(ctx, opt.TestImages, true, opt.Seed+run)
		if err := cmp.Or(err, testErr); err != nil {
			return nil, err
		}
		for i, e := range opt.Expansions {
			results[i].Expansion = e
			err := results[i].run(ctx, opt.Backend, train, test, func(share float64) {
				if opt.Progress != nil {
					opt.Progress((done + share*opt.cost(e)) / opt.Work())
				}
			})
			done += opt.cost(e)
			if err != nil {
				return nil, fmt.Errorf("%s: %w", e.Label(), err)
			}
		}
	}
	for i := range results {
		results[i].Measures = medians(results[i].Runs)
	}
	return results, nil
}

func (o PositionOptions) images(ctx context.Context, n int, test bool, seed uint64) (dataset.Source, error) {
	images, x, err := o.Pictures.Position(ctx, n, test, seed)
	if err != nil {
		return nil, err
	}
	labels := make([]string, n)
	for i, v := range x {
		labels[i] = strconv.FormatFloat(v, 'g', -1, 64)
	}
	return dataset.FromLabelled(images, labels), nil
}

// run trains and tests one network, and adds its measures to the runs.
func (r *PositionResult) run(ctx context.Context, b backend.Backend, train, test dataset.Source, progress func(float64)) error {
	shape := hierarchy.Shape{Height: task.PositionSide, Width: task.PositionSide, Channels: 1}
	network, err := hierarchy.Preset("pairs", shape)
	if err != nil {
		return err
	}
	for i := 1; i < len(network); i++ {
		network[i].Expansion = r.Expansion
	}
	record := func(m Measures, warnings ...string) {
		r.Runs = append(r.Runs, m)
		if len(r.Warnings) == 0 {
			r.Warnings = warnings
		}
	}
	inf := math.Inf(1)
	model, err := hierarchy.Fit(ctx, train, hierarchy.Options{
		Shape: shape, Network: network, Labels: &sfa.Labels{Target: decode.TargetValue}, Backend: b,
		// Each layer has half the nodes of the one below.
		Progress: func(layer int, done float64) { progress(1 - math.Exp2(-max(0, float64(layer-2)+done))) },
	})
	if errors.Is(err, moments.ErrOverflow) {
		record(Measures{inf, inf, inf, inf}, "values overflow on the training images already; use smaller exponents")
		return nil
	} else if err != nil {
		return err
	}
	e, err := model.Evaluate(ctx, b, test)
	if err != nil {
		return err
	}
	m := Measures{model.Delta[0], e.Delta[0], e.Metrics.RMSE, e.Metrics.MedianError}
	if math.IsNaN(m.DeltaTest) || math.IsInf(m.DeltaTest, 0) { // the errors would leave out the images that overflow
		m.DeltaTest, m.RMSE, m.MedianError = inf, inf, inf
	}
	if e.Exploded > 0 {
		model.Warnings = append(model.Warnings, fmt.Sprintf("values explode on test images in layer %d", e.Exploded))
	}
	record(m, model.Warnings...)
	return nil
}

func medians(runs []Measures) Measures {
	of := func(measure func(Measures) float64) float64 {
		var values []float64
		for _, m := range runs {
			values = append(values, measure(m))
		}
		slices.Sort(values)
		return values[(len(values)-1)/2]/2 + values[len(values)/2]/2
	}
	return Measures{
		of(func(m Measures) float64 { return m.DeltaTrain }), of(func(m Measures) float64 { return m.DeltaTest }),
		of(func(m Measures) float64 { return m.RMSE }), of(func(m Measures) float64 { return m.MedianError }),
	}
}
