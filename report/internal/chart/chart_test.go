package chart

import (
	"bytes"
	"encoding/xml"
	"errors"
	"image"
	"image/color"
	"image/png"
	"io"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
)

// inspector is a surface that notes the place of everything.
type inspector struct {
	points []point
	labels []label
}

func (s *inspector) path(points []point, _ pen)               { s.points = append(s.points, points...) }
func (s *inspector) discs(points []point, _ float64, _ Color) { s.points = append(s.points, points...) }
func (s *inspector) cells(b box, _ *image.Paletted)           { s.points = append(s.points, b.corners()...) }

func (s *inspector) text(l label) {
	sin, cos := math.Sincos(l.angle * math.Pi / 180)
	for _, share := range []float64{-l.anchor, 1 - l.anchor} {
		reach := share * textWidth(l.shown(), l.size)
		s.points = append(s.points, point{l.at.x + reach*cos, l.at.y - reach*sin})
	}
	s.labels = append(s.labels, l)
}

func TestAnyNumbersStayWithinTheFigure(t *testing.T) {
	awkward := []float64{
		0, 1, -1, 1 + 1e-15, 1 + 1e-11, 3e-7, 1e9, 1e300, -1e300, 1e-299, 5e-324, math.MaxFloat64, -math.MaxFloat64,
		math.NaN(), math.Inf(1), math.Inf(-1),
	}
	random := rand.New(rand.NewPCG(1, 2))
	for range 1000 {
		n := 1 + random.IntN(3)
		pick := func() (values []float64) {
			for range n {
				values = append(values, awkward[random.IntN(len(awkward))])
			}
			return values
		}
		x, y, names := pick(), pick(), slices.Repeat([]string{strings.Repeat("name ", random.IntN(20))}, n)
		axis := func() Axis {
			a := Axis{Label: "label", Log: random.IntN(2) == 0, Whole: random.IntN(2) == 0}
			if random.IntN(4) == 0 {
				a.Min, a.Max = pick()[0], pick()[0]
			}
			return a
		}
		scale := &Scale{Label: "scale", Ramp: Viridis, Min: x[0], Max: y[0]}
		f := Figure{Columns: 2, Width: 240, Height: 60, Scale: scale, Legend: []Key{{Text: names[0]}}, Panels: []Panel{
			{X: axis(), Y: axis(), Marks: []Mark{Line{X: x, Y: y}, Dots{X: x, Y: y, Labels: names}, Band{X: x, Low: y, High: y},
				Rule{At: x[0]}}},
			{X: axis(), Y: Axis{Names: names}, Marks: []Mark{Bars{Values: x}}},
			{Title: names[0], X: Axis{Names: names}, Y: axis(), Marks: []Mark{Image{Values: y, Columns: n, Scale: scale}}},
		}}
		l, s := f.layOut(), new(inspector)
		l.draw(s)
		for _, p := range s.points {
			if !(p.x >= 0 && p.x <= l.width && p.y >= 0 && p.y <= l.height && l.width < 1500) {
				t.Fatalf("%v and %v are drawn at %v, %v in a figure of %v x %v: %v", x, y, p.x, p.y, l.width, l.height, f.Panels)
			}
		}
	}
}

func TestTicks(t *testing.T) {
	for _, c := range []struct {
		axis Axis
		want string
	}{
		{Axis{Min: -0.25, Max: 0.7}, "−0.2 0 0.2 0.4 0.6"},
		{Axis{Min: 0.5, Max: 3.5, Whole: true}, "1 2 3"},
		{Axis{Min: 0.8, Max: 30, Log: true}, "1 2 5 10 20"},
		{Axis{Min: 0.5, Max: 1e13, Log: true}, "1 1e3 1e6 1e9 1e12"},
		{Axis{Min: 1e-9, Max: 5e-9}, "1e−9 2e−9 3e−9 4e−9 5e−9"},
	} {
		var got []string
		for _, tick := range newRuler(c.axis, newSpan(), 150, true).ticks {
			got = append(got, tick.text)
		}
		if strings.Join(got, " ") != c.want {
			t.Errorf("%+v has the ticks %v, want %s", c.axis, got, c.want)
		}
	}
}

func TestLabelsOfDotsDoNotOverlap(t *testing.T) {
	dots := Dots{X: slices.Repeat([]float64{1}, 6), Y: slices.Repeat([]float64{1}, 6),
		Labels: slices.Repeat([]string{"same place"}, 6)}
	s := new(inspector)
	Figure{Width: 300, Height: 200, Panels: []Panel{{Marks: []Mark{dots}}}}.layOut().draw(s)
	var boxes []box
	for _, l := range s.labels {
		b := box{l.at.x, l.at.y, textWidth(l.text, l.size), l.size}
		if l.text == dots.Labels[0] && !slices.ContainsFunc(boxes, b.overlaps) {
			boxes = append(boxes, b)
		}
	}
	if len(boxes) != len(dots.Labels) {
		t.Errorf("%d of %d labels stand clear", len(boxes), len(dots.Labels))
	}
}

func TestAPictureThatShrinksKeepsItsExtremes(t *testing.T) {
	m := Image{Values: slices.Repeat([]float64{0.5}, 100), Columns: 10, Scale: &Scale{Ramp: Blues, Max: 1}}
	m.Values[7], m.Values[91], m.Values[92] = 1, 0, math.NaN()
	if got, want := m.picture(2, 2).Pix, []uint8{shades / 2, shades - 1, shades / 2, shades / 2}; !slices.Equal(got, want) {
		t.Errorf("the largest are %v, want %v", got, want)
	}
	m.Least = true
	if got, want := m.picture(2, 2).Pix, []uint8{shades / 2, shades / 2, 0, shades / 2}; !slices.Equal(got, want) {
		t.Errorf("the least are %v, want %v", got, want)
	}
}

// quarters has a picture whose top left is the lowest, and whose bottom right the highest.
func quarters(names ...string) Figure {
	scale := &Scale{Ramp: Diverging, Min: -1, Max: 1}
	panel := Panel{Y: Axis{Names: names}, Marks: []Mark{Image{Values: []float64{-1, 0, math.NaN(), 1}, Columns: 2, Scale: scale}}}
	return Figure{Width: 80, Height: 80, Panels: []Panel{panel, panel}, Scale: scale}
}

func TestSVGKeepsText(t *testing.T) {
	names := []string{`</svg><a href="x">&`, "温度\x00\xff"}
	var texts []string
	for decoder := xml.NewDecoder(bytes.NewReader(quarters(names...).SVG(names[0]))); ; {
		token, err := decoder.Token()
		if errors.Is(err, io.EOF) {
			break
		} else if err != nil {
			t.Fatal(err)
		}
		if text, ok := token.(xml.CharData); ok {
			texts = append(texts, string(text))
		}
	}
	if !slices.Contains(texts, names[0]) || !slices.Contains(texts, "温度 \uFFFD") {
		t.Errorf("the texts are %q", texts)
	}
}

func TestPNG(t *testing.T) {
	f := quarters("давление", "温度")
	var file bytes.Buffer
	if lacking, err := f.PNG(&file); err != nil || lacking != "温度" {
		t.Fatalf("got %q, %v", lacking, err)
	}
	picture, err := png.Decode(&file)
	if err != nil {
		t.Fatal(err)
	}
	b := f.layOut().frames[0].box
	for i, want := range []Color{rgb(0x2166ac), rgb(0xf7f7f7), Pale, rgb(0xb2182b)} {
		at := picture.At(zoom*int(b.x+20+40*float64(i%2)), zoom*int(b.y+20+40*float64(i/2)))
		if got := color.NRGBAModel.Convert(at); got != want {
			t.Errorf("quarter %d is %v, want %v", i, got, want)
		}
	}
}

func TestPDFIsRepeatableAndHoldsItsFont(t *testing.T) {
	var files [4]bytes.Buffer
	for i := range files {
		if lacking, err := quarters("давление", "θ").PDF(&files[i], "title"); err != nil || lacking != "" {
			t.Fatalf("got %q, %v", lacking, err)
		}
		if !bytes.Equal(files[i].Bytes(), files[0].Bytes()) {
			t.Fatal("two files differ")
		}
	}
	if text := files[0].String(); !strings.HasPrefix(text, "%PDF-") || !strings.Contains(text, "/FontFile2") {
		t.Error("it is no PDF with a font")
	}
}

func TestANarrowAxisKeepsTwoTicks(t *testing.T) {
	if r := newRuler(Axis{Min: -0.35, Max: 0.45}, newSpan(), 90, false); len(r.ticks) < 2 {
		t.Errorf("the ticks are %v", r.ticks)
	}
}

func TestALogarithmicScale(t *testing.T) {
	if got := (&Scale{Min: 0.01, Max: 100, Log: true}).shade(1); got != shades/2 {
		t.Errorf("the middle has the shade %d", got)
	}
}
