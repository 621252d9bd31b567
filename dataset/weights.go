package dataset

import (
	"cmp"
	"context"
	"math"
	"slices"

	"github.com/lento/lento/dataset/internal/table"
	"github.com/lento/lento/option"
)

// IsWeighted reports whether the rows have weights.
func (l *Layout) IsWeighted() bool { return l != nil && l.Weighting != "" }

// The values of [Layout.Weighting], which are the names of the options.
const (
	RowWeighting = "row-weights"
	LogWeighting = "log-weights"
)

// weighting returns the value of [Layout.Weighting] for rows that have weights.
func (s *settings) weighting() string {
	switch {
	case s.LogWeights != "":
		return LogWeighting
	case s.RowWeights == "" && s.Like != nil:
		return cmp.Or(s.Like.Weighting, RowWeighting)
	}
	return RowWeighting
}

// findWeighting records in the layout whether the rows have weights, and warns if only the model's had.
func (s *Set) findWeighting() error {
	first := s.parts[0]
	isWeighted := func(p *part) bool { return p.keys[logWeightRole].exists() || p.keys[weightRole].exists() }
	if i := slices.IndexFunc(s.parts, func(p *part) bool { return isWeighted(p) != isWeighted(first) }); i >= 0 {
		return option.Errorf("of %s and %s only one has the model's {"+s.opt.weighting()+"}", first.Name, s.parts[i].Name)
	}
	switch {
	case isWeighted(first):
		s.layout.Weighting, s.layout.Weights = s.opt.weighting(), first.keys[s.opt.weightRole()].Key
	case s.opt.WantWeights && s.opt.Like.IsWeighted():
		s.warn("%s lacks the weights that the model was fitted with, so its rows count equally; see %s", first.Name,
			option.Flag(s.opt.weighting()))
	}
	return nil
}

// weightRole returns the role in which the rows get their weights, if they have any.
func (s *settings) weightRole() role {
	if s.weighting() == LogWeighting {
		return logWeightRole
	}
	return weightRole
}

// modelWeights finds the weights that no option names: the model's, if they are wanted and p has them.
func (s *Set) modelWeights(ctx context.Context, p *part, r role) (k keySource, err error) {
	like := s.opt.Like
	if !s.opt.WantWeights || !like.IsWeighted() || r != s.opt.weightRole() {
		return keySource{}, nil
	}
	if like.Weights.Column > 0 {
		return p.columnLike(like.Weights, like.Width), nil
	}
	if like.Weights.Name != "" {
		k, err = s.memberKey(ctx, p, like.Weights.Name)
	}
	return k, err
}

// markWeights sets the logarithm of each row's weight. It marks the rows that have none, and refuses impossible ones.
func (sc *scanner) markWeights(b *batch) error {
	r := sc.opt.weightRole()
	if b.keys[r] == nil {
		b.logWeights = nil
		return nil
	}
	b.logWeights = table.Resize(b.logWeights, b.Rows)
	for i, key := range b.keys[r] {
		v := keyNumber(key)
		b.logWeights[i] = v
		if r == weightRole {
			b.logWeights[i] = math.Log(v)
		}
		var err error
		switch {
		case sc.states[i]&dropped != 0:
		case key == "" || v != 0 && slices.Contains(sc.part.codes, v): // a weight of 0 is one, even where 0 marks a gap
			sc.states[i] |= lacking
			sc.censusOf(i).unweighted++
		case !(v <= math.MaxFloat64):
			err = sc.refuse(b, i, ": "+r.marked()+" is %s, where a finite number is needed", table.Quote(key))
		case r == weightRole && v < 0:
			err = sc.refuse(b, i, ": {row-weights} is %s, but a weight cannot be negative; for logarithms give {log-weights}", key)
		}
		if err != nil {
			return err
		}
	}
	return nil
}
