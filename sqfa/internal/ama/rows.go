package ama

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/lento/lento/backend"
	"github.com/lento/lento/decode"
	"github.com/lento/lento/internal/base/hostmem"
	"github.com/lento/lento/moments"
	"github.com/lento/lento/option"
	"github.com/lento/lento/source"
	"github.com/lento/lento/sqfa/internal/filters"
)

// Rows is training data on a backend.
type Rows struct {
	// X holds the rows class by class, less a row near their mean: the loss is the same for rows that are all shifted.
	X      backend.Matrix
	Groups *decode.Groups
}

var errCounts = errors.New("the classes do not have the rows that were counted: the data changed between two readings")

// Load reads src once into the scope. groups must have the exact counts of its classes.
func Load(ctx context.Context, s *backend.Scope, src source.Source, groups *decode.Groups) (Rows, error) {
	const mostWaiting = 1 << 21 // entries on the host, over all classes
	q, n := groups.Len(), src.Columns()
	bounds := bounds(groups.Counts)
	for class, count := range groups.Counts {
		if count < 2 {
			return Rows{}, fmt.Errorf("class %s needs two rows for a covariance, and has %d", groups.Labels[class], count)
		}
	}
	if need, left := 8*float64(bounds[q])*float64(n), float64(s.Info().Memory-s.Usage().Live); need > 0.8*left {
		return Rows{}, option.Errorf("%w: AMA-Gauss keeps all %d rows, which need %s where %s is available; "+
			"use fewer with {rows}", backend.ErrMemory, bounds[q], hostmem.Format(need), hostmem.Format(left))
	}
	x, waiting, filled := s.New(bounds[q], n), make([][]float64, q), make([]int, q)
	var origin backend.Matrix
	flush := func(class int) {
		rows := x.RowRange(bounds[class]+filled[class]-len(waiting[class])/n, bounds[class]+filled[class])
		s.Upload(rows, waiting[class])
		s.Combine(rows, 1, rows, -1, origin.Repeat(rows.Rows, n))
		waiting[class] = waiting[class][:0]
	}
	var classes []int
	enough := min(s.Info().Block, mostWaiting/q)
	err := src.Scan(ctx, func(b source.Block) (err error) {
		if classes, err = groups.Indices(classes[:0], b); err != nil {
			return err
		}
		if origin.Count == 0 && !b.Missing {
			origin = s.PutRow(meanRow(b)...)
		}
		for i, class := range classes {
			filled[class]++
			if filled[class] > groups.Counts[class] {
				return errCounts
			}
			waiting[class] = append(waiting[class], b.Data[i*n:(i+1)*n]...)
			if len(waiting[class]) >= enough || filled[class] == groups.Counts[class] {
				flush(class)
			}
		}
		return nil
	})
	for class, count := range groups.Counts {
		if err == nil && filled[class] != count {
			err = errCounts
		}
	}
	if err != nil {
		return Rows{}, err
	}
	return Rows{x, groups}, s.Sync()
}

// Whitening returns coordinates for a descent from afar, in which a sample of the rows, with the noise, has about the
// covariance I. That covariance is also about the loss's curvature.
func (r Rows) Whitening(s *backend.Scope, noise float64) (filters.Whitening, error) {
	temp := backend.NewScope(s)
	defer temp.Release()
	return whitening(s, r.covariance(temp), noise)
}

// covariance returns that of evenly spaced rows, with both triangles set. It only guides descents, so a sample will do.
func (r Rows) covariance(s *backend.Scope) backend.Matrix {
	const rowsPerColumn, leastRows = 8, 4000
	x := r.X
	n, skip := x.Cols, max(1, x.Rows/max(leastRows, rowsPerColumn*x.Cols))
	x.Rows, x.RowStride = x.Rows/skip, skip*x.RowStride
	sample, rows := moments.New(s, n), min(x.Rows, moments.BlockRows(s, n))
	block := s.New(rows+1, n)
	defer s.Free(block)
	for from := 0; from < x.Rows; from += rows {
		part := x.RowRange(from, min(x.Rows, from+rows))
		backend.Copy(s, block.RowRange(0, part.Rows), part)
		sample.Add(block.RowRange(0, part.Rows+1))
	}
	s.Combine(sample.Scatter, 1/float64(x.Rows-1), sample.Scatter, 0, backend.Matrix{})
	s.Mirror(sample.Scatter)
	return sample.Scatter
}

// restore gives their own variances to the columns of which a sample's covariance missed much, as it may of a sparse one.
func restore(s *backend.Scope, covariance backend.Matrix, variances []float64) error {
	sampled, err := backend.Values(s, covariance.Diagonal())
	for j, v := range variances {
		if sampled[j] < v/2 {
			sampled[j] = v
		}
	}
	s.Upload(covariance.Diagonal(), sampled)
	return err
}

func whitening(s *backend.Scope, covariance backend.Matrix, noise float64) (filters.Whitening, error) {
	variances, err := backend.Values(s, covariance.Diagonal())
	if err != nil {
		return filters.Whitening{}, err
	}
	// The ridge keeps the first steps out of the quietest directions, where they would mostly fit the training rows' noise.
	slices.Sort(variances)
	return filters.Whiten(s, covariance, noise+max(variances[len(variances)/2], 1e-10*slices.Max(variances)))
}

func meanRow(b source.Block) []float64 {
	mean := make([]float64, len(b.Data)/b.Rows)
	for i, v := range b.Data {
		mean[i%len(mean)] += v / float64(b.Rows)
	}
	return mean
}

// bounds returns the first row of each class, and then the number of rows.
func bounds(counts []int) []int {
	first := make([]int, len(counts)+1)
	for class, count := range counts {
		first[class+1] = first[class] + count
	}
	return first
}
