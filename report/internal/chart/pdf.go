package chart

import (
	"image"
	"io"
	"slices"
	"time"

	"codeberg.org/go-fonts/liberation/liberationsansregular"
	"codeberg.org/go-pdf/fpdf"
)

// pt is the number of points in a pixel.
const pt = 0.75

// PDF is [Figure.PNG] for a page of the figure's size, with the font embedded.
func (f Figure) PDF(w io.Writer, title string) (lacking string, err error) {
	l := f.layOut()
	doc := fpdf.NewCustom(&fpdf.InitType{UnitStr: "pt", Size: fpdf.SizeType{Wd: pt * l.width, Ht: pt * l.height}})
	doc.SetCatalogSort(true) // with the fixed dates, this gives the same bytes each time
	doc.SetCreationDate(time.Unix(0, 0).UTC())
	doc.SetModificationDate(time.Unix(0, 0).UTC())
	doc.SetTitle(title, true)
	doc.AddUTF8FontFromBytes("LiberationSans", "", slices.Clone(liberationsansregular.TTF)) // which it writes to
	doc.AddPage()
	doc.SetFont("LiberationSans", "", normal)
	doc.SetLineJoinStyle("round")
	s := &sheet{doc: doc}
	l.draw(s)
	return s.lacking, doc.Output(w)
}

type sheet struct {
	lettering
	doc *fpdf.Fpdf
}

// use sets the colour of lines, fills and text alike.
func (s *sheet) use(c Color) {
	s.doc.SetDrawColor(int(c.R), int(c.G), int(c.B))
	s.doc.SetFillColor(int(c.R), int(c.G), int(c.B))
	s.doc.SetTextColor(int(c.R), int(c.G), int(c.B))
	if alpha, _ := s.doc.GetAlpha(); alpha != opacity(c) {
		s.doc.SetAlpha(opacity(c), "Normal")
	}
}

func (s *sheet) path(points []point, p pen) {
	trace := func(c Color, how string) {
		s.use(c)
		s.doc.MoveTo(pt*points[0].x, pt*points[0].y)
		for _, at := range points[1:] {
			s.doc.LineTo(pt*at.x, pt*at.y)
		}
		if p.fill.A > 0 {
			s.doc.ClosePath()
		}
		s.doc.DrawPath(how)
	}
	if p.fill.A > 0 {
		trace(p.fill, "F")
	}
	if p.dashed {
		s.doc.SetDashPattern([]float64{pt * dashes[0], pt * dashes[1]}, 0)
		defer s.doc.SetDashPattern(nil, 0)
	}
	if p.stroke.A > 0 {
		s.doc.SetLineWidth(pt * p.width)
		trace(p.stroke, "D")
	}
}

func (s *sheet) discs(centres []point, radius float64, c Color) {
	s.use(c)
	for _, at := range centres {
		s.doc.Circle(pt*at.x, pt*at.y, pt*radius, "F")
	}
}

func (s *sheet) text(l label) {
	text := s.letters(l)
	s.use(l.color)
	s.doc.SetFontSize(pt * l.size)
	s.doc.TransformBegin()
	s.doc.TransformRotate(l.angle, pt*l.at.x, pt*l.at.y)
	s.doc.Text(pt*(l.at.x-l.anchor*textWidth(text, l.size)), pt*(l.at.y+l.drop()), text)
	s.doc.TransformEnd()
}

// cells draws rectangles, since many viewers blur a small picture. Each reaches under the next, which hides the seams.
func (s *sheet) cells(b box, picture *image.Paletted) {
	columns, rows := picture.Rect.Dx(), picture.Rect.Dy()
	w, h := pt*b.w/float64(columns), pt*b.h/float64(rows)
	s.use(White)
	for y := range rows {
		row := picture.Pix[y*picture.Stride:][:columns]
		for x, run := 0, 0; x < columns; x += run {
			for run = 1; x+run < columns && row[x+run] == row[x]; {
				run++
			}
			c := picture.Palette[row[x]].(Color)
			s.doc.SetFillColor(int(c.R), int(c.G), int(c.B))
			s.doc.Rect(pt*b.x+w*float64(x), pt*b.y+h*float64(y), w*float64(min(run+1, columns-x)), h*float64(min(2, rows-y)), "F")
		}
	}
}
