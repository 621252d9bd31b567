package experiment

import (
	"math"

	"github.com/lento/lento/decode"
)

// pool returns the metrics of the rows behind both a and b.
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
	if a.Sequences != nil && b.Sequences != nil {
		both.Sequences = new(pool(*a.Sequences, *b.Sequences))
	}
	return both
}
