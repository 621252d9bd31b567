package report

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strings"

	"gonum.org/v1/gonum/mat"

	"github.com/lento/lento/dataset"
	"github.com/lento/lento/inspect"
	"github.com/lento/lento/report/internal/chart"
	"github.com/lento/lento/sfa/hierarchy"
)

// The most that a figure of profiles shows.
const (
	mostProfiles = 64
	mostBarred   = 8  // profiles as bars or lines; more become a heat map
	mostNames    = 40 // inputs by name
	mostChannels = 64 // inputs by name, if they are channels
	mostPlanes   = 6  // channels and delays of a picture
)

// inputs describes the rows that a model takes.
type inputs struct {
	Picture
	layout          *dataset.Layout // never nil
	columns, delays int
	angles          int             // each makes two of the columns
	frame           hierarchy.Shape // zero unless a row is a picture
	// bound, if not 0, is the end of a scale that all profiles share.
	bound float64
}

// newInputs takes a layout that may be nil.
func newInputs(layout *dataset.Layout, columns, delays int, picture Picture) (*inputs, error) {
	if layout == nil || layout.Inputs() != columns {
		layout = &dataset.Layout{Width: columns}
	}
	angles := len(layout.Angles)
	layout = layout.OfInputs()
	if len(layout.Names) == 0 && len(layout.Channels) == columns {
		layout = new(*layout)
		layout.Names = layout.Channels
	}
	in := &inputs{Picture: picture, layout: layout, columns: columns, delays: delays, angles: angles}
	in.Down, in.Across = cmp.Or(in.Down, "row"), cmp.Or(in.Across, "column")
	if in.Shape == nil {
		in.Shape = layout.Shape
	}
	size := 1.0
	for _, extent := range in.Shape {
		size *= float64(max(0, extent))
	}
	if in.Shape != nil && size != float64(columns) {
		return nil, fmt.Errorf("the shape %s has %.0f values, and the model takes %d", in.shapeText(), size, columns)
	}
	if frame, err := hierarchy.ShapeOf(in.Shape, ""); err == nil && frame.Height > 1 {
		in.frame = frame
	}
	return in, nil
}

func (in *inputs) shapeText() string {
	return strings.ReplaceAll(strings.Trim(fmt.Sprint(in.Shape), "[]"), " ", " × ")
}

func (in *inputs) isPicture() bool { return in.frame.Height > 0 }

// isNamed reports whether inputs are drawn one by one, by name.
func (in *inputs) isNamed() bool {
	return !in.isPicture() && (len(in.layout.Names) > 0 || in.layout.Table || in.columns <= mostNames)
}

// hasFewChannels reports whether the inputs are the channels of a recording, and few enough to name them all.
func (in *inputs) hasFewChannels() bool {
	return len(in.layout.Channels) > 0 && in.columns*(in.delays+1) <= mostChannels
}

// number returns the number of a column in its file.
func (in *inputs) number(column int) int {
	if in.layout.Columns != nil {
		return in.layout.Columns[column]
	}
	return column + 1
}

// name returns that of an input, which is a column at one of the delays.
func (in *inputs) name(input int) string {
	column, name := input%in.columns, ""
	if len(in.layout.Names) > 0 {
		name = in.layout.Names[column]
	}
	name = cmp.Or(name, fmt.Sprint("column ", in.number(column)))
	if input >= in.columns {
		return fmt.Sprintf("%s at t−%d", name, input/in.columns)
	}
	return name
}

// describe says what a model records of its training rows, and lists their names.
func (in *inputs) describe(p *Page, rows int) {
	selected := in.columns - in.angles
	text := count(rows, "row") + " of " + count(selected, "column")
	if rows == 0 {
		text = "an unknown number of rows of " + count(selected, "column")
	}
	if in.layout.Width != selected {
		text += fmt.Sprintf(" (of %d in the file)", in.layout.Width)
	}
	if in.angles > 0 {
		text += "; " + count(in.angles, "angle") + ", as sine and cosine"
	}
	if len(in.Shape) > 1 {
		text += ", each row " + in.shapeText()
	}
	keys := []dataset.Key{in.layout.Labels, in.layout.Sequence, in.layout.Time, in.layout.Weights}
	for i, role := range []string{"labels", "sequences", "times", "weights"} {
		if k := keys[i]; k != (dataset.Key{}) {
			text += fmt.Sprintf("; %s from %s", role, cmp.Or(k.Name, fmt.Sprint("column ", k.Column)))
		}
	}
	p.fact("Fitted on", "%s", text)
	if len(in.layout.Names) > 0 {
		rows := series(in.columns, func(j int) []string { return []string{fmt.Sprint(in.number(j)), in.name(j)} })
		p.Tables = append(p.Tables, Table{"Columns", []string{"column", "name"}, rows})
	} else if len(in.Shape) < 2 && in.columns > 2*mostNames {
		p.note("If a row is a picture, --shape HxW shows it as one: 15x30 for the speed task.")
	}
}

// profile has a value for each input: a filter, say. One without values keeps a place empty.
type profile struct {
	title  string
	values []float64
}

// profilesOf returns the leading columns of a.
func profilesOf(a mat.Matrix, thing string, most int) []profile {
	_, k := a.Dims()
	titles := numbered(thing, min(k, most))
	return series(len(titles), func(j int) profile { return profile{titles[j], mat.Col(nil, j, a)} })
}

// draw shows profiles in the way that suits the inputs, in rows of the given length if that is not 0. It also returns a
// sentence for the caption.
func (in *inputs) draw(profiles []profile, quantity string, columns int) (chart.Figure, string) {
	switch {
	case in.isPicture():
		return in.pictures(profiles, quantity, columns)
	case len(profiles) > mostBarred && columns == 0:
		return in.heatMap(profiles, quantity)
	case !in.isNamed():
		return in.curves(profiles, quantity, cmp.Or(columns, 2)), ""
	}
	most := mostNames
	if len(profiles) > 4 {
		most = mostNames / 2
	}
	if in.hasFewChannels() {
		most = mostChannels
	}
	shown, remark := in.strongest(profiles, most)
	panels := each(profiles, func(p profile) chart.Panel {
		panel := chart.Panel{Title: p.title, X: in.axis(quantity), Y: chart.Axis{Names: each(shown, in.name)}}
		if p.values != nil {
			panel.Marks = []chart.Mark{chart.Bars{Values: each(shown, func(i int) float64 { return p.values[i] })}}
		}
		return panel
	})
	columns = min(len(panels), cmp.Or(columns, 4))
	return grid(panels, columns, min(320, (wide-80)/float64(columns)-14), max(40, 14*float64(len(shown)))), remark
}

func (in *inputs) axis(quantity string) chart.Axis {
	return chart.Axis{Label: quantity, Min: -1.05 * in.bound, Max: 1.05 * in.bound}
}

// strongest returns, in their order, the inputs that come nearest to the peak of some profile.
func (in *inputs) strongest(profiles []profile, most int) (shown []int, remark string) {
	strength := make([]float64, in.columns*(in.delays+1))
	for _, p := range profiles {
		for i, v := range relative(p.values) {
			if math.Abs(v) > strength[i] {
				strength[i] = math.Abs(v)
			}
		}
	}
	shown = series(len(strength), func(i int) int { return i })
	if len(shown) <= most {
		return shown, ""
	}
	slices.SortStableFunc(shown, func(i, j int) int { return cmp.Compare(strength[j], strength[i]) })
	shown = shown[:most]
	slices.SortFunc(shown, func(i, j int) int { return cmp.Or(i%in.columns-j%in.columns, i-j) })
	return shown, fmt.Sprintf(" Of %s, the %d with the largest values are shown.", count(len(strength), "input"), most)
}

// relative divides values by their peak.
func relative(values []float64) []float64 {
	top := peak(values)
	return each(values, func(v float64) float64 { return v / top })
}

// relativeScale suits the relative values of the profiles.
func relativeScale(profiles []profile, quantity string) *chart.Scale {
	scale := &chart.Scale{Label: quantity + " / largest", Ramp: chart.Blues, Max: 1}
	if slices.ContainsFunc(profiles, func(p profile) bool { low, _ := extent(p.values); return low < 0 }) {
		scale.Ramp, scale.Min = chart.Diverging, -1
	}
	return scale
}

func (in *inputs) heatMap(profiles []profile, quantity string) (chart.Figure, string) {
	most := mostNames
	if len(in.layout.Names) == 0 && !in.layout.Table {
		most = math.MaxInt
	} else if in.hasFewChannels() {
		most = mostChannels
	}
	shown, remark := in.strongest(profiles, most)
	image := chart.Image{Values: make([]float64, len(shown)*len(profiles)), Columns: len(profiles),
		Scale: relativeScale(profiles, quantity)}
	for j, p := range profiles {
		values := relative(p.values)
		for row, i := range shown {
			image.Values[row*len(profiles)+j] = values[i]
		}
	}
	thing, _, _ := strings.Cut(profiles[0].title, " ")
	tallest := 14.0 * mostNames
	if in.hasFewChannels() {
		tallest = 14 * mostChannels
	}
	f := single(min(wide-160, 36*float64(len(profiles))), min(max(60, 14*float64(len(shown))), tallest),
		counting(thing, len(profiles)), chart.Axis{Names: each(shown, in.name)}, image)
	f.Panels[0].X.Min, f.Panels[0].X.Max, f.Scale = 0.5, float64(len(profiles))+0.5, image.Scale
	return f, remark + " Each " + thing + " is divided by its largest value."
}

// curves suits many columns without names, whose order is likely to mean something.
func (in *inputs) curves(profiles []profile, quantity string, columns int) chart.Figure {
	columns = min(columns, len(profiles))
	x := counting("column", in.columns*(in.delays+1))
	if in.layout.Columns != nil {
		x.Label = "selected column"
	}
	if in.delays > 0 {
		x.Label += ", at one delay after another"
	}
	panels := each(profiles, func(p profile) chart.Panel {
		panel := chart.Panel{Title: p.title, X: x, Y: in.axis(quantity)}
		if p.values != nil {
			panel.Marks = []chart.Mark{envelopeMark(inspect.EnvelopeOf(p.values, wide/columns), 0)}
		}
		return panel
	})
	return grid(panels, columns, wide/float64(columns)-45, 110)
}

// plane returns one channel of a picture at one delay.
func (in *inputs) plane(values []float64, plane int) []float64 {
	f := in.frame
	values, channel := values[plane/f.Channels*in.columns:], plane%f.Channels
	if f.Planar {
		return values[channel*f.Height*f.Width:][:f.Height*f.Width]
	}
	return series(f.Height*f.Width, func(pixel int) float64 { return values[pixel*f.Channels+channel] })
}

func (in *inputs) planeName(plane int) (name string) {
	if in.frame.Channels > 1 {
		name = fmt.Sprint(", channel ", plane%in.frame.Channels+1)
	}
	if delay := plane / in.frame.Channels; delay > 0 {
		name += fmt.Sprint(", t−", delay)
	}
	return name
}

func (in *inputs) pictures(profiles []profile, quantity string, columns int) (chart.Figure, string) {
	all, scale := in.frame.Channels*(in.delays+1), relativeScale(profiles, quantity)
	planes := min(all, mostPlanes)
	remark, scaled := " Colours are relative to the largest value of each.", relative
	if in.bound > 0 {
		scale, remark, scaled = &chart.Scale{Label: quantity, Ramp: chart.Diverging, Min: -in.bound, Max: in.bound}, "", slices.Clone
	}
	remark += firstOf(planes, all, "plane")
	if most := mostProfiles / planes; len(profiles) > most && columns == 0 {
		profiles, remark = profiles[:most], remark+fmt.Sprintf(" There is room for the first %d.", most)
	}
	if columns == 0 {
		longest := 6
		if len(profiles) > 18 && planes == 1 {
			longest = 8
		}
		rows := (len(profiles) + longest - 1) / longest
		columns = (len(profiles) + rows - 1) / rows
	}
	x := chart.Axis{Label: in.Across, Min: 0.5, Max: float64(in.frame.Width) + 0.5, Whole: true}
	y := chart.Axis{Label: in.Down, Min: 0.5, Max: float64(in.frame.Height) + 0.5, Whole: true, Down: true}
	var panels []chart.Panel
	for row := range slices.Chunk(profiles, columns) { // the planes of a profile lie one below another
		for plane := range planes {
			for j := range columns {
				panel := chart.Panel{X: x, Y: y}
				if j < len(row) && row[j].values != nil {
					panel.Title = row[j].title + in.planeName(plane)
					panel.Marks = []chart.Mark{chart.Image{Values: in.plane(scaled(row[j].values), plane), Columns: in.frame.Width,
						Scale: scale}}
				}
				panels = append(panels, panel)
			}
		}
	}
	width, aspect := min(240, (wide-20)/float64(columns)-12), min(2, max(0.25, float64(in.frame.Height)/float64(in.frame.Width)))
	width = min(width, 170/aspect)
	f := grid(panels, columns, math.Round(width), math.Round(max(40, width*aspect)))
	f.Scale = scale
	return f, remark
}
