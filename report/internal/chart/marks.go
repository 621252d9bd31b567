package chart

import (
	"cmp"
	"image"
	"math"
	"slices"
)

// Mark is something that is drawn in a panel. Its colour is blue by default.
type Mark interface {
	extend(x, y *span)
	draw(f *frame)
}

// runs returns the places of the pairs of values, split where one is NaN.
func (f *frame) runs(x, y []float64) (runs [][]point) {
	broken := true
	for i := range y {
		if math.IsNaN(x[i]) || math.IsNaN(y[i]) {
			broken = true
			continue
		}
		if broken {
			runs, broken = append(runs, nil), false
		}
		runs[len(runs)-1] = append(runs[len(runs)-1], f.place(x[i], y[i]))
	}
	return runs
}

// Line joins pairs of values.
type Line struct {
	X, Y []float64
	Style
	// Width is 1.5 by default.
	Width float64
	// Dots also marks each pair.
	Dots bool
}

func (l Line) extend(x, y *span) { x.add(l.X...); y.add(l.Y...) }

func (l Line) draw(f *frame) {
	color, width := cmp.Or(l.Color, Blue), cmp.Or(l.Width, 1.5)
	for _, run := range f.runs(l.X, l.Y) {
		if len(run) == 1 {
			f.discs(run, width, color)
		} else {
			f.path(run, pen{stroke: color, width: width, dashed: l.Dashed})
		}
	}
	if l.Dots {
		Dots{X: l.X, Y: l.Y, Style: l.Style, Radius: 3}.draw(f)
	}
}

// Band fills the space between two lines, and outlines it so that a single spike shows.
type Band struct {
	X, Low, High []float64
	Color        Color
}

func (b Band) extend(x, y *span) { x.add(b.X...); y.add(b.Low...); y.add(b.High...) }

func (b Band) draw(f *frame) {
	color, highs := cmp.Or(b.Color, Blue), f.runs(b.X, b.High)
	for i, low := range f.runs(b.X, b.Low) {
		slices.Reverse(low)
		if len(low) == 1 && low[0] == highs[i][0] {
			f.discs(low, 0.8, color)
		} else {
			f.path(append(highs[i], low...), pen{stroke: color, fill: color, width: 0.7})
		}
	}
}

// Dots marks pairs of values. One beyond the vertical axis is a triangle that points to it.
type Dots struct {
	X, Y []float64
	Style
	// Radius is 4 by default.
	Radius float64
	// Labels, if set, holds a text for each dot. Each is put where it hides no other, or left out if there is no such place.
	Labels []string
}

func (d Dots) extend(x, y *span) { x.add(d.X...); y.add(d.Y...) }

func (d Dots) draw(f *frame) {
	radius, byShape := cmp.Or(d.Radius, 4), [down + 1][]point{}
	var places []point
	var labels []string
	for i := range d.Y {
		if math.IsNaN(d.X[i]) || math.IsNaN(d.Y[i]) {
			continue
		}
		at, shape := f.place(d.X[i], d.Y[i]), d.Shape
		if share := f.along.share(d.Y[i]); share > 1+1e-9 {
			shape = up
		} else if share < -1e-9 {
			shape = down
		}
		byShape[shape] = append(byShape[shape], at)
		if d.Labels != nil {
			places, labels = append(places, at), append(labels, d.Labels[i])
			f.taken = append(f.taken, box{at.x - radius, at.y - radius, 2 * radius, 2 * radius})
		}
	}
	for shape, centres := range byShape {
		if centres != nil {
			drawDots(f, centres, Shape(shape), radius, cmp.Or(d.Color, Blue))
		}
	}
	for i, at := range places {
		if labels[i] != "" {
			f.annotate(at, radius, labels[i])
		}
	}
}

func drawDots(s surface, centres []point, shape Shape, radius float64, c Color) {
	if shape == Disc {
		s.discs(centres, radius, c)
		return
	}
	outline := [...][]point{
		Square: box{-0.9, -0.9, 1.8, 1.8}.corners(), Diamond: {{0, -1.25}, {1.25, 0}, {0, 1.25}, {-1.25, 0}},
		up: {{0, -1.4}, {1.3, 1}, {-1.3, 1}}, down: {{0, 1.4}, {1.3, -1}, {-1.3, -1}},
	}[shape]
	for _, at := range centres {
		corners := make([]point, len(outline))
		for i, p := range outline {
			corners[i] = point{at.x + radius*p.x, at.y + radius*p.y}
		}
		s.path(corners, pen{fill: c})
	}
}

// annotate writes a text in the nearest free place beside a dot, with a thread to it if that is not next to it.
func (f *frame) annotate(dot point, radius float64, text string) {
	const height, farthest = 13, 8
	width := min(nameRoom, textWidth(text, small))
	for step := range 2*farthest + 1 {
		rise := float64((step + 1) / 2 * (1 - 2*(step%2)) * height)
		for _, side := range []float64{1, -1} {
			near := point{dot.x + side*(radius+3+math.Abs(rise)/3), dot.y + rise}
			b := box{min(near.x, near.x+side*width), near.y - height/2, width, height - 1}
			if b.x < f.x || b.x+b.w > f.x+f.w || b.y < f.y || b.y+b.h > f.y+f.h || slices.ContainsFunc(f.taken, b.overlaps) {
				continue
			}
			f.taken = append(f.taken, box{b.x - 5, b.y, b.w + 10, b.h})
			if step > 0 {
				f.path([]point{dot, {near.x - side, near.y}}, pen{stroke: Grey, width: 0.6})
			}
			f.text(label{at: point{b.x, near.y}, text: text, size: small, color: Ink, room: nameRoom})
			return
		}
	}
}

// Bars draws a horizontal bar for each category of the vertical axis.
type Bars struct {
	Values []float64
	Color  Color
	// Slot, from 0, is the place of these bars among Slots that share each category.
	Slot, Slots int
	// Text, if set, is written at the end of each bar.
	Text []string
	// Errors, if set, holds how far a whisker reaches to each side of each bar's end. NaN draws none.
	Errors []float64
}

func (b Bars) extend(x, _ *span) {
	for i, reach := range b.Errors {
		x.add(b.Values[i] + reach)
	}
	x.add(b.Values...)
	x.add(0)
	x.grounded = true
}

func (b Bars) draw(f *frame) {
	const filled = 0.76
	thick := filled / float64(max(1, b.Slots))
	for i, v := range b.Values {
		top := float64(i) - filled/2 + float64(b.Slot)*thick
		from, to, color := f.place(0, top), f.place(0, top+thick), cmp.Or(b.Color, Blue)
		if !math.IsNaN(v) {
			to = f.place(v, top+thick)
			f.path(box{from.x, from.y, to.x - from.x, to.y - from.y}.corners(), pen{fill: color})
		}
		y, left, right := (from.y+to.y)/2, max(from.x, to.x), max(from.x, to.x)
		if b.Errors != nil && !math.IsNaN(v+b.Errors[i]) {
			const tip = 3
			left, right = f.place(v-b.Errors[i], top).x, f.place(v+b.Errors[i], top).x
			f.path([]point{{left, y - tip}, {left, y + tip}, {left, y}, {right, y}, {right, y - tip},
				{right, y + tip}}, pen{stroke: Ink, width: 1})
		}
		if b.Text == nil {
			continue
		}
		l := label{at: point{right + 3, y}, text: b.Text[i], size: small, color: Ink}
		if l.at.x+textWidth(l.text, small) > f.x+f.w-2 {
			l.at.x, l.anchor, l.color = left-3, end, inkOn(color)
		}
		f.text(l)
	}
}

// Rule is a line across the panel at one value.
type Rule struct {
	At       float64
	Vertical bool
	Style
}

func (r Rule) extend(x, y *span) {
	if r.Vertical {
		y = x
	}
	y.add(r.At)
}

func (r Rule) draw(f *frame) {
	at := f.place(r.At, r.At)
	ends := []point{{f.x, at.y}, {f.x + f.w, at.y}}
	if r.Vertical {
		ends = []point{{at.x, f.y}, {at.x, f.y + f.h}}
	}
	if !math.IsNaN(r.At) {
		f.taken = append(f.taken, box{ends[0].x, ends[0].y, ends[1].x - ends[0].x, ends[1].y - ends[0].y})
		f.path(ends, pen{stroke: cmp.Or(r.Color, Blue), width: 1.2, dashed: r.Dashed})
	}
}

// Image fills the panel with a matrix, the first row at the top.
type Image struct {
	Values  []float64
	Columns int
	Scale   *Scale
	// Text, if set, gives what is written in a cell, where the cells are large enough.
	Text func(row, column int) string
	// Least says which of the cells that share a pixel shows: that of the least magnitude, and not of the largest.
	Least bool
}

func (Image) extend(_, _ *span) {}

func (m Image) draw(f *frame) {
	const leastWidth, leastHeight = 22, 14
	rows := len(m.Values) / m.Columns
	f.cells(f.box, m.picture(min(m.Columns, int(f.w)), min(rows, int(f.h))))
	w, h := f.w/float64(m.Columns), f.h/float64(rows)
	if m.Text == nil || w < leastWidth || h < leastHeight {
		return
	}
	for i, v := range m.Values {
		row, column := i/m.Columns, i%m.Columns
		if text := m.Text(row, column); text != "" {
			at := point{f.x + w*(float64(column)+0.5), f.y + h*(float64(row)+0.5)}
			size := min(small, math.Floor((w-2)/textWidth(text, 1)))
			f.text(label{at: at, text: text, size: max(1, size), anchor: middle, color: inkOn(m.Scale.At(v))})
		}
	}
}

func (m Image) picture(width, height int) *image.Paletted {
	rows, kept := len(m.Values)/m.Columns, slices.Repeat([]float64{math.NaN()}, width*height)
	for i, v := range m.Values {
		at := &kept[i/m.Columns*height/rows*width+i%m.Columns*width/m.Columns]
		if math.IsNaN(*at) || !math.IsNaN(v) && (math.Abs(v) < math.Abs(*at)) == m.Least {
			*at = v
		}
	}
	picture := image.NewPaletted(image.Rect(0, 0, width, height), m.Scale.palette())
	for i, v := range kept {
		picture.Pix[i] = m.Scale.shade(v)
	}
	return picture
}
