package chart

import (
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"
)

// Axis is one side of a panel. The zero value is linear, and covers the panel's marks with a little to spare.
type Axis struct {
	Label string
	// Min and Max, if they differ, are its ends.
	Min, Max float64
	// Log makes it logarithmic, unless it would hold no positive number.
	Log bool
	// Whole puts ticks at whole numbers only.
	Whole bool
	// Names makes it a list of categories at 0, 1 and so on. As many names are written as there is room for.
	Names []string
	// Ticks, if set, takes the place of round numbers on a horizontal axis. As many are written as there is room for.
	Ticks []Tick
	// Down makes a vertical axis begin at the top, as one with Names does.
	Down bool
	// Bare leaves out the text of the ticks.
	Bare bool
}

// Tick is a place on an axis, and its text.
type Tick struct {
	At   float64
	Text string
}

func (a Axis) fixed() bool { return a.Min < a.Max && max(-a.Min, a.Max) <= huge }

const (
	// huge bounds the ends of an axis, so that their difference is finite.
	huge = 1e300
	// decades is the most that a logarithmic axis spans below its largest value or 1, whichever is less.
	decades = 16
	// nameRoom is the width to which a category's name is cut.
	nameRoom = 170
)

// span collects the range of some numbers.
type span struct {
	low, high, positive float64 // positive is the least number above 0
	grounded            bool    // whether bars stand on 0
}

func newSpan() *span { return &span{low: math.Inf(1), high: math.Inf(-1), positive: math.Inf(1)} }

func (s *span) add(values ...float64) {
	for _, v := range values {
		if !(math.Abs(v) <= huge) {
			continue
		}
		s.low, s.high = min(s.low, v), max(s.high, v)
		if v > 1/huge {
			s.positive = min(s.positive, v)
		}
	}
}

type tick struct {
	at   float64
	text string
}

// ruler is an axis with its ends and its ticks settled.
type ruler struct {
	Axis
	low, high float64 // logarithms, if the axis is logarithmic
	ticks     []tick
	slanted   bool
}

func newRuler(a Axis, s *span, length float64, vertical bool) *ruler {
	r := &ruler{Axis: a}
	r.Log = a.Log && (a.fixed() && a.Min > 0 || !a.fixed() && s.positive <= huge)
	if a.Names != nil {
		r.low, r.high, r.Down = -0.5, float64(len(a.Names))-0.5, true
		r.nameTicks(length, vertical)
		return r
	}
	r.settle(s)
	if a.Ticks != nil {
		r.givenTicks(length)
		return r
	}
	spacing := 44.0
	if vertical {
		spacing = 30
	}
	for most := max(2, length/spacing); ; most *= 0.8 {
		crowded := r.ticks
		if r.Log {
			r.ticks = logTicks(r.low, r.high, most, a.Whole)
		} else {
			r.ticks = linearTicks(r.low, r.high, most, a.Whole)
		}
		if len(r.ticks) < 2 && crowded != nil { // one tick alone tells no scale
			r.ticks = []tick{crowded[0], crowded[len(crowded)-1]}
		}
		if vertical || len(r.ticks) < 3 || (r.widest()+12)*float64(len(r.ticks)-1) <= length*r.covered() {
			return r
		}
	}
}

// givenTicks keeps those of the axis's own ticks that neither touch the one before nor stick out at an end.
func (r *ruler) givenTicks(length float64) {
	const gap, overhang = 12, 8
	free := -float64(overhang)
	for _, t := range r.Ticks {
		middle, half := length*r.share(t.At), min(nameRoom, textWidth(t.Text, small))/2
		if middle-half >= free && middle+half <= length+overhang {
			r.ticks, free = append(r.ticks, tick{t.At, t.Text}), middle+half+gap
		}
	}
}

// covered returns the share of the axis that lies between its first and last ticks.
func (r *ruler) covered() float64 {
	return r.share(r.ticks[len(r.ticks)-1].at) - r.share(r.ticks[0].at)
}

func (r *ruler) settle(s *span) {
	fixed := r.fixed()
	switch {
	case fixed && r.Log:
		r.low, r.high = math.Log10(max(r.Min, 1/huge)), math.Log10(max(r.Max, 1/huge))
	case fixed:
		r.low, r.high = r.Min, r.Max
	case r.Log:
		r.high = math.Log10(s.high)
		r.low = max(math.Log10(s.positive), min(0, r.high)-decades)
		if s.grounded {
			r.low = math.Floor(r.low - 0.3)
		}
	case s.low > s.high:
		r.low, r.high = 0, 1
	default:
		r.low, r.high = s.low, s.high
	}
	if size := max(-r.low, r.high); r.high-r.low <= 1e-12*size || r.high-r.low < 1/huge {
		margin := 0.5
		if !r.Log && size > 1/huge {
			margin = size / 10
		}
		r.high += margin
		if !s.grounded || r.low != 0 {
			r.low -= margin
		}
	} else if !fixed {
		spare := 0.05 * (r.high - r.low)
		r.high += spare
		if !s.grounded || r.low != 0 && !r.Log {
			r.low -= spare
		}
	}
}

// share returns how far along the axis a value lies. It is outside 0 to 1 for a value beyond it.
func (r *ruler) share(v float64) float64 {
	if r.Log {
		v = math.Log10(max(0, v))
	}
	return (v - r.low) / (r.high - r.low)
}

// widest returns the width of the widest tick's text.
func (r *ruler) widest() (width float64) {
	for _, t := range r.ticks {
		width = max(width, min(nameRoom, textWidth(t.text, small)))
	}
	return width
}

// nameTicks slants names that do not fit side by side, unless they are short enough to be numbers and can be thinned.
func (r *ruler) nameTicks(length float64, vertical bool) {
	const lineHeight, slantedHeight, short = 12, 16, 26
	for i, name := range r.Names {
		r.ticks = append(r.ticks, tick{float64(i), name})
	}
	each, need := length/float64(max(1, len(r.Names))), float64(lineHeight)
	if !vertical {
		need = r.widest() + 6
		if need > each && need > short {
			r.slanted, need = true, slantedHeight
		}
	}
	every := 1
	for i := 0; float64(every)*each < need; i++ {
		every = []int{2, 5, 10}[i%3] * int(math.Pow10(i/3))
	}
	r.ticks = slices.DeleteFunc(r.ticks, func(t tick) bool { return int(t.at)%every != 0 || t.text == "" })
}

// linearTicks returns about most round numbers or fewer, but two if it can.
func linearTicks(low, high, most float64, whole bool) (ticks []tick) {
	power := math.Floor(math.Log10((high - low) / most))
	for _, factor := range []float64{10, 5, 2, 1, 0.5} {
		step := factor * math.Pow(10, power)
		if whole && step < 1 {
			step = 1
		}
		if len(ticks) >= 2 && (high-low)/step > most {
			break
		}
		ticks = nil
		slack := 1e-9 * (high - low)
		for first, i := math.Ceil((low-slack)/step), 0.0; (first+i)*step <= high+slack && i < 100; i++ {
			ticks = append(ticks, tick{(first + i) * step, Format((first+i)*step, 14)})
		}
	}
	return ticks
}

// logTicks takes the logarithms of the ends.
func logTicks(low, high, most float64, whole bool) (ticks []tick) {
	if high-low < 0.8 {
		return linearTicks(math.Pow(10, low), math.Pow(10, high), most, whole)
	}
	factors, every := []float64{1}, math.Ceil((high-low)/(most+1))
	if 3*(high-low) <= most+1 || math.Floor(high)-math.Ceil(low) < 1 {
		factors, every = []float64{1, 2, 5}, 1
	}
	for power := every * math.Floor(low/every); power <= min(high, math.Log10(huge)); power += every {
		for _, factor := range factors {
			if at := power + math.Log10(factor); at >= low-1e-9 && at <= high+1e-9 && (!whole || power >= 0) {
				text := Format(factor*math.Pow(10, power), 3)
				if power >= 5 || power > 2 && high >= 7 {
					text = fmt.Sprintf("%ve%v", factor, power)
				}
				ticks = append(ticks, tick{factor * math.Pow(10, power), text})
			}
		}
	}
	return ticks
}

// Format writes a number with at most the given significant digits, and a dash for NaN.
func Format(v float64, digits int) string {
	size := math.Abs(v)
	switch {
	case math.IsNaN(v):
		return "–"
	case math.IsInf(v, 0):
		return map[bool]string{true: "−"}[v < 0] + "∞"
	case v == 0:
		return "0"
	}
	text := strconv.FormatFloat(v, 'e', digits-1, 64)
	short, _ := strconv.ParseFloat(text, 64)
	if size >= 0.9999e-4 && size < 1e7 {
		text = strconv.FormatFloat(short, 'f', -1, 64)
	} else {
		text = strings.NewReplacer("e+0", "e", "e+", "e", "e-0", "e-").Replace(strconv.FormatFloat(short, 'e', -1, 64))
	}
	return strings.ReplaceAll(text, "-", "−")
}
