package report

import (
	"context"
	"fmt"
	"math"
	"slices"
	"strings"

	"gonum.org/v1/gonum/mat"

	"github.com/lento/lento/backend"
	"github.com/lento/lento/dataset"
	"github.com/lento/lento/decode"
	"github.com/lento/lento/internal/numerics/geometry"
	"github.com/lento/lento/report/internal/chart"
	"github.com/lento/lento/source"
	"github.com/lento/lento/sqfa"
)

// SQFA shows a model's filters, its classes over the features, their distances and the course of the fit. Labelled data
// adds its rows among the classes, and what the decoder makes of them.
func SQFA(ctx context.Context, m *sqfa.Model, opt Options) (*Page, error) {
	title := "Supervised Quadratic Feature Analysis"
	if m.Method != "" {
		title = "Filters found by " + printedName(m.Method)
	}
	return build(title, opt, func(p *Page, opt Options) error {
		columns, k := m.Filters.Dims()
		in, err := newInputs(m.Data, columns, 0, opt.Picture)
		if err != nil {
			return err
		}
		decoder, err := m.Decoder()
		if err != nil {
			return err
		}
		p.describeFilters(m, in, decoder.Groups)
		f, remark := in.draw(profilesOf(m.Filters, "filter", mostProfiles), "weight", 0)
		p.add("filters", "Filters", "A feature is the sum of a row's "+preprocessed(m)+"values, each times its weight in a "+
			"filter. The filters' signs are arbitrary."+firstOf(mostProfiles, k, "filter")+remark, f)

		c, features := newClasses(decoder.Groups), decode.Features(m.Map(), opt.Backend, opt.Data)
		metrics, sample, err := c.read(ctx, opt, decoder, features)
		if err != nil {
			return err
		}
		p.ellipses(c, decoder, sample)
		if err := p.distances(opt.Backend, m, groupNames(decoder.Groups)); err != nil {
			return err
		}
		if metrics == nil {
			p.note("The confusion matrix needs data with labels.")
		} else {
			p.decoded(decoder.Groups, metrics)
			err = p.estimates(ctx, opt.Backend, decoder, features)
		}
		p.convergence(m)
		return err
	})
}

// preprocessed says what is done to values before they meet the filters, ending in a blank if it is anything.
func preprocessed(m *sqfa.Model) (words string) {
	if m.Scale != nil {
		words = "standardised "
	} else if m.Mean != nil {
		words = "centred "
	}
	if m.Map().Contrast != 0 {
		words = strings.Replace(words, " ", " and ", 1) + "contrast-normalised "
	}
	return words
}

func (p *Page) describeFilters(m *sqfa.Model, in *inputs, g *decode.Groups) {
	p.fact("Fit", "%s for %s, at a noise of %s", count(m.Filters.RawMatrix().Cols, "filter"), count(m.Classes, "class"),
		number(m.Noise))
	rows := series(m.Classes, func(i int) []string { return []string{m.Labels[i], fmt.Sprint(m.Counts[i])} })
	p.Tables = append(p.Tables, Table{"Classes", []string{"label", "training rows"}, rows})
	if g.ClassValues != nil {
		p.Tables[0].Header = append(p.Tables[0].Header, "value")
		for i, name := range groupNames(g) {
			rows[i] = append(rows[i], name)
		}
	}
	in.describe(p, m.Samples)
	outcome := ""
	if m.Method == "" {
		outcome = map[bool]string{true: "; converged", false: "; not converged"}[m.Converged] + " after " + count(m.Iterations, "step")
	}
	if r := m.Refinement; r != nil && m.Method == "" {
		outcome += ", and then refined for " + count(r.Steps, "step")
	}
	p.fact("Objective", "%s, the sum of the %s%s distances between classes%s", chart.Format(m.Objective, 7),
		map[bool]string{true: "squared "}[m.Squared], m.Distance, outcome)
	p.settings(m.Options, "filters", "noise")
	p.Warn(m.Warnings...)
}

// read returns nothing unless the options have labelled data. The sample is as [classes.panel] takes it.
func (c *classes) read(ctx context.Context, opt Options, d *decode.Decoder, features dataset.Source) (
	*decode.Metrics, *reservoir, error,
) {
	if opt.Data == nil {
		return nil, nil, nil
	}
	if labelled, err := source.Labelled(ctx, opt.Data); !labelled {
		return nil, nil, err
	}
	sample := newReservoir(mostDots / min(2, (d.Features()+1)/2))
	metrics, err := d.Evaluate(ctx, opt.Backend, tapped{features, func(b dataset.Block) {
		eachRow(b, func(i int, row []float64) {
			if row == nil {
				return
			}
			if place, ok := slices.BinarySearch(c.shown, c.groups.Index(b.Labels[i])); ok {
				sample.add(row[:min(len(row), 2*mostPairs)], float64(place))
			}
		})
	}})
	return &metrics, sample, err
}

func (p *Page) distances(b backend.Backend, m *sqfa.Model, names []string) (err error) {
	table := m.Distances
	if table == nil && m.Distance != sqfa.AffineInvariant {
		p.note("The model holds no distances between its classes.")
		return nil
	} else if table == nil {
		if table, err = affineDistances(b, m); err != nil {
			return err
		}
	}
	values := mat.DenseCopyOf(table).RawMatrix().Data
	for i := range m.Classes {
		values[i*m.Classes+i] = math.NaN()
	}
	scale := &chart.Scale{Label: m.Distance + " distance", Ramp: chart.Viridis}
	if scale.Min, scale.Max = extent(values); scale.Min > 0.99*scale.Max {
		scale.Min = 0
	}
	image := chart.Image{Values: values, Columns: m.Classes, Scale: scale, Least: true, Text: func(i, j int) string {
		return map[bool]string{true: chart.Format(table.At(i, j), 3-min(1, m.Classes/16))}[i != j]
	}}
	caption, nearest := "The distance between each two classes' features. Dark pairs are hard to tell apart", math.Inf(1)
	pair := ""
	for i, v := range values {
		if row, column := i/m.Classes, i%m.Classes; row < column && v < nearest {
			nearest, pair = v, fmt.Sprintf(": the nearest are %s and %s, at %s", names[row], names[column], number(v))
		}
	}
	p.add("distances", "Distances between classes", caption+pair+".", matrixOfClasses(names, "class", "class", image))
	return nil
}

// affineDistances computes what early model files lack.
func affineDistances(b backend.Backend, m *sqfa.Model) (*mat.Dense, error) {
	s := backend.NewScope(b)
	defer s.Release()
	q, k := m.ClassMeans.Dims()
	pairs := backend.Pairs{Psi: s.New(k, q*k), Grad: s.New(k, q*k), Sums: s.New(1, 1), Table: s.New(q, q), Noise: m.Noise}
	backend.Copy(s, pairs.Psi.Abreast(q), s.PutDense(m.ClassMoments).Stacked(q))
	geometry.Sum(s, geometry.Distance(m.Distance), pairs)
	return backend.Fetch(s, pairs.Table)
}

// convergence adds the course of the fit, and of any refinement and automatic choice.
func (p *Page) convergence(m *sqfa.Model) {
	var panels []chart.Panel
	course := func(title, label string, steps, values []float64) {
		if len(values) > 1 {
			panels = append(panels, chart.Panel{Title: title, X: chart.Axis{Label: "step", Whole: true}, Y: chart.Axis{Label: label},
				Marks: []chart.Mark{chart.Line{X: steps, Y: values, Dots: len(values) <= 40}}})
		}
	}
	course("the best start", "objective", each(m.HistorySteps, func(step int) float64 { return float64(step) }), m.History)
	if r := m.Refinement; r != nil {
		course("refinement", "training NLL", series(len(r.History), func(step int) float64 { return float64(step) }), r.History)
	}
	switch {
	case panels != nil:
		caption := "A curve that has levelled off has converged. One that still moves at its end was cut short."
		if m.Refinement != nil {
			caption += " Refinement gives up some of the objective for a lower NLL, and stopping it early guards against overfitting."
		}
		p.add("convergence", "Convergence", caption, grid(panels, 2, 560-190*float64(len(panels)-1), 220))
	case len(m.History) == 1:
		p.note("The fit took no step from its best start, so there is no course of it to show.")
	case m.Method == "":
		p.note("This model file does not record the course of its fit; a new fit does.")
	}
	if m.Choice == nil || len(m.Choice.Trials) == 0 {
		return
	}
	t := Table{Title: "Settings tried by --auto", Header: []string{"scaling", "distance", "noise", "refine steps", "accuracy",
		"Brier score", ""}}
	for _, trial := range m.Choice.Trials {
		row := []string{trial.Scaling, trial.Distance, number(trial.Noise), fmt.Sprint(trial.RefineSteps), percent(trial.Accuracy),
			number(trial.Brier), map[bool]string{true: "chosen"}[trial == m.Choice.Chosen]}
		if trial.Failure != "" {
			row = append(row[:4], "", "", "failed")
		}
		t.Rows = append(t.Rows, row)
	}
	p.Tables = append(p.Tables, t)
}
