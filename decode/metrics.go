package decode

import (
	"context"
	"fmt"
	"math"
	"strings"

	"github.com/lento/lento/backend"
	"github.com/lento/lento/dataset"
	"github.com/lento/lento/moments"
)

// Metrics says how well a decoder estimates labels. A number that is undefined is NaN.
type Metrics struct {
	// Rows counts the rows that have features. Unseen counts those among them whose label has no group.
	Rows, Unseen int
	// Accuracy is the share of the rows whose class is estimated rightly. It is undefined for a quantity.
	Accuracy float64
	// NLL is the mean negative log posterior of the true group, over the rows that have one. It is undefined for KNN.
	NLL float64
	// These measure the errors of [Estimates.Values], over the rows whose label has a value.
	MSE, MAE, RMSE, MedianError float64
	// Confusion counts the rows by their true group, and then by the most probable one. It is nil beyond 4,096 groups.
	Confusion [][]int
	// Sequences holds the metrics of [Decoder.PredictSequences], if the rows form several sequences, not all of one row,
	// and each has a single label.
	Sequences *Metrics
	Warnings  []string
}

const maxConfusion = 4096

// Evaluate reads labelled features once and measures the decoder on them, in bounded memory.
func (d *Decoder) Evaluate(ctx context.Context, b backend.Backend, features dataset.Source) (Metrics, error) {
	j, err := d.estimator()
	if err != nil {
		return Metrics{}, err
	}
	rows, bySequence, mixed := &scorer{estimator: j}, &scorer{estimator: j}, false
	s := sequences{estimator: j, visit: func(e Estimates) error {
		mixed = mixed || e.Labels == nil && !e.Missing
		if !mixed {
			bySequence.add(e)
		}
		return nil
	}}
	err = d.Predict(ctx, b, features, func(e Estimates) error {
		if err := needLabels(e.Block); err != nil {
			return err
		}
		rows.add(e)
		if mixed {
			return nil
		}
		return s.add(e)
	})
	if err == nil {
		err = s.end()
	}
	if err != nil {
		return Metrics{}, err
	} else if rows.Rows == 0 {
		return Metrics{}, moments.ErrNoRows
	}
	m := rows.metrics()
	if !mixed && bySequence.Rows > 1 && bySequence.Rows < rows.Rows {
		m.Sequences = new(bySequence.metrics())
	}
	return m, nil
}

// scorer holds the sums behind Metrics.
type scorer struct {
	estimator
	Metrics
	right, valued           int
	loss, squares, absolute float64
	errors                  tally
	firstUnseen             string
}

func (s *scorer) add(e Estimates) {
	q := s.Groups.Len()
	if s.Confusion == nil && q <= maxConfusion {
		for range q {
			s.Confusion = append(s.Confusion, make([]int, q))
		}
	}
	for i, label := range e.Labels {
		s.Rows++
		if value, ok := s.Groups.Value(label); ok && e.Values != nil {
			miss := math.Abs(e.Values[i] - value)
			s.valued, s.squares, s.absolute = s.valued+1, s.squares+miss*miss, s.absolute+miss
			s.errors.add(miss, 1)
		}
		group := s.Groups.Index(label)
		if group < 0 {
			s.Unseen++
			if s.Unseen == 1 {
				s.firstUnseen = strings.Clone(label)
			}
			continue
		}
		s.loss += e.logSums[i] - e.evidence[i*q+group] - s.logPriors[group]
		if group == e.Groups[i] {
			s.right++
		}
		if s.Confusion != nil {
			s.Confusion[group][e.Groups[i]]++
		}
	}
}

func (s *scorer) metrics() Metrics {
	m := s.Metrics
	m.Accuracy, m.NLL = float64(s.right)/float64(m.Rows), s.loss/float64(m.Rows-m.Unseen)
	m.MSE, m.MAE = s.squares/float64(s.valued), s.absolute/float64(s.valued)
	m.RMSE, m.MedianError = math.Sqrt(m.MSE), s.errors.median()
	if s.Method == KNN {
		m.NLL = math.NaN()
	}
	consequence := "the model never saw, such as %q; they count as wrong, and are left out of nll"
	if s.Groups.Quantity {
		m.Accuracy, consequence = math.NaN(), "is no value of the quantity, such as %q; they are left out"
	}
	if m.Unseen > 0 {
		m.Warnings = []string{fmt.Sprintf("%d of %d rows have a label that "+consequence, m.Unseen, m.Rows, s.firstUnseen)}
	}
	return m
}
