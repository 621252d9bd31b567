package sqfa

import (
	"cmp"
	"context"
	"errors"

	"gonum.org/v1/gonum/floats"

	"github.com/lento/lento/backend"
	"github.com/lento/lento/dataset"
	"github.com/lento/lento/internal/fitting/spread"
	"github.com/lento/lento/model"
	"github.com/lento/lento/moments"
	"github.com/lento/lento/option"
)

// Gather reads the labelled rows of src into statistics on b, or on the CPU if that is nil. Of the options it takes the
// preprocessing and the shrinkage. It reads once, or twice for contrast normalisation after centring.
func Gather(ctx context.Context, b backend.Backend, src dataset.Source, opt Options) (*Statistics, error) {
	if err := opt.Validate(); err != nil {
		return nil, err
	}
	d, err := onBackend(b, func(b backend.Backend) (*Statistics, error) { return gatherRows(ctx, b, src, opt) })
	if err == nil {
		d.layout = dataset.LayoutOf(src)
	}
	return d, err
}

func gatherRows(ctx context.Context, b backend.Backend, src dataset.Source, opt Options) (*Statistics, error) {
	temp := backend.NewScope(b)
	defer temp.Release()
	steps := &model.Map{Contrast: opt.Contrast}
	if opt.Rounds() > 1 {
		round, err := spread.Plain(ctx, temp, opt.Extra, src)
		if err == nil {
			steps, err = scaling(round, opt)
		}
		if err != nil {
			return nil, err
		}
	}
	round, err := gatherClasses(ctx, temp, opt.Extra, src, steps)
	if err != nil {
		return nil, err
	}
	return fromRound(temp, round, steps, opt)
}

// Rounds returns how many readings gather moments: 2 for contrast normalisation after centring, and otherwise 1.
func (o Options) Rounds() int {
	if o.Contrast > 0 && o.centred() {
		return 2
	}
	return 1
}

// scaling returns the preprocessing, given the moments of all rows.
func scaling(round moments.Round, opt Options) (*model.Map, error) {
	columns, err := round.Batches[0].Columns()
	steps := &model.Map{Mean: columns.Mean, Contrast: opt.Contrast}
	if opt.Standardize {
		steps.Scale = columns.Standardizer()
	}
	return steps, err
}

func gatherClasses(ctx context.Context, s *backend.Scope, extra []backend.Backend, src dataset.Source, steps *model.Map) (
	moments.Round, error,
) {
	return spread.Gather(ctx, s, extra, src, 0, func(ctx context.Context, _ int, s *backend.Scope, src dataset.Source) (
		moments.Round, error,
	) {
		classes, err := moments.GatherClasses(ctx, s, steps.Prepared(s, src))
		return moments.RoundOfClasses(classes), err
	})
}

// fromRound uses up the classes' moments, which lie in s and are of rows that have been through the steps.
func fromRound(s *backend.Scope, round moments.Round, steps *model.Map, opt Options) (*Statistics, error) {
	rest := opt
	if steps.Mean != nil {
		rest.Center, rest.Standardize = false, false
	}
	d, err := fromClasses(s, round.Classes(), rest, s.Free)
	if err == nil && steps.Mean != nil {
		d.made, d.shift, d.scale = opt, steps.Mean, steps.Scale
	}
	return d, err
}

// fromClasses passes each class's scatter to served as soon as it may be freed.
func fromClasses(b backend.Backend, classes []moments.Class, opt Options, served func(backend.Matrix)) (*Statistics, error) {
	var labels []string
	var counts []int
	for _, class := range classes {
		labels, counts = append(labels, class.Label), append(counts, class.Count)
	}
	if err := checkClasses(labels, counts); err != nil {
		return nil, err
	}
	columns, err := moments.ColumnsOf(classes)
	if err != nil {
		return nil, err
	}
	return newStatistics(b, labels, counts, columns, opt, func(i int, mean, covariance, shift backend.Matrix) {
		classes[i].MeanFrom(mean, shift)
		b.Combine(covariance, 1/float64(counts[i]), classes[i].Scatter, 0, backend.Matrix{})
		served(classes[i].Scatter)
	})
}

func checkClasses(labels []string, counts []int) error {
	switch len(labels) {
	case 0:
		return errors.New("there are no classes")
	case 1:
		return option.Errorf("all rows are of the class %q, and SQFA needs at least two; check {labels}", labels[0])
	}
	rows := 0
	for _, count := range counts {
		rows += count
	}
	const few = 10 // classes, of which one may be small by mistake
	if len(labels) > few && 2*len(labels) > rows {
		return option.Errorf("%d rows have %d different labels, too many for classes; they look like a quantity, so check {labels}, "+
			"or cut the quantity into bins, as 'lento compare' does", rows, len(labels))
	}
	for i, count := range counts {
		if count < 2 {
			return option.Errorf("the class %q, one of %d, has only one row, and each needs at least two; check {labels}, "+
				"or leave it out with {where}", labels[i], len(labels))
		}
	}
	return nil
}

// newStatistics scales, shrinks and pools the classes. fill sets the mean of class i less shift, and the upper triangle
// of its covariance, divided by its number of rows.
func newStatistics(b backend.Backend, labels []string, counts []int, columns moments.Columns, opt Options,
	fill func(i int, mean, covariance, shift backend.Matrix),
) (*Statistics, error) {
	if floats.Max(columns.Standardizer()) == 0 {
		return nil, moments.ErrConstant
	}
	s, temp := backend.NewScope(b), backend.NewScope(b)
	defer temp.Release()
	q, n := len(labels), len(columns.Mean)
	d := &Statistics{Labels: labels, Counts: counts, Second: s.New(q*n, n), Pooled: s.New(n, n), s: s, made: opt}
	d.variance = columns.Variance
	shift, factors, means := temp.New(1, n), temp.New(1, n), temp.New(q, n)
	if opt.centred() {
		d.shift = columns.Mean
		s.Upload(shift, d.shift)
	}
	if opt.Standardize {
		d.scale = columns.Standardizer()
		s.Upload(factors, d.scale)
		floats.Mul(d.variance, d.scale)
		floats.Mul(d.variance, d.scale)
	}
	var err error
	for i := 0; i < q && err == nil; i++ {
		mean, c := means.RowRange(i, i+1), d.Class(i)
		fill(i, mean, c, shift)
		if opt.Standardize {
			s.Multiply(c, c, factors.Repeat(n, n))
			s.Multiply(c, c, factors.T().Repeat(n, n))
			s.Multiply(mean, mean, factors)
		}
		if opt.OAS || opt.Shrinkage > 0 {
			err = shrink(s, c, counts[i], opt)
		}
		s.Gram(mean, backend.Sum{To: c, Weight: 1})
		s.Mirror(c)
		s.Combine(d.Pooled, 1, d.Pooled, 1/float64(q), c)
	}
	if err == nil {
		d.Means, err = backend.Fetch(s, means)
	}
	if err != nil {
		d.Release()
		return nil, err
	}
	return d, nil
}

// shrink moves the covariance c of count rows, given by its upper triangle, towards the multiple of the identity with the
// same trace. The oracle approximating share (OAS) is equation 23 of Chen, Wiesel, Eldar and Hero (2010).
func shrink(b backend.Backend, c backend.Matrix, count int, opt Options) error {
	s := backend.NewScope(b)
	defer s.Release()
	diagonal, err := backend.Values(s, c.Diagonal())
	n, trace, share := float64(cmp.Or(opt.inputs, c.Rows)), floats.Sum(diagonal), opt.Shrinkage
	if err != nil || trace <= 0 {
		return err
	}
	if opt.OAS {
		relative, squares := s.New(c.Rows, c.Rows), s.New(c.Rows, 1)
		s.Combine(relative, 1/trace, c, 0, backend.Matrix{}) // so that no square overflows
		s.Mirror(relative)
		s.RowDots(squares, relative, relative)
		rows, err := backend.Values(s, squares)
		if err != nil {
			return err
		}
		square := floats.Sum(rows)
		share = 1
		if square > 1/n {
			share = min(1, ((1-2/n)*square+1)/((float64(count)+1-2/n)*(square-1/n)))
		}
	}
	s.Combine(c, 1-share, c, 0, backend.Matrix{})
	backend.AddDiagonal(s, c, share*trace/n)
	return nil
}
