package monitor

import (
	"context"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/lento/lento/dataset"
)

const (
	// MaxSmooth is the largest value of [Options.Smooth].
	MaxSmooth = 10000
	// SmoothedMargin is the factor by which the limits of a smoothed monitor exceed the textbook's until it is calibrated.
	// Averaging removes noise, but not the slow wander of a plant, of which the training rows show only a part.
	SmoothedMargin = 3
	// smoothedVersion is the first format version of a smoothed monitor.
	smoothedVersion = 3
)

func (o Options) isSmoothed() bool { return o.Smooth > 1 }

// history returns how many rows of its sequence must come before a row for it to have features.
func (o Options) history() int { return o.Delays + max(o.Smooth, 1) - 1 }

// means returns src with each row replaced by the mean of the last Smooth rows, itself included. The first rows of each
// sequence have too few before them, and are missing.
func (o Options) means(src dataset.Source) dataset.Source {
	if !o.isSmoothed() {
		return src
	}
	return movingMeans{src, o.Smooth}
}

type movingMeans struct {
	dataset.Source
	length int
}

// Scan sums each window anew. A running sum would keep the rounding error of an outlier after that has left the window.
func (m movingMeans) Scan(ctx context.Context, visit func(dataset.Block) error) error {
	var (
		width  = m.Columns()
		window [][]float64 // the last rows over the length, as a ring
		seen   int         // rows of the current sequence so far
		means  []float64
	)
	return m.Source.Scan(ctx, func(b dataset.Block) error {
		if b.Start || b.Missing {
			seen = 0
		}
		if b.Missing {
			return visit(b)
		}
		isFirst, waiting := seen < m.length, min(max(m.length-1-seen, 0), b.Rows)
		means = slices.Grow(means[:0], len(b.Data))[:len(b.Data)]
		clear(means)
		for i := 0; i < b.Rows && ctx.Err() == nil; i++ {
			if len(window) < m.length && seen == len(window) {
				window = append(window, make([]float64, width))
			}
			floats.ScaleTo(window[seen%m.length], 1/float64(m.length), b.Data[i*width:][:width])
			seen++
			for k := 0; k < m.length && i >= waiting; k++ {
				floats.Add(means[i*width:][:width], window[k])
			}
		}
		if err := ctx.Err(); err != nil {
			return err
		}
		b.Data = means
		if waiting > 0 {
			early := b.Slice(0, waiting)
			early.Data, early.Labels, early.LogWeights, early.Missing = nil, nil, nil, true
			if err := visit(early); err != nil || waiting == b.Rows {
				return err
			}
		}
		b = b.Slice(waiting, b.Rows)
		b.Start, b.Resumes = isFirst, isFirst
		return visit(b)
	})
}

// timer is the on-delay and off-delay of an alarm: that changes only after so many rows in a row have called for it.
type timer struct {
	isOn     bool
	opposing int // the last rows in a row that disagree with isOn
}

// update takes whether a row is above the limit, and returns whether it is an alarm.
func (t *timer) update(isAbove bool, delay int) bool {
	t.opposing++
	if isAbove == t.isOn || t.opposing >= delay {
		t.isOn, t.opposing = isAbove, 0
	}
	return t.isOn
}
