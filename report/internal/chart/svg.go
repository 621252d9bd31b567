package chart

import (
	"bytes"
	"encoding/base64"
	"fmt"
	"html"
	"image"
	"image/png"
	"math"
	"strconv"
)

// SVG returns the figure as an svg element, which is also a whole file. Its text stays text.
func (f Figure) SVG(title string) []byte {
	l, s := f.layOut(), new(svg)
	s.printf(`<svg xmlns="http://www.w3.org/2000/svg" xmlns:xlink="http://www.w3.org/1999/xlink" width="%v" height="%v" `+
		`viewBox="0 0 %[1]v %[2]v" role="img" aria-label="%s" font-family="Liberation Sans,Arial,Helvetica,sans-serif" `+
		`stroke-linejoin="round">`, l.width, l.height, Escape(title))
	l.draw(s)
	s.printf("</svg>")
	return s.out
}

// Escape returns text as HTML and XML can hold it.
func Escape(text string) string { return html.EscapeString(printable(text)) }

type svg struct{ out []byte }

func (s *svg) printf(format string, args ...any) { s.out = fmt.Appendf(s.out, format+"\n", args...) }

func rounded(v float64) string { return strconv.FormatFloat(math.Round(10*v)/10+0, 'f', -1, 64) }

func (p point) String() string { return rounded(p.x) + " " + rounded(p.y) }

func paint(name string, c Color) string {
	attribute := fmt.Sprintf(` %s="#%02x%02x%02x"`, name, c.R, c.G, c.B)
	switch c.A {
	case 0:
		return fmt.Sprintf(` %s="none"`, name)
	case math.MaxUint8:
		return attribute
	}
	return fmt.Sprintf(`%s %s-opacity="%.2f"`, attribute, name, opacity(c))
}

func (s *svg) path(points []point, p pen) {
	s.out = append(s.out, `<path d="M`...)
	for _, at := range points {
		s.out = append(append(s.out, at.String()...), ' ')
	}
	s.out = s.out[:len(s.out)-1]
	if p.fill.A > 0 {
		s.out = append(s.out, 'z')
	}
	style := paint("fill", p.fill)
	if p.stroke.A > 0 {
		style += fmt.Sprintf(`%s stroke-width="%v"`, paint("stroke", p.stroke), p.width)
	}
	if p.dashed {
		style += fmt.Sprintf(` stroke-dasharray="%v %v"`, dashes[0], dashes[1])
	}
	s.printf(`"%s/>`, style)
}

func (s *svg) discs(centres []point, radius float64, c Color) {
	s.printf("<g%s>", paint("fill", c))
	for _, at := range centres {
		s.printf(`<circle cx="%s" cy="%s" r="%v"/>`, rounded(at.x), rounded(at.y), radius)
	}
	s.printf("</g>")
}

func (s *svg) text(l label) {
	anchor := map[float64]string{middle: ` text-anchor="middle"`, end: ` text-anchor="end"`}[l.anchor]
	if l.angle != 0 {
		anchor += fmt.Sprintf(` transform="rotate(%v %v)"`, -l.angle, l.at)
	}
	shown, tip := l.shown(), ""
	if shown != printable(l.text) {
		tip = "<title>" + Escape(l.text) + "</title>"
	}
	s.printf(`<text x="%s" y="%s" font-size="%v"%s%s>%s%s</text>`,
		rounded(l.at.x), rounded(l.at.y+l.drop()), l.size, anchor, paint("fill", l.color), Escape(shown), tip)
}

func (s *svg) cells(b box, picture *image.Paletted) {
	var file bytes.Buffer
	_ = png.Encode(&file, picture) // it has pixels, and goes to memory
	s.printf(`<image x="%s" y="%s" width="%s" height="%s" preserveAspectRatio="none" image-rendering="optimizeSpeed" `+
		`style="image-rendering:pixelated" xlink:href="data:image/png;base64,%s"/>`,
		rounded(b.x), rounded(b.y), rounded(b.w), rounded(b.h), base64.StdEncoding.EncodeToString(file.Bytes()))
}
