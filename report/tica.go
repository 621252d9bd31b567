package report

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"slices"

	"github.com/lento/lento/dataset"
	"github.com/lento/lento/report/internal/chart"
	"github.com/lento/lento/sfa"
)

// inUnits adds to a label the unit of a time, given that from one row to the next.
func inUnits(label string, step float64) string {
	if cmp.Or(step, 1) == 1 {
		return label + ", in rows"
	}
	return label + ", where a row is " + number(step)
}

// Timescales shows the implied timescales against the lag.
func Timescales(t *sfa.Timescales) *Page {
	p := &Page{Title: "Implied timescales"}
	p.fact("Fit", "TICA at %s, on %s in %s", count(len(t.Lags), "lag"), count(t.Samples, "row"), count(t.Dim, "dimension"))
	p.Warn(t.Warnings...)
	p.lags(t, 0)
	return p
}

// lags marks a model's own lag, unless that is 0.
func (p *Page) lags(t *sfa.Timescales, own int) {
	const most = 8
	order := series(len(t.Lags), func(i int) int { return i })
	slices.SortStableFunc(order, func(i, j int) int { return cmp.Compare(t.Lags[i], t.Lags[j]) })
	lags := each(order, func(i int) float64 { return float64(t.Lags[i]) * t.Step })
	marks, all := []chart.Mark{chart.Line{X: lags, Y: lags, Style: guide}}, len(t.Timescales[0])
	legend := []chart.Key{{Text: "timescale = lag", Style: guide, Line: true}}
	style := chart.Style{Color: chart.Grey}
	if own > 0 {
		marks = append(marks, chart.Rule{At: float64(own) * t.Step, Vertical: true, Style: style})
		legend = append(legend, chart.Key{Text: "the model's lag", Style: style, Line: true})
	}
	for j, name := range numbered("feature", min(most, all)) {
		style := chart.Series(j)
		style.Shape = chart.Shape(j % 3)
		times := each(order, func(i int) float64 { return t.Timescales[i][j] })
		marks = append(marks, chart.Line{X: lags, Y: times, Style: style, Dots: len(lags) <= 60})
		legend = append(legend, chart.Key{Text: name, Style: style, Line: true, Dot: true})
	}
	f := single(620, 340, chart.Axis{Label: inUnits("lag", t.Step), Log: true}, chart.Axis{Label: "implied timescale", Log: true},
		marks...)
	f.Legend = legend
	p.add("lags", "Timescales against lag", "Choose a lag beyond which the slow curves level off. A process below the dashed "+
		"line is faster than the lag, and is not resolved. A curve has a gap where its eigenvalue is not positive."+
		firstOf(most, all, "feature"), f)
}

// otherLags adds the timescales that the data has at lags from a tenth of the model's to ten times it.
func (s *slow) otherLags(ctx context.Context, m *sfa.Model) error {
	const mostDim = 500
	var lags []int
	for _, factor := range []float64{0.1, 0.2, 0.5, 1, 2, 5, 10} {
		lags = append(lags, int(math.Ceil(factor*float64(m.Options.Lag))))
	}
	opt, why := m.Options, "would take long in this many dimensions"
	opt.Backend, opt.Features = s.opt.Backend, m.Outputs()
	if max(m.Dim, len(m.Mean)) <= mostDim {
		t, err := sfa.FitTimescales(ctx, s.opt.Data, slices.Compact(lags), opt)
		if err == nil {
			s.lags(t, m.Options.Lag)
			return nil
		}
		why = "cannot be fitted to this data: " + err.Error()
	}
	s.note("Timescales against lag %s; see 'lento sfa timescales --report'.", why)
	return ctx.Err()
}

// kinetics adds the timescales of TICA and, from data, the free energy.
func (s *slow) kinetics(ctx context.Context, m *sfa.Model) error {
	times, step := m.Timescales(), cmp.Or(m.Options.TICA.Step, 1)
	s.Tables[0].Header = append(s.Tables[0].Header, "eigenvalue", "timescale")
	for i, value := range m.Eigenvalues() {
		s.Tables[0].Rows[i] = append(s.Tables[0].Rows[i], chart.Format(value, 8), chart.Format(times[i], 6))
	}
	s.add("timescales", "Implied timescales", "How long each feature takes to forget its value. The dashed line is the lag, "+
		"and a feature below it is not resolved. One whose eigenvalue is not positive has no timescale.",
		single(560, 240, counting("feature", len(times)), chart.Axis{Label: inUnits("timescale", step), Log: true},
			chart.Rule{At: step * float64(m.Options.Lag), Style: guide}, chart.Dots{X: ordinals(len(times)), Y: times}))
	if s.whole == nil {
		s.note("The free energy and the timescales against lag need data.")
		return nil
	} else if err := s.otherLags(ctx, m); err != nil {
		return err
	}
	h := newHistogram(s.whole, s.sample.seen)
	err := m.Transform(ctx, s.opt.Backend, s.opt.Data, func(b dataset.Block) error {
		eachRow(b, func(_ int, row []float64) { h.add(row) })
		return nil
	})
	s.add("free-energy", "Free energy", fmt.Sprintf("Minus the logarithm of the number of rows in each of %s, from the "+
		"fullest. Basins are states that last, and the ridges between them are crossed rarely. No row lies where it is blank.",
		count(len(h.counts), "bin")), h.figure())
	return err
}

// histogram counts rows by their first two features, or by their only one.
type histogram struct {
	axes   []chart.Axis
	side   int
	counts []float64
}

// newHistogram covers the range of the traces, in bins that suit the number of rows.
func newHistogram(e *envelope, rows int) *histogram {
	h := &histogram{side: int(min(100, max(12, 2*math.Cbrt(float64(rows)))))}
	for i, name := range numbered("feature", min(2, len(e.low))) {
		low, high := extent(slices.Concat(e.low[i], e.high[i]))
		spare := cmp.Or(0.03*(high-low), 0.1*math.Abs(low), 1)
		h.axes = append(h.axes, chart.Axis{Label: name, Min: low - spare, Max: high + spare})
	}
	h.counts = make([]float64, int(math.Pow(float64(h.side), float64(len(h.axes)))))
	return h
}

// add takes a row, which is nil if it is missing.
func (h *histogram) add(row []float64) {
	bin := func(i int) int {
		return min(h.side-1, max(0, int(float64(h.side)*(row[i]-h.axes[i].Min)/(h.axes[i].Max-h.axes[i].Min))))
	}
	if row != nil && len(h.axes) == 1 {
		h.counts[bin(0)]++
	} else if row != nil {
		h.counts[(h.side-1-bin(1))*h.side+bin(0)]++
	}
}

func (h *histogram) figure() chart.Figure {
	const label = "free energy / kT"
	fullest := slices.Max(h.counts)
	energy := each(h.counts, func(n float64) float64 {
		if n == 0 {
			return math.NaN()
		}
		return math.Log(fullest / n)
	})
	x := h.axes[0]
	if len(h.axes) == 1 {
		centres := series(h.side, func(i int) float64 { return x.Min + (x.Max-x.Min)*(float64(i)+0.5)/float64(h.side) })
		return single(560, 260, x, chart.Axis{Label: label}, chart.Line{X: centres, Y: energy})
	}
	scale := &chart.Scale{Label: label, Ramp: chart.Viridis, Max: peak(energy), Undefined: chart.White}
	f := single(480, 400, h.axes[0], h.axes[1], chart.Image{Values: energy, Columns: h.side, Scale: scale})
	f.Scale = scale
	return f
}
