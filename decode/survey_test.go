package decode_test

import (
	"context"
	"math"
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"
	"testing"

	"gonum.org/v1/gonum/mat"

	"github.com/lento/lento/dataset"
	"github.com/lento/lento/decode"
	tm "github.com/lento/lento/internal/test/testmath"
)

func survey(ctx context.Context, labels []string, how decode.Grouping) (*decode.Groups, error) {
	return decode.Survey(ctx, dataset.FromLabelled(mat.NewDense(len(labels), 1, nil), labels), how)
}

func spell(n int, value func(i int) float64) []string {
	labels := make([]string, n)
	for i := range labels {
		labels[i] = strconv.FormatFloat(value(i), 'g', -1, 64)
	}
	return labels
}

func TestSurvey(t *testing.T) {
	value, tens := decode.TargetValue, []float64{10, 20, 5}
	for _, c := range []struct {
		labels   string
		how      decode.Grouping
		quantity bool
		names    string
		counts   []int
		values   []float64
	}{
		{"10 1.0 2 1 1e0 -0 0", decode.Grouping{}, false, "-0 1.0 2 10", []int{2, 3, 1, 1}, []float64{0, 1, 2, 10}},
		{"b 10 a 9.5 b", decode.Grouping{}, false, "9.5 10 a b", []int{1, 1, 1, 2}, nil},
		{"0.5 1.5 0.5", decode.Grouping{Target: decode.TargetClass}, false, "0.5 1.5", []int{2, 1}, []float64{0.5, 1.5}},
		{"0 1 2", decode.Grouping{ClassValues: tens}, false, "0 1 2", []int{1, 1, 1}, tens},
		{"1 2 3", decode.Grouping{ClassValues: tens}, false, "1 2 3", []int{1, 1, 1}, tens},
		{"0.5 1.5 3 4", decode.Grouping{}, true, "1 3.5", []int{2, 2}, []float64{1, 3.5}},
		{"6 5 4 3 2 1", decode.Grouping{Target: value, Bins: 3}, true, "1.5 3.5 5.5", []int{2, 2, 2}, []float64{1.5, 3.5, 5.5}},
		{"0 0 0 0 0 1 2 3 4", decode.Grouping{Target: value, Bins: 3}, true, "0 1.5 3.5", []int{5, 2, 2}, []float64{0, 1.5, 3.5}},
		{"1 2 9 9 9 9 9 9 9", decode.Grouping{Target: value, Bins: 3}, true, "1 2 9", []int{1, 1, 7}, []float64{1, 2, 9}},
		{"1 2 2 3", decode.Grouping{Target: value, ClassValues: tens}, true, "7.5 20", []int{2, 2}, []float64{7.5, 20}},
	} {
		labels := strings.Fields(c.labels)
		g, err := survey(t.Context(), labels, c.how)
		tm.Must(t, err)
		counts := make([]int, g.Len())
		for _, label := range labels {
			counts[g.Index(label)]++
		}
		if g.Quantity != c.quantity || strings.Join(g.Labels, " ") != c.names || !slices.Equal(g.Values, c.values) ||
			!slices.Equal(g.Counts, c.counts) || !slices.Equal(counts, c.counts) {
			t.Errorf("%s: got %+v, and Index counts %v", c.labels, g, counts)
		}
	}
}

func TestManyWholeNumbersAreAQuantity(t *testing.T) {
	for distinct, groups := range map[int]int{50: 50, 51: 25} {
		g, err := survey(t.Context(), spell(1020, func(i int) float64 { return float64(i % distinct) }), decode.Grouping{})
		tm.Must(t, err)
		if g.Len() != groups || g.Quantity != (groups != distinct) {
			t.Errorf("%d whole numbers make %d groups", distinct, g.Len())
		}
	}
}

// There are more different labels than the survey has room for, and they differ only in their last digits.
func TestCountsStayExactInBoundedMemory(t *testing.T) {
	const rows = 300_000
	rng := rand.New(rand.NewPCG(1, 2))
	labels := spell(rows, func(int) float64 { return -1e6 + rng.NormFloat64() })
	g, err := survey(t.Context(), labels, decode.Grouping{})
	tm.Must(t, err)
	counts, means := make([]int, decode.DefaultBins), make([]float64, decode.DefaultBins)
	for _, label := range labels {
		v, _ := g.Value(label)
		bin := g.Index(label)
		counts[bin]++
		means[bin] += (v + 1e6) / float64(g.Counts[bin])
	}
	if !slices.Equal(counts, g.Counts) || slices.Max(counts)-slices.Min(counts) > 20 {
		t.Errorf("the counts are %v, and reported as %v", counts, g.Counts)
	}
	for bin, mean := range means {
		if math.Abs(g.Values[bin]+1e6-mean) > 1e-6 {
			t.Errorf("bin %d has the value %v, want %v", bin, g.Values[bin], mean-1e6)
		}
	}
}

func TestSurveyRefuses(t *testing.T) {
	for want, c := range map[string]struct {
		labels []string
		how    decode.Grouping
	}{
		"every row has the label 1": {[]string{"1", "1.0"}, decode.Grouping{}},
		`"tall" is not a number`:    {[]string{"1", "tall"}, decode.Grouping{Target: decode.TargetValue}},
		`"2" is no index`:           {[]string{"0", "2"}, decode.Grouping{ClassValues: []float64{1, 2}}},
		"bins at least 2":           {[]string{"0", "2"}, decode.Grouping{Bins: 1}},
		"too many for classes":      {spell(70_000, func(i int) float64 { return float64(i) }), decode.Grouping{Target: "class"}},
	} {
		if _, err := survey(t.Context(), c.labels, c.how); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %s", err, want)
		}
	}
}
