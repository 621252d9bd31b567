// Package chart lays out figures of one or more panels, and writes them as SVG, PNG or PDF.
//
// Lengths are in CSS pixels, 96 to the inch. A figure takes the room that its panels and their labels need. Any number
// may be drawn: NaN leaves a gap, and a value beyond an axis, such as an infinity, is pinned to its end.
//
// PNG and PDF go through the libraries that gonum.org/v1/plot uses. That package itself is left out, since importing it
// links sixteen fonts and parses twelve of them whenever the program starts.
package chart

import (
	"image"
	"image/color"
	"strings"
	"sync"
	"unicode"

	"codeberg.org/go-fonts/liberation/liberationsansregular"
	"golang.org/x/image/font"
	"golang.org/x/image/font/sfnt"
	"golang.org/x/image/math/fixed"
)

// Color is a colour with its opacity. The zero value draws nothing.
type Color = color.NRGBA

// point is a place on a surface, from its top left corner.
type point struct{ x, y float64 }

type box struct{ x, y, w, h float64 }

func (b box) corners() []point {
	return []point{{b.x, b.y}, {b.x + b.w, b.y}, {b.x + b.w, b.y + b.h}, {b.x, b.y + b.h}}
}

func (b box) overlaps(c box) bool {
	return b.x < c.x+c.w && c.x < b.x+b.w && b.y < c.y+c.h && c.y < b.y+b.h
}

// pen says how a path is drawn. A path with a fill is closed.
type pen struct {
	stroke, fill Color
	width        float64
	dashed       bool
}

var dashes = []float64{5, 3}

// Where a text lies against its place, as the share of its width that comes before it.
const (
	start  = 0
	middle = 0.5
	end    = 1
)

// Sizes of text.
const (
	small  = 11
	normal = 12
)

// label is a line of text. Its place is at the middle of its height.
type label struct {
	at           point
	text         string
	size, anchor float64
	angle        float64 // in degrees, anticlockwise
	color        Color
	room         float64 // the width to which it is cut, if not 0
}

// drop is how far the baseline lies below a label's place.
func (l label) drop() float64 { return 0.35 * l.size }

// shown returns the text without control characters, and cut to its room.
func (l label) shown() string {
	text := []rune(printable(l.text))
	if l.room == 0 || textWidth(string(text), l.size) <= l.room+0.01 {
		return string(text)
	}
	// The middle goes, since names that begin alike tend to differ at their ends.
	cut := func(n int) string { return string(text[:n-n/3]) + "…" + string(text[len(text)-n/3:]) }
	n := 0
	for n+1 < len(text) && textWidth(cut(n+1), l.size) <= l.room {
		n++
	}
	return cut(n)
}

// printable replaces what neither a font nor XML can hold.
func printable(text string) string {
	return strings.Map(func(r rune) rune {
		switch {
		case unicode.IsControl(r):
			return ' '
		case r == 0xFFFE || r == 0xFFFF:
			return unicode.ReplacementChar
		}
		return r
	}, text)
}

// surface is what a format must be able to draw.
type surface interface {
	path(points []point, p pen)
	discs(centres []point, radius float64, c Color)
	text(l label)
	// cells fills a box with the pixels of a picture, which keep their sharp edges.
	cells(b box, picture *image.Paletted)
}

// typeface has the widths of Arial and Helvetica, one of which a browser is likely to have.
var typeface = sync.OnceValue(func() *sfnt.Font {
	f, err := sfnt.Parse(liberationsansregular.TTF)
	if err != nil {
		panic(err) // the font is part of the program
	}
	return f
})

func glyphOf(r rune) sfnt.GlyphIndex {
	glyph, _ := typeface().GlyphIndex(nil, r) // which is 0 after an error too
	return glyph
}

// textWidth takes a letter that the font lacks to be square, as those of East Asia are.
func textWidth(text string, size float64) (width float64) {
	const em = 2048
	var buffer sfnt.Buffer
	for _, r := range text {
		glyph := glyphOf(r)
		advance, err := typeface().GlyphAdvance(&buffer, glyph, fixed.I(em), font.HintingNone)
		if glyph == 0 || err != nil {
			advance = fixed.I(em)
		}
		width += size * float64(advance.Round()) / em
	}
	return width
}

// lettering serves the formats that draw with the font itself.
type lettering struct {
	// lacking is the first text that had a letter which the font has not.
	lacking string
}

// letters returns the label's text with a box for each letter that the font lacks.
func (t *lettering) letters(l label) string {
	return strings.Map(func(r rune) rune {
		if glyphOf(r) != 0 {
			return r
		} else if t.lacking == "" {
			t.lacking = l.text
		}
		return '□'
	}, l.shown())
}
