// Package decode estimates labels from features: a class, or a quantity such as a position.
//
// [Survey] sorts labels into [Groups]: classes, or bins of a quantity. [Fit] and [FromMoments] make a [Decoder], which
// gives each group a Gaussian and may keep the training features for nearest neighbours. [Decoder.Predict] streams
// estimates and [Decoder.Evaluate] measures them. Features come as a [dataset.Source]: see [Features].
package decode

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"slices"
	"strconv"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/lento/lento/backend"
	"github.com/lento/lento/dataset"
	"github.com/lento/lento/internal/base/hostmem"
	"github.com/lento/lento/internal/fitting/backends"
	"github.com/lento/lento/moments"
	"github.com/lento/lento/option"
)

// Decoder estimates labels from features. It is safe for concurrent use.
type Decoder struct {
	Rule
	Groups *Groups `json:"groups"`
	// Noise is the variance that is added to the diagonal of each covariance.
	Noise float64 `json:"noise"`
	// Means has a row for each group. Covariances holds their unbiased covariances, without noise, one below another.
	Means       *mat.Dense `json:"-"`
	Covariances *mat.Dense `json:"-"`
	// Examples, if set, holds the features of the training rows. Targets holds the class of each, counted from 0, or its
	// value of the quantity.
	Examples *mat.Dense `json:"-"`
	Targets  []float64  `json:"-"`
}

// ErrNoExamples is the error for nearest neighbours where the training features were not kept.
var ErrNoExamples = errors.New("nearest neighbours need the training rows' features, which the decoder has not kept")

// Features returns the number of leading features that the decoder uses.
func (d *Decoder) Features() int { return d.Means.RawMatrix().Cols }

// With returns a decoder that estimates by another rule.
func (d *Decoder) With(rule Rule) (*Decoder, error) {
	other := *d
	other.Rule = rule
	if err := other.Check(); err != nil {
		return nil, err
	}
	return &other, nil
}

// WithClassValues returns a decoder whose classes have other values: see [Grouping].
func (d *Decoder) WithClassValues(values []float64) (*Decoder, error) {
	if slices.Equal(values, d.Groups.ClassValues) {
		return d, nil
	} else if d.Groups.Quantity {
		return nil, option.Errorf("the decoder estimates a quantity, whose values the fit has settled; drop {class-values}")
	}
	groups, err := Classes(d.Groups.Labels, d.Groups.Counts, values)
	if err != nil {
		return nil, err
	}
	other := *d
	other.Groups = groups
	return &other, nil
}

func (d *Decoder) neighbours() int { return cmp.Or(d.Neighbours, DefaultNeighbours) }

// Check returns an error unless the decoder's parts fit together.
func (d *Decoder) Check() error {
	if err := cmp.Or(Options{Rule: d.Rule, Noise: d.Noise}.Validate(), d.Groups.check()); err != nil {
		return err
	}
	if err := checkMoments(d.Groups, d.Means, d.Covariances); err != nil {
		return err
	}
	if _, err := d.Priors.Log(d.Groups.Counts); err != nil {
		return err
	}
	if d.Examples == nil && d.Method == KNN {
		return ErrNoExamples
	} else if d.Examples == nil {
		return nil
	}
	noClass := func(t float64) bool { return t != math.Trunc(t) || t < 0 || t >= float64(d.Groups.Len()) }
	switch rows, cols := d.Examples.Dims(); {
	case cols != d.Features() || len(d.Targets) != rows || !d.Groups.Quantity && slices.ContainsFunc(d.Targets, noClass):
		return errors.New("the decoder's training rows do not fit its classes")
	case d.Method == KNN && d.neighbours() > rows:
		return option.Errorf("%d training rows are too few for %d neighbours; lower {neighbours}", rows, d.neighbours())
	}
	return nil
}

func checkMoments(g *Groups, means, second *mat.Dense) error {
	if means == nil || second == nil {
		return errors.New("the decoder lacks its classes' moments")
	}
	q, k := means.Dims()
	if rows, cols := second.Dims(); q != g.Len() || rows != q*k || cols != k {
		return errors.New("the decoder's moments do not fit its classes")
	}
	return nil
}

// FromMoments returns the Gaussian decoder of classes with these means, a row for each, and second moments about 0,
// one below another. Where the count of a class is known, its covariance is made unbiased.
func FromMoments(groups *Groups, means, second *mat.Dense, opt Options) (*Decoder, error) {
	if err := cmp.Or(opt.Validate(), groups.check()); err != nil {
		return nil, err
	}
	if err := checkMoments(groups, means, second); err != nil {
		return nil, err
	}
	width := means.RawMatrix().Cols
	d := newDecoder(groups, width, opt)
	d.Means.Copy(means)
	k := d.Features()
	for group, count := range groups.Counts {
		mean, unbias := d.Means.RawRowView(group), 1.0
		if count > 1 {
			unbias = float64(count) / float64(count-1)
		}
		for i := range k {
			for j := range k {
				d.Covariances.Set(group*k+i, j, unbias*(second.At(group*width+i, j)-mean[i]*mean[j]))
			}
		}
	}
	d.poolSingles()
	return d.With(opt.Rule)
}

func newDecoder(groups *Groups, width int, opt Options) *Decoder {
	q, k := groups.Len(), min(cmp.Or(opt.Features, width), width)
	return &Decoder{Groups: groups, Noise: opt.Noise, Means: mat.NewDense(q, k, nil), Covariances: mat.NewDense(q*k, k, nil)}
}

func (d *Decoder) covariance(group int) []float64 {
	k := d.Features()
	values := make([]float64, 0, k*k)
	for i := range k {
		values = append(values, d.Covariances.RawRowView(group*k+i)...)
	}
	return values
}

// pooledCovariance returns the mean of the groups' covariances, by their degrees of freedom where those are known.
func (d *Decoder) pooledCovariance() []float64 {
	k, sum := d.Features(), 0.0
	pooled := make([]float64, k*k)
	for group, count := range d.Groups.Counts {
		freedom := float64(count - 1)
		if count == 0 {
			freedom = 1
		}
		if freedom > 0 {
			floats.AddScaled(pooled, freedom, d.covariance(group))
			sum += freedom
		}
	}
	floats.Scale(1/max(1, sum), pooled)
	return pooled
}

// poolSingles gives a group of one row, which has no covariance, the pooled covariance of the others.
func (d *Decoder) poolSingles() {
	pooled := d.pooledCovariance()
	for group, count := range d.Groups.Counts {
		if count == 1 {
			copy(d.Covariances.RawMatrix().Data[group*len(pooled):], pooled)
		}
	}
}

// Fit reads labelled features once and returns their decoder. Every label needs a group, and every group a row.
func Fit(ctx context.Context, b backend.Backend, features dataset.Source, groups *Groups, opt Options) (_ *Decoder, err error) {
	b, closeBackend := backends.OrCPU(b)
	defer closeBackend(&err)
	if err := cmp.Or(opt.Validate(), groups.check()); err != nil {
		return nil, err
	}
	src, err := leading(features, min(cmp.Or(opt.Features, features.Columns()), features.Columns()))
	if err != nil {
		return nil, err
	}
	q, k := groups.Len(), src.Columns()
	kept := &exampleRecorder{Source: src, groups: groups}
	if opt.Method == KNN {
		src = kept
	}
	names := make([]string, q)
	for group := range names {
		names[group] = strconv.Itoa(group)
	}
	s := backend.NewScope(b)
	defer s.Release()
	classes, err := moments.GatherClasses(ctx, s, groups.rename(src, names))
	if err != nil {
		return nil, err
	}
	d := newDecoder(groups.withCounts(make([]int, q)), k, opt)
	all, origin := s.New(q*(k+1), k).Stacked(q), s.New(1, k)
	for group, name := range names {
		if group >= len(classes) || classes[group].Label != name {
			return nil, fmt.Errorf("no row with the label %s has features, so it cannot be decoded", groups.Labels[group])
		}
		class, to := classes[group], all.Member(group)
		d.Groups.Counts[group] = class.Count
		s.Combine(to.RowRange(0, k), 1/float64(max(1, class.Count-1)), class.Scatter, 0, backend.Matrix{})
		class.MeanFrom(to.RowRange(k, k+1), origin)
	}
	s.Mirror(all.RowRange(0, k))
	means, covariances := d.Means.RawMatrix().Data, d.Covariances.RawMatrix().Data
	if err := cmp.Or(s.Download(means, all.RowRange(k, k+1)), s.Download(covariances, all.RowRange(0, k))); err != nil {
		return nil, err
	}
	d.poolSingles()
	if !allFinite(means) || !allFinite(covariances) {
		return nil, moments.ErrOverflow
	}
	if opt.Method == KNN {
		d.Examples, d.Targets = mat.NewDense(len(kept.targets), k, kept.rows), kept.targets
	}
	return d.With(opt.Rule)
}

// exampleRecorder is a source that keeps the rows that pass through it.
type exampleRecorder struct {
	dataset.Source
	groups        *Groups
	rows, targets []float64
}

func (k *exampleRecorder) Scan(ctx context.Context, visit func(dataset.Block) error) error {
	const copies = 4 // growing takes some, and so do saving and searching
	memory := float64(hostmem.Available())
	return k.Source.Scan(ctx, func(b dataset.Block) error {
		if need := 8 * copies * float64(len(k.rows)+len(b.Data)+len(k.targets)); need > memory {
			return fmt.Errorf("out of memory: nearest neighbours keep every training row, and %s holds only about %d; "+
				"use fewer rows or the Gaussian decoder", hostmem.Format(memory), len(k.targets))
		}
		k.rows = append(k.rows, b.Data...)
		for _, label := range b.Labels {
			target := float64(k.groups.Index(label))
			if k.groups.Quantity {
				target, _ = k.groups.Value(label) // visit refuses a label that has none
			}
			k.targets = append(k.targets, target)
		}
		return visit(b)
	})
}
