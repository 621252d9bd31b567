package heuristics

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"github.com/lento/lento/expansion"
)

// The defaults of a design, and the range of a node's width.
const (
	DefaultSize   = 20
	DefaultInputs = 24
	MinInputs     = named
	MaxInputs     = 128
)

// DesignOptions configures [Design]. The zero value takes 20 functions an input from cexp/q3.
type DesignOptions struct {
	// Options gives the simulated data, and the width at which the result is scored. Its Expansions are not used.
	Options
	// Size is the most patterns, and so the most functions for each input.
	Size int
	// Inputs is the width of the nodes that the design is meant for. It applies at any other width too.
	Inputs int
	// From is the polynomial expansion whose functions, up to the third degree, are the candidates.
	From *expansion.Expansion
}

func (o DesignOptions) withDefaults() DesignOptions {
	o.Size, o.Inputs = cmp.Or(o.Size, DefaultSize), cmp.Or(o.Inputs, DefaultInputs)
	if o.From == nil {
		cubic, _ := expansion.Parse("cexp/q3")
		o.From = &cubic
	}
	return o
}

// Validate returns an error if the options are out of range.
func (o DesignOptions) Validate() error {
	if o = o.withDefaults(); o.Size < 1 || o.Inputs < MinInputs || o.Inputs > MaxInputs {
		return fmt.Errorf("a design needs a size of at least 1, and from %d to %d inputs", MinInputs, MaxInputs)
	}
	_, err := o.From.Designed([]expansion.Pattern{{0}})
	return cmp.Or(err, o.Options.Validate())
}

// Design searches the cyclic patterns of an expansion for a few that serve the problems best, and evaluates the result.
//
// P1 to P7 name neighbouring inputs, but a node's inputs come from several children, in no known order. So the search
// counts each problem half with its signals side by side, and half as the mean over all places that they can take among
// the node's inputs. It minimises mean(P^2) + Ov^2, as in the score, with Ov^2 = k / (N - k) for the node's k functions.
// It adds the best pattern while that pays, and then exchanges patterns until no exchange does.
func Design(ctx context.Context, opt DesignOptions) (Result, error) {
	if err := opt.Validate(); err != nil {
		return Result{}, err
	}
	opt = opt.withDefaults()
	opt.Expansions = []expansion.Expansion{{}}
	var patterns []expansion.Pattern
	err := opt.simulate(1, func(o Options, signals *signals) error {
		tables, err := tabulate(ctx, o.Backend, signals, *opt.From)
		if err == nil {
			patterns, err = newSelection(tables, opt.Inputs, o.Samples).search(ctx, opt.Size)
		}
		return err
	})
	if err != nil {
		return Result{}, err
	}
	if opt.Expansions[0], err = opt.From.Designed(patterns); err != nil {
		return Result{}, err
	}
	results, err := Evaluate(ctx, opt.Options)
	if err != nil {
		return Result{}, err
	}
	return results[0], nil
}

// placement is a problem with its signals at certain inputs of a node.
type placement struct {
	*table
	weight float64
	held   subset // the monomials of its signals that the chosen patterns give
}

// candidate is a pattern, with what it gives to each placement that it serves.
type candidate struct {
	pattern   expansion.Pattern
	functions int
	gives     map[*placement]subset
	serves    []*placement // the keys of gives, in a fixed order
	chosen    bool
}

// selection is a set of patterns that is being improved.
type selection struct {
	candidates         []*candidate // the simplest first, which settles ties
	functions, samples int
}

func newSelection(tables []*table, inputs, samples int) *selection {
	s, byName := &selection{samples: samples}, map[[maxDegree]int]*candidate{}
	place := func(t *table, places []int, weight float64) {
		at := &placement{table: t, weight: weight / float64(len(tables))}
		for bit, monomial := range t.monomials {
			placed := make(expansion.Pattern, len(monomial))
			for j, signal := range monomial {
				placed[j] = places[signal]
			}
			pattern, functions := placed.Reduced(inputs)
			name := [maxDegree]int{-1, -1, -1}
			copy(name[:], pattern)
			c := byName[name]
			if c == nil {
				c = &candidate{pattern: pattern, functions: functions, gives: map[*placement]subset{}}
				byName[name], s.candidates = c, append(s.candidates, c)
			}
			if c.gives[at] == 0 {
				c.serves = append(c.serves, at)
			}
			c.gives[at] |= 1 << bit
		}
	}
	for _, t := range tables {
		place(t, []int{0, 1, 2}, 0.5)
		all := arrangements(t.signals, inputs)
		for _, places := range all {
			place(t, places, 0.5/float64(len(all)))
		}
	}
	slices.SortFunc(s.candidates, func(a, b *candidate) int {
		p, q := a.pattern, b.pattern
		return cmp.Or(cmp.Compare(len(p), len(q)), cmp.Compare(p[len(p)-1], q[len(q)-1]), slices.Compare(p, q))
	})
	return s
}

// arrangements lists the ways to give some signals distinct places. The first is at 0, since a rule is cyclic.
func arrangements(signals, inputs int) (all [][]int) {
	if signals == 1 {
		return [][]int{{0}}
	}
	for _, places := range arrangements(signals-1, inputs) {
		for place := range inputs {
			if !slices.Contains(places, place) {
				all = append(all, append(slices.Clone(places), place))
			}
		}
	}
	return all
}

// toggle takes c in, or leaves it out again.
func (s *selection) toggle(c *candidate) {
	for _, at := range c.serves {
		at.held ^= c.gives[at]
	}
	if c.chosen = !c.chosen; c.chosen {
		s.functions += c.functions
	} else {
		s.functions -= c.functions
	}
}

// gain returns by how much c, which is not chosen, would lower the objective.
func (s *selection) gain(c *candidate) float64 {
	overfitting := func(k int) float64 { return float64(k) / max(0.5, float64(s.samples-k)) }
	gain := overfitting(s.functions) - overfitting(s.functions+c.functions)
	for _, at := range c.serves {
		gain += at.weight * (at.squaredError(at.held) - at.squaredError(at.held|c.gives[at]))
	}
	return gain
}

// best returns the candidate that gains most. That is the incumbent, which may be nil for none, unless another beats it.
func (s *selection) best(incumbent *candidate) *candidate {
	const margin = 1e-9 // above rounding, so that backends agree
	best, most := (*candidate)(nil), 0.0
	if incumbent != nil && s.gain(incumbent) > 0 {
		best, most = incumbent, s.gain(incumbent)
	}
	for _, c := range s.candidates {
		if c.chosen {
			continue
		}
		if gain := s.gain(c); gain > most+margin || best == nil && s.functions == 0 {
			best, most = c, gain
		}
	}
	return best
}

// search fills each of size slots in turn with the best pattern beside the others, until none changes.
func (s *selection) search(ctx context.Context, size int) (patterns []expansion.Pattern, err error) {
	slots := make([]*candidate, min(size, len(s.candidates)))
	for changed := true; changed; {
		changed = false
		for i, old := range slots {
			if err := ctx.Err(); err != nil {
				return nil, err
			}
			if old != nil {
				s.toggle(old)
			} else if i > 0 && slots[i-1] == nil {
				continue // nothing paid a moment ago
			}
			if slots[i] = s.best(old); slots[i] != nil {
				s.toggle(slots[i])
			}
			changed = changed || slots[i] != old
		}
	}
	for _, c := range slots {
		if c != nil {
			patterns = append(patterns, c.pattern)
		}
	}
	return patterns, nil
}
