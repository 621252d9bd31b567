package table

import (
	"math"
	"slices"
	"strings"
	"unicode"
)

// IsCounter reports whether a column's first values count rows or tell the time. A signal that merely rises does
// neither: it takes a constant step, the magnitude of a Unix time, or a name such as "time" or "id".
func IsCounter(name string, first bool, values []float64) bool {
	const leastNamed, leastUnnamed = 3, 10
	steps := len(values) - 1
	if len(values) < leastNamed {
		return false
	}
	diffs := make([]float64, steps)
	var rises, falls int
	for i := range diffs {
		if diffs[i] = values[i+1] - values[i]; diffs[i] > 0 {
			rises++
		} else if diffs[i] < 0 {
			falls++
		}
	}
	if isTime, isCount := readName(name); isTime || isCount && areWhole(values) {
		// It may start again for each sequence, run backwards, or tick more slowly than the rows come.
		// Among a few values, a fall that is no new start is too likely chance.
		chance := len(values) < leastUnnamed && falls > 0 && !slices.Contains(values[1:], values[0])
		return rises >= 3*falls && rises >= 2 && !chance || rises == 0 && falls == steps
	}
	if len(values) < leastUnnamed || 100*min(rises, falls) > steps {
		return false
	}
	if isUnixTime(values[0]) && isUnixTime(values[steps]) && falls == 0 && 2*rises > steps &&
		values[steps]-values[0] < values[0]/100 {
		return true
	}
	slices.Sort(diffs)
	step, even := diffs[steps/2], 0
	// A slow wave sampled finely starts out nearly straight, so a step must be exact, or else a gap or a restart.
	tolerance := 1e-7*math.Abs(step) + 1e-15*math.Abs(values[steps])
	for _, d := range diffs {
		if math.Abs(d-step) <= tolerance {
			even++
		} else if ratio := d / step; ratio > 0 && ratio < 1.9 {
			return false
		}
	}
	return step != 0 && 10*even >= 9*steps && (first || step == 1)
}

// IsIndex reports whether a first column's name and values are those of a data frame's index, in whatever order.
func IsIndex(name string, values []float64) bool {
	if name != "" && name != "Unnamed: 0" && name != "row.names" && !strings.EqualFold(name, "id") {
		return false
	}
	// The index of joined frames repeats, but so does the id of a group.
	return areWhole(values) &&
		(!strings.EqualFold(name, "id") || len(slices.Compact(slices.Sorted(slices.Values(values)))) == len(values))
}

func areWhole(values []float64) bool {
	return !slices.ContainsFunc(values, func(v float64) bool { return v != math.Trunc(v) })
}

// isUnixTime reports whether v is a time from 2001 to 2040, in seconds or in their thousandths down to nanoseconds.
func isUnixTime(v float64) bool {
	return slices.ContainsFunc([]float64{1, 1e3, 1e6, 1e9}, func(unit float64) bool {
		return v >= 1e9*unit && v < 2.2e9*unit
	})
}

// readName reports whether a name is that of a time, or of a count.
func readName(name string) (isTime, isCount bool) {
	name, _, _ = strings.Cut(strings.ReplaceAll(name, "[", "("), "(")
	if name = strings.TrimSpace(name); name == "T" || name == "I" || name == "N" {
		return false, false // a temperature, a current, nitrogen
	}
	words := strings.FieldsFunc(strings.ToLower(name), func(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsDigit(r) })
	if len(words) == 0 {
		return false, name == "#"
	}
	named := func(alone, leading, ending string) bool {
		return len(words) == 1 && slices.Contains(strings.Fields(alone), words[0]) ||
			slices.Contains(strings.Fields(leading), words[0]) || slices.Contains(strings.Fields(ending), words[len(words)-1])
	}
	return named("t tick epoch sec secs seconds ms millis", "time timestamp datetime date unnamed elapsed zeit", "timestamp"),
		named("n i no nr num number sample step frame", "index idx id counter row", "index idx")
}
