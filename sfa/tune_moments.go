package sfa

import (
	"cmp"
	"context"
	"errors"
	"math"
	"slices"

	"gonum.org/v1/gonum/mat"

	"github.com/lento/lento/backend"
	"github.com/lento/lento/expansion"
	"github.com/lento/lento/model"
	"github.com/lento/lento/moments"
	"github.com/lento/lento/sfa/internal/slowness"
)

// family is some candidates whose functions are all among those of one model, so that its moments serve them all.
type family struct {
	largest *Model // has only the steps up to its expansion
	inputs  int    // of that expansion
	members []member
}

type member struct {
	*candidate
	columns []int // of the largest model's expansion
}

func (f *family) dim() int      { return f.largest.Expansion.Dim(f.inputs) }
func (f *family) work() float64 { return math.Pow(float64(f.dim()), 2) }

// inputKind is equal for trials whose expansions take the same input, or its first columns.
type inputKind struct{ components, whitened bool }

func (o Options) inputKind() inputKind {
	return inputKind{o.PCA > 0, o.Expansion.IsPolynomial() || o.PCA > 0 && o.Input != Raw}
}

// families sorts the candidates that are not skipped into families, the largest first.
func (t *tuner) families(ctx context.Context, b backend.Backend, all []*candidate) (families []*family, err error) {
	left := slices.DeleteFunc(slices.Clone(all), func(c *candidate) bool { return c.reason != "" })
	slices.SortStableFunc(left, func(a, b *candidate) int { return cmp.Compare(b.dim, a.dim) })
	for len(left) > 0 {
		kind := left[0].opt.inputKind()
		isOfKind := func(c *candidate) bool { return c.opt.inputKind() == kind }
		alike := slices.DeleteFunc(slices.Clone(left), func(c *candidate) bool { return !isOfKind(c) })
		input, err := t.fitInput(ctx, b, alike)
		if err != nil {
			return nil, err
		}
		families, left = append(families, familiesOf(input, alike)...), slices.DeleteFunc(left, isOfKind)
	}
	return families, nil
}

// fitInput returns a model with the steps before the expansion, and with enough components for all of these candidates.
func (t *tuner) fitInput(ctx context.Context, b backend.Backend, alike []*candidate) (*Model, error) {
	s := backend.NewScope(b)
	defer s.Release()
	m := &Model{Options: alike[0].opt, Data: t.layout}
	for _, c := range alike {
		m.Options.PCA = max(m.Options.PCA, c.opt.PCA)
	}
	if m.Options.PCA > 0 && m.Options.Expansion.IsIdentity() {
		// A linear fit finds its components only with its features. Any other polynomial finds the same ones here.
		m.Options.Expansion, _ = expansion.Parse("qexp") // a valid name
	}
	few, err := m.Options.fewRows(ctx, t.rows)
	if err != nil {
		return nil, err
	}
	span, err := m.spanOf(ctx, s, few)
	if err != nil {
		return nil, err
	}
	return m, m.fitInput(ctx, s, nil, t.rows, span)
}

// familiesOf takes candidates that share an input, in falling order of size.
func familiesOf(input *Model, alike []*candidate) (families []*family) {
	for _, c := range alike {
		own := &family{largest: &Model{Data: input.Data}, inputs: len(input.Mean)}
		own.largest.Map = model.Map{Mean: input.Mean, Scale: input.Scale, Expansion: c.opt.Expansion}
		if input.Projection != nil {
			rows, components := input.Projection.Dims()
			own.inputs = min(components, cmp.Or(c.opt.PCA, components))
			own.largest.Projection = mat.DenseCopyOf(input.Projection.Slice(0, rows, 0, own.inputs))
		}
		for _, f := range append(slices.Clone(families), own) {
			columns := c.opt.Expansion.Within(own.inputs, f.largest.Expansion, f.inputs)
			if columns == nil {
				continue
			}
			f.members = append(f.members, member{c, columns})
			break
		}
		if own.members != nil {
			families = append(families, own)
		}
	}
	return families
}

// score gathers a family's moments in each fold, and sets the score of each member, or the reason why it has none.
func (t *tuner) score(ctx context.Context, b backend.Backend, f *family) error {
	s := backend.NewScope(b)
	defer s.Release()
	features := f.largest.Expander(s)
	var sums []*moments.Temporal
	for _, fold := range t.split.Folds {
		gathered, err := slowness.GatherPairs(ctx, s, fold.Test, t.opt.Lag, fold.Test.Graph, features)
		if err != nil {
			return err
		}
		sums = append(sums, gathered)
		t.done += f.work() / float64(len(t.split.Folds))
		if t.search.Progress != nil {
			t.search.Progress(min(1, t.done/t.work))
		}
	}
	for fold, share := range t.split.Shares() {
		err := t.scoreFold(ctx, s, f, sums, fold, share)
		if errors.Is(err, moments.ErrOverflow) || errors.Is(err, moments.ErrUnderflow) {
			for _, m := range f.members {
				m.reason = err.Error()
			}
			return nil
		} else if err != nil {
			return err
		}
	}
	return nil
}

// scoreFold trains each member on all folds but one, and adds this share of its score there to its own.
func (t *tuner) scoreFold(ctx context.Context, b backend.Backend, f *family, sums []*moments.Temporal, fold int, share float64) error {
	s := backend.NewScope(b)
	defer s.Release()
	others := moments.NewTemporal(s, 1, f.dim())
	for i, other := range sums {
		if i != fold {
			others.Merge(other)
		}
	}
	train, errTrain := slowness.ProblemOfEnds(s, &moments.Ends{Temporal: others})
	test, errTest := slowness.ProblemOfEnds(s, &moments.Ends{Temporal: sums[fold]})
	if err := cmp.Or(errTrain, errTest); err != nil {
		return err
	}
	f.largest.setExpandedRounding(&train.Covariance)
	for _, m := range f.members {
		score, err := m.heldOutScore(ctx, s, train, test)
		if err != nil {
			return err
		}
		m.score += share * score
		if math.IsNaN(score) {
			m.reason = "its features overflow on held-out rows"
		}
	}
	return nil
}

func (m member) heldOutScore(ctx context.Context, b backend.Backend, train, test slowness.Problem) (float64, error) {
	s := backend.NewScope(b)
	defer s.Release()
	slowest, err := train.Select(s, m.columns).Solve(ctx, s, cmp.Or(m.opt.Features, DefaultFeatures))
	if errors.Is(err, moments.ErrConstant) {
		return 0, nil
	} else if err != nil {
		return 0, err
	}
	return test.Select(s, m.columns).ScoreWithin(ctx, s, slowest.Weights)
}
