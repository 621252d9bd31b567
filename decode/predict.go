package decode

import (
	"cmp"
	"context"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/lento/lento/backend"
	"github.com/lento/lento/dataset"
	"github.com/lento/lento/internal/fitting/backends"
)

// Estimates holds a decoder's results for a block of features. A missing block has none. The slices are valid only
// while it is being visited.
type Estimates struct {
	dataset.Block
	// Groups holds each row's most probable group.
	Groups []int
	// Values holds the value of that class, or the posterior mean of a quantity. It is nil if the labels are text.
	Values []float64
	// Posteriors holds a row for each row, with the probability of each group. For KNN these are the shares of the votes.
	Posteriors []float64

	evidence []float64 // like Posteriors: the log likelihoods less a constant, or the votes. It adds up over rows
	nearby   []float64 // for KNN, the sum of the targets of each row's neighbours
	logSums  []float64 // for Gaussian, what evidence plus the log prior exceeds the log posterior by
}

// LogLikelihoods is shaped like Posteriors, and holds what Bayes' rule adds to the log priors, less a constant for each row.
// For KNN it holds the votes.
func (e *Estimates) LogLikelihoods() []float64 { return e.evidence }

func (e *Estimates) resize(g *Groups) {
	e.Groups, e.nearby, e.logSums = resized(e.Groups, e.Rows), resized(e.nearby, e.Rows), resized(e.logSums, e.Rows)
	e.Posteriors, e.evidence = resized(e.Posteriors, e.Rows*g.Len()), resized(e.evidence, e.Rows*g.Len())
	if g.Values != nil {
		e.Values = resized(e.Values, e.Rows)
	}
}

func resized[T any](s []T, n int) []T { return slices.Grow(s[:0], n)[:n] }

// evidenceSource gives, for each row of features, the evidence for each group: log likelihoods, or neighbours' votes.
type evidenceSource interface {
	// piece returns the most rows that weigh takes.
	piece() int
	// weigh sets the evidence of e from its features. For KNN it also sets the sums of the neighbours' targets.
	weigh(e *Estimates) error
}

// estimator turns evidence into estimates.
type estimator struct {
	*Decoder
	logPriors []float64
}

func (d *Decoder) estimator() (estimator, error) {
	if err := d.Check(); err != nil {
		return estimator{}, err
	}
	logPriors, err := d.Priors.Log(d.Groups.Counts)
	return estimator{d, logPriors}, err
}

func (j estimator) decide(e *Estimates) {
	q := j.Groups.Len()
	for i := range e.Rows {
		evidence, posterior := e.evidence[i*q:(i+1)*q], e.Posteriors[i*q:(i+1)*q]
		if j.Method == KNN {
			e.Groups[i] = floats.MaxIdx(evidence)
			floats.ScaleTo(posterior, 1/floats.Sum(evidence), evidence)
		} else {
			floats.AddConst(-floats.Max(evidence), evidence) // before the priors are added, or rounding would lose them
			e.Groups[i], e.logSums[i] = softmax(floats.AddTo(posterior, evidence, j.logPriors))
		}
		switch {
		case j.Groups.Quantity && j.Method == KNN:
			e.Values[i] = e.nearby[i] / floats.Sum(evidence)
		case j.Groups.Quantity:
			e.Values[i] = floats.Dot(posterior, j.Groups.Values)
		case e.Values != nil:
			e.Values[i] = j.Groups.Values[e.Groups[i]]
		}
	}
}

// softmax replaces logarithms of weights by probabilities. It returns the first of the largest, and the logarithm of
// the weights' sum.
func softmax(logs []float64) (best int, logSum float64) {
	best = floats.MaxIdx(logs)
	top, sum := logs[best], 0.0
	for i, v := range logs {
		logs[i] = math.Exp(v - top)
		sum += logs[i]
	}
	floats.Scale(1/sum, logs)
	return best, top + math.Log(sum)
}

// Predict passes the estimates for every row of features to visit, in order. They are finite for all finite features.
func (d *Decoder) Predict(ctx context.Context, b backend.Backend, features dataset.Source, visit func(Estimates) error) (err error) {
	b, closeBackend := backends.OrCPU(b)
	defer closeBackend(&err)
	j, err := d.estimator()
	if err != nil {
		return err
	}
	if features, err = leading(features, d.Features()); err != nil {
		return err
	}
	s := backend.NewScope(b)
	defer s.Release()
	var w evidenceSource
	if d.Method == KNN {
		w = newKNNVotes(s, d)
	} else if w, err = newGaussians(s, d); err != nil {
		return err
	}
	var e Estimates
	return features.Scan(ctx, func(block dataset.Block) error {
		if block.Missing {
			return visit(Estimates{Block: block})
		}
		for from := 0; from < block.Rows; from += w.piece() {
			e.Block = block.Slice(from, min(block.Rows, from+w.piece()))
			e.resize(d.Groups)
			if err := cmp.Or(w.weigh(&e), ctx.Err()); err != nil {
				return err
			}
			j.decide(&e)
			if err := visit(e); err != nil {
				return err
			}
		}
		return nil
	})
}

// PredictSequences is Predict with one estimate for each sequence, such as a trial, from the votes of its rows, or from
// their mean log likelihood over the Temperature. A sequence goes on after a gap if its block Resumes. An estimate has the
// time of its first row and no Data. It has a label if its rows share one, and is Missing if all of them are.
func (d *Decoder) PredictSequences(
	ctx context.Context, b backend.Backend, features dataset.Source, visit func(Estimates) error,
) error {
	j, err := d.estimator()
	if err != nil {
		return err
	}
	s := sequences{estimator: j, visit: visit}
	if err := d.Predict(ctx, b, features, s.add); err != nil {
		return err
	}
	return s.end()
}

// sequences adds up the evidence of each sequence.
type sequences struct {
	estimator
	visit func(Estimates) error
	sum   Estimates // has no rows before the first sequence
	rows  int       // the complete ones of the current sequence
}

func (s *sequences) add(e Estimates) error {
	if e.Start && !e.Resumes || s.sum.Rows == 0 {
		if err := s.end(); err != nil {
			return err
		}
		s.sum.Block = blockOfSequence(e.Block)
	}
	if e.Missing {
		return nil
	}
	if s.sum.Missing {
		s.sum.resize(s.Groups)
		clear(s.sum.evidence)
		clear(s.sum.nearby)
		s.rows = 0
	}
	s.rows += e.Rows
	for evidence := range slices.Chunk(e.evidence, s.Groups.Len()) {
		floats.Add(s.sum.evidence, evidence)
	}
	s.sum.nearby[0] += floats.Sum(e.nearby)
	includeInSequence(&s.sum.Block, e.Block)
	return nil
}

func (s *sequences) end() error {
	if s.sum.Rows == 0 {
		return nil
	} else if s.sum.Missing {
		return s.visit(Estimates{Block: s.sum.Block})
	}
	if s.Method != KNN {
		floats.Scale(min(1, 1/(cmp.Or(s.Temperature, 1)*float64(s.rows))), s.sum.evidence)
	}
	s.decide(&s.sum)
	return s.visit(s.sum)
}

func first(texts []string) []string {
	if len(texts) == 0 {
		return nil
	}
	return []string{texts[0]}
}
