package lento

import (
	"encoding/json"

	"github.com/lento/lento/decode"
	"github.com/lento/lento/internal/base/jsonobject"
)

// ScoreDetails holds what a comparison says of one decoder besides its [Scores]. In JSON they share one object.
type ScoreDetails struct {
	// FoldAccuracies holds the accuracy in each fold. It is nil with test data, and for a quantity.
	FoldAccuracies []Number `json:"fold_accuracies,omitempty"`
	// BySequence is set if the rows form several sequences or trials, each with one label.
	BySequence *SequenceScores `json:"-"`
	// FoldAccuraciesBySequence is FoldAccuracies for those.
	FoldAccuraciesBySequence []Number `json:"-"`
}

func newScoreDetails(all decode.Metrics, folds []decode.Metrics) *ScoreDetails {
	d := &ScoreDetails{BySequence: newSequenceScores(all)}
	if Score(all.Accuracy).IsZero() {
		return d
	}
	for _, fold := range folds {
		d.FoldAccuracies = append(d.FoldAccuracies, Number(fold.Accuracy))
		if d.BySequence != nil {
			d.FoldAccuraciesBySequence = append(d.FoldAccuraciesBySequence, Number(fold.Sequences.Accuracy))
		}
	}
	return d
}

// join returns the scores and the details as one object, or null if there are no scores.
func (d *ScoreDetails) join(s *Scores) (json.RawMessage, error) {
	if s == nil || d == nil {
		return json.Marshal(s)
	}
	if d.BySequence == nil {
		return jsonobject.Join(s, d)
	}
	bySequence, err := jsonobject.Join(d.BySequence, ScoreDetails{FoldAccuracies: d.FoldAccuraciesBySequence})
	if err != nil {
		return nil, err
	}
	return jsonobject.Join(s, d, map[string]json.RawMessage{"by_sequence": bySequence})
}

// MarshalJSON puts each decoder's details beside its scores. The method's own fold_accuracies are the Gaussian decoder's.
func (s MethodScores) MarshalJSON() (_ []byte, err error) {
	type plain MethodScores
	all := struct {
		plain
		FoldAccuracies []Number        `json:"fold_accuracies,omitempty"`
		Gaussian       json.RawMessage `json:"gaussian"`
		KNN            json.RawMessage `json:"knn"`
	}{plain: plain(s)}
	if s.GaussianDetails != nil {
		all.FoldAccuracies = s.GaussianDetails.FoldAccuracies
	}
	if all.Gaussian, err = s.GaussianDetails.join(s.Gaussian); err != nil {
		return nil, err
	}
	if all.KNN, err = s.KNNDetails.join(s.KNN); err != nil {
		return nil, err
	}
	return jsonobject.Join(all)
}
