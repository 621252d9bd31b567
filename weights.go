package lento

import (
	"cmp"

	"github.com/lento/lento/option"
)

func (d Data) namesWeights() bool { return cmp.Or(d.RowWeights, d.LogWeights) != "" }

// canFitWeighted reports whether a method can fit rows that have weights.
func canFitWeighted(method Method) bool {
	weigher, ok := method.(interface{ takesWeights() bool })
	return ok && weigher.takesWeights()
}

func (o SFA) takesWeights() bool { return o.Labels == nil }

// canScoreWeighted reports whether a model can be scored on rows that have weights.
func canScoreWeighted(m Model) bool {
	slow, ok := m.(*SFAModel)
	return ok && slow.Options.Labels == nil
}

// settleWeights refuses weights that a fit would ignore. Where a model is only applied, it drops them with a warning.
func (j *job) settleWeights(data *Data) error {
	switch {
	case !data.namesWeights():
	case data.WantWeights && data.Labels == "":
	case data.Like == nil:
		return option.Invalidf("{row-weights} and {log-weights} are only for SFA and TICA without {labels}")
	default:
		j.warn("the weights change nothing here: they are only for fitting and evaluating SFA and TICA without labels")
		data.RowWeights, data.LogWeights = "", ""
	}
	return nil
}
