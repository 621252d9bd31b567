package experiment

import (
	"math"

	"github.com/lento/lento/decode"
)

// poolFolds returns the metrics of the rows of all folds.
func poolFolds(folds []decode.Metrics) (all decode.Metrics) {
	var sequences []decode.Metrics
	recalls := map[string]decode.Recall{}
	var wins, pairs float64
	for _, fold := range folds {
		all = pool(all, fold)
		foldPairs := 1.0
		for label, r := range fold.Recalls {
			recalls[label] = decode.Recall{Right: recalls[label].Right + r.Right, Rows: recalls[label].Rows + r.Rows}
			foldPairs *= float64(r.Rows)
		}
		if !math.IsNaN(fold.AUC) {
			wins, pairs = wins+fold.AUC*foldPairs, pairs+foldPairs
		}
		if fold.Sequences != nil {
			sequences = append(sequences, *fold.Sequences)
		}
	}
	all.Recalls, all.BalancedAccuracy, all.AUC, all.Sequences = recalls, decode.BalancedAccuracy(recalls), wins/pairs, nil
	if len(sequences) == len(folds) {
		all.Sequences = new(poolFolds(sequences))
	}
	return all
}

// pool returns those metrics of the rows behind both a and b that are means over rows.
func pool(a, b decode.Metrics) decode.Metrics {
	if a.Rows == 0 {
		return b
	}
	mean := func(x, y float64, xRows, yRows int) float64 {
		switch {
		case xRows == 0:
			return y
		case yRows == 0:
			return x
		}
		return x + (y-x)*float64(yRows)/float64(xRows+yRows)
	}
	both := decode.Metrics{
		Rows: a.Rows + b.Rows, Unseen: a.Unseen + b.Unseen,
		Accuracy:    mean(a.Accuracy, b.Accuracy, a.Rows, b.Rows),
		NLL:         mean(a.NLL, b.NLL, a.Rows-a.Unseen, b.Rows-b.Unseen),
		MSE:         mean(a.MSE, b.MSE, a.Rows, b.Rows),
		MAE:         mean(a.MAE, b.MAE, a.Rows, b.Rows),
		MedianError: mean(a.MedianError, b.MedianError, a.Rows, b.Rows),
	}
	both.RMSE = math.Sqrt(both.MSE)
	return both
}
