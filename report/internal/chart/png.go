package chart

import (
	"image"
	"io"
	"math"

	"git.sr.ht/~sbinet/gg"
	"golang.org/x/image/draw"
	"golang.org/x/image/font"
	"golang.org/x/image/font/opentype"
)

// zoom gives a PNG 288 dots to the inch.
const zoom = 3

// PNG writes the figure, and returns the first text, if any, that had a letter which the font lacks.
func (f Figure) PNG(w io.Writer) (lacking string, err error) {
	l := f.layOut()
	s := &bitmap{pixels: image.NewRGBA(image.Rect(0, 0, int(zoom*l.width), int(zoom*l.height))), faces: map[float64]font.Face{}}
	s.dc = gg.NewContextForRGBA(s.pixels)
	s.dc.SetLineCapButt()
	l.draw(s)
	return s.lacking, s.dc.EncodePNG(w)
}

type bitmap struct {
	lettering
	pixels *image.RGBA
	dc     *gg.Context
	faces  map[float64]font.Face
}

func (s *bitmap) path(points []point, p pen) {
	for _, at := range points {
		s.dc.LineTo(zoom*at.x, zoom*at.y)
	}
	if p.fill.A > 0 {
		s.dc.ClosePath()
		s.dc.SetColor(p.fill)
		s.dc.FillPreserve()
	}
	s.dc.SetDash()
	if p.dashed {
		s.dc.SetDash(zoom*dashes[0], zoom*dashes[1])
	}
	if p.stroke.A > 0 {
		s.dc.SetColor(p.stroke)
		s.dc.SetLineWidth(zoom * p.width)
		s.dc.Stroke()
	}
	s.dc.ClearPath()
}

func (s *bitmap) discs(centres []point, radius float64, c Color) {
	s.dc.SetColor(c)
	for _, at := range centres {
		s.dc.DrawCircle(zoom*at.x, zoom*at.y, zoom*radius)
		s.dc.Fill()
	}
}

func (s *bitmap) text(l label) {
	if s.faces[l.size] == nil {
		s.faces[l.size], _ = opentype.NewFace(typeface(), &opentype.FaceOptions{Size: l.size, DPI: 72 * zoom}) // never fails
	}
	text := s.letters(l)
	s.dc.Push()
	defer s.dc.Pop()
	s.dc.SetFontFace(s.faces[l.size])
	s.dc.SetColor(l.color)
	s.dc.RotateAbout(gg.Radians(-l.angle), math.Round(zoom*l.at.x), math.Round(zoom*l.at.y))
	s.dc.DrawString(text, zoom*(l.at.x-l.anchor*textWidth(text, l.size)), zoom*(l.at.y+l.drop()))
}

func (s *bitmap) cells(b box, picture *image.Paletted) {
	dots := func(v float64) int { return int(math.Round(zoom * v)) }
	draw.NearestNeighbor.Scale(s.pixels, image.Rect(dots(b.x), dots(b.y), dots(b.x+b.w), dots(b.y+b.h)), picture, picture.Rect,
		draw.Over, nil)
}
