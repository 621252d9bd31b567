package report

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/lento/lento/internal/base/digits"
	"github.com/lento/lento/sqfa"
)

// ChoiceTable lists the settings that an automatic choice tried. After tuning it has only the chosen one, and the most
// accurate for each number of filters and each decoder.
func ChoiceTable(c *sqfa.Choice) Table {
	t := Table{Header: []string{"scaling", "distance", "noise", "refine steps", "accuracy", "Brier score", ""}}
	trials, isTuned := c.Trials, c.Chosen.Filters > 0
	if isTuned {
		t.Header, trials = slices.Concat([]string{"filters", "decoder", "priors"}, t.Header), leadingTrials(c)
	}
	for _, trial := range trials {
		var row []string
		if isTuned {
			row = []string{fmt.Sprint(trial.Filters), decoderName(trial.Setting), cmp.Or(trial.Priors, "as given")}
		}
		if trial.Orthogonal {
			row[0] += ", orthogonal"
		}
		row = append(row, trial.Scaling, trial.Distance, fmt.Sprintf("%g", trial.Noise), fmt.Sprint(trial.RefineSteps))
		if cause, _, _ := strings.Cut(trial.Failure, ";"); cause != "" {
			row = append(row, "-", "-", cause)
		} else {
			row = append(row, digits.Fixed(trial.Accuracy), digits.Fixed(trial.Brier), map[bool]string{true: "<- chosen"}[trial == c.Chosen])
		}
		t.Rows = append(t.Rows, row)
	}
	return t
}

func decoderName(s sqfa.Setting) string {
	if s.Neighbours > 0 {
		return fmt.Sprint(s.Decoder, " ", s.Neighbours)
	}
	return string(s.Decoder)
}

func leadingTrials(c *sqfa.Choice) []sqfa.Trial {
	kind := func(a, b sqfa.Trial) int {
		return cmp.Or(cmp.Compare(a.Filters, b.Filters), cmp.Compare(a.Decoder, b.Decoder))
	}
	trials := slices.DeleteFunc(slices.Clone(c.Trials), func(t sqfa.Trial) bool { return t.Failure != "" })
	slices.SortStableFunc(trials, func(a, b sqfa.Trial) int { return cmp.Or(kind(a, b), cmp.Compare(b.Accuracy, a.Accuracy)) })
	trials = slices.CompactFunc(trials, func(a, b sqfa.Trial) bool { return kind(a, b) == 0 })
	if !slices.Contains(trials, c.Chosen) {
		trials = append(trials, c.Chosen)
		slices.SortStableFunc(trials, kind)
	}
	return trials
}
