package lento

import (
	"github.com/lento/lento/decode"
	"github.com/lento/lento/internal/base/jsonobject"
)

// Scores says how well a decoder estimates labels. [decode.Metrics] explains the fields.
type Scores struct {
	// The accuracies do not apply to a quantity, and the four errors do not apply to labels that are text. AUC applies only
	// to two classes.
	Accuracy         Score  `json:"accuracy,omitzero"`
	AUC              Score  `json:"auc,omitzero"`
	BalancedAccuracy Score  `json:"balanced_accuracy,omitzero"`
	MAE              Score  `json:"mae,omitzero"`
	MedianError      Score  `json:"median_error,omitzero"`
	MSE              Score  `json:"mse,omitzero"`
	NLL              Number `json:"nll"`
	RMSE             Score  `json:"rmse,omitzero"`
}

func newScores(m decode.Metrics) Scores {
	return Scores{
		Accuracy: Score(m.Accuracy), AUC: Score(m.AUC), BalancedAccuracy: Score(m.BalancedAccuracy), NLL: Number(m.NLL),
		MAE: Score(m.MAE), MedianError: Score(m.MedianError), MSE: Score(m.MSE), RMSE: Score(m.RMSE),
	}
}

// newSequenceScores returns nil unless the metrics have sequences.
func newSequenceScores(m decode.Metrics) *SequenceScores {
	if m.Sequences == nil {
		return nil
	}
	return &SequenceScores{Scores: newScores(*m.Sequences), Count: m.Sequences.Rows}
}

// SequenceScores scores whole sequences, each by the evidence of all its rows.
type SequenceScores struct {
	Scores
	Count int `json:"count"`
	// Confusion counts the sequences. It is nil unless it was asked for, and they outnumber their classes.
	Confusion *ConfusionMatrix `json:"-"`
}

// MarshalJSON writes the keys in alphabetical order, like those around them.
func (s SequenceScores) MarshalJSON() ([]byte, error) {
	more := map[string]any{"count": s.Count}
	if s.Confusion != nil {
		more["confusion"] = s.Confusion.Confusion
	}
	return jsonobject.Join(s.Scores, more)
}

// ConfusionMatrix counts the rows by their true group, and then by the estimated one.
type ConfusionMatrix struct {
	Groups *decode.Groups `json:"-"`
	Labels []string       `json:"labels"`
	// Confusion is nil if the groups are too many.
	Confusion [][]int `json:"confusion"`
}
