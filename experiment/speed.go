package experiment

import (
	"cmp"
	"context"
	"math"
	"strconv"

	"github.com/lento/lento/dataset"
	"github.com/lento/lento/sqfa/baseline"
	"github.com/lento/lento/task"
)

// The settings of the speed task.
const (
	SpeedFilters = 4
	SpeedNoise   = 0.001
	// PrintedSpeedup is how many times faster than AMA-Gauss the paper found SQFA.
	PrintedSpeedup = 30
)

// SpeedOptions configures the SQFA paper's experiment. The zero value is the default.
type SpeedOptions struct {
	// Options serves every method, and its Seed the videos too. The defaults are SpeedFilters and SpeedNoise.
	baseline.Options
	// PerClass and TestPerClass count the videos of each speed. The defaults are those of package task.
	PerClass, TestPerClass int
	// Photos, if set, takes the place of the generated textures.
	Photos *task.Photos
}

// Speed compares the methods of the paper's Tables 1 and 2, in their order, on the videos of [task.SpeedTask].
func Speed(ctx context.Context, opt SpeedOptions) (*Comparison, error) {
	var sets []dataset.Source
	for i, perClass := range []int{cmp.Or(opt.PerClass, task.DefaultPerClass), cmp.Or(opt.TestPerClass, task.DefaultTestPerClass)} {
		src, err := stimuli(ctx, task.SpeedTask(), task.Stimuli{PerClass: perClass, Seed: opt.Seed, Test: i == 1, Photos: opt.Photos})
		if err != nil {
			return nil, err
		}
		sets = append(sets, src)
	}
	opt.Filters, opt.Noise = cmp.Or(opt.Filters, SpeedFilters), cmp.Or(opt.Noise, new(SpeedNoise))
	return Compare(ctx, sets[0], CompareOptions{
		Options: opt.Options, Test: sets[1],
		Methods: []baseline.Method{baseline.PCA, baseline.FA, baseline.KPCA, baseline.AMA, baseline.SQFA},
	})
}

func stimuli(ctx context.Context, v task.Vision, opt task.Stimuli) (dataset.Source, error) {
	x, values, err := v.Generate(ctx, opt)
	if err != nil {
		return nil, err
	}
	labels := make([]string, len(values))
	for row, value := range values {
		labels[row] = strconv.FormatFloat(value, 'g', -1, 64)
	}
	return dataset.FromLabelled(x, labels), nil
}

// SpeedRow is a method's results in the SQFA paper. A value that the paper leaves out is NaN.
type SpeedRow struct {
	// NLL, MSE and MAE are Table 1: the Gaussian decoder.
	NLL, MSE, MAE float64
	// KNNAccuracy, from 0 to 1, KNNMSE and KNNMAE are Table 2: five nearest neighbours.
	KNNAccuracy, KNNMSE, KNNMAE float64
}

// SpeedTables returns what the paper prints for a method.
func SpeedTables(method baseline.Method) SpeedRow {
	no := math.NaN()
	row, ok := map[baseline.Method]SpeedRow{
		baseline.PCA:  {2.21, 1.60, 0.72, 0.220, 1.45, 0.68},
		baseline.FA:   {2.22, 1.59, 0.73, 0.197, 1.71, 0.77},
		baseline.KPCA: {no, no, no, 0.220, 1.45, 0.68},
		baseline.AMA:  {2.00, 1.46, 0.61, 0.334, 0.96, 0.45},
		baseline.SQFA: {2.12, 1.30, 0.64, 0.300, 0.99, 0.51},
	}[method]
	if !ok {
		return SpeedRow{no, no, no, no, no, no}
	}
	return row
}
