package table

import (
	"math"
	"regexp"
	"slices"
	"strings"
	"unicode"
)

// Classify makes column j a Counter if its name and its first values, none of them missing, leave no doubt that it
// counts rows or tells the time. The columns before it must have been classified. What is less certain is for package
// audit to find.
func (i *Info) Classify(j int, values []float64) {
	name := i.Columns[j].Name
	// Each time that a data frame is saved and read again, it gains another index in front.
	isLeading := j == 0 || i.Columns[j-1].Kind == Counter && i.Named && name != ""
	switch {
	case isCounter(name, j == 0, values):
		i.Columns[j].Kind = Counter
	case i.Named && isLeading && isIndex(name, values):
		i.Columns[j].Kind, i.Columns[j].isOnlyNamed = Counter, true
	case name == "Y" && j > 0 && i.Columns[j-1].Name == "X" && i.Columns[j-1].isOnlyNamed:
		i.Columns[j-1] = Column{Name: "X"} // a coordinate, and not R's name for an index
	}
}

// isCounter reports whether a column's first values count rows or tell the time. A signal that merely rises does
// neither: it takes a constant step, the magnitude of a Unix time, or a name such as "time" or "id".
func isCounter(name string, first bool, values []float64) bool {
	const leastNamed, leastUnnamed = 3, 10
	steps := len(values) - 1
	if len(values) < leastNamed {
		return false
	}
	var rises, falls int
	for i := range steps {
		if values[i+1] > values[i] {
			rises++
		} else if values[i+1] < values[i] {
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
	if isUnixTime(values[0]) && isUnixTime(values[steps]) && falls == 0 && rises >= min(steps/2+1, leastUnnamed) &&
		values[steps]-values[0] < values[0]/100 {
		return true
	}
	step := medianStep(values)
	if step == 0 || !first && step != 1 {
		return false
	}
	if isStraight(values, step, 1e-7*math.Abs(step)+1e-15*math.Abs(values[steps]), steps) {
		return true
	}
	return first && isRoundedClock(values, step)
}

// isRoundedClock reports whether values would have a constant step if they had not been computed in float32, or
// written with few digits.
func isRoundedClock(values []float64, step float64) bool {
	const leastValues, last, float32Step = 30, 10, 0x1p-23 // so many steps in one direction are no chance
	if len(values) < leastValues {
		return false
	}
	inFloat32 := 2 * float32Step * max(slices.Max(values), -slices.Min(values))
	if inFloat32 > math.Abs(step)/100 {
		inFloat32 = 0 // no clock with steps so fine for its size is kept in float32
	}
	// With a fixed number of significant digits, the last values have fewer decimals than the first.
	return slices.ContainsFunc([][]float64{values, values[len(values)-last:]}, func(written []float64) bool {
		tolerance := 1.01*lastDecimal(written) + inFloat32
		return tolerance < 0.51*math.Abs(step) && isStraight(values, step, tolerance, 1)
	})
}

func medianStep(values []float64) float64 {
	steps := make([]float64, len(values)-1)
	for i := range steps {
		steps[i] = values[i+1] - values[i]
	}
	slices.Sort(steps)
	return steps[len(steps)/2]
}

// isStraight reports whether nine steps in ten are the given one within a tolerance, and the others gaps or restarts.
// A slow wave that is sampled finely starts out nearly so, but its errors add up where those of rounding do not. So
// the values may leave their line by only so many times the tolerance.
func isStraight(values []float64, step, tolerance float64, times int) bool {
	var even []float64
	sum := 0.0
	for i, v := range values[1:] {
		d := v - values[i]
		if math.Abs(d-step) <= tolerance {
			even, sum = append(even, d), sum+d
		} else if ratio := d / step; ratio > 0 && ratio < 1.9 {
			return false
		}
	}
	breaks, offset := len(values)-1-len(even), 0.0
	for _, d := range even {
		offset += d - sum/float64(len(even))
		if math.Abs(offset) > tolerance*float64(times+breaks) {
			return false
		}
	}
	return 9*breaks <= len(even)
}

// lastDecimal returns the value of the last decimal place that any of the values needs: 0.01 for 1.5 and 2.25.
func lastDecimal(values []float64) float64 {
	const mostDecimals = 12
	scale := 1.0
	hasMore := func(v float64) bool { return math.Abs(v*scale-math.Round(v*scale)) > 1e-14*math.Abs(v*scale) }
	for k := 0; k < mostDecimals && slices.ContainsFunc(values, hasMore); k++ {
		scale *= 10
	}
	return 1 / scale
}

var (
	// frameIndex matches what pandas, R and readr call an index that had no name.
	frameIndex = regexp.MustCompile(`^(|Unnamed: 0(\.\d+)?|row\.names|\.\.\.\d+)$`)
	// identifier matches names that may also be those of a group, or of a measurement.
	identifier = regexp.MustCompile(`^(X(\.\d+)?|level_0|(?i:index|(.*[_. ])?id)|.*[a-z]I[dD])$`)
)

// IsIndexName reports whether a name may be that of a data frame's index.
func IsIndexName(name string) bool {
	return frameIndex.MatchString(name) || identifier.MatchString(name)
}

// isIndex reports whether a leading column's name and values are those of a data frame's index, in whatever order.
func isIndex(name string, values []float64) bool {
	const leastDistinct = 20 // values, that none recurs to be no chance
	switch {
	case !areWhole(values):
		return false
	case frameIndex.MatchString(name):
		return true // the index of joined frames repeats
	case !identifier.MatchString(name) || len(values) < leastDistinct && !strings.EqualFold(name, "id"):
		return false
	}
	sorted := slices.Sorted(slices.Values(values))
	return (sorted[0] >= 0 || name != "X") && len(slices.Compact(sorted)) == len(values)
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

// IsTimeName reports whether a name is that of a time.
func IsTimeName(name string) bool {
	isTime, _ := readName(name)
	return isTime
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
