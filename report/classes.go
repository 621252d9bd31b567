package report

import (
	"fmt"
	"math"
	"slices"

	"gonum.org/v1/gonum/mat"

	"github.com/lento/lento/decode"
	"github.com/lento/lento/inspect"
	"github.com/lento/lento/report/internal/chart"
)

const (
	mostPairs  = inspect.MaxSampledFeatures / 2 // of features
	deviations = 2                              // the size of an ellipse
)

// classes draws the Gaussians of some of a decoder's groups.
type classes struct {
	groups *decode.Groups
	shown  []int
	scale  *chart.Scale // set if the groups are ordered, and too many for a legend
}

func newClasses(g *decode.Groups) *classes {
	shown, ordered := inspect.ShownGroups(g)
	c := &classes{groups: g, shown: shown}
	if ordered {
		c.scale = &chart.Scale{Label: "label", Ramp: chart.Viridis}
		c.scale.Min, c.scale.Max = extent(g.Values)
	}
	return c
}

// style returns that of the class at a place among those shown.
func (c *classes) style(place int) chart.Style {
	if c.scale != nil {
		return chart.Style{Color: c.scale.At(c.groups.Values[c.shown[place]])}
	}
	return chart.Series(place)
}

// explain gives a figure its legend or its scale, and returns a sentence for its caption.
func (c *classes) explain(f *chart.Figure) string {
	f.Scale = c.scale
	if c.scale == nil {
		names := groupNames(c.groups)
		f.Legend = series(len(c.shown), func(i int) chart.Key {
			return chart.Key{Text: names[c.shown[i]], Style: c.style(i), Line: true}
		})
	}
	if len(c.shown) == c.groups.Len() {
		return ""
	}
	return fmt.Sprintf(" Of %s, %d are shown, evenly spaced in their order.", count(c.groups.Len(), "class"), len(c.shown))
}

// covariance returns that of a group, without the noise.
func covariance(d *decode.Decoder, group int) mat.Matrix {
	k := d.Features()
	return d.Covariances.Slice(group*k, (group+1)*k, 0, k)
}

// ellipse returns the points of features i and j that lie at a Mahalanobis distance of deviations from the mean.
func ellipse(mean []float64, covariance mat.Matrix, i, j int) (x, y []float64) {
	const corners = 64
	first, shared := math.Sqrt(max(0, covariance.At(i, i))), 0.0 // with rest, these are the Cholesky factor
	if first > 0 {
		shared = covariance.At(i, j) / first
	}
	rest := math.Sqrt(max(0, covariance.At(j, j)-shared*shared))
	for corner := range corners + 1 {
		sin, cos := math.Sincos(2 * math.Pi * float64(corner) / corners)
		x, y = append(x, mean[i]+deviations*first*cos), append(y, mean[j]+deviations*(shared*cos+rest*sin))
	}
	return x, y
}

// panel shows features i and j. Each row of the sample, which may be nil, holds features and then its place among the
// classes shown.
func (c *classes) panel(d *decode.Decoder, i, j int, sample *inspect.Sample) chart.Panel {
	p := chart.Panel{X: chart.Axis{Label: fmt.Sprint("feature ", i+1)}, Y: chart.Axis{Label: fmt.Sprint("feature ", j+1)}}
	var lines []chart.Mark
	for place, group := range c.shown {
		style := c.style(place)
		x, y := ellipse(d.Means.RawRowView(group), covariance(d, group), i, j)
		lines = append(lines, chart.Line{X: x, Y: y, Style: style})
		if sample == nil {
			continue
		}
		own := inspect.Sample{Rows: slices.DeleteFunc(slices.Clone(sample.Rows), func(row []float64) bool {
			return int(row[len(row)-1]) != place
		})}
		style.Color = chart.Faint(style.Color, 0.45)
		p.Marks = append(p.Marks, chart.Dots{X: own.Column(i), Y: own.Column(j), Style: style, Radius: 1.5})
	}
	p.Marks = append(p.Marks, lines...)
	return p
}

// dropStrays removes the rows of a sample that lie so far from all classes that the ellipses would shrink to dots beside
// them, and returns their number.
func (c *classes) dropStrays(d *decode.Decoder, sample *inspect.Sample) int {
	const reach = 5 * deviations
	before := len(sample.Rows)
	for j := range min(d.Features(), 2*mostPairs) {
		low, high := math.Inf(1), math.Inf(-1)
		for _, group := range c.shown {
			mean, spread := d.Means.At(group, j), reach*math.Sqrt(max(0, covariance(d, group).At(j, j)))
			low, high = min(low, mean-spread), max(high, mean+spread)
		}
		sample.Rows = slices.DeleteFunc(sample.Rows, func(row []float64) bool { return row[j] < low || row[j] > high })
	}
	return before - len(sample.Rows)
}

// densities is panel for a decoder of one feature.
func (c *classes) densities(d *decode.Decoder) chart.Panel {
	const points, reach = 81, 4
	p := chart.Panel{X: chart.Axis{Label: "feature 1"}, Y: chart.Axis{Label: "density"}}
	spreads := each(c.shown, func(group int) float64 { return math.Sqrt(max(0, covariance(d, group).At(0, 0))) })
	p.Y.Log = spansDecades(spreads)
	for place, group := range c.shown {
		deviation := spreads[place]
		z := series(points, func(i int) float64 { return reach * (2*float64(i)/(points-1) - 1) })
		p.Marks = append(p.Marks, chart.Line{
			X:     each(z, func(z float64) float64 { return d.Means.At(group, 0) + deviation*z }),
			Y:     each(z, func(z float64) float64 { return math.Exp(-z*z/2) / (deviation * math.Sqrt(2*math.Pi)) }),
			Style: c.style(place),
		})
	}
	return p
}

// ellipses adds the classes over the features, pair by pair.
func (p *Page) ellipses(c *classes, d *decode.Decoder, sample *inspect.Sample) {
	k := d.Features()
	if k == 1 {
		f := chart.Figure{Panels: []chart.Panel{c.densities(d)}, Width: 640, Height: 260}
		remark := c.explain(&f)
		p.add("classes", "Classes over the feature", "Each curve is the Gaussian of one class in training."+remark, f)
		return
	}
	dots := ""
	if sample != nil {
		sample = &inspect.Sample{Rows: slices.Clone(sample.Rows)} // the caller's stays whole
		strays := c.dropStrays(d, sample)
		dots = " The dots are " + count(len(sample.Rows), "row") + " of the data"
		if strays > 0 {
			dots += ", without " + whole(strays) + " more that lay far outside the picture"
		}
		dots += "."
	}
	panels := series(min(mostPairs, (k+1)/2), func(pair int) chart.Panel {
		i := min(2*pair, k-2)
		return c.panel(d, i, i+1, sample)
	})
	f := pairsFigure(panels)
	caption := "Each ellipse lies two standard deviations from the mean of one class in training. Classes can be told apart " +
		"where their ellipses differ in place, size or tilt." + firstOf(2*mostPairs, k, "feature") + c.explain(&f)
	p.add("classes", "Classes over the features", caption+dots, f)
}

// pairsFigure arranges square panels, each of a pair of features.
func pairsFigure(panels []chart.Panel) chart.Figure {
	columns, side := 2, 340.0
	if len(panels) > 4 || len(panels) == 3 {
		columns, side = 3, 225
	}
	return chart.Figure{Panels: panels, Columns: columns, Width: side, Height: side}
}
