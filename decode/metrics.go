package decode

import (
	"context"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/lento/lento/backend"
	"github.com/lento/lento/dataset"
	"github.com/lento/lento/internal/base/labels"
	"github.com/lento/lento/moments"
)

// Metrics says how well a decoder estimates labels. A number that is undefined is NaN.
type Metrics struct {
	// Rows counts the rows that have features. Unseen counts those among them whose label has no group.
	Rows, Unseen int
	// Accuracy is the share of the rows whose class is estimated rightly. It is undefined for a quantity.
	Accuracy float64
	// BalancedAccuracy is the mean of that share over the classes that the rows have. Recalls holds its counts by label.
	BalancedAccuracy float64
	Recalls          map[string]Recall
	// AUC is the area under the ROC curve. It is undefined unless the decoder has two classes, and the rows have both.
	AUC float64
	// NLL is the mean negative log posterior of the true group, over the rows that have one. It is undefined for KNN.
	NLL float64
	// These measure the errors of [Estimates.Values], over the rows whose label has a value.
	MSE, MAE, RMSE, MedianError float64
	// Confusion counts the rows by their true group, and then by the most probable one. It is nil beyond 4,096 groups.
	Confusion [][]int
	// Sequences holds the metrics of [Decoder.PredictSequences], if the rows form several sequences, not all of one row,
	// and each has a single label.
	Sequences *Metrics
	// OnTraining is set if the rows are just those that the decoder was fitted to, so that the scores flatter it.
	OnTraining bool
	Warnings   []string
}

// Trials returns Sequences if they outnumber their classes, and so say more than the rows do. Otherwise it returns nil.
func (m Metrics) Trials() *Metrics {
	if m.Sequences == nil || m.Sequences.Rows <= len(m.Sequences.Recalls) {
		return nil
	}
	return m.Sequences
}

const maxConfusion = 4096

// Evaluate reads labelled features once and measures the decoder on them, in bounded memory.
func (d *Decoder) Evaluate(ctx context.Context, b backend.Backend, features dataset.Source) (Metrics, error) {
	return d.evaluate(ctx, b, features, 2)
}

// EvaluateFold is [Decoder.Evaluate] for some of several sequences. It gives [Metrics.Sequences] even for a single one.
func (d *Decoder) EvaluateFold(ctx context.Context, b backend.Backend, features dataset.Source) (Metrics, error) {
	return d.evaluate(ctx, b, features, 1)
}

func (d *Decoder) evaluate(ctx context.Context, b backend.Backend, features dataset.Source, fewestSequences int) (Metrics, error) {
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
	m.OnTraining = rows.sawTrainingRows()
	if !mixed && bySequence.Rows >= fewestSequences && bySequence.Rows < rows.Rows {
		m.Sequences = new(bySequence.metrics())
		m.Sequences.OnTraining = m.OnTraining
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
	recalls                 []Recall // for each group, and then for each label that has none
	unseen                  labels.Index
	unseenLabels            []string
	odds                    [2]tally  // of the second class, for the rows of each of two
	sums                    []float64 // of each group's features
}

func (s *scorer) add(e Estimates) {
	q := s.Groups.Len()
	if s.Confusion == nil && q <= maxConfusion {
		for range q {
			s.Confusion = append(s.Confusion, make([]int, q))
		}
	}
	if s.recalls == nil {
		s.recalls = make([]Recall, q)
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
			s.addUnseen(label)
			continue
		}
		s.loss += e.logSums[i] - e.evidence[i*q+group] - s.logPriors[group]
		if group == e.Groups[i] {
			s.right++
			s.recalls[group].Right++
		}
		s.recalls[group].Rows++
		k := s.Features()
		if e.Data != nil {
			s.addFeatures(group, e.Data[i*k:][:k])
		}
		if q == 2 && s.Method == KNN {
			s.odds[group].add(e.evidence[2*i+1]/(e.evidence[2*i]+e.evidence[2*i+1]), 1)
		} else if q == 2 {
			s.odds[group].add(e.evidence[2*i+1]-e.evidence[2*i], 1) // posteriors would round to 0 and 1, and tie
		}
		if s.Confusion != nil {
			s.Confusion[group][e.Groups[i]]++
		}
	}
}

func (s *scorer) addUnseen(label string) {
	s.Unseen++
	i, found := s.unseen.Find(label)
	if !found && s.unseen.Len() >= maxClasses {
		return
	} else if !found {
		i, _ = s.unseen.Add(label)
		s.recalls, s.unseenLabels = append(s.recalls, Recall{}), append(s.unseenLabels, strings.Clone(label))
	}
	s.recalls[s.Groups.Len()+i].Rows++
}

func (s *scorer) metrics() Metrics {
	m := s.Metrics
	m.Recalls = map[string]Recall{}
	for i, label := range slices.Concat(s.Groups.Labels, s.unseenLabels) {
		if s.recalls[i].Rows > 0 && !s.Groups.Quantity {
			m.Recalls[label] = s.recalls[i]
		}
	}
	m.BalancedAccuracy, m.AUC = BalancedAccuracy(m.Recalls), areaUnderROC(&s.odds)
	m.Accuracy, m.NLL = float64(s.right)/float64(m.Rows), s.loss/float64(m.Rows-m.Unseen)
	m.MSE, m.MAE = s.squares/float64(s.valued), s.absolute/float64(s.valued)
	m.RMSE, m.MedianError = math.Sqrt(m.MSE), s.errors.median()
	if s.Method == KNN {
		m.NLL = math.NaN()
	}
	consequence := "the model never saw, such as %q; they count as wrong, and are left out of nll"
	if s.Groups.Quantity {
		m.Accuracy, m.AUC, consequence = math.NaN(), math.NaN(), "is no value of the quantity, such as %q; they are left out"
	}
	if m.Unseen > 0 {
		m.Warnings = []string{fmt.Sprintf("%d of %d rows have a label that "+consequence, m.Unseen, m.Rows, s.unseenLabels[0])}
	}
	return m
}
