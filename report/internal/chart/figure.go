package chart

import (
	"cmp"
	"math"
	"slices"
)

// Figure is a grid of panels, filled row by row.
type Figure struct {
	Panels []Panel
	// Columns is the number of panels in a row. The default is 1.
	Columns int
	// Width and Height are those of each panel within its axes.
	Width, Height float64
	// Legend stands above the panels, and Scale, if set, as a bar of colours to their right.
	Legend []Key
	Scale  *Scale
}

// Panel is a pair of axes with marks between them. One without marks leaves its place empty.
type Panel struct {
	Title string
	X, Y  Axis
	Marks []Mark
}

// Key is an entry of a legend. It shows a line, a dot or both, or else a patch of colour.
type Key struct {
	Text string
	Style
	Line, Dot bool
}

const (
	gap        = 6 // around a figure, and on each side of a panel
	tickLength = 3
	line       = 17 // the height of a line of text
	keyWidth   = 22
	barWidth   = 12
	barHeight  = 220 // at most
)

// frame is a panel in its place.
type frame struct {
	surface
	Panel
	box
	across, along *ruler // the horizontal and the vertical axis
	taken         []box  // by what the label of a dot must not hide
}

func newFrame(p Panel, width, height float64) *frame {
	x, y := newSpan(), newSpan()
	for _, m := range p.Marks {
		m.extend(x, y)
	}
	return &frame{
		Panel: p, box: box{w: width, h: height}, across: newRuler(p.X, x, width, false), along: newRuler(p.Y, y, height, true),
	}
}

// place returns where a pair of values lies, pinned to the panel's edges.
func (f *frame) place(x, y float64) point {
	across, along := min(1, max(0, f.across.share(x))), min(1, max(0, f.along.share(y)))
	if !f.along.Down {
		along = 1 - along
	}
	return point{f.x + across*f.w, f.y + along*f.h}
}

// tickRoom returns how far the text of the ticks reaches to the left of the panel, and below it.
func (f *frame) tickRoom() (left, below float64) {
	if !f.Y.Bare {
		left = 3*tickLength + f.along.widest()
	}
	if f.across.slanted && !f.X.Bare {
		below = line + f.across.widest()/math.Sqrt2
	} else if !f.X.Bare {
		below = line
	}
	return left, below
}

// margins returns the room that the panel's text needs on each side.
func (f *frame) margins() (left, right, above, below float64) {
	lineFor := func(text string) float64 { return line * float64(min(1, len(text))) }
	left, below = f.tickRoom()
	left, above, below = left+lineFor(f.Y.Label), lineFor(f.Title), below+lineFor(f.X.Label)
	for _, t := range f.across.ticks {
		at, width := f.w*f.across.share(t.at), min(nameRoom, textWidth(t.text, small))
		if f.across.slanted && !f.X.Bare {
			left = max(left, width/math.Sqrt2-at)
		} else if !f.X.Bare {
			left, right = max(left, width/2-at-gap/2), max(right, at+width/2-f.w-gap/2)
		}
	}
	wide, tall := max(0, textWidth(f.X.Label, normal)-f.w)/2, max(0, textWidth(f.Y.Label, normal)-f.h)/2
	return max(left, wide), max(right, wide), max(above, tall), max(below, tall)
}

func (f *frame) draw() {
	rule, grid := pen{stroke: Grey, width: 1}, pen{stroke: Pale, width: 0.7}
	for _, t := range f.across.ticks {
		x := f.place(t.at, 0).x
		if f.X.Names == nil {
			f.path([]point{{x, f.y}, {x, f.y + f.h}}, grid)
		}
		if f.X.Bare {
			continue
		}
		l := label{at: point{x, f.y + f.h + 11}, text: t.text, size: small, anchor: middle, color: Ink, room: nameRoom}
		if f.across.slanted {
			l.at.y, l.anchor, l.angle = f.y+f.h+7, end, 45
		}
		f.path([]point{{x, f.y + f.h}, {x, f.y + f.h + tickLength}}, rule)
		f.text(l)
	}
	for _, t := range f.along.ticks {
		y := f.place(0, t.at).y
		if f.Y.Names == nil {
			f.path([]point{{f.x, y}, {f.x + f.w, y}}, grid)
		}
		if !f.Y.Bare {
			f.path([]point{{f.x - tickLength, y}, {f.x, y}}, rule)
			f.text(label{at: point{f.x - 2*tickLength, y}, text: t.text, size: small, anchor: end, color: Ink, room: nameRoom})
		}
	}
	for _, m := range f.Marks {
		m.draw(f)
	}
	f.path(append(f.corners(), point{f.x, f.y}), rule)
	left, below := f.tickRoom()
	for _, l := range []label{
		{at: point{f.x + f.w/2, f.y - 10}, text: f.Title, size: normal, room: f.w + gap},
		{at: point{f.x + f.w/2, f.y + f.h + below + 10}, text: f.X.Label, size: normal},
		{at: point{f.x - left - 11, f.y + f.h/2}, text: f.Y.Label, size: normal, angle: 90},
	} {
		l.anchor, l.color = middle, Ink
		if l.text != "" {
			f.text(l)
		}
	}
}

// layout is a figure with the place of everything.
type layout struct {
	Figure
	width, height float64
	frames        []*frame
	keys          []point
	bar           box
	barRuler      *ruler
}

func (f Figure) layOut() *layout {
	l := &layout{Figure: f}
	columns := max(1, min(f.Columns, len(f.Panels)))
	rows := (len(f.Panels) + columns - 1) / columns
	lefts, rights := make([]float64, columns), make([]float64, columns)
	aboves, belows := make([]float64, rows), make([]float64, rows)
	for i, p := range f.Panels {
		l.frames = append(l.frames, newFrame(p, f.Width, f.Height))
		c, r := i%columns, i/columns
		if p.Marks != nil {
			left, right, above, below := l.frames[i].margins()
			lefts[c], rights[c] = max(lefts[c], left), max(rights[c], right)
			aboves[r], belows[r] = max(aboves[r], above), max(belows[r], below)
		}
	}
	xs, width := lineUp(lefts, rights, f.Width)
	ys, height := lineUp(aboves, belows, f.Height)
	l.width = width
	top := l.placeKeys(xs[0])
	for i, frame := range l.frames {
		frame.x, frame.y = xs[i%columns], top+ys[i/columns]
	}
	l.height = top + height
	if f.Scale != nil {
		tall := max(min(barHeight, ys[rows-1]+f.Height-ys[0]), textWidth(f.Scale.Label, normal), 60)
		ends := newSpan()
		ends.add(f.Scale.Min)
		l.bar = box{width + gap, top + ys[0], barWidth, tall}
		l.barRuler = newRuler(Axis{Min: f.Scale.Min, Max: f.Scale.Max, Log: f.Scale.Log}, ends, tall, true)
		l.width = max(l.width, l.bar.x+barWidth+2*tickLength+l.barRuler.widest()+line+gap)
		l.height = max(l.height, l.bar.y+tall+2*gap)
	}
	l.width, l.height = math.Ceil(l.width), math.Ceil(l.height)
	return l
}

// lineUp returns where each of some panels with these margins begins, and the length of all.
func lineUp(before, after []float64, size float64) (starts []float64, length float64) {
	length = gap / 2
	for i := range before {
		starts = append(starts, math.Ceil(length+gap+before[i]))
		length = starts[i] + size + after[i] + gap
	}
	return starts, length + gap/2
}

// placeKeys sets the legend in lines from the left edge given, and returns its height.
func (l *layout) placeKeys(left float64) (height float64) {
	const leastWidth = 520
	at, right := point{left, gap + line/2}, max(l.width, leastWidth)
	for _, k := range l.Legend {
		width := keyWidth + min(2*nameRoom, textWidth(k.Text, normal)) + 2*gap
		if at.x > left && at.x+width > right {
			at = point{left, at.y + line}
		}
		l.keys = append(l.keys, at)
		at.x, l.width, height = at.x+width+gap, max(l.width, at.x+width), at.y+line/2
	}
	return height
}

func (l *layout) draw(s surface) {
	s.path(box{0, 0, l.width, l.height}.corners(), pen{fill: White})
	for i, k := range l.Legend {
		at, color := l.keys[i], cmp.Or(k.Color, Blue)
		if k.Line {
			s.path([]point{at, {at.x + keyWidth - 3, at.y}}, pen{stroke: color, width: 1.8, dashed: k.Dashed})
		}
		if k.Dot {
			drawDots(s, []point{{at.x + 9.5, at.y}}, k.Shape, 3.5, color)
		} else if !k.Line {
			s.path(box{at.x + 7, at.y - 5, 11, 11}.corners(), pen{fill: color})
		}
		s.text(label{at: point{at.x + keyWidth + 1, at.y}, text: k.Text, size: normal, color: Ink, room: 2 * nameRoom})
	}
	for _, f := range l.frames {
		f.surface = s
		if f.Marks != nil {
			f.draw()
		}
	}
	if l.Scale != nil {
		l.drawBar(s)
	}
}

func (l *layout) drawBar(s surface) {
	b, r, rule := l.bar, l.barRuler, pen{stroke: Grey, width: 1}
	values := make([]float64, shades)
	for i := range values {
		values[i] = r.low + (r.high-r.low)*float64(i)/(shades-1)
		if r.Log {
			values[i] = math.Pow(10, values[i])
		}
	}
	slices.Reverse(values)
	s.cells(b, Image{Values: values, Columns: 1, Scale: l.Scale}.picture(1, shades))
	s.path(append(b.corners(), point{b.x, b.y}), rule)
	for _, t := range r.ticks {
		y := b.y + b.h*(1-r.share(t.at))
		s.path([]point{{b.x + b.w, y}, {b.x + b.w + tickLength, y}}, rule)
		s.text(label{at: point{b.x + b.w + 2*tickLength, y}, text: t.text, size: small, color: Ink})
	}
	at := point{b.x + b.w + 2*tickLength + r.widest() + 11, b.y + b.h/2}
	s.text(label{at: at, text: l.Scale.Label, size: normal, anchor: middle, angle: 90, color: Ink})
}
