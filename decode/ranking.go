package decode

import (
	"maps"
	"slices"
)

// Recall counts the rows of one class, and those among them that were estimated rightly.
type Recall struct{ Right, Rows int }

// BalancedAccuracy returns the mean, over the classes, of the share of their rows that is right. It is NaN without any.
func BalancedAccuracy(recalls map[string]Recall) float64 {
	sum := 0.0
	for _, label := range slices.Sorted(maps.Keys(recalls)) {
		sum += float64(recalls[label].Right) / float64(recalls[label].Rows)
	}
	return sum / float64(len(recalls))
}

// areaUnderROC returns the chance that a score of the second class exceeds one of the first, with ties counting half. It is
// NaN unless both classes have scores.
func areaUnderROC(scores *[2]tally) float64 {
	first, second := scores[0].sorted(), scores[1].sorted()
	pairs := float64(total(first)) * float64(total(second))
	var below, wins float64
	for _, c := range second {
		for ; len(first) > 0 && first[0].mean < c.mean; first = first[1:] {
			below += float64(first[0].count)
		}
		wins += below * float64(c.count)
		if len(first) > 0 && first[0].mean == c.mean {
			wins += float64(first[0].count) * float64(c.count) / 2
		}
	}
	return wins / pairs
}
