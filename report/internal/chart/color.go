package chart

import (
	"image/color"
	"math"
)

func rgb(v uint32) Color {
	return Color{R: uint8(v >> 16), G: uint8(v >> 8), B: uint8(v), A: math.MaxUint8}
}

// The colours of Okabe and Ito, which stay apart under the common kinds of colour blindness, and some greys.
var (
	Blue      = rgb(0x0072b2)
	Orange    = rgb(0xe69f00)
	Green     = rgb(0x009e73)
	Vermilion = rgb(0xd55e00)
	Purple    = rgb(0xcc79a7)
	Sky       = rgb(0x56b4e9)
	Ink       = rgb(0x222222)
	Grey      = rgb(0x8c8c8c)
	Pale      = rgb(0xe8e8e8)
	White     = rgb(0xffffff)
)

// Shape is that of a dot.
type Shape int

// The shapes.
const (
	Disc Shape = iota
	Square
	Diamond
	up
	down
)

// Style tells one series from another.
type Style struct {
	Color  Color
	Dashed bool
	Shape  Shape
}

// Series returns the style of series i. When the colours run out they come again, dashed and with another shape.
func Series(i int) Style {
	colors := [...]Color{Blue, Orange, Green, Vermilion, Purple, Sky, Ink, Grey}
	round := i / len(colors) % 2
	return Style{colors[i%len(colors)], round == 1, Shape(round)}
}

// Faint returns a colour with an opacity from 0 to 1.
func Faint(c Color, opacity float64) Color {
	c.A = uint8(opacity * math.MaxUint8)
	return c
}

func opacity(c Color) float64 { return float64(c.A) / math.MaxUint8 }

// Ramp is a list of colours at equal distances.
type Ramp []uint32

// Ramps whose lightness alone tells the order: Viridis of van der Walt and Smith, and Blues and Diverging from Brewer's
// schemes. Diverging is lightest in the middle.
var (
	Viridis   = Ramp{0x440154, 0x472d7b, 0x3b528b, 0x2c728e, 0x21918c, 0x28ae80, 0x5ec962, 0xaddc30, 0xfde725}
	Blues     = Ramp{0xf7fbff, 0xdeebf7, 0xc6dbef, 0x9ecae1, 0x6baed6, 0x4292c6, 0x2171b5, 0x08519c, 0x08306b}
	Diverging = Ramp{0x2166ac, 0x4393c3, 0x92c5de, 0xd1e5f0, 0xf7f7f7, 0xfddbc7, 0xf4a582, 0xd6604d, 0xb2182b}
)

func (r Ramp) at(share float64) Color {
	place := share * float64(len(r)-1)
	i := min(int(place), len(r)-2)
	from, to := rgb(r[i]), rgb(r[i+1])
	mix := func(a, b uint8) uint8 {
		return uint8(math.Round(float64(a) + (place-float64(i))*(float64(b)-float64(a))))
	}
	return Color{R: mix(from.R, to.R), G: mix(from.G, to.G), B: mix(from.B, to.B), A: math.MaxUint8}
}

// Scale gives each number a colour.
type Scale struct {
	Label    string
	Ramp     Ramp
	Min, Max float64
	// Log spaces the colours by logarithms. It needs a positive Min.
	Log bool
	// Undefined is the colour of NaN. The default is a pale grey.
	Undefined Color
}

// shades is the number of colours of a scale. It is odd, so that one lies in the middle.
const shades = 127

// shade returns the index of a number's colour in the palette.
func (s *Scale) shade(v float64) uint8 {
	share := (v - s.Min) / (s.Max - s.Min)
	if s.Log {
		share = math.Log(v/s.Min) / math.Log(s.Max/s.Min)
	}
	switch {
	case math.IsNaN(v):
		return shades
	case !(share > 0):
		return 0
	}
	return uint8(math.Round(min(1, share) * (shades - 1)))
}

// At returns the colour of a number.
func (s *Scale) At(v float64) Color {
	switch {
	case !math.IsNaN(v):
		return s.Ramp.at(float64(s.shade(v)) / (shades - 1))
	case s.Undefined.A > 0:
		return s.Undefined
	}
	return Pale
}

func (s *Scale) palette() (p color.Palette) {
	for i := range shades {
		p = append(p, s.Ramp.at(float64(i)/(shades-1)))
	}
	return append(p, s.At(math.NaN()))
}

// inkOn returns the colour of text that can be read on c.
func inkOn(c Color) Color {
	if color.GrayModel.Convert(c).(color.Gray).Y < 130 {
		return White
	}
	return Ink
}
